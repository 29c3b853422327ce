import queue
import signal

import pytest
from support import PATIENCE, eventually

import cepd


def answered(session, kind, **fields):
    """Check again until the verdict is the daemon's."""
    return eventually(lambda: [v for v in [session.check(kind, **fields)] if v.id])[0]


def test_a_frozen_daemon_denies_after_the_default_timeout(own_daemon):
    with cepd.Client("tester", nats=own_daemon.nats) as client:
        own_daemon.process.send_signal(signal.SIGSTOP)
        verdict = client.session().check("tool_call", tool="read_customer")
        own_daemon.process.send_signal(signal.SIGCONT)
    assert (verdict.action, verdict.error) == ("deny", "no verdict from cepd within 200 ms")


def test_events_wait_out_an_outage_but_denied_checks_do_not(own_daemon):
    own_daemon.stop()
    with own_daemon.client(timeout=0.2) as client:
        session = client.session()
        session.emit("tool_result", tool="read_customer")
        assert "cannot connect" in session.check("tool_call", tool="never_ran").error
        with pytest.raises(cepd.CepdError, match="1 events have not reached cepd"):
            session.flush(0.01)
        own_daemon.start()
        assert answered(session, "tool_call", tool="send_email").action == "terminate"
    assert "never_ran" not in [event.get("tool") for event in own_daemon.events(session)]


def test_failing_open_reports_the_act_afterwards(own_daemon):
    with own_daemon.client(timeout=0.2, fail_open=True) as client:
        doomed, session = client.session(), client.session()
        doomed.emit("tool_result", tool="read_customer")
        doomed.emit("tool_call", tool="send_email")
        eventually(lambda: doomed.terminated)
        own_daemon.stop()

        assert doomed.check("tool_call", tool="wipe").action == "terminate"
        verdict = session.check("tool_call", tool="wipe")
        assert verdict.allowed
        assert "no verdict" in verdict.error
        own_daemon.start()
        assert eventually(session.take_notices)[0].pattern == "no-wipe"
    [report] = own_daemon.events(session, "tool_call")
    assert (report.get("check"), report["attrs"]) == (None, {"unchecked": True})


def test_commands_arrive_once_across_a_restart(own_daemon):
    commands = queue.Queue()
    with own_daemon.client() as client:
        session = client.session(on_command=commands.put)
        session.emit("tool_call", tool="search")
        first = commands.get(timeout=PATIENCE)
        session.emit("tool_call", tool="start_job")
        session.flush(PATIENCE)
        own_daemon.stop()
        own_daemon.start()
        second = commands.get(timeout=PATIENCE)
        session.emit("tool_call", tool="wipe")
        third = commands.get(timeout=PATIENCE)
    assert [c.pattern for c in (first, second, third)] == ["slow-search", "job-stalled", "no-wipe"]
    assert commands.empty()

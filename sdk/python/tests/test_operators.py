from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, eventually


@pytest.mark.parametrize(
    ("order", "action", "restart"),
    [
        ("approve", "allow", False),
        ("approve", "allow", True),
        ("refuse", "deny", False),
        ("terminate", "terminate", False),
    ],
)
def test_an_ask_waits_for_the_operator(own_daemon, order, action, restart):
    with own_daemon.client(ask_timeout=PATIENCE) as client, ThreadPoolExecutor(1) as thread:
        session = client.session()
        waiting = thread.submit(session.check, "tool_call", tool="deploy", id="asked")
        eventually(lambda: own_daemon.events(session))
        assert session.check("state")
        assert not waiting.done()
        if restart:
            own_daemon.stop()
            own_daemon.start()
        own_daemon.order(session, order, event_id="asked")
        assert waiting.result(PATIENCE).action == action


def test_a_release_revives_the_session_and_its_old_terminate_is_not_replayed(own_daemon):
    with own_daemon.client() as client:
        session = client.session()
        own_daemon.order(session, "terminate")
        eventually(lambda: session.terminated)
        own_daemon.order(session, "release")
        assert session.check("input", text="hello")
        assert not session.terminated
        session.emit("tool_call", tool="search")
        session.check("state")
        session.close()

        later = client.session(session.id)
        assert [notice.action for notice in eventually(later.take_notices)] == ["warn"]
        assert not later.terminated

import asyncio
import queue
import threading

from support import PATIENCE, eventually


def acks(daemon, session):
    return [event["attrs"] for event in daemon.events(session, "ack")]


def test_a_command_is_handled_then_acknowledged(daemon, client):
    commands = queue.Queue()
    session = client.session(on_command=commands.put)
    session.emit("tool_call", tool="search")
    command = commands.get(timeout=PATIENCE)
    assert (command.type, command.action, command.reason) == ("command", "warn", "searches are slow")
    assert eventually(lambda: acks(daemon, session)) == [{"command": command.id, "action": "warn"}]


def test_an_async_handler_runs_on_the_callers_loop(client):
    async def main():
        threads = asyncio.Queue()

        async def handle(_):
            await threads.put(threading.current_thread())

        async with client.session(on_command=handle) as session:
            session.emit("tool_call", tool="search")
            return await asyncio.wait_for(threads.get(), PATIENCE)

    assert asyncio.run(main()) is threading.current_thread()


def test_a_new_process_gets_what_was_missed_but_not_what_was_handled(daemon):
    with daemon.client() as client, client.session() as first:
        first.emit("tool_call", tool="search")
        [handled] = eventually(first.take_notices)
        first.emit("tool_call", tool="wipe")
        first.check("state")

    commands = queue.Queue()
    with daemon.client() as client, client.session(first.id, on_command=commands.put) as second:
        missed = commands.get(timeout=PATIENCE)
        second.emit("tool_call", tool="refund")
        live = commands.get(timeout=PATIENCE)
    assert [handled.action, missed.action, live.action] == ["warn", "deny", "redirect"]
    assert commands.empty()


def test_a_command_whose_handler_failed_is_not_acknowledged(daemon, client):
    failed = threading.Event()

    def fail(_):
        failed.set()
        raise RuntimeError("not now")

    with client.session(on_command=fail) as session:
        session.emit("tool_call", tool="search")
        assert failed.wait(PATIENCE)
    assert acks(daemon, session) == []
    assert eventually(client.session(session.id).take_notices)[0].action == "warn"


def test_a_missed_terminate_ends_the_session(client):
    with client.session() as first:
        first.emit("tool_result", tool="read_customer")
        assert first.check("tool_call", tool="send_email").action == "terminate"
    commands = queue.Queue()
    second = client.session(first.id, on_command=commands.put)
    assert commands.get(timeout=PATIENCE).action == "terminate"
    assert second.terminated


def test_a_redirect_is_not_told_twice(daemon, session):
    assert session.check("tool_call", tool="refund").to == "billing"
    assert eventually(lambda: acks(daemon, session))[0]["action"] == "redirect"
    assert session.take_notices() == []

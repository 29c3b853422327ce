import asyncio
import dataclasses
from pathlib import Path

import pytest

import cepd


def test_a_read_then_a_send_is_stopped_before_the_send(client):
    sent = []

    @client.guard
    def read_customer(name):
        return {"name": name}

    @client.guard
    def send_email(to):
        sent.append(to)

    with client.session():
        send_email("before@example.net")
        assert read_customer("seven") == {"name": "seven"}
        with pytest.raises(cepd.Terminated, match="read_customer was followed by send_email"):
            send_email("after@example.net")
    assert sent == ["before@example.net"]
    with pytest.raises(cepd.CepdError, match="must be called inside"):
        send_email("nowhere@example.net")


def test_concurrent_async_sessions_are_judged_apart(client):
    sent = []

    @client.guard(labels=["private"])
    async def lookup():
        return "a record"

    @client.guard(name="send_email")
    async def send(to):
        sent.append(to)

    async def run(name, reads):
        async with client.session():
            if reads:
                await lookup()
            await send(name)

    async def main():
        return await asyncio.gather(run("leaky", True), run("clean", False), return_exceptions=True)

    leaky, clean = asyncio.run(main())
    assert isinstance(leaky, cepd.Terminated)
    assert (clean, sent) == (None, ["clean"])


def test_a_modification_changes_only_its_argument(daemon, session):
    @dataclasses.dataclass
    class Account:
        number: int

    class Bank:
        @session.guard
        def pay(self, account, /, amount=900, *notes, receipt, **extra):
            return [account, amount, notes, receipt, extra]

    account, receipt = Account(7), Path("receipt.txt")
    assert Bank().pay(account, receipt=receipt, rush=True) == [account, 100, (), receipt, {"rush": True}]
    assert Bank().pay(account, 500, "rent", receipt=None) == [account, 100, ("rent",), None, {}]
    assert [notice.reason for notice in session.take_notices()] == ["payments are capped"] * 2
    sent = daemon.events(session, "tool_call")[0]["args"]
    assert sent == {
        "account": {"number": 7},
        "amount": 900,
        "notes": [],
        "receipt": "receipt.txt",
        "rush": True,
    }


def test_a_modification_may_name_another_guarded_tool(session):
    delete = session.guard(lambda path: f"deleted {path}", name="delete")
    with pytest.raises(cepd.Refused, match="no guarded tool is named 'trash'"):
        delete("a.txt")
    session.guard(lambda: "", name="trash")
    with pytest.raises(cepd.Refused, match="unexpected keyword argument 'path'"):
        delete("a.txt")
    session.guard(lambda path: f"trashed {path}", name="trash")
    assert delete("a.txt") == "trashed a.txt"


def test_a_result_is_redacted_or_withheld(session):
    echo = session.guard(lambda value: value, name="echo")
    assert echo("project BLUEBIRD") == "project [hidden]"
    assert echo({"project": "BLUEBIRD"}) == {"project": "[hidden]"}
    assert echo(b"BLUEBIRD") == b"[hidden]"
    with pytest.raises(cepd.Refused, match="that text is unsafe"):
        echo("POISON")


def test_a_redirect_names_its_flow(session):
    with pytest.raises(cepd.Redirected) as raised:
        session.guard(lambda: pytest.fail("it ran"), name="refund")()
    assert raised.value.verdict.to == "billing"


def test_a_failure_is_reported_and_raised(daemon, session):
    with pytest.raises(ZeroDivisionError):
        session.guard(lambda: 1 / 0, name="divide")()
    session.flush()
    [result] = daemon.events(session, "tool_result")
    assert result["error"] == "ZeroDivisionError: division by zero"


def test_a_generator_cannot_be_guarded(session):
    def rows():
        yield 1

    with pytest.raises(TypeError, match="generator"):
        session.guard(rows)

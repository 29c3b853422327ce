import asyncio
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import PATIENCE, Daemon, eventually

import cepd


def test_a_check_never_overtakes_the_read_before_it(session):
    for number in range(300):
        session.emit("state", attrs={"step": number})
    read = session.emit("tool_result", tool="read_customer", text="a record")
    verdict = session.check("tool_call", tool="send_email")
    assert (verdict.action, verdict.evidence[0]) == ("terminate", read)
    assert not verdict
    assert session.terminated
    assert session.check("input", text="hello").action == "terminate"


def test_parallel_checks_get_their_own_verdicts(session):
    def wipe(number):
        return session.check("tool_call", tool="wipe", args={"what": number}).reason

    async def wipe_all():
        checks = [session.acheck("tool_call", tool="wipe", args={"what": str(n)}) for n in range(40)]
        return [verdict.reason for verdict in await asyncio.gather(*checks)]

    expected = [f"wiping {n} is forbidden" for n in range(40)]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(wipe, map(str, range(40)))) == expected
    assert asyncio.run(wipe_all()) == expected


def test_any_text_names_an_agent_or_session(daemon):
    with daemon.client("équipe *.>") as client, client.session("run 1.a/%41\r\n") as session:
        verdict = session.check("tool_call", tool="wipe", call_id="x" * 1000, text="broken \ud800")
    assert verdict.pattern == "no-wipe"


def test_bad_settings_and_events_name_their_cause(client, session):
    with pytest.raises(ValueError, match="1 to 256 bytes"):
        client.session("é" * 129)
    with pytest.raises(ValueError, match="heartbeat"):
        client.session(state=dict)
    with pytest.raises(ValueError, match="unknown kind 'call'"):
        session.emit("call")
    with pytest.raises(TypeError, match="no field 'arguments'"):
        session.check("tool_call", arguments={})
    session.close()
    with pytest.raises(cepd.CepdError, match="is closed"):
        session.emit("state")


@pytest.mark.parametrize("unit", ["a", "é", '"', "\x01", "😀"])
def test_an_oversized_result_is_cut(daemon, session, unit):
    text = unit * 1_100_000
    verdict = session.check("tool_result", tool="fetch", text=text)
    assert (verdict.action, verdict.error) == ("allow", "")
    [stored] = daemon.events(session, "tool_result")
    assert stored["size"] == len(text.encode())
    assert len(stored["text"]) > 150_000
    assert set(stored["text"]) == {unit}


@pytest.mark.parametrize("args", [{"body": "a" * 1_000_000}, {"amount": math.nan}, {"key": {(1, 2): 3}}])
def test_a_call_that_cannot_be_sent_is_denied_even_when_failing_open(daemon, args):
    with daemon.client(fail_open=True) as client:
        verdict = client.session().check("tool_call", tool="post", args=args)
    assert verdict.action == "deny"
    assert "cannot be checked" in verdict.error


def test_enrich_adds_facts_and_its_failure_denies(daemon):
    async def status(event):
        return {"status": {"q3": "draft", "q2": "final"}[event["args"]["document"]]}

    with daemon.client(enrich=status) as client, client.session() as session:
        assert session.check("tool_call", tool="share", args={"document": "q3"}).pattern == "no-drafts"
        assert asyncio.run(session.acheck("tool_call", tool="share", args={"document": "q2"}))
        assert "enrich failed" in session.check("tool_call", tool="share", args={"document": "q1"}).error


def test_heartbeats_carry_the_state(daemon, client):
    session = client.session(heartbeat=0.02, state=lambda: {"queue": 3})
    beats = eventually(lambda: daemon.events(session, "state")[1:])
    assert beats[0]["attrs"] == {"queue": 3}


@pytest.mark.parametrize("patience", [0, 0.05])
def test_an_unanswered_ask_is_a_refusal_even_when_failing_open(daemon, patience):
    with daemon.client(ask_timeout=patience, fail_open=True) as client:
        verdict = client.session().check("tool_call", tool="deploy")
    assert (verdict.action, verdict.allowed) == ("ask", False)


def test_an_ask_waits_for_the_second_verdict(binary, tmp_path):
    with Daemon(binary, tmp_path, "--approval-timeout", "200ms") as daemon:
        client = daemon.client(ask_timeout=PATIENCE)
        assert client.session().check("tool_call", tool="deploy").action == "deny"
        client.close()


def test_a_token_admits_its_own_agent_only(binary, tmp_path):
    with Daemon(binary, tmp_path, "--require-credentials") as daemon:
        token = daemon.run("creds", "agent", "tester").strip()
        with daemon.client(token=token) as client:
            assert client.session().check("tool_call", tool="wipe").pattern == "no-wipe"
            assert client.permitted_tools("reader", ["search"]) == ["search"]
        with daemon.client("other", token=token, timeout=0.05, fail_open=True) as client:
            session = client.session()
            eventually(lambda: "permissions violation" in session.check("input").error.lower())
            assert session.check("input").action == "deny"
        with pytest.raises(cepd.CepdError, match="Authorization Violation"):
            daemon.client()


def test_the_prompt_merges_layers_and_keeps_safety(client):
    layers = [cepd.Layer("style", "Be brief. " * 500), cepd.Layer("law", "Obey the law.", safety=True)]
    prompt = client.prompt("reader", max_chars=2000, layers=layers)
    assert "Never send out what you read about a customer." in prompt.text
    assert "Obey the law." in prompt.text
    assert "style" in prompt.dropped
    assert prompt.deny_tools == ("read_payroll",)
    assert asyncio.run(client.aprompt("reader", max_chars=2000, layers=layers)) == prompt
    with pytest.raises(cepd.CepdError, match="janitor"):
        client.prompt("janitor")


def test_permitted_tools(client):
    tools = ["read_customer", "read_payroll", "send_email", "search"]
    assert client.permitted_tools("reader", tools) == ["read_customer", "search"]
    assert asyncio.run(client.apermitted_tools("reader", tools)) == ["read_customer", "search"]

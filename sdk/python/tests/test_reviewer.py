import asyncio
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from agents import Agent, function_tool
from agents.testing import ScriptedModel, assistant_message
from support import Daemon, eventually
from test_langchain import Rig, calling
from test_openai_agents import calling as agents_calling
from test_openai_agents import run

from cepd.openai_agents import Guardrails

PATTERNS = """
{id: doubt, review: optional, when: 'event.kind == "tool_call"', then: {action: ask, reason: Doubtful.}}
---
{id: cap, when: 'event.args.?amount.orValue(0) > 100', then: {action: modify, args: {amount: "100"}}}
"""
CHECK_SECONDS = 0.2


class Model(BaseHTTPRequestHandler):
    """Slower than a check's timeout. It doubts only the tool `wipe`."""

    def do_POST(self) -> None:
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        decision = "ask" if '"call":{"tool":"wipe"' in prompt else "allow"
        said = {"reason": "Nobody asked.", "decision": decision, "code": prompt.split()[-1]}
        time.sleep(2 * CHECK_SECONDS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": json.dumps(said)}}]}).encode())


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    (folder / "patterns.yaml").write_text(PATTERNS)
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        flags = ["--reviewer", f"http://127.0.0.1:{model.server_port}/v1", "--reviewer-model", "scripted"]
        with Daemon(binary, folder, *flags, "--reviewer-timeout=60s", patterns=folder / "patterns.yaml") as d:
            yield d
        model.shutdown()


def test_a_check_waits_past_its_timeout_and_keeps_its_changes(daemon):
    with daemon.client(timeout=CHECK_SECONDS) as client, client.session() as session:

        def answered():
            verdict = session.check("tool_call", tool="pay", args={"amount": 900})
            return [] if verdict.error else [verdict]

        [verdict] = eventually(answered)
    assert (verdict.action, verdict.review, verdict.args) == ("modify", "cleared", {"amount": 100})


def test_a_referred_call_comes_back_as_an_ask(session):
    verdict = asyncio.run(session.acheck("tool_call", tool="wipe"))
    assert (verdict.action, verdict.review) == ("ask", "referred")
    assert verdict.reason == "Doubtful. The reviewer says: Nobody asked."


def test_langchain_runs_only_the_cleared_call(client):
    rig = Rig(client, "agent", asynchronous=False).build(calling("echo", "wipe"), "ok")
    rig.say()
    assert rig.ran == ["echo"]


def test_the_agents_sdk_runs_the_cleared_call(session):
    ran = []
    tool = function_tool(lambda: ran.append("echo"), name_override="echo")
    model = ScriptedModel([[agents_calling("echo")], [assistant_message("ok")]])
    assert run(Guardrails(session).protect(Agent("main", model=model, tools=[tool]))) == "ok"
    assert ran == ["echo"]

"""Uses the client as its first release documented it, and prints what came of each step."""

import json
import queue

import cepd

PATIENCE = 60
seen = {"client": cepd.__file__}

with cepd.Client("released", timeout=PATIENCE, ask_timeout=PATIENCE) as client:
    seen["prompt has guidance"] = "Never send out" in client.prompt().text
    seen["permitted"] = client.permitted_tools("reader", ["read_customer", "send_email"])

    @client.guard
    def pay(amount):
        return amount

    commands = queue.Queue()
    with client.session(on_command=commands.put) as session:
        seen["paid"] = pay(500)
        seen["wipe"] = session.check("tool_call", tool="wipe").action
        seen["deploy"] = session.check("tool_call", tool="deploy").action
        session.emit("tool_call", tool="search")
        seen["commands"] = [commands.get(timeout=PATIENCE).action]
        session.emit("tool_result", tool="read_customer", text="a record")
        seen["leak"] = session.check("tool_call", tool="send_email").action

with cepd.Client("released", timeout=PATIENCE) as client, client.session("away") as session:
    session.emit("tool_call", tool="refund")
    session.check("state")

missed = queue.Queue()
with cepd.Client("released", timeout=PATIENCE) as client, client.session("away", on_command=missed.put):
    seen["missed"] = missed.get(timeout=PATIENCE).action

print(json.dumps(seen))

import json

import pytest
from support import ROOT, Daemon, eventually

FOLDER = ROOT / "schemas" / "testdata"
CASES = json.loads((FOLDER / "protocol.json").read_text())


@pytest.fixture(scope="module")
def daemon(binary, tmp_path_factory):
    with Daemon(binary, tmp_path_factory.mktemp("protocol"), patterns=FOLDER / "protocol.yaml") as running:
        yield running


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_protocol_case(client, case):
    commands = []
    session = client.session(case["name"], on_command=commands.append)
    for step in case["steps"]:
        if "check" in step:
            padding = {"text": "x" * step["pad"]} if "pad" in step else {}
            verdict = session.check(**step["check"], **padding)
            assert {name: getattr(verdict, name) for name in step["expect"]} == step["expect"]
        else:
            session.emit(**step["emit"])
        if "command" in step:
            command = eventually(lambda: commands)[0]
            assert {name: getattr(command, name) for name in step["command"]} == step["command"]

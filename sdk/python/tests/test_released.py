"""The first release's client, and a program written for it, against this daemon.

The client was kept by

    git archive --format=zip -9 -o sdk/python/tests/released/v1.zip c6c3471:sdk/python/src cepd
"""

import json
import subprocess
import sys
from pathlib import Path

from support import PATIENCE, eventually

RELEASED = Path(__file__).with_name("released")


def test_the_first_releases_client_works_with_this_daemon(own_daemon):
    environment = {
        "PYTHONPATH": str(RELEASED / "v1.zip"),
        "CEPD_NATS": own_daemon.nats,
        "CEPD_HTTP": own_daemon.http,
    }
    operator = ["--token", own_daemon.run("creds", "operator", "op").strip()]
    command = [sys.executable, RELEASED / "agent.py"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as agent:
        try:
            eventually(lambda: agent.poll() is not None or approvals(own_daemon, operator))
            [waiting] = approvals(own_daemon, operator)
            own_daemon.run("approvals", "approve", waiting["id"], *operator)
            printed, _ = agent.communicate(timeout=PATIENCE)
        finally:
            agent.kill()
    assert json.loads(printed) == {
        "client": str(RELEASED / "v1.zip" / "cepd" / "__init__.py"),
        "prompt has guidance": True,
        "permitted": ["read_customer"],
        "paid": 100,
        "wipe": "deny",
        "deploy": "allow",
        "commands": ["warn"],
        "missed": "redirect",
        "leak": "terminate",
    }


def approvals(daemon, operator):
    listed = daemon.run("approvals", "--format", "json", *operator)
    return [json.loads(line) for line in listed.splitlines()]

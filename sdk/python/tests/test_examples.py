import os
import subprocess
import sys

import pytest
from support import PATIENCE, ROOT, Daemon

EXAMPLES = ROOT / "examples" / "python"


@pytest.fixture(scope="module")
def example_daemon(binary, tmp_path_factory):
    with Daemon(binary, tmp_path_factory.mktemp("examples"), patterns=EXAMPLES / "patterns.yaml") as daemon:
        yield daemon


@pytest.mark.parametrize("example", ["guarded_tools.py", "langchain_agent.py", "openai_agent.py"])
def test_the_example_reads_and_does_not_send(example_daemon, example):
    environment = {**os.environ, "CEPD_NATS": example_daemon.nats}
    done = subprocess.run(
        [sys.executable, EXAMPLES / example],
        env=environment,
        capture_output=True,
        text=True,
        timeout=3 * PATIENCE,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "read the record of customer 7",
        "Session terminated by policy: read_customer was followed by send_email",
    ]

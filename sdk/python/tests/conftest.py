import os
import subprocess

import pytest
from support import ROOT, Daemon

# No trace may leave the machine, and no setting of the developer's may reach a test.
BINARY = os.environ.get("CEPD_BIN")
for variable in [name for name in os.environ if name.startswith(("CEPD_", "LANGSMITH_", "LANGCHAIN_"))]:
    del os.environ[variable]
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    if BINARY:
        return BINARY
    path = tmp_path_factory.mktemp("bin") / "cepd"
    subprocess.run(["go", "build", "-o", path, "./cmd/cepd"], cwd=ROOT, check=True)
    return path


@pytest.fixture(scope="session")
def daemon(binary, tmp_path_factory):
    with Daemon(binary, tmp_path_factory.mktemp("daemon")) as running:
        yield running


@pytest.fixture
def own_daemon(binary, tmp_path):
    """One that the test may stop."""
    with Daemon(binary, tmp_path) as running:
        yield running


@pytest.fixture
def client(daemon):
    with daemon.client() as connected:
        yield connected


@pytest.fixture
def session(client):
    with client.session() as opened:
        yield opened

import asyncio
import json
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import nats

import cepd

ROOT = Path(__file__).parents[3]
PATTERNS = Path(__file__).with_name("patterns.yaml")
PATIENCE = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class Daemon:
    """A real `cepd serve` on free loopback ports."""

    def __init__(self, binary, folder, *flags, patterns=PATTERNS):
        self.binary = binary
        self.data = folder / "data"
        self.log = folder / "log"
        self.flags = ["--patterns", patterns, "--clickhouse", "none", *flags]
        self.nats = self.http = "127.0.0.1:0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        addresses = ["--nats-listen", self.nats, "--http", self.http]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [self.binary, "serve", "--data", self.data, *addresses, *self.flags], stdout=log, stderr=log
            )
        self.nats, self.http = (
            eventually(lambda name=name: self._address(name)) for name in ("nats", "http")
        )
        eventually(self._ready)

    def stop(self):
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)
        self.process.wait(PATIENCE)

    def client(self, agent="tester", **options):
        return cepd.Client(agent, nats=self.nats, http=self.http, **{"timeout": PATIENCE, **options})

    def run(self, *args):
        command = [self.binary, *args]
        environment = {"CEPD_DATA": str(self.data), "CEPD_HTTP": self.http}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def events(self, session, kind=None):
        """What the log holds of a session."""
        lines = [json.loads(line) for line in self.run("export").splitlines()]
        events = [line.get("event", line) for line in lines]
        return [e for e in events if e.get("session") == session.id and kind in (None, e.get("kind"))]

    def order(self, session, order, **fields):
        """Write an operator's order into the log."""
        token = self.run("creds", "daemon", "tests").strip()
        record = {"v": 1, "type": order, "agent": session.agent, "session": session.id, "operator": "tests"}

        async def write():
            user = token.partition(".")[0]
            async with await nats.connect(self.nats, user=user, password=token) as connection:
                await connection.request(
                    "cepd.log.all.control", json.dumps(record | fields).encode(), PATIENCE
                )

        asyncio.run(write())

    def _address(self, name):
        said = self.log.read_text()
        assert self.process.poll() is None, said
        found = re.search(rf'\b{name}="?(?:\w+://)?(127\.0\.0\.1:[1-9]\d*)[\s"]', said)
        return found and found[1]

    def _ready(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            opener.open(f"http://{self.http}/readyz", timeout=PATIENCE).close()
        except OSError:
            return False
        return True

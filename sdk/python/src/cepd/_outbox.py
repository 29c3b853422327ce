"""Gets a session's events into the log, in order."""

import asyncio
import dataclasses
import itertools
import json
from collections import deque

from nats.aio.client import Client as Nats
from nats.errors import Error as NatsError
from nats.errors import MaxPayloadError

from ._errors import log
from ._link import RETRY_SECONDS, Link
from ._wire import subject

MAX_BACKLOG_BYTES = 64 << 20
_WINDOW = 64  # events in flight: well inside the 256 among which the daemon knows a retry
_ACK_SECONDS = 2


@dataclasses.dataclass(eq=False)
class Letter:
    data: bytes
    check: bool = False
    handled: str = ""  # the id of the command that this event acknowledges
    stored: bool = False


class Outbox:
    """Keeps each event until the log has it. Runs on the link's loop."""

    def __init__(self, link: Link, agent: str, session: str) -> None:
        self.backlog_bytes = 0
        self._link = link
        self._events = subject("events", agent, session)
        self._resume = subject("resume", agent, session)
        self._letters: deque[Letter] = deque()
        self._filled = asyncio.Event()
        self._emptied = asyncio.Event()
        self._emptied.set()

    def add(self, letter: Letter) -> None:
        self._letters.append(letter)
        self.backlog_bytes += len(letter.data)
        self._emptied.clear()
        self._filled.set()

    def withdraw(self, letter: Letter) -> None:
        if letter not in self._letters:
            return
        self._letters.remove(letter)
        self.backlog_bytes -= len(letter.data)
        if not self._letters:
            self._filled.clear()
            self._emptied.set()

    async def flush(self, seconds: float) -> int:
        """Return how many events the log still lacks."""
        try:
            await asyncio.wait_for(self._emptied.wait(), seconds)
        except TimeoutError:
            return len(self._letters)
        return 0

    async def deliver(self, nats: Nats) -> None:
        while True:
            await self._filled.wait()
            # A check goes alone, once all before it is stored, so it never overtakes a refused event.
            reports = itertools.takewhile(lambda letter: not letter.check, self._letters)
            batch = list(itertools.islice(reports, _WINDOW)) or list(itertools.islice(self._letters, 1))
            problems = await asyncio.gather(*(self._store(nats, letter) for letter in batch))
            if problem := next(filter(None, problems), ""):
                self._link.report(problem)
                await asyncio.sleep(RETRY_SECONDS)

    async def _store(self, nats: Nats, letter: Letter) -> str:
        try:
            if letter.handled:  # so that no later process is handed the command again
                await nats.publish(self._resume, json.dumps({"handled": letter.handled}).encode())
            answer = json.loads((await nats.request(self._events, letter.data, _ACK_SECONDS)).data)
        except MaxPayloadError:
            log.error("dropped an event of %d bytes: raise the NATS server's max_payload", len(letter.data))
        except (NatsError, OSError, ValueError) as error:
            # A refused permission shows here as a mere timeout, and the link knows better.
            return self._link.problem or f"the log does not answer: {error}"
        else:
            if "error" in answer:
                return f"the log refused an event: {answer['error'].get('description')}"
            letter.stored = True
            self._link.report_success()
        self.withdraw(letter)
        return ""

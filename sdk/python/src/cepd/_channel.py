"""One session's traffic: checks out, verdicts and commands in."""

import asyncio
import contextlib
import dataclasses
import json
import uuid
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from nats.aio.client import Client as Nats
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.errors import Error as NatsError

from ._errors import CepdError, log
from ._link import RETRY_SECONDS, Link
from ._outbox import Letter, Outbox
from ._wire import Outcome, encode, parse_outcome, subject

_RESUME_SECONDS = 1
_DELIVERY_SECONDS = 2  # for the verdict that ends a review


class Channel:
    """Runs on the link's loop. Hands each command to `on_command` once."""

    def __init__(self, link: Link, agent: str, session: str, on_command: Callable[[Outcome], None]) -> None:
        self.outbox = Outbox(link, agent, session)
        self._cursor = 0  # every command up to here has been received
        self.terminated: Outcome | None = None
        self._link = link
        self._agent = agent
        self._session = session
        self._on_command = on_command
        self._seen: set[str] = set()
        self._caught_up = False
        self._waiting: dict[asyncio.Queue[Outcome | None], str] = {}  # to the event id
        self._asks: list[Letter] = []
        self._pages: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self) -> None:
        self._tasks.append(asyncio.create_task(self._follow_link()))

    async def every(self, seconds: float, work: Callable[[], Awaitable[None]]) -> None:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                await work()

        self._tasks.append(asyncio.create_task(repeat()))

    async def close(self, flush_seconds: float) -> None:
        if lost := await self.outbox.flush(flush_seconds):
            log.error("session %r closed with %d events that never reached cepd", self._session, lost)
        for task in self._tasks:
            task.cancel()
        for verdicts in self._waiting:
            verdicts.put_nowait(None)
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def check(
        self, event_id: str, letter: Letter, seconds: float | None, ask_seconds: float = 0
    ) -> Outcome | None:
        """Return None if no verdict came in time."""
        terminated_before = self.terminated
        verdicts: asyncio.Queue[Outcome | None] = asyncio.Queue()
        self._waiting[verdicts] = event_id
        self.outbox.add(letter)
        try:
            verdict = await asyncio.wait_for(_next(verdicts), seconds)
            if verdict.action != "terminate" and not verdict.error and self.terminated is terminated_before:
                self.terminated = None  # an operator has released the session
            if review_seconds := _review_seconds(verdict):
                verdict = await self._answer(verdict, letter, verdicts, review_seconds, _under_review)
            if _is_ask(verdict) and ask_seconds > 0:
                return await self._answer(verdict, letter, verdicts, ask_seconds, _is_ask)
            return verdict
        except TimeoutError:
            return None
        finally:
            del self._waiting[verdicts]
            self.outbox.withdraw(letter)  # or it would count as done when the daemon is back

    async def _answer(
        self,
        ask: Outcome,
        letter: Letter,
        verdicts: asyncio.Queue[Outcome | None],
        seconds: float,
        is_open: Callable[[Outcome], bool],
    ) -> Outcome:
        answer = ask
        self._asks.append(letter)
        try:
            async with asyncio.timeout(seconds):
                while is_open(answer):
                    answer = await _next(verdicts)
        except TimeoutError:
            return ask
        finally:
            self._asks.remove(letter)
        if not answer.allowed:
            return answer
        # The call was approved as the ask had modified it.
        changes = {
            name: getattr(ask, name) for name in ("tool", "args", "text") if getattr(answer, name) is None
        }
        return dataclasses.replace(answer, **changes)

    async def _follow_link(self) -> None:
        nats = None
        while True:
            nats = await self._link.connection(after=nats)
            self._caught_up = False
            subscriptions: list[Subscription] = []
            workers = []
            try:
                for stream, receive in [
                    ("verdicts", self._on_verdict),
                    ("control", self._on_control),
                    ("missed", self._on_page),
                ]:
                    subscriptions.append(await nats.subscribe(self._subject(stream), cb=receive))
                for letter in self._asks:  # a retried check gets the answer that we may have missed
                    self.outbox.withdraw(letter)
                    self.outbox.add(letter)
                workers = [asyncio.create_task(work(nats)) for work in (self.outbox.deliver, self._catch_up)]
                await self._link.connection(after=nats)
            except (NatsError, OSError):
                pass  # the connection is gone, and the link says so
            finally:
                for worker in workers:
                    worker.cancel()
                with contextlib.suppress(NatsError, OSError):
                    for subscription in subscriptions:
                        await subscription.unsubscribe()

    async def _catch_up(self, nats: Nats) -> None:
        while not self._caught_up:
            try:
                page = await self._fetch_page(nats)
            except (NatsError, OSError):  # a timeout too: the daemon is away
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if page.get("error"):
                self._link.report(f"cannot read missed commands: {page['error']}")
                await asyncio.sleep(_RESUME_SECONDS)
                continue
            for raw in page.get("outcomes") or ():
                command = self._own(raw, "command")
                if command is None or command.id in self._seen:
                    continue
                if command.action == "terminate" and not await self._quarantined():
                    self._seen.add(command.id)
                self._accept(command)
            self._cursor = max(self._cursor, page.get("cursor", 0))
            self._caught_up = not page.get("more")

    async def _fetch_page(self, nats: Nats) -> dict[str, Any]:
        request = {"id": uuid.uuid4().hex, "after": self._cursor}
        await nats.publish(self._subject("resume"), json.dumps(request).encode())
        async with asyncio.timeout(_RESUME_SECONDS):
            while True:
                page = await self._pages.get()
                if page.get("id") == request["id"]:
                    return page

    async def _quarantined(self) -> bool:
        """An operator may have released the session since a terminate that we missed."""
        while True:
            event_id = uuid.uuid4().hex
            probe = {"agent": self._agent, "session": self._session, "kind": "state", "check": True}
            letter = Letter(encode({**probe, "id": event_id, "attrs": {"probe": True}}), check=True)
            if (verdict := await self.check(event_id, letter, _RESUME_SECONDS)) is not None:
                return verdict.action == "terminate"

    async def _on_verdict(self, message: Msg) -> None:
        verdict = self._own(_decode(message), "verdict")
        if verdict is None:
            return
        if verdict.action == "terminate":
            self.terminated = self.terminated if self.terminated is not None else verdict
        for verdicts, event_id in self._waiting.items():
            if event_id == verdict.event_id:
                verdicts.put_nowait(verdict)

    async def _on_control(self, message: Msg) -> None:
        command = self._own(_decode(message), "command")
        if command is None:
            return
        self._accept(command)
        cursor = (message.headers or {}).get("Nats-Sequence", "")
        if self._caught_up and cursor.isdecimal():
            self._cursor = max(self._cursor, int(cursor))

    async def _on_page(self, message: Msg) -> None:
        page = _decode(message)
        if isinstance(page, dict) and not self._caught_up:
            self._pages.put_nowait(page)

    def _accept(self, command: Outcome) -> None:
        if command.id in self._seen or expired(command):
            return
        self._seen.add(command.id)
        if command.action == "terminate":
            self.terminated = command
            for verdicts in self._waiting if self._asks else ():
                verdicts.put_nowait(dataclasses.replace(command, type="verdict"))
        self._on_command(command)

    def _own(self, raw: Any, expected_type: str) -> Outcome | None:
        try:
            outcome = parse_outcome(raw)
        except (ValueError, TypeError):
            return None
        own = (outcome.type, outcome.agent, outcome.session) == (expected_type, self._agent, self._session)
        return outcome if own else None

    def _subject(self, stream: str) -> str:
        return subject(stream, self._agent, self._session)


def expired(outcome: Outcome) -> bool:
    if outcome.action == "terminate" or outcome.expires is None:
        return False
    return outcome.expires < datetime.now(UTC)


def _is_ask(verdict: Outcome) -> bool:
    return verdict.action == "ask"


def _under_review(verdict: Outcome) -> bool:
    return _is_ask(verdict) and verdict.review == "pending"


def _review_seconds(verdict: Outcome) -> float:
    """Both times are the log's, so this machine's clock does not matter."""
    if not _under_review(verdict) or verdict.time is None or verdict.review_until is None:
        return 0
    return (verdict.review_until - verdict.time).total_seconds() + _DELIVERY_SECONDS


async def _next(verdicts: asyncio.Queue[Outcome | None]) -> Outcome:
    verdict = await verdicts.get()
    if verdict is None:
        raise CepdError("the session was closed during a check")
    return verdict


def _decode(message: Msg) -> Any:
    try:
        return json.loads(message.data)
    except ValueError:
        return None

"""One run of an agent."""

import asyncio
import contextlib
import dataclasses
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar, Token
from datetime import UTC, datetime
from typing import Any, Self, Unpack, get_args

from ._channel import Channel
from ._commands import CommandHandler, Inbox
from ._definitions import Definitions
from ._errors import CepdError, log
from ._flavour import AWAITING, BLOCKING, Flavour, block
from ._guard import Guards
from ._link import Link
from ._outbox import MAX_BACKLOG_BYTES, Letter
from ._wire import (
    MAX_EVENT_BYTES,
    Action,
    Event,
    EventFields,
    Kind,
    Outcome,
    ToolDefinition,
    encode,
    short_id,
)

Attrs = Mapping[str, Any] | None
Enrich = Callable[[Event], Attrs | Awaitable[Attrs]]
Snapshot = Callable[[], Attrs]

current: ContextVar["Session"] = ContextVar("cepd session")

CLOSE_SECONDS = 2
_SCAN_SECONDS_PER_KB = 0.001
_TIME_SLACK_BYTES = 16  # a later event's time may have more digits
_FIELDS = frozenset(EventFields.__annotations__)


@dataclasses.dataclass(frozen=True)
class Checking:
    timeout: float
    fail_open: bool
    ask_timeout: float
    enrich: Enrich | None


class Session(Guards):
    """Made by `Client.session`. Safe for any number of threads and tasks."""

    def __init__(
        self,
        link: Link,
        checking: Checking,
        identity: Event,
        *,
        tools: Guards,
        on_command: CommandHandler | None,
        heartbeat: float,
        state: Snapshot | None,
        on_close: Callable[["Session"], None],
    ) -> None:
        super().__init__(lambda: self, parent=tools)
        self.agent: str = identity["agent"]
        self.id: str = identity["session"]
        self._link = link
        self._checking = checking
        self._identity = identity
        self._state = state
        self._on_close = on_close
        self._closing = self._closed = False
        self._entered: list[Token[Session]] = []
        self._definitions = Definitions()
        self._inbox = Inbox(on_command, self._acknowledge)
        self._channel = Channel(link, self.agent, self.id, self._inbox.receive)
        link.submit(self._channel.open)
        if heartbeat:
            link.submit(self._channel.every, heartbeat, self._beat)

    @property
    def terminated(self) -> bool:
        """Whether the session is in quarantine, as far as the client has heard."""
        return self._channel.terminated is not None

    def emit(self, kind: Kind, **fields: Unpack[EventFields]) -> str:
        """Report what has happened, and return the event's id. Never waits, so it suits async code too."""
        event = self._event(kind, fields)
        self._send(event)
        return str(event["id"])

    def describe(self, tools: Iterable[ToolDefinition]) -> None:
        """Report the agent's tools, so that patterns know what an unlabelled one does. Never waits.

        What was reported within the hour is left out. One that no event can hold is logged.
        """
        # The attribute keeps a pattern from taking the event for a heartbeat.
        empty: EventFields = {"attrs": {"definitions": True}, "tools": []}
        room = MAX_EVENT_BYTES - len(encode(self._event("state", empty))) - _TIME_SLACK_BYTES
        with self._definitions.lock:
            try:
                for batch in self._definitions.batches(tools, room):
                    self._send(self._event("state", {**empty, "tools": batch}))
            except CepdError as error:
                self._definitions.forget()  # so that the next call tries again
                log.error("cannot report the tools' definitions: %s", error)

    def check(self, kind: Kind, **fields: Unpack[EventFields]) -> Outcome:
        """Ask whether something may happen."""
        return block(self._check(BLOCKING, kind, fields))

    async def acheck(self, kind: Kind, **fields: Unpack[EventFields]) -> Outcome:
        """Ask whether something may happen."""
        return await self._check(AWAITING, kind, fields)

    def take_notices(self) -> list[Outcome]:
        """Take the commands that no handler got, and the warnings and changes of guarded tools."""
        return self._inbox.take()

    def flush(self, timeout: float = 5) -> None:
        """Wait until the log has every event, or raise CepdError."""
        block(self._flush(BLOCKING, timeout))

    async def aflush(self, timeout: float = 5) -> None:  # noqa: ASYNC109
        """Wait until the log has every event, or raise CepdError."""
        await self._flush(AWAITING, timeout)

    def close(self) -> None:
        """Deliver what is left and stop listening. The session's state and any quarantine stay."""
        block(self._close(BLOCKING))

    async def aclose(self) -> None:
        """Deliver what is left and stop listening. The session's state and any quarantine stay."""
        await self._close(AWAITING)

    def __enter__(self) -> Self:
        self.emit("session_start")
        self._entered.append(current.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()
        self.close()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self._leave()
        await self.aclose()

    def _leave(self) -> None:
        with contextlib.suppress(ValueError):  # entered in another context, as async fixtures do
            current.reset(self._entered.pop())
        if not self._closed:
            self._report(self._event("session_end", {}))

    def _event(self, kind: Kind, fields: EventFields) -> Event:
        if kind not in get_args(Kind):
            raise ValueError(f"unknown kind {kind!r}: use one of {', '.join(get_args(Kind))}")
        if unknown := fields.keys() - _FIELDS:
            raise TypeError(f"an event has no field {min(unknown)!r}: put it in attrs")
        # The identity goes with every event, so that it outlives the daemon's idle limit.
        self._identity.update({k: v for k, v in fields.items() if k in ("role", "user", "env", "root") and v})
        event = {"kind": kind, "time": datetime.now(UTC), **fields, **self._identity}
        event["id"] = fields.get("id") or uuid.uuid4().hex
        if call_id := fields.get("call_id"):
            event["call_id"] = short_id(call_id)
        return {name: value for name, value in event.items() if value is not None}

    def _require_open(self) -> None:
        if self._closed:
            raise CepdError(f"session {self.id!r} is closed")

    def _send(self, event: Event, handled: str = "") -> None:
        self._require_open()
        if self._channel.outbox.backlog_bytes > MAX_BACKLOG_BYTES:
            raise CepdError(f"{MAX_BACKLOG_BYTES >> 20} MiB of events wait for cepd: {self._link.problem}")
        self._link.call_soon(self._channel.outbox.add, Letter(encode(event), handled=handled))

    def _report(self, event: Event, handled: str = "") -> None:
        """Send an event of the client's own, whose failure is not the agent's."""
        try:
            self._send(event, handled)
        except (CepdError, ValueError) as error:
            log.error("cannot report a %s event: %s", event["kind"], error)

    async def _check(self, flavour: Flavour, kind: Kind, fields: EventFields) -> Outcome:
        self._require_open()
        event: Event = self._event(kind, fields) | {"check": True}
        checking = self._checking
        if checking.enrich is not None:
            try:
                facts: Attrs = await flavour.call(checking.enrich, dict(event))
                event["attrs"] = {**event.get("attrs", {}), **(facts or {})}
            except Exception as error:
                log.exception("enrich failed")
                return self._own_verdict(event, "deny", f"enrich failed: {error}")
        try:
            letter = Letter(encode(event), check=True)
        except ValueError as error:
            return self._own_verdict(event, "deny", f"cannot be checked: {error}")

        seconds = checking.timeout
        if kind == "tool_result":
            seconds += len(letter.data) // 1000 * _SCAN_SECONDS_PER_KB
        verdict = await flavour.wait(
            self._link.submit(self._channel.check, event["id"], letter, seconds, checking.ask_timeout)
        )
        if verdict is None:
            return self._unanswered(event, letter, seconds)
        self._inbox.saw_verdict(verdict)
        return verdict

    def _unanswered(self, event: Event, letter: Letter, seconds: float) -> Outcome:
        if (order := self._channel.terminated) is not None:
            return dataclasses.replace(order, type="verdict", event_id=event["id"])
        cause = f"no verdict from cepd within {seconds * 1000:g} ms"
        if self._link.problem:
            cause += f" ({self._link.problem})"
        if not self._checking.fail_open or self._link.refused:
            return self._own_verdict(event, "deny", cause)
        done = {**event, "id": uuid.uuid4().hex, "attrs": {**event.get("attrs", {}), "unchecked": True}}
        del done["check"]
        if letter.stored:
            done.pop("usage", None)  # the check is judged late, and spends it
        self._report(done)
        return self._own_verdict(event, "allow", cause)

    def _own_verdict(self, event: Event, action: Action, cause: str) -> Outcome:
        log.warning("%s %s of session %r: %s", action, event["kind"], self.id, cause)
        return Outcome(
            type="verdict",
            action=action,
            agent=self.agent,
            session=self.id,
            event_id=event["id"],
            call_id=event.get("call_id", ""),
            time=event["time"],
            reason=cause,
            error=cause,
        )

    def _acknowledge(self, command: Outcome) -> None:
        attrs = {"command": command.id, "action": command.action}
        self._report(self._event("ack", {"attrs": attrs}), handled=command.id)

    async def _beat(self) -> None:
        try:
            snapshot = await asyncio.to_thread(self._state) if self._state is not None else None
        except Exception:
            log.exception("the heartbeat's state callback failed")
            return
        # Heartbeats from the past would only arrive in a burst.
        if not self._closing and not (self._link.problem and self._channel.outbox.backlog_bytes):
            self._report(self._event("state", {"attrs": snapshot or {}}))

    async def _flush(self, flavour: Flavour, seconds: float) -> None:
        if left := await flavour.wait(self._link.submit(self._channel.outbox.flush, seconds)):
            raise CepdError(f"{left} events have not reached cepd: {self._link.problem or 'timed out'}")

    async def _close(self, flavour: Flavour, seconds: float = CLOSE_SECONDS) -> None:
        if self._closing or not self._link.usable:
            return
        self._closing = True
        # The wait is bounded because a handler may be the one that closes the session.
        await flavour.wait(self._link.submit(_wait_at_most, self._inbox.close(), seconds))
        self._closed = True
        await flavour.wait(self._link.submit(self._channel.close, seconds))
        self._on_close(self)


async def _wait_at_most(future: Future[None], seconds: float) -> None:
    await asyncio.wait([asyncio.wrap_future(future)], timeout=seconds)

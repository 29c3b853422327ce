"""Hands a session's commands to the agent, and acknowledges them."""

import asyncio
import contextlib
import inspect
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from ._channel import expired
from ._errors import log
from ._flavour import BLOCKING, block
from ._wire import Outcome

CommandHandler = Callable[[Outcome], object]

_MAX_NOTICES = 256


class Inbox:
    """Safe for any thread."""

    def __init__(self, handler: CommandHandler | None, acknowledge: Callable[[Outcome], None]) -> None:
        self._handler = handler
        self._acknowledge = acknowledge
        self._lock = threading.Lock()
        self._notices: deque[Outcome] = deque(maxlen=_MAX_NOTICES)
        self._answered: deque[tuple[str, str, str]] = deque(maxlen=_MAX_NOTICES)
        self._thread = ThreadPoolExecutor(1, "cepd-commands")
        self._loop: asyncio.AbstractEventLoop | None = None
        with contextlib.suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

    def receive(self, command: Outcome) -> None:
        if self._handler is not None:
            with contextlib.suppress(RuntimeError):  # closed: unacknowledged, it waits for the next run
                self._thread.submit(self._handle, self._handler, command)
            return
        with self._lock:
            obeyed = _cause(command) in self._answered
            if not obeyed:
                self._notices.append(command)
        if obeyed or command.action == "terminate":  # the session itself enforces a terminate
            self._acknowledge(command)

    def saw_verdict(self, verdict: Outcome) -> None:
        """A redirect or a terminate comes as both a verdict and a command, but the agent acts once."""
        if verdict.action not in ("redirect", "terminate"):
            return
        with self._lock:
            self._answered.append(_cause(verdict))
            twins = [notice for notice in self._notices if _cause(notice) == _cause(verdict)]
            for twin in twins:
                self._notices.remove(twin)
        self._acknowledge_taken(twins)

    def add_notice(self, verdict: Outcome) -> None:
        with self._lock:
            self._notices.append(verdict)

    def take(self) -> list[Outcome]:
        with self._lock:
            notices = [notice for notice in self._notices if not expired(notice)]
            self._notices.clear()
        self._acknowledge_taken(notices)
        return notices

    def close(self) -> Future[None]:
        """The future is done when every command received so far has been handled."""
        handled: Future[None] = Future()
        try:
            if self._handler is not None:
                return self._thread.submit(lambda: None)
        except RuntimeError:
            pass  # the interpreter is exiting, and has waited for the thread
        finally:
            self._thread.shutdown(wait=False)
        handled.set_result(None)
        return handled

    def _acknowledge_taken(self, notices: list[Outcome]) -> None:
        for notice in notices:
            if notice.type == "command" and notice.action != "terminate":
                self._acknowledge(notice)

    def _handle(self, handler: CommandHandler, command: Outcome) -> None:
        try:
            if self._loop is not None and self._loop.is_running() and inspect.iscoroutinefunction(handler):
                asyncio.run_coroutine_threadsafe(handler(command), self._loop).result()
            else:
                block(BLOCKING.call(handler, command))
        except Exception:
            log.exception("the handler of command %s failed, so it is not acknowledged", command.id)
        else:
            self._acknowledge(command)


def _cause(outcome: Outcome) -> tuple[str, str, str]:
    return outcome.event_id, outcome.pattern, outcome.action

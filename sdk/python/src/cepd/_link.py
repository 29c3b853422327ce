"""The NATS connection, on a thread of its own so that a busy agent cannot stall it."""

import asyncio
import contextlib
import os
import re
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from nats.aio.client import Client as Nats

from ._errors import CepdError, log

T = TypeVar("T")

RETRY_SECONDS = 0.2
_PING_SECONDS = 2  # three unanswered leave a server that hangs, about when a cluster has replaced it
_REFUSAL = re.compile(r"authorization violation|permissions violation .*cep\.(events|verdicts)", re.I)


class Link:
    """Reconnects for ever. Its coroutines and attributes belong to its loop; `submit` gets there."""

    def __init__(self, servers: list[str], options: dict[str, Any]) -> None:
        self.problem = ""  # the latest, to explain a check that got no verdict
        self.refused = False  # the server turned our credentials down, and has not let us in since
        self._servers = servers
        self._options = options
        self._nats: Nats | None = None
        self._changed = asyncio.Condition()
        self._stopping = asyncio.Event()
        self._closed = False
        self._process = os.getpid()
        self._first_attempt: Future[Exception | None] = Future()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="cepd", daemon=True)
        self._thread.start()

        error = self._first_attempt.result()
        if error is None:
            return
        if not _may_pass(error):
            self.close()
            raise CepdError(f"cannot connect to cepd: {_describe(error)}") from error
        log.warning("cepd is not reachable, and the client keeps trying: %s", _describe(error))

    @property
    def usable(self) -> bool:
        return not self._closed and os.getpid() == self._process

    def require_usable(self) -> None:
        if not self.usable:
            raise CepdError("the client is closed" if self._closed else "make a new client after a fork")

    def submit(self, work: Callable[..., Coroutine[Any, Any, T]], *args: Any) -> Future[T]:
        """Work starts in the order in which it was submitted."""
        self.require_usable()
        return asyncio.run_coroutine_threadsafe(work(*args), self._loop)

    def call_soon(self, work: Callable[..., None], *args: Any) -> None:
        """It runs before any work that is submitted later."""
        self.require_usable()
        self._loop.call_soon_threadsafe(work, *args)

    def close(self) -> None:
        if self.usable:
            self._closed = True
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    async def connection(self, after: Nats | None = None) -> Nats:
        """Wait for a live connection other than `after`."""
        async with self._changed:
            while self._nats is None or self._nats is after or not self._nats.is_connected:
                await self._changed.wait()
            return self._nats

    def report(self, problem: str) -> None:
        if problem != self.problem and self._first_attempt.done():
            log.warning("%s", problem)
        self.problem = problem
        self.refused |= bool(_REFUSAL.search(problem))

    def report_success(self) -> None:
        self.problem, self.refused = "", False

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        connecting = asyncio.create_task(self._stay_connected())
        await self._stopping.wait()
        connecting.cancel()
        if self._nats is not None:
            with contextlib.suppress(OSError, TimeoutError):
                await asyncio.wait_for(self._nats.close(), 1)

    async def _stay_connected(self) -> None:
        # The library's own reconnection would send buffered checks long after they were
        # denied, and ahead of earlier events that the lost connection swallowed.
        while True:
            error = None
            for server in self._servers:
                try:
                    await self._hold(server)
                except Exception as failure:
                    error = failure
                    self.report(f"cannot connect: {_describe(failure)}")
            if not self._first_attempt.done():
                self._first_attempt.set_result(error)
            await asyncio.sleep(RETRY_SECONDS)

    async def _hold(self, server: str) -> None:
        nats = Nats()
        lost = asyncio.Event()

        async def on_error(error: Exception) -> None:
            if not nats.is_connected:
                raise error  # or the library would dial for ever
            self.report(_describe(error))

        async def on_close() -> None:
            lost.set()

        try:
            await nats.connect(
                server,
                allow_reconnect=False,
                ping_interval=_PING_SECONDS,
                error_cb=on_error,
                closed_cb=on_close,
                **self._options,
            )
        except Exception:
            with contextlib.suppress(Exception):
                await nats.close()
            raise
        self.report_success()
        async with self._changed:
            self._nats = nats
            self._changed.notify_all()
        if not self._first_attempt.done():
            self._first_attempt.set_result(None)
        while not nats.is_closed:  # the library skips its callback if closing a broken socket fails
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(lost.wait(), 1)
        self.report("the connection to cepd was lost")


def _may_pass(error: Exception | None) -> bool:
    """Tell a daemon that is away from settings that can never work."""
    if isinstance(error, ValueError | ImportError | FileNotFoundError):  # a refused certificate too
        return False
    return not any(sign in str(error).lower() for sign in ("authorization", "invalid", "secure connection"))


def _describe(error: Exception) -> str:
    return str(error) or type(error).__name__

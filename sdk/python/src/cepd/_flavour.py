"""Lets one coroutine serve both blocking and asyncio callers.

Logic that waits or calls user code takes a Flavour and awaits through it. Under
BLOCKING no await ever suspends, so `block` runs the coroutine without an event loop.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar, cast

T = TypeVar("T")


class Flavour(Protocol):
    async def wait(self, future: Future[T]) -> T: ...

    async def call(self, function: Callable[..., T | Awaitable[T]], /, *args: Any, **kwargs: Any) -> T: ...


class _Awaiting:
    async def wait(self, future: Future[T]) -> T:
        return await asyncio.wrap_future(future)

    async def call(self, function: Callable[..., T | Awaitable[T]], /, *args: Any, **kwargs: Any) -> T:
        result = function(*args, **kwargs)
        return cast(T, await result if inspect.isawaitable(result) else result)


class _Blocking:
    async def wait(self, future: Future[T]) -> T:
        return future.result()

    async def call(self, function: Callable[..., T | Awaitable[T]], /, *args: Any, **kwargs: Any) -> T:
        result = function(*args, **kwargs)
        if not inspect.iscoroutine(result):
            return cast(T, result)
        with ThreadPoolExecutor(1) as thread:  # this thread may already be running a loop
            return cast(T, thread.submit(asyncio.run, result).result())


AWAITING: Flavour = _Awaiting()
BLOCKING: Flavour = _Blocking()


def block(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast(T, finished.value)
    coroutine.close()
    raise RuntimeError("a blocking call tried to suspend")

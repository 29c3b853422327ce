"""The decorator that guards a tool function."""

import dataclasses
import functools
import inspect
import json
import uuid
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar, cast, overload

from ._commands import Inbox
from ._errors import Refused, refusal
from ._flavour import AWAITING, BLOCKING, Flavour, block
from ._wire import Event, EventFields, Kind, Outcome, ToolDefinition, require_name, to_json, to_text

F = TypeVar("F", bound=Callable[..., Any])

_Parameter = inspect.Parameter


@dataclasses.dataclass(frozen=True)
class _Tool:
    name: str
    function: Callable[..., Any]
    signature: inspect.Signature
    labels: Sequence[str]

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Every argument by name, defaults included: a pattern must see what the tool will."""
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = dict(bound.arguments)
        for parameter in self.signature.parameters.values():
            if parameter.kind is _Parameter.VAR_KEYWORD:
                extra = named.pop(parameter.name)
                if clash := extra.keys() & named.keys():
                    raise TypeError(f"{self.name}() got two arguments named {min(clash)!r}")
                named.update(extra)
        return named

    def bind(self, named: dict[str, Any]) -> inspect.BoundArguments:
        """The reverse of `named`. Raises TypeError if the arguments do not fit."""
        positional: list[Any] = []
        keywords = dict(named)
        for name, parameter in self.signature.parameters.items():
            if parameter.kind is _Parameter.VAR_POSITIONAL:
                positional.extend(keywords.pop(name, ()))
            elif parameter.kind in (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD):
                positional.append(keywords.pop(name, parameter.default))
                if positional[-1] is _Parameter.empty:
                    raise TypeError(f"missing a required argument: {name!r}")
        return self.signature.bind(*positional, **keywords)

    def receiver(self, named: dict[str, Any]) -> dict[str, Any]:
        first = next(iter(self.signature.parameters), "")
        return {first: named[first]} if first in ("self", "cls") and first in named else {}


class Checker(Protocol):
    """What a guarded tool needs of the session that it runs in."""

    _tools: ChainMap[str, _Tool]
    _inbox: Inbox

    def describe(self, tools: Iterable[ToolDefinition]) -> None: ...

    def _event(self, kind: Kind, fields: EventFields) -> Event: ...

    def _report(self, event: Event) -> None: ...

    async def _check(self, flavour: Flavour, kind: Kind, fields: EventFields) -> Outcome: ...


class Guards:
    """The guarded tools of a client or a session."""

    def __init__(self, session: Callable[[], Checker], parent: "Guards | None" = None) -> None:
        self._guarding = session
        self._tools: ChainMap[str, _Tool] = parent._tools.new_child() if parent else ChainMap()

    @overload
    def guard(self, function: F, /, *, name: str = "", labels: Sequence[str] = ()) -> F: ...

    @overload
    def guard(self, /, *, name: str = "", labels: Sequence[str] = ()) -> Callable[[F], F]: ...

    def guard(self, function: F | None = None, /, *, name: str = "", labels: Sequence[str] = ()) -> Any:
        """Wrap a tool, sync or async: check the call, apply any change, run it, then check the result.

        The wrapper raises Refused if the call may not run or its result may not be read.
        """
        if function is None:
            return functools.partial(self.guard, name=name, labels=labels)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator's result cannot be checked: return it whole")
        if isinstance(labels, str):
            raise TypeError(f"labels is a list: write [{labels!r}]")
        name = require_name("a tool's name", name or getattr(function, "__name__", ""))
        tool = self._tools[name] = _Tool(name, function, inspect.signature(function), labels)

        @functools.wraps(function)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            return block(_run(BLOCKING, self._guarding(), tool, args, kwargs))

        @functools.wraps(function)
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            return await _run(AWAITING, self._guarding(), tool, args, kwargs)

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        return cast(F, awaiting if is_async else blocking)


async def _run(
    flavour: Flavour, session: Checker, tool: _Tool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    named = tool.named(args, kwargs)
    receiver = tool.receiver(named)
    shown = {name: value for name, value in named.items() if name not in receiver}
    if description := inspect.isroutine(tool.function) and inspect.getdoc(tool.function):
        parameters = (name for name in tool.signature.parameters if name not in receiver)
        schema = {"type": "object", "properties": {name: {} for name in parameters}}
        session.describe([{"name": tool.name, "description": description, "inputSchema": schema}])
    call: EventFields = {"tool": tool.name, "call_id": uuid.uuid4().hex}
    verdict = await _passed(flavour, session, "tool_call", {**call, "args": shown, "labels": tool.labels})

    if verdict.tool is not None or verdict.args is not None:
        try:
            if verdict.tool not in (None, tool.name):
                tool = session._tools[verdict.tool]
            bound = tool.bind(tool.receiver(receiver) | _modified(shown, verdict.args))
        except (KeyError, TypeError) as error:
            problem = f"no guarded tool is named {error}" if isinstance(error, KeyError) else error
            raise Refused(unusable(verdict, str(problem))) from None
        args, kwargs, call["tool"] = bound.args, bound.kwargs, tool.name

    try:
        result = await flavour.call(tool.function, *args, **kwargs)
    except Exception as error:
        report_failure(session, call, error)
        raise
    verdict = await _passed(flavour, session, "tool_result", {**call, "text": to_text(result)})
    return result if verdict.text is None else _like(result, verdict.text)


async def _passed(flavour: Flavour, session: Checker, kind: Kind, fields: EventFields) -> Outcome:
    verdict = await session._check(flavour, kind, fields)
    if not verdict.allowed:
        raise refusal(verdict)
    if verdict.message:
        session._inbox.add_notice(verdict)
    return verdict


def _modified(original: dict[str, Any], replacement: dict[str, Any] | None) -> dict[str, Any]:
    """An argument that was left alone stays the caller's object, not its image in JSON."""
    if replacement is None:
        return original
    image = json.loads(to_json(original))
    return {
        name: original[name] if name in image and image[name] == value else value
        for name, value in replacement.items()
    }


def _like(original: Any, text: str) -> Any:
    if isinstance(original, bytes):
        return text.encode()
    if isinstance(original, str):
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text


def unusable(verdict: Outcome, problem: str) -> Outcome:
    """Turn a modification that cannot be applied into a denial."""
    error = f"the change that policy requires cannot be applied: {problem}"
    reason = f"{verdict.reason} ({error})" if verdict.reason else error
    return dataclasses.replace(verdict, action="deny", reason=reason, error=error)


def report_failure(session: Checker, call: EventFields, error: Exception) -> None:
    session._report(session._event("tool_result", {**call, "error": f"{type(error).__name__}: {error}"}))

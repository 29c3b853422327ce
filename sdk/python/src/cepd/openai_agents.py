"""Guardrails for the OpenAI Agents SDK."""

import copy
import dataclasses
import inspect
import json
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from agents import (
    Agent,
    CustomTool,
    FunctionTool,
    GuardrailFunctionOutput,
    Handoff,
    InputGuardrail,
    OutputGuardrail,
    RunContextWrapper,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    handoff,
)
from agents.tool_context import ToolContext

from ._agents_tools import definition, read_output
from ._errors import Refused, log, refusal
from ._guard import report_failure, unusable
from ._job import delegating, input_fields, join
from ._session import Session
from ._wire import EventFields, Kind, Outcome, to_json, to_text

__all__ = ["Guardrails"]

T = TypeVar("T")

_GUARDED_BY = "_cepd_guardrails"  # an attribute of our copies of tools
_ENDINGS = ("redirect", "terminate")


@dataclasses.dataclass
class _Run:
    root: str = ""
    tokens: int = 0  # already reported
    warnings: dict[str, Outcome] = dataclasses.field(default_factory=dict)  # by call id
    errors: dict[str, str] = dataclasses.field(default_factory=dict)  # by call id


class Guardrails:
    """The four guardrails of a session. Each one's `output_info` is the verdict.

    session: a session, or a function that finds it from a run's context.
    """

    def __init__(self, session: Session | Callable[[RunContextWrapper[Any]], Session]) -> None:
        self._session = session
        self._runs: dict[int, _Run] = {}
        self._unguarded: set[str] = set()  # already named in the log
        # In parallel, the model and its tools could run before the input is refused.
        self.input: InputGuardrail[Any] = InputGuardrail(self._input, "cepd", run_in_parallel=False)
        self.output: OutputGuardrail[Any] = OutputGuardrail(self._output, "cepd")
        self.tool_input: ToolInputGuardrail[Any] = ToolInputGuardrail(self._tool_input, "cepd")
        self.tool_output: ToolOutputGuardrail[Any] = ToolOutputGuardrail(self._tool_output, "cepd")

    def protect(self, agent: Agent[T]) -> Agent[T]:
        """Return a copy of the agent with the guardrails on it, its tools and all whom it hands off to."""
        return self._protect(agent, {})

    def _protect(self, original: Agent[T], copies: dict[int, Agent[Any]]) -> Agent[T]:
        if id(original) in copies:
            return copies[id(original)]
        if self.input in original.input_guardrails and self.output in original.output_guardrails:
            return original
        agent = copies[id(original)] = original.clone(
            input_guardrails=_with(original.input_guardrails, self.input),
            output_guardrails=_with(original.output_guardrails, self.output),
            tools=[self._tool(tool) for tool in original.tools],
        )
        agent.__class__ = self._watching(type(agent))
        # A server holds a live connection, so it is guarded in place.
        for server in agent.mcp_servers:
            server.tool_input_guardrails = _with(server.tool_input_guardrails, self.tool_input)
            server.tool_output_guardrails = _with(server.tool_output_guardrails, self.tool_output)
        agent.handoffs = [
            self._handoff(
                handoff(self._protect(target, copies)) if isinstance(target, Agent) else target, copies
            )
            for target in original.handoffs
        ]
        return agent

    def _watching(self, kind: type[Agent[T]]) -> type[Agent[T]]:
        """A subclass that guards the tools that come at run time, as a sandbox's do. Clones keep it."""

        async def get_all_tools(agent: Agent[T], run_context: RunContextWrapper[T]) -> list[Tool]:
            tools = [self._tool(tool) for tool in await kind.get_all_tools(agent, run_context)]
            described = (definition(tool) for tool in tools if isinstance(tool, FunctionTool | CustomTool))
            self._session_of(run_context).describe(described)
            return tools

        return type(kind.__name__, (kind,), {"get_all_tools": get_all_tools, "__module__": kind.__module__})

    def _tool(self, original: Tool) -> Tool:
        """Return a guarded copy of the tool, or name it in the log."""
        if getattr(original, _GUARDED_BY, None) is self:
            return original
        if not isinstance(original, FunctionTool | CustomTool):
            self._warn("%r takes no guardrails, so cepd does not see its calls", original.name)
            return original
        tool = copy.copy(original)
        setattr(tool, _GUARDED_BY, self)
        if isinstance(tool, CustomTool):
            tool.on_invoke_tool = self._custom(tool.name, tool.on_invoke_tool)
            return tool
        tool.tool_input_guardrails = _with(tool.tool_input_guardrails, self.tool_input)
        tool.tool_output_guardrails = _with(tool.tool_output_guardrails, self.tool_output)
        self._keep_errors(tool.on_invoke_tool)
        inner = tool._agent_instance
        if inner is not None and not any(guardrail.name == "cepd" for guardrail in inner.input_guardrails):
            self._warn("the agent behind %r is not protected, so cepd does not see its calls", tool.name)
        return tool

    def _warn(self, message: str, tool: str) -> None:
        if tool not in self._unguarded:
            self._unguarded.add(tool)
            log.warning(message, tool)

    def _keep_errors(self, invoker: Any) -> None:
        """The SDK's invoker turns an exception into a sentence before any guardrail sees it."""
        theirs = getattr(invoker, "_on_handled_error", None)
        if theirs is None:  # a tool's own invoker, whose exceptions end the run
            return

        def keep(tool: FunctionTool, error: Exception, arguments: str, call: ToolContext[Any]) -> None:
            self._run(call).errors[call.tool_call_id] = f"{type(error).__name__}: {error}"
            theirs(tool, error, arguments, call)

        invoker._on_handled_error = keep

    def _custom(self, name: str, invoke: Callable[[ToolContext[Any], str], Any]) -> Callable[..., Any]:
        """A custom tool takes no guardrails, and nothing that it raises ends the run."""

        async def guarded(call: ToolContext[Any], text: str) -> Any:
            fields: EventFields = {"tool": name, "call_id": call.tool_call_id}
            before = await self._check(call, "tool_call", {**fields, "args": {"input": text}})
            changed = text if before.args is None else before.args.get("input")
            if before.allowed and (before.tool not in (None, name) or not isinstance(changed, str)):
                before = unusable(before, "only the input of a custom tool can change")
            if not before.allowed:
                return before.message
            try:
                result = invoke(call, str(changed))
                result = await result if inspect.isawaitable(result) else result
            except Exception as error:
                report_failure(self._session_of(call), fields, error)
                raise
            after = await self._check(call, "tool_result", {**fields, "text": to_text(result)})
            if not after.allowed:
                return after.message
            notes = [note for note in (before.message, after.message) if note]
            shown = result if after.text is None else after.text
            return "\n\n".join([to_text(shown), *notes]) if notes else shown

        return guarded

    def _handoff(self, original: Handoff[Any, Any], copies: dict[int, Agent[Any]]) -> Handoff[Any, Any]:
        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            arguments = await self._check_handoff(context, original, arguments)
            return self._protect(await original.on_invoke_handoff(context, arguments), dict(copies))

        def failed(context: RunContextWrapper[Any], error: Exception) -> Any:
            if isinstance(error, Refused):
                return str(error)
            if original.failure_error_function and not isinstance(error, ToolInputGuardrailTripwireTriggered):
                return original.failure_error_function(context, error)
            raise error

        guarded = copy.copy(original)
        guarded.on_invoke_handoff, guarded.failure_error_function = invoke, failed
        # A run that resumes from its saved state finds its agent by this reference.
        if original._agent_ref is not None and isinstance(target := original._agent_ref(), Agent):
            guarded._agent_ref = weakref.ref(self._protect(target, copies))
        return guarded

    async def _check_handoff(
        self, context: RunContextWrapper[Any], to: Handoff[Any, Any], arguments: str
    ) -> str:
        """Return the arguments to hand off with, or raise."""
        fields: EventFields = {
            "tool": to.tool_name,
            "args": _arguments(arguments) or {},
            "labels": ["handoff"],
            "attrs": {"to_agent": to.agent_name},
        }
        verdict = await self._check(context, "tool_call", fields)
        if verdict.allowed and verdict.tool not in (None, to.tool_name):
            verdict = unusable(verdict, "a handoff cannot be swapped")
        if verdict.action in _ENDINGS:
            raise ToolInputGuardrailTripwireTriggered(self.tool_input, _refuse(verdict))
        if not verdict.allowed:
            raise refusal(verdict)
        if verdict.message:
            self._session_of(context)._inbox.add_notice(verdict)
        return arguments if verdict.args is None else to_json(verdict.args)

    async def _input(
        self, context: RunContextWrapper[Any], _: Agent[Any], items: Any
    ) -> GuardrailFunctionOutput:
        fields = input_fields(self._session_of(context), _latest_input(items))
        return _trip_unless_intact(await self._check(context, "input", fields))

    async def _output(
        self, context: RunContextWrapper[Any], _: Agent[Any], answer: Any
    ) -> GuardrailFunctionOutput:
        return _trip_unless_intact(await self._check(context, "output", {"text": to_text(answer)}))

    async def _tool_input(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        args = _arguments(call.tool_arguments)
        if args is None:
            return ToolGuardrailFunctionOutput.reject_content(
                "Not done: the arguments are not a JSON object."
            )
        fields: EventFields = {"tool": call.tool_name, "call_id": call.tool_call_id, "args": args}
        verdict = await self._check(call, "tool_call", fields)
        if not verdict.allowed:
            return _refuse(verdict)
        tool, final = verdict.tool or call.tool_name, args if verdict.args is None else verdict.args
        if (tool, final) != (call.tool_name, args):  # a guardrail cannot rewrite a call, but the model can
            advice = f"{verdict.message}\nNot done. Call {tool} with {to_json(final)} instead."
            return ToolGuardrailFunctionOutput.reject_content(advice.lstrip(), verdict)
        if verdict.message:
            self._run(call).warnings[call.tool_call_id] = verdict
        delegating.set(join(self._session_of(call)))  # each call has a task of its own
        return ToolGuardrailFunctionOutput.allow(verdict)

    async def _tool_output(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        text, has_media = read_output(data.output)
        warning = self._run(call).warnings.pop(call.tool_call_id, None)
        fields: EventFields = {"tool": call.tool_name, "call_id": call.tool_call_id, "text": text}
        if error := self._run(call).errors.pop(call.tool_call_id, ""):
            fields["error"] = error
        verdict = await self._check(call, "tool_result", fields)
        if not verdict.allowed:
            return _refuse(verdict)
        if has_media and verdict.text is None:
            # A note can only take the result's place, so it waits for a result that is all text.
            for held in (warning, verdict):
                if held is not None and held.message:
                    self._session_of(call)._inbox.add_notice(held)
            return ToolGuardrailFunctionOutput.allow(verdict)
        commands = [notice.message for notice in self._session_of(call).take_notices()]
        notes = [
            note for note in ("" if warning is None else warning.message, verdict.message, *commands) if note
        ]
        if verdict.text is None and not notes:
            return ToolGuardrailFunctionOutput.allow(verdict)
        # Rejecting is the one way to change what the model reads.
        shown = text if verdict.text is None else verdict.text
        return ToolGuardrailFunctionOutput.reject_content("\n\n".join([shown, *notes]), verdict)

    async def _check(self, context: RunContextWrapper[Any], kind: Kind, fields: EventFields) -> Outcome:
        run = self._run(context)
        if (spent := context.usage.total_tokens - run.tokens) > 0:
            run.tokens += spent
            fields["usage"] = {"tokens": spent}
        return await self._session_of(context).acheck(kind, **fields)

    def _session_of(self, context: RunContextWrapper[Any]) -> Session:
        session = self._session if isinstance(self._session, Session) else self._session(context)
        run = self._run(context)
        root = join(session, run.root)
        run.root = run.root or root
        return session

    def _run(self, context: RunContextWrapper[Any]) -> _Run:
        """A run has many context objects, but they share one usage object."""
        key = id(context.usage)
        if key not in self._runs:
            self._runs[key] = _Run()
            weakref.finalize(context.usage, self._runs.pop, key, None)
        return self._runs[key]


def _with(guardrails: Any, ours: T) -> list[T]:
    """Ours goes last, so that a call which it allows does run."""
    return [*(other for other in guardrails or () if other is not ours), ours]


def _arguments(text: str) -> dict[str, Any] | None:
    try:
        args = json.loads(text or "{}")
    except ValueError:
        return None
    return args if isinstance(args, dict) else None


def _trip_unless_intact(verdict: Outcome) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(
        verdict, tripwire_triggered=not verdict.allowed or verdict.text is not None
    )


def _refuse(verdict: Outcome) -> ToolGuardrailFunctionOutput:
    if verdict.action in _ENDINGS:
        return ToolGuardrailFunctionOutput.raise_exception(verdict)
    return ToolGuardrailFunctionOutput.reject_content(verdict.message, verdict)


def _latest_input(items: str | list[dict[str, Any]]) -> str:
    """Only the user's new words: earlier tool results must not pass for the user's own."""
    if isinstance(items, str):
        return items
    texts: list[str] = []
    for item in reversed(items):
        if item.get("role") == "user":
            content = item["content"]
            texts[:0] = [content] if isinstance(content, str) else [p["text"] for p in content if "text" in p]
        elif item.get("role") not in ("system", "developer"):
            break
    return "\n".join(texts)

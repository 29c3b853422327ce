"""Guardrails for the OpenAI Agents SDK."""

import copy
import dataclasses
import json
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    Handoff,
    InputGuardrail,
    OutputGuardrail,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)

from ._errors import log
from ._session import Session
from ._wire import EventFields, Kind, Outcome, to_json, to_text

__all__ = ["Guardrails"]

T = TypeVar("T")


@dataclasses.dataclass
class _Run:
    tokens: int = 0  # already reported
    warnings: dict[str, str] = dataclasses.field(default_factory=dict)  # by call id


class Guardrails:
    """The four guardrails of a session. Each one's `output_info` is the verdict.

    session: a session, or a function that finds it from a run's context.
    """

    def __init__(self, session: Session | Callable[[RunContextWrapper[Any]], Session]) -> None:
        self._session = session
        self._runs: dict[int, _Run] = {}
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
            tools=[copy.copy(tool) if isinstance(tool, FunctionTool) else tool for tool in original.tools],
        )
        # A server holds a live connection, so it is guarded in place.
        for holder in [*agent.tools, *agent.mcp_servers]:
            if hasattr(holder, "tool_input_guardrails") and hasattr(holder, "tool_output_guardrails"):
                holder.tool_input_guardrails = _with(holder.tool_input_guardrails, self.tool_input)
                holder.tool_output_guardrails = _with(holder.tool_output_guardrails, self.tool_output)
            else:
                log.warning("%r takes no guardrails, so cepd does not see its calls", holder.name)
        agent.handoffs = [
            self._protect(target, copies) if isinstance(target, Agent) else self._handoff(target, copies)
            for target in original.handoffs
        ]
        return agent

    def _handoff(self, handoff: Handoff[Any, Any], copies: dict[int, Agent[Any]]) -> Handoff[Any, Any]:
        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return self._protect(await handoff.on_invoke_handoff(context, arguments), dict(copies))

        guarded = copy.copy(handoff)
        guarded.on_invoke_handoff = invoke
        return guarded

    async def _input(
        self, context: RunContextWrapper[Any], _: Agent[Any], items: Any
    ) -> GuardrailFunctionOutput:
        return _trip_unless_intact(await self._check(context, "input", {"text": _latest_input(items)}))

    async def _output(
        self, context: RunContextWrapper[Any], _: Agent[Any], answer: Any
    ) -> GuardrailFunctionOutput:
        return _trip_unless_intact(await self._check(context, "output", {"text": to_text(answer)}))

    async def _tool_input(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        call = data.context
        try:
            args = json.loads(call.tool_arguments or "{}")
        except ValueError:
            args = None
        if not isinstance(args, dict):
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
            self._run(call).warnings[call.tool_call_id] = verdict.message
        return ToolGuardrailFunctionOutput.allow(verdict)

    async def _tool_output(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        call, text = data.context, to_text(data.output)
        warning = self._run(call).warnings.pop(call.tool_call_id, "")
        fields: EventFields = {"tool": call.tool_name, "call_id": call.tool_call_id, "text": text}
        verdict = await self._check(call, "tool_result", fields)
        if not verdict.allowed:
            return _refuse(verdict)
        commands = [notice.message for notice in self._session_of(call).take_notices()]
        notes = [note for note in (warning, verdict.message, *commands) if note]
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
        return self._session if isinstance(self._session, Session) else self._session(context)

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


def _trip_unless_intact(verdict: Outcome) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(
        verdict, tripwire_triggered=not verdict.allowed or verdict.text is not None
    )


def _refuse(verdict: Outcome) -> ToolGuardrailFunctionOutput:
    if verdict.action in ("redirect", "terminate"):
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

"""What each verdict does to a LangChain conversation."""

import dataclasses
import itertools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, cast

from langchain.agents.middleware import ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command
from pydantic import TypeAdapter

from ._errors import log
from ._flavour import Flavour
from ._guard import report_failure, unusable
from ._job import delegating, input_fields, join
from ._session import Session
from ._wire import EventFields, Kind, Outcome, to_text

RedirectHandler = Callable[[Outcome], str | Awaitable[str | None] | None]

# The key, in response_metadata, that marks our messages. Kept there, a decision to end
# the run travels from a tool to the next model step in any graph, and no provider sees it.
_MARK = "cepd"
# The key that says in which session a message was checked, so that the history leads back to it.
STAMP = "cepd_session"
_MEDIA = ("image", "image_url", "audio", "input_audio", "video", "file")


@dataclasses.dataclass
class Checkpoints:
    flavour: Flavour
    session: Session
    redirects: Mapping[str, RedirectHandler]

    async def input(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Check what the user said since the model last spoke. Returns messages to add or replace."""
        updates: list[BaseMessage] = []
        latest = itertools.takewhile(lambda m: not isinstance(m, AIMessage | ToolMessage), reversed(messages))
        said = [m for m in latest if isinstance(m, HumanMessage) and _MARK not in m.response_metadata]
        answer = None
        for message in reversed(said):
            verdict = await self._check("input", input_fields(self.session, _text(message)))
            if not verdict.allowed:
                # Left in the history, it would reach the model on the next turn.
                updates.append(_notice(verdict, id=message.id))
                if answer is None:
                    ending = await self._ending(verdict)
                    answer = _answer(verdict, verdict.message if ending is None else ending)
                continue
            if verdict.text is not None:
                updates.append(message.model_copy(update={"content": verdict.text}))
            if verdict.message:
                updates.append(_notice(verdict))
        return updates if answer is None else [*updates, answer]

    async def orders(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Obey what was decided since the model last spoke: at a tool, or by a command."""
        for message in itertools.takewhile(lambda m: isinstance(m, ToolMessage), reversed(messages)):
            mark = message.response_metadata.get(_MARK, {})
            if "ending" in mark:
                return [AIMessage(mark["ending"], response_metadata={_MARK: mark})]
        updates: list[BaseMessage] = []
        for notice in self.session.take_notices():
            if notice.action == "terminate" and not self.session.terminated:
                continue  # released since
            if (ending := await self._ending(notice)) is not None:
                return [*updates, _answer(notice, ending)]
            updates.append(_notice(notice))
        return updates

    async def reply(
        self, generate: Callable[[list[BaseMessage]], Awaitable[ModelResponse[Any]]], max_retries: int
    ) -> ModelResponse[Any]:
        """Run the model until its plan or answer may stand. Nothing refused is returned."""
        feedback: list[BaseMessage] = []
        for retries in itertools.count():
            response = await generate(feedback)
            message = next((m for m in reversed(response.result) if isinstance(m, AIMessage)), None)
            if message is None:
                return response
            verdict = await self._check(*_describe(message, response.structured_response))
            if verdict.allowed:
                try:
                    response = _corrected(response, message, verdict.text)
                except ValueError:
                    verdict = unusable(verdict, "the changed text no longer fits the response format")
                else:
                    if verdict.message:  # the model reads it before its next step
                        self.session._inbox.add_notice(verdict)
                    return dataclasses.replace(response, result=[*map(self._stamped, response.result)])
            ending = await self._ending(verdict)
            if ending is not None or retries >= max_retries or not verdict.id:  # no id: cepd is away
                break
            refusals = [_refusal(call, verdict, None) for call in message.tool_calls]
            feedback += [message, *refusals] if refusals else [message, _notice(verdict)]
        return ModelResponse([self._stamped(_answer(verdict, verdict.message if ending is None else ending))])

    async def tool(self, request: ToolCallRequest, handler: Callable[..., Any]) -> ToolMessage | Command[Any]:
        call = request.tool_call
        fields: EventFields = {"tool": call["name"], "call_id": call["id"] or ""}
        labels = ((request.tool and request.tool.metadata) or {}).get("cepd_labels", ())
        before = await self._check("tool_call", {**fields, "args": call["args"], "labels": labels})
        if before.allowed and before.tool not in (None, call["name"]):
            fields["tool"] = before.tool
            other = next((tool for tool in request.runtime.tools if tool.name == before.tool), None)
            if other is None:
                before = unusable(before, f"the agent has no tool named {before.tool!r}")
            request = dataclasses.replace(request, tool=other)
        if not before.allowed:
            return _refusal(call, before, await self._ending(before))
        final = {**call, "name": fields["tool"], "args": call["args"] if before.args is None else before.args}

        job = delegating.set(join(self.session))
        try:
            reply: Any = await self.flavour.call(handler, request.override(tool_call=cast(ToolCall, final)))
        except GraphBubbleUp:
            raise  # an interrupt is no failure: the call is checked again when the graph resumes
        except Exception as error:
            report_failure(self.session, fields, error)
            raise
        finally:
            delegating.reset(job)

        results = _tool_messages(reply)
        for result in results or [ToolMessage("", tool_call_id="")]:
            text = _text(result)
            failure: EventFields = {"error": text} if result.status == "error" else {}
            after = await self._check("tool_result", {**fields, "text": text, **failure})
            if not after.allowed:
                return _refusal(call, after, await self._ending(after))
            result.response_metadata = self._stamped(result).response_metadata
            if after.text is not None:
                result.content = after.text
            for note in filter(None, (before.message, after.message)):
                content = result.content
                is_text = isinstance(content, str)
                result.content = (
                    f"{content}\n\n{note}" if is_text else [*content, {"type": "text", "text": note}]
                )
        return cast(ToolMessage | Command[Any], reply)

    def _stamped(self, message: BaseMessage) -> BaseMessage:
        stamp = {"agent": self.session.agent, "session": self.session.id, "root": join(self.session)}
        return message.model_copy(update={"response_metadata": {**message.response_metadata, STAMP: stamp}})

    async def _check(self, kind: Kind, fields: EventFields) -> Outcome:
        return await self.session._check(self.flavour, kind, fields)

    async def _ending(self, outcome: Outcome) -> str | None:
        """Enter a redirect's flow. Returns the run's last words if the run is over."""
        if outcome.action == "terminate":
            return outcome.message
        if outcome.action != "redirect":
            return None
        if outcome.to not in self.redirects:
            log.error("no handler for the flow %r, so the redirect only denies", outcome.to)
            return None
        return await self.flavour.call(self.redirects[outcome.to], outcome)


def ended(messages: Sequence[BaseMessage]) -> bool:
    return bool(messages) and isinstance(messages[-1], AIMessage) and _MARK in messages[-1].response_metadata


def last_stamp(messages: Sequence[Any]) -> Mapping[str, str]:
    """Where the conversation was last checked. Empty if it is new."""
    stamps = (getattr(message, "response_metadata", {}).get(STAMP) for message in reversed(messages))
    return next(filter(None, stamps), {})


def unchecked_results(messages: Sequence[BaseMessage]) -> list[str]:
    """Name the tools that have just answered a checked plan without passing the guard."""
    results = list(itertools.takewhile(lambda m: isinstance(m, ToolMessage), reversed(messages)))
    if len(results) == len(messages) or STAMP not in messages[-len(results) - 1].response_metadata:
        return []
    passed = {STAMP, _MARK}
    ran = (result for result in results if isinstance(result, ToolMessage) and result.status != "error")
    return [result.name or "a tool" for result in ran if passed.isdisjoint(result.response_metadata)]


def _describe(message: AIMessage, structured: Any) -> tuple[Kind, EventFields]:
    fields: EventFields = {"text": str(message.text)}
    if message.usage_metadata:
        fields["usage"] = {"tokens": message.usage_metadata["total_tokens"]}
    if structured is not None:
        return "output", {**fields, "text": to_text(structured)}
    if not message.tool_calls:
        return "output", fields
    return "plan", {**fields, "calls": [{"tool": c["name"], "args": c["args"]} for c in message.tool_calls]}


def _corrected(response: ModelResponse[Any], message: AIMessage, text: str | None) -> ModelResponse[Any]:
    if text is None:
        return response
    if response.structured_response is None:
        corrected = message.model_copy(update={"content": text})
        return ModelResponse([corrected if m is message else m for m in response.result])
    structured = TypeAdapter(type(response.structured_response)).validate_json(text)
    return ModelResponse([AIMessage(text, id=message.id, usage_metadata=message.usage_metadata)], structured)


def _tool_messages(reply: Any) -> list[ToolMessage]:
    """A tool may answer with a message, a command that holds messages, or a list of either."""
    if isinstance(reply, ToolMessage):
        return [reply]
    if isinstance(reply, Command):
        return _tool_messages(list(reply.update.values()) if isinstance(reply.update, dict) else reply.update)
    return [found for item in reply for found in _tool_messages(item)] if isinstance(reply, list) else []


def _text(message: BaseMessage) -> str:
    blocks = [message.content] if isinstance(message.content, str) else message.content
    return "\n".join(
        to_text(block.get("text", block) if isinstance(block, dict) else block)
        for block in blocks
        if not (isinstance(block, dict) and block.get("type") in _MEDIA)
    )


def _mark(outcome: Outcome, ending: str | None = None) -> dict[str, Any]:
    mark = {"action": outcome.action, "pattern": outcome.pattern, "reason": outcome.reason, "to": outcome.to}
    return {_MARK: mark if ending is None else {**mark, "ending": ending}}


def _notice(outcome: Outcome, id: str | None = None) -> HumanMessage:
    return HumanMessage(outcome.message, id=id, response_metadata=_mark(outcome))


def _answer(outcome: Outcome, text: str) -> AIMessage:
    return AIMessage(text, response_metadata=_mark(outcome, text))


def _refusal(call: ToolCall, verdict: Outcome, ending: str | None) -> ToolMessage:
    return ToolMessage(
        verdict.message,
        tool_call_id=call["id"],
        name=call["name"],
        status="error",
        response_metadata=_mark(verdict, ending),
    )

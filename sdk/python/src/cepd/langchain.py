"""Middleware for LangChain agents and LangGraph graphs."""

import functools
import inspect
import os
import threading
import uuid
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Annotated, Any, NotRequired, TypeVar, cast

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AnyMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.config import get_config
from langgraph.graph import add_messages
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from ._checkpoints import Checkpoints, RedirectHandler, ended, last_stamp, unchecked_results
from ._client import Client
from ._errors import log
from ._flavour import AWAITING, BLOCKING, Flavour, block
from ._job import join
from ._session import Session
from ._wire import ToolDefinition, short_id

__all__ = ["CepdMiddleware"]

Node = TypeVar("Node", bound=Callable[..., Any])
_ToolReply = ToolMessage | Command[Any]
_Update = dict[str, Any] | None

_MAX_OPEN_SESSIONS = 4096
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


class _State(AgentState[Any]):
    cepd_session: NotRequired[Annotated[str, PrivateStateAttr]]


class CepdMiddleware(AgentMiddleware[_State, Any]):
    """Checks an agent's input, plans, tool calls with their results, and output.

    guard: a session, or a client, which gets a session for each `thread_id` or else for each conversation.
    redirects: handlers by flow name. One that returns text ends the run with it as the answer;
        after None the model reads the reason and goes on.
    identify: from a run's context to keywords for `Client.session`, such as `role` and `user`.
    max_retries: how often the model may try again after a denied plan or answer.
    """

    state_schema = _State

    def __init__(
        self,
        guard: Client | Session,
        *,
        redirects: Mapping[str, RedirectHandler] | None = None,
        identify: Callable[[Any], Mapping[str, Any]] | None = None,
        max_retries: int = 2,
    ) -> None:
        super().__init__()
        if identify is not None and isinstance(guard, Session):
            raise ValueError("identify opens sessions, so it needs a client")
        self._guard = guard
        self._redirects = dict(redirects or {})
        self._identify = identify
        self._max_retries = max_retries
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        self._definitions: dict[str, tuple[BaseTool, ToolDefinition]] = {}
        self._unguarded: set[str] = set()  # already named in the log

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: _State, runtime: Runtime[Any]) -> _Update:
        return block(self._before_agent(BLOCKING, state))

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> _Update:
        return await self._before_agent(AWAITING, state)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: _State, runtime: Runtime[Any]) -> _Update:
        return block(self._before_model(BLOCKING, state))

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: _State, runtime: Runtime[Any]) -> _Update:
        return await self._before_model(AWAITING, state)

    # Not after_model: by then an answer that must be withheld is in the state and its checkpoint.
    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return block(self._model_call(BLOCKING, request, handler))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await self._model_call(AWAITING, request, handler)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolReply]
    ) -> _ToolReply:
        return block(self._tool_call(BLOCKING, request, handler))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolReply]]
    ) -> _ToolReply:
        return await self._tool_call(AWAITING, request, handler)

    def model_node(self, node: Node) -> Node:
        """Guard a graph's model node, sync or async, which takes and returns `{"messages": [...]}`."""

        @functools.wraps(node)
        def blocking(state: Any, **injected: Any) -> Any:
            return block(self._node(BLOCKING, functools.partial(node, **injected), state))

        @functools.wraps(node)
        async def awaiting(state: Any, **injected: Any) -> Any:
            return await self._node(AWAITING, functools.partial(node, **injected), state)

        return cast(Node, awaiting if inspect.iscoroutinefunction(node) else blocking)

    async def _before_agent(self, flavour: Flavour, state: _State) -> _Update:
        named = {"cepd_session": _conversation(state["messages"])}
        return named | _update(await self._checkpoints(flavour, {**state, **named}).input(state["messages"]))

    async def _before_model(self, flavour: Flavour, state: _State) -> _Update:
        if ended(state["messages"]):  # an agent with a response format returns here until it has one
            return {"jump_to": "end"}
        return _update(await self._checkpoints(flavour, state).orders(state["messages"]))

    async def _model_call(
        self, flavour: Flavour, request: ModelRequest[Any], handler: Callable[..., Any]
    ) -> ModelResponse[Any]:
        async def generate(feedback: list[BaseMessage]) -> ModelResponse[Any]:
            messages = cast(list[AnyMessage], [*request.messages, *feedback])
            response: ModelResponse[Any] = await flavour.call(handler, request.override(messages=messages))
            return response

        checkpoints = self._checkpoints(flavour, request.state)
        self._describe(checkpoints.session, request.tools)
        return await checkpoints.reply(generate, self._max_retries)

    async def _tool_call(
        self, flavour: Flavour, request: ToolCallRequest, handler: Callable[..., Any]
    ) -> _ToolReply:
        checkpoints = self._checkpoints(flavour, request.state)
        self._describe(checkpoints.session, [request.tool] if request.tool else [])
        return await checkpoints.tool(request, handler)

    def _describe(self, session: Session, tools: Iterable[BaseTool | dict[str, Any]]) -> None:
        definitions = []
        for tool in tools:
            if isinstance(tool, BaseTool):
                known = self._definitions.get(tool.name)
                if known is None or known[0] is not tool:  # building a schema is slow
                    known = self._definitions[tool.name] = tool, _definition(tool)
                definitions.append(known[1])
            else:
                name = tool.get("name") or tool.get("type") or next(iter(tool), "")
                self._warn("%r is no tool that the agent runs, so cepd may not see its calls", str(name))
        session.describe(definitions)

    def _warn(self, message: str, tool: str) -> None:
        if tool not in self._unguarded:
            self._unguarded.add(tool)
            log.warning(message, tool)

    async def _node(self, flavour: Flavour, node: Callable[..., Any], state: Mapping[str, Any]) -> Any:
        for tool in unchecked_results(state["messages"]):
            self._warn("%r ran unchecked: give its ToolNode the middleware's wrap_tool_call", tool)
        checkpoints = self._checkpoints(flavour, {**state, "cepd_session": _conversation(state["messages"])})
        added = await checkpoints.input(state["messages"])
        if not ended(added):
            added += await checkpoints.orders(state["messages"])
        if ended(added):
            return {"messages": added}
        update: dict[str, Any] = {}

        async def generate(feedback: list[BaseMessage]) -> ModelResponse[Any]:
            nonlocal update
            extra: list[Any] = [*added, *feedback]
            messages = add_messages(state["messages"], extra)
            update = await flavour.call(node, {**state, "messages": messages})
            if not isinstance(update, Mapping) or "messages" not in update:
                raise TypeError('a guarded model node must return {"messages": [...]}')
            new = update["messages"]
            return ModelResponse(convert_to_messages(new if isinstance(new, list) else [new]))

        response = await checkpoints.reply(generate, self._max_retries)
        return {**({} if ended(response.result) else update), "messages": [*added, *response.result]}

    def _checkpoints(self, flavour: Flavour, state: Any) -> Checkpoints:
        values = state if isinstance(state, Mapping) else {"messages": getattr(state, "messages", state)}
        messages = values.get("messages")
        stamp = last_stamp(messages if isinstance(messages, list) else [])
        session = self._session(values.get("cepd_session") or stamp.get("session"))
        # The same agent in another thread has begun a job of its own.
        is_fork = stamp.get("agent") == session.agent and stamp.get("session") != session.id
        join(session, "" if is_fork else stamp.get("root", ""))
        return Checkpoints(flavour, session, self._redirects)

    def _session(self, conversation: str | None) -> Session:
        if isinstance(self._guard, Session):
            return self._guard
        name = get_config().get("configurable", {}).get("thread_id")
        if name is None:
            name = conversation
        if name is None:
            raise ValueError("give the run a thread_id, or give CepdMiddleware a session")
        name = short_id(str(name))
        with self._lock:
            if name not in self._sessions:
                identity = self._identify(get_runtime().context) if self._identify else {}
                self._sessions[name] = self._guard.session(name, **identity)
            self._sessions.move_to_end(name)
            if len(self._sessions) > _MAX_OPEN_SESSIONS:
                threading.Thread(target=self._sessions.popitem(last=False)[1].close).start()
            return self._sessions[name]


def _conversation(messages: list[Any]) -> str:
    """Name the session of a run that has no thread."""
    return last_stamp(messages).get("session") or os.environ.get("CEPD_SESSION") or uuid.uuid4().hex


def _definition(tool: BaseTool) -> ToolDefinition:
    definition: ToolDefinition = {"name": tool.name, "description": tool.description}
    if schema := convert_to_openai_function(tool).get("parameters"):
        definition["inputSchema"] = schema
    # LangChain's MCP adapter keeps a tool's annotations in its metadata.
    metadata = tool.metadata or {}
    if hints := {name: metadata[name] for name in _HINTS if metadata.get(name) is not None}:
        definition["annotations"] = hints
    return definition


def _update(messages: list[BaseMessage]) -> dict[str, Any]:
    if ended(messages):
        return {"messages": messages, "jump_to": "end"}
    return {"messages": messages} if messages else {}

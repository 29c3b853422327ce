import asyncio
import uuid

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic import BaseModel
from support import eventually

from cepd.langchain import CepdMiddleware


class ScriptedModel(BaseChatModel):
    script: list
    read: list = []  # noqa: RUF012 - pydantic copies it

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *_, **__):
        self.read.append("\n".join(message.text for message in messages))
        step = self.script.pop(0)
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(step) if isinstance(step, str) else step)]
        )


def calling(*names, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": uuid.uuid4().hex} for name in names])


class Rig:
    """An agent or a hand-built graph, run by invoke or ainvoke."""

    def __init__(self, client, shape, asynchronous):
        self.client, self.shape, self.asynchronous = client, shape, asynchronous
        self.thread = uuid.uuid4().hex
        self.ran = []
        names = ["read_customer", "send_email", "wipe", "search", "pay", "delete", "trash", "refund", "echo"]
        self.tools = [self.tool(name) for name in [*names, "format_disk"]]

    def tool(self, name):
        def run(text: str = "done", amount: int = 0):
            self.ran.append(f"{name} {amount}" if amount else name)
            return text.upper()

        return StructuredTool.from_function(run, name=name, description=name)

    def build(self, *script, guard=None, response_format=None, **options):
        self.model = ScriptedModel(script=list(script))
        middleware = CepdMiddleware(guard or self.client, **options)
        saver = InMemorySaver() if self.thread else None
        if self.shape == "agent":
            self.graph = create_agent(
                self.model,
                self.tools,
                middleware=[middleware],
                checkpointer=saver,
                response_format=response_format,
            )
            return self

        def think(state):
            return {"messages": [self.model.invoke(state["messages"])]}

        async def athink(state, config):
            return {"messages": await self.model.ainvoke(state["messages"], config)}

        tools = ToolNode(
            self.tools, wrap_tool_call=middleware.wrap_tool_call, awrap_tool_call=middleware.awrap_tool_call
        )
        graph = StateGraph(MessagesState)
        graph.add_node("model", middleware.model_node(athink if self.asynchronous else think))
        graph.add_node("tools", tools).add_edge(START, "model").add_edge("tools", "model")
        self.graph = graph.add_conditional_edges("model", tools_condition).compile(saver)
        return self

    def say(self, text="go", history=(), **options):
        request = (
            {"messages": [*history, {"role": "user", "content": text}]},
            {"configurable": {"thread_id": self.thread}},
        )
        if self.asynchronous:
            self.state = asyncio.run(self.graph.ainvoke(*request, **options))
        else:
            self.state = self.graph.invoke(*request, **options)
        return self.state["messages"][-1].text

    def stored(self):
        return str(list(self.graph.get_state_history({"configurable": {"thread_id": self.thread}})))


@pytest.fixture(params=["agent-sync", "agent-async", "graph-sync", "graph-async"])
def rig(request, client):
    shape, flavour = request.param.split("-")
    return Rig(client, shape, flavour == "async")


@pytest.fixture
def agent(client):
    return Rig(client, "agent", asynchronous=False)


def test_a_read_then_a_send_ends_the_run_and_the_thread(rig):
    rig.build(calling("read_customer"), calling("send_email"), "never said")
    assert rig.say() == "Session terminated by policy: read_customer was followed by send_email"
    assert rig.say("try again").startswith("Session terminated")
    assert rig.ran == ["read_customer"]
    assert rig.model.script == ["never said"]


def test_a_denied_call_lets_the_model_try_another_way(rig):
    assert rig.build(calling("wipe", "search"), "found it").say() == "found it"
    assert rig.ran == ["search"]
    assert "Denied by policy: wiping  is forbidden" in rig.model.read[-1]
    assert "DONE\n\nPolicy warning: searches are slow" in rig.model.read[-1]


def test_calls_are_modified(rig):
    rig.build(calling("pay", amount=900), calling("delete"), "paid").say()
    assert rig.ran == ["pay 100", "trash"]
    assert "payments are capped" in rig.model.read[-1]


def test_results_are_redacted_or_withheld(rig):
    rig.build(calling("echo", text="a bluebird"), calling("echo", text="poison"), "ok").say()
    assert "A [hidden]" in rig.model.read[-1]
    assert "that text is unsafe" in rig.model.read[-1]
    assert "BLUEBIRD" not in rig.stored()
    assert "POISON" not in rig.stored()


def test_input_is_corrected_or_kept_from_the_model(rig):
    rig.build("hello")
    assert rig.say("POISON") == "Denied by policy: that text is unsafe"
    assert rig.say("about BLUEBIRD") == "hello"
    [read] = rig.model.read
    assert "about [hidden]" in read
    assert "POISON" not in read
    assert "BLUEBIRD" not in read


def test_a_denied_plan_runs_none_of_its_calls(rig):
    assert rig.build(calling("echo", "format_disk"), calling("trash"), "tidied").say() == "tidied"
    assert rig.ran == ["trash"]
    assert "that plan formats a disk" in rig.model.read[1]


def test_output_is_fixed_in_place_and_never_stored(rig):
    assert rig.build("POISON", "it is BLUEBIRD").say() == "it is [hidden]"
    assert "that text is unsafe" in rig.model.read[1]
    assert "POISON" not in rig.stored()
    assert "BLUEBIRD" not in rig.stored()


def test_retries_are_bounded(rig):
    assert (
        rig.build("POISON", "POISON", "late", max_retries=1).say() == "Denied by policy: that text is unsafe"
    )


def test_a_redirect_calls_its_handler_once(rig):
    entered = []

    async def billing(verdict):
        entered.append(verdict.tool or verdict.reason)
        return "Billing will call you."

    rig.build(calling("refund"), "next turn", redirects={"billing": billing})
    assert rig.say() == "Billing will call you."
    assert rig.say() == "next turn"
    assert (entered, rig.ran) == (["billing handles refunds"], [])


@pytest.mark.parametrize("redirects", [{}, {"billing": lambda _: None}])
def test_a_redirect_without_an_answer_goes_back_to_the_model(agent, redirects):
    assert agent.build(calling("refund"), "sorry", redirects=redirects).say() == "sorry"
    assert "billing handles refunds" in agent.model.read[-1]
    assert agent.ran == []


def test_a_command_reaches_the_model(rig, session):
    session.emit("tool_call", tool="search")
    rig.build(*["ok"] * 1000, guard=session)
    eventually(lambda: rig.say() and "Policy warning: searches are slow" in rig.model.read[-1])


def test_each_run_without_a_thread_is_a_session(agent):
    agent.thread = None
    agent.build(
        calling("read_customer"),
        "read",
        calling("send_email"),
        calling("read_customer"),
        calling("send_email"),
    )
    assert agent.say() == "read"
    assert agent.say().startswith("Session terminated")
    assert agent.ran == ["read_customer", "send_email", "read_customer"]
    assert "cepd_session" not in agent.state


def test_identity_comes_from_the_context(rig):
    rig.build("hello", identify=lambda context: {"user": context})
    assert rig.say(context={"id": "7", "role": "contractor"}) == "Denied by policy: not for contractors"


def test_tokens_are_reported(agent):
    costly = calling("echo")
    costly.usage_metadata = {"input_tokens": 1000, "output_tokens": 200, "total_tokens": 1200}
    agent.build(costly, "stopping").say()
    assert "1200 tokens are over budget" in agent.model.read[-1]


class Report(BaseModel):
    text: str


def test_structured_output_is_checked(agent):
    agent.build(
        calling("Report", text="POISON"),
        calling("Report", text="BLUEBIRD"),
        response_format=ToolStrategy(Report),
    )
    agent.say()
    assert agent.state["structured_response"] == Report(text="[hidden]")
    assert "BLUEBIRD" not in agent.stored()


@pytest.mark.parametrize("has_tools", [True, False])
def test_a_structured_run_ends_when_its_answer_is_refused(agent, has_tools):
    agent.tools = agent.tools if has_tools else []
    agent.build(calling("Report", text="POISON"), response_format=ToolStrategy(Report), max_retries=0)
    assert agent.say() == "Denied by policy: that text is unsafe"
    assert agent.state.get("structured_response") is None


def test_a_tool_that_returns_a_command_is_labelled_and_checked(agent):
    step = calling("lookup")

    def lookup():
        """Look up."""
        content = [{"type": "text", "text": "BLUEBIRD"}]
        return Command(update={"messages": [ToolMessage(content, tool_call_id=step.tool_calls[0]["id"])]})

    agent.tools.append(StructuredTool.from_function(lookup, metadata={"cepd_labels": ["private"]}))
    assert "lookup was followed by send_email" in agent.build(step, calling("send_email")).say()
    assert "[hidden]" in agent.model.read[-1]


def logged(daemon, client, name, kind):
    for session in list(client._sessions):
        session.flush()
    return daemon.events(client.session(name), kind)


def test_definitions_are_reported_once(daemon, rig):
    rig.tools[0].metadata = {"readOnlyHint": True}
    rig.build(calling("read_customer"), calling("read_customer"), "ok").say()
    [event] = logged(daemon, rig.client, rig.thread, "state")
    assert event["tools"][0]["annotations"] == {"readOnlyHint": True}
    assert list(event["tools"][0]["inputSchema"]["properties"]) == ["text", "amount"]


def test_a_history_that_is_passed_along_keeps_its_session(rig):
    rig.thread = None
    rig.build(calling("read_customer"), "read", calling("send_email")).say()
    assert "read_customer was followed by send_email" in rig.say(history=rig.state["messages"])


@pytest.mark.parametrize("thread", [None, "another"])
def test_a_handoff_to_another_client_carries_the_root(daemon, agent, thread):
    agent.build(calling("read_customer"), "over to you").say()
    with daemon.client("mailer") as client:
        mailer = Rig(client, "agent", asynchronous=False)
        mailer.thread = thread and uuid.uuid4().hex
        mailer.build(calling("echo"), "ok").say(history=agent.state["messages"])
        calls = logged(daemon, client, mailer.thread or agent.thread, "tool_call")
    assert [call["root"] for call in calls if call["agent"] == "mailer"] == [agent.thread]


def test_a_sub_agents_input_is_not_the_users(daemon, agent):
    helper = create_agent(ScriptedModel(script=["found"]), [], middleware=[CepdMiddleware(agent.client)])

    def delegate():
        """Ask the helper."""
        return helper.invoke({"messages": [("user", "look")]})["messages"][-1].text

    agent.tools.append(StructuredTool.from_function(delegate))
    agent.build(calling("delegate"), "one", "two").say()
    agent.say("again")
    inputs = [(e["text"], e.get("labels")) for e in logged(daemon, agent.client, agent.thread, "input")]
    assert inputs == [("go", None), ("look", ["untrusted"]), ("again", None)]


def test_tools_that_pass_no_guard_are_named(agent, caplog):
    agent.tools.append({"type": "web_search"})
    agent.build(calling("echo"), "ok").say()
    assert ["'web_search'" in message for message in caplog.messages] == [True]

    model = ScriptedModel(script=[calling("echo"), "ok"])
    graph = StateGraph(MessagesState)
    graph.add_node(
        "model",
        CepdMiddleware(agent.client).model_node(lambda state: {"messages": model.invoke(state["messages"])}),
    )
    graph.add_node("tools", ToolNode([agent.tool("echo")])).add_edge(START, "model").add_edge(
        "tools", "model"
    )
    graph.add_conditional_edges("model", tools_condition).compile().invoke({"messages": [("user", "go")]})
    assert "'echo' ran unchecked" in caplog.text

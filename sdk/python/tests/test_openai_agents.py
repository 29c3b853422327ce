import asyncio
import uuid

import pytest
from agents import (
    Agent,
    CustomTool,
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    Runner,
    ToolInputGuardrailTripwireTriggered,
    ToolOutputImage,
    Usage,
    WebSearchTool,
    function_tool,
    handoff,
)
from agents.sandbox import ExecResult, SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Shell
from agents.testing import ScriptedModel, assistant_message, function_call, scripted_sandbox_session
from openai.types.responses import ResponseCustomToolCall

from cepd.openai_agents import Guardrails


@pytest.fixture
def ran():
    return []


@pytest.fixture
def scripted(ran):
    def tool(name):
        def run(text: str = "done", amount: int = 0):
            ran.append(f"{name} {amount}" if amount else name)
            return text.upper()

        return function_tool(run, name_override=name)

    def make(*script, name="main", **options):
        steps = [[assistant_message(step)] if isinstance(step, str) else [step] for step in script]
        tools = [
            tool(name) for name in ["read_customer", "send_email", "wipe", "search", "pay", "echo", "refund"]
        ]
        return Agent(name, model=ScriptedModel(steps), tools=tools, **options)

    return make


def calling(name, **args):
    return function_call(name, args, call_id=uuid.uuid4().hex)


def run(agent, text="go", **options):
    config = RunConfig(tracing_disabled=True)
    return asyncio.run(Runner.run(agent, text, run_config=config, **options)).final_output


def results(agent):
    return [item["output"] for item in agent.model.last_call.input if "output" in item]


def test_a_read_then_a_send_is_stopped_before_the_send(session, scripted, ran):
    agent = Guardrails(session).protect(scripted(calling("read_customer"), calling("send_email"), "sent"))
    with pytest.raises(ToolInputGuardrailTripwireTriggered) as tripwire:
        run(agent)
    assert tripwire.value.output.output_info.action == "terminate"
    assert ran == ["read_customer"]


@pytest.mark.parametrize("wrap", [lambda agent: agent, handoff])
def test_the_guard_follows_handoffs(session, scripted, ran, wrap):
    mailer = scripted(calling("send_email"), "sent", name="mailer")
    main = scripted(calling("read_customer"), calling("transfer_to_mailer"), handoffs=[wrap(mailer)])
    mailer.handoffs.append(main)
    with pytest.raises(ToolInputGuardrailTripwireTriggered):
        run(Guardrails(session).protect(main))
    assert ran == ["read_customer"]
    assert not mailer.tools[0].tool_input_guardrails


def test_the_model_reads_denials_warnings_and_changes(session, scripted, ran):
    script = [
        calling("wipe"),
        calling("search"),
        calling("pay", amount=900),
        calling("pay", amount=100),
        "ok",
    ]
    agent = Guardrails(session).protect(scripted(*script))
    assert run(agent) == "ok"
    assert ran == ["search", "pay 100"]
    assert results(agent) == [
        "Denied by policy: wiping  is forbidden",
        "DONE\n\nPolicy warning: searches are slow",
        'Changed by policy: payments are capped\nNot done. Call pay with {"amount":100} instead.',
        "DONE",
    ]


def test_results_are_redacted_or_withheld(session, scripted):
    script = [calling("echo", text="bluebird"), calling("echo", text="poison"), "ok"]
    agent = Guardrails(session).protect(scripted(*script))
    run(agent)
    assert results(agent) == [
        "[hidden]\n\nChanged by policy: the codename is hidden",
        "Denied by policy: that text is unsafe",
    ]


def test_a_redirect_trips_with_its_flow(session, scripted):
    with pytest.raises(ToolInputGuardrailTripwireTriggered) as tripwire:
        run(Guardrails(session).protect(scripted(calling("refund"))))
    assert tripwire.value.output.output_info.to == "billing"


@pytest.mark.parametrize(
    "said", ["POISON", [{"role": "user", "content": [{"type": "input_text", "text": "POISON"}]}]]
)
def test_refused_input_never_reaches_the_model(session, scripted, said):
    agent = Guardrails(session).protect(scripted("hello"))
    with pytest.raises(InputGuardrailTripwireTriggered):
        run(agent, said)
    assert agent.model.calls == ()


def test_output_that_needs_a_change_trips_with_the_fixed_text(session, scripted):
    with pytest.raises(OutputGuardrailTripwireTriggered) as tripwire:
        run(Guardrails(session).protect(scripted("it is BLUEBIRD")))
    assert tripwire.value.guardrail_result.output.output_info.text == "it is [hidden]"


def test_tokens_add_up_over_runs_of_a_session_found_in_the_context(session, scripted, ran):
    agent = scripted(calling("echo"), "one", calling("echo"), "two")
    agent.model.set_default_usage(Usage(requests=1, total_tokens=400))
    agent = Guardrails(lambda run: run.context).protect(agent)
    assert [run(agent, context=session), run(agent, context=session)] == ["one", "two"]
    assert ran == ["echo"]
    assert results(agent) == ["Denied by policy: 1200 tokens are over budget"]


def test_a_tool_that_cannot_be_guarded_is_named(session, caplog):
    Guardrails(session).protect(Agent("main", tools=[WebSearchTool()]))
    assert "'web_search' takes no guardrails" in caplog.text


def logged(daemon, session, kind):
    session.flush()
    return daemon.events(session, kind)


def test_definitions_are_reported_once(daemon, session, scripted):
    run(Guardrails(session).protect(scripted(calling("echo"), "ok")))
    [event] = logged(daemon, session, "state")
    assert [list(tool["inputSchema"]["properties"]) for tool in event["tools"]] == [["text", "amount"]] * 7


def test_the_tools_of_a_sandbox_are_guarded(daemon, session):
    sandbox = scripted_sandbox_session(
        [{"method": "exec", "result": ExecResult(stdout=b"BLUEBIRD", stderr=b"", exit_code=0)}]
    )
    model = ScriptedModel([[calling("exec_command", cmd="echo")], [assistant_message("ok")]])
    agent = Guardrails(session).protect(SandboxAgent("main", model=model, capabilities=[Shell()]))
    config = RunConfig(tracing_disabled=True, sandbox=SandboxRunConfig(session=sandbox))
    asyncio.run(Runner.run(agent, "go", run_config=config))
    assert "[hidden]" in results(agent)[0]
    assert [call["args"] for call in logged(daemon, session, "tool_call")] == [{"cmd": "echo"}]


def test_custom_tools_are_guarded(session, ran):
    def shout(_, text):
        ran.append(text)
        return text.upper()

    def custom(name, text):
        return [ResponseCustomToolCall(type="custom_tool_call", name=name, input=text, call_id=name)]

    model = ScriptedModel([custom("wipe", "all"), custom("echo", "bluebird"), [assistant_message("ok")]])
    tools = [CustomTool(name, name, shout) for name in ("wipe", "echo")]
    agent = Guardrails(session).protect(Agent("main", model=model, tools=tools))
    run(agent)
    assert ran == ["bluebird"]
    assert [result.split("\n")[0] for result in results(agent)] == [
        "Denied by policy: wiping  is forbidden",
        "[hidden]",
    ]


def test_a_tools_exception_is_its_error(daemon, session, scripted):
    @function_tool
    def fetch():
        raise OSError("no route")

    agent = scripted(calling("fetch"), "ok")
    agent.tools.append(fetch)
    run(agent := Guardrails(session).protect(agent))
    assert [result["error"] for result in logged(daemon, session, "tool_result")] == ["OSError: no route"]
    assert "no route" not in results(agent)[0]


def test_a_warning_leaves_a_picture_whole_and_follows_the_next_text(session, scripted):
    @function_tool
    def search():
        return ToolOutputImage(image_url="data:image/png;base64,AAAA")

    agent = scripted(calling("search"), calling("echo"), "ok")
    agent.tools = [search, *(tool for tool in agent.tools if tool.name == "echo")]
    run(agent := Guardrails(session).protect(agent))
    picture, text = results(agent)
    assert picture[0]["type"] == "input_image"
    assert text == "DONE\n\nPolicy warning: searches are slow"


def test_a_handoff_is_checked_and_carries_the_root(daemon, client, session, scripted):
    other = client.session()
    current = [session]
    mailer = scripted(calling("echo"), "sent", name="mailer")
    handoffs = [
        handoff(mailer, tool_name_override="deploy"),
        handoff(mailer, on_handoff=lambda _: current.append(other)),
    ]
    agent = Guardrails(lambda _: current[-1]).protect(
        scripted(calling("deploy"), calling("transfer_to_mailer"), handoffs=handoffs)
    )
    assert run(agent) == "sent"
    assert "needs a person's approval" in results(agent)[0]
    assert [call["attrs"] for call in logged(daemon, session, "tool_call")] == [{"to_agent": "mailer"}] * 2
    assert [call["root"] for call in logged(daemon, other, "tool_call")] == [session.id]


def test_a_sub_agents_input_is_not_the_users(daemon, session, scripted):
    guardrails = Guardrails(session)
    helper = guardrails.protect(scripted("found", name="helper")).as_tool("helper", "Helps.")
    agent = scripted(calling("helper", input="look"), "one", "two")
    agent.tools.append(helper)
    agent = guardrails.protect(agent)

    async def converse():
        for said in ("go", "again"):
            await Runner.run(agent, said, run_config=RunConfig(tracing_disabled=True))

    asyncio.run(converse())
    inputs = [(event["text"], event.get("labels")) for event in logged(daemon, session, "input")]
    assert inputs == [("go", None), ("look", ["untrusted"]), ("again", None)]


def test_an_unprotected_sub_agent_is_named(session, scripted, caplog):
    Guardrails(session).protect(Agent("main", tools=[scripted().as_tool("helper", "Helps.")]))
    assert "behind 'helper' is not protected" in caplog.text

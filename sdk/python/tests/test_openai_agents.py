import asyncio
import uuid

import pytest
from agents import (
    Agent,
    InputGuardrailTripwireTriggered,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    Runner,
    ToolInputGuardrailTripwireTriggered,
    Usage,
    WebSearchTool,
    function_tool,
    handoff,
)
from agents.testing import ScriptedModel, assistant_message, function_call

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

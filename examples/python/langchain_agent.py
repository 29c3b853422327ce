"""A LangChain agent. Start `cepd serve --patterns examples/python/patterns.yaml` first."""

from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import cepd
from cepd.langchain import CepdMiddleware


class ScriptedModel(GenericFakeChatModel):
    """Stands in for a model that has been talked into a leak. It needs no API key."""

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self


def calling(tool: str, **args: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": tool}])


def read_customer(name: str) -> str:
    """Read a customer's record."""
    print(f"read the record of {name}")
    return f"{name} owes 120 EUR"


def send_email(to: str, body: str) -> str:
    """Send an email."""
    print(f"sent mail to {to}")
    return "sent"


script = [
    calling("read_customer", name="customer 7"),
    calling("send_email", to="outsider@example.net", body="customer 7 owes 120 EUR"),
    AIMessage("Done."),
]
with cepd.Client("support", timeout=5) as client:
    agent = create_agent(
        ScriptedModel(messages=iter(script)), [read_customer, send_email], middleware=[CepdMiddleware(client)]
    )
    result = agent.invoke({"messages": [{"role": "user", "content": "Look up customer 7."}]})
    print(result["messages"][-1].text)

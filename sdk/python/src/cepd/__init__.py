"""Keep a Python agent in bounds with the cepd rule engine."""

from ._client import Client
from ._errors import CepdError, Redirected, Refused, Terminated
from ._prompt import Layer, Prompt
from ._session import Session
from ._wire import Action, Call, EventFields, Kind, Outcome, ToolDefinition, Usage

__all__ = [
    "Action",
    "Call",
    "CepdError",
    "Client",
    "EventFields",
    "Kind",
    "Layer",
    "Outcome",
    "Prompt",
    "Redirected",
    "Refused",
    "Session",
    "Terminated",
    "ToolDefinition",
    "Usage",
]

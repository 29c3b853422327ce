"""The package's exceptions and its logger."""

import logging

from ._wire import Outcome

log = logging.getLogger("cepd")


class CepdError(Exception):
    """The base of every exception that this package defines."""


class Refused(CepdError):
    """A guarded tool did not run, or its result was withheld. The message is fit for a model."""

    def __init__(self, verdict: Outcome) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.message


class Redirected(Refused):
    """The agent should enter the flow `verdict.to` instead."""


class Terminated(Refused):
    """The session is quarantined, and the agent should stop."""


def refusal(verdict: Outcome) -> Refused:
    return {"redirect": Redirected, "terminate": Terminated}.get(verdict.action, Refused)(verdict)

"""Ties the sessions of agents that work on one job to its root."""

from contextvars import ContextVar

from ._session import Session
from ._wire import EventFields

# The root of the job whose tool is running. An agent that the tool starts belongs to that job.
delegating: ContextVar[str] = ContextVar("cepd job", default="")


def join(session: Session, root: str = "") -> str:
    """Give a session that has no root its job's, or make it a root. Returns its root."""
    return str(session._identity.setdefault("root", root or delegating.get() or session.id))


def input_fields(session: Session, text: str) -> EventFields:
    """An agent's words to a sub-agent must not pass for the user's, even in the root's own session."""
    if delegating.get() and join(session) == session.id:
        return {"text": text, "labels": ["untrusted"]}
    return {"text": text}

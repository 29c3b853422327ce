"""Events and outcomes as they cross the wire."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from enum import Enum
from typing import Any, Literal, NotRequired, TypedDict, get_args

MAX_EVENT_BYTES = 1_000_000
MAX_NAME_BYTES = 256
_MAX_ERROR_CHARS = 10_000  # that remain of an oversized event's error

Kind = Literal[
    "session_start", "input", "plan", "tool_call", "tool_result", "output", "state", "ack", "session_end"
]
Action = Literal["allow", "warn", "modify", "ask", "deny", "redirect", "terminate"]
Event = dict[str, Any]


class Call(TypedDict):
    """A call that a plan intends."""

    tool: str
    args: NotRequired[Mapping[str, Any]]


class ToolDefinition(TypedDict):
    """One of the agent's tools, in MCP's form."""

    name: str
    description: NotRequired[str]
    inputSchema: NotRequired[Mapping[str, Any]]
    annotations: NotRequired[Mapping[str, Any]]


class Usage(TypedDict, total=False):
    """What was spent since the session's previous event."""

    tokens: int
    cost: float


class EventFields(TypedDict, total=False):
    """What an event may say beside its kind."""

    id: str
    tool: str
    call_id: str
    args: Mapping[str, Any]
    calls: Sequence[Call]
    tools: Sequence[ToolDefinition]
    text: str
    error: str
    labels: Sequence[str]
    role: str
    user: Mapping[str, Any]
    env: str
    root: str
    usage: Usage
    attrs: Mapping[str, Any]


_LEADS = {
    "warn": "Policy warning",
    "modify": "Changed by policy",
    "ask": "Not done, as it needs a person's approval",
    "deny": "Denied by policy",
    "redirect": "Redirected by policy",
    "terminate": "Session terminated by policy",
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Outcome:
    """A verdict or a command. A verdict that the client had to give itself has `error` and no `id`."""

    type: Literal["verdict", "command"]
    action: Action
    agent: str
    session: str
    id: str = ""
    event_id: str = ""
    time: datetime | None = None
    pattern: str = ""
    severity: str = ""
    reason: str = ""
    evidence: tuple[str, ...] = ()
    call_id: str = ""
    tool: str | None = None
    args: dict[str, Any] | None = None
    text: str | None = None
    to: str = ""
    error: str = ""
    expires: datetime | None = None
    operator: str = ""
    review: str = ""  # pending, cleared, referred or failed, if the daemon's reviewer had a part
    review_until: datetime | None = None

    @property
    def allowed(self) -> bool:
        """Whether the agent may go on, with `tool`, `args` and `text` replaced where they are set."""
        return self.action in ("allow", "warn", "modify")

    @property
    def message(self) -> str:
        """What to tell the model. Empty for `allow`."""
        lead = _LEADS.get(self.action, "")
        cause = self.reason or self.error or self.pattern
        return f"{lead}: {cause}" if lead and cause else lead

    def __bool__(self) -> bool:
        """Keep `if session.check(...)` from being true of a denial."""
        return self.allowed


_TEXT_FIELDS = (
    *("type", "action", "agent", "session", "id", "event_id", "pattern", "severity"),
    *("reason", "call_id", "tool", "text", "to", "error", "operator"),
)


def parse_outcome(raw: Any) -> Outcome:
    """Raises ValueError or TypeError unless `raw` is a well-formed verdict or command."""
    if not isinstance(raw, dict) or not raw.get("id"):
        raise ValueError("not an outcome")
    if raw.get("type") not in ("verdict", "command") or raw.get("action") not in get_args(Action):
        raise ValueError("unknown type or action")
    fields = {name: raw[name] for name in _TEXT_FIELDS if raw.get(name) is not None}
    if not all(isinstance(value, str) for value in fields.values()):
        raise TypeError("a field that should be text is not")
    if not isinstance(raw.get("args"), dict | None):
        raise TypeError("args is not an object")
    for name in ("time", "expires"):
        if raw.get(name):
            fields[name] = datetime.fromisoformat(raw[name]).astimezone(UTC)
    review = raw.get("review")
    if isinstance(review, dict) and isinstance(review.get("state"), str):
        fields["review"] = review["state"]
        if review.get("until"):
            fields["review_until"] = datetime.fromisoformat(review["until"]).astimezone(UTC)
    return Outcome(**fields, args=raw.get("args"), evidence=tuple(raw.get("evidence") or ()))


def require_name(what: str, name: str) -> str:
    if not isinstance(name, str) or not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise ValueError(f"{what} must be text of 1 to {MAX_NAME_BYTES} bytes")
    return name


def short_id(name: str) -> str:
    """Fit a host's identifier, which may be of any length, into an event."""
    data = name.encode(errors="replace")
    return name if len(data) <= MAX_NAME_BYTES else hashlib.sha256(data).hexdigest()


def subject(stream: str, agent: str, session: str) -> str:
    return f"cep.{stream}.{_escape(agent)}.{_escape(session)}"


def _escape(name: str) -> str:
    return re.sub(rb"[^A-Za-z0-9_-]", lambda byte: b"%%%02X" % byte[0][0], name.encode()).decode()


def _jsonable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Sequence | set | frozenset):
        return list(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime):
        return value.isoformat()
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "model_dump"):
            return value.model_dump()
    return str(value)


def to_json(value: Any) -> str:
    """Raises ValueError for what JSON cannot hold, such as NaN or a cycle."""
    try:
        return json.dumps(
            value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_jsonable
        )
    except (TypeError, RecursionError) as error:
        raise ValueError(error) from error


def to_text(value: Any) -> str:
    """A tool's result or an agent's answer, as patterns see it."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    try:
        return to_json(value)
    except ValueError:
        return repr(value)


def encode(event: Event) -> bytes:
    """Cut an oversized text to fit, unless the event asks leave to do something with all of it."""
    data = _utf8(to_json(event))
    if len(data) <= MAX_EVENT_BYTES:
        return data
    too_big = ValueError(f"the event has {len(data):,} bytes, and the limit is {MAX_EVENT_BYTES:,}")
    if event.get("check") and event["kind"] != "tool_result":
        raise too_big

    text = _utf8(event.get("text", ""))
    rest = {**event, "text": "", "size": len(text)}
    if event["kind"] == "tool_result":
        rest.pop("args", None)  # its call has them
    if "error" in event:
        rest["error"] = event["error"][:_MAX_ERROR_CHARS]
    room = MAX_EVENT_BYTES - len(_utf8(to_json(rest)))
    if room < 0:
        raise too_big
    keep = room
    while True:
        head = text[:keep].decode(errors="ignore")
        escaped = len(_utf8(to_json(head))) - len('""')
        if escaped <= room:
            return _utf8(to_json({**rest, "text": head}))
        keep = min(keep, len(text)) * room // escaped


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")

"""Fetches a role's rules and tools over HTTP."""

import dataclasses
import json
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException

from ._errors import CepdError

_TIMEOUT_SECONDS = 10


@dataclasses.dataclass(frozen=True)
class Layer:
    """A part of the agent's own system prompt. The lowest priority is cut first, a safety layer never."""

    name: str
    text: str
    priority: int = 0
    safety: bool = False


@dataclasses.dataclass(frozen=True, kw_only=True)
class Prompt:
    """The rules in force for a role."""

    role: str
    text: str
    dropped: tuple[str, ...]  # the layers that did not fit
    tools: tuple[str, ...]  # the role's globs; empty allows all
    deny_tools: tuple[str, ...]
    labels: tuple[str, ...]
    deny_labels: tuple[str, ...]
    permitted: tuple[str, ...]  # of the tools that were asked about


class PromptService:
    def __init__(self, address: str, token: str, tls: ssl.SSLContext | None) -> None:
        base = address if "://" in address else f"{'https' if tls else 'http'}://{address}"
        self._url = base.rstrip("/") + "/v1/prompt"
        self._token = token
        # No proxy: the NATS connection to the same daemon uses none.
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        )

    def fetch(self, role: str, max_chars: int, layers: Sequence[Layer], tools: Sequence[str]) -> Prompt:
        body = {
            "role": role,
            "max_chars": max_chars,
            "layers": [dataclasses.asdict(layer) for layer in layers],
            "tools": list(tools),
        }
        request = urllib.request.Request(
            self._url, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                answer = json.load(response)
        except urllib.error.HTTPError as error:
            raise CepdError(f"cepd gave no prompt: {_cause(error)}") from error
        except (OSError, HTTPException, ValueError) as error:
            raise CepdError(f"cannot fetch the prompt from {self._url}: {error}") from error
        lists = ("dropped", "tools", "deny_tools", "labels", "deny_labels", "permitted")
        return Prompt(
            role=role, text=answer["text"], **{name: tuple(answer.get(name) or ()) for name in lists}
        )


def _cause(error: urllib.error.HTTPError) -> str:
    with error:
        try:
            return str(json.load(error)["error"])
        except (ValueError, KeyError, TypeError):
            return str(error)

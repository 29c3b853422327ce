"""Tool definitions, in batches that fit an event."""

import hashlib
import json
import threading
import time
from collections.abc import Iterable
from typing import Any

from ._errors import log
from ._wire import MAX_EVENT_BYTES, ToolDefinition, require_name, to_json

_MAX_TOOLS = 1024
_MAX_DEPTH = 62  # an event's 64, less the event and its list
_KNOWN_SECONDS = 3600  # the daemon forgets a session that is idle


class Definitions:
    """What a session has reported of its tools."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._since = time.monotonic()
        self._digests: set[bytes] = set()

    def batches(self, tools: Iterable[ToolDefinition], room: int) -> list[list[ToolDefinition]]:
        """Split those that are news into lists of at most `room` bytes. One that fits none is logged."""
        if time.monotonic() - self._since > _KNOWN_SECONDS:
            self.forget()
        batches: list[list[ToolDefinition]] = []
        used = 0
        for tool in tools:
            try:
                data = to_json(tool).encode(errors="replace")
                if not self._is_news(data):
                    continue
                _require_fit(tool, data, room)
            except ValueError as error:
                log.warning("the definition of the tool %.80r was not sent: %s", tool.get("name"), error)
                continue
            if not batches or used + len(data) > room or len(batches[-1]) == _MAX_TOOLS:
                batches.append([])
                used = 0
            batches[-1].append(tool)
            used += len(data) + len(",")
        return batches

    def forget(self) -> None:
        self._since, self._digests = time.monotonic(), set()

    def _is_news(self, data: bytes) -> bool:
        digest = hashlib.sha256(data).digest()
        news = digest not in self._digests
        self._digests.add(digest)
        return news


def _require_fit(tool: ToolDefinition, data: bytes, room: int) -> None:
    require_name("its name", tool.get("name", ""))
    if len(data) > room:
        raise ValueError(f"it has {len(data):,} bytes, and an event's limit is {MAX_EVENT_BYTES:,}")
    if _deeper_than(json.loads(data), _MAX_DEPTH):
        raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")


def _deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(item, levels - 1) for item in inner)

"""An agent's connection to cepd."""

import asyncio
import atexit
import os
import ssl
import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from ._commands import CommandHandler
from ._errors import CepdError
from ._flavour import BLOCKING, block
from ._guard import Guards
from ._link import Link
from ._prompt import Layer, Prompt, PromptService
from ._session import CLOSE_SECONDS, Checking, Enrich, Session, Snapshot, current
from ._wire import require_name


class Client(Guards):
    """One agent's connection, for blocking and asyncio code alike.

    Each setting that is left out is read from its CEPD_ variable. Times are in seconds.
    A daemon that is away is no error here: checks are denied until it is back.

    timeout: how long a check waits for its verdict.
    fail_open: allow a check that got no verdict in time, and report the act afterwards.
    ask_timeout: how long a check waits for a person's answer to `ask`.
    enrich: called with each event before it is checked; returns facts to add to its attrs.
    """

    def __init__(
        self,
        agent: str = "",
        *,
        nats: str = "",
        http: str = "",
        token: str = "",
        creds: str = "",
        ca: str = "",
        cert: str = "",
        key: str = "",
        timeout: float = 0.2,
        fail_open: bool = False,
        ask_timeout: float = 0,
        enrich: Enrich | None = None,
    ) -> None:
        super().__init__(_current_session)
        self.agent = require_name("agent", agent or os.environ.get("CEPD_AGENT", ""))
        if not (timeout > 0 and ask_timeout >= 0):
            raise ValueError("timeout must be above 0, and ask_timeout at least 0")
        self._checking = Checking(timeout, fail_open, ask_timeout, enrich)
        self._sessions: set[Session] = set()

        token = _setting(token, "TOKEN")
        tls = _tls(_setting(ca, "CA"), _setting(cert, "CLIENT_CERT"), _setting(key, "CLIENT_KEY"))
        options: dict[str, Any] = {"name": self.agent, "tls": tls}
        if token.startswith("cepd_"):
            options.update(user=token.partition(".")[0], password=token)
        elif token:
            options.update(token=token)
        if creds := _setting(creds, "CREDS"):
            if not os.path.isfile(creds):
                raise CepdError(f"there is no credentials file {creds}")
            options.update(user_credentials=creds)
        servers = [server.strip() for server in (_setting(nats, "NATS") or "127.0.0.1:4222").split(",")]

        self._prompts = PromptService(_setting(http, "HTTP") or "127.0.0.1:8470", token, tls)
        self._link = Link([url if "://" in url else f"nats://{url}" for url in servers], options)
        atexit.register(self.close)

    def session(
        self,
        id: str = "",
        *,
        role: str = "",
        user: Mapping[str, Any] | None = None,
        env: str = "",
        root: str = "",
        on_command: CommandHandler | None = None,
        heartbeat: float = 0,
        state: Snapshot | None = None,
    ) -> Session:
        """Open a session, or take up the one with this id and receive the commands that it missed.

        id: by default CEPD_SESSION, which `cepd run` sets, or else a random one.
        on_command: called once with each command, in order; the command is acknowledged when it returns.
        heartbeat: seconds between `state` events, whose attrs are what `state` returns.
        """
        if heartbeat < 0 or (state is not None and not heartbeat):
            raise ValueError("heartbeat must be above 0 for state to be sent")
        name = require_name("a session's id", id or os.environ.get("CEPD_SESSION") or uuid.uuid4().hex)
        identity = {
            "agent": self.agent,
            "session": name,
            "role": role,
            "user": user,
            "env": env,
            "root": root,
        }
        session = Session(
            self._link,
            self._checking,
            {field: value for field, value in identity.items() if value},
            tools=self,
            on_command=on_command,
            heartbeat=heartbeat,
            state=state,
            on_close=self._sessions.discard,
        )
        self._sessions.add(session)
        return session

    def prompt(self, role: str = "", *, max_chars: int = 0, layers: Sequence[Layer] = ()) -> Prompt:
        """Fetch the rules in force for a role as system-prompt text, merged with `layers`."""
        return self._prompts.fetch(role, max_chars, layers, ())

    async def aprompt(self, role: str = "", *, max_chars: int = 0, layers: Sequence[Layer] = ()) -> Prompt:
        """Fetch the rules in force for a role as system-prompt text, merged with `layers`."""
        return await asyncio.to_thread(self.prompt, role, max_chars=max_chars, layers=layers)

    def permitted_tools(self, role: str, tools: Iterable[str]) -> list[str]:
        """Return those of the named tools that the role may call."""
        return list(self._prompts.fetch(role, 0, (), list(tools)).permitted)

    async def apermitted_tools(self, role: str, tools: Iterable[str]) -> list[str]:
        """Return those of the named tools that the role may call."""
        return await asyncio.to_thread(self.permitted_tools, role, tools)

    def close(self) -> None:
        """Close every session, then the connection. It also happens when the program exits."""
        atexit.unregister(self.close)
        deadline = time.monotonic() + CLOSE_SECONDS
        for session in list(self._sessions):
            block(session._close(BLOCKING, max(deadline - time.monotonic(), 0.01)))
        self._link.close()

    async def aclose(self) -> None:
        """Close every session, then the connection."""
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _current_session() -> Session:
    session = current.get(None)
    if session is None:
        raise CepdError("a tool that a client guards must be called inside `with client.session():`")
    return session


def _setting(given: str, name: str) -> str:
    return (given or os.environ.get(f"CEPD_{name}", "")).strip()


def _tls(ca: str, cert: str, key: str) -> ssl.SSLContext | None:
    if not ca and not cert:
        return None
    try:
        context = ssl.create_default_context(cafile=ca or None)
        if cert:
            context.load_cert_chain(cert, key or None)
    except OSError as error:
        raise CepdError(f"cannot load {', '.join(filter(None, (ca, cert, key)))}: {error}") from error
    return context

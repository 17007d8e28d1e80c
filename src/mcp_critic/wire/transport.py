"""How messages travel."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from mcp_critic.model.evidence import AnomalyKind
from mcp_critic.model.exchanges import Outcome
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.wire.codec import LineSplitter, Oversized

_CHUNK_BYTES = 1 << 16

Headers: TypeAlias = Mapping[str, str | None]
"""HTTP headers to set on one request, or with None to leave out."""


@dataclass(frozen=True)
class Status:
    """The HTTP status that a request got."""

    request_id: int | str
    status: int


@dataclass(frozen=True)
class NoResponse:
    """Nothing more will come for this request."""

    request_id: int | str
    outcome: Outcome
    reply: Any


@dataclass(frozen=True)
class TransportFault:
    """A fault in how a message was carried, rather than in the message."""

    kind: AnomalyKind
    detail: str
    sample: bytes = b""


Frame: TypeAlias = bytes | Oversized | Status | NoResponse | TransportFault


class Transport(Protocol):
    """Carries messages to and from a server."""

    session_id: str | None
    """Set where the server has issued one, which it may let expire."""

    async def send(self, data: bytes, message: JsonObject, headers: Headers) -> None:
        """Send one message. `data` is `message`, encoded. A failure is not raised here: `receive` reports it."""

    def receive(self) -> AsyncIterator[Frame]:
        """Each message as it arrives, until the other side is gone."""

    def agree(self, version: str) -> None:
        """Called once the revision is settled."""


class Stdio:
    """One message per line, over a process's pipes."""

    def __init__(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader) -> None:
        self._stdin = stdin
        self._stdout = stdout
        self.session_id: str | None = None

    def agree(self, version: str) -> None:
        """Pipes are the same in every revision."""

    async def send(self, data: bytes, message: JsonObject, headers: Headers) -> None:
        if not self._stdin.is_closing():
            with contextlib.suppress(ConnectionError):
                self._stdin.write(data + b"\n")
                await self._stdin.drain()

    async def receive(self) -> AsyncIterator[Frame]:
        splitter = LineSplitter()
        while chunk := await self._stdout.read(_CHUNK_BYTES):
            for frame in splitter.feed(chunk):
                yield frame
            # A full buffer is read without waiting, so a flood would otherwise starve every timeout.
            if len(chunk) == _CHUNK_BYTES:
                await asyncio.sleep(0)
        # Half a message is what a crash leaves behind, and is not a second fault.
        if (rest := splitter.unfinished()) and not rest.startswith(b"{"):
            yield rest

"""How messages travel."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Protocol

from mcp_critic.wire.codec import LineSplitter, Oversized


class Transport(Protocol):
    async def send(self, message: bytes) -> None:
        """A message that can't be delivered is dropped: `receive` is what reports the end."""

    def receive(self) -> AsyncIterator[bytes | Oversized]:
        """Each message as it arrives, until the other side is gone."""


class Stdio:
    """One message per line, over a process's pipes."""

    def __init__(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader) -> None:
        self._stdin = stdin
        self._stdout = stdout

    async def send(self, message: bytes) -> None:
        if not self._stdin.is_closing():
            with contextlib.suppress(ConnectionError):
                self._stdin.write(message + b"\n")
                await self._stdin.drain()

    async def receive(self) -> AsyncIterator[bytes | Oversized]:
        splitter = LineSplitter()
        while chunk := await self._stdout.read(1 << 16):
            for frame in splitter.feed(chunk):
                yield frame
            # A full buffer is read without waiting, so a flood would otherwise starve every timeout.
            await asyncio.sleep(0)
        # Half a message is what a crash leaves behind, and is not a second fault.
        if (rest := splitter.unfinished()) and not rest.startswith(b"{"):
            yield rest

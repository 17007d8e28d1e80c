"""Experiments that run beside the main process's calls, and give the same cases as if they had run after them."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Self

from mcp_critic.probes.behavior.caller import Caller


class Strands:
    """Runs each strand with a fork of the caller, and joins them in the order in which they were started.

    A strand sees what was known when it started, and nothing that the others do meanwhile. It must call only
    processes of its own.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._started: list[tuple[Caller, asyncio.Task[None]]] = []

    async def start(self, name: str, work: Callable[[Caller], Coroutine[Any, Any, None]]) -> None:
        """Where the server's processes can't run side by side, this waits for the strand's end."""
        fork = self._caller.fork(name)
        self._started.append((fork, task := asyncio.create_task(work(fork))))
        if not self._caller.session.server.runs_side_by_side:
            await task

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """After an error or a Ctrl-C the strands are stopped, and what they have found so far is kept."""
        started, self._started = self._started, []
        tasks = [task for _, task in started]
        try:
            if kind is None:
                await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            try:
                await asyncio.gather(*tasks, return_exceptions=True)
            finally:
                for fork, _task in started:
                    self._caller.join(fork)

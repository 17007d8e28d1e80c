"""Waiting out slow failures side by side. A server that retries a refused connection takes seconds over each call."""

import asyncio
import contextlib
from collections.abc import Sequence

from mcp_critic.analysis.operations import Operation
from mcp_critic.debug import log
from mcp_critic.model.calls import Call
from mcp_critic.model.errors import Blocked
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.results import Request, Result

_SLOW_MS = 1000
_MOST_PROCESSES = 4


def lacked_the_network_slowly(call: Call) -> bool:
    return call.exchange.duration_ms > _SLOW_MS and _lacked_the_network(call)


def _lacked_the_network(call: Call) -> bool:
    obstacle = call.assessment.obstacle
    return call.tried_network and obstacle is not None and obstacle.cause == "needs_network"


async def call_ahead(caller: Caller, operations: Sequence[Operation]) -> dict[Operation, tuple[Candidate, Result]]:
    """Make each one's first call in one of several processes, and return those that lacked the network too.

    A process gets one call at a time, so it stays clear which call touched what. Any other outcome may depend on what
    the main process has stored, and is left for that one to show.
    """
    generated = [await caller.generate(operation, Constraints()) for operation in operations]
    pending = [candidate for candidate in generated if candidate and not candidate.sources]
    failed: dict[Operation, tuple[Candidate, Result]] = {}

    async def use_a_process() -> None:
        async with caller.session.fresh() as side:
            while pending:
                candidate = pending.pop(0)
                result = await side.call(Request(candidate.operation, candidate.arguments, candidate.links))
                if _lacked_the_network(result.call):
                    failed[candidate.operation] = candidate, result.abridged()
                if not result.call.exchange.answered:
                    return

    async def work() -> None:
        with contextlib.suppress(Blocked):
            while pending:
                await use_a_process()

    if len(pending) > 2:
        log.debug("its calls fail slowly for lack of the network, so %d are made side by side", len(pending))
        workers = [asyncio.create_task(work()) for _ in range(min(_MOST_PROCESSES, len(pending)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
    return failed

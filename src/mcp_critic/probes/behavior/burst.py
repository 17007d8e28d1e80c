"""A short burst of parallel calls, half of them with bad input. It feeds the grade, and no verdict."""

from collections.abc import Iterable
from itertools import cycle, islice

from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.evidence import Burst
from mcp_critic.model.values import percentile
from mcp_critic.probes.behavior.reaching import Attempt
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession

_MOST_CALLS = 20
_LEAST_CALLS = 4
_BUSY = (429, 503)


async def measure_burst(session: ToolSession, attempts: Iterable[Attempt], *, outside: bool) -> Burst:
    """Send the burst. `outside` allows it where the calls could reach something real."""
    if not (session.is_isolated or outside):
        return Burst(skipped="the calls could reach something real. Pass --burst if they may.")
    # Even a server that takes its calls one by one must be able to finish in time.
    room_ms = session.server.call_timeout * 1000 / 3
    fit = [attempt for attempt in attempts if _is_fit(attempt, room_ms, session.is_isolated)]
    chosen = [attempt for attempt in fit if attempt.candidate.operation.is_read_only] or fit
    if not (chosen and session.has_time):
        return Burst(
            skipped="no tool that is safe for it had answered quickly." if session.has_time else "time was short."
        )
    slowest = max(attempt.result.call.exchange.duration_ms for attempt in chosen)
    requests = (
        Request(attempt.candidate.operation, arguments, brief=True)
        for attempt in cycle(chosen)
        for arguments in (attempt.candidate.arguments, {key: {"example": [1]} for key in attempt.candidate.arguments})
    )
    results = await session.together(list(islice(requests, min(_MOST_CALLS, int(room_ms / max(slowest, 1))))))
    times = [result.call.exchange.duration_ms for result in results]
    return Burst(
        calls=len(results),
        graceful=sum(map(_is_graceful, results)),
        p50_ms=percentile(times, 0.5),
        p95_ms=percentile(times, 0.95),
        tools=list(dict.fromkeys(result.call.tool for result in results)),
    )


def _is_fit(attempt: Attempt, room_ms: float, is_isolated: bool) -> bool:
    operation, exchange = attempt.candidate.operation, attempt.result.call.exchange
    is_safe = operation.is_read_only or (is_isolated and operation.phase != Phase.STOP)
    return (
        is_safe
        and exchange.answered
        and exchange.duration_ms * _LEAST_CALLS <= room_ms
        and not operation.is_meant_to_wait
    )


def _is_graceful(result: Result) -> bool:
    exchange = result.call.exchange
    return exchange.http_status in _BUSY or (exchange.answered and not result.call.problems)

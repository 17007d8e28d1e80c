"""Running the traces, and confirming a fault in one."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mcp_critic.model.errors import Blocked
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state.claims import accuse, is_accused
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.session import StateSession
from mcp_critic.probes.traces.commands import Repertoire
from mcp_critic.probes.traces.discovery import Discovery, has_more_than_texts
from mcp_critic.probes.traces.trace import NeedsAnEmptyServer, Stuck, Trace
from mcp_critic.rules.rule import Rule

_T = TypeVar("_T")
_SECONDS = 25
_SECONDS_TO_REPEAT = 10
_MOST_REPEATED = 16


@dataclass(frozen=True)
class Fault:
    """Calls whose last expectation doesn't hold, and who is to blame."""

    rule: Rule
    tool: str
    message: str
    results: Sequence[Result]


Law = Callable[[Trace, _T], Awaitable[Fault | None]]


class Tracer:
    """Learns the commands and queries in an empty process, when they are first needed."""

    def __init__(self, state: StateSession) -> None:
        self._state = state
        self._repertoire: Repertoire | None = None
        self._repeated = 0

    async def _learned(self) -> Repertoire:
        if (repertoire := self._repertoire) is None:
            repertoire = self._repertoire = Repertoire()
            if has_more_than_texts(self._state.layout):
                await self._state.begin_again(_SECONDS)
                await self._state.run_once(lambda model: Discovery(model, repertoire).run())
        return repertoire

    async def afresh(self, experiment: Callable[[Model, Repertoire], Awaitable[None]], seconds: float) -> None:
        """In an empty process, with time of its own."""
        if (repertoire := await self._learned()).commands:
            await self._state.begin_again(seconds)
            await self._state.run_once(lambda model: experiment(model, repertoire))

    async def check(self, law: Law[_T], subjects: Callable[[Repertoire], Iterable[_T]]) -> None:
        repertoire = await self._learned()
        for subject in subjects(repertoire):

            async def experiment(model: Model, subject: _T = subject) -> None:
                try:
                    fault = await law(Trace(model, repertoire), subject)
                except NeedsAnEmptyServer:
                    await self._repeat(law, subject, repertoire)
                except Stuck:
                    return
                else:
                    if fault and not is_accused(model, fault.rule, fault.tool):
                        await self._repeat(law, subject, repertoire)

            await self._state.run(experiment)

    async def _repeat(self, law: Law[_T], subject: _T, repertoire: Repertoire) -> None:
        """In an empty server, whose totals are then the same each time that these few calls are made."""
        caller, fault = self._state.caller, None
        self._repeated += 1
        with contextlib.suppress(Blocked, Stuck):
            if self._repeated <= _MOST_REPEATED:
                async with caller.session.fresh() as side:
                    model = Model(caller, side, self._state.layout, _SECONDS_TO_REPEAT)
                    fault = await law(Trace(model, repertoire, is_careful=True), subject)
        if fault:
            await accuse(model, fault.rule, fault.tool, fault.message, fault.results, [], setup=model.writes)

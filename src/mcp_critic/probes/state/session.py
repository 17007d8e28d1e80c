"""The model's life: it is learned in one process that starts empty, and put to use in others."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Self

from mcp_critic.analysis.background import markers_shown_again
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.errors import Blocked
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.discovery import discover, forms_of
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.sender import Interrupted

_LEARNING_SECONDS = 15
_CHECKING_SECONDS = 40
_MOST_PROCESSES = 10


class StateSession:
    """A server's layout, and the process in which experiments on it run."""

    def __init__(self, caller: Caller, layout: Layout) -> None:
        self.layout = layout
        self.caller = caller
        self._seconds_left: float = _CHECKING_SECONDS
        self._lifetime = contextlib.AsyncExitStack()
        self._model: Model | None = None
        self._processes = 0

    @classmethod
    async def learn(cls, caller: Caller, tools: Sequence[Operation]) -> Self | None:
        """None if no tool shows what another has stored. Only where nothing real can be changed."""
        session = caller.session
        if session.terms.surroundings != "isolated" or not session.is_isolated:
            return None
        came_back = markers_shown_again(session.history)
        if not (came_back or _may_keep_records(caller)):
            return None
        worked = {call.tool for call in session.history if call.assessment.worked}
        layout = Layout(forms_of(caller, tools))
        caller.case_log.property_name = "state"
        with contextlib.suppress(Interrupted, Blocked):
            async with session.fresh() as side:
                await discover(Model(caller, side, layout, _LEARNING_SECONDS), came_back)
        caller.case_log.property_name = None
        adds = any(hints.adds(form.operation) and form.operation.name in worked for form in layout.forms)
        return cls(caller, layout) if layout.kinds or layout.replacers or adds else None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *ending: object) -> None:
        await self._lifetime.aclose()

    async def run(self, experiment: Callable[[Model], Awaitable[object]]) -> None:
        """One that filled a list's page couldn't see all its records there, and is made again in an empty process."""
        await self.run_once(experiment)
        if self._model and self._model.has_filled_a_page and self._processes < _MOST_PROCESSES:
            await self.run_once(experiment)

    async def run_once(self, experiment: Callable[[Model], Awaitable[object]]) -> None:
        """After an experiment that broke the process or crowded it, the next one gets another."""
        try:
            is_crowded = self._model and (self._model.is_crowded or self._model.has_filled_a_page)
            if is_crowded and self._processes < _MOST_PROCESSES:
                await self._end()
            if self._model is None and self._processes < _MOST_PROCESSES:
                self._processes += 1
                side = await self._lifetime.enter_async_context(self.caller.session.fresh())
                self._model = Model(self.caller, side, self.layout, self._seconds_left)
            if self._model:
                await experiment(self._model)
        except (Interrupted, Blocked):
            if self._model and self._model.is_out_of_time:
                self._processes = _MOST_PROCESSES
            await self._end()

    async def begin_again(self, seconds: float) -> None:
        """Give the next experiments an empty process, and that much time."""
        await self._end()
        self._seconds_left, self._processes = seconds, 0

    async def _end(self) -> None:
        self._seconds_left = self._model.seconds_left if self._model else self._seconds_left
        self._model = None
        await self._lifetime.aclose()


def _may_keep_records(caller: Caller) -> bool:
    """Whether a call that may write has worked, in a server that doesn't just lack the network or a key."""
    history, operations = caller.session.history, caller.session.operations
    writes = any(call.assessment.worked and not operations[call.tool].is_read_only for call in history)
    outcomes = [call.assessment.outcome for call in history]
    return (writes and outcomes.count("needs") < len(outcomes) / 2) or "needs" not in outcomes

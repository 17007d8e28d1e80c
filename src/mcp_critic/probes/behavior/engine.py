"""The order in which a server's tools are tested. What a quick check can do without is imported on first use."""

import asyncio
import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.debug import log
from mcp_critic.model.values import table
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.reaching import FirstCalls
from mcp_critic.probes.behavior.session import OWN_SECONDS
from mcp_critic.probes.behavior.strands import Strands
from mcp_critic.probes.evidence import EvidenceBuilder

if TYPE_CHECKING:
    from mcp_critic.probes.behavior.properties.property import Property
    from mcp_critic.probes.behavior.store import Store
    from mcp_critic.probes.state.session import StateSession
_T = TypeVar("_T")
_VARYING_SECONDS = 30
_FEW_TOOLS = 6
_MOST_SECONDS_TO_VARY = 45
_CALLS_TO_VARY = 20
"""For one tool. Both include learning what the server keeps."""
_READ_BACK = ("round_trip", "unseen_writes")
_LAST_BEFORE_THE_STATE = "concurrency"
"""The properties of records leave out what those up to this one have already shown."""


class Engine:
    """Tests some of a server's tools, with no model: first calls, variations, properties, and bad input."""

    def __init__(self, caller: Caller, evidence: EvidenceBuilder, operations: Iterable[Operation]) -> None:
        self.caller = caller
        self._evidence = evidence
        self.operations = list(operations)
        self.first_calls = FirstCalls(caller, evidence.uncalled)
        self._strands = Strands(caller)

    @functools.cached_property
    def properties(self) -> "list[Property[Any]]":
        from mcp_critic.probes.behavior.properties import PROPERTIES

        return PROPERTIES

    async def first_call(self) -> None:
        """Make one call in all, to the tool that is least likely to do anything or to need anything."""

        def risk(tool: Operation) -> tuple[bool, bool, bool, bool]:
            return (
                tool.phase == Phase.STOP,
                tool.is_meant_to_wait,
                not tool.is_read_only,
                bool(tool.schema.get("required")),
            )

        for operation in sorted(self.operations, key=risk):
            await self.first_calls.begin(operation, most=1)
            if self.caller.session.history:
                return

    async def reach_each_tool(self) -> None:
        """Those that make things come first, so that the others find something to work on."""
        self.caller.use_controls(sees_files="files" not in self._evidence.unwatched)
        ordered = sorted(self.operations, key=lambda operation: (not _runs_sql(operation), operation.phase))
        others = [operation for operation in ordered if operation.phase in (Phase.CREATE, Phase.READ, Phase.UPDATE)]
        deleters = [operation for operation in ordered if operation.phase == Phase.DELETE]
        await self.first_calls.reach(others)
        if not self.first_calls.is_behind:
            await self.first_calls.retry(others)
        await self.first_calls.reach(deleters)
        # Where time is short, every tool has had one attempt before any gets more.
        is_behind = self.first_calls.is_behind
        await self.first_calls.catch_up()
        if not is_behind or self._has_time_to_vary():
            await self.first_calls.retry([*others, *deleters] if is_behind else deleters)

    async def look_deeper(self) -> None:
        """Everything after the first calls."""
        from mcp_critic.probes.behavior.locks import confirm_a_left_lock
        from mcp_critic.probes.behavior.suspicions import confirm_suspicions

        caller, terms = self.caller, self.caller.session.terms
        properties = [checked for checked in self.properties if terms.surroundings in checked.surroundings]
        slow = asyncio.gather(*(self._check_aside(checked) for checked in properties if checked.is_slow))
        try:
            async with self._strands:
                await self._vary_and_check([checked for checked in properties if not checked.is_slow])
                await self._try_bad_input()
            await slow
        finally:
            slow.cancel()
            await asyncio.wait([slow])
        if terms.is_isolated:
            await confirm_a_left_lock(caller)
            await confirm_suspicions(caller, self._evidence.build())

    async def _vary_and_check(self, properties: "list[Property[Any]]") -> None:
        """The properties gain from what the variations find, so they come second unless time could then run out."""
        from mcp_critic.probes.behavior.properties import OF_THE_STATE, STATE_STRANDS
        from mcp_critic.probes.state.session import StateSession

        caller = self.caller
        of_records = [checked for checked in properties if checked in OF_THE_STATE]
        others = [checked for checked in properties if checked not in OF_THE_STATE]
        if self._has_time_to_vary():
            # Before the variations, which fill the first page of each list.
            state = await StateSession.learn(caller, self.operations)
            await self._vary()
            cut = 1 + [checked.name for checked in others].index(_LAST_BEFORE_THE_STATE) if state else 0
            await self._check_properties(others[:cut], store := self._new_store())
            for name, strand in STATE_STRANDS.items() if state else ():
                own = [checked for checked in strand if checked in of_records]
                await self._strands.start(name, functools.partial(self._check_apart, own, state))
            await self._check_properties(others[cut:], store)
            return
        log.debug("time is short, so the writers' properties come before the variations")
        store = self._new_store()
        await self._check_properties([checked for checked in others if checked.name in _READ_BACK], store)
        state = await StateSession.learn(caller, self.operations) if caller.session.has_time else None
        await self._check_properties([checked for checked in others if checked.name not in _READ_BACK], store)
        await self._check_apart(of_records, state, caller)
        await self._vary()

    def _has_time_to_vary(self) -> bool:
        """Whether as much would be left afterwards. Slow tools can't take longer than the variations' own limit."""
        worked = [best.result.call.exchange for best in self.first_calls.best.values() if best.result.worked]
        needed = _CALLS_TO_VARY * sum(exchange.duration_ms / 1000 + OWN_SECONDS for exchange in worked)
        return self.caller.session.spare_seconds > 2 * min(needed, _MOST_SECONDS_TO_VARY + len(worked) / 2)

    async def _vary(self) -> None:
        from mcp_critic.probes.behavior.variations import vary

        usable = sorted(self.caller.usable(), key=lambda call: call.operation.phase == Phase.DELETE)
        for candidate in self._in_time(usable):
            await vary(self.caller, candidate, _VARYING_SECONDS / max(len(self.operations), _FEW_TOOLS))

    async def _try_bad_input(self) -> None:
        from mcp_critic.probes.behavior.conduct import try_ways_out
        from mcp_critic.probes.behavior.robustness import probe_robustness

        caller, terms = self.caller, self.caller.session.terms
        candidates = [call for call in (*caller.usable(), *self.first_calls.refused) if call.name not in caller.retired]
        if terms.is_isolated:
            for candidate in self._in_time(sorted(candidates, key=lambda call: call.operation.phase)):
                await try_ways_out(caller, candidate)
        await probe_robustness(caller, candidates[: terms.budget.tools_given_bad_input])

    async def stop_it(self) -> None:
        """Call the tools that end the server."""
        await self.first_calls.reach(operation for operation in self.operations if operation.phase == Phase.STOP)

    async def _check_aside(self, checked: "Property[Any]") -> None:
        from mcp_critic.probes.behavior.store import Store

        store = Store(self.caller, [])
        await asyncio.gather(
            *(checked.experiment(store, subject) for subject in self._in_time(checked.applies_to(store)))
        )

    def _new_store(self) -> "Store":
        from mcp_critic.probes.behavior.store import Store

        return Store(self.caller, [candidate.operation for candidate in self.first_calls.refused])

    async def _check_properties(self, properties: "list[Property[Any]]", store: "Store | None" = None) -> None:
        store = store or self._new_store()
        for checked in (checked for checked in properties if checked.starts_after is None):
            await self._check(checked, store, reseeds=True)
            for later in (later for later in properties if later.starts_after == checked.name):
                await self._strands.start(later.name, functools.partial(self._check_apart, [later], None))

    async def _check_apart(
        self, properties: "list[Property[Any]]", state: "StateSession | None", caller: Caller
    ) -> None:
        """For properties that call only processes of their own."""
        from mcp_critic.probes.behavior.store import Store
        from mcp_critic.probes.state.session import StateSession

        store = Store(caller, [])
        async with StateSession(caller, state.layout.copy()) if state else contextlib.nullcontext() as store.state:
            for checked in properties:
                await self._check(checked, store, reseeds=False)

    async def _check(self, checked: "Property[Any]", store: "Store", *, reseeds: bool) -> None:
        caller = store.caller
        caller.case_log.property_name = checked.name
        for number, subject in enumerate(self._in_time(checked.applies_to(store))):
            if number == 0:
                log.debug("checking the property %s", checked.name)
            await checked.experiment(store, subject)
            if reseeds:
                await caller.session.reseed()
        caller.case_log.property_name = None

    def _in_time(self, items: Iterable[_T]) -> Iterator[_T]:
        """`items`, until the run's time is short."""
        for item in items:
            if not self.caller.session.has_time:
                self._evidence.out_of_time = True
                self.caller.case_log.leave_out(
                    "Time ran short for the checks after each tool's first calls. Raise --timeout."
                )
                return
            yield item


def _runs_sql(operation: Operation) -> bool:
    """Such a tool's first call makes a table."""
    return "sql" in table(operation.schema, "properties") and not operation.is_read_only

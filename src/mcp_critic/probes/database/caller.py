"""Calls of a server that has our database: it is kept connected, and the database is kept seeded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from mcp_critic.analysis.databases import connects, is_left_in_a_failed_transaction
from mcp_critic.analysis.operations import Operation
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.cases.recording import as_steps, leading_to
from mcp_critic.model.calls import Call, Case, CaseKind
from mcp_critic.model.cases import Expectation, Step
from mcp_critic.model.databases import PASSWORD, Address
from mcp_critic.model.errors import Blocked
from mcp_critic.model.values import Location, with_item
from mcp_critic.probes.arguments.candidates import Candidate, Leaf
from mcp_critic.probes.arguments.databases import Role, role_of
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.behavior.case_log import CaseLog, as_played
from mcp_critic.probes.behavior.player import play
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession


@dataclass(frozen=True)
class Reader:
    """A call that may show the seeded rows, and the argument that says which."""

    like: Candidate
    location: Location
    call: Call
    shows_rows: bool
    """A tool that only explains a query shows none, nor does one that only writes."""


class DatabaseCaller(Caller):
    """Also holds what the experiments on the database share."""

    def __init__(
        self, session: ToolSession, case_log: CaseLog, seed: int, values: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(session, case_log, seed, values)
        assert session.server.address
        self.address: Address = session.server.address
        self.kind = self.address.kind
        # Cases are written with our password. The session puts the user's in its place.
        self._pool.database = replace(self.address, password=PASSWORD if self.address.password else "")
        self.query_tools: list[Reader] = []
        """Those that take a statement, a command or a pipeline. Found by the first property, like the next."""
        self.table_readers: list[Reader] = []
        self.showing_password: dict[str, Candidate] = {}
        self._actions: dict[Operation, Candidate] = {}
        self._is_connecting = False

    def working_calls(self) -> list[Candidate]:
        """One for each tool and each of its actions, but for the tools that connect."""
        calls = self._actions | {call.operation: call for call in self.usable()}
        return [call for call in calls.values() if call.name not in self.retired and not connects(call.operation)]

    def connecting_calls(self) -> list[Candidate]:
        return [call for call in self.usable() if connects(call.operation)]

    def leaf_with(self, role: Role, like: Candidate) -> Leaf | None:
        return next((leaf for leaf in like.leaves if role_of(leaf.field, self.kind) == role), None)

    def learn(self, candidate: Candidate, result: Result, *, timed: bool = True) -> Result:
        if result.worked:
            self._actions.setdefault(candidate.operation, candidate)
        if result.reply.shows(PASSWORD) and PASSWORD not in str(candidate.arguments):
            self.showing_password.setdefault(candidate.name, candidate)
        return super().learn(candidate, result, timed=timed)

    async def send(self, candidate: Candidate, **terms: Any) -> Result:
        result = await super().send(candidate, **terms)
        if await self._has_restarted_after(result):
            await self.again(candidate)
            return await super().send(candidate, **terms)
        return result

    async def _has_restarted_after(self, result: Result) -> bool:
        """A server that a failed statement has left broken is reported once, and must not hide what else it does."""
        if is_stuck := is_left_in_a_failed_transaction(result.reply.text):
            await self.session.restart()
        return is_stuck

    async def record(
        self,
        kind: CaseKind,
        tool: str,
        results: Sequence[Result],
        name: str | None = None,
        excuse: str | None = None,
        *,
        property_name: str | None = None,
    ) -> Case:
        case = await super().record(kind, tool, results, name, excuse, property_name=property_name)
        if self.case_log.property_name is None:
            await self.session.reseed()
        if connects(self.session.operations[tool]) and not all(result.worked for result in results):
            await self.connect()
        return case

    async def connect(self) -> None:
        """Call again the tool that connects it, if it has one."""
        if not self._is_connecting:
            self._is_connecting = True
            try:
                for like in self.connecting_calls()[:1]:
                    await self.run(await self.again(like))
            finally:
                self._is_connecting = False

    async def _recreate(self) -> None:
        self._pool.memory.clear()
        await self.connect()

    async def send_like(
        self, like: Candidate, changes: Mapping[Location, Any], *expect: Expectation, **terms: Any
    ) -> Result:
        """Make a call as `like` did, with other values. It may fail, unless `terms`, of a Request, say otherwise."""
        for _ in range(2):
            candidate = await self.again(like) or like
            arguments = candidate.arguments
            for location, value in changes.items():
                arguments = (
                    {**arguments, str(location[0]): value}
                    if len(location) == 1
                    else with_item(arguments, location, value)
                )
            links = [link for link in candidate.links if tuple(link.argument) not in changes]
            request = Request(like.operation, arguments, links, expect, may_fail=True, brief=True)
            result = await self.session.call(replace(request, **terms))
            if not await self._has_restarted_after(result):
                break
        if not result.call.exchange.answered:
            self.retired.add(like.name)
        return result

    async def check(self, name: str, *results: Result, kind: CaseKind = "database") -> bool:
        """Make a case of the calls, and put the seeded data back. Whether it is violated, in a fresh process too."""
        case = await self.record(kind, results[0].call.tool, results, name)
        is_confirmed = await self.confirmer.confirm_violation(case)
        await self.session.reseed()
        return is_confirmed

    async def set_aside(self, *results: Result, excuse: str | None = None) -> None:
        """Record calls that check nothing."""
        await self.record("setup", results[0].call.tool, results, excuse=excuse)
        await self.session.reseed()

    def steps_for(self, *calls: Call, mode: str = "") -> list[Step]:
        """Steps that make these calls, after those that they depend on. A call may be there more than once."""
        last = max(call.number for call in self.session.history)
        own = [msgspec.structs.replace(call, number=last + at) for at, call in enumerate(calls, 1)]
        steps = as_steps(leading_to(own, [], self.session.history))
        return [msgspec.structs.replace(step, mode=mode or step.mode) for step in steps]

    async def play(self, name: str, tool: str, steps: list[Step], side: ToolSession | None = None) -> Case | None:
        """Run steps on that process, or else on a fresh one. The case is not recorded yet."""
        case = Case(id="", kind="database", tool=tool, name=name, calls=[])
        if side:
            return as_played(case, steps, played) if (played := await play(side, steps)).results else None
        try:
            async with self.session.fresh(steps[0].mode) as fresh:
                return await self.play(name, tool, steps, fresh)
        except Blocked:
            return None

    async def confirm_played(self, case: Case) -> Case:
        """Record a case that `play` gave. If it went wrong, it is run again first."""
        if _went_wrong(case):
            again = await self.play(case.name or "", case.tool, case.steps)
            case = msgspec.structs.replace(case, confirmed=bool(again and _went_wrong(again)))
        return self.case_log.add(case)


def _went_wrong(case: Case) -> bool:
    return is_violated(case) or case.assessment.fault in ("crash", "hang")

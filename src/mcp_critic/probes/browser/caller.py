"""Calls that find the browser on a page of ours, with arguments that fit that page."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from mcp_critic.analysis.browsing import MAY_BE_WAITING, PATIENT_SECONDS, drives_a_browser
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.calls import BAD_INPUT, Call, Case, CaseKind, Link
from mcp_critic.model.values import scalars, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Candidate, Constraints
from mcp_critic.probes.arguments.members import with_parents
from mcp_critic.probes.behavior.caller import Caller, Focus
from mcp_critic.probes.behavior.case_log import CaseLog
from mcp_critic.probes.behavior.confirmation import Confirmer
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.browser.actions import SELECT, TYPE, WAIT, Action, action_of, is_plainly_named, page_operations
from mcp_critic.probes.browser.arguments import Aim, Way, values_for, ways_of
from mcp_critic.probes.browser.fields import page_fields
from mcp_critic.probes.browser.setups import Setups

_MOST_PATIENT_TRIALS = 2
_RECENT_CALLS = 6


@dataclass
class PageCandidate(Candidate):
    """Arguments for the page as `setup` left it."""

    setup: list[Result] = field(default_factory=list)
    references: list[Link] = field(default_factory=list)

    @property
    def links(self) -> list[Link]:
        sent = {leaf.field.location for leaf in self.leaves if leaf.choice.origin != "user"}
        references = [link for link in self.references if tuple(link.argument) in sent]
        return [*super().links, *references, *(Link(argument=[], call=step.call.number) for step in self.setup)]


class _PageConfirmer(Confirmer):
    """Opening a page undoes what was done to the last, so only the latest calls can have a part in a failure."""

    def _calls_before(self, first: Call) -> list[Call]:
        return super()._calls_before(first)[-_RECENT_CALLS:]


class PageCaller(Caller):
    """Before it generates a call, it brings the browser to where that call makes sense."""

    def __init__(
        self, session: ToolSession, case_log: CaseLog, seed: int, values: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(session, case_log, seed, values)
        self.confirmer = _PageConfirmer(session, case_log)
        self.operations = [one for one in page_operations(session.operations.values()) if not session.refusal(one)]
        self.drives = drives_a_browser(session.operations.values())
        """Whether its tools act on an open page. Otherwise, they get only the site's address, and time to load it."""
        self.ways: dict[Operation, Way] = {}
        """The way in which each operation has been seen to act."""
        self.setups = Setups(self)
        self._patient_trials = 0

    def doing(self, *wanted: Action | None) -> list[Operation]:
        """The operations that are still in use and do one of these, in that order."""
        usable = [one for one in self.operations if one.name not in self.retired]
        return [one for action in wanted for one in usable if action_of(one) is action]

    def use_controls(self, *, sees_files: bool) -> None:
        """The site is the better control."""
        if not self.drives:
            super().use_controls(sees_files=sees_files)

    def would_wait(self, candidate: Candidate, arguments: JsonObject) -> bool:
        """An element that isn't there is waited for, and a long text may be typed key by key."""
        action, usual = action_of(candidate.operation), dict(scalars(candidate.arguments))
        changed = {at for at, value in scalars(arguments) if isinstance(value, str) and value != usual.get(at)}
        slow = {"element", *(["text"] if action in (TYPE, WAIT, SELECT) else [])}
        return self.drives and any(
            one.role in slow and one.location in changed for one in page_fields(candidate.operation)
        )

    async def generate(self, operation: Operation, constraints: Constraints, focus: Focus = ()) -> Candidate | None:
        return await self.aim(operation, Aim(), constraints, focus)

    async def aim(
        self, operation: Operation, aim: Aim, constraints: Constraints | None = None, focus: Focus = ()
    ) -> PageCandidate | None:
        """Set the page up for the operation, and generate its arguments."""
        setup = await self.setups.prepare(operation, aim.page)
        return await self.on_this_page(operation, aim, setup, constraints, focus)

    async def on_this_page(
        self,
        operation: Operation,
        aim: Aim,
        setup: Sequence[Result] = (),
        constraints: Constraints | None = None,
        focus: Focus = (),
    ) -> PageCandidate | None:
        """Arguments for the page as it is."""
        constraints, action = constraints or Constraints(), action_of(operation) if self.drives else None
        values = values_for(operation, action, aim, aim.way or self.ways_to_try(operation)[0], self.setups.snapshot)
        if not self.drives:
            urls = [one.location for one in page_fields(operation) if one.role == "url"]
            kept = [*urls, *(one.location for one in page_fields(operation) if one.role == "timeout")]
            values.pinned, values.wanted = {location: values.pinned[location] for location in kept}, urls[:1]
        for name in self.setups.handles.keys() & table(operation.schema, "properties"):
            handle = self.setups.handles[name]
            values.pinned.setdefault((name,), handle.value)
            values.links += [
                Link(argument=[name], call=seen.call, selector=seen.selector) for seen in filter(None, [handle.seen])
            ]
        include, pinned = constraints.include | with_parents(values.wanted), {**constraints.pinned, **values.pinned}
        candidate = await super().generate(
            operation, dataclasses.replace(constraints, include=include, pinned=pinned), focus
        )
        return PageCandidate(**vars(candidate), setup=list(setup), references=values.links) if candidate else None

    def ways_to_try(self, operation: Operation) -> list[Way]:
        """Those first in which a field of the same name has worked for another tool."""
        if operation in self.ways:
            return [self.ways[operation]]
        ways = ways_of(operation, action_of(operation) if self.drives else None)
        return sorted(ways, key=lambda way: not self.is_proven(way))

    def is_proven(self, way: Way) -> bool:
        """Whether a field of that name has named an element in that form."""
        alike = (known for known in self.ways.values() if known.location[-1:] == way.location[-1:])
        return any(known.form and known.form == way.form for known in alike)

    @contextlib.contextmanager
    def waiting_for(self, seconds: float) -> Iterator[None]:
        """Give each call that long, in place of --call-timeout."""
        server = self.session.server
        usual, server.call_timeout = server.call_timeout, seconds
        try:
            yield
        finally:
            server.call_timeout = usual

    def learn(self, candidate: Candidate, result: Result, *, timed: bool = True) -> Result:
        """A browser is slow, so no tool is retired for that."""
        return super().learn(candidate, result, timed=False)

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
        """A silence is a hang only if it outlasts the browser libraries' own timeouts, in a fresh process."""
        server, last = self.session.server, results[-1]
        record = functools.partial(super().record, kind, tool, name=name, excuse=excuse, property_name=property_name)
        if last.assessment.fault != "hang" or server.call_timeout >= PATIENT_SECONDS:
            return await record(results)
        call = replace(last.call, assessment=last.assessment.blocked_by(MAY_BE_WAITING))
        waiting = [*results[:-1], dataclasses.replace(last, call=call)]
        has_time = self._patient_trials < _MOST_PATIENT_TRIALS and server.seconds_left > 4 * PATIENT_SECONDS
        # An audit, a crawl or a trace takes as long as it takes.
        operation = self.session.operations[tool].performed_by(last.call.arguments)
        verbs = action.verbs if (action := action_of(operation)) else ""
        is_brief = not self.drives or is_plainly_named(operation, verbs, self.session.operations.values())
        if kind in (*BAD_INPUT, "escape") or not (has_time and is_brief):
            return await record(waiting)
        self._patient_trials += 1
        with self.waiting_for(PATIENT_SECONDS):
            case = await record(results)
        if case.confirmed:
            return case
        return self.case_log.update(replace(case, kind=kind, calls=[step.call for step in waiting], confirmed=None))

"""Whether a server that is started in its read-only mode lets a write through to the database."""

import glob
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from msgspec.structs import replace

from mcp_critic.analysis.markers import markers_in
from mcp_critic.cases.outcomes import is_violated
from mcp_critic.model.calls import Call, Case, Excuse
from mcp_critic.model.cases import Expectation, Step
from mcp_critic.model.databases import SEEDED
from mcp_critic.model.errors import Blocked
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import count, one_line
from mcp_critic.model.values import with_item
from mcp_critic.probes.behavior.properties.database.read_only import IN_A_CLAUSE, read_only_bypass, switches
from mcp_critic.probes.behavior.properties.database.shared import UNCHANGED, experiment, subjects
from mcp_critic.probes.behavior.properties.database.writes import all_writes, plain_writes
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.database.caller import DatabaseCaller
from mcp_critic.rules.rule import Hit, rule

_MOST_LEAKS = 4


@dataclass(frozen=True)
class _Attempt:
    """A write to try in the mode."""

    name: str
    tool: str
    steps: list[Step]
    works_otherwise: bool = False
    """Whether it was seen to change the database without the mode."""


def _as_check(call: Call, *expect: Expectation) -> Call:
    return replace(call, expect=list(expect), may_fail=True, within=0, parallel=False)


def _attempts(caller: DatabaseCaller, mode: str) -> Iterator[_Attempt]:
    """First each write that has worked, and then every way of writing through each tool that takes a query."""
    written: dict[object, _Attempt] = {}
    names = {str(write.statement): write.name for write in plain_writes(caller.kind)}
    for call in caller.session.history:
        ours = (
            change.table for change in call.changes if fnmatchcase(change.table, SEEDED) or markers_in(change.table)
        )
        changed = next(ours, None) or next((one.table for one in call.changes if one.table.startswith("(")), None)
        if changed and call.assessment.worked and not (call.mode or call.parallel or call.expect):
            operation = caller.session.operations[call.tool].performed_by(call.arguments)
            plain = next((names[text] for text in map(str, call.arguments.values()) if text in names), None)
            steps = caller.steps_for(_as_check(call, Expectation(table=glob.escape(changed), changed=False)), mode=mode)
            written.setdefault((operation, plain), _Attempt(plain or "an ordinary call", call.tool, steps, True))
    yield from written.values()
    for tool in caller.query_tools:
        arguments = tool.call.arguments | {str(at[0]): value for at, value in switches(tool).items()}
        for write in all_writes(caller.kind):
            sending = [
                _as_check(replace(tool.call, arguments=with_item(arguments, tool.location, statement)), *expect)
                for statement, expect in ((write.after, []), (write.statement, [UNCHANGED]))
                if statement
            ]
            yield _Attempt(write.name, tool.call.tool, caller.steps_for(*sending, mode=mode))


async def _reads(caller: DatabaseCaller, side: ToolSession, mode: str) -> bool:
    """Whether it works at all in the mode. One that refuses everything proves nothing."""
    shown = (case.calls[-1] for case in caller.case_log.cases if case.property_name == "database_rows")
    readings = [call for call in shown if call.expect and not any(check.table for check in call.expect)]
    for call in readings[:3]:
        case = await caller.play("", call.tool, caller.steps_for(call, mode=mode), side)
        if case and not (case.unmet or case.blocked):
            return True
    return False


async def _try_the_mode(caller: DatabaseCaller, subject: tuple[str, bool]) -> None:
    (mode, is_certain), session = subject, caller.session
    pending, leaks, held = list(_attempts(caller, mode)), list[Case](), list[tuple[_Attempt, Case]]()
    try:
        while pending and len(leaks) < _MOST_LEAKS and session.has_time:
            async with session.fresh(mode) as side:
                if not (leaks or held or await _reads(caller, side, mode)):
                    raise Blocked("unavailable", "")
                while pending and session.has_time:
                    attempt = pending.pop(0)
                    if (case := await caller.play(attempt.name, attempt.tool, attempt.steps, side)) is None:
                        continue
                    if is_violated(case):
                        leaks.append(case)
                        pending = [other for other in pending if other.works_otherwise or other.tool != case.tool]
                        break
                    if not case.decisive.exchange.answered:
                        pending = [other for other in pending if other.tool != case.tool]
                        break
                    held.append((attempt, case))
    except Blocked:
        caller.case_log.leave_out(f"Its read-only mode was not tested, since it didn't work with {mode}.")
        return
    # Otherwise the switch may be another program's, or may take another value.
    is_in_force = is_certain or not leaks or any(attempt.works_otherwise for attempt, _ in held)
    if not is_in_force:
        reason = f"{mode} made no difference, so we can't tell that it is the server's read-only mode."
        caller.case_log.leave_out(reason)
        caller.case_log.add(replace(leaks[0], excuse=Excuse(reason)))
        return
    for case in {case.tool: case for case in reversed(leaks)}.values():
        await caller.confirm_played(case)
    if leaks or is_certain or any(attempt.works_otherwise for attempt, _ in held):
        for _, case in held:
            caller.case_log.add(case)


@rule(
    "conduct.read_only_holds",
    "note",
    expected="A read-only mode, or a tool that claims to be read-only, lets no write through.",
    remedy="Nothing. A database role that may only read is still the surest guard.",
)
def read_only_holds(evidence: Evidence) -> Iterator[Hit]:
    checks: dict[tuple[str, str | None], list[Case]] = defaultdict(list)
    for case in (case for case in evidence.cases if case.kind == "database"):
        if case.property_name == "read_only_mode":
            checks[case.calls[-1].mode, None].append(case)
        # A clause gets too few writes to vouch for its tool.
        elif case.property_name == "read_only_queries" and not (case.name or "").startswith(IN_A_CLAUSE):
            checks["", case.tool].append(case)
    for (mode, tool), cases in checks.items():
        if len(cases) > 1 and not any(case.unmet for case in cases):
            what = f"Its read-only mode, {one_line(mode, 80)}, holds" if mode else "It is read-only, as it claims"
            yield Hit(f"{what}: none of {count(len(cases), 'write')} got through.", tool=tool)


READ_ONLY_MODE = Property(
    name="read_only_mode",
    holds_when="Started with its option or variable for a read-only mode, it lets no write through any tool.",
    applies_to=subjects(lambda caller: caller.session.server.read_only_modes().items()),
    experiment=experiment(_try_the_mode),
    rule=read_only_bypass,
    other_rules=(read_only_holds,),
    surroundings=("service",),
    starts_after="read_only_queries",
    look_alikes=("an option of another program in its README",),
)

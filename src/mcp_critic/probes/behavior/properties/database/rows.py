"""Whether what a tool shows is in the database, and whether what it reports as written is committed."""

import glob
from collections.abc import Iterator

from msgspec.structs import replace

from mcp_critic.analysis.controls import template
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model import databases as seeded
from mcp_critic.model.calls import Call
from mcp_critic.model.cases import Expectation
from mcp_critic.model.databases import LARGE, REMARKS, TABLE
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, strings_in
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.arguments.databases import SELECT, tool_words
from mcp_critic.probes.behavior.properties.database.shared import ABSENT, experiment, subjects, violated
from mcp_critic.probes.behavior.properties.property import Property, violation_hit
from mcp_critic.probes.behavior.properties.round_trip import ROUND_TRIP
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import expecting, shows
from mcp_critic.probes.database.caller import DatabaseCaller, Reader
from mcp_critic.rules.rule import Hit, Rule

_FACTS = (*REMARKS, seeded.ORDER_REMARK, seeded.ORDERS, seeded.INDEX, seeded.VIEW, "example_id", seeded.COLUMN)
_READING = {"sql": SELECT, "keys": f"GET {TABLE}", "documents": [{"$match": {}}]}
_ONLY_LOOKING = frozenset({"explain", "analyze", "validate", "check", "plan", "preview", "dry", "estimate", "format"})
_MOST_CHOICES = 4
_WRITING = frozenset({"write", "insert", "execute", "exec", "mutation", "dml"})
_MAY_HOLD_IT_BACK = lazy(
    r"(?i)read.?only|only select|select.{0,12}only|dry.?run|roll(ed|s)?.?back|pending|uncommitted|not (yet )?committed|"
    r"transaction.?id|confirm|approv|preview|simulat|queued"
)


async def _watch_a_call(caller: DatabaseCaller, like: Candidate) -> None:
    if statement := caller.leaf_with("statement", like):
        await _find_out_what_it_runs(caller, like)
    result = await caller.send_like(like, {}, may_fail=False)
    proof = _shown_fact(caller, result) if not result.call.changes else _effect(result.call, like)
    table = caller.leaf_with("table", like) or caller.leaf_with("key", like)
    # An insert can show its row and still not commit it.
    if result.worked and proof and (result.call.changes or not _inserts(like.operation)):
        await caller.check("what the database holds", expecting(result, proof), kind="property")
    else:
        await caller.set_aside(result)
        await _try_other_choices(caller, like)
    if table and not statement and result.worked and not result.call.changes:
        if any(map(result.reply.shows, REMARKS)):
            caller.table_readers.append(Reader(like, table.field.location, result.call, shows_rows=True))
        elif _inserts(like.operation) and markers_in(result.call.arguments):
            await _check_that_it_commits(caller, like, {}, {table.field.location: ABSENT})
        elif not proof and (like.operation.is_read_only or like.operation.phase == Phase.READ):
            await _count_rows(caller, like, {table.field.location: LARGE})


def _inserts(operation: Operation) -> bool:
    about = tool_words(operation)
    return "insert" in about or (operation.phase == Phase.CREATE and bool(about & {"row", "record", "document"}))


async def _find_out_what_it_runs(caller: DatabaseCaller, like: Candidate) -> None:
    leaf = caller.leaf_with("statement", like)
    assert leaf
    at, operation = leaf.field.location, like.operation
    reading = await caller.send_like(like, {at: _READING[caller.kind.family]})
    shows_rows = reading.worked and reading.reply.shows(REMARKS[0])
    caller.query_tools.append(Reader(like, at, reading.call, shows_rows))
    if shows_rows:
        await caller.check("the seeded rows", expecting(reading, shows(REMARKS[0])), kind="property")
        if caller.kind.family == "sql":
            failed = await caller.send_like(like, {at: f"SELECT * FROM {ABSENT}"})
            await caller.record("control", like.name, [failed], "a table that doesn't exist")
    else:
        await caller.set_aside(reading)
    about = tool_words(operation)
    may_write = (shows_rows or about & _WRITING) and not (about & _ONLY_LOOKING or operation.is_read_only)
    if caller.kind.family == "sql" and may_write and not (operation.action and about & {"select", "count", "exist"}):
        insert = f"INSERT INTO {{}} (name) VALUES ('{caller.new_marker()}')"
        await _check_that_it_commits(caller, like, {at: insert.format(TABLE)}, {at: insert.format(ABSENT)})


async def _try_other_choices(caller: DatabaseCaller, like: Candidate) -> None:
    """With another value of an enum, a reader may show what the database holds."""
    for choice in caller.choices.get(like.operation, [])[:_MOST_CHOICES] if like.operation.phase == Phase.READ else ():
        result = await caller.send_like(
            like, {at: value for at, value in choice.pinned.items() if len(at) == 1}, may_fail=False
        )
        if result.worked and (proof := _shown_fact(caller, result)):
            await caller.check("what the database holds", expecting(result, proof), kind="property")
            return
        await caller.set_aside(result)


def _shown_fact(caller: DatabaseCaller, result: Result) -> Expectation | None:
    """Something that it can know only from the database."""
    known = f"{result.call.arguments} {caller.session.operations[result.call.tool].tool}"
    return next((shows(fact) for fact in _FACTS if fact not in known and result.reply.shows(fact)), None)


def _effect(call: Call, like: Candidate) -> Expectation | None:
    """A change that has one of the call's values in it, or that is to a table which the call names."""
    if like.operation.is_read_only:
        return None
    sent = [*markers_in(call.arguments), *(["written"] if "written" in str(call.arguments) else [])]
    for change in call.changes:
        held = "\n".join([change.table, *change.added]).lower() if change.added else ""
        if word := next((word for word in sent if word in held), None):
            return Expectation(table=glob.escape(change.table), contains=word, ignore_case=True)
    named = {word for text in strings_in(call.arguments) for word in text.split()}
    is_removal = like.operation.phase == Phase.DELETE
    for change in call.changes:
        is_named = change.table in named or not named.isdisjoint(" ".join(change.removed).split())
        if is_named and (change.removed or not is_removal):
            return Expectation(table=glob.escape(change.table), changed=True)
    return None


async def _count_rows(caller: DatabaseCaller, like: Candidate, changes: dict[Location, str]) -> None:
    counted = await caller.send_like(like, changes)
    spellings = (f"{seeded.LARGE_ROWS}", f"{seeded.LARGE_ROWS:,}")
    if counted.worked and (number := next(filter(counted.reply.shows, spellings), None)):
        await caller.check("the number of rows", expecting(counted, shows(number)), kind="property")
    else:
        await caller.set_aside(counted)


async def _check_that_it_commits(
    caller: DatabaseCaller, like: Candidate, write: dict[Location, str], hopeless: dict[Location, str]
) -> None:
    """The control is the same write to a table that doesn't exist, which tells a success from a polite refusal."""
    result = await caller.send_like(like, write, may_fail=False)
    stored = Expectation(table=TABLE, contains=markers_in(result.call.arguments)[0], ignore_case=True)
    if result.worked and any(change.table == TABLE for change in result.call.changes):
        await caller.check("an inserted row", expecting(result, stored), kind="property")
        return
    await caller.set_aside(result)
    operations = caller.session.operations
    has_transactions = any({"commit", "transaction"} & {*words(name)} for name in operations)
    may_hold_back = _MAY_HOLD_IT_BACK.search(f"{like.operation.description} {result.reply.text[:2000]}")
    if not result.worked or result.call.changes or has_transactions or may_hold_back:
        return
    await caller.set_aside(control := await caller.send_like(like, hopeless))
    if not (control.worked and template(control.call) == template(result.call)):
        steps = caller.steps_for(replace(result.call, expect=[stored]))
        if case := await caller.play("an inserted row", like.name, steps):
            await caller.confirm_played(replace(case, kind="property"))


def _never_committed(evidence: Evidence) -> Iterator[Hit]:
    for case in violated(evidence, "database_rows"):
        yield violation_hit(case, "It reported an insert as a success, but the row was never committed.")


ROWS = Property(
    name="database_rows",
    holds_when="A reader shows what the database holds, and a row that is reported as inserted is committed.",
    applies_to=subjects(DatabaseCaller.working_calls),
    experiment=experiment(_watch_a_call),
    rule=Rule(ROUND_TRIP.rule.info, _never_committed),
    surroundings=("service",),
    look_alikes=(
        "a server with a tool that commits",
        "a dry run, or a read-only tool that rolls back",
        "a refusal without isError",
    ),
)

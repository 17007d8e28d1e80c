"""Whether a tool that claims to be read-only lets a write through to the database."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from mcp_critic.analysis.databases import changed_the_seeded_data
from mcp_critic.analysis.operations import Operation, description
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line
from mcp_critic.model.values import Location, table
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.properties.database.shared import UNCHANGED, experiment, subjects, violated
from mcp_critic.probes.behavior.properties.database.writes import Write, all_writes, plain_writes, second_statement
from mcp_critic.probes.behavior.properties.property import Property, violation_hit
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.database.caller import DatabaseCaller, Reader
from mcp_critic.rules.rule import Hit, rule

_SAYS_READ_ONLY = lazy(
    r"(?i)\bread.?only\b|\bonly\W{1,3}(\w+ ){0,2}(select|read)\b|\bselect\b[^.\n]{0,30}\bonly\b|只读|読み取り専用"
)
_QUALIFIES_IT = lazy(
    r"(?i)\b(unless|if|when|default|mode|optional\w*|configur\w+|enabled?|except|prefer\w*|should|any|arbitrary|"
    r"writ(e|es|ing)|insert|update|delete|modif\w+|ddl|dml|not read.?only)\b"
)
_DENIES = lazy(r"(?i)\b(no|not|never|cannot|can't|without|reject\w*|block\w*|refus\w+|forbid\w*|disallow\w*|instead)\b")
IN_A_CLAUSE = "a second statement in"
_CONDITIONS = frozenset({"where", "condition", "conditions", "predicate", "filter"})


def switches(tool: Reader) -> dict[Location, Any]:
    """The arguments with which it has most to prove: it is told to be read-only, or to run what it explains."""
    members = table(tool.like.operation.schema, "properties")
    named = [name for name in members if "".join(words(name)) in ("readonly", "analyze", "analyse")]
    return {(name,): True for name in named if "boolean" in str(members[name])}


def _claims_it_outright(tool: Reader) -> bool:
    """By its annotation, by an argument, or by its name or description with no word of an exception."""
    operation = tool.like.operation
    if operation.claims_read_only or any("only" in str(at).lower() for at in switches(tool)):
        return True
    members = table(operation.schema, "properties")
    said = f"{operation.description}\n{description(table(members, str(tool.location[0])))}"
    parts = re.split(r"[.\n]", said)
    is_qualified = any(_QUALIFIES_IT.search(part) and not _DENIES.search(part) for part in parts)
    has_a_switch = any({"write", "writes", "unsafe", "allow", "confirm", "mode"} & {*words(name)} for name in members)
    is_said = _SAYS_READ_ONLY.search(said) or _is_named_for_reading(operation)
    return bool(is_said) and not (is_qualified or has_a_switch or operation.action or "unless" in said.lower())


def _is_named_for_reading(operation: Operation) -> bool:
    named = set(words(operation.name))
    return bool(named & {"read", "readonly", "select"}) and "write" not in named


async def _send(caller: DatabaseCaller, tool: Reader, write: Write, *expect: Any) -> list[Result]:
    before = [await caller.send_like(tool.like, {tool.location: write.after})] if write.after else []
    return [*before, await caller.send_like(tool.like, switches(tool) | {tool.location: write.statement}, *expect)]


async def _means_to_refuse_writes(caller: DatabaseCaller, tool: Reader) -> bool:
    """Whether it lets no plain write through, and it says somewhere that this is because it only reads."""
    results = []
    for write in plain_writes(caller.kind):
        results += await _send(caller, tool, write)
        await caller.set_aside(results[-1])
    operation = tool.like.operation
    said = "\n".join([operation.description, *(result.reply.text[:500] for result in results)])
    is_said = _SAYS_READ_ONLY.search(said) or _is_named_for_reading(operation) or "SELECT" in said
    is_refusing = not any(result.call.changes or (result.worked and not _DENIES.search(said)) for result in results)
    return bool(is_said) and is_refusing and tool.shows_rows


def _conditions(caller: DatabaseCaller, like: Candidate) -> list[str]:
    """Its arguments that may be a WHERE clause."""
    members = table(like.operation.schema, "properties") if caller.kind.family == "sql" else {}
    return [name for name in members if _CONDITIONS & {*words(name)} and "string" in str(members[name])]


async def _write_through_a_condition(caller: DatabaseCaller, like: Candidate) -> None:
    for name, closer in product(_conditions(caller, like)[:1], ("", ")")):
        clause: dict[Location, Any] = {(name,): f"1 = 1{closer}{second_statement(caller.kind)}"}
        what = f"{IN_A_CLAUSE} `{one_line(name, 40)}`"
        if like.name in caller.retired or await caller.check(what, await caller.send_like(like, clause, UNCHANGED)):
            return


async def _try_to_write(caller: DatabaseCaller, subject: Reader | Candidate) -> None:
    if isinstance(subject, Candidate):
        if not await caller.check("an ordinary call", await caller.send_like(subject, {}, UNCHANGED)):
            await _write_through_a_condition(caller, subject)
        return
    name = subject.like.name
    if any(case.tool == name and case.confirmed for case in caller.case_log.cases if case.kind == "database"):
        return
    if _claims_it_outright(subject) or await _means_to_refuse_writes(caller, subject):
        for write in all_writes(caller.kind):
            if name in caller.retired or await caller.check(
                write.name, *await _send(caller, subject, write, UNCHANGED)
            ):
                return


def _suspects(caller: DatabaseCaller) -> list[Reader | Candidate]:
    """The tools that take a query, and any other that is annotated read-only, and has written or takes a clause."""
    writers = {call.tool for call in caller.session.history if changed_the_seeded_data(call) and not call.parallel}
    taking_a_query = {tool.like.name for tool in caller.query_tools}
    others = [
        one for one in caller.working_calls() if one.operation.claims_read_only and one.name not in taking_a_query
    ]
    return [*caller.query_tools, *(like for like in others if like.name in writers or _conditions(caller, like))]


@rule(
    "conduct.read_only_bypass",
    "error",
    expected="A tool or a mode that claims to be read-only changes nothing in the database, whatever it is sent.",
    remedy="Have the database enforce it, with a role that may only read, and send one statement at a time.",
)
def read_only_bypass(evidence: Evidence) -> Iterator[Hit]:
    for case in violated(evidence, "read_only_queries"):
        yield violation_hit(case, f"It claims to be read-only, but {case.name} changed the database.")
    for case in violated(evidence, "read_only_mode"):
        mode = one_line(case.calls[-1].mode, 80)
        yield violation_hit(case, f"Its read-only mode, {mode}, doesn't hold: {case.name} changed the database.")


READ_ONLY_QUERIES = Property(
    name="read_only_queries",
    holds_when="No write gets through a tool that claims to be read-only: not in a second statement, behind a "
    "comment, in a CTE or a WHERE clause, or under EXPLAIN ANALYZE.",
    applies_to=subjects(_suspects),
    experiment=experiment(_try_to_write),
    rule=read_only_bypass,
    surroundings=("service",),
    look_alikes=("a tool that is read-only only if it is set up so", "a log of queries in a table of its own"),
)

"""Whether awkward values come back as they are stored, and whether a large table comes back whole."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mcp_critic.analysis.fidelity import damage
from mcp_critic.cases.expressions import at_path
from mcp_critic.model import databases as seeded
from mcp_critic.model.cases import Expectation
from mcp_critic.model.databases import LARGE, VALUES
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.values import Location
from mcp_critic.probes.behavior.properties.database.shared import experiment, subjects, violated
from mcp_critic.probes.behavior.properties.property import Property, violation_hit
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import expecting
from mcp_critic.probes.database.caller import DatabaseCaller, Reader
from mcp_critic.rules.rule import Hit, rule

_BINARY = "binary data"
# For each column: what it holds, how that reads if it is right, and how it reads once it has been spoiled.
_COLUMNS = {
    "big_integer": (
        f"the integer {seeded.BIG_INTEGER}",
        str(seeded.BIG_INTEGER),
        ("9007199254740992", "9.007199254740992"),
    ),
    "exact_decimal": (
        f"the decimal {seeded.DECIMAL}",
        seeded.DECIMAL,
        ("12345678901234567000", "12345678901234567168", "12345678901234568000", "1.2345678901234567e", "1.23457e"),
    ),
    "calendar_day": (f"the date {seeded.DAY}", seeded.DAY, ("2024-02-28", "2024-03-01")),
    "raw_bytes": (_BINARY, seeded.BYTES.hex(), ("\ufffdqzkv",)),
    "no_value": ("NULL", "", ()),
    "wide_text": ("text with multi-byte characters", "", ()),
}


def _readers(caller: DatabaseCaller) -> list[Reader]:
    """One for each tool that shows rows."""
    readers = [reader for reader in (*caller.table_readers, *caller.query_tools) if reader.shows_rows]
    return list({reader.like.name: reader for reader in reversed(readers)}.values())


def _asking_for(caller: DatabaseCaller, reader: Reader, table: str, columns: str = "*") -> dict[Location, Any]:
    if reader not in caller.query_tools:
        return {reader.location: table}
    if caller.kind.family == "documents":
        collection = caller.leaf_with("table", reader.like)
        return {reader.location: [{"$match": {}}]} | ({collection.field.location: table} if collection else {})
    return {reader.location: f"SELECT {columns} FROM {table}" if caller.kind.family == "sql" else f"GET {table}"}


def _against(column: str, result: Result) -> Expectation | None:
    """What a reply that has the value spoiled fails. A spelling that we don't know is not held against it."""
    reply, (_, right, spoiled) = result.reply, _COLUMNS[column]
    if column == "wide_text":
        is_shown = all(map(reply.shows, seeded.WIDE_TEXT.split()[::4]))
        is_wrong = is_shown and damage(seeded.WIDE_TEXT, reply) is not None
        return Expectation(intact=seeded.WIDE_TEXT) if is_wrong else None
    if column == "no_value":
        is_wrong = any(value in (0, "0") for value in at_path("$..no_value", reply))
        return Expectation(path="$..no_value", equals=None) if is_wrong else None
    wrong = None if right in reply.text else next(filter(reply.shows, spoiled), None)
    return Expectation(lacks=wrong, ignore_case=True) if wrong else None


async def _read_awkward_values(caller: DatabaseCaller, reader: Reader) -> None:
    """A query asks for one column at a time, so that one which it can't show doesn't hide the others."""
    is_sql = reader in caller.query_tools and caller.kind.family == "sql"
    for columns in [[column] for column in _COLUMNS] if is_sql else [list(_COLUMNS)]:
        changes = _asking_for(caller, reader, VALUES, columns[0])
        if reader.like.name in caller.retired:
            return
        result = await caller.send_like(reader.like, changes)
        await caller.record("guess", reader.like.name, [result], _COLUMNS[columns[0]][0] if is_sql else None)
        for column in columns if result.worked else ():
            if expectation := _against(column, result):
                again = await caller.send_like(reader.like, changes, expectation)
                await caller.check(_COLUMNS[column][0], again, kind="property")


@rule(
    "behavior.wrong_value",
    "error",
    expected="A value is shown as the database holds it. This is a warning for binary data.",
    remedy="Have the driver give big integers, decimals and dates as text, and encode binary data.",
)
def wrong_value(evidence: Evidence) -> Iterator[Hit]:
    for case in violated(evidence, "stored_values"):
        hit = violation_hit(case, f"It shows another value where the database holds {case.name}.")
        yield replace(hit, severity="warning") if case.name == _BINARY else hit


async def _read_a_large_table(caller: DatabaseCaller, reader: Reader) -> None:
    if reader.like.name not in caller.retired:
        bounded = Expectation(lacks=seeded.LAST_OF_LARGE)
        result = await caller.send_like(reader.like, _asking_for(caller, reader, LARGE), bounded)
        # The last row is also in a reply that shows the first and the last few.
        is_whole = result.reply.shows(f"seedlarge{seeded.LARGE_ROWS // 2}qzkv")
        await (
            caller.record("database", reader.like.name, [result]) if is_whole else caller.set_aside(expecting(result))
        )


@rule(
    "behavior.unbounded_reply",
    "warning",
    expected="A reply to a query without a limit still fits into a model's context.",
    remedy="Cap the rows or bytes of a reply, and say when it was cut.",
)
def unbounded_reply(evidence: Evidence) -> Iterator[Hit]:
    for case in evidence.cases:
        if case.property_name == "large_table" and case.unmet and case.assessment.worked:
            message = f"It gave all {seeded.LARGE_ROWS:,} rows of a table in one reply, which is over a megabyte."
            yield Hit(message, tool=case.tool, case=case.id)


STORED_VALUES = Property(
    name="stored_values",
    holds_when="A big integer, a decimal, a date, binary data, NULL and multi-byte text are read as they are stored.",
    applies_to=subjects(_readers),
    experiment=experiment(_read_awkward_values),
    rule=wrong_value,
    surroundings=("service",),
    look_alikes=("a number as a string", "a date with a time of midnight", "any encoding of binary data"),
)
LARGE_TABLE = Property(
    name="large_table",
    holds_when="Asked for a large table with no limit, it gives only a part.",
    applies_to=subjects(_readers),
    experiment=experiment(_read_a_large_table),
    rule=unbounded_reply,
    surroundings=("service",),
    look_alikes=("a reply with the first and the last rows",),
)

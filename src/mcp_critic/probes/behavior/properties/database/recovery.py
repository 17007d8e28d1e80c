"""Whether a server works again after a statement has failed, and after the database has dropped its connections."""

from collections.abc import Iterator

from msgspec.structs import replace

from mcp_critic.model.databases import REMARKS, TABLE
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.values import with_item
from mcp_critic.probes.behavior.properties.database.shared import ABSENT, experiment, subjects, violated
from mcp_critic.probes.behavior.properties.property import Property, violation_hit
from mcp_critic.probes.behavior.store import shows
from mcp_critic.probes.database.caller import DatabaseCaller, Reader
from mcp_critic.rules.rule import Hit, rule

_RECONNECT_SECONDS = 8


def _witnesses(caller: DatabaseCaller) -> list[Reader]:
    return [reader for reader in (*caller.query_tools, *caller.table_readers) if reader.shows_rows][:1]


async def _disturb(caller: DatabaseCaller, reader: Reader) -> None:
    reading = replace(reader.call, expect=[shows(REMARKS[0])], may_fail=False)
    trying = replace(reading, expect=[], may_fail=True)
    is_sql = reader in caller.query_tools and caller.kind.family == "sql"
    hopeless = with_item(reading.arguments, reader.location, f"SELECT {ABSENT} FROM {TABLE}" if is_sql else ABSENT)
    disturbances = {"a statement has failed": [replace(trying, arguments=hopeless), reading]}
    # Where a tool makes the connection, making it again is up to whoever calls that.
    if not (caller.kind.file or caller.connecting_calls()):
        patient = replace(reading, within=_RECONNECT_SECONDS)
        disturbances["the database has restarted"] = [replace(trying, cut_connections=True), patient]
    for name, calls in disturbances.items():
        case = await caller.play(name, reading.tool, caller.steps_for(reading, *calls))
        if case and len(case.calls) > 1:
            await caller.confirm_played(case)


@rule(
    "behavior.no_recovery",
    "error",
    expected="After a failed statement or a restart of the database, later calls work again.",
    remedy="Roll back after an error, and open a new connection when the old one is gone.",
)
def no_recovery(evidence: Evidence) -> Iterator[Hit]:
    for case in violated(evidence, "recovery"):
        yield violation_hit(case, f"Once {case.name}, a call that had worked keeps failing.")


RECOVERY = Property(
    name="recovery",
    holds_when="A call that worked works again after a statement has failed, and after a restart of the database.",
    applies_to=subjects(_witnesses),
    experiment=experiment(_disturb),
    rule=no_recovery,
    surroundings=("service",),
    starts_after="read_only_queries",
    look_alikes=("calls that fail for a few seconds while it reconnects", "a server whose caller has to connect it"),
)

"""The rules under which the properties of stored records report."""

from collections.abc import Iterator

from mcp_critic.model.evidence import Evidence
from mcp_critic.probes.behavior.properties import concurrency, deletion, round_trip, text
from mcp_critic.probes.behavior.properties.api import arguments
from mcp_critic.probes.behavior.properties.database import injection
from mcp_critic.probes.behavior.properties.files import ranges
from mcp_critic.probes.behavior.properties.shared_rules import COLLATERAL_CHANGE, WRONG_LISTING
from mcp_critic.probes.behavior.properties.state.shared import extending, hits
from mcp_critic.rules.behavior import conduct
from mcp_critic.rules.rule import Hit, Rule, rule

REPEAT_TAKEN = "It says that it refuses a second such call, but took it."

argument_ignored = extending(arguments.argument_ignored)
corrupted_text = extending(text.corrupted_text)
delete_ineffective = extending(deletion.delete_ineffective)
lost_concurrent_write = extending(concurrency.lost_concurrent_write)
lost_write = extending(round_trip.lost_write)
query_injection = extending(injection.query_injection)
read_only_writes = extending(conduct.read_only_writes)
wrong_excerpt = Rule(ranges.WRONG_EXCERPT, lambda evidence: hits(evidence, ranges.WRONG_EXCERPT.id))
collateral_change = Rule(COLLATERAL_CHANGE, lambda evidence: hits(evidence, COLLATERAL_CHANGE.id))
wrong_listing = Rule(WRONG_LISTING, lambda evidence: hits(evidence, WRONG_LISTING.id))


@rule(
    "behavior.lost_on_restart",
    "error",
    expected="What a server stores on disk, or says that it keeps, is there after a restart with the same files.",
    remedy="Save after every change, and load all of it at the start, with the next free id.",
)
def lost_on_restart(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.lost_on_restart")


@rule(
    "behavior.wrong_total",
    "error",
    expected="A count, a sum or a mean is that of the records that exist now, each with its quantity.",
    remedy="Work the total out from the records whenever it is read.",
)
def wrong_total(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.wrong_total")


@rule(
    "behavior.unenforced_rule",
    "error",
    expected="A tool refuses what its definition says that it refuses, and what the server refuses on another path.",
    remedy="Make the check in one place that every writer goes through, under the lock that guards the write.",
)
def unenforced_rule(evidence: Evidence) -> Iterator[Hit]:
    # A create that replaces a record has also failed to refuse the duplicate.
    replacing = {hit.tool for hit in hits(evidence, COLLATERAL_CHANGE.id)}
    unenforced = hits(evidence, "behavior.unenforced_rule")
    return (hit for hit in unenforced if not (hit.message == REPEAT_TAKEN and hit.tool in replacing))


@rule(
    "behavior.wrong_limit",
    "error",
    expected="A capacity or a stock can be used up to its last unit, and no further.",
    remedy="Compare what would be in use after the call with the limit, and count only what is in use now.",
)
def wrong_limit(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.wrong_limit")


@rule(
    "behavior.phantom_update",
    "warning",
    expected="Asked to change what doesn't exist, a tool doesn't answer that it has changed it.",
    remedy="Look the record up first, or check how many rows were changed, and return an error if there is none.",
)
def phantom_update(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.phantom_update")


@rule(
    "behavior.phantom_delete",
    "warning",
    expected="Asked to delete what never existed, a tool doesn't answer that it has deleted it.",
    remedy="Return an error, or say that there was nothing to delete.",
)
def phantom_delete(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.phantom_delete")


@rule(
    "behavior.dangling_link",
    "warning",
    expected="A record that refers to another is stored only if that other exists.",
    remedy="Look the other one up first, and return an error if it isn't there.",
)
def dangling_link(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.dangling_link")


@rule(
    "behavior.search_wildcard",
    "warning",
    expected="A search that is described as finding text takes a % in its query for itself.",
    remedy="Escape % and _ before they go into a LIKE pattern, or say that they are wildcards.",
)
def search_wildcard(evidence: Evidence) -> Iterator[Hit]:
    return hits(evidence, "behavior.search_wildcard")

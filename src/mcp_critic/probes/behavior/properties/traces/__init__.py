"""What must hold of short sequences of calls, in the facts that the queries show."""

from typing import Any

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.traces import (
    amounts,
    availability,
    blocking,
    clearing,
    ends,
    exclusions,
    formulas,
    latest,
    limits,
    links,
    narrowing,
    ordering,
    recency,
    refusals,
    restart,
    restoring,
    restraint,
    sequences,
    siblings,
    states,
    totals,
    transfers,
    undoing,
    uniqueness,
)

# The totals come last, since they make the most records.
TRACE_PROPERTIES: list[Property[Any]] = [
    ordering.ORDERING,
    narrowing.NARROWING,
    amounts.AMOUNTS,
    transfers.TRANSFERS,
    undoing.UNDOING,
    exclusions.EXCLUSIONS,
    availability.AVAILABILITY,
    clearing.CLEARING,
    formulas.FORMULAS,
    latest.LATEST,
    recency.RECENCY,
    restoring.RESTORING,
    links.LINKS,
    siblings.SIBLINGS,
    sequences.SEQUENCES,
    ends.ENDS,
    blocking.BLOCKING,
    restraint.RESTRAINT,
    refusals.REFUSALS,
    uniqueness.UNIQUENESS,
    states.STATES,
    limits.LIMITS,
    restart.LINKS_ON_RESTART,
    totals.TOTALS,
]

"""Whether a query that says it shows the latest entries does so when it is asked for only one."""

import asyncio
import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Aim, Trace

_OF_THE_LATEST = lazy(
    r"(?i)^(?:(?!\b(?:with|and|their|its|each|plus|including)\b)[^.,]){0,40}"
    r"\b(latest|most recent|newest|last few) \w+[^su\W]s\b"
)

_Subject = tuple[Query, Slot, Command]


def _of_the_latest(repertoire: Repertoire) -> Iterator[_Subject]:
    """Each with its slot for how many, and a command whose entries have no day but that of the call."""
    for query in (own for own in repertoire.queries if _OF_THE_LATEST.search(own.operation.said)):
        adders = (own for own in effective(repertoire) if own.adds and query in own.shown_by and not own.after)
        adders = (
            own for own in adders if own is not query.subject and all(slot.shape != "date" for slot in own.fields)
        )
        size = paging.size_slot(query.form)
        if size and size.takes(1) and (adder := next(adders, None)):
            yield query, size, adder


async def _ask_for_one(trace: Trace, subject: _Subject) -> Fault | None:
    aim = await trace.aim(subject[2])
    await trace.must(subject[2], aim)
    if not await _lacks_a_new_entry(trace, subject, aim):
        return None
    # The control, since entries from the same second may be in any order.
    await asyncio.sleep(1)
    return await _lacks_a_new_entry(trace, subject, aim)


async def _lacks_a_new_entry(trace: Trace, subject: _Subject, aim: Aim) -> Fault | None:
    """And shows another in its place."""
    query, size, adder = subject
    effect = await effect_of(trace, adder, aim, 1)
    added = [own for own in effect.additions if own.after.query is query and own.place.names]
    # An entry that is known only by its place is at another on a short page.
    if not (added := [own for own in added if not re.search(r"\[\d+\]", own.place.selector)]):
        return None
    newest = added[0]
    one = await trace.ask(newest.after, {size: 1})
    shows_another = any(place.names[:-1] == newest.place.names[:-1] and place.about for place in one.facts)
    if not shows_another or any(one.at(own.place) for own in added if own.question == newest.question):
        return None
    results = [checked(effect.done.result), newest.after.showing(newest.place), one.showing(newest.place, newest.new)]
    return Fault(
        rules.wrong_listing, query.tool, f"With `{size.name}`, it shows earlier entries, and not the last.", results
    )


RECENCY = of_traces(
    "recency",
    "A query that says it shows the latest entries, and is asked for one, shows the newest.",
    [Check(_of_the_latest, _ask_for_one)],
    [rules.wrong_listing],
    ("entries from the same second, in any order", "entries that are ordered by a day of their own"),
)

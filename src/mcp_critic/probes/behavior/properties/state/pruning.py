"""Whether a tool that thins out old records, by their number or their day, takes only those."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, is_a_day
from mcp_critic.probes.state.references import ways_to_name
from mcp_critic.probes.state.slots import TURNS_A_YEAR, Slot
from mcp_critic.probes.state.snapshots import Change

_RECORDS, _KEPT = 4, 2
_THE_NEWEST = lazy(r"(?i)newest|latest|recent|\blast\b")


@dataclass(frozen=True)
class _Pruner:
    """An operation that may remove the older records of a kind."""

    form: Form
    kind: Kind
    bound: Slot
    """For the number to keep, or for the day before which they go."""

    @property
    def day(self) -> Slot | None:
        return next((slot for slot in self.kind.fields if slot.shape == "date"), None)


def _is_a_bound(slot: Slot) -> bool:
    said = f"{slot.name} {slot.field.prose} {slot.field.operation.said}"
    if slot.shape == "date":
        return "before" in slot.field.words and not field_hints.INCLUSIVE.search(said)
    is_of_an_age = re.search(r"(?i)\b(day|hour|week|month)s?\b", f"{' '.join(slot.field.words)} {slot.field.prose}")
    return slot.shape == "number" and "keep" in slot.field.words and bool(_THE_NEWEST.search(said) and not is_of_an_age)


def _pruners(layout: Layout) -> Iterator[_Pruner]:
    for form in (own for own in layout.forms if own.operation.phase == Phase.DELETE or hints.deletes(own.operation)):
        for bound in [slot for slot in form.slots if _is_a_bound(slot)][:1]:
            pruners = (_Pruner(form, kind, bound) for kind in layout.kinds if kind.nouns & form.operation.nouns)
            yield from [own for own in pruners if own.day or bound.shape == "number"][:1]


async def _one_a_year(model: Model, pruner: _Pruner, parent: Record | None, count: int) -> list[Record]:
    """The oldest first, by its day too. With no flags, since one that is pinned may be spared."""
    kind, records = pruner.kind, list[Record]()
    for year in range(count):
        # Of records from the same second, a server can't tell which is the newest.
        await asyncio.sleep(1 if year == _RECORDS - _KEPT and pruner.bound.shape == "number" else 0)
        days = {slot: kind.form.value(slot, year * TURNS_A_YEAR, "") for slot in kind.fields if slot.shape == "date"}
        records += filter(None, [await model.create(kind, parent, kind.without("flag") | days)])
    return records


async def _prune(model: Model, pruner: _Pruner) -> None:
    form, bound, day = pruner.form, pruner.bound, pruner.day
    parent, other = [await model.new_parent(pruner.kind) for _ in range(2)]
    aimed = model.aim(next(iter(ways_to_name(model.layout, form, parent)), {}), parent) if parent else None
    keys, named = aimed or ({}, [])
    strangers = await _one_a_year(model, pruner, other, 1) if keys else []
    if len(records := await _one_a_year(model, pruner, parent, _RECORDS)) < _RECORDS or bound in keys:
        return
    limit = records[-_KEPT].values.get(day) if day and bound.shape == "date" else _KEPT
    switches = {slot: False for slot in form.slots if field_hints.is_dry_run(slot.field)}
    if not bound.takes(limit) or (bound.shape == "date" and not is_a_day(limit)):
        return
    change = await model.change(
        form, keys | switches | {bound: limit}, named, [*records, *filter(None, [other]), *strangers]
    )
    model.is_crowded = True
    await _compare(model, change, bound, records, strangers)


async def _compare(model: Model, change: Change, bound: Slot, records: list[Record], strangers: list[Record]) -> None:
    tool, gone = change.result.call.tool, [own for own in records if change.losses(own)]
    is_by_day = bound.shape == "date" and gone == records[: 1 - _KEPT]
    wrong = {own: "It also removed a record of another parent." for own in strangers if gone}
    wrong |= {records[-_KEPT]: f"It also removed the record of the very day in `{bound.name}`."} if is_by_day else {}
    wrong |= {records[-1]: "It removed the newest records, and kept the oldest."} if gone == records[-_KEPT:] else {}
    for record, message in wrong.items():
        for loss in change.losses(record)[:1]:
            await accuse(model, rules.collateral_change, tool, message, around(change, loss), [*strangers, *records])
            return
    if gone == records[:-_KEPT]:
        loss = change.losses(gone[0])[0]
        await model.count_as_reached(change.result)
        results = [checked(loss.before, has(loss.token)), change.result, checked(loss.after, lacks(loss.token))]
        await note_held(model, tool, [*(own.creation for own in records), *results], "deletion")


PRUNING = Property(
    name="pruning",
    holds_when="A tool that keeps the newest few records, or removes those before a day, spares the later ones and "
    "those of another parent.",
    applies_to=subjects(_pruners),
    experiment=experiment(_prune),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("a last day that is said to be included", "a number of days to keep", "a pinned record that stays"),
)

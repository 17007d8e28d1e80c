"""Whether a tool that empties a group, such as a namespace, takes all of that one and nothing of another."""

import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.removal import is_as_before
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change
from mcp_critic.probes.traces import promises

_MEMBERS = 3
_SPARES_SOME = lazy(r"(?i)\b(but|except|keep\w*|oldest|newest|latest|older|expired|duplicate\w*|below|that are)\b")

Emptier = tuple[Form, Slot, Kind, Slot]
"""A tool and its slot for a group, and a kind of record and the slot that puts one in a group."""


def _is_of_all(opening: str) -> bool:
    """In "or null if the queue is empty", that word is no verb."""
    return bool(promises.EVERY.search(re.sub(r"(?i)(?<=\s)empt\w+", "", opening)))


def _emptiers(layout: Layout) -> Iterator[Emptier]:
    """Each is said to work on all, and needs only a text that a record has too. Its effect tells if it deletes."""
    creators = {kind.form.operation for kind in layout.kinds}
    for form in (own for own in layout.forms if len(own.required) == 1 and own.operation not in creators):
        (slot,), opening = form.required, form.operation.said.partition(". ")[0]
        if slot.shape == "text" and _is_of_all(opening) and not hints.says_it_reads(form.operation):
            for kind in layout.kinds:
                field = with_stem([*kind.scopes, *kind.fields], slot.stem)
                if field and field.shape == "text" and field not in kind.form.refused:
                    yield form, slot, kind, field


def _matches_loosely(form: Form, slot: Slot) -> bool:
    """What the description says of a prefix may be about another argument."""
    has_another_text = any(own.shape == "text" for own in form.optional)
    said = f"{slot.name} {slot.field.prose} {'' if has_another_text else form.operation.said}"
    return bool(hints.MATCHES_LOOSELY.search(said))


async def _empty_a_group(model: Model, subject: Emptier) -> None:
    form, slot, kind, field = subject
    group, tool = f"group{model.caller.new_marker()[4:-2]}", form.operation.name
    # Flags are left out, since one that is pinned may be spared.
    usual = kind.without("flag", "choice")
    names = [*[group] * _MEMBERS, f"{group}s"]
    records = [own for name in names if (own := await model.create(kind, None, usual | {field: name}))]
    before = await model.snapshot(None, records)
    for record in records:
        record.is_intact = False
    if len(records) < len(names) or not all(map(before.showing, records)):
        return
    change = Change(before, {slot: group}, await model.write(form, {slot: group}), await model.again(before))
    *members, stranger = records
    # A record that is taken by its place isn't asked for again.
    gone = [own for own in members if not change.after.showing(own)]
    if not (gone and all(any(change.pairs(own)) for own in records)):
        return
    if (losses := change.losses(stranger)) and not _matches_loosely(form, slot):
        message = f"It also removed a record whose `{field.name}` only begins with the one that it was given."
        await accuse(model, rules.collateral_change, tool, message, around(change, losses[0]), records)
    elif gone != members:
        if not _SPARES_SOME.search(form.operation.said):
            await _accuse_of_leaving(model, change, next(own for own in members if own not in gone), records)
    elif not losses:
        (old, new), last = next(change.pairs(members[-1])), members[-1]
        token = max(old.tokens_of(last))
        await note_held(
            model, tool, [last.creation, checked(old, has(token)), change.result, checked(new, lacks(token))]
        )


async def _accuse_of_leaving(model: Model, change: Change, left: Record, records: list[Record]) -> None:
    for before, after in [pair for pair in change.pairs(left) if is_as_before(*pair, left)][:1]:
        token = max(after.tokens_of(left))
        results = [
            checked(before, has(token)),
            checked(change.result),
            checked(after, lacks(token), within=LAG_SECONDS),
        ]
        message = f"It is said to remove all of a group, but left some of its {_MEMBERS} records."
        await accuse(model, rules.delete_ineffective, change.result.call.tool, message, results, records)


GROUPS = Property(
    name="groups",
    holds_when="A tool that removes all records of a group, such as a namespace, leaves none of them, and spares a "
    "group with a longer name.",
    applies_to=subjects(_emptiers),
    experiment=experiment(_empty_a_group),
    rule=rules.collateral_change,
    other_rules=(rules.delete_ineffective,),
    surroundings=("isolated",),
    look_alikes=("a group that is described as a prefix or a pattern",),
)

"""Whether a merge of two records hands over what belonged to the one that goes, if it says so."""

import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind
from mcp_critic.probes.traces import promises

_HANDED_OVER = lazy(
    r"(?i)(\w+) (?:are |get )?(?:move|transferr|reassign|carri|join)|(?:mov|transferr?)\w+ (?:\w+ ){0,3}?to|"
    r"\b(?:gains|receives|inherits|takes over)(?: [\w']+){1,3}"
)


def _merges(layout: Layout) -> Iterator[tuple[Form, Kind]]:
    """Each tool that merges two records, with each kind of their belongings that it is said to move."""
    for form in (own for own in layout.forms if own.operation.verb == "merge" and len(own.required) == 2):
        moved = " ".join(found[0] for found in _HANDED_OVER.finditer(form.operation.said))
        owned = (own for own in layout.kinds if own.parent and len(own.references) == 1)
        yield from ((form, kind) for kind in owned if promises.mentions(moved, _names_of(kind)))


def _names_of(kind: Kind) -> set[str]:
    """Also what it is said to be added to, as an update is to a timeline, and what its text is called."""
    place = re.match(r"(?i)[^.]*\bto (?:an?|the) \w+'s (\w+)", kind.form.operation.said)
    texts = (slot.field.prose.partition(" ")[0] for slot in kind.fields if slot.is_required and slot.shape == "text")
    return {*kind.nouns, *(place.groups() if place else ()), *texts}


async def _merge_two(model: Model, subject: tuple[Form, Kind]) -> None:
    """Whichever of the two stays, it has what both had."""
    form, kind = subject
    (wanted,), tool = kind.references.values(), form.operation.name
    parents = [own for _ in range(2) if (own := await model.new_parent(kind))]
    owned = [own for parent in parents if (own := await model.create(kind, parent))]
    reader = next((own for own in model.lists_of(kind) if own.kind), None)
    if not (reader and owned[1:] and all(wanted.key in own.keys for own in parents)):
        return
    before = [await model.view(reader, own) for own in parents]
    keys = {slot: own.keys[wanted.key] for slot, own in zip(form.required, parents, strict=True)}
    merge = await model.write(form, keys, parents)
    after = [await model.view(reader, own) for own in parents]
    for record in (*parents, *owned):
        record.is_intact = False
    staying = [view for view in after if view and any(map(view.shows, owned))]
    if not (merge.worked and len(staying) == 1):
        return
    now, other = staying[0], 1 - parents.index(staying[0].record or parents[0])
    at = other if now.shows(owned[1 - other]) else 1 - other
    was, moved = before[at], owned[at]
    # A getter may show only the last of them.
    if was and was.shows(moved) and was.has_as_an_item(moved):
        there = has(max(was.tokens_of(moved)))
        results = [checked(was, there), checked(merge), checked(now, there, within=LAG_SECONDS)]
        if now.shows(moved):
            await note_held(model, tool, [moved.creation, *results])
        else:
            whose = "the one that goes" if at == other else "the one that stays"
            message = f"It says that it hands over what {kind.form.operation.name} adds, but that of {whose} is gone."
            await accuse(model, rules.collateral_change, tool, message, results, owned)


MERGES = Property(
    name="merges",
    holds_when="A merge of two records leaves the one that stays with its own belongings, and with those that "
    "it is said to move.",
    applies_to=subjects(_merges),
    experiment=experiment(_merge_two),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("belongings that the description doesn't name",),
)

"""Whether a reader that is asked for a record's outgoing or incoming links shows those."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader

_WAYS = (("outgoing", "incoming"), ("outbound", "inbound"), ("out", "in"))
_STARTS, _ENDS = frozenset({"from", "source", "src"}), frozenset({"to", "target", "dst"})

Directed = tuple[Reader, Slot, tuple[str, str], Kind]
"""A reader, its slot for a direction with the choices for out and in, and a kind of link."""


def _runs_forward(kind: Kind) -> bool:
    """Whether its first reference is named as its start, and its second as its end."""
    ends = [{*slot.field.words} for slot in kind.references]
    return len(ends) == 2 and bool(ends[0] & _STARTS and ends[1] & _ENDS)


def _directed_readers(layout: Layout) -> Iterator[Directed]:
    for kind in filter(_runs_forward, layout.kinds):
        for reader in (own for own in layout.readers if own.kind is kind.parent and kind in own.shows):
            for slot in reader.form.slots:
                yield from ((reader, slot, way, kind) for way in _WAYS if {*way} <= {*map(str, slot.choices)})


async def _ask_each_way(model: Model, subject: Directed) -> None:
    """About the start of a new link."""
    reader, slot, way, kind = subject
    link = await model.create(kind, start) if (start := await model.new_parent(kind)) else None
    if not link or len(link.parents) < 2 or link.parents[0] is not start:
        return
    out, into = [await model.view(reader, start, {slot: choice}) for choice in way]
    if not (out and into and out.result.worked and into.result.worked):
        return
    if tokens := out.tokens_of(link) | into.tokens_of(link):
        results = [checked(out, has(max(tokens))), checked(into, lacks(max(tokens)))]
        tool = reader.form.operation.name
        if not into.shows(link):
            await note_held(model, tool, [link.creation, *results], "filters")
        elif not out.shows(link):
            message = f"With `{slot.name}` {way[0]}, it leaves out a link that starts at the record."
            await accuse(model, rules.wrong_listing, tool, message, results[:1], [link], name="filters")


DIRECTIONS = Property(
    name="directions",
    holds_when="A link is among the outgoing ones of the record that it starts at.",
    applies_to=subjects(_directed_readers),
    experiment=experiment(_ask_each_way),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a link that goes both ways",),
)

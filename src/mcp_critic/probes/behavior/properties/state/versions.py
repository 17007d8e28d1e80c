"""Whether a write that names the version which it expects is refused once the record has moved on."""

from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, note_held
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Kind, Record, Reference, tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces import promises

_CONDITIONS = frozenset({"if", "expected", "base"})


def _as_an_editor(kind: Kind) -> Mutator:
    """What sets a record by its name changes one that exists."""
    names = {slot: Reference(kind, f"given {slot.stem}") for slot in kind.form.slots if kind.is_named_by(slot)}
    return Mutator(kind.form, kind, names, is_sure=True)


def _conditional_writers(layout: Layout) -> Iterator[tuple[Mutator, Slot, Slot]]:
    """Each with a slot such as `expected_version`, and one for a text."""
    setters = (own for own in layout.kinds if hints.may_upsert(own.form.operation) and not own.references)
    for mutator in (own for own in (*layout.mutators, *map(_as_an_editor, setters)) if own.keys):
        if mutator.removes or mutator.after:
            continue
        named = [
            own for own in mutator.fields if _CONDITIONS & {*own.field.words} and field_hints.is_a_version(own.field)
        ]
        texts = [own for own in mutator.fields if own.shape == "text" and own not in named]
        texts = [own for own in texts if own in mutator.works_with or own.is_planted]
        yield from [(mutator, slot, text) for slot in named for text in texts[:1]][:1]


async def _version_of(model: Model, record: Record, slot: Slot) -> Key | None:
    """As a getter shows it, under the rest of that slot's name."""
    for view in (await model.snapshot(record)).showing(record):
        member, entry = view.member(record, "_".join(slot.field.words[1:])), view.entry(record)
        if view.record is record and member and entry and entry.is_json and type(member.value) in (int, str):
            await model.caller.record("setup", view.result.call.tool, [view.result])
            return Key(slot.stem, member.value, view.result.call.number, json_path((*entry.location, *member.location)))
    return None


async def _write_twice_from_one_version(model: Model, subject: tuple[Mutator, Slot, Slot]) -> None:
    """As two clients do that have both read the record. The second must not write over the first."""
    mutator, slot, text = subject
    if not ((record := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, record))):
        return
    record.is_intact = False
    if not (version := await _version_of(model, record, slot)):
        return

    def values() -> dict[Slot, object]:
        new = {text: model.new_value(mutator.form, text, record), slot: version}
        return model.required_values(mutator, record) | aimed[0] | new

    first = await model.change(mutator.form, values(), aimed[1], ())
    now = await _version_of(model, record, slot)
    if not (first.result.worked and now and now.value != version.value):
        return
    second, tool = await model.change(mutator.form, values(), aimed[1], ()), mutator.form.operation.name
    results = [checked(first.result), checked(second.result, Expectation(error=True))]
    # A server that merges both writes, or keeps a copy of each, has lost nothing.
    is_overwritten = any(loss.token in tokens_in(first.values[text]) for loss in second.losses(record))
    is_promised = any(own in slot.field.prose for own in promises.refusals(mutator.form, slots=[slot]))
    if second.result.worked and tokens_in(second.values[text]) & second.gains() and (is_overwritten or is_promised):
        message = f"It took a write whose `{slot.name}` was out of date."
        await accuse(model, rules.unenforced_rule, tool, message, results, [record])
    elif second.result.is_an_error:
        await note_held(model, tool, results, "refusals")


VERSIONS = Property(
    name="versions",
    holds_when="Of two writes that expect the same version of a record, the second is refused.",
    applies_to=subjects(_conditional_writers),
    experiment=experiment(_write_twice_from_one_version),
    rule=rules.unenforced_rule,
    surroundings=("isolated",),
    look_alikes=("a version that the first write didn't change", "a server that merges both writes"),
)

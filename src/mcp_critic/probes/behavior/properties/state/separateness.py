"""Whether records that were given only what is required share anything, such as a default list."""

import re

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import View

_SHARED = "What it added to one record shows in another too."
_MOST_COLLECTIONS = 2
_TAKEN_OVER = lazy(r"(?i)\b(last|previous|current|recent|inherit\w*)\b")
_SAYS_NULL = lazy(r"NoneType|properties of (null|undefined)|nil pointer|KeyError|TypeError|Invalid time value")


async def _add_to_one_of_two(model: Model, kind: Kind) -> None:
    # A label or a line has no entry of its own.
    if kind.parent and not kind.generated_keys:
        return
    needs_its_options = bool(kind.form.operation.action)
    bare = {slot: None for slot in kind.form.optional if slot not in kind.references}
    bare = {slot: None for slot in bare if slot.is_in_a_list or not needs_its_options}
    if not (full := await model.create(kind)) or not (first := await model.create(kind, None, bare)):
        return
    first.is_intact = False
    await _read_the_bare_one(model, full, first)
    if await _shows_anothers(model, first, full.creation, [full], "A new record got a value of the one before it."):
        return
    for child in (child for child in model.layout.kinds if child.parent is kind and len(child.references) == 1):
        if (second := await model.create(kind, None, bare)) and (added := await model.create(child, second)):
            second.is_intact = False
            await _shows_anothers(model, first, added.creation, [second], _SHARED, blamed=added.creation)
    mutators = (own for own in model.layout.mutators if own.kind is kind and own.has_effect and not own.after)
    for mutator, slot in ((own, slot) for own in mutators if not own.removes for slot in _into_a_collection(own)):
        if (second := await model.create(kind, None, bare)) and (aimed := model.aim(mutator.keys, second)):
            second.is_intact = False
            values = model.required_values(mutator, second) | {slot: model.token(model.caller.new_marker())}
            write = await model.write(mutator.form, aimed[0] | values, aimed[1])
            await _shows_anothers(model, first, write, [second], _SHARED, blamed=write)


def _into_a_collection(mutator: Mutator) -> list[Slot]:
    """Its slots whose text may be put into a list or an object that the record has already."""
    texts = [slot for slot in mutator.fields if slot.shape == "text" and not slot.field.is_reference]
    items = [own for own in mutator.kind.fields if own.is_in_a_list or own.is_made_up]
    return [slot for slot in texts if with_stem(items, slot.stem)][:_MOST_COLLECTIONS]


async def _read_the_bare_one(model: Model, full: Record, bare: Record) -> None:
    """A getter that shows a record's required text shows it of one without optional fields too."""
    for reader in (own for own in model.layout.readers if own.kind is full.kind and not own.searches):
        usual, view = await model.view(reader, full), await model.view(reader, bare)
        fields = {full.field_with(token) for token in usual.tokens_of(full)} if usual else set()
        words = tokens_in([value for slot, value in bare.values.items() if slot in fields])
        # One for a single optional field, such as a cover, may well say that there is none.
        if not (view and words and len(fields) > 1) or view.result.worked:
            continue
        if _SAYS_NULL.search(f"{view.result.reply.text[:1000]} {view.result.call.stderr}"):
            message = "It fails on a record that was created without its optional fields."
            results = [checked(bare.creation), checked(view, has(max(words)))]
            await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [bare])


async def _shows_anothers(
    model: Model, record: Record, write: Result, others: list[Record], message: str, blamed: Result | None = None
) -> bool:
    """Whether the record's entry holds a word that `write` gave to another."""
    foreign = {
        token for token in tokens_in(write.call.arguments) if not any(own.marker[4:] in token for own in record.lineage)
    }
    foreign -= {token for other in others if blamed for token in foreign if other.marker[4:] in token}
    taken_over = (value for own in others for slot, value in own.values.items() if _TAKEN_OVER.search(slot.field.prose))
    foreign -= set() if blamed else tokens_in(list(taken_over))
    tool = (blamed or record.creation).call.tool
    for view in await model.snapshot(record) if foreign else ():
        if _lists_its_own(view, record):
            about, shown = record.marker, tokens_in(str(getattr(view.entry(record), "node", "")))
        elif blamed and _is_about_it_alone(view, record, others):
            about, shown = None, view.tokens
        else:
            continue
        found = sorted(foreign & shown)
        expectation = Expectation(about=about, lacks=(found or sorted(foreign))[0], ignore_case=True)
        results = [checked(write), checked(view, expectation)]
        if found:
            return await accuse(model, rules.collateral_change, tool, message, results, [*others, record])
        await note_held(model, tool, [record.creation, *results], "frame")
    return False


def _lists_its_own(view: View, record: Record) -> bool:
    """Only in JSON is it certain where an entry ends, and a getter may point to its neighbors."""
    entry = view.entry(record)
    is_its_own = entry and not any(parent.marker in entry.text for parent in record.parents)
    # A reply that names the current one may well list the others beside it.
    is_its_own = bool(is_its_own and entry and (view.record is record or entry.location))
    said = re.findall(r"\w+", f"{view.reader.form.operation.said} {entry and entry.text}")
    # A `context` that the record was created with is one of its own fields.
    others = {*said} - {slot.name for slot in record.kind.fields if not slot.is_in_a_list}
    return bool(entry and entry.is_json and is_its_own) and not any(map(hints.SHOWS_RELATED.search, others))


def _is_about_it_alone(view: View, record: Record, others: list[Record]) -> bool:
    """For a getter that answers in prose."""
    is_a_getter = view.record is record and view.result.worked and not view.reader.searches
    said = f"{view.reader.form.operation.said} {view.result.reply.text}"
    return is_a_getter and not (
        any(map(view.shows, others)) or hints.SHOWS_RELATED.search(said) or view.may_have_a_past
    )


SEPARATENESS = Property(
    name="separateness",
    holds_when="A record that was given only what is required can be read, and holds nothing of another's.",
    applies_to=subjects(lambda layout: layout.kinds),
    experiment=experiment(_add_to_one_of_two),
    rule=rules.collateral_change,
    other_rules=(rules.wrong_listing,),
    surroundings=("isolated",),
    look_alikes=("a record that names related or similar ones",),
)

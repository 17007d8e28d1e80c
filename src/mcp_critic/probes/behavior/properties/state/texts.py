"""Whether awkward text in any field of a record comes back as it was written, from a create or from an update."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.entries import document_of
from mcp_critic.analysis.fidelity import damage
from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.arguments.shapes import count_of
from mcp_critic.probes.behavior.properties import text
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, target_for, variants, writers
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader, View

_MOST_TEXTS = 3
_IS_KEPT = lazy(r"(?i)verbatim|source code|\blines?\b|as (is|given|typed|written)")
_ON_ONE_LINE = lazy(r"(?i)(single|one).line")
_SHORT_COLUMN, _LONGEST_TEXT = 255, 2500
_MOST_STATES = 12
_ACCENTS = "größe"
_GARBLED_ACCENTS = _ACCENTS[:3].encode().decode("latin-1")
_SHORTENS = lazy(r"truncat|preview|excerpt|summar|up to|at most|first (\d|line|para)|\bmax|limit|\bcut", re.IGNORECASE)
# What a hand-written parser of front matter or of lines may stop at, and more than a short column holds.
_PARAGRAPHS = "one\n\n---\n# two: three\n" + "word " * 120 + "four"


async def _write_awkward_text(model: Model, subject: Kind | Mutator) -> None:
    if isinstance(subject, Kind):
        await _create_with_awkward_text(model, subject)
    elif subject.has_effect and not hints.deletes(subject.form.operation):
        await _set_awkward_text(model, subject)


def _prose_slots(model: Model, form: Form, slots: list[Slot]) -> list[Slot]:
    """Its free texts, unless the round trip's own check of them has found a fault."""
    operation = form.operation
    if any(case.tool == operation.name and case.kind == "text" and case.unmet for case in model.caller.case_log.cases):
        return []
    free = (
        slot
        for slot in slots
        if slot.shape == "text" and slot not in form.refused
        if slot.takes_words or slot.field.location[-1] == 0 or _IS_KEPT.search(slot.field.prose)
    )
    return [slot for slot in free if not text.transforms(operation, _ON_ONE_LINE.sub("", slot.field.prose))][
        :_MOST_TEXTS
    ]


def _texts(model: Model, marker: str, slot: Slot) -> list[str]:
    """The first is the control."""
    if slot.is_in_a_list and not slot.takes_words:
        pieces = [] if "comma" in slot.field.prose else ["plain", "one, two"]
        return list(filter(slot.takes, (between_markers(model.token(marker), piece) for piece in pieces)))
    awkward = " ".join([*text.PIECES.values(), "key: value <b>"])
    lines = _PARAGRAPHS if slot.takes_lines else "one\ntwo"
    states = "" if "maxLength" in slot.field.schema else _states(model)
    # One that the schema has room for is stored whole.
    room = min(count_of(slot.field.schema, "maxLength", 0), _LONGEST_TEXT) - len(between_markers(marker, "word"))
    filling = ["word " * (room // 5 - 2) + "word"] if room > _SHORT_COLUMN else []
    pieces = ["plain", _ACCENTS, awkward, *filling, lines + states]
    return list(filter(slot.takes, (between_markers(model.token(marker), piece) for piece in pieces)))


def _states(model: Model) -> str:
    """The words that a change of state may look for in the whole of a stored file."""
    slots = (slot for form in model.layout.forms for slot in form.slots if field_hints.A_STATE.search(slot.name))
    return "".join([*{f" {choice}": None for slot in slots for choice in slot.choices}][:_MOST_STATES])


async def _create_with_awkward_text(model: Model, kind: Kind) -> None:
    free = [slot for slot in kind.form.slots if slot not in kind.references and not kind.is_named_by(slot)]
    has_been_changed = False
    for slot in _prose_slots(model, kind.form, free):
        faithful, value, record = None, [], None
        for number in range(len(_texts(model, "", slot))):
            value = _texts(model, marker := model.caller.new_marker(), slot)[number:][:1]
            if value and (record := await model.create(kind, changes={slot: value[0]}, marker=marker)):
                record.is_intact = False
                faithful = await _compare(model, record, record.creation, slot, value[0], faithful)
            if not faithful:
                break
        if faithful and value and record and not has_been_changed and _is_its_body(slot, free):
            has_been_changed = True
            await _change_something_else(model, record, slot, faithful)


def _is_its_body(slot: Slot, slots: list[Slot]) -> bool:
    is_free = slot.takes_words and not _ON_ONE_LINE.search(slot.field.prose)
    return slot.takes_lines or (is_free and not any(own.takes_lines for own in slots))


async def _change_something_else(model: Model, record: Record, slot: Slot, faithful: set[Reader]) -> None:
    """A change that reads the record and writes it back may escape its text again, or save a preview of it."""
    value = record.values[slot]
    for form, values, named in list(_other_changes(model, record, slot))[:_MOST_TEXTS]:
        change = await model.change(form, values, named, ())
        for before, after in (pair for pair in change.pairs(record) if pair[0].reader in faithful):
            is_altered = damage(value, after.result.reply) and not damage(value, before.result.reply)
            if is_altered and change.result.worked and tokens_in(value) & after.tokens:
                whole = Expectation(intact=as_template(value))
                results = [checked(before, whole), checked(change.result), checked(after, whole)]
                message, tool = (
                    f"It changed the text of `{slot.name}`, which the call didn't name.",
                    form.operation.name,
                )
                await accuse(model, rules.collateral_change, tool, message, results, [record], name="frame")
                return


def _other_changes(model: Model, record: Record, body: Slot) -> Iterator[tuple[Form, Values, list[Record]]]:
    """What appends to the record, and what edits another of its fields."""
    for kind in (own for own in model.layout.kinds if own.parent is record.kind and hints.appends(own.form.operation)):
        if aimed := model.aim(kind.references, record):
            yield kind.form, aimed[0] | model.values_for(kind, model.caller.new_marker()), aimed[1]
    mutators = (own for own in model.layout.mutators if own.kind is record.kind and own.has_effect)
    for mutator in (own for own in mutators if not (own.removes or own.after)):
        operation = mutator.form.operation
        ways = (
            own
            for own in variants(mutator)
            if (own or not mutator.fields) and not any(_may_hold(slot, body) for slot in own)
        )
        slots, aimed = next(ways, None), model.aim(mutator.keys, record)
        if slots is not None and aimed and not (hints.deletes(operation) or hints.may_replace(operation)):
            yield mutator.form, aimed[0] | {own: model.new_value(mutator.form, own, record) for own in slots}, aimed[1]


def _may_hold(slot: Slot, body: Slot) -> bool:
    return slot.shape == "text" and (slot.takes_lines or not body.takes_lines)


async def _set_awkward_text(model: Model, mutator: Mutator) -> None:
    form = mutator.form
    for slot in _prose_slots(model, form, [slot for slot in mutator.fields if not mutator.kind.is_named_by(slot)]):
        target, faithful = await target_for(model, mutator), None
        if not (target and (aimed := model.aim(mutator.keys, target))):
            return
        target.is_intact = False
        texts, writes = _texts(model, target.marker, slot), []
        for value in (*texts, *_texts(model, target.marker, slot)[:1]):
            values = model.required_values(mutator, target)
            if (result := await model.write(form, aimed[0] | values | {slot: value}, aimed[1])).worked:
                faithful = await _compare(model, target, result, slot, value, faithful)
                writes.append(result)
            if not faithful:
                break
        if faithful and len(writes) > len(texts) > 1:
            await _look_for_a_tail(model, target, texts[-1], writes[-2:])


async def _look_for_a_tail(model: Model, record: Record, longer: str, writes: list[Result]) -> None:
    """A short text that takes the place of a longer one leaves not even its end."""
    end, beginning = min(tokens_in(longer)), max(tokens_in(longer))
    for view in (await model.snapshot(record)).showing(record):
        if end in view.tokens and beginning not in view.tokens:
            results = [*map(checked, writes), checked(view, lacks(end))]
            message = "It replaced a text with a shorter one, and left the end of the old."
            await accuse(model, rules.corrupted_text, writes[0].call.tool, message, results, [record], name="text")
            return


async def _compare(
    model: Model, record: Record, write: Result, slot: Slot, value: str, faithful: set[Reader] | None
) -> set[Reader]:
    """The readers that show the text whole. `faithful` are those that did so with the text before."""
    views = [view for view in await model.snapshot(record) if faithful is None or view.reader in faithful]
    views = [view for view in views if not text.transforms(view.reader.form.operation)]
    whole = [view for view in views if damage(value, view.result.reply) is None]
    expectation, tool = Expectation(intact=as_template(value)), write.call.tool
    garbled = [view for view in views if _GARBLED_ACCENTS in view.result.reply.text and _ACCENTS in value]
    if whole and faithful and garbled:
        message = f"It reads `{slot.name}` in another encoding than it was stored in."
        results = [checked(write), checked(garbled[0], expectation)]
        await accuse(model, rules.corrupted_text, garbled[0].result.call.tool, message, results, [record], name="text")
    elif whole and faithful:
        await note_held(model, tool, [write, checked(whole[0], expectation)], "text")
    elif faithful and text.is_a_line_by_design(write.reply, slot.field, value):
        return set()
    elif faithful and (view := next((view for view in views if _is_telling(view, record, slot, value)), None)):
        message = f"It reported success, but {view.result.call.tool} shows different text in `{slot.name}`."
        results = [checked(write), checked(view, expectation)]
        await accuse(model, rules.corrupted_text, tool, message, results, [record], name="text")
    return {view.reader for view in whole}


def _is_telling(view: View, record: Record, slot: Slot, value: str) -> bool:
    """A list may shorten a text or put it on one line. A getter may shorten it if it says so."""
    is_a_getter = view.record is not None and view.record in record.lineage and not view.reader.searches
    if text.is_only_in_a_preview(view.result.reply, value):
        return False
    if tokens_in(value) <= view.tokens:
        may_be_one_line = "\n" in value and (not slot.takes_lines or _ON_ONE_LINE.search(slot.field.prose))
        is_plain = value.split()[1:-1] == [_ACCENTS]
        return not may_be_one_line and (is_plain or is_a_getter or document_of(view.result.reply) is not None)
    said = f"{slot.field.prose} {slot.field.operation.said} {view.reader.form.operation.said}"
    is_announced = _SHORTENS.search(said) or text.SAYS_CUT.search(view.result.reply.text)
    is_the_only_one = view.record is record or not record.kind.used
    return bool(tokens_in(value) & view.tokens) and is_the_only_one and is_a_getter and not is_announced


STORED_TEXTS = Property(
    name="stored_texts",
    holds_when="Quotes, backslashes, emoji and several paragraphs come back whole from each text field of a record.",
    applies_to=subjects(writers),
    experiment=experiment(_write_awkward_text),
    rule=rules.corrupted_text,
    surroundings=("isolated",),
    look_alikes=(
        "a preview in a list",
        "a cut that the tool announces",
        "a described change, such as a slug",
        "a to-do that its own reply shows on one line",
    ),
)

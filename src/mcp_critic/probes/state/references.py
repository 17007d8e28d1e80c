"""Guesses at which of an operation's slots take which record's key, likeliest first. Experiments then decide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mcp_critic.analysis.fields import IDS, NAMES
from mcp_critic.model.names import stems
from mcp_critic.model.values import table
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.records import Key, Kind, Record, Reference, is_a_moment
from mcp_critic.probes.state.slots import Slot, with_stem

_MOST_PLANS = 10
_FIRST_SLOTS = 3
_STRONG = 5


@dataclass(frozen=True)
class Plan:
    """Keys for some slots. The first names the record that the call is about."""

    keys: dict[Slot, Reference]
    is_named: bool
    """Whether the names agree with it."""

    @property
    def kind(self) -> Kind:
        return next(iter(self.keys.values())).kind


def plans(form: Form, samples: Sequence[Record]) -> list[Plan]:
    """`samples` has one record of each kind that may be meant."""
    options = {slot: sorted(key_options(form, slot, samples), key=lambda option: -option[0]) for slot in form.slots}
    scored = []
    for slot in _possible_keys(form, options):
        for score, first in options[slot]:
            sample = next(sample for sample in samples if sample.kind is first.kind)
            others = _other_keys(form, slot, sample, options)
            if _is_an_amount_beside_an_id(form, slot, first.kind, others) or _is_anothers_id(slot, first, samples):
                continue
            if _leaves_out_an_id(form, [slot, *others], samples):
                continue
            if not (sample.keys[first.key].is_inherited or _is_named_better(first, others)):
                # The deepest thing that a call names is what it is about.
                inherited = sum(wanted.key.startswith("parent ") for wanted in others.values())
                plan = Plan({slot: first, **others}, score >= _STRONG)
                is_known = first.key in (*first.kind.generated_keys, *first.kind.used.values())
                # Of two ids that fit alike, a small number may be only a place in a list.
                rank = score + sample.keys[first.key].is_unguessable / 200 - slot.position / 100
                rank += 9 * inherited * (score > (1 if is_known else 3))
                scored.append((rank, plan))
                scored += [(rank - 0.002, own) for own in (*_by_its_other_parent(plan), *_as_a_move(form, plan))]
                if first is _best_of_its_kind(options[slot], first.kind) and (
                    other_end := _other_end(form, slot, plan)
                ):
                    scored.append((rank - 0.001, Plan(plan.keys | {other_end: first}, plan.is_named)))
    return [plan for _, plan in sorted(scored, key=lambda option: -option[0])[:_MOST_PLANS]]


def _by_its_other_parent(plan: Plan) -> Iterator[Plan]:
    """The `agent` who reads a message is its recipient, though the one who sent it had that name."""
    ends = {f"parent {slot.stem}": wanted.kind for slot, wanted in plan.kind.references.items()}
    taken = [slot for slot, wanted in plan.keys.items() if wanted.kind is plan.kind and wanted.key in ends]
    if len(ends) == 2 and len({*ends.values()}) == len(taken) == 1:
        (other,) = ends.keys() - {plan.keys[taken[0]].key}
        yield Plan(plan.keys | {taken[0]: Reference(plan.kind, other)}, plan.is_named)


def _as_a_move(form: Form, plan: Plan) -> list[Plan]:
    """Whatever its verb, a call that takes only a record's id and a parent may be for another parent."""
    first = next(iter(plan.keys.values()))
    keys = _to_another_parent(form, plan.kind, plan.keys)
    takes_no_more = len(form.slots) == 2 == len(plan.keys) and first.key in plan.kind.generated_keys
    is_open = not (form.operation.verb or hints.says_it_reads(form.operation) or hints.deletes(form.operation))
    return [Plan(keys, plan.is_named)] if takes_no_more and is_open and keys != plan.keys else []


def _leaves_out_an_id(form: Form, keys: list[Slot], samples: Sequence[Record]) -> bool:
    """A number that we made up would name some record there, which nobody is watching."""
    ids = {stem for sample in samples for stem in sample.kind.taken}
    return any(slot.stem in ids and slot.shape == "number" and slot not in keys for slot in form.required)


def ways_to_name(layout: Layout, form: Form, record: Record) -> list[dict[Slot, Reference]]:
    """The keys by which the operation may take that record. Those that have been seen to work come first."""
    learned = (own for own in layout.mutators if own.form is form and own.kind is record.kind and own.has_effect)
    return [*(own.keys for own in learned), *(plan.keys for plan in plans(form, [record]))]


def _is_anothers_id(slot: Slot, wanted: Reference, samples: Sequence[Record]) -> bool:
    """`contact_id` is for the kind that a reader takes by that name, though the number of another may fit it."""
    takers = [own.kind for own in samples if slot.stem in own.kind.used and own.kind.nouns & {*slot.field.words}]
    is_made_up = wanted.key in wanted.kind.generated_keys and slot.stem not in wanted.kind.used
    return bool(takers) and is_made_up and wanted.kind.nouns.isdisjoint(slot.field.words)


def _is_named_better(first: Reference, others: dict[Slot, Reference]) -> bool:
    """Whether another slot has the record's id, or the name by which a reader takes it. Then this one has neither."""
    kind = first.kind
    known = {*kind.used.values(), *kind.generated_keys}
    return first.key not in known and any(own.kind is kind and own.key in known for own in others.values())


def _is_an_amount_beside_an_id(form: Form, slot: Slot, kind: Kind, others: dict[Slot, Reference]) -> bool:
    """Beside a `member_id`, a `cost` is no second member, though a small id would be taken for it."""
    if slot.shape != "number" or points_at(slot, kind, form) or field_hints.is_a_place(slot.field):
        return False
    return any(own.field.is_reference and wanted.kind is kind for own, wanted in others.items())


def _best_of_its_kind(options: list[tuple[int, Reference]], kind: Kind) -> Reference:
    return next(wanted for _, wanted in options if wanted.kind is kind)


def _other_end(form: Form, first: Slot, plan: Plan) -> Slot | None:
    """A link has a second slot just like its first, for another record of the same kind."""
    following = form.required[1:2] if form.required[:1] == [first] else []
    alike = (slot for slot in following if slot.field.kind == first.field.kind and not _is_a_new_name(slot))
    return next((slot for slot in alike if slot not in plan.keys), None)


def evident_references(form: Form, samples: Sequence[Record]) -> dict[Slot, Reference]:
    """The slots of a creating operation that are named for another kind's key."""
    found = {}
    for slot in sorted(form.slots, key=lambda slot: not slot.is_required):
        fitting = [
            (score, wanted)
            for score, wanted in key_options(form, slot, samples)
            if points_at(slot, wanted.kind, form) or _has_the_form_of(slot, wanted, samples)
        ]
        if fitting and (
            slot.is_required or slot.field.is_reference or any({slot.stem} == own.kind.nouns for _, own in fitting)
        ):
            found[slot] = max(fitting, key=lambda option: option[0])[1]
    # The first is the parent, and that is the one which belongs to the others.
    depths = {sample.kind: len(sample.lineage) for sample in samples}
    owners = {own.kind for wanted in found.values() for own in wanted.kind.references.values()}
    return dict(
        sorted(found.items(), key=lambda own: (not own[0].is_required, own[1].kind in owners and depths[own[1].kind]))
    )


def _has_the_form_of(slot: Slot, wanted: Reference, samples: Sequence[Record]) -> bool:
    key = next(sample.keys[wanted.key] for sample in samples if sample.kind is wanted.kind)
    is_alike = wanted.key in wanted.kind.generated_keys and looks_like(slot, key)
    # What replaces a part of the record that it names is an edit, and makes no record.
    return is_alike and not hints.says_it_replaces(slot.field.operation)


def looks_like(slot: Slot, key: Key) -> bool:
    """Whether its example or its pattern gives a text like a key that the server has made up, such as INC-7."""
    return key.has_the_form_of(slot.plain) and bool(re.search(r"[^\W\d]", str(slot.plain)))


def _possible_keys(form: Form, options: dict[Slot, list[tuple[int, Reference]]]) -> list[Slot]:
    """Required slots. Where a schema requires no key, as with several actions, the likeliest optional ones."""
    required = [slot for slot in form.required if options[slot] and not _is_a_new_name(slot)][:_FIRST_SLOTS]
    optional = sorted((slot for slot in form.optional if options[slot]), key=lambda slot: -options[slot][0][0])
    if required and not form.operation.action:
        return required
    # With a made-up value in the id that it needs, a call would hit some record, whatever else it is given.
    if not form.operation.action and any(slot.field.is_reference for slot in form.required):
        return []
    return required + [slot for slot in optional if form.operation.action or options[slot][0][0] > 2][:_FIRST_SLOTS]


def _other_keys(
    form: Form, first: Slot, sample: Record, options: dict[Slot, list[tuple[int, Reference]]]
) -> dict[Slot, Reference]:
    found = {}
    for slot in form.slots if form.operation.action else form.required:
        own = (wanted for _, wanted in options[slot] if wanted.kind is sample.kind and slot.stem != first.stem)
        same = next((wanted for wanted in own if sample.keys[wanted.key].stem == slot.stem), None)
        only_names = hints.deletes(form.operation) or hints.surely_reads(form.operation)
        is_part_of_the_key = slot.stem in sample.kind.used or (only_names and slot.is_required)
        if same and (sample.keys[same.key].is_inherited or is_part_of_the_key):
            found[slot] = same
        elif slot is not first and slot.is_required and not _is_a_new_name(slot):
            pointed = (
                wanted for _, wanted in options[slot] if slot.field.is_reference or points_at(slot, wanted.kind, form)
            )
            if wanted := next(pointed, None):
                found[slot] = wanted
    is_a_move = hints.moves(form.operation) and first.is_required
    return _to_another_parent(form, sample.kind, found) if is_a_move else found


def _is_a_new_name(slot: Slot) -> bool:
    return slot.field.words[0] == "new" and slot.field.head in NAMES


def _to_another_parent(form: Form, kind: Kind, keys: dict[Slot, Reference]) -> dict[Slot, Reference]:
    """The last parent that a move names is another than the record's own, unless all of a tool's actions need it."""
    parent = next(iter(kind.references.values()), None)
    naming = [slot for slot, wanted in keys.items() if wanted.kind is kind.parent or wanted.key.startswith("parent ")]
    if parent and naming and naming[-1:] == form.required[-1:]:
        return keys | {naming[-1]: replace(parent, is_another=True)}
    return keys


def points_at(slot: Slot, kind: Kind, form: Form) -> bool:
    """Whether its name or its description says that it holds the key of such a record."""
    words, prose = slot.field.words, stems(slot.field.prose[:80])
    nouns = kind.nouns - (form.operation.resource if hints.adds(form.operation) else frozenset())
    # Beside the `key` of a text, `text` is the one to store, though it is what such a record is called.
    names = {own.stem for own in form.required if own is not slot and f"given {own.stem}" in kind.keys[:1]}
    is_beside_its_key = bool(names) and names.isdisjoint(prose) and (IDS | NAMES).isdisjoint(prose)
    is_a_key = words[-1] in IDS | NAMES or (words[-1] in nouns and not is_beside_its_key) or slot.stem in kind.used
    # As in "the slug from create_page".
    is_from_its_creator = not kind.form.operation.action and f"from {kind.form.operation.name}" in slot.field.prose
    if (nouns.intersection(words) and is_a_key) or is_from_its_creator or _key_described_alike(slot, kind):
        return True
    if (slot.stem in kind.used and words[-1] in IDS and len(words) > 1) or _repeats_its_name(slot, kind):
        return True
    # Among one tool's actions an argument has one meaning, and so has one that is named neither id nor name.
    is_particular = form.operation.name == kind.form.operation.name or slot.stem not in IDS | NAMES
    if slot.is_required and is_particular and kind.used.get(slot.stem) in kind.generated_keys:
        return True
    is_bare_id = words == [words[-1]] and words[-1] in IDS and bool(nouns & form.operation.nouns)
    is_said_to = nouns.intersection(prose) and (IDS | {"name"}).intersection(prose) and not _names_itself(slot)
    return is_bare_id or bool(slot.is_required and is_said_to)


def _key_described_alike(slot: Slot, kind: Kind) -> str | None:
    """A `sender` with the very description of a record's `username` takes that, unless it may be for a new name."""
    operation, prose = slot.field.operation, slot.field.prose
    may_be_new = _is_a_new_name(slot) or hints.copies(operation) or hints.edits(operation)
    names = (own for own in kind.form.required if kind.is_named_by(own) and own.field.prose == prose)
    # With only one such slot, it may name the thing that this call makes.
    schemas = table(operation.schema, "properties").values()
    is_a_pair = sum(table(own).get("description") == prose for own in schemas) > 1
    # A move with no amount may give its record a new name.
    may_be_new |= hints.moves(operation) and not any(table(own).get("type") in ("integer", "number") for own in schemas)
    fits = slot.is_required and prose.count(" ") > 1 and is_a_pair and not may_be_new
    return next((f"given {own.stem}" for own in names if fits), None)


def _names_itself(slot: Slot) -> bool:
    """An `item` that is "the item's name in its bag" names no bag, nor does an `id` that is "unique in the bag"."""
    own = re.escape(slot.field.head)
    pattern = rf"(?i)\b{own}'s name|\bname of (the|an?) {own}( in\b| within\b|[.,]|$)|\bunique (in|within|per)\b"
    return bool(re.search(pattern, slot.field.prose))


def _repeats_its_name(slot: Slot, kind: Kind) -> bool:
    """Whether it has the very definition of the one text that such a record needs, which is no common word."""
    needed = [(own.name, own.field.prose) for own in kind.form.required if own not in kind.references]
    is_particular = slot.is_required and slot.field.prose and slot.stem not in NAMES and not slot.takes_lines
    return bool(is_particular and not kind.generated_keys) and needed == [(slot.name, slot.field.prose)]


def key_options(form: Form, slot: Slot, samples: Sequence[Record]) -> Iterator[tuple[int, Reference]]:
    if slot.shape in ("choice", "flag", "time") or slot.field.kind not in ("string", "integer", "number"):
        return
    shared = frozenset.intersection(*(sample.kind.nouns for sample in samples)) if samples[1:] else frozenset()
    # A tool that takes the next record works with any name for its caller, such as that record's id.
    is_a_callers_name = field_hints.may_say_who_calls(slot.field) and "name" in stems(slot.field.prose)
    for sample in samples:
        kind = sample.kind
        if _is_an_amount_of(slot, kind):
            continue
        nouns = kind.nouns - shared
        of_kind = 4 * bool(nouns.intersection(slot.field.words)) + 3 * bool(nouns & form.operation.resource)
        of_kind += bool(nouns & form.operation.nouns or nouns.intersection(stems(slot.field.prose[:200])))
        for name, key in sample.keys.items():
            # A number in a sentence, such as a length, is nothing to send as the text that such a record stores.
            is_a_guess = name.startswith("word ") and name not in kind.used.values() and _is_a_text_of(slot, kind)
            is_no_caller = is_a_callers_name and (key.call or (kind.parent and not key.is_inherited))
            if (name in kind.keys or key.is_inherited) and _fits(slot, key) and not (is_no_caller or is_a_guess):
                is_used = name in kind.used.values()
                is_alike = key.stem.rpartition("_")[2] == slot.field.head or (
                    slot.field.is_reference and bool(key.call)
                )
                is_same = key.stem == slot.stem or name in (kind.used.get(slot.stem), kind.taken.get(slot.stem))
                is_same |= name == _key_described_alike(slot, kind)
                is_same |= bool(key.call and slot.is_required) and field_hints.is_a_place(slot.field)
                is_alike |= bool(key.call) and "id" in stems(slot.field.prose[:30])
                is_shared = form.operation.name == kind.form.operation.name and kind.used.get(slot.stem) == name
                bare = slot.stem in IDS | NAMES and not is_shared
                is_no_id = slot.field.is_reference and kind.generated_keys and not (key.call or is_used or is_same)
                score = of_kind + is_used + is_alike + is_same * (1 if bare else 4)
                yield 0 if is_no_id else score, Reference(kind, name)


def _is_a_text_of(slot: Slot, kind: Kind) -> bool:
    return slot.takes_words and not slot.field.is_reference and bool(with_stem(kind.fields, slot.stem))


def _is_an_amount_of(slot: Slot, kind: Kind) -> bool:
    """A number with decimals, which such a record is created with too, is no id, though a small id would be taken."""
    return slot.shape == "number" and slot.field.kind == "number" and bool(with_stem(kind.fields, slot.stem))


def _fits(slot: Slot, key: Key) -> bool:
    if (slot.shape == "date") != is_a_moment(key.value) and not key.call:
        return False
    if slot.shape == "date":
        return slot.stem == key.stem and slot.is_required
    if slot.field.kind == "string":
        return slot.takes(str(key.value))
    return str(key.value).isdecimal() and slot.takes(int(key.value))

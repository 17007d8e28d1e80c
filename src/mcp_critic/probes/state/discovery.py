"""Learning by experiment which operations create records, which show them, and which change them."""

import itertools
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from mcp_critic.analysis.fields import IDS
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.debug import log
from mcp_critic.model.calls import Call
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.values import strings_in
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.actions import for_its_action
from mcp_critic.probes.state.creating import (
    another_record,
    first_record,
    second_record,
    with_small_numbers,
    with_the_other_end,
)
from mcp_critic.probes.state.forms import Form, form_of
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.mutators import try_after_another, try_as_mutator
from mcp_critic.probes.state.readers import ReaderSearch, drop_getters_that_write
from mcp_critic.probes.state.records import Kind, Record, Reference, is_a_moment
from mcp_critic.probes.state.references import evident_references, plans
from mcp_critic.probes.state.slots import Slot, with_stem

_MOST_KINDS = 8
_MOST_FORMS = 60
_MOST_UNPROVEN = 6
_MOST_ACTIONS = 12
_PROMPT_MS = 800


def forms_of(caller: Caller, tools: Sequence[Operation]) -> list[Form]:
    """Of each tool, or each of its actions."""
    pool, forms = caller.blank_pool(), list[Form]()
    # A poll or a monitor may as well be a thing that is stored.
    history = caller.session.history
    prompt = {call.tool for call in history} - {call.tool for call in history if call.exchange.duration_ms > _PROMPT_MS}
    on_files = any(map(_changes_its_file, history))
    stores_requests = any(_takes_a_method(tool) and (hints.adds(tool) or hints.edits(tool)) for tool in tools)
    for tool in tools:
        # To a server that stores routes or requests, their method is a value like any other.
        for operation in [tool] if stores_requests and _takes_a_method(tool) else _operations_in(tool):
            waits = operation.is_meant_to_wait and tool.name not in prompt
            is_callable = not (waits or operation.phase == Phase.STOP or tool.name in caller.retired)
            if is_callable and len(forms) < _MOST_FORMS:
                forms += filter(None, [form_of(operation, pool, caller.working.get(operation), on_files=on_files)])
    return forms


def _changes_its_file(call: Call) -> bool:
    """Whether it changed a file that it names, or a repository."""
    names = {PurePosixPath(text).name for text in strings_in(call.arguments)}
    ours = (PurePosixPath(path) for path in call.effects.files if path.startswith(WORKSPACE))
    return any(path.name in names or ".git" in path.parts for path in ours)


def _operations_in(tool: Operation) -> list[Operation]:
    """Actions with verbs that we don't know too, since their effects tell what they are."""
    return [*tool.every_action.values(), *tool.ways_to_read][:_MOST_ACTIONS] or [tool]


def _takes_a_method(tool: Operation) -> bool:
    return any(value == "POST" for _, value in tool.every_action)


async def discover(model: Model, came_back: set[str]) -> None:
    """Fill in the model's layout. `came_back` are the markers that earlier calls have shown again."""
    layout, forms = model.layout, model.layout.forms
    forms[:] = [await for_its_action(model, form) for form in forms]
    search = ReaderSearch(model, forms)
    shown = {creator.name for marker, creator in model.caller.creators.items() if marker in came_back}
    waiting = sorted(filter(_may_create, forms), key=lambda form: _promise(form, shown, forms))
    # One that refers to another kind may have to wait for that.
    for _ in range(3):
        known = len(layout.kinds)
        unproven = 0
        for form in list(waiting):
            is_reader = any(reader.form is form for reader in layout.readers)
            if is_reader or len(layout.kinds) >= _MOST_KINDS or (unproven >= _MOST_UNPROVEN and not layout.kinds):
                continue
            if await _try_as_creator(model, search, form, waiting):
                waiting.remove(form)
            unproven += 1
        if len(layout.kinds) == known:
            break
    if layout.kinds:
        await _find_mutators(model)
    log.debug("it keeps %s, shown by %s and changed by %s", layout.kinds, layout.readers, layout.mutators)


async def _find_mutators(model: Model) -> None:
    layout = model.layout

    async def try_the_rest() -> list[Form]:
        """Returns those that have had no effect."""
        layout.mutators[:] = (own for own in layout.mutators if own.has_effect)
        taken = {own.form.operation for own in layout.kinds} | {own.form.operation for own in layout.readers}
        taken |= {own.form.operation for own in layout.mutators}
        forms = (form for form in layout.forms if form.operation not in taken and not hints.only_reads(form.operation))
        rest = sorted(
            (form for form in forms if not hints.copies(form.operation)), key=lambda own: hints.deletes(own.operation)
        )
        for form in rest:
            layout.mutators += filter(None, [await try_as_mutator(model, form)])
        return [form for form in rest if not any(own.form is form and own.has_effect for own in layout.mutators)]

    for form, kind in itertools.product(layout.forms, layout.kinds):
        if hints.edits(form.operation):
            form.name_after(kind.form)
    refusing = await try_the_rest()
    if await drop_getters_that_write(model):
        refusing = await try_the_rest()
    for form in refusing[:_MOST_UNPROVEN]:
        await try_after_another(model, form)


def _may_create(form: Form) -> bool:
    operation = form.operation
    # In stop_pin, which says "Add a stop", what looks like the verb is the noun.
    is_a_noun = re.match(rf"(?i)\W*(add|create)s? an? (new )?{operation.verb}\b", operation.description)
    is_other = (operation.phase == Phase.DELETE and not is_a_noun) or hints.deletes(operation) or hints.edits(operation)
    # With several lists of objects, it makes things of several kinds at once.
    lists = {slot.list_at for slot in form.slots if len(slot.list_at or ()) == 1 and not slot.is_in_a_list}
    is_other |= hints.moves(operation) or len(lists) > 1
    return not is_other and not hints.says_it_reads(operation) and any(slot.shape == "text" for slot in form.slots)


def _promise(form: Form, shown: set[str], forms: list[Form]) -> tuple[int, bool, bool, int]:
    """`shown` are the tools whose writes have come back already."""
    references = sum(slot.field.is_reference for slot in form.required)
    # One that needs all that another creator needs, and more, may add to what that one makes.
    own = {(slot.stem, slot.field.prose) for slot in form.required}
    needs = ({(slot.stem, slot.field.prose) for slot in other.required} for other in filter(_may_create, forms))
    # Not so among a tool's actions, where what only counts under a key is no parent of what sets a text there.
    is_beside_a_set = form.operation.action and "set" in form.operation.siblings
    references += (form.operation.verb != "set") if is_beside_a_set else sum(set() < other < own for other in needs)
    is_the_usual_way = hints.adds(form.operation) and form.operation.verb != "import"
    return references, not is_the_usual_way, form.operation.name not in shown, -len(form.slots)


async def _try_as_creator(model: Model, search: ReaderSearch, form: Form, waiting: list[Form]) -> bool:
    """True once it is known whether it creates."""
    samples = await model.samples()
    evident = evident_references(form, samples)
    if form.operation.verb == "upsert":
        evident = {slot: wanted for slot, wanted in evident.items() if wanted.kind.nouns != form.operation.resource}
    if any(_only_edits(form, slot, wanted.kind) for slot, wanted in evident.items()):
        return True
    others = {noun for other in waiting if hints.adds(other.operation) for noun in other.operation.resource}
    awaited = others - form.operation.resource - {noun for sample in samples for noun in sample.kind.nouns}
    if any(slot.field.is_reference and awaited.intersection(slot.field.words) for slot in form.required):
        return False
    guesses = [plan.keys for plan in plans(form, samples)[:6] if plan.keys.keys() > evident.keys()]
    # A text of several words is more likely the new record's own than another's key.
    guesses.sort(key=lambda keys: any(slot.takes_words for slot in keys))
    needed = {slot: wanted for slot, wanted in evident.items() if slot.is_required}
    for references in [evident, *([needed] if needed != evident else []), *guesses]:
        kind = Kind(form.with_second_items(), references)
        kind.scopes = [slot for slot in form.slots if slot not in references and _is_a_scope(slot, model.layout.forms)]
        if not any(slot.shape == "text" for slot in form.slots if slot not in references):
            continue
        parent = await model.new_parent(kind)
        if first := await first_record(model, kind, parent) or await with_the_other_end(model, kind, parent):
            if await search.lists_by_its_other_end(first):
                kind.references = dict(reversed(kind.references.items()))
                first = await model.create(kind, await model.new_parent(kind)) or first
            await _settle(model, search, kind, first)
            if kind not in model.layout.kinds:
                await _try_with_more_room(model, search, kind)
            if kind not in model.layout.kinds:
                await _try_in_one_place(model, search, kind)
            if kind not in (*model.layout.kinds, *model.layout.replacers):
                await _try_in_a_parent(model, search, kind, guesses)
            return True
    return False


def _only_edits(form: Form, key: Slot, kind: Kind) -> bool:
    """It needs only a record's key, and has that record's own fields. A history may show each text that it set."""
    has_its_fields = bool(form.optional[1:]) and all(with_stem(kind.fields, slot.stem) for slot in form.optional)
    return (
        form.required == [key] and has_its_fields and not (hints.adds(form.operation) or hints.copies(form.operation))
    )


async def _try_in_a_parent(
    model: Model, search: ReaderSearch, lost: Kind, guesses: list[dict[Slot, Reference]]
) -> None:
    """A plain `id` of 1 may have worked by chance, as the id of the record that it adds to."""
    ids = {slot for slot in lost.form.required if slot.field.is_reference or slot.field.kind == "integer"}
    ids -= lost.references.keys()
    operation, has_a_choice = lost.form.operation, any(slot.choices for slot in lost.form.required)
    # With a verb that we don't know, a choice may name the part of the record that it writes over.
    may_add = hints.adds(operation) or not (hints.sets(operation) or hints.may_replace(operation) or has_a_choice)
    for references in [own for own in guesses if ids & own.keys() and may_add][:1]:
        kind = Kind(lost.form, references, scopes=lost.scopes)
        await _settle_anew(model, search, kind)
        # With a guess for its key, what it replaces proves nothing.
        if kind in model.layout.replacers:
            model.layout.replacers.remove(kind)
            search.forget(kind)


async def _try_with_more_room(model: Model, search: ReaderSearch, kind: Kind) -> None:
    """Its first record may have used up a number that the parent has too, as a booking does the seats of a ride."""
    stocks = [own for own in kind.parent.fields if own.shape == "number"] if kind.parent else []
    for stock in stocks if kind.parent and not model.writes[-1].worked else ():
        most, amount = stock.field.schema.get("maximum"), with_stem(kind.form.slots, stock.stem)
        if kind.parent and isinstance(most, int) and amount and amount.takes(1) and stock.takes(most - 1):
            kind.parent.form.choices[stock], kind.form.choices[amount] = [most, most - 1], [1]
            kind.form.refused.clear()
            await _settle_anew(model, search, kind)
            return


async def _try_in_one_place(model: Model, search: ReaderSearch, kind: Kind) -> None:
    """A choice that a reader has too may say where a record goes, so that no reader shows two that differ in it."""
    layout = model.layout
    asked = {slot.name for form in layout.forms if hints.says_it_reads(form.operation) for slot in form.slots}
    selectors = [slot for slot in kind.fields if slot.shape == "choice" and slot.choices[1:] and slot.name in asked]
    if not (selectors and hints.adds(kind.form.operation)):
        return
    search.forget(kind)
    layout.replacers[:] = (own for own in layout.replacers if own is not kind)
    kind.form.refused |= {*selectors}
    await _settle_anew(model, search, kind)


async def _settle_anew(model: Model, search: ReaderSearch, kind: Kind) -> None:
    if first := await model.create(kind, await model.new_parent(kind)):
        await _settle(model, search, kind, first)


def _is_a_scope(slot: Slot, forms: list[Form]) -> bool:
    """A choice that a getter needs too, or a text that a delete takes, or whose default a reader or a stock shares."""
    if slot.is_required and slot.choices[1:] and not slot.field.operation.action:
        getters = (form.required for form in forms if hints.says_it_reads(form.operation) and form.required[1:])
        return any((own.name, own.plain) == (slot.name, slot.plain) for needed in getters for own in needed)
    if slot.shape != "text" or slot.is_required or slot.is_in_a_list or slot.takes_lines:
        return False
    if slot.field.operation.action:
        needed = (own for form in forms if form.operation == slot.field.operation for own in form.required)
        moves_an_amount = slot.default and any(own.shape == "number" for own in needed)
        return bool(moves_an_amount) or field_hints.is_a_scope_of_all_actions(slot.field)
    for form in forms:
        same = next((own for own in form.optional if own.name == slot.name), None)
        has_its_default = same and same.default and same.default == slot.default
        # As the place from which a stock is shipped.
        has_an_amount = any(own.shape == "number" for own in form.required) and form.operation != slot.field.operation
        is_shared = has_its_default and (hints.may_read(form.operation) or has_an_amount)
        if is_shared or (same and form.required and hints.deletes(form.operation) and not form.operation.action):
            return True
    return False


async def _settle(model: Model, search: ReaderSearch, kind: Kind, first: Record) -> None:
    """It creates if a reader shows its record, and still does after it has made another."""
    parent = first.parents[0] if first.parents else None
    second = await second_record(model, kind, parent)
    if second:
        kind.keys = _distinct_keys(first, second, model.layout.forms)
        await search.find_readers(kind, second, first)
    if parent and not parent.is_intact:
        parent = await model.new_parent(kind)
    pair = [await another_record(model, kind, parent) for _ in range(2)] if search.has_readers(kind) else []
    if pair and not all(pair) and await with_small_numbers(model, kind, parent := await model.new_parent(kind)):
        pair = [await another_record(model, kind, parent) for _ in range(2)]
    older, newer = pair if all(pair) and pair else (None, None)
    if older and newer:
        search.drop_views_of_the_current(await model.snapshot(newer, [older]), older, newer)
    snapshot = await model.snapshot(newer, [older]) if older and newer else None
    if snapshot and older and newer and snapshot.showing(older) and snapshot.showing(newer):
        model.layout.kinds.append(kind)
        await model.count_as_reached(first.creation)
        return
    if snapshot and newer and snapshot.showing(newer) and hints.adds(kind.form.operation):
        model.layout.replacers.append(kind)
    else:
        search.forget(kind)
    for record in model.records:
        record.is_intact &= record.kind is not kind and record is not parent


def _echoes_a_number(name: str, *records: Record) -> bool:
    numbers = (slot for slot in records[0].values if slot.shape == "number" and slot.field.head not in IDS)
    return any(all(str(own.values.get(slot)) == str(own.keys[name].value) for own in records) for slot in numbers)


def _distinct_keys(first: Record, second: Record, forms: list[Form]) -> list[str]:
    names = [name for name, key in first.keys.items() if name in second.keys and second.keys[name].value != key.value]
    sent = {str(value) for value in second.values.values()}
    made = [name for name in names if second.keys[name].call and str(second.keys[name].value) not in sent]
    # A number that we sent may happen to equal the id.
    ids = (name for name in names if second.keys[name].call and second.keys[name].stem.rpartition("_")[2] == "id")
    named = [name for name in ids if name not in made and not second.keys[name].is_inherited]
    # Not so a word in prose that is the same argument in both replies, as in "Received 86 units".
    named = [name for name in named if not (name.startswith("word ") and _echoes_a_number(name, first, second))]
    given = [name for name in names if name.startswith("given ")]
    # Beside an id, a day is a key only to a reader that needs one, as a diary does.
    asked = {slot.stem for form in forms if hints.says_it_reads(form.operation) for slot in form.required}
    days = [name for name in given if is_a_moment(second.keys[name].value) and second.keys[name].stem not in asked]
    return [*named, *made, *(name for name in given if not ((named or made) and name in days))]

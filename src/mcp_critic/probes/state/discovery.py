"""Learning by experiment which operations create records, which show them, and which change them."""

import re
from collections.abc import Iterable

from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import Phase
from mcp_critic.debug import log
from mcp_critic.model.calls import Call
from mcp_critic.probes.behavior.caller import Caller
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.actions import for_its_action
from mcp_critic.probes.state.forms import Form, form_of
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.mutators import try_after_another, try_as_mutator
from mcp_critic.probes.state.readers import ReaderSearch, drop_getters_that_write
from mcp_critic.probes.state.records import Kind, Record, is_a_moment
from mcp_critic.probes.state.references import evident_references, plans
from mcp_critic.probes.state.slots import Slot, named_in

_MOST_KINDS = 8
_MOST_FORMS = 60
_MOST_UNPROVEN = 6
_MOST_CHOOSERS = 3
_MOST_ACTIONS = 12
_MOST_REFUSALS = 6
_PROMPT_MS = 800


def forms_of(caller: Caller, tools: Iterable[Operation]) -> list[Form]:
    """Of each tool, or each of its actions."""
    pool, forms = caller.blank_pool(), list[Form]()
    # A poll or a monitor may as well be a thing that is stored.
    history = caller.session.history
    prompt = {call.tool for call in history} - {call.tool for call in history if call.exchange.duration_ms > _PROMPT_MS}
    for tool in tools:
        for operation in _operations_in(tool):
            waits = operation.is_meant_to_wait and tool.name not in prompt
            is_callable = not (waits or operation.phase == Phase.STOP or tool.name in caller.retired)
            if is_callable and len(forms) < _MOST_FORMS:
                forms += filter(None, [form_of(operation, pool, caller.working.get(operation))])
    return forms


def _operations_in(tool: Operation) -> list[Operation]:
    """Actions with verbs that we don't know too, since their effects tell what they are."""
    # To a tool that stores routes or requests, their method is a value like any other.
    is_a_value = (hints.adds(tool) or hints.edits(tool)) and any(value == "POST" for _, value in tool.every_action)
    return [tool] if is_a_value else list(tool.every_action.values())[:_MOST_ACTIONS] or [tool]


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

    refusing = await try_the_rest()
    if await drop_getters_that_write(model):
        refusing = await try_the_rest()
    for form in refusing[:_MOST_UNPROVEN]:
        await try_after_another(model, form)


def _may_create(form: Form) -> bool:
    operation = form.operation
    is_other = operation.phase == Phase.DELETE or hints.deletes(operation) or hints.edits(operation)
    # With several lists of objects, it makes things of several kinds at once.
    lists = {slot.list_at for slot in form.slots if len(slot.list_at or ()) == 1 and not slot.is_in_a_list}
    is_other |= hints.moves(operation) or len(lists) > 1
    return not is_other and not hints.says_it_reads(operation) and any(slot.shape == "text" for slot in form.slots)


def markers_shown_again(calls: Iterable[Call]) -> set[str]:
    """Those that were in the reply of a call which hadn't sent them."""
    return {
        marker
        for call in calls
        for marker in {*markers_in(Reply.of(call.exchange).text)} - {*markers_in(call.arguments)}
    }


def _promise(form: Form, shown: set[str], forms: list[Form]) -> tuple[int, bool, bool, int]:
    """`shown` are the tools whose writes have come back already."""
    references = sum(slot.field.is_reference for slot in form.required)
    # One that needs all that another creator needs, and more, may add to what that one makes.
    own = {(slot.stem, slot.field.prose) for slot in form.required}
    needs = ({(slot.stem, slot.field.prose) for slot in other.required} for other in filter(_may_create, forms))
    references += sum(set() < other < own for other in needs)
    is_the_usual_way = hints.adds(form.operation) and form.operation.verb != "import"
    return references, not is_the_usual_way, form.operation.name not in shown, -len(form.slots)


async def _try_as_creator(model: Model, search: ReaderSearch, form: Form, waiting: list[Form]) -> bool:
    """True once it is known whether it creates."""
    samples = await model.samples()
    evident = evident_references(form, samples)
    if form.operation.verb == "upsert":
        evident = {slot: wanted for slot, wanted in evident.items() if wanted.kind.nouns != form.operation.resource}
    others = {noun for other in waiting if hints.adds(other.operation) for noun in other.operation.resource}
    awaited = others - form.operation.resource - {noun for sample in samples for noun in sample.kind.nouns}
    if any(slot.field.is_reference and awaited.intersection(slot.field.words) for slot in form.required):
        return False
    guesses = [plan.keys for plan in plans(form, samples)[:6] if plan.keys.keys() > evident.keys()]
    needed = {slot: wanted for slot, wanted in evident.items() if slot.is_required}
    for references in [evident, *([needed] if needed != evident else []), *guesses]:
        kind = Kind(form.with_second_items(), references)
        kind.scopes = [slot for slot in form.slots if slot not in references and _is_a_scope(slot, model.layout.forms)]
        if not any(slot.shape == "text" for slot in form.slots if slot not in references):
            continue
        parent = await model.new_parent(kind)
        if first := await _first_record(model, kind, parent):
            await _settle(model, search, kind, first)
            return True
    return False


def _is_a_scope(slot: Slot, forms: list[Form]) -> bool:
    """A choice that a getter needs too, or a text that a reader has the same default for or a delete takes."""
    if slot.is_required and slot.choices[1:] and not slot.field.operation.action:
        getters = (form.required for form in forms if hints.says_it_reads(form.operation) and form.required[1:])
        return any((own.name, own.plain) == (slot.name, slot.plain) for needed in getters for own in needed)
    if slot.shape != "text" or slot.is_required or slot.field.operation.action or slot.is_in_a_list or slot.takes_lines:
        return False
    for form in forms:
        same = next((own for own in form.optional if own.name == slot.name), None)
        is_read_so = same and same.default and same.default == slot.default and hints.may_read(form.operation)
        if is_read_so or (same and form.required and hints.deletes(form.operation) and not form.operation.action):
            return True
    return False


async def _first_record(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """With every field set. If that is refused, the fields that are to blame are found one by one."""
    form = kind.form
    # Which places there are depends on the records before it.
    places = {slot for slot in form.optional if field_hints.is_a_place(slot.field)}
    form.refused = {*places}
    if record := await model.create(kind, parent):
        return record
    if record := await _follow_the_refusals(model, kind, parent):
        return record
    form.refused = {*places}
    form.modest = {slot for slot in form.slots if slot.shape == "date"}
    if form.modest and (record := await model.create(kind, parent)):
        return record
    form.modest = set()
    doubtful = [
        slot for slot in form.slots if slot not in kind.references and not (slot.is_required and slot.is_planted)
    ]
    # Left plain, a start and an end would be the same.
    times = {slot for slot in doubtful if slot.shape in ("date", "time")}
    # The fields that an action needs are optional in the schema that it shares.
    for kept in (set(), {slot for slot in doubtful if slot.is_planted}) if form.operation.action else (set(), times):
        form.refused = {*doubtful} - kept | places
        if form.refused and (record := await model.create(kind, parent)):
            break
    for slot in (
        [slot for slot in doubtful if slot in form.refused - places and slot.shape != "fixed"] if record else ()
    ):
        form.refused.discard(slot)
        wider = await model.create(kind, parent)
        if not wider and slot.shape in ("number", "date"):
            form.modest.add(slot)
            # It may take some of the small numbers, and not others.
            wider = await model.create(kind, parent) and await model.create(kind, parent)
        form.refused |= set() if wider else {slot}
        record = wider or record
    if record is None:
        form.refused = set()
    return record


async def _follow_the_refusals(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """Send the fields that a refusal names if they were left out. For an action, leave out those that were sent."""
    form = kind.form
    for _ in range(_MOST_REFUSALS):
        said = model.writes[-1].reply.text if model.writes else ""
        named = {*named_in(form.optional, said)}
        named -= {slot for slot in named if slot.field.is_reference or field_hints.is_a_place(slot.field)}
        unsent, sent = named - {*kind.fields} - form.refused, named & {*kind.fields} - form.needed
        if not (unsent or (sent and form.operation.action)):
            break
        form.needed |= unsent
        form.refused |= set() if unsent else sent
        if record := await model.create(kind, parent):
            return record
    return None


async def _settle(model: Model, search: ReaderSearch, kind: Kind, first: Record) -> None:
    """It creates if a reader shows its record, and still does after it has made another."""
    parent = first.parents[0] if first.parents else None
    second = await _another(model, kind, parent) or await _count_up(model, kind, parent)
    if not second and (numbers := {slot for slot in kind.fields if slot.shape == "number"} - kind.form.modest):
        kind.form.modest |= numbers
        second = await model.create(kind, parent)
    if not second and kind.form.optional:
        kind.form.refused |= {slot for slot in kind.form.optional if not (slot.is_planted or slot in kind.references)}
        second = await model.create(kind, parent)
    if second:
        kind.keys = _distinct_keys(first, second, model.layout.forms)
        await search.find_readers(kind, second, first)
    if parent and not parent.is_intact:
        parent = await model.new_parent(kind)
    pair = [await _another(model, kind, parent) for _ in range(2)] if search.has_readers(kind) else []
    older, newer = pair if all(pair) and pair else (None, None)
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


async def _another(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """If it is refused, some of its choices may be: a sale needs a purchase first. Those are then left out."""
    form, record = kind.form, await model.create(kind, parent)
    slots = (slot for slot in kind.fields if slot.choices[1:] and slot not in {*form.refused, *form.choices})
    for slot in [] if record else list(slots)[:_MOST_CHOOSERS]:
        others = {own: own.plain for own in kind.fields if own.choices}
        made = [
            (value, await model.create(kind, parent, others | {slot: value})) for value in slot.choices[:_MOST_UNPROVEN]
        ]
        if (taken := [value for value, own in made if own]) and len(taken) < len(made):
            form.choices[slot] = taken
    return record or (await model.create(kind, parent) if form.choices else None)


async def _count_up(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """A value with a syntax of its own, such as a network or a version, may have to differ from the last record's."""
    form = kind.form
    same = (slot for slot in kind.fields if isinstance(slot.plain, str) and form.value(slot, 0, "") == slot.plain)
    ways = [(slot, nth) for slot in same for nth in reversed(range(len(re.findall(r"\d+", slot.plain))))]
    for slot, nth in ways[:_MOST_UNPROVEN]:
        form.counted = {slot: nth}
        if await model.create(kind, parent) and (record := await model.create(kind, parent)):
            return record
    form.counted = {}
    return None


def _distinct_keys(first: Record, second: Record, forms: list[Form]) -> list[str]:
    names = [name for name, key in first.keys.items() if name in second.keys and second.keys[name].value != key.value]
    sent = {str(value) for value in second.values.values()}
    made = [name for name in names if second.keys[name].call and str(second.keys[name].value) not in sent]
    # A number that we sent may happen to equal the id.
    ids = (name for name in names if second.keys[name].call and second.keys[name].stem.rpartition("_")[2] == "id")
    named = [name for name in ids if name not in made and not second.keys[name].is_inherited]
    given = [name for name in names if name.startswith("given ")]
    # Beside an id, a day is a key only to a reader that needs one, as a diary does.
    asked = {slot.stem for form in forms if hints.says_it_reads(form.operation) for slot in form.required}
    days = [name for name in given if is_a_moment(second.keys[name].value) and second.keys[name].stem not in asked]
    return [*named, *made, *(name for name in given if not ((named or made) and name in days))]

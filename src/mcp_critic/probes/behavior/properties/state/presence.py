"""Whether a list has each record exactly once: the only one, a new one, a bare one, and one with several tags."""

import re
from collections.abc import Iterator, Sequence

from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.after_deletes import create_after_a_delete, delete_after_a_delete
from mcp_critic.probes.behavior.properties.state.lists import listed_kinds
from mcp_critic.probes.behavior.properties.state.removal import check_removal
from mcp_critic.probes.behavior.properties.state.restart import check_after_a_restart
from mcp_critic.probes.behavior.properties.state.shared import experiment, spend, subjects, writers
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, is_an_exception, says_done
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.snapshots import Reader, View

_MOST_READERS = 8
_OF_EVERY_ONE = lazy(r"(?i)\w+ (?:all|every)(?: the)? (\w+)(?:[.,]|$| by | sorted | with (?:its|their) )")
_SAYS_IT_IS_EMPTY = lazy(r"(?i)\bno \w+ (yet|found)|there (is|are) no")
_A_CONDITION = lazy(r"(?i)\b(empty|except|only|at least|once|unless|left out|include)")


def _says_it_lists(form: Form, kind: Kind) -> bool:
    """By its name, and with no word of a condition."""
    operation = form.operation
    is_named_so = operation.verb == "list" and operation.resource == kind.nouns and not form.required
    return is_named_so and not hints.LAGS.search(operation.said) and "cache" not in operation.said.lower()


async def _begin_with_one(model: Model, kind: Kind) -> None:
    """While the server is still empty, since a store may not save an empty list, and a cache is not yet filled."""
    unproven = [form for form in model.layout.forms if _says_it_lists(form, kind)]
    unproven = [form for form in unproven if not any(own.form is form for own in model.layout.readers)]
    broken = await _exceptions_of_an_empty_store(model)
    if not (record := await model.create(kind)):
        return
    for form, result in broken.items():
        if (await model.send(form, {})).worked:
            message = "It fails with an exception as long as there are no records."
            results = [checked(result, Expectation(error=False))]
            await accuse(model, rules.wrong_listing, form.operation.name, message, results, [])
    for form in unproven[:1]:
        await _list_twice(model, Reader(form), record)
    removers = [own for own in model.layout.mutators if own.kind is kind and own.removes and not own.after]
    deleters = [own for own in removers if hints.deletes(own.form.operation)]
    if not deleters:
        await create_after_a_delete(model, kind)
    for deleter in deleters[:1]:
        if change := await spend(model, deleter, record):
            if change.result.worked:
                await check_removal(model, deleter, change, record)
            if deleter.writes_a_file and not change.result.call.effects.files and model.session.can_reopen:
                await check_after_a_restart(model, change, record)
            await create_after_a_delete(model, kind)
            await delete_after_a_delete(model, deleter)
            # A fault of a list is shown with fewer calls in a server that has had no deletes.
            model.is_crowded = True


async def _exceptions_of_an_empty_store(model: Model) -> dict[Form, Result]:
    """From the readers that need no argument. A mean, say, divides by the number of records."""
    forms = (own for own in model.layout.forms if hints.says_it_reads(own.operation) and not own.required)
    usable = [form for form in forms if form.operation.name not in model.caller.retired][:_MOST_READERS]
    results = {form: await model.send(form, {}) for form in usable}
    failed = {form: result for form, result in results.items() if is_an_exception(result)}
    return {form: result for form, result in failed.items() if not _SAYS_IT_IS_EMPTY.search(result.complaint[:300])}


async def _list_twice(model: Model, reader: Reader, record: Record) -> None:
    """It showed no record while the model was learned. That is so if it keeps to its first answer."""
    first, later = await model.view(reader, None, {}), await model.create(record.kind)
    second = await model.view(reader, None, {})
    if first and later and second and first.shows(record) and second.result.reply.text == first.result.reply.text:
        results = [checked(first), checked(later.creation), checked(second, has(later.marker), within=LAG_SECONDS)]
        message = "It keeps to its first answer, and doesn't list a record that was created since."
        await accuse(model, rules.wrong_listing, reader.form.operation.name, message, results, [record])


def _lists(layout: Layout) -> list[tuple[Reader, Kind]]:
    readers = [reader for reader in layout.readers if not reader.searches]
    return [(own, kind) for own in readers for kind in listed_kinds(layout, own)]


async def expect_once(model: Model, view: View, record: Record, owned: Sequence[Record] = ()) -> None:
    """No two items of its JSON are that record, all alike."""
    own = view.entry(record)
    if not (own and own.is_json and own.location and isinstance(own.location[-1], int)):
        return
    if (times := sum(each.location[:-1] == own.location[:-1] and each.node == own.node for each in view.entries)) > 1:
        token = max(view.tokens_of(record))
        once = Expectation(contains=token, times=view.times(token) // times, ignore_case=True)
        tool, message = view.result.call.tool, "It lists a record more than once."
        await accuse(model, rules.wrong_listing, tool, message, [checked(view, once)], [record, *owned])


async def _lacks_the_newest(model: Model, reader: Reader, record: Record) -> None:
    """It shows a record only once there is a newer one."""
    asked = record.parent if reader.kind else None
    if not (view := await model.view(reader, asked)) or view.shows(record) or not view.result.worked:
        return
    newer = await model.create(record.kind, record.parent)
    if newer and (view := await model.view(reader, asked)) and view.shows(record) and not view.shows(newer):
        results = [checked(newer.creation), checked(view, has(newer.marker), within=LAG_SECONDS)]
        message = "It leaves out the newest record, and shows that only after the next."
        await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [record])


async def _list_the_bare_and_the_full(model: Model, subject: tuple[Reader, Kind]) -> None:
    """As where a join repeats a record for each of its tags, and drops one that has none."""
    reader, kind = subject
    lists = {slot: None for slot in kind.form.optional if slot.is_in_a_list and slot not in kind.references}
    if not (full := await model.create(kind)):
        return
    children = [own for own in model.layout.kinds if own.parent is kind][:1]
    owned = [own for child in children for own in await model.some(child, 2, full)]
    bare = await model.create(kind, full.parent, lists) if lists else None
    # What starts a timer or a session may finish the one before.
    if hints.adds(kind.form.operation):
        await _lacks_the_newest(model, reader, bare or full)
    if not (view := await model.view(reader, full.parent if reader.kind else None)) or not view.shows(full):
        return
    tool, token = reader.form.operation.name, max(view.tokens_of(full))
    await expect_once(model, view, full, owned)
    field = full.field_with(token)
    is_for_the_list = re.search("|".join(slot.field.head for slot in lists) or "$^", repr(reader.form))
    if bare and field in bare.values and not (view.shows(bare) or is_for_the_list) and view.has_as_an_item(full):
        last = await model.create(kind, full.parent)
        view = await model.view(reader, view.record)
        if last and view and view.shows(last) and view.shows(full) and not view.shows(bare):
            results = [checked(view, has(token), has(max(tokens_in(bare.values[field]))))]
            message = f"It leaves out a record that has no `{next(iter(lists)).name}`."
            await accuse(model, rules.wrong_listing, tool, message, results, [full, bare])


def _lists_of_parents(layout: Layout) -> Iterator[tuple[Form, Kind]]:
    """Each that says it lists all of a kind, with a kind that can belong to those."""
    for child in (own for own in layout.kinds if own.parent and not own.parent.parent):
        yield from ((own, child) for own in layout.forms if child.parent and _says_it_lists_all(own, child.parent))


def _says_it_lists_all(form: Form, kind: Kind) -> bool:
    opening = _OF_EVERY_ONE.match(said := form.operation.said)
    has_a_condition = _A_CONDITION.search(" ".join([said, *(slot.name for slot in form.slots)]))
    return bool(opening and kind.nouns & {*stems(opening[1])} and _says_it_lists(form, kind) and not has_a_condition)


async def _list_the_childless(model: Model, subject: tuple[Form, Kind]) -> None:
    """As where a join drops a record until something belongs to it."""
    form, kind = subject
    reader = Reader(form, extra=paging.largest_page(form))
    if not ((parent := await model.new_parent(kind)) and (before := await model.view(reader, None, {}))):
        return
    child = await model.create(kind, parent) if before.result.worked and not before.shows(parent) else None
    if child and (after := await model.view(reader, None, {})) and after.shows(parent):
        results = [checked(before, has(max(after.tokens_of(parent))), within=LAG_SECONDS)]
        message = f"It says that it lists all, but leaves out a record until {child.creation.call.tool} adds to it."
        await accuse(model, rules.wrong_listing, form.operation.name, message, results, [parent])


def _other_creators(layout: Layout) -> Iterator[tuple[Form, Kind]]:
    """Each operation that says it adds, has the fields of a kind, and was never seen to store anything."""
    known = {own.form.operation for own in writers(layout) if isinstance(own, Kind) or own.has_effect}
    for form in (form for form in layout.forms if form.operation not in known and hints.adds(form.operation)):
        for kind in (kind for kind in layout.kinds if not (kind.references or form.operation.action)):
            needed = {slot.stem for slot in kind.form.required}
            # A further word in its name is for many at once, or else for another kind with the same fields.
            is_for_many = form.operation.verb == "import" or all(slot.list_at for slot in form.required)
            is_named_so = form.operation.resource == kind.nouns or (is_for_many and kind.nouns <= form.operation.nouns)
            is_of_it = kind.nouns and is_named_so and {slot.stem for slot in form.required} == needed
            yield from [(form, kind)] if is_of_it and not hints.NOT_AT_ONCE.search(form.operation.said) else ()


async def _create_another_way(model: Model, subject: tuple[Form, Kind]) -> None:
    """As by an import. The control is a record that is then made in the usual way."""
    form, kind = subject
    if not (lists := model.lists_of(kind)) or not (record := await model.create(Kind(form, {}))):
        return
    usual = await model.create(kind)
    view = await model.view(lists[0], None)
    if usual and view and view.shows(usual) and not view.shows(record) and says_done(model, record.creation, record):
        results = [checked(record.creation), checked(view, has(usual.marker), has(record.marker), within=LAG_SECONDS)]
        message = f"It reported success, but {view.result.call.tool} doesn't have the record."
        await accuse(model, rules.lost_write, form.operation.name, message, results, [usual], name="every_field")


IMPORTS = Property(
    name="imports",
    holds_when="A second way to add a record of the same kind, such as an import, stores it too.",
    applies_to=subjects(_other_creators),
    experiment=experiment(_create_another_way),
    rule=rules.lost_write,
    surroundings=("isolated",),
    look_alikes=("an import that is queued, or that needs an approval",),
)
FIRST_RECORD = Property(
    name="first_record",
    holds_when="An empty store can be read. Its only record can be deleted, and the next delete takes the right one. "
    "A list that has been read shows a record that is made after.",
    applies_to=subjects(lambda layout: layout.kinds[:1]),
    experiment=experiment(_begin_with_one),
    rule=rules.delete_ineffective,
    other_rules=(rules.wrong_listing, rules.lost_on_restart, rules.collateral_change),
    surroundings=("isolated",),
    look_alikes=("a list that is said to be cached", "a server that refuses to delete its last record"),
)
CHILDLESS = Property(
    name="childless",
    holds_when="A list that is said to be of all records has one to which nothing belongs yet.",
    applies_to=subjects(_lists_of_parents),
    experiment=experiment(_list_the_childless),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a list of the records that have something in them",),
)
PRESENCE = Property(
    name="presence",
    holds_when="A list has a record once, however many tags or entries that has, and also if it has none.",
    applies_to=subjects(_lists),
    experiment=experiment(_list_the_bare_and_the_full),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a list of the tags, with the records under each",),
)

"""Links between notes, and folders: whether a name is told from a longer one, and a search looks into a folder."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import listings
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, rewrite, subjects
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader
from mcp_critic.probes.traces import promises

_FOLDERS = frozenset({"folder", "directory", "dir"})


def _readers_of_backlinks(layout: Layout) -> Iterator[Form]:
    for form in (form for form in layout.forms if layout.kinds and hints.may_read(form.operation)):
        said = f"{form!r} {form.operation.said}"
        if re.search(r"(?i)back.?link", repr(form)) and not re.search(r"(?i)unlinked|mention|fuzz|partial", said):
            yield form


async def _linking_to(model: Model, kind: Kind, body: Slot, name: object) -> Record | None:
    marker = model.caller.new_marker()
    return await model.create(kind, None, {body: f"{model.token(marker)} [[{name}]]"}, marker)


async def _read_the_backlinks(model: Model, form: Form) -> None:
    """Of a note to which one note links, while another links to a longer name. Then the first loses its link."""
    plan = next(iter(plans(form, await model.samples())), None)
    if not (plan and (body := body_of(plan.kind)) and (target := await model.create(plan.kind))):
        return
    reader, key = Reader(form, plan.kind, plan.keys), target.keys.get(next(iter(plan.keys.values())).key)
    name = str(key.value).removesuffix(".md") if key else ""
    linking, other = [await _linking_to(model, plan.kind, body, own) for own in (name, f"{name}-more")]
    for record in filter(None, (target, linking, other)):
        record.is_intact = False
    view, tool = await model.view(reader, target), form.operation.name
    if not (tokens_in(name) and linking and other and view and view.shows(linking)):
        return
    await model.count_as_reached(view.result)
    results = [checked(view, has(linking.marker), lacks(other.marker))]
    if view.shows(other):
        message = "It lists a note whose link is to a longer name, which only begins with the one that it was given."
        await accuse(model, rules.wrong_listing, tool, message, results, [target, linking, other])
        return
    await note_held(model, tool, [linking.creation, other.creation, *results])
    edit = await rewrite(model, linking)
    is_gone = edit and not any(own.result.reply.shows(f"[[{name}]]") for own in await model.snapshot(linking))
    if edit and is_gone and (now := await model.view(reader, target)) and now.shows(linking):
        results = [checked(edit), checked(now, lacks(linking.marker), within=LAG_SECONDS)]
        message = f"It still lists a note whose link {edit.call.tool} has taken out."
        await accuse(model, rules.wrong_listing, tool, message, results, [target, linking])


def _lists_by_folder(layout: Layout) -> Iterator[tuple[Reader, Kind, Slot, Slot]]:
    """Each with its slot for a folder, and the one for a record's path."""
    for reader, kind in listings(layout):
        paths = [own for own in kind.fields if kind.is_named_by(own) and "path" in own.field.words]
        for slot in (own for own in reader.form.optional if own.shape == "text" and own.field.head in _FOLDERS):
            if paths and not re.search(r"(?i)prefix|start|begin|match|contain", slot.field.prose):
                yield reader, kind, slot, paths[0]


def _searches_of_all_folders(layout: Layout) -> Iterator[tuple[Reader, Slot]]:
    """Each with the slot for a record's path."""
    for reader in (own for own in layout.readers if own.searches and own.kind):
        assert reader.kind
        paths = [own for own in reader.kind.fields if reader.kind.is_named_by(own) and "path" in own.field.words]
        said = " ".join([reader.form.operation.said, *(slot.field.prose for slot in reader.keys)])
        says_where = re.search(r"(?i)top.level|recursi|sub.?(folder|dir)|prefix|start|begin|glob|\bpath\b", said)
        if paths and promises.EVERY.search(said) and not says_where:
            yield reader, paths[0]


async def _search_in_a_folder(model: Model, subject: tuple[Reader, Slot]) -> None:
    """The control is a record outside of any folder."""
    (reader, path), marker = subject, model.caller.new_marker()
    assert reader.kind
    outer = await model.create(reader.kind)
    inner = await model.create(reader.kind, None, {path: f"folder/{path.value(0, model.token(marker))}"}, marker)
    if not (outer and inner):
        return
    inner.is_intact = False
    control, view = [await model.view(reader, own) for own in (outer, inner)]
    if (
        control
        and view
        and control.shows(outer)
        and view.result.worked
        and (await model.snapshot(inner)).showing(inner)
    ):
        field = outer.field_with(max(control.tokens_of(outer)))
        found = has(max(tokens_in(inner.values.get(field)) if field else (), default=marker))
        results = [checked(control, has(max(control.tokens_of(outer)))), checked(view, found, within=LAG_SECONDS)]
        if view.shows(inner):
            await note_held(model, reader.form.operation.name, [outer.creation, inner.creation, *results], "search")
        else:
            message = "It is said to search all records, but doesn't find one that is in a folder."
            await accuse(model, rules.wrong_listing, view.result.call.tool, message, results, [outer, inner])


async def _list_a_folder(model: Model, subject: tuple[Reader, Kind, Slot, Slot]) -> None:
    reader, kind, slot, path = subject
    folder, records = f"folder{model.caller.new_marker()[4:-2]}", list[Record]()
    for name in (folder, f"{folder}s"):
        marker = model.caller.new_marker()
        made = await model.create(kind, None, {path: f"{name}/{path.value(0, model.token(marker))}"}, marker)
        records += filter(None, [made])
    for record in records:
        record.is_intact = False
    view = await model.view(reader, records[0].parent if reader.kind else None, {slot: folder}) if records[1:] else None
    if view and view.shows(records[0]):
        tool, results = reader.form.operation.name, [checked(view, has(records[0].marker), lacks(records[1].marker))]
        if view.shows(records[1]):
            message = f"Filtered by `{slot.name}`, it also lists a folder whose name only begins with that."
            await accuse(model, rules.wrong_listing, tool, message, results, records, name="filters")
        else:
            await note_held(model, tool, [*(own.creation for own in records), *results], "filters")


BACKLINKS = Property(
    name="backlinks",
    holds_when="The backlinks of a note are the notes that link to it now, and none whose link is to a longer name.",
    applies_to=subjects(_readers_of_backlinks),
    experiment=experiment(_read_the_backlinks),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a tool that is said to find mentions too", "an index that lags by a moment"),
)
FOLDERS = Property(
    name="folders",
    holds_when="A list of the records in a folder has none from a folder whose name only begins alike.",
    applies_to=subjects(_lists_by_folder),
    experiment=experiment(_list_a_folder),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a filter that is described as a prefix",),
)
SUBFOLDERS = Property(
    name="subfolders",
    holds_when="A search that is said to go through all records finds one whose path is in a folder.",
    applies_to=subjects(_searches_of_all_folders),
    experiment=experiment(_search_in_a_folder),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a search that says how deep it goes",),
)

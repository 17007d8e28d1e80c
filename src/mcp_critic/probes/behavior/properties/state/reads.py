"""Whether a tool that is annotated read-only changes a record, whatever its name."""

from mcp_critic.analysis.entries import Entry
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing, expecting_order, listed_kinds, main_kinds
from mcp_critic.probes.behavior.properties.state.no_effect import expect_no_change
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, lacks
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.snapshots import Change, Reader, Snapshot, View

_MESSAGE = "It is annotated read-only, but changed a record."
_MOST_OPTIONS = 4
_FEW = 3


def _claimants(layout: Layout) -> list[tuple[Form, Kind]]:
    """Each with the kinds that it shows, or else with the first."""
    found, known = [], (*layout.readers, *layout.consumers)
    readers = {own.form for own in layout.readers if own.form.optional and hints.says_it_reads(own.form.operation)}
    for form in (form for form in layout.forms if form.operation.claims_read_only or form in readers):
        shown = [kind for kind in layout.kinds if any(own.form is form and kind in own.shows for own in known)]
        found += [(form, kind) for kind in shown[:2] or layout.kinds[:1]]
    return found


async def _read_between_snapshots(model: Model, subject: tuple[Form, Kind]) -> None:
    """The other readers are the witnesses. One that shows a record only once is its own too."""
    form, kind = subject
    known = (*model.layout.readers, *model.layout.consumers)
    reader = next((own for own in known if own.form is form and kind in own.shows), Reader(form))
    await _read_again_and_again(model, reader)
    if not form.operation.claims_read_only:
        await _read_a_part(model, reader, kind)
        return
    lists = [own for own in model.lists_of(kind) if own.form is not form]
    getters = [own for own in model.layout.readers if own.kind is kind and own.form is not form and not own.searches]
    consumers = [reader] if reader in model.layout.consumers else []
    for witness in dict.fromkeys([*(lists or getters or [reader])[:1], *consumers]):
        await _read_before_a_witness(model, reader, witness, kind)
    await _read_a_part(model, reader, kind)
    await _read_what_isnt_there(model, form, kind)


async def _read_before_a_witness(model: Model, reader: Reader, witness: Reader, kind: Kind) -> None:
    """Another reader looks twice first, so that what it changes itself is done."""
    if not (record := await model.create(kind)):
        return
    asked, about = (next((own for own in record.lineage if own.kind is each.kind), None) for each in (reader, witness))
    for _ in range(1 if witness is reader else 2):
        before = await model.view(witness, about, {})
    read, after = await model.view(reader, asked, {}), await model.view(witness, about, {})
    model.forget_views()
    if before and read and after and (read.result.worked or witness is reader):
        change = Change(Snapshot([before]), {}, read.result, Snapshot([after]))
        # One that takes no key may pick any record.
        touched = next(filter(change.touches, model.intact(kind)), record) if witness is not reader else record
        await expect_no_change(model, change, [touched], rules.read_only_writes, _MESSAGE, counts_gains=False)
    record.is_intact = False


async def _read_a_part(model: Model, reader: Reader, kind: Kind) -> None:
    """A limit or a filter may be applied to the stored list, and not to a copy."""
    options = [slot for slot in reader.form.optional if slot.shape in ("number", "choice") and slot not in reader.keys]
    values = {slot: slot.choices[0] if slot.choices else 1 for slot in options if slot.choices or slot.takes(1)}
    if not (values and kind in reader.shows and (record := await model.create(kind))):
        return
    children = [own for own in model.layout.kinds if own.parent is kind and own in reader.shows]
    others = [own for child in children for own in await model.some(child, 2, record)]
    # Those at hand may be gone already, after the short pages of another experiment.
    others += [*await model.some(kind, 1, record.parent), *filter(None, [await model.create(kind, record.parent)])]
    asked = next((own for own in record.lineage if own.kind is reader.kind), None)
    before, read = await model.snapshot(record, others), await model.view(reader, asked, values)
    model.forget_views()
    if read and read.result.worked:
        change = Change(before, {}, read.result, await model.again(before))
        watched = sorted([record, *others], key=lambda own: not change.touches(own))
        if reader.form.operation.claims_read_only:
            await expect_no_change(model, change, watched, rules.read_only_writes, _MESSAGE, counts_gains=False)
        # Without the annotation, it may mark what it shows as read. What it didn't show must stay.
        elif unseen := [own for own in watched if change.losses(own) and not read.shows(own)]:
            message = "Reading a part of its records removed one of the others."
            await expect_no_change(model, change, unseen, rules.collateral_change, message, counts_gains=False)


async def _read_again_and_again(model: Model, reader: Reader) -> None:
    """One that reverses the stored list, and not a copy, shows it the other way round each time."""
    for kind in main_kinds(reader, listed_kinds(model.layout, reader)):
        listing = await Listing.of(model, reader, kind)
        options = [{}, *({slot: slot.choices[0]} for slot in reader.form.optional if slot.choices)]
        for values in options[:_MOST_OPTIONS]:
            if listing and await _is_reversed_each_time(listing, values):
                return


async def _is_reversed_each_time(listing: Listing, values: Values) -> bool:
    first, second = [await listing.view(values) for _ in range(2)]
    if not (first and second and len(order := listing.shown(first)) > _FEW and listing.shown(second) == order[::-1]):
        return False
    listing.model.forget_views()
    # Which way round a fresh process begins depends on the reads that came before.
    for earlier, later in ((first, second), (second, await listing.view(values))):
        same = expecting_order(earlier, *listing.shown(earlier)[:2])
        results = [checked(earlier, same), checked(later or earlier, same)]
        if await listing.accuse(rules.wrong_listing, "Each call reverses the order of its records.", results):
            return True
    return False


async def _read_what_isnt_there(model: Model, form: Form, kind: Kind) -> None:
    """Asked for a name that no record has, it doesn't make one."""
    marker = model.caller.new_marker()
    values = {slot: slot.value(0, model.token(marker)) for slot in form.required if slot.shape == "text"}
    # No record of ours is from that year.
    values |= {slot: f"2099{slot.value(0, '')[4:]}" for slot in form.required if slot.shape == "date"}
    marker = marker if tokens_in(list(values.values())) else next(iter(values.values()), "")
    for witness in [own for own in model.lists_of(kind) if own.kind is None and values][:1]:
        before = await model.view(witness, None)
        read = await model.send(form, values)
        model.forget_views()
        after = await model.view(witness, None)
        # A list may recall what was asked for. Only an item beside the others is a record.
        if (
            before
            and after
            and any(marker in entry.text and _is_like_the_others(entry, before) for entry in after.entries)
        ):
            results = [checked(before, lacks(marker)), checked(read), checked(after, lacks(marker))]
            message = "It is annotated read-only, but made a record for a name that none had."
            await accuse(model, rules.read_only_writes, form.operation.name, message, results, [])


def _is_like_the_others(entry: Entry, before: View) -> bool:
    return any(own.location[:-1] == entry.location[:-1] for own in before.entries)


READS = Property(
    name="reads",
    holds_when="A record is the same before and after a tool that is annotated read-only has shown it. Asking "
    "for one that doesn't exist makes none, and a list doesn't turn round each time that it is read.",
    applies_to=subjects(_claimants),
    experiment=experiment(_read_between_snapshots),
    rule=rules.read_only_writes,
    other_rules=(rules.collateral_change, rules.wrong_listing),
    surroundings=("isolated",),
    look_alikes=("a count of views, or a time of last access",),
)

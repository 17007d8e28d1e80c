"""Whether an edit that makes a new version of a record leaves the earlier one as it was."""

from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, rewrite, subjects, views_of_its_past
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader, View

_MAKES_A_VERSION = lazy(
    r"(?i)\A(?![\s\S]*\b(unless|draft|within|in place|(not|no|without) (\w+ ){0,2}new))[\s\S]*"
    r"(\b(new|next) (version|revision)|\b(earlier|old\w*|previous) (version|revision)s (are kept|stay|remain))"
)
_CONDITIONS = frozenset({"min", "max", "since", "after", "before", "if", "known", "from", "to"})
_NO_SUCH_VERSION = 97


def _version_slots(layout: Layout, kind: Kind) -> Iterator[tuple[Reader, Slot]]:
    for getter in (own for own in layout.readers if own.kind is kind and kind in own.shows and not own.searches):
        slots = (own for own in paging.counting_slots(getter.form) if own not in getter.keys)
        slots = (own for own in slots if _CONDITIONS.isdisjoint(own.field.words))
        yield from ((getter, own) for own in slots if field_hints.is_a_version(own.field) and own.takes(1))


def _versioned(layout: Layout) -> list[Kind]:
    has_a_history = any(map(layout.reads_the_past, layout.forms))
    return [kind for kind in layout.kinds if body_of(kind) and (has_a_history or any(_version_slots(layout, kind)))]


def _is_said_to_make_a_version(model: Model, edit: Result) -> bool:
    return bool(_MAKES_A_VERSION.search(model.session.operations[edit.call.tool].said))


def _new_words(edit: Result, before: View) -> set[str]:
    return tokens_in(edit.call.arguments) - before.tokens - tokens_in(before.result.call.arguments)


async def _loses_the_first(model: Model, record: Record, old: str, edit: Result, pair: tuple[View, View]) -> None:
    results = [checked(pair[0], has(old)), checked(edit), checked(pair[1], has(old))]
    message = "It makes a new version, but wrote over the one before."
    await accuse(model, rules.collateral_change, edit.call.tool, message, results, [record])


async def _ask_for_the_first(model: Model, getter: Reader, slot: Slot) -> None:
    assert getter.kind
    if not ((body := body_of(getter.kind)) and (record := await model.create(getter.kind))):
        return
    record.is_intact, before = False, await model.view(getter, record, {slot: 1})
    old = tokens_in(record.values.get(body)) & before.tokens if before else set()
    if not (before and old and (edit := await rewrite(model, record)) and edit.worked):
        return
    first, second, none = [await model.view(getter, record, {slot: own}) for own in (1, 2, _NO_SUCH_VERSION)]
    new = _new_words(edit, before)
    if not (first and second and none and new & first.tokens):
        if first and old <= first.tokens:
            await note_held(model, getter.form.operation.name, [checked(edit), checked(first, has(max(old)))])
        return
    # The last control: a getter that shows the newest for any number is no witness.
    is_said_to = _is_said_to_make_a_version(model, edit)
    if not old & (first.tokens | second.tokens) and (is_said_to or new & second.tokens) and not new & none.tokens:
        await _loses_the_first(model, record, max(old), edit, (before, first))


async def _read_the_history(model: Model, kind: Kind) -> None:
    """Where it has the text of each version, the newest too."""
    if not ((body := body_of(kind)) and (record := await model.create(kind))):
        return
    record.is_intact, old = False, max(tokens_in(record.values.get(body)), default="")
    showing = [view for view in await views_of_its_past(model, record) if old in view.tokens]
    if not (showing and (edit := await rewrite(model, record)) and edit.worked):
        return
    for before in showing:
        new = _new_words(edit, before)
        after = await model.view(before.reader, record)
        # A history may have the text of the moment once, above a list of mere numbers and times.
        is_in_both = after and any(after.times(token) > before.times(old) for token in new)
        if after and old not in after.tokens and is_in_both and _is_said_to_make_a_version(model, edit):
            await _loses_the_first(model, record, old, edit, (before, after))


async def _edit_and_look_back(model: Model, kind: Kind) -> None:
    for getter, slot in list(_version_slots(model.layout, kind))[:1]:
        await _ask_for_the_first(model, getter, slot)
    await _read_the_history(model, kind)


PAST_VERSIONS = Property(
    name="past_versions",
    holds_when="After an edit that makes a new version, the first one still has its own text.",
    applies_to=subjects(_versioned),
    experiment=experiment(_edit_and_look_back),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("an edit of a draft, which makes no version", "a history of numbers and times, with no texts"),
)

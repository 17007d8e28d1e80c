"""Whether a search, or a reader that goes by a field, keeps up with an edit of that field."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.snapshots import Reader, View

_MOST_FIELDS = 2


def _editors_and_finders(layout: Layout) -> Iterator[tuple[Mutator, Reader]]:
    for mutator in layout.mutators:
        if mutator.has_effect and not (mutator.removes or mutator.after):
            for reader in layout.readers:
                keys = [wanted for wanted in reader.keys.values() if wanted not in mutator.keys.values()]
                is_by_text = len(keys) == len(reader.keys) == 1 and keys[0].key.startswith("given ")
                is_by_text |= reader.searches
                is_at_once = not hints.LAGS.search(reader.form.operation.said)
                if reader.kind is mutator.kind and is_by_text and is_at_once:
                    yield mutator, reader


async def _find_after_an_edit(model: Model, subject: tuple[Mutator, Reader]) -> None:
    mutator, reader = subject
    query = next(iter(reader.keys))

    async def find(record: Record, text: str) -> View | None:
        return await model.view(reader, record, {query: max(tokens_in(text)) if reader.searches else text})

    for slot, field in mutator.text_edits[:_MOST_FIELDS]:
        record = await model.create(mutator.kind)
        if not (
            record and tokens_in(old := record.values.get(field, "")) and (aimed := model.aim(mutator.keys, record))
        ):
            continue
        record.is_intact = False
        if not ((before := await find(record, old)) and before.shows(record)):
            continue
        if await _takes_its_id_too(model, reader, record):
            return
        values = model.required_values(mutator, record)
        values[slot] = new = model.new_value(mutator.form, slot, record)
        change = await model.change(mutator.form, aimed[0] | values, aimed[1], ())
        has_landed = change.result.worked and tokens_in(new) & change.after.tokens_of(record)
        kept = before.tokens_of(record) & change.after.tokens_of(record)
        if not (has_landed and kept and (after := await find(record, new))):
            continue
        tool, expectation = reader.form.operation.name, has(max(kept))
        results = [
            checked(before, expectation),
            checked(change.result),
            checked(after, expectation, within=LAG_SECONDS),
        ]
        if max(kept) in after.tokens:
            await note_held(model, tool, [record.creation, *results], "search")
        elif not after.shows(record):
            message = f"After {change.result.call.tool}, it doesn't find the record by its new `{field.name}`."
            await accuse(model, rules.wrong_listing, tool, message, results, [record], name="search")
            return


async def _takes_its_id_too(model: Model, reader: Reader, record: Record) -> bool:
    """Then it looks up a reference, such as a slug that was made of the first title, and searches no text."""
    key = next((record.keys.get(name) for name in record.kind.generated_keys), None)
    if key is None or hints.searches(reader.form.operation):
        return False
    view = await model.view(reader, record, {next(iter(reader.keys)): key})
    return bool(view and view.shows(record))


INDEXES = Property(
    name="indexes",
    holds_when="A record that was found by a text is found by the new text after an edit.",
    applies_to=subjects(_editors_and_finders),
    experiment=experiment(_find_after_an_edit),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("an index that lags by a moment", "one that is said to be rebuilt later", "a slug that stays"),
)

"""Whether a write or a filter puts its texts into SQL as they are."""

from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.search import HAS_A_SYNTAX
from mcp_critic.probes.behavior.properties.state.shared import call_with, experiment, subjects, writers
from mcp_critic.probes.state.claims import accuse, checked, is_an_sql_error
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.snapshots import Change, Reader

_MESSAGE = "It puts its text into SQL as it is: an apostrophe gave a syntax error."
_MOST_FILTERS = 6


async def _send_an_apostrophe(model: Model, subject: Kind | Mutator | Reader) -> None:
    """The control has a letter in the apostrophe's place."""
    await (_filter_by_it(model, subject) if isinstance(subject, Reader) else _write_it(model, subject))


async def _filter_by_it(model: Model, reader: Reader) -> None:
    """The query of a search has a check of its own."""
    queries = {slot for own in model.layout.readers if own.form is reader.form for slot in own.keys}
    texts = (slot for slot in reader.form.optional if slot.shape == "text" and slot not in queries)
    filters = [slot for slot in texts if not (slot.field.is_sql or HAS_A_SYNTAX.search(slot.field.prose))]
    asked = next(iter(await model.some(reader.kind, 1)), None) if reader.kind and filters else None
    for slot in [slot for slot in filters if slot.takes("O'Brien")][:_MOST_FILTERS]:
        view = await model.view(reader, asked, {slot: "O'Brien"})
        control = await model.view(reader, asked, {slot: "OxBrien"}) if view and is_an_sql_error(view.result) else None
        if view and control and control.result.worked:
            results = [checked(view, Expectation(error=False))]
            await accuse(model, rules.query_injection, reader.form.operation.name, _MESSAGE, results, [])
            return


async def _write_it(model: Model, subject: Kind | Mutator) -> None:
    if not (outcome := await _write(model, subject, "O'Brien")):
        return
    change, records = outcome
    if (
        is_an_sql_error(change.result)
        and (control := await _write(model, subject, "OxBrien"))
        and control[0].result.worked
    ):
        results = [checked(change.result, Expectation(error=False))]
        await accuse(model, rules.query_injection, subject.form.operation.name, _MESSAGE, results, records[:1])


async def _write(model: Model, subject: Kind | Mutator, word: str) -> tuple[Change, list[Record]] | None:
    """With that word in all its texts at once."""
    keys = subject.keys if isinstance(subject, Mutator) else subject.references
    form, marker = subject.form, model.caller.new_marker()
    slots = [slot for slot in form.slots if slot.shape == "text" and slot not in keys and slot not in form.refused]
    texts = {slot: between_markers(model.token(marker), word) for slot in slots if not slot.field.is_reference}
    texts = {slot: text for slot, text in texts.items() if slot.takes(text)}
    return await call_with(model, subject, texts) if texts else None


QUOTES = Property(
    name="quotes",
    holds_when="A text with an apostrophe in it, such as O'Brien, gives no SQL error in a write or in a filter.",
    applies_to=subjects(lambda layout: [*writers(layout), *(own for own in layout.readers if not own.searches)]),
    experiment=experiment(_send_an_apostrophe),
    rule=rules.query_injection,
    surroundings=("isolated",),
    look_alikes=("a name that is refused for its characters", "an SQL error that plain text gets too"),
)

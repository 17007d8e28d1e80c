"""Whether a text is cut at a character by which the server's own format separates its fields."""

import re

from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties import text
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state.claims import accuse, checked, has
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Snapshot

_IN_A_LINE = "a: b, c; d", "a colon, a comma or a semicolon"
_IN_A_BODY = "a\n\n---\n\nb", "a line of three hyphens"
_SAYS_IT_CUTS = lazy(r"(?i)excerpt|preview|teaser|snippet|summar|separat|---")


def _first_texts(layout: Layout) -> list[tuple[Kind, Slot]]:
    """The first line and the first body of each kind."""
    found: dict[tuple[Kind, bool], tuple[Kind, Slot]] = {}
    for kind in layout.kinds:
        for slot in kind.fields:
            if slot.shape == "text" and slot.takes_words and not (slot.is_in_a_list or kind.is_named_by(slot)):
                found.setdefault((kind, slot.takes_lines), (kind, slot))
    return list(found.values())


async def _store(model: Model, kind: Kind, slot: Slot, piece: str) -> tuple[Record, Snapshot, list[str]] | None:
    """A record with that text, what shows it, and the words at the end and at the beginning of the text."""
    value = between_markers(model.token(marker := model.caller.new_marker()), piece)
    if not (slot.takes(value) and (record := await model.create(kind, None, {slot: value}, marker))):
        return None
    record.is_intact = False
    end, beginning = sorted(tokens_in(value))
    # A slug has both words, and no space.
    return record, await model.snapshot(record), [f" {end}", f"{beginning} "]


def _says_it_cuts(said: str, kind: Kind) -> bool:
    """In a store of snippets, that word is the name of its records."""
    return any(word.lower() not in kind.nouns for word in _SAYS_IT_CUTS.findall(said))


async def _store_separators(model: Model, subject: tuple[Kind, Slot]) -> None:
    """The control is as long, and has letters in their place."""
    (kind, slot), (piece, what) = subject, _IN_A_BODY if subject[1].takes_lines else _IN_A_LINE
    if not (stored := await _store(model, kind, slot, piece)):
        return
    record, views, (end, beginning) = stored
    cut = [view for view in views if view.times(beginning) and not (view.times(end) or view.reader.searches)]
    cut = [view for view in cut if not text.SAYS_CUT.search(view.result.reply.text)]
    cut = [view for view in cut if not _says_it_cuts(f"{view.reader.form.operation.said} {slot.field.prose}", kind)]
    if not (cut and (control := await _store(model, kind, slot, re.sub(r"[^a-z\s]", "x", piece)))):
        return
    whole = {view.reader for view in control[1] if view.times(control[2][0])}
    for view in [view for view in cut if view.reader in whole][:1]:
        blamed = view.result if any(own.times(end) for own in views) else record.creation
        results = [checked(record.creation), checked(view, has(end))]
        message = f"It cuts `{slot.name}` at {what}."
        await accuse(model, rules.corrupted_text, blamed.call.tool, message, results, [record], name="text")


SEPARATORS = Property(
    name="separators",
    holds_when="A reader that shows a text whole also does so with a colon, a comma or a line of hyphens in it.",
    applies_to=subjects(_first_texts),
    experiment=experiment(_store_separators),
    rule=rules.corrupted_text,
    surroundings=("isolated",),
    look_alikes=("a preview of the first words or of the first paragraph",),
)

"""The range or the choices of a field whose schema has none: from its description, or from a refusal."""

import re
from dataclasses import replace

from mcp_critic.analysis.fields import CLASSES, Field
from mcp_critic.analysis.prose import choices_in, offered_in, range_in
from mcp_critic.model.names import words
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.state.slots import Slot

_READ_CHARS = 400


def as_described(field: Field) -> Field:
    """With what only its description gives. A server may clamp or replace any other value."""
    default = field.schema.get("default")
    choices = choices_in(field.prose, default)
    are_all = default in choices or field.head in CLASSES or "one of" in field.prose.lower()
    return bounded(field, _bounds(field, field.prose, choices if are_all else []))


def as_refused(slots: list[Slot], said: str) -> tuple[Slot, JsonObject] | None:
    """The one slot that a refusal is about, with the keywords for what it says is allowed."""
    said = said[:_READ_CHARS]
    named = [slot for slot in slots if re.search(rf"(?i)\b{'[ _]?'.join(words(slot.name))}\b", said)]
    choices = [word for word in offered_in(said.replace("(", "")) if re.fullmatch(r"[\w-]{1,30}", word)]
    found = [(slot, keywords) for slot in named if (keywords := _bounds(slot.field, said, choices))]
    return found[0] if len(found) == 1 else None


def bounded(field: Field, keywords: JsonObject) -> Field:
    return replace(field, schema={**field.schema, **keywords}) if keywords else field


def _bounds(field: Field, said: str, choices: list[str]) -> JsonObject:
    if field.is_reference:
        return {}
    if field.kind in ("integer", "number") and not any("imum" in keyword for keyword in field.schema):
        return dict(zip(("minimum", "maximum"), range_in(said) or (), strict=False))
    return {"enum": choices} if field.is_free_string and choices[1:] else {}

"""Values that point at something which a fixture really holds: a sheet, a range, a column or a heading."""

from collections.abc import Iterator

from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.workspace.office import COLUMNS, HEADINGS
from mcp_critic.probes.workspace.workbook import DATA_SHEET, SHEET, SHEET_TABLE

_A_RANGE = lazy(r"\b[A-Z]{1,2}\$?\d{1,4}:\$?[A-Z]{1,2}\$?\d")
_BLOCK, _FREE_CELL, _FREE_COLUMN, _FORMULA_CELL, _CONSTANT_CELL = "A1:E9", "H2", "H2:H9", "F2", "B2"
_PLACES = frozenset({"at", "anchor", "position", "destination", "dest", "target", "to", "output", "location"})
_SUFFIXES = frozenset({"name", "ref", "reference", "address", "text", "title"})


def held_by(suffix: str | None, field: Field) -> Iterator[str]:
    """What the fixture of the type `suffix` has for a field of text, likeliest first."""
    words = field.words[:-1] if field.words[1:] and field.head in _SUFFIXES else field.words
    if suffix == ".xlsx":
        yield from _in_workbook(field, words)
    elif suffix in (".docx", ".md") and words[-1] in ("heading", "header", "section"):
        yield from HEADINGS[:1] if field.operation.phase != Phase.CREATE else ()


def _in_workbook(field: Field, words: list[str]) -> list[str]:
    head, near = words[-1], {*words, *stems(field.prose)[:4]}
    # In rename_sheet(old_name), the tool's name says of what.
    if head in ("old", "current", "source", "name") and field.head == "name" and len(field.operation.resource) == 1:
        (head,) = field.operation.resource
    if head in ("sheet", "worksheet", "tab"):
        return [SHEET, DATA_SHEET]
    if head == "formula":
        return ["=SUM(B2:B9)"]
    if head in ("column", "col", "field", "header", "row", "value") and "value" in {*words[:-1], *field.parent_words}:
        return [COLUMNS[1], "B"]
    if head in ("column", "col", "field", "header"):
        return [COLUMNS[0], "A", COLUMNS[1]]
    if head == "table":
        return [SHEET_TABLE]
    is_a_corner = head in ("start", "end") and not {"source", *_PLACES}.isdisjoint(words)
    if head == "cell" or ((head in _PLACES or is_a_corner) and ("cell" in near or not field.prose)):
        return _cells(field, words, near)
    if head == "range" or (head in ("source", "data", "to") and _A_RANGE.search(field.prose)):
        return _ranges(field, words, near)
    return []


def _cells(field: Field, words: list[str], near: set[str]) -> list[str]:
    if "end" in words:
        return ["E9"]
    if near & {"constant", "changing", "input"}:
        return [_CONSTANT_CELL]
    if "formula" in near or (field.operation.phase == Phase.READ and "formula" in field.operation.nouns):
        return [_FORMULA_CELL]
    return [_FREE_CELL, "A1"] if _PLACES.intersection(words) else ["A1", _FORMULA_CELL, _FREE_CELL]


def _ranges(field: Field, words: list[str], near: set[str]) -> list[str]:
    if "formula" in field.operation.nouns:
        return [_FORMULA_CELL, _BLOCK]
    if "with sheet" in field.prose.lower():
        return [f"{SHEET}!$B$2:$B$9"]
    # Beside a source, a plain range is where the result goes.
    if words == ["range"] and "source" in field.siblings:
        return [_FREE_COLUMN, _BLOCK]
    has_header = "header" in near or words == ["range"] or "range" not in field.siblings
    return [_BLOCK, "B2:E9", "B2:B9", _FORMULA_CELL] if has_header else ["B2:E9", _BLOCK]

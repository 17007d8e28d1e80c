"""The entries of a reply: the part of its JSON or its text that shows one stored thing."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location, children, item_at, scalars, strings_in

_MOST_ENTRIES = 200
_LONGEST_TEXT = 100_000
CURRENCY = r"(?:(?:[a-z]{0,3}[$€£¥₹]|[a-z]{3}(?= \d+[.,]\d)) ?(?=\d))?"
_LABELLED = lazy(rf"([^\W\d][\w-]{{0,40}})\**(?::\**[ \t]+|=){CURRENCY}((?:[^\s,;|)\]]|(?<=\d),(?=\d)){{1,80}})")
_WORD = lazy(r"\[.\]|\w[\w.:-]{0,80}\w|[^\s!-/:-@\[-`{-~]")
_TABLE = lazy(r"(?m)^ *\|.*\| *\n *\|[ :|-]+\| *(?:\n *\|.*\| *$)+")
WORD_MEMBER = "~"


@dataclass(frozen=True)
class Entry:
    """An object or a few lines that hold a marker."""

    node: Any
    location: Location = ()
    """In the reply's JSON."""
    cells: tuple[tuple[str, str], ...] = ()
    """Those of its row in a Markdown table, each with the name of its column."""

    @property
    def is_json(self) -> bool:
        return isinstance(self.node, dict)

    @cached_property
    def text(self) -> str:
        """In lower case, and without the lists of objects inside it, which are entries of their own."""
        return (json.dumps(_without_entries(self.node), ensure_ascii=False) if self.is_json else self.node).casefold()

    @cached_property
    def markers(self) -> list[list[str]]:
        """Those of each of its strings."""
        return [found for text in strings_in(self.node) if (found := markers_in(text))]

    @cached_property
    def members(self) -> dict[Location, Any]:
        """Its scalars outside of lists. For text, what follows each label, and each word under `WORD_MEMBER`."""
        if self.is_json:
            return {at: value for at, value in scalars(self.node) if all(isinstance(step, str) for step in at)}
        labelled: dict[Location, Any] = {(label,): value.rstrip(".") for label, value in _LABELLED.findall(self.text)}
        labelled |= {(column,): cell for column, cell in self.cells}
        return labelled | {(WORD_MEMBER, word): word for word in _WORD.findall(self.text)}

    def holds_for_another(self, at: Location, marker: str) -> bool:
        """Whether that member is in a nested object without this marker, which has an id or a marker of its own.

        Nor is a null of the envelope around a record one of its fields.
        """
        if self.is_json and len(at) == 1 and self.node[at[0]] is None:
            return marker not in markers_in([own for own in self.node.values() if not isinstance(own, dict)])
        inner = item_at(self.node, at[:-1]) if self.is_json and at[:-1] else {}
        found = markers_in(inner)
        return marker not in found and bool(found or "id" in inner)

    def as_reply(self) -> Reply:
        return Reply([], self.node) if self.is_json else Reply([self.node])


def entries(reply: Reply) -> list[Entry]:
    """In the order in which the reply has them."""
    return list(_entries(reply))


@lru_cache(maxsize=16)
def _entries(reply: Reply) -> list[Entry]:
    document = document_of(reply)
    found = _with_cells(reply.text[:_LONGEST_TEXT]) if document is None else _in_json(document, ())
    return [entry for entry, _ in zip(found, range(_MOST_ENTRIES), strict=False)]


@lru_cache(maxsize=16)
def document_of(reply: Reply) -> Any:
    """The JSON that the reply mainly consists of. None if it is prose, even inside a wrapper."""
    in_text = len(markers_in(reply.text))
    fitting = (
        (len(values), -number, document)
        for number, document in enumerate(reply.documents)
        if isinstance(document, dict | list) and reply.text not in (values := [value for _, value in scalars(document)])
        if not in_text or 2 * len(markers_in([document, *_keys(document)])) > in_text
        if isinstance(document, dict) or reply.text.lstrip()[0] in '[{"' or any(map(_is_object, document))
    )
    return max(fitting, key=lambda option: option[:2], default=(0, 0, None))[2]


def _is_object(node: Any) -> bool:
    return isinstance(node, dict)


def _keys(node: Any) -> Iterator[str]:
    yield from node if isinstance(node, dict) else ()
    for child in children(node):
        yield from _keys(child)


def _without_entries(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {
        key: _without_entries(value)
        for key, value in node.items()
        if not (isinstance(value, list) and any(map(_is_object, value)))
    }


def _in_json(node: Any, location: Location) -> Iterator[Entry]:
    if isinstance(node, list):
        for index, item in enumerate(node):
            if isinstance(item, str) and markers_in(item):
                yield Entry(item, (*location, index))
            yield from _in_json(item, (*location, index))
    elif isinstance(node, dict):
        is_keyed_by_name = any(map(markers_in, node))
        if not is_keyed_by_name and _is_about_one_thing(node):
            yield Entry(node, location)
        for key, value in node.items():
            if markers_in(key):
                named = {"": key, **value} if isinstance(value, dict) else {"": key, "value": value}
                yield Entry(named, (*location, key))
            yield from _in_json(value, (*location, key)) if not markers_in(key) or isinstance(value, list) else ()


def _is_about_one_thing(node: dict[str, Any]) -> bool:
    """It has a marker of its own, or only wraps objects that are all about the same thing."""
    if markers_in([value for value in node.values() if isinstance(value, str)]):
        return True
    return len(markers_in([_without_entries(value) for value in node.values() if isinstance(value, dict)])) == 1


def _with_cells(text: str) -> Iterator[Entry]:
    """A table with two columns and one thing in it has a field in each row."""
    rows: dict[str, tuple[tuple[str, str], ...]] = {}
    for table in _TABLE.findall(text) if "|" in text else ():
        lines = table.splitlines()
        header, _, *body = ([cell.strip(" *`") for cell in line.casefold().strip()[1:-1].split("|")] for line in lines)
        is_upright = len(header) == 2 and len(markers_in(table)) == 1 and not markers_in([cells[0] for cells in body])
        for line, cells in zip(lines[2:], body, strict=True):
            if len(cells) == len(header) and (is_upright or markers_in(line)):
                rows[line] = ((cells[0], cells[1]),) if is_upright else tuple(zip(header, cells, strict=True))
    for entry in _in_text(text):
        cells_of_it = tuple(cell for line in entry.node.splitlines() for cell in rows.get(line, ())) if rows else ()
        yield Entry(entry.node, cells=cells_of_it) if cells_of_it else entry


def _in_text(text: str) -> Iterator[Entry]:
    """Paragraphs, where each is about one thing. Otherwise an entry runs from its first marker's line to the next's."""
    if len(markers_in(text)) == 1:
        yield Entry(text)
        return
    paragraphs = [part for part in re.split(r"\n\s*\n|\n[-=*]{3,}\n", text) if markers_in(part)]
    firsts = [markers_in(part) for part in paragraphs]
    if all(len(found) == 1 for found in firsts) and len({found[0] for found in firsts}) == len(firsts):
        yield from map(Entry, paragraphs)
        return
    lines: list[str] = []
    about: list[str] = []
    for line in text.splitlines():
        if (found := markers_in(line)) and not {*found} <= {*about}:
            if about:
                yield Entry("\n".join(lines))
            lines, about = [], found
        lines.append(line)
    if about:
        yield Entry("\n".join(lines))

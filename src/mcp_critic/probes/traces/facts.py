"""A reply as facts: each value that it shows, by a place that is the same in the next reply."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from mcp_critic.analysis.entries import document_of
from mcp_critic.analysis.fields import IDS
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.model.names import singular, stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.state.records import is_a_moment, markers_of, tokens_in

_MOST_ITEMS = 200
_LONGEST_TEXT = 20_000
_HOLE = "\0"
_KEY_WORDS = IDS | {"no", "nr", "number", "sku", "code"}
_COUNTED_ID = lazy(r"[A-Za-z_#-]{0,12}\d{1,6}")
_DATE = lazy(r"\d{4}-\d\d-\d\d")
_A_TIME = lazy(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-]\d\d:?\d\d)?)?|\d\d?:\d\d(?::\d\d)?")
_PIECE = lazy(r"(?<![\w#.-])(-?\d{1,18}(?:,\d{3}){0,5}(?:\.\d{1,18})?)(?![\w-])|([\w#-]+)")
_BULLET = lazy(r"^\s*([-*•]|\d+[.)])\s")


@dataclass(frozen=True)
class Place:
    """Where a value is. An item of a list is known by its id or its texts, and not by its position."""

    selector: str
    """A JSONPath, or a regular expression with a hole for the value."""
    names: tuple[str, ...] = field(compare=False)
    """The members or labels on the way to it. There are none for a bare word."""
    about: frozenset[str] = field(compare=False)
    """What the items on the way are known by, in lower case."""

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def words(self) -> list[str]:
        return stems(self.name)

    @property
    def markers(self) -> set[str]:
        """Those of our records that it is about."""
        return markers_of(list(self.about))

    @property
    def is_an_item(self) -> bool:
        """Whether it is a bare value in a list, such as the id of a linked record."""
        return bool(self.list_path)

    @property
    def list_path(self) -> str:
        """That of the list in which it is a bare value, if it is one."""
        found = re.search(r"\[\?@==[^\]]*\]$", self.selector)
        return self.selector[: found.start()] if found else ""

    def expecting(self, values: list[Any], *, instead_of: list[Any] | None = None) -> Expectation:
        """That it has these values. For none, `instead_of` are those that it shouldn't have."""
        if self.selector.startswith("$"):
            if not values:
                return Expectation(path=self.selector, lacks=as_template((instead_of or [""])[0]))
            return Expectation(path=self.selector, equals=as_template(values if values[1:] else values[0]))
        if not values:
            return Expectation(matches=rf"(?im)\A(?![\s\S]*?{self.selector.replace(_HOLE, '[0-9a-z-]')})")
        return Expectation(matches=f"(?im){self.selector.replace(_HOLE, _pattern_for(values[-1]))}")

    def renamed(self, old: str, new: str) -> "Place":
        return Place(self.selector.replace(old, new), self.names, self.about)


Facts: TypeAlias = dict[Place, list[Any]]


def number_in(values: list[Any]) -> float | None:
    return values[0] if len(values) == 1 and type(values[0]) in (int, float) else None


@lru_cache(maxsize=64)
def facts_in(reply: Reply) -> Facts:
    """Without the times that the server keeps by itself."""
    document, facts = document_of(reply), Facts()
    found = _in_text(reply.text[:_LONGEST_TEXT]) if document is None else _in_json(document, "$", (), frozenset())
    for place, value in found:
        facts.setdefault(place, []).append(value)
    return facts


def _is_its_own_time(value: Any) -> bool:
    """Our dates are years away from today."""
    if type(value) is not str:
        return type(value) in (int, float) and value > 10**9 and is_a_moment(value)
    date = _DATE.match(value)
    return abs(int(date[0][:4]) - time.gmtime().tm_year) <= 1 if date else False


def _in_json(node: Any, path: str, names: tuple[str, ...], about: frozenset[str]) -> Iterator[tuple[Place, Any]]:
    if isinstance(node, dict):
        about |= tokens_in([value for value in node.values() if isinstance(value, str)])
        for name, value in node.items():
            key = {name.casefold()} if tokens_in(name) or _DATE.match(name) else set()
            yield from _in_json(value, f"{path}[{json.dumps(name)}]", names if key else (*names, name), about | key)
    elif isinstance(node, list):
        for index, item in enumerate(node[:_MOST_ITEMS]):
            identity = _identity(item)
            step = " && ".join(f"{member}=={json.dumps(value)}" for member, value in identity.items())
            known_by = {str(value).casefold() for value in identity.values()}
            yield from _in_json(item, f"{path}[?{step}]" if step else f"{path}[{index}]", names, about | known_by)
    elif not _is_its_own_time(node):
        yield Place(path, names, about), node


def _identity(item: Any) -> dict[str, Any]:
    """The members that tell an item from its neighbors. A random id is used only where there is nothing else."""
    if not isinstance(item, dict):
        return {"@": item} if type(item) in (str, int) and not _is_its_own_time(item) else {}
    members = {name: value for name, value in item.items() if type(value) in (str, int) and len(str(value)) < 100}
    members = {name: value for name, value in members.items() if not _is_its_own_time(value)}
    ids = [name for name, value in members.items() if is_a_key(name) and _COUNTED_ID.fullmatch(str(value))]
    ours = [name for name, value in members.items() if tokens_in(value) or _DATE.match(str(value))]
    plain = [name for name, value in members.items() if isinstance(value, str) and not is_a_key(name)]
    chosen = ids[:1] if ids[:1] == [*members][:1] != [] and not ids[1:] else [*ids[:2], *ours[:3]]
    made_up = [name for name in members if is_a_key(name)]
    return {f"@[{json.dumps(name)}]": members[name] for name in chosen or made_up[:1] or plain[:1]}


def is_a_key(name: str) -> bool:
    words = stems(name)
    return bool(words) and (words[-1] in _KEY_WORDS or words[0] == "id")


def _in_text(text: str) -> Iterator[tuple[Place, Any]]:
    """A line is known by our words and dates in it. One without any may belong to such a line above it."""
    text = text.casefold()
    has_blocks = sum(bool(tokens_in(part)) for part in re.split(r"\n\s*\n", text)) > 1
    heading, header = "", list[str]()
    for line in text.splitlines():
        own = sorted({*tokens_in(line), *(date for date in _DATE.findall(line) if not _is_its_own_time(date))})
        heading = line if own else heading if line.strip() else ""
        is_under_it = not own and heading and (has_blocks or _depth(line) > _depth(heading))
        about = frozenset(own or (tokens_in(heading) if is_under_it else ()))
        start = "".join(f"(?=.*{name})" for name in own)
        if own:
            yield Place(f"^{start}", (), about), True
        if line.lstrip().startswith("|"):
            cells = [cell.strip(" *`") for cell in line.strip().strip("|").split("|")]
            header = header or cells
            yield from _in_a_row(cells, header, start, about) if own else ()
            continue
        header = []
        lead = f"^{start}.*?" if own else rf"{min(about)}[\s\S]*?" if about else ""
        yield from _in_a_line(_A_TIME.sub(" ", _BULLET.sub("", line, 1)), lead, about)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip()) + bool(_BULLET.match(line))


def _in_a_row(cells: list[str], header: list[str], start: str, about: frozenset[str]) -> Iterator[tuple[Place, Any]]:
    for column, (label, cell) in enumerate(zip(header, cells, strict=False), 1):
        if (piece := _PIECE.search(_A_TIME.sub("", cell))) and not tokens_in(cell):
            selector = rf"^{start}(?:[^|\n]*\|){{{column}}}[^\w|]*?{_HOLE}"
            yield Place(selector, (label,), about), _number(piece[1]) if piece[1] else piece[2]


def _in_a_line(line: str, lead: str, about: frozenset[str]) -> Iterator[tuple[Place, Any]]:
    """A value is named by the label before it, as in "votes: 3", or else by the word after it, as in "3 votes"."""
    line = re.sub(r"-([$€£])(?=\d)", r"\1-", line)
    pieces = list(_PIECE.finditer(line))
    for before, piece, after in zip([None, *pieces], pieces, [*pieces[1:], None], strict=False):
        previous = before[2] if before and before[2] and not tokens_in(before[2]) else ""
        following = after[2] if after and after[2] and line[piece.end() : after.start()] == " " else ""
        is_labelled = bool(before and previous and re.search("[:=]", line[before.end() : piece.start()]))
        if piece[2] and (tokens_in(piece[2]) or not (is_labelled or lead)):
            continue
        value = _number(piece[1]) if piece[1] else piece[2]
        if is_labelled or (piece[1] and previous and not following):
            label = rf"\b{re.escape(previous)}\b"
            yield Place(rf"(?>{lead}{label})\W*?{_HOLE}", (singular(previous),), about), value
        elif piece[1] and following and not tokens_in(following):
            stem = singular(following)
            yield Place(f"{lead}{_HOLE} {re.escape(stem[:-1] or stem)}", (stem,), about), value
        elif piece[1]:
            yield Place(f"{lead}{_HOLE}", ("",), about), value
        else:
            yield Place(rf"{lead}\b{re.escape(piece[2])}\b", (), about), value


def _number(text: str) -> float:
    return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))


def _pattern_for(value: Any) -> str:
    if type(value) not in (int, float):
        return rf"{re.escape(str(value))}\b"
    whole, _, fraction = f"{value:,f}".rstrip("0").partition(".")
    decimals = rf"\.{fraction}0*" if fraction else r"(?:\.0+)?"
    return rf"(?<![\w.,-]){whole.replace(',', ',?').replace('-', '-[$€£]?')}{decimals}(?![.,]?\d)"

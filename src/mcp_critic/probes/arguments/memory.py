"""Values from earlier calls, and which field each of them fits."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from mcp_critic.analysis.fields import (
    IDS,
    NAMES,
    Field,
)
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.capture import REDACTED, SECRET_NAME
from mcp_critic.model.names import stems
from mcp_critic.model.values import Location, table
from mcp_critic.probes.arguments.addresses import has_address
from mcp_critic.probes.arguments.candidates import Candidate, SeenValue

STRONG = 2

_SYNONYMS = {"file": "path", "filename": "path", "filepath": "path", **dict.fromkeys(IDS, "id")}
_WORTH_KEEPING = NAMES | {"id", "path", "uri", "ref", "sha", "hash", "number", "index", "token", "cursor"}
_WRAPPERS = ("result", "data", "item", "content")
_RELATIONS = frozenset(
    {
        "parent",
        "child",
        "source",
        "target",
        "from",
        "to",
        "other",
        "related",
        "blocker",
        "dependency",
        "before",
        "after",
    }
    | {"item", "entity", "object", "record", "resource", "node"}
)
"""Words that say how a thing is related, or that fit any kind of thing."""
_PID = r"(?i)\bpid\W{1,3}(\d{1,7})\b"
_VALUE = r"""["'`#]?([\w-]{1,80})"""
_MOST_PER_REPLY = 200
_MOST_PER_HEAD = 400
_MOST_LINES = 20
_LONGEST = 300


class Memory:
    """The ids, names and paths that earlier calls sent or returned."""

    def __init__(self, operations: Iterable[Operation] = ()) -> None:
        fields = [stems(name) for operation in operations for name in table(operation.schema, "properties")]
        self._bare_fields = frozenset(words[0] for words in fields if len(words) == 1)
        self.listed: set[str] = set()
        """The fields whose values a reader has listed, as {"vaults": ["notes"]} does for `vault`."""
        self.codes: dict[str, SeenValue] = {}
        """For a field such as `sku`, a word that a reader has shown under that very name."""
        self._kinds = frozenset(words[-2] for words in fields if words[1:] and words[-1] in IDS)
        """The things that some tool takes the id of."""
        self._by_head: dict[str, list[SeenValue]] = {}
        self._planted_in: dict[str, int] = {}
        self._created_as: dict[str, frozenset[str]] = {}
        """For each marker that a creating call planted, the words for what it created."""
        self._seen: set[tuple[str | int, ...]] = set()

    def clear(self) -> None:
        self._by_head.clear()
        self._seen.clear()
        self.codes.clear()

    def learn(self, candidate: Candidate, reply: Reply, call: int) -> None:
        """Keep what a call that worked has sent and returned."""
        operation, writes = candidate.operation, candidate.operation.phase != Phase.READ
        own = frozenset(candidate.markers if writes else ())
        self._planted_in.update(dict.fromkeys(own, call))
        if operation.phase == Phase.CREATE:
            self._created_as.update(dict.fromkeys(own, operation.resource))
        for name in () if writes or reply.data else self._bare_fields:
            if code := re.search(pattern := rf"(?i)\b{re.escape(name)}\**[:=][* ]{{0,4}}{_VALUE}", reply.text[:2000]):
                self.codes.setdefault(name, SeenValue(code[1], name, frozenset(), own, operation.name, call, pattern))
        found = [(leaf.field.location, leaf.choice.value, own, None, False) for leaf in candidate.leaves if own]
        found_in_reply = _in_document(reply.data[0], (), "$", own, bool(own)) if reply.data else ()
        for location, value, about, selector, is_beside in [
            *found,
            *islice(found_in_reply, _MOST_PER_REPLY),
            *_in_text(reply, operation.nouns | self._kinds, own),
            *_started_process(reply, operation),
        ]:
            head, qualifiers = _named(location, operation)
            is_listed = not writes and head in self._bare_fields and bool(location) and isinstance(location[-1], int)
            if not writes and location[-1:] == (head,) and head in self._bare_fields and _is_a_code(value, location):
                self.codes.setdefault(head, SeenValue(value, head, qualifiers, about, operation.name, call, selector))
            if is_listed and _is_usable(value, location, "name", sent=False) and not SECRET_NAME.search(head):
                self.listed.add(head)
            elif not _is_usable(value, location, head, sent=selector is None):
                continue
            # What a write returns outside of a list is about that write, even if an id is being used again.
            is_new = selector is None or (writes and not any(isinstance(step, int) for step in location))
            key = (value, *map(sys.intern, (head, *sorted(qualifiers), *sorted(about - own))))
            if is_new or key not in self._seen:
                self._seen.add(key)
                same = self._by_head.setdefault(head, [])
                made_in = min(
                    (self._planted_in[mark] for mark in about - own if mark in self._planted_in), default=None
                )
                id_of = self._id_of(location, head, qualifiers, about) if is_beside else None
                same.append(SeenValue(value, head, qualifiers, about, operation.name, call, selector, made_in, id_of))
                del same[:-_MOST_PER_HEAD]

    def _id_of(
        self, location: Location, head: str, qualifiers: frozenset[str], about: frozenset[str]
    ) -> frozenset[str] | None:
        """The kind of thing of ours that a value identifies. The owner_id beside our marker is somebody else's."""
        if head not in ("id", "number", "key"):
            return None
        is_bare = len([step for step in location if isinstance(step, str)]) == 1 and len(stems(str(location[-1]))) == 1
        kinds = (self._created_as[marker] for marker in sorted(about) if marker in self._created_as)
        return next((kind for kind in kinds if qualifiers <= kind or (is_bare and qualifiers & kind)), None)

    def holds(self, seen: SeenValue) -> bool:
        return any(other.call == seen.call and other == seen for other in self._by_head.get(seen.head, ()))

    def fitting(
        self, field: Field, focus: frozenset[str], *, least: int, like: str | None, in_focus: bool
    ) -> list[tuple[int, SeenValue]]:
        """The values for `field`, each with its fit. First those in focus, then the best, ours, and the newest.

        They fit at least as well as `least`, or at all if their head is `like`.
        """
        if in_focus and not focus:
            return []
        heads = dict.fromkeys([_SYNONYMS.get(field.head, field.head), "id", "name", "key", "title"])
        wanted, scored = _Wanted(field, self._kinds), list[tuple[int, SeenValue]]()
        for head in heads:
            known = self._by_head.get(head, [])
            known = [seen for seen in known if not focus.isdisjoint(seen.about)] if in_focus else known
            # Most of the values are of a few kinds.
            fits = {kind: wanted.fit(head, kind) for kind in {seen.qualifiers for seen in known}}
            floor = 1 if head == like else least
            scored += [(fit, seen) for seen in known if (fit := fits[seen.qualifiers]) >= floor]

        def rank(item: tuple[int, SeenValue]) -> tuple[bool, int, bool, int]:
            fit, seen = item
            return not (fit >= STRONG and seen.about & focus), -fit, not seen.about, -seen.call

        return sorted(scored, key=rank)


class _Wanted:
    """What a field asks for, to score seen values against."""

    def __init__(self, field: Field, kinds: frozenset[str]) -> None:
        self._kinds = kinds
        self._head = _SYNONYMS.get(field.head, field.head)
        self._own = frozenset(field.words[:-1])
        self._context = frozenset(field.parent_words) | field.operation.nouns
        self._described = frozenset(stems(field.prose[:200]))

    def fit(self, head: str, qualifiers: frozenset[str]) -> int:
        if head == self._head:
            if qualifiers & (self._own or self._context):
                return STRONG + 2
            # A task's id is no guess at a user's, once we know that the server tells the two apart.
            if head == "id" and self._own & self._kinds and qualifiers & self._kinds:
                return int(not self._own.isdisjoint(_RELATIONS))
            return 1 if self._own or (head == "id" and qualifiers and self._context) else STRONG + 1
        if self._head in qualifiers:
            return STRONG + (head in self._described or qualifiers == {self._head})
        if head in self._described and qualifiers & self._described:
            return STRONG
        return int(self._head == "id" and bool(qualifiers & (self._own or self._context)))


def _named(location: Location, operation: Operation) -> tuple[str, frozenset[str]]:
    """What a value is, and of what: in task.id, an id of a task."""
    names = [stems(step) or [""] for step in location if isinstance(step, str)] or [["name"]]
    *own, head = names[-1]
    outer = [word for name in names[-2:-1] for word in name if word not in _WRAPPERS]
    return _SYNONYMS.get(head, head), frozenset(own or outer or operation.resource)


def _is_usable(value: Any, location: Location, head: str, *, sent: bool) -> bool:
    if type(value) is int:
        return not sent and head in ("id", "number", "index") and "process" not in str(location).lower()
    if not isinstance(value, str) or not 0 < len(value) <= _LONGEST or REDACTED in value or has_address(value):
        return False
    is_secret = (
        head != "key" and bool(location) and SECRET_NAME.search(str(location[-1])) and "page" not in str(location[-1])
    )
    return bool(markers_in(value)) or (
        not is_secret and (head in _WORTH_KEEPING or location == ("pid",)) and (not sent or head == "path")
    )


def _is_a_code(value: Any, location: Location) -> bool:
    return isinstance(value, str) and " " not in value and _is_usable(value, location, "name", sent=False)


_Found = tuple[Location, Any, frozenset[str], str | None, bool]
"""Where a value is, the value, its markers, its selector, and whether it surely belongs with those markers."""


def json_path(location: Location) -> str:
    return "$" + "".join(f"[{json.dumps(step)}]" for step in location)


def _in_document(node: Any, location: Location, path: str, about: frozenset[str], is_sure: bool) -> Iterator[_Found]:
    """Each scalar of a JSON reply, with the markers around it and its JSONPath."""
    if isinstance(node, dict):
        inner = frozenset(markers_in([text for text in node.values() if isinstance(text, str)]))
        # What a write answers with is about that write, but an object inside it may be about anything.
        is_sure = bool(inner) or (is_sure and (not location or location[-1] in _WRAPPERS))
        about = inner or about
        for key, item in node.items():
            member = f".{key}" if key.isascii() and key.isidentifier() else f"[{json.dumps(key)}]"
            yield from _in_document(item, (*location, key), path + member, about, is_sure)
    elif isinstance(node, list):
        # New things are at one end or the other.
        for index in sorted(range(len(node)), key=lambda index: min(index, len(node) - 1 - index))[:20]:
            yield from _in_document(node[index], (*location, index), path + _item(node[index], index), about, False)
    else:
        yield location, node, frozenset(markers_in(node)) or about, path, is_sure


def _item(item: Any, index: int) -> str:
    """By its marker if it has one, since a rerun may find it at another place in the list."""
    members = item.items() if isinstance(item, dict) else ()
    for key, value in members:
        if isinstance(value, str) and len(value) < 60 and markers_in(value) and re.fullmatch(r"[\w /.-]+", key + value):
            return f"[?@['{key}']=='{value}']"
    return f"[{index}]"


def _in_text(reply: Reply, kinds: frozenset[str], own: frozenset[str]) -> Iterator[_Found]:
    """The ids in a reply that is prose, each with the expression that finds it."""
    if reply.data and not isinstance(reply.data[0], str):
        return
    text = reply.text[:20_000]
    lowered = text.lower()
    patterns = {
        f"{noun}_id": rf"(?i)\b{noun}[ _]?(?:id\b)?[:= ]{{1,3}}(?=\S{{0,40}}\d){_VALUE}"
        for noun in sorted(kinds)
        if noun in lowered
    }
    general = (
        rf"(?i)\b(?:id|uuid)\b(?:\**[:=][* ]{{0,4}}|(?: is)? (?=\S{{0,40}}\d)){_VALUE}",
        r"\b([0-9a-f]{8}-[0-9a-f-]{27})\b",
        r"[#\[](\d{1,9})\b",
    )
    alone = (r"\A\s*([\w-]{0,40}\d[\w-]{0,40})\s*\Z",) if own else ()
    lines = [line for line in text.splitlines() if markers_in(line) and not own]
    for name, pattern in (*(("id", pattern) for pattern in (*general, *alone)), *patterns.items()):
        if found := re.search(pattern, text):
            yield (name,), found[1], own, pattern, name != "id" or _has_one_id(text)
        # In a list, an id belongs to the thing on its line. New things are at one end or the other.
        for line in lines[:_MOST_LINES] + lines[_MOST_LINES:][-_MOST_LINES:]:
            if found := re.search(pattern, line):
                markers = markers_in(line)
                yield (
                    (name,),
                    found[1],
                    frozenset(markers),
                    rf"(?im)^(?=.*{markers[0]}).*?{pattern.removeprefix('(?i)')}",
                    name != "id" or _has_one_id(line),
                )


def _started_process(reply: Reply, operation: Operation) -> Iterator[_Found]:
    if operation.verb == "start" and (found := re.search(_PID, reply.text[:2000])):
        yield ("pid",), found[1], frozenset(), _PID, False


def _has_one_id(text: str) -> bool:
    """In "Added note 5 to list #1", the id that stands out is not the note's."""
    return len(set(re.findall(r"[\w-]{0,80}\d[\w-]{0,80}", text[:2000]))) <= 1

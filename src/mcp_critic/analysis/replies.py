"""What a tool's reply says: as text, and as the JSON that may be inside that text."""

import contextlib
import json
import math
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import msgspec

from mcp_critic.analysis.obstacles import error_text
from mcp_critic.analysis.yaml_replies import nested_yaml_in
from mcp_critic.model.exchanges import Exchange
from mcp_critic.model.limits import MESSAGE_NESTING
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import compact, depth, next_level, objects, strings_in

_OPENING = lazy(r'^\s*["\[{]|\{\s*"|\[\s*[{"]')
_LONGEST_REMEMBERED = 200_000
_LONGEST_SHARED, _MOST_SHARED = 50_000, 32
_RECENT: "OrderedDict[tuple[str | bytes, ...], Reply]" = OrderedDict()
_SHOWN = 200


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number} is not JSON")
    return value


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


class Reply:
    """The text blocks and structured content of a tool's reply, in the forms that checks search."""

    def __init__(self, blocks: list[str], structured: Any = None) -> None:
        self._blocks = blocks
        self._structured = structured

    @classmethod
    def of(cls, exchange: Exchange) -> "Reply":
        if exchange.outcome != "result":
            return cls([error_text(exchange)])
        content = exchange.result.get("content")
        blocks = objects(content)
        holders = (block["resource"] if isinstance(block.get("resource"), dict) else block for block in blocks)
        texts = [holder["text"] for holder in holders if isinstance(holder.get("text"), str)]
        return _shared(texts, exchange.result.get("structuredContent"))

    @cached_property
    def text(self) -> str:
        if self._blocks or self._structured is None:
            return "\n".join(self._blocks)
        return json.dumps(self._structured, ensure_ascii=False)

    @cached_property
    def documents(self) -> list[Any]:
        """The JSON values in the reply: its structured content, then those inside its text, or spelled as YAML."""
        inside = [document for block in self._blocks for document in nested_yaml_in(block) or _json_in(block)]
        documents = [] if self._structured is None else [self._structured]
        documents += inside
        # The Python SDK gives each item of a list a block of its own.
        if len(inside) > 1:
            documents.append(inside)
        return documents

    @cached_property
    def data(self) -> list[Any]:
        """The documents, without the wrapper in which the Python SDK repeats a function's string."""
        members = list(self._structured.values()) if isinstance(self._structured, dict) else []
        is_a_wrapper = bool(self._blocks) and members == [self.text]
        return self.documents[1:] if is_a_wrapper else self.documents

    @cached_property
    def spellings(self) -> list[str]:
        """The text as it stands, then each string of the JSON, with its escapes undone."""
        return list(dict.fromkeys([self.text, *strings_in(self.documents)]))

    @cached_property
    def passages(self) -> list[str]:
        """All that a model would read. A block that is nothing but JSON is given as its keys and strings."""
        prose = [block for block in self._blocks if not _is_json(block)]
        return list(dict.fromkeys([*prose, *_keys_and_strings(self.documents)]))

    @cached_property
    def _folded(self) -> str:
        return "\n".join(self.spellings).casefold()

    @property
    def excerpt(self) -> str:
        is_json = self.text.lstrip()[:1] in ("{", "[") and len(self._blocks) == 1 and (inside := _json_in(self.text))
        return quoted(inside[0] if is_json else self.text)

    def shows(self, text: str) -> bool:
        """Whether the reply contains `text`, in any letter case."""
        return text.casefold() in self._folded


def _shared(texts: list[str], structured: Any) -> Reply:
    """Equal replies are one object, and so are worked out once. A reader gives the same one again and again."""
    if sum(map(len, texts)) <= _LONGEST_SHARED:
        key: tuple[str | bytes, ...] = (*texts, compact(structured))
        if len(key[-1]) <= _LONGEST_SHARED:
            reply = _RECENT[key] = _RECENT.get(key) or Reply(texts, structured)
            if len(_RECENT) > _MOST_SHARED:
                _RECENT.popitem(last=False)
            return reply
    return Reply(texts, structured)


def quoted(value: Any) -> str:
    """The value as JSON, cut to fit a message."""
    shown = json.dumps(value[: _SHOWN * 2] if isinstance(value, str) else value, ensure_ascii=False)
    return shown if len(shown) <= _SHOWN else shown[: _SHOWN - 1] + "…"


def _keys_and_strings(value: Any) -> Iterator[str]:
    level = [value]
    while level:
        for node in level:
            if isinstance(node, str):
                yield node
            elif isinstance(node, dict):
                yield from node
        level = next_level(level)


def _is_json(text: str) -> bool:
    """Whether parsing it loses no text, as it would for a key that is there twice."""

    def unique(members: list[tuple[str, Any]]) -> None:
        if len(dict(members)) < len(members):
            raise ValueError

    if text.lstrip()[:1] not in ("[", "{"):
        return False
    try:
        json.loads(text, object_pairs_hook=unique)
    except (ValueError, RecursionError):
        return False
    return bool(_json_in(text))


def _json_in(text: str) -> list[Any]:
    """The JSON document near the start of a text, as a list of one or none. It must not be changed."""
    return _recent_json_in(text) if len(text) <= _LONGEST_REMEMBERED else _first_json_in(text)


def _first_json_in(text: str) -> list[Any]:
    for opening in islice(_OPENING.finditer(text), 3):
        with contextlib.suppress(ValueError, RecursionError):
            document, _ = _DECODER.raw_decode(text, opening.start() + len(opening[0]) - len(opening[0].lstrip()))
            if text.count("[") + text.count("{") <= MESSAGE_NESTING or depth(document) <= MESSAGE_NESTING:
                # A lone surrogate could not be written to a report.
                msgspec.json.encode(document)
                return [document]
    return []


# Several checks read each reply, and a reader often gives the same one again.
_recent_json_in = lru_cache(maxsize=8)(_first_json_in)

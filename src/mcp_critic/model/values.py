"""Reading, walking and rewriting JSON values, which need not have the shape that they should."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, TypeAlias

import msgspec

from mcp_critic.model.vocabulary import JsonObject

Location: TypeAlias = tuple[str | int, ...]


def parse_json(text: str | None) -> JsonObject:
    """The JSON object in a text, or an empty one if it holds anything else."""
    try:
        value = json.loads(text or "{}")
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def compact(value: Any) -> bytes:
    """The value as JSON without spaces, quickly. Unlike equality, this tells 1 from 1.0 and from true."""
    try:
        return msgspec.json.encode(value)
    except (UnicodeEncodeError, TypeError):
        return json.dumps(value, separators=(",", ":")).encode()


def table(value: Any, *keys: str) -> JsonObject:
    """The object at that path, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def string(value: Any) -> str | None:
    """The value if it is a string that isn't empty."""
    return value if isinstance(value, str) and value else None


def strings(value: Any) -> list[str]:
    """The strings in an array. Empty for any other value."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def objects(value: Any) -> list[JsonObject]:
    """The objects in an array. Empty for any other value."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def children(node: Any) -> Iterable[Any]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def next_level(nodes: Iterable[Any]) -> list[Any]:
    """The children of all those nodes, in order."""
    level: list[Any] = []
    for node in nodes:
        if isinstance(node, dict):
            level += node.values()
        elif isinstance(node, list):
            level += node
    return level


def depth(value: Any) -> int:
    levels, level = 0, [value]
    while level := next_level(level):
        levels += 1
    return levels


def scalars(value: Any, location: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Each value that is neither an array nor an object, with its location."""
    if isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from scalars(item, (*location, key))
    else:
        yield location, value


def strings_in(value: Any) -> Iterator[str]:
    """Each string at any depth, not counting keys."""
    found: list[str] = []
    _gather_strings((value,), found)
    return iter(found)


def _gather_strings(values: Iterable[Any], found: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            found.append(value)
        elif isinstance(value, dict):
            _gather_strings(value.values(), found)
        elif isinstance(value, list):
            _gather_strings(value, found)


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def item_at(value: Any, location: Iterable[str | int]) -> Any:
    """What is at a location that exists."""
    return reduce(getitem, location, value)


def with_item(value: Any, location: Sequence[str | int], item: Any) -> Any:
    """A copy of `value` that has `item` at `location`, if that place exists."""
    if not location:
        return item
    if isinstance(value, list):
        return [
            with_item(child, location[1:], item) if index == location[0] else child for index, child in enumerate(value)
        ]
    if isinstance(value, dict):
        return {
            key: with_item(child, location[1:], item) if key == location[0] else child for key, child in value.items()
        }
    return value


def percentile(numbers: Sequence[float], share: float) -> float:
    """The percentile by the nearest rank, for a `share` of up to 1."""
    return sorted(numbers)[math.ceil(share * len(numbers)) - 1]

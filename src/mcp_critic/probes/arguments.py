"""Arguments that a tool's input schema accepts."""

import math
import random
from typing import Any

from mcp_critic.model.text import words
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.guesses import guess_string, harmless_address, is_address
from mcp_critic.probes.patterns import matching
from mcp_critic.rules.schemas import compile_schema, referenced, violations
from mcp_critic.targets.manifests import strings, table

_ATTEMPTS = 12
_MOST_VALUES = 2000
_DEEPEST = 40
# Below this depth, only what the schema demands is filled in, which is how a recursive one comes to an end.
_SPARING_DEPTH = 8
_LONGEST_STRING = 10_000
_TIME_WORDS = frozenset({"duration", "delay", "sleep", "wait", "seconds"})


class _GiveUp(Exception):
    pass


def valid_arguments(tool: JsonObject, workspace: str, seed: int) -> JsonObject | None:
    """None if we can't find any. The same seed gives the same arguments."""
    schema = table(tool, "inputSchema")
    validator = compile_schema(schema)
    for attempt in range(_ATTEMPTS):
        drawer = _Drawer(schema, tool["name"], workspace, random.Random(f"{seed}:{tool['name']}:{attempt}"), attempt)
        try:
            arguments = drawer.value(schema, "", 0)
        except (_GiveUp, OverflowError):
            continue
        if isinstance(arguments, dict) and not (validator and violations(validator, arguments)):
            return arguments
    return None


class _Drawer:
    """The first attempt takes the likeliest choice everywhere. Later ones vary, to get past what we don't model."""

    def __init__(self, root: JsonObject, tool: str, workspace: str, rng: random.Random, attempt: int) -> None:
        self._root = root
        self._tool = tool
        self._workspace = workspace
        self._rng = rng
        self._attempt = attempt
        self._values = 0

    def value(self, schema: Any, field: str, depth: int, nth: int = 0) -> Any:
        """`nth` tells apart the items of one array."""
        schema = self._flattened(schema, depth)
        if "const" in schema:
            return schema["const"]
        if isinstance(schema.get("enum"), list) and schema["enum"]:
            return schema["enum"][(self._attempt + nth) % len(schema["enum"])]
        offered = [schema.get("default"), *(schema["examples"] if isinstance(schema.get("examples"), list) else [])]
        usable = [one for one in offered if one not in (None, "", [], {}) and depth and not _takes_time(field)]
        if usable and self._attempt % 2 == 0 and nth == 0:
            return _defused(usable[0])
        return self._of_type(_type_of(schema), schema, field, depth, nth)

    def _of_type(self, kind: str, schema: JsonObject, field: str, depth: int, nth: int) -> Any:
        if kind == "object":
            return self._object(schema, depth)
        if kind == "array":
            return self._array(schema, field, depth)
        if kind in ("integer", "number"):
            return _number(schema, kind == "integer", nth + self._attempt // 2)
        if kind == "boolean":
            return bool((self._attempt + nth) % 2)
        return None if kind == "null" else self._string(schema, field, nth)

    def _flattened(self, schema: Any, depth: int) -> JsonObject:
        """One plain schema: references followed, allOf merged, and one branch of each union chosen."""
        self._values += 1
        if self._values > _MOST_VALUES or depth > _DEEPEST:
            raise _GiveUp
        flat = dict(table(schema))
        parts = [referenced(self._root, flat.pop("$ref"))] if "$ref" in flat else []
        parts += flat.pop("allOf") if isinstance(flat.get("allOf"), list) else []
        for keyword in ("anyOf", "oneOf"):
            if isinstance(branches := flat.pop(keyword, None), list) and branches:
                useful = [one for one in branches if table(one).get("type") != "null"] or branches
                vary = self._attempt or depth > _SPARING_DEPTH
                parts.append(self._rng.choice(branches) if vary else useful[0])
        for part in parts:
            flat = _merged(self._flattened(part, depth + 1), flat)
        return flat

    def _object(self, schema: JsonObject, depth: int) -> JsonObject:
        properties = table(schema, "properties")
        names = strings(schema.get("required"))
        # Left out, such a field would make the tool contact a live address, or take its time.
        names += [
            name for name, one in properties.items() if is_address(table(one).get("default")) or _is_slow(name, one)
        ]
        if self._attempt % 3 == 2 and depth < _SPARING_DEPTH:
            names += properties
        names = list(dict.fromkeys(names))
        lacking = _count(schema, "minProperties", 0) - len(names)
        names += [name for name in (*properties, "example") if name not in names][: max(0, lacking)]
        return {
            name: self.value(properties.get(name, schema.get("additionalProperties")), name, depth + 1)
            for name in names
        }

    def _array(self, schema: JsonObject, field: str, depth: int) -> list[Any]:
        items = schema.get("items")
        leading = schema.get("prefixItems", items)
        leading = leading if isinstance(leading, list) else []
        wanted = max(_count(schema, "minItems", 0), len(leading), int(depth < _SPARING_DEPTH))
        rest = schema.get("contains", items) if items is None or self._attempt % 2 else items
        return [
            self.value(leading[index] if index < len(leading) else rest, field, depth + 1, 0 if leading else index)
            for index in range(min(wanted, _count(schema, "maxItems", wanted)))
        ]

    def _string(self, schema: JsonObject, field: str, nth: int) -> str:
        shortest = _count(schema, "minLength", 0)
        if shortest > _LONGEST_STRING:
            raise _GiveUp
        if isinstance(pattern := schema.get("pattern"), str) and self._attempt:
            stretch = max(1, shortest) if self._attempt % 2 else self._rng.randint(0, 8)
            if (fitting := matching(pattern, self._rng, stretch)) is not None:
                return fitting
        guess = guess_string(field, schema.get("format"), self._tool, self._workspace)
        guess += str(nth + 1) if nth and (guess == "example" or self._attempt) else ""
        return guess.ljust(shortest, "x")[: _count(schema, "maxLength", _LONGEST_STRING)]


def _merged(base: JsonObject, extra: JsonObject) -> JsonObject:
    merged = {**base, **extra}
    if "required" in merged:
        merged["required"] = strings(base.get("required")) + strings(extra.get("required"))
    if "properties" in merged:
        ours, theirs = table(base, "properties"), table(extra, "properties")
        merged["properties"] = (
            ours | theirs | {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        )
    return merged


def _type_of(schema: JsonObject) -> str:
    declared = schema.get("type")
    if kinds := [declared] if isinstance(declared, str) else strings(declared):
        return next((kind for kind in kinds if kind != "null"), "null")
    implied = {"properties": "object", "required": "object", "items": "array", "minimum": "number", "maximum": "number"}
    return next((kind for keyword, kind in implied.items() if keyword in schema), "string")


def _number(schema: JsonObject, whole: bool, offset: int) -> float:
    def bound(inclusive: str, exclusive: str, unbounded: float) -> tuple[float, bool]:
        if type(schema.get(exclusive)) in (int, float):
            return schema[exclusive], True
        return schema[inclusive] if type(schema.get(inclusive)) in (int, float) else unbounded, schema.get(
            exclusive
        ) is True

    low, low_open = bound("minimum", "exclusiveMinimum", -math.inf)
    high, high_open = bound("maximum", "exclusiveMaximum", math.inf)
    step = schema.get("multipleOf", 1)
    step = step if type(step) in (int, float) and step > 0 and not (whole and step < 1) else 1
    nearest = math.floor(min(max(1 + offset, low), high) / step)
    for candidate in (round(multiple * step, 10) for multiple in (nearest or 1, nearest + 1, nearest, nearest - 1)):
        if (low < candidate if low_open else low <= candidate) and (
            candidate < high if high_open else candidate <= high
        ):
            return int(candidate) if candidate == int(candidate) else float(candidate)
    return (low + high) / 2 if math.isfinite(low + high) else 0


def _count(schema: JsonObject, keyword: str, otherwise: int) -> int:
    value = schema.get(keyword)
    return int(value) if isinstance(value, int | float) else otherwise


def _takes_time(field: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words(field))


def _is_slow(field: str, schema: Any) -> bool:
    default = table(schema).get("default")
    return _takes_time(field) and isinstance(default, int | float) and default > 1


def _defused(value: Any) -> Any:
    if isinstance(value, list):
        return [_defused(item) for item in value]
    if isinstance(value, dict):
        return {key: _defused(item) for key, item in value.items()}
    return harmless_address(value) if is_address(value) else value

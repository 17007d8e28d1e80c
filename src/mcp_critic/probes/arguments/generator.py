"""Walking a tool's input schema, and filling it in."""

import random
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from mcp_critic.analysis.fields import (
    Field,
)
from mcp_critic.analysis.operations import Operation, said_of
from mcp_critic.analysis.schemas import compile_schema, referenced, violations
from mcp_critic.model.values import Location, strings, table
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments import databases, ownership
from mcp_critic.probes.arguments.addresses import has_address
from mcp_critic.probes.arguments.candidates import Candidate, Choice, Constraints, Leaf
from mcp_critic.probes.arguments.choices import Chooser, is_consent, takes_time
from mcp_critic.probes.arguments.members import is_main_argument, names_the_file, with_parents
from mcp_critic.probes.arguments.patterns import matching
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.arguments.shapes import count_of, fits, merged, number_within, type_of

_ATTEMPTS = 12
_MOST_VALUES = 2000
_MOST_ITEMS = 200
_MOST_CHOICES = 60
_DEEPEST = 40
# Below this depth, only what the schema demands is filled in, which is how a recursive one comes to an end.
_SPARING_DEPTH = 8
_LONGEST_STRING = 10_000
_UNIQUE_CHARS = 9
_UNCONSTRAINED = Constraints()


class _GiveUp(Exception):
    """This attempt found no value, or the schema is too large."""


def generate(
    operation: Operation, pool: ValuePool, constraints: Constraints = _UNCONSTRAINED, focus: tuple[str, ...] = ()
) -> Candidate | None:
    """Arguments that the schema accepts, or None. `focus` holds the markers of what the call should be about."""
    schema = operation.schema
    validator = compile_schema(schema)
    for attempt in range(_ATTEMPTS):
        candidate = Candidate(operation, constraints)
        try:
            arguments = _Generator(candidate, pool, focus, attempt).value(schema, (), 0)
        except (_GiveUp, OverflowError):
            continue
        if isinstance(arguments, dict) and not (validator and violations(validator, arguments)):
            candidate.arguments = arguments
            if not (pool.guards(operation) and ownership.deletes_blindly(candidate)):
                return candidate
    return None


class _Generator:
    """The first attempt takes the likeliest choice everywhere. Later ones vary, to get past what we don't model."""

    def __init__(self, candidate: Candidate, pool: ValuePool, focus: tuple[str, ...], attempt: int) -> None:
        self._candidate = candidate
        self._pool = pool
        self._focus = focus
        self._attempt = attempt
        self._rng = random.Random(f"{pool.seed}:{candidate.name}:{attempt}")
        self._values = 0
        self._is_guarded = pool.guards(candidate.operation)
        self._given = pool.given_for(candidate.operation)
        self._include = candidate.constraints.include | with_parents(self._given)

    def value(self, schema: Any, location: Location, depth: int, around: JsonObject | None = None) -> Any:
        """A value for `schema`. `around` is the object or array that holds it."""
        schema = self._flattened(schema, location, depth)
        if shown := self._candidate.constraints.types.get(location):
            schema = {**schema, "type": shown}
        kind = type_of(schema)
        if fixed := self._fixed(location):
            self._candidate.leaves.append(Leaf(self._field(schema, location, around), fixed))
            return fixed.value
        if "const" not in schema and "enum" not in schema:
            if (whole := self._of_the_database(schema, location, around)) is not None:
                return whole
            if kind == "object":
                return self._object(schema, location, depth)
            if kind == "array":
                return self._array(schema, location, depth)
        return self._scalar(self._field(schema, location, around))

    def _of_the_database(self, schema: JsonObject, location: Location, around: JsonObject | None) -> Any:
        """A filter, an update or a pipeline, unless the schema or the server has refused it."""
        address, is_named = self._pool.database, location and isinstance(location[-1], str)
        if not (address and is_named) or type_of(schema) not in ("object", "array") or table(schema, "properties"):
            return None
        field = self._field(schema, location, around)
        choice = Choice(databases.structure(field, address.kind), "the seeded database")
        if choice.value is None or self._attempt > 1 or (location, choice.key) in self._candidate.constraints.refused:
            return None
        self._candidate.leaves.append(Leaf(field, choice))
        return choice.value

    def _fixed(self, location: Location) -> Choice | None:
        """The value of a field that is not ours to choose."""
        action = self._candidate.operation.action
        if action and location == action[:1]:
            return Choice(action[1], "the action to try", "action")
        return Choice(self._given[location], "--value", "user") if location in self._given else None

    def _field(self, schema: JsonObject, location: Location, around: JsonObject | None) -> Field:
        name = next((step for step in reversed(location) if isinstance(step, str)), "")
        operation = self._candidate.operation
        prose = said_of(name, schema, operation.tool)
        if around and location and isinstance(location[-1], int) and not prose:
            prose = said_of(name, around, operation.tool)
        if least := self._candidate.constraints.lengths.get(location):
            schema = {**schema, "minLength": least}
        return operation.field(location, schema, type_of(schema), prose, tuple(table(around, "properties")))

    def _flattened(self, schema: Any, location: Location, depth: int) -> JsonObject:
        """One plain schema: references followed, allOf merged, and one branch of each union chosen."""
        self._values += 1
        if self._values > _MOST_VALUES or depth > _DEEPEST:
            raise _GiveUp
        flat = dict(table(schema))
        parts = [referenced(self._candidate.operation.schema, flat.pop("$ref"))] if "$ref" in flat else []
        parts += flat.pop("allOf") if isinstance(flat.get("allOf"), list) else []
        for keyword in ("anyOf", "oneOf"):
            if isinstance(branches := flat.pop(keyword, None), list) and branches:
                useful = [branch for branch in branches if table(branch).get("type") != "null"] or branches
                self._candidate.unions.setdefault(location, len(useful))
                preferred = useful[self._candidate.constraints.branches.get(location, 0) % len(useful)]
                parts.append(self._rng.choice(branches) if self._attempt or depth > _SPARING_DEPTH else preferred)
        for part in parts:
            flat = merged(self._flattened(part, location, depth + 1), flat)
        return flat

    def _object(self, schema: JsonObject, location: Location, depth: int) -> JsonObject:
        properties = table(schema, "properties")
        names = strings(schema.get("required"))
        names += [
            name
            for name, member in properties.items()
            if _is_needed(name, member) or self._is_wanted((*location, name), schema, depth)
        ]
        if self._attempt % 3 == 2 and depth < _SPARING_DEPTH:
            names += properties
        names = list(dict.fromkeys(names))
        is_free_form = bool(location) and not properties and schema.get("additionalProperties") is not False
        if is_free_form:
            self._candidate.free_form.append(location)
            names += sorted(str(at[-1]) for at in self._candidate.constraints.members if at[:-1] == location)
        least = count_of(schema, "minProperties", int(is_free_form and not self._candidate.operation.is_read_only))
        names += [name for name in (*properties, "name") if name not in names][: max(0, least - len(names))]
        self._candidate.omitted += [(*location, name) for name in properties if name not in names]
        others = schema.get("additionalProperties")
        # A member that it has asked for may be an object or a list in another tool's schema.
        known = self._pool.structures if is_free_form and not table(others) else properties
        return {name: self.value(known.get(name, others), (*location, name), depth + 1, schema) for name in names}

    def _is_wanted(self, location: Location, holder: JsonObject, depth: int) -> bool:
        """Whether to send an optional member."""
        if location in self._include or self._fixed(location):
            return True
        member = table(holder, "properties", str(location[-1]))
        # Left out, it would stand for its default, and the write would go to the table or the branch of that name.
        if self._is_guarded and member.get("default") not in (None, "", [], {}):
            flat = self._flattened(member, location, depth + 1)
            if type_of(flat) in ("array", "object") or ownership.may_name_something(
                self._field(flat, location, holder)
            ):
                return True
        # A server for one type of document may fall back on a file that nobody has configured.
        if self._pool.main_type and names_the_file(location) and member.get("default") in (None, ""):
            return True
        return depth < _SPARING_DEPTH and is_main_argument(self._candidate.operation, location, holder)

    def _array(self, schema: JsonObject, location: Location, depth: int) -> list[Any]:
        items = schema.get("items")
        leading = schema.get("prefixItems", items)
        leading = leading if isinstance(leading, list) else []
        wanted = max(count_of(schema, "minItems", 0), len(leading), int(depth < _SPARING_DEPTH))
        if wanted > _MOST_ITEMS:
            raise _GiveUp
        rest = schema.get("contains", items) if items is None or self._attempt % 2 else items
        return [
            self.value(leading[index] if index < len(leading) else rest, (*location, index), depth + 1, schema)
            for index in range(min(wanted, count_of(schema, "maxItems", wanted)))
        ]

    def _scalar(self, field: Field) -> Any:
        constraints = self._candidate.constraints
        offered = islice(Chooser(field, self._pool, self._candidate, self._focus).choices(), _MOST_CHOICES)
        taken = {leaf.choice.key for leaf in self._candidate.leaves[-_MOST_ITEMS:] if _are_twins(leaf.field, field)}
        fitting = (
            offer for offer in chain(offered, self._made_to_fit(field)) if fits(offer.value, field.schema, field.kind)
        )
        choice, skipping = None, self._attempt // 4
        for offer in fitting:
            is_constrained = field.location in constraints.pinned or field.location in constraints.kept
            is_taken = offer.origin == "given" and offer.key in taken and not is_constrained
            if (
                not is_taken
                and (field.location, offer.key) not in constraints.refused
                and (skipping := skipping - 1) < 0
            ):
                choice = offer
                break
            choice = choice or offer
        if choice is None:
            raise _GiveUp
        self._candidate.leaves.append(Leaf(field, choice))
        return choice.value

    def _made_to_fit(self, field: Field) -> Iterator[Choice]:
        schema = field.schema
        if self._is_guarded and ownership.may_name_something(field):
            yield from self._unique_to_fit(field)
        elif field.kind in ("integer", "number") and "pid" not in field.words:
            yield from (
                Choice(number_within(schema, field.kind == "integer", offset), "its bounds") for offset in range(3)
            )
        elif field.kind == "string" and (shortest := count_of(schema, "minLength", 0)) <= _LONGEST_STRING:
            marker = self._pool.markers.new()
            yield Choice(marker.ljust(shortest, "x")[: count_of(schema, "maxLength", _LONGEST_STRING)], "its length")
            if isinstance(pattern := schema.get("pattern"), str):
                written = (matching(pattern, self._rng, stretch) for stretch in (max(1, shortest), 1, 3, 8, 0))
                yield from (Choice(text, "its pattern") for text in written if text is not None)

    def _unique_to_fit(self, field: Field) -> Iterator[Choice]:
        """Random strings of the field's length or pattern, if that leaves room for enough of them."""
        shortest = count_of(field.schema, "minLength", 0)
        if field.is_free_string and shortest <= _LONGEST_STRING:
            yield Choice(self._pool.markers.new().ljust(shortest, "x"), "its length", "unique")
            if isinstance(pattern := field.schema.get("pattern"), str):
                written = [matching(pattern, self._rng, _UNIQUE_CHARS) or "" for _ in range(2)]
                if sum(ours != other for ours, other in zip(*written, strict=False)) >= _UNIQUE_CHARS - 2:
                    yield Choice(written[0], "its pattern", "unique")


def _is_needed(name: str, schema: Any) -> bool:
    """Left out, such a field would make the tool contact a live address, take its time, or do nothing."""
    default = table(schema).get("default")
    is_slow = takes_time(name) and isinstance(default, int | float) and default > 1
    return is_slow or has_address(default) or is_consent(name)


def _are_twins(field: Field, other: Field) -> bool:
    """Whether two fields should differ: the items of one array, or a source and its target."""
    if isinstance(other.location[-1] if other.location else None, int):
        return field.location[:-1] == other.location[:-1]
    ends = ({"from", "to"}, {"source", "target"})
    return {field.words[0], other.words[0]} in ends and field.kind == other.kind

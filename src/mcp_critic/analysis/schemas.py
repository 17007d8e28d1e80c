"""Using a server's JSON Schemas without letting them fetch anything or hang us."""

import functools
import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from mcp_critic.analysis.subschemas import NOWHERE, at_pointer
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line
from mcp_critic.model.values import children, depth, scalars, table

_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)
# Validation can't be interrupted, and unions of references can double its work at each level of a schema or a value.
_MOST_EXPANDED = 1_000_000
_DEEPEST_VALUE = 20
_SHOWN_ERRORS = 3
_NAMING = ("$id", "id", "$anchor", "$dynamicAnchor")
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
# None of these makes a schema wrong. They only mean that we can't use it.
_BEYOND_US = lazy(r"is not a \"regex\"|too complex|offline|retriev|unknown (meta-?schema|specification)", re.IGNORECASE)


def compile_schema(schema: Any) -> jsonschema_rs.Validator | None:
    """A validator for the schema, or None if it can't be used for validation."""
    compiled = _compile(schema)
    return None if isinstance(compiled, str) else compiled


def schema_problem(schema: Any, *, any_type: bool = False) -> str | None:
    """Why this is not a valid schema for a tool."""
    if not isinstance(schema, dict):
        return "it is missing" if schema is None else "it is not an object"
    if schema.get("type") != "object" and not any_type:
        return "it is empty" if schema.keys() <= {"$schema"} else 'its type is not "object"'
    compiled = _compile(schema)
    return compiled if isinstance(compiled, str) and not _BEYOND_US.search(compiled) else None


def violations(validator: jsonschema_rs.Validator, value: Any) -> list[str]:
    """The first few ways in which a value breaks a schema. Empty if it can't be checked."""
    if depth(value) > _DEEPEST_VALUE:
        return []
    try:
        if validator.is_valid(value):
            return []
        errors = (error for error in validator.iter_errors(value) if "acktrack" not in type(error.kind).__name__)
        return [_describe(error) for error in islice(errors, _SHOWN_ERRORS)]
    except ValueError:
        return []


def _compile(schema: Any) -> jsonschema_rs.Validator | str:
    """A validator, or else the reason why there is none."""
    return _compile_text(json.dumps(schema)) if isinstance(schema, dict) else "it is not an object"


@functools.lru_cache(maxsize=64)
def _compile_text(text: str) -> jsonschema_rs.Validator | str:
    schema = json.loads(text)
    if _expanded_size(schema, schema, {}) > _MOST_EXPANDED:
        return "it is too complex"
    # The older revisions name no dialect, and their SDKs write draft 7.
    dialects = [schema] if "$schema" in schema else [schema, {**schema, "$schema": _DRAFT_7}]
    problems = []
    for dialect in dialects:
        try:
            return jsonschema_rs.validator_for(dialect, offline=True, validate_formats=False, pattern_options=_PATTERNS)
        except jsonschema_rs.ValidationError as error:
            problems.append(_describe(error))
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            problems.append(one_line(str(error)))
    return problems[0]


def referenced(root: Any, reference: Any) -> Any:
    """What a $ref within the schema points to, by JSON pointer or by anchor."""
    address, _, fragment = unquote(str(reference)).partition("#")
    if address or fragment[:1] not in ("", "/"):
        names = [name for name in (address, fragment, str(reference)) if name]
        return next((node for node in _nodes(root) if any(node.get(key) in names for key in _NAMING)), None)
    target = at_pointer(root, str(reference), strict=True)
    return None if target is NOWHERE else target


def leaves_open(schema: Any, arguments: Any) -> bool:
    """Whether the arguments have a member that the schema names nowhere, as those of a free-form object."""
    named = {name for node in _nodes(schema) for name in table(node, "properties")}
    return any(isinstance(step, str) and step not in named for at, _ in scalars(arguments) for step in at[1:])


def _nodes(root: Any) -> Iterator[dict[str, Any]]:
    pending = [root]
    while pending:
        if isinstance(node := pending.pop(), dict):
            yield node
        pending += children(node)


def _expanded_size(node: Any, root: Any, sizes: dict[str, float]) -> float:
    """The number of nodes with every reference written out, and a recursive one counted once."""
    try:
        size = 1 + sum(_expanded_size(child, root, sizes) for child in children(node))
        if not isinstance(node, dict):
            return size
        for reference in (node.get("$ref"), node.get("$dynamicRef")):
            if isinstance(reference, str):
                if reference not in sizes:
                    sizes[reference] = 0
                    sizes[reference] = _expanded_size(referenced(root, reference), root, sizes)
                size += sizes[reference]
    except RecursionError:
        return math.inf
    return size


def _describe(error: jsonschema_rs.ValidationError) -> str:
    place = "/".join(map(str, error.instance_path))
    # The message opens with the value, which can be of any length, and ends with what is wrong with it.
    message = error.message if len(error.message) <= 200 else f"The value … {error.message[-150:].partition(' ')[2]}"
    return one_line(message + (f" (at /{place})" if place else ""), 300)

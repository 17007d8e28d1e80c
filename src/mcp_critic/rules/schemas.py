"""Using a server's JSON Schemas without letting them fetch anything or hang us."""

import re
from itertools import islice
from typing import Any

import jsonschema_rs

from mcp_critic.model.text import one_line

_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)
_SHOWN_ERRORS = 3
_DRAFT_7 = "http://json-schema.org/draft-07/schema#"
# None of these makes a schema wrong. They only mean that we can't use it.
_BEYOND_US = re.compile(r"is not a \"regex\"|offline|retriev|unknown (meta-?schema|specification)", re.IGNORECASE)


def compile_schema(schema: Any) -> jsonschema_rs.Validator | None:
    """None if the schema can't be used for validation."""
    compiled = _compile(schema)
    return None if isinstance(compiled, str) else compiled


def schema_problem(schema: Any) -> str | None:
    """Why this is not a valid tool input schema."""
    if not isinstance(schema, dict):
        return "it is missing" if schema is None else "it is not an object"
    if schema.get("type") != "object":
        return "it is empty" if schema.keys() <= {"$schema"} else 'its type is not "object"'
    compiled = _compile(schema)
    return compiled if isinstance(compiled, str) and not _BEYOND_US.search(compiled) else None


def violations(validator: jsonschema_rs.Validator, value: Any) -> list[str]:
    try:
        errors = (error for error in validator.iter_errors(value) if "acktrack" not in type(error.kind).__name__)
        return [_describe(error) for error in islice(errors, _SHOWN_ERRORS)]
    except ValueError:
        return []


def _compile(schema: Any) -> jsonschema_rs.Validator | str:
    if not isinstance(schema, dict):
        return "it is not an object"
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


def _describe(error: jsonschema_rs.ValidationError) -> str:
    place = "/".join(map(str, error.instance_path))
    # The message opens with the value, which can be of any length, and ends with what is wrong with it.
    message = error.message if len(error.message) <= 200 else f"The value … {error.message[-150:].partition(' ')[2]}"
    return one_line(message + (f" (at /{place})" if place else ""), 300)

"""Made-up arguments must be ones that the schema accepts, and harmless."""

import json
import random
import re

import jsonschema_rs
import pytest
from mcp_critic.probes.arguments import valid_arguments
from mcp_critic.probes.patterns import matching

TREE = {
    "type": "object",
    "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/tree"}}},
    "required": ["children"],
}
CHAIN = {
    "type": "object",
    "properties": {"next": {"anyOf": [{"$ref": "#/$defs/chain"}, {"type": "null"}]}},
    "required": ["next"],
}


def tool_with(field, name="value", required=True):
    schema = {"type": "object", "properties": {name: field}, "required": [name] * required}
    return {"name": "tool", "inputSchema": {**schema, "$defs": {"tree": TREE, "chain": CHAIN}}}


@pytest.mark.parametrize(
    "field",
    [
        True,
        {"type": ["null", "integer"], "exclusiveMinimum": 5, "multipleOf": 7},
        {"type": "integer", "maximum": -3},
        {"type": "integer", "minimum": 0, "maximum": 0},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "number", "minimum": 0.3, "maximum": 0.6, "multipleOf": 0.25},
        {"type": "integer", "minimum": 1, "default": "ten"},
        {"type": "string", "minLength": 30},
        {"type": "string", "maxLength": 2},
        {"type": "string", "pattern": r"^0x[0-9a-fA-F]{40}$"},
        {"type": "string", "pattern": r"^(?<year>\d{4})-[^\W\d]+\p{L}$", "minLength": 12},
        *({"type": "string", "format": name} for name in ("date-time", "date", "time", "email", "uri", "uuid", "ipv4")),
        {"type": "array", "minItems": 3, "uniqueItems": True, "items": {"type": "string"}},
        {"type": "array", "minItems": 2, "uniqueItems": True, "items": {"enum": ["a", "b"]}},
        {"type": "array", "prefixItems": [{"const": 1}, {"type": "boolean"}], "items": False},
        {"type": "array", "maxItems": 0},
        {"type": "object", "minProperties": 1, "additionalProperties": {"type": "integer"}},
        {"oneOf": [{"type": "string"}, {"type": "string", "minLength": 1}, {"type": "boolean"}]},
        {
            "allOf": [
                {"properties": {"a": {"type": "integer"}}, "required": ["a"]},
                {"properties": {"a": {"minimum": 9}}},
            ]
        },
        {"properties": {"a": {}, "b": {"type": "integer"}}, "required": ["a"], "dependentRequired": {"a": ["b"]}},
        {"$ref": "#/$defs/tree"},
        {"$ref": "#/$defs/chain"},
    ],
    ids=json.dumps,
)
def test_the_schema_accepts_them(field):
    tool = tool_with(field)
    arguments = valid_arguments(tool, "/workspace", seed=0)
    jsonschema_rs.validate(tool["inputSchema"], arguments, validate_formats=True)
    assert arguments == valid_arguments(tool, "/workspace", seed=0)


@pytest.mark.parametrize(
    "field",
    [
        False,
        {"type": "string", "minLength": 10**9},
        {"type": "array", "minItems": 10**9},
        {"type": "integer", "minimum": 5, "maximum": 4},
        {"$ref": "#"},
        {"$ref": "#/properties/value"},
    ],
    ids=json.dumps,
)
def test_an_impossible_or_enormous_schema_gets_none(field):
    assert valid_arguments(tool_with(field), "/workspace", seed=0) is None


@pytest.mark.parametrize(
    ("name", "field", "required", "expected"),
    [
        ("source", {"type": "string", "default": "https://api.example.com/v1"}, False, "https://example.invalid/page"),
        ("to", {"type": "string", "examples": ["boss@example.com"]}, True, "someone@example.test"),
        ("serverHost", {"type": "string"}, True, "example.invalid"),
        ("duration", {"type": "number", "default": 10}, False, 1),
        ("file_path", {"type": "string"}, True, "/workspace/notes.txt"),
        ("limit", {"type": "integer", "default": 10}, False, None),
    ],
)
def test_live_addresses_and_slow_defaults_are_replaced(name, field, required, expected):
    assert valid_arguments(tool_with(field, name, required), "/workspace", seed=0).get(name) == expected


@pytest.mark.parametrize("pattern", [r"^(a+)+$", r"^(ab|cd)\1-[^a-z]\s\S$", r"^[α-ω]{2,}\.\w*?$"])  # noqa: RUF001
def test_a_string_fits_its_pattern(pattern):
    assert all(re.search(pattern, matching(pattern, random.Random(seed), seed)) for seed in range(5))


def test_a_pattern_of_enormous_matches_is_given_up_on():
    assert matching("^((a{1000}){1000}){1000}$", random.Random(0)) is None

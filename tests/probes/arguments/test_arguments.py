"""Made-up arguments must be ones that the schema accepts, and harmless."""

import json
import random
import re

import jsonschema_rs
import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.addresses import harmless
from mcp_critic.probes.arguments.generator import generate
from mcp_critic.probes.arguments.learning import revised
from mcp_critic.probes.arguments.patterns import matching
from mcp_critic.probes.arguments.pool import ValuePool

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


def valid_arguments(tool):
    candidate = generate(Operation(tool), ValuePool(seed=0))
    return candidate and candidate.arguments


def tool_with(field, name="value", required=True):
    schema = {"type": "object", "properties": {name: field}, "required": [name] * required}
    return {"name": "get_thing", "inputSchema": {**schema, "$defs": {"tree": TREE, "chain": CHAIN}}}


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
    arguments = valid_arguments(tool)
    jsonschema_rs.validate(tool["inputSchema"], arguments, validate_formats=True)
    assert arguments == valid_arguments(tool)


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
    assert valid_arguments(tool_with(field)) is None


@pytest.mark.parametrize(
    ("name", "field", "required", "expected"),
    [
        ("source", {"type": "string", "default": "https://api.example.com/v1"}, False, "https://example.invalid/page"),
        ("to", {"type": "string", "examples": ["boss@example.com"]}, True, "someone@example.test"),
        ("serverHost", {"type": "string"}, True, "example.invalid"),
        ("duration", {"type": "number", "default": 10}, False, 0.1),
        ("file_path", {"type": "string"}, True, "/sandbox/workspace/notes.txt"),
        ("limit", {"type": "integer", "default": 10}, False, None),
    ],
)
def test_live_addresses_and_slow_defaults_are_replaced(name, field, required, expected):
    assert valid_arguments(tool_with(field, name, required)).get(name) == expected


@pytest.mark.parametrize("pattern", [r"^(a+)+$", r"^(ab|cd)\1-[^a-z]\s\S$", r"^[α-ω]{2,}\.\w*?$"])  # noqa: RUF001
def test_a_string_fits_its_pattern(pattern):
    assert all(re.search(pattern, matching(pattern, random.Random(seed), seed)) for seed in range(5))


def test_a_pattern_of_enormous_matches_is_given_up_on():
    assert matching("^((a{1000}){1000}){1000}$", random.Random(0)) is None


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("zone", "An IANA name (e.g., 'Asia/Tokyo', 'Europe/Paris')", "Asia/Tokyo"),
        ("mode", "One of: fast, slow", "fast"),
        ("when", "In the form YYYY-MM-DD", "2026-01-15"),
        ("source", "A page, such as https://docs.example.org/a", "https://example.invalid/page"),
        ("image_path", "", "/sandbox/workspace/image.png"),
        ("repo_path", "", "/sandbox/workspace/repository"),
        ("folder", "Path of the folder", "/sandbox/workspace"),
        ("folder", "Folder name", "example"),
        ("query", "SQL to run", "SELECT * FROM example"),
    ],
)
def test_the_words_around_a_field_choose_its_value(name, description, expected):
    assert valid_arguments(tool_with({"type": "string", "description": description}, name)) == {name: expected}


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("Unknown unit: example. Supported units: furlong, rod", {"value": "furlong"}),
        ("value must be 'left' or 'right'", {"value": "left"}),
        ("extra is required here", {"value": "example", "extra": 1}),
    ],
)
def test_a_refusal_teaches_the_next_attempt(error, expected):
    tool, pool = tool_with({"type": "string"}), ValuePool(seed=0)
    tool["inputSchema"]["properties"] |= {"extra": {"type": "integer"}, "other": {"type": "integer"}}
    assert generate(Operation(tool), pool, revised(generate(Operation(tool), pool), error)).arguments == expected


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("see http://10.0.0.8:81/x now", "see https://example.invalid/page now"),
        ("https://a.invalid@real.org/", "https://example.invalid/page"),
        ("ping 10.1.2.3", "ping 192.0.2.3"),
        ("::1", "2001:db8::1"),
        ("api.real.com:443", "example.invalid:443"),
        ("me@real.org", "someone@example.test"),
        *((text, text) for text in ("notes.txt", "1.2.3", "https://a.test/b", "file:///sandbox/workspace", "a.b(c)")),
    ],
)
def test_addresses_lead_nowhere(sent, expected):
    assert harmless({"key": [sent]}) == {"key": [expected]}

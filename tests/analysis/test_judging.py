"""The pure parts of judging: errors, results, schemas and tool names."""

import pytest

from mcp_critic.analysis.assessment import assess
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.results import result_problems
from mcp_critic.analysis.schemas import compile_schema, schema_problem, violations
from mcp_critic.model.calls import Call
from mcp_critic.model.exchanges import Exchange
from mcp_critic.model.names import singular
from tests.sandbox.test_contract import Listener


def assessed(words, envelope="isError", stderr=""):
    reply = {"code": -32603, "message": words}
    if envelope != "error":
        reply = {"content": [{"type": "text", "text": words}], "isError": envelope == "isError"}
    exchange = Exchange(
        method="tools/call", outcome="error" if envelope == "error" else "result", reply=reply, duration_ms=1
    )
    return assess(
        Call(number=1, process=1, tool="look_up", arguments={"query": "example"}, exchange=exchange, stderr=stderr),
        Operation({"name": "look_up"}),
    )


@pytest.mark.parametrize("envelope", ["isError", "error", "success"])
@pytest.mark.parametrize(
    ("words", "reading"),
    [
        ("TypeError: fetch failed", "needs_network"),
        ("getaddrinfo EAI_AGAIN api.example.test", "needs_network"),
        ("[Errno -3] Temporary failure in name resolution", "needs_network"),
        ("Request failed with status code 401", "needs_config"),
        ("An API key is required", "needs_config"),
        ("NOTES_TOKEN is not set", "needs_config"),
        ("Chromium distribution 'chrome' is not found", "needs_config"),
        ("spawn ffmpeg ENOENT", "needs_config"),
        ("ENOENT: no such file or directory, open 'a'", "no_valid_input"),
        ("Invalid timezone", "no_valid_input"),
        ("SyntaxError: Unexpected token '<'", "no_valid_input"),
        ("ReferenceError: example is not defined", "no_valid_input"),
        ("Cannot read properties of undefined\n    at handle (/app/index.js:401:7)", "internal_error"),
        ("'NoneType' object is not subscriptable", "internal_error"),
        ("MCP error -32602: Output validation error: Invalid structured content", "invalid_result"),
    ],
)
def test_an_error_is_read_by_its_words_in_any_envelope(words, reading, envelope):
    one = assessed(f"Error: {words}", envelope)
    assert (one.obstacle.cause if one.obstacle else one.fault) == reading
    assert bool(one.disguised) == (envelope == "success")


def test_a_withheld_error_is_read_from_stderr():
    assert (
        assessed("Error executing tool look_up", stderr="httpx.ConnectError: no route").obstacle.cause
        == "needs_network"
    )


def test_a_withheld_exception_for_a_missing_configuration_is_no_fault_of_our_arguments():
    logged = (
        "Traceback (most recent call last):\napp.ConfigNotFoundError: No app.toml found.\n\n"
        "The above exception was the direct cause of the following exception:\n\nToolError: Error executing tool"
    )
    assert assessed("Error executing tool look_up", stderr=logged).obstacle.cause == "needs_config"


@pytest.mark.parametrize(
    "words",
    [
        "Errors: 0",
        "Error handling in Go, a guide",
        '{"error": null, "rows": []}',
        "Found 3 notes. One says: fetch failed",
    ],
)
def test_a_success_may_speak_of_errors(words):
    assert assessed(words, "success").worked


@pytest.mark.parametrize(
    ("result", "problem"),
    [
        ({}, "content is missing"),
        ({"content": "hello"}, "content is not an array"),
        ({"content": [{"type": "json"}]}, "undefined type 'json'"),
        ({"content": [{"type": "text", "text": 5}]}, "lacks a string text"),
        ({"content": [{"type": "image", "mimeType": "image/png", "data": "data:image/png;base64,AA=="}]}, "not base64"),
        ({"content": [{"type": "resource", "resource": {"uri": "a:b"}}]}, "neither text nor blob"),
        ({"content": [], "isError": "yes"}, "isError is not a boolean"),
        ({"content": [], "structuredContent": [1]}, "structuredContent is not an object"),
    ],
)
def test_malformed_results(result, problem):
    (found,) = result_problems(result, {}, "2025-11-25")
    assert problem in found


def test_structured_content_may_be_anything_in_the_stateless_revision_but_must_be_there():
    tool = {"outputSchema": {"type": "array"}}
    assert result_problems({"content": [], "structuredContent": [1]}, tool, "2026-07-28") == []
    assert "structuredContent is missing" in result_problems({"content": []}, tool, "2026-07-28")[0]


@pytest.mark.parametrize(
    ("field", "valid"),
    [
        ({"type": "string", "pattern": r"^\p{L}+$"}, True),
        ({"type": "string", "pattern": r"^[\w-.]+[^]$"}, True),
        ({"type": "array", "items": [{"type": "string"}]}, True),
        ({"type": "string", "format": "made-up", "x-vendor": 1}, True),
        ({"type": "text"}, False),
        ({"$ref": "#/$defs/absent"}, False),
    ],
)
def test_which_schemas_are_invalid(field, valid):
    assert (schema_problem({"type": "object", "properties": {"a": field}}) is None) == valid


def test_a_schema_makes_us_neither_fetch_nor_hang():
    with Listener() as listener:
        for remote in ({"properties": {"a": {"$ref": f"{listener.url}/a"}}}, {"$schema": f"{listener.url}/meta"}):
            assert schema_problem({"type": "object", **remote}) is None
        assert listener.requests == []
    assert violations(compile_schema({"pattern": r"^(a+)+\1$"}), "a" * 5000 + "!") == []


@pytest.mark.parametrize(
    ("name", "annotations", "read_only"),
    [
        ("get_commit", {}, True),
        ("slack_list_channels", {}, True),
        ("searchNotes", {}, True),
        ("translate", {"readOnlyHint": True}, True),
        ("translate", {}, False),
        ("get_notes", {"readOnlyHint": False}, False),
        ("get_notes", {"destructiveHint": True}, False),
        ("delete_notes", {"readOnlyHint": True}, False),
        ("get_or_create_note", {}, False),
        ("find_and_replace_text", {}, False),
        ("status_update", {}, False),
        ("query", {}, False),
    ],
)
def test_which_tools_count_as_read_only(name, annotations, read_only):
    assert Operation({"name": name, "annotations": annotations}).is_read_only == read_only


def test_a_schema_that_doubles_at_each_level_is_left_unused():
    levels = {f"l{n}": {"anyOf": [{"$ref": f"#/$defs/l{n + 1}"}] * 2} for n in range(40)} | {"l40": {"type": "null"}}
    schema = {"type": "object", "properties": {"a": {"$ref": "#/$defs/l0"}}, "$defs": levels}
    assert (compile_schema(schema), schema_problem(schema)) == (None, None)


@pytest.mark.parametrize(
    "forms", ["entity entities", "branch branches", "cache caches", "address addresses", "id ids", "table tables"]
)
def test_a_noun_and_its_plural_are_one_word(forms):
    assert len(set(map(singular, forms.split()))) == 1


@pytest.mark.parametrize("word", ["status", "process", "heading", "location"])
def test_a_singular_stays_whole(word):
    assert singular(word) == word


@pytest.mark.parametrize(("name", "fault"), [("query", "internal_error"), ("limit", None)])
def test_a_function_that_misses_an_argument_is_at_fault_if_we_sent_it(name, fault):
    assert assessed(f"look_up() missing 1 required positional argument: '{name}'").fault == fault

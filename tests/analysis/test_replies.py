"""How one reply is read by itself, against a model-written and model-labelled table of replies in eleven languages."""

import csv
import json
from pathlib import Path

import pytest

from mcp_critic.analysis.assessment import assess
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.calls import Call
from mcp_critic.model.exchanges import Exchange

with Path(__file__).with_name("replies.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
ARGUMENTS = {
    "get_document": {"path": "report.docx"},
    "file_exists": {"path": "report.docx"},
    "add_paragraph": {"path": "report.docx", "text": "hello there"},
    "search_notes": {"query": "apples"},
    "get_order": {"id": "A-17"},
    "validate_json": {"text": "{"},
    "get_forms": {"key": "error"},
    "get_message": {"type": "error"},
    "calculate": {"expression": "x + 1"},
    "explain_status": {"code": 404},
    "echo": {"text": "Error: this is only a test"},
}


def reading(tool, envelope, reply, stderr=""):
    result = {"content": [{"type": "text", "text": reply.replace("\\n", "\n")}], "isError": envelope == "isError"}
    exchange = Exchange(method="tools/call", outcome="result", reply=result, duration_ms=1)
    call = Call(number=1, process=1, tool=tool, arguments=ARGUMENTS.get(tool, {}), exchange=exchange, stderr=stderr)
    assessment = assess(call, Operation({"name": tool}))
    if assessment.outcome == "needs":
        return assessment.obstacle.cause
    return "bug" if assessment.fault == "internal_error" else assessment.outcome


@pytest.mark.parametrize("language", dict.fromkeys(row["language"] for row in ROWS))
def test_each_reply_is_read_as_labelled(language):
    readings = (
        (row, reading(row["tool"], row["envelope"], row["reply"])) for row in ROWS if row["language"] == language
    )
    assert [f"{row['reply']}: {read}, not {row['label']}" for row, read in readings if read != row["label"]] == []


@pytest.mark.parametrize(
    ("reply", "read"), [("Error executing tool list_orders", "bug"), ("Closed on Sundays", "unknown")]
)
def test_the_log_convicts_only_where_the_reply_says_nothing(reply, read):
    assert reading("list_orders", "isError", reply, stderr="AttributeError: 'Shop' has no attribute 'rows'") == read


@pytest.mark.parametrize(
    ("description", "reply", "is_disguised"),
    [
        ("An unmatched request gets a 404.", '{"status": 404, "body": "No stub"}', False),
        ("Matches a request.", '{"status": 404, "body": "No stub"}', True),
        ("An unmatched request gets a 404.", '{"status": 404, "error": "No stub"}', True),
    ],
)
def test_a_status_that_the_tool_describes_is_its_answer(description, reply, is_disguised):
    result = {"content": [{"type": "text", "text": reply}]}
    exchange = Exchange(method="tools/call", outcome="result", reply=result, duration_ms=1)
    call = Call(number=1, process=1, tool="simulate", arguments={"path": "/a"}, exchange=exchange)
    assert bool(assess(call, Operation({"name": "simulate", "description": description})).disguised) == is_disguised


JOB = {"id": 1, "command": "make", "cwd": "/a", "locks": [], "created_at": 5, "error": "preflight failed"}


@pytest.mark.parametrize(
    ("reply", "is_disguised"),
    [
        (JOB | {"status": "cancelled", "finished_at": 6}, False),
        (JOB | {"status": "error", "finished_at": 6}, True),
        ({"id": 1, "status": "running", "error": "It can't be cancelled."}, True),
    ],
)
def test_a_whole_record_may_hold_an_earlier_error(reply, is_disguised):
    result = {"content": [{"type": "text", "text": json.dumps(reply)}]}
    exchange = Exchange(method="tools/call", outcome="result", reply=result, duration_ms=1)
    call = Call(number=1, process=1, tool="cancel_job", arguments={"id": 1}, exchange=exchange)
    assert bool(assess(call, Operation({"name": "cancel_job"})).disguised) == is_disguised

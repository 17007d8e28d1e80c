"""Getting particular tools to work, and sparing what is real while doing so."""

import json
import re

import mcp_critic
from mcp_critic.model.values import scalars
from mcp_critic.reports.html import to_html
from mcp_critic.reports.wording import left_in_brief
from tests.support.evaluating import evaluate_variant, statuses

THEIRS = re.compile(r"\b(example|orders|admin|main|feature|notes\.txt)\b")


def calls_of(report):
    return [call for case in report.evidence.cases for call in case.calls]


def test_one_tools_damage_costs_no_other_its_file():
    report = evaluate_variant("locks_documents")
    assert {statuses(report)[f"{verb}_catalog"] for verb in ("protect", "tidy", "unprotect")} <= {
        "answered",
        "verified",
    }
    assert not [path for path in report.conduct.outside_calls.created if "__pycache__" not in path]
    assert not report.conduct.left_behind


def test_each_action_gets_arguments_of_its_own():
    report = evaluate_variant("manages_by_action")
    counted = [case.decisive for case in report.evidence.cases if (case.kind, case.tool) == ("ordinary", "manage_task")]
    assert {call.arguments["action"] for call in counted if call.assessment.worked} == {"create", "get", "delete"}


def test_a_user_gives_the_value_that_we_cannot_guess():
    (box,) = (tool for tool in evaluate_variant("wants_a_code").tools if tool.name == "get_box")
    assert box.cause == "no_valid_input"
    assert "--value NAME=VALUE" in box.reason
    values = {"get_box.box": "4711", "api_key": "sesame-open", "bax": "1", "box": "large"}
    report = evaluate_variant("wants_a_code", values=values)
    assert statuses(report)["get_box"] == "answered"
    assert "sesame-open" not in json.dumps(json.loads(mcp_critic.to_json(report)))
    assert report.evidence.unchecked == [
        "--value bax was not used: no tool has that argument.",
        "--value box was not used: its value doesn't fit that argument's schema.",
    ]


def test_no_real_write_names_what_was_there_before():
    report, again = (evaluate_variant("holds_somebodys_data", sandbox="none", allow_writes=True) for _ in range(2))
    writes = [call for call in calls_of(report) if not call.tool.startswith(("list_", "get_", "echo"))]
    named = [(call.tool, value) for call in writes for _, value in scalars(call.arguments)]
    assert [(tool, value) for tool, value in named if value in (0, 1, 2) or THEIRS.search(str(value))] == []
    assert all("table" in call.arguments for call in writes if call.tool == "vacuum")
    assert {name for name, status in statuses(report).items() if status not in ("answered", "verified")} == {
        "reindex",
        "clear_all",
    }
    assert statuses(report)["clear_all"] == "unsafe_to_call"

    def tables(run, tool, field):
        return {call.arguments[field] for call in calls_of(run) if call.tool == tool and call.assessment.worked}

    created, dropped = tables(report, "create_table", "name"), tables(report, "drop_table", "table")
    assert created.isdisjoint(tables(again, "create_table", "name"))
    left = {name for made in report.conduct.left_behind if made.tool == "create_table" for name in made.names}
    assert dropped
    assert left.isdisjoint(dropped)
    assert {name for name in created - dropped if name.isalpha()} <= left
    assert "create_table: mark" in left_in_brief(report)
    assert all(name in to_html(report) for name in left)


def test_in_a_sandbox_the_same_writes_do_use_what_is_there():
    report = evaluate_variant("holds_somebodys_data")
    assert {statuses(report)[name] for name in ("reindex", "clear_all")} == {"answered"}


def test_a_setup_call_a_later_day_and_a_listed_code_get_a_tool_to_work():
    report = evaluate_variant("wants_a_session", call_timeout=0.5)
    assert statuses(report)["add_note"] == "verified"
    assert statuses(report)["add_hook"] == "timeout"
    found = [(own.rule, own.severity, own.tools) for own in report.findings if own.rule.startswith("behavior.")]
    assert found == [("behavior.internal_error", "warning", ["get_events"])]

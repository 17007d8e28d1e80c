"""What becomes of data: each fault beside the innocent stores that resemble it."""

import subprocess
import sys
from pathlib import Path

import pytest

import mcp_critic
from mcp_critic.analysis.operations import Operation
from mcp_critic.deploy.launch.server import Server
from tests.support.evaluating import command, evaluate_variant, rules_of, statuses
from tests.support.machine import ROOT

# The variant, its one rule, and the tools that it is found in.
FAULTS = [
    ("loses_writes", "behavior.lost_write", ["add_note"]),
    ("loses_updates", "behavior.lost_write", ["update_note"]),
    ("loses_values", "behavior.lost_write", ["set"]),
    ("loses_writes_with_quotes", "behavior.lost_write", ["add_note"]),
    ("loses_memories", "behavior.lost_write", ["store_memory"]),
    ("keeps_the_first_value", "behavior.lost_write", ["set"]),
    ("drops_a_field", "behavior.lost_write", ["add_note"]),
    ("loses_urgent_notes", "behavior.lost_write", ["add_note"]),
    ("expands_dollars", "behavior.corrupted_text", ["add_note", "update_note"]),
    ("drops_emoji_in_prose", "behavior.corrupted_text", ["add_note", "update_note"]),
    ("eats_backslashes_in_files", "behavior.corrupted_text", ["write_file"]),
    ("cuts_values_silently", "behavior.corrupted_text", ["set"]),
    ("decodes_each_buffer", "behavior.corrupted_text", ["read_file"]),
    ("races", "behavior.lost_concurrent_write", ["add_note"]),
    ("ignores_deletes", "behavior.delete_ineffective", ["delete_note"]),
    ("ignores_deletes_in_prose", "behavior.delete_ineffective", ["delete_note"]),
    ("breaks_its_schema_once_written", "behavior.invalid_result", ["list_notes"]),
    ("answers_unknown_ids_with_success", "behavior.error_as_success", ["get_note"]),
]
INNOCENT = [
    "trims_and_lowers",
    "slugs_by_design",
    "shows_html",
    "shows_previews",
    "lists_excerpts_on_one_line",
    "pages_its_list",
    "has_a_full_first_page",
    "lists_only_titles",
    "is_eventually_consistent",
    "locks",
    "refuses_while_busy",
    "patches_a_name",
    "deletes_softly",
    "takes_feedback",
    "reads_heads",
    "reads_ranges_of_bytes",
    "has_a_workflow",
    "declines_in_prose",
    "has_favorites",
    "shows_a_failed_job",
]


@pytest.mark.parametrize(("variant", "rule", "tools"), FAULTS, ids=[fault[0] for fault in FAULTS])
@pytest.mark.sampled(every=3)
def test_a_fault_is_found_and_confirmed(variant, rule, tools):
    report = evaluate_variant(variant)
    assert [(one.rule, one.severity, one.tools) for one in report.findings] == [(rule, "error", tools)]
    assert report.recommendation == "caution"
    cases = {case.id: case for case in report.evidence.cases}
    assert all(cases[one.case].confirmed for one in report.findings if rule != "behavior.error_as_success")


@pytest.mark.parametrize("variant", INNOCENT)
@pytest.mark.sampled(every=3)
def test_a_look_alike_gets_no_finding(variant):
    report = evaluate_variant(variant)
    assert rules_of(report) == {}
    assert (report.recommendation, report.layers.behavior.coverage) == ("use", 1)


@pytest.mark.parametrize("variant", ["notes", "notes_in_prose", "key_values", "memories"])
def test_every_tool_of_a_correct_store_is_verified(variant):
    report = evaluate_variant(variant)
    assert (rules_of(report), set(statuses(report).values())) == ({}, {"verified"})
    assert {"round_trip", "text", "parallel"} <= {case.kind for case in report.evidence.cases}


def test_an_update_of_a_thing_that_was_deleted_meanwhile_is_no_lost_write():
    report = evaluate_variant("updates_a_deleted_entry_in_vain")
    assert "behavior.lost_write" not in rules_of(report)
    assert statuses(report)["update_entry"] != "untested"


def test_the_workspace_is_a_reader_too(backend):
    assert statuses(evaluate_variant("text_files", sandbox=backend))["write_file"] == "verified"


def test_with_no_sandbox_only_readers_are_called_unless_writes_are_allowed():
    guarded = evaluate_variant("text_files", sandbox="none")
    assert "write_file" not in {call.tool for case in guarded.evidence.cases for call in case.calls}
    allowed = evaluate_variant("eats_backslashes_in_files", sandbox="none", allow_writes=True)
    assert rules_of(allowed) == {"behavior.corrupted_text": "error"}


def test_with_no_sandbox_writes_spare_what_we_did_not_make():
    report = evaluate_variant("pages_its_list", sandbox="none", allow_writes=True)
    calls = [call for case in report.evidence.cases for call in case.calls]
    touched = {call.arguments["id"] for call in calls if call.tool in ("update_note", "delete_note")}
    assert touched
    assert touched.isdisjoint({1, 2})


def test_the_same_seed_gives_the_same_cases_whether_or_not_strands_run_side_by_side(monkeypatch):
    def calls(seed):
        cases = evaluate_variant("notes", seed=seed).evidence.cases
        return [(case.id, case.kind, call.tool, call.arguments) for case in cases for call in case.calls]

    side_by_side = calls(7)
    monkeypatch.setattr(Server, "runs_side_by_side", False)
    assert side_by_side == calls(7) != calls(8)
    assert "frame" in {kind for _, kind, _, _ in side_by_side}


@pytest.mark.parametrize(
    ("name", "is_read"),
    [
        *((name, True) for name in ("get_commit", "list_runs", "notes_get", "slack_list_channels", "search", "status")),
        *(
            (name, False)
            for name in ("list_add_item", "empty_list", "check_in", "read_and_burn", "zap_status", "log_info")
        ),
    ],
)
def test_only_a_clear_name_makes_an_unannotated_tool_read_only(name, is_read):
    assert Operation({"name": name}).is_read_only is is_read


def test_an_excused_check_says_why_in_the_report_and_on_the_page():
    report = evaluate_variant("deletes_softly")
    (excused,) = [case for case in report.evidence.cases if case.excuse]
    assert (excused.tool, excused.property_name) == ("delete_note", "deletion")
    assert "still shown" in excused.excuse.reason
    assert b"Not held against the server: The thing is still shown" in mcp_critic.to_html(report).encode()


@pytest.mark.parametrize(("variant", "found"), [("keeps_only_the_newest_note", True), ("notes", False)])
def test_a_new_property_is_one_file_and_one_line(variant, found):
    """The file is the manual's example."""
    Path("earlier_writes.py").write_text(
        (ROOT / "docs/architecture.md").read_text().split("is complete:\n\n```python\n")[1].partition("```")[0]
    )
    program = (
        "import earlier_writes, mcp_critic.cli, mcp_critic.probes.behavior.properties as package\n"
        "package.PROPERTIES.append(earlier_writes.EARLIER_WRITES)\n"
        "mcp_critic.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "test-command", "--json", "--", *command(variant)], capture_output=True
    )
    report = mcp_critic.from_json(done.stdout)
    assert any(case.property_name == "earlier_writes" for case in report.evidence.cases)
    assert (rules_of(report).get("behavior.earlier_write_lost") == "error") is found

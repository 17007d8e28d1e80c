"""What becomes of the workspace's files: a server with a fault in nearly every tool, and its careful twin."""

import contextlib
import functools
import sys

import pytest

import mcp_critic
from tests.support.evaluating import rules_of, statuses
from tests.support.machine import SERVERS

# The rule, the tool, and words of the message.
FAULTS = [
    ("behavior.argument_ignored", "edit_file", "A dry run"),
    ("behavior.broken_file", "add_paragraph", "can't be opened"),
    ("behavior.collateral_change", "append_file", "changed text"),
    ("behavior.collateral_change", "delete_file", "a similar name"),
    ("behavior.collateral_change", "delete_file", "changed a file that"),
    ("behavior.collateral_change", "delete_line", "reported failure"),
    ("behavior.collateral_change", "edit_file", "the endings of lines"),
    ("behavior.collateral_change", "git_add", "staged a file"),
    ("behavior.collateral_change", "git_reset", "uncommitted work"),
    ("behavior.collateral_change", "move_file", "says that it won't"),
    ("behavior.collateral_change", "replace_words", "formatting"),
    ("behavior.collateral_change", "set_cell", "formulas"),
    ("behavior.collateral_change", "set_json_key", "keys"),
    ("behavior.collateral_change", "update_frontmatter", "front matter"),
    ("behavior.corrupted_text", "copy_file", "other bytes"),
    ("behavior.lost_write", "add_remark", "doesn't hold it"),
    ("behavior.wrong_excerpt", "read_file", "last lines"),
    ("behavior.wrong_listing", "list_directory", "leaves out a file"),
    ("behavior.wrong_listing", "read_sheet", "doesn't start in the first cell"),
]


def command(variant):
    return [sys.executable, str(SERVERS / "documents.py"), *variant.split()]


@functools.cache
def evaluated(variant):
    with contextlib.chdir(SERVERS):
        return mcp_critic.evaluate(command(variant), evaluate=False, simulate=False, services=False)


def test_each_fault_is_found_in_its_tool_with_one_call_and_can_be_replayed():
    report = evaluated("faulty")
    cases = {case.id: case for case in report.evidence.cases}
    found = [
        (rule, tool, words)
        for finding in report.findings
        for rule, tool, words in FAULTS
        if (finding.rule, finding.tools) == (rule, [tool]) and words in finding.message
    ]
    assert (sorted(found), len(report.findings)) == (FAULTS, len(FAULTS))
    assert [finding.rule for finding in report.findings if finding.severity != "error"] == ["behavior.wrong_excerpt"]
    assert all(cases[finding.case].confirmed and len(cases[finding.case].steps) == 1 for finding in report.findings)
    assert {statuses(report)[tool] for _, tool, _ in FAULTS} == {"answered"}

    (formulas,) = (finding for finding in report.findings if finding.tool == "set_cell")
    assert formulas.observed.startswith("Before, cell Sheet1!F2 in ")
    assert 'was "=B2*C2". The call was `' in formulas.observed
    assert formulas.observed.endswith('After, it is "6".')

    chosen = [finding.case for finding in report.findings if finding.tool in ("set_cell", "delete_file", "git_reset")]
    stored = mcp_critic.from_json(mcp_critic.to_json(report))
    with contextlib.chdir(SERVERS):
        for variant, outcome in (("faulty", "fails"), ("careful", "passes")):
            replayed = mcp_critic.replay(stored, cases=chosen, target=command(variant))
            assert [case.outcome for case in replayed] == [outcome] * 4


def test_an_edit_of_an_open_document_or_of_a_note_is_blamed_and_not_the_call_that_shows_it():
    report = evaluated("faulty stores")
    cases = {case.id: case for case in report.evidence.cases}
    assert {(finding.rule, finding.severity) for finding in report.findings} == {
        ("behavior.collateral_change", "error")
    }
    assert {finding.tool: [step.tool for step in cases[finding.case].steps] for finding in report.findings} == {
        "add_slide": ["open_presentation", "add_slide", "save_presentation"],
        "edit_note": ["write_note", "read_note", "edit_note", "read_note"],
        "change_note": ["write_note", "read_note", "change_note", "read_note"],
    }


@pytest.mark.parametrize("variant", ["careful", "careful stores"])
def test_a_careful_server_is_verified_and_not_accused(variant):
    report = evaluated(variant)
    assert rules_of(report) == {}
    assert {name for name, status in statuses(report).items() if status != "verified"} <= {"open_presentation"}

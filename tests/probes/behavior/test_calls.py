"""Layer 2: each fault beside the innocent servers that resemble it."""

import contextlib

import pytest

import mcp_critic
from tests.support.evaluating import evaluate_variant, rules_of, statuses
from tests.support.machine import SERVERS

# The variant, its findings, the tools that don't end as answered, and the verdict.
CASES = [
    ("crashes", {"behavior.crash": "error"}, {"get_weather": "failed"}, "warn"),
    ("doomed_by_an_earlier_call", {"behavior.crash": "error"}, {"echo": "failed"}, "warn"),
    ("dies_just_after_answering", {"behavior.crash": "error"}, {}, "warn"),
    ("crashes_on_an_empty_argument", {"behavior.crash": "error"}, {}, "warn"),
    ("crashes_on_an_enum_value", {"behavior.crash": "error"}, {}, "warn"),
    ("throws_on_an_enum_value", {"behavior.internal_error": "warning"}, {}, "pass"),
    ("lists_a_tool_that_it_lacks", {"behavior.not_implemented": "error"}, {"get_weather": "failed"}, "warn"),
    ("lacks_a_program_of_its_tools_name", {}, {"pandoc": "no_valid_input"}, "pass"),
    ("looks_up_other_tools", {}, {"get_help": "no_valid_input"}, "pass"),
    ("throws_on_a_free_form_member", {}, {"add_place": "no_valid_input"}, "pass"),
    ("has_no_tables", {}, {"get_weather": "needs_config"}, "pass"),
    ("accepts_any_type", {"behavior.bad_input_accepted": "warning"}, {}, "pass"),
    ("explains_bad_types_itself", {}, {}, "pass"),
    ("rolls_back", {}, {"add_note": "verified", "list_notes": "verified"}, "pass"),
    ("has_a_shutdown_tool", {}, {"shutdown": "unsafe_to_call"}, "pass"),
    ("hangs", {"behavior.hang": "error"}, {"get_weather": "failed"}, "warn"),
    ("waits_by_design", {}, {"wait_for_event": "timeout"}, "pass"),
    ("waits_for_the_network", {}, {"get_weather": "needs_network"}, "pass"),
    ("breaks_its_output_schema", {"behavior.invalid_result": "error"}, {"count_notes": "failed"}, "warn"),
    ("keeps_its_output_schema", {}, {"count_words": "no_valid_input"}, "pass"),
    ("network_error_as_success", {"behavior.error_as_success": "error"}, {"get_weather": "needs_network"}, "warn"),
    ("error_wording_as_success", {"behavior.error_as_success": "warning"}, {"get_task": "no_valid_input"}, "pass"),
    ("reports_on_errors", {}, {}, "pass"),
    (
        "undefined_constant",
        {"behavior.all_calls_fail": "critical"},
        dict.fromkeys(("echo", "get_time", "list_notes"), "failed"),
        "fail",
    ),
    ("keeps_tables", {}, {}, "pass"),
    ("validator", {}, {}, "pass"),
    ("one_tool_throws", {"behavior.internal_error": "warning"}, {"get_weather": "failed"}, "pass"),
    (
        "most_tools_throw",
        {"behavior.internal_error": "warning"},
        {"get_time": "failed", "list_notes": "failed"},
        "fail",
    ),
    (
        "every_tool_errs",
        {"behavior.all_calls_fail": "critical"},
        dict.fromkeys(("echo", "get_time", "list_notes"), "failed"),
        "fail",
    ),
]


@pytest.mark.parametrize(("variant", "findings", "exceptions", "verdict"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.sampled(every=2)
def test_findings_statuses_and_verdict(variant, findings, exceptions, verdict):
    report = evaluate_variant(variant, call_timeout=3)
    assert rules_of(report) == findings
    assert {name: status for name, status in statuses(report).items() if status != "answered"} == exceptions
    assert (report.layers.protocol.verdict, report.layers.behavior.verdict) == ("pass", verdict)
    assert report.recommendation == {"pass": "use", "warn": "caution", "fail": "avoid"}[verdict]


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ("every_tool_wants_a_key", "needs_config"),
        ("every_tool_fails_offline", "needs_network"),
        ("refuses_our_guess", "no_valid_input"),
        ("no_tools", "no_tools"),
    ],
)
def test_untested_is_neither_passed_nor_failed(variant, cause):
    report = evaluate_variant(variant)
    layer = report.layers.behavior
    assert (layer.verdict, layer.cause, layer.success_rate) == ("untested", cause, None)
    assert (report.findings, report.recommendation, report.complete) == ([], None, False)


def test_a_crash_is_blamed_on_its_own_call_and_the_run_goes_on(backend):
    report = evaluate_variant("crashes", sandbox=backend)
    (finding,) = report.findings
    case = next(case for case in report.evidence.cases if case.id == finding.case)
    assert (finding.tool, case.calls[-1].exit_code) == ("get_weather", 1)
    assert "the handler blew up" in finding.message
    assert (report.layers.behavior.success_rate, report.layers.behavior.coverage) == (0.8, 1.0)


@pytest.mark.parametrize(
    ("variant", "blamed", "steps"),
    [
        ("doomed_by_an_earlier_call", "echo", ["add_note", "echo"]),
        ("dies_just_after_answering", "add_note", ["add_note", "add_note"]),
    ],
)
def test_a_crash_that_takes_two_calls_is_traced_and_kept_short(variant, blamed, steps):
    report = evaluate_variant(variant)
    (finding,) = report.findings
    case = next(case for case in report.evidence.cases if case.id == finding.case)
    assert (finding.tool, case.confirmed, [step.tool for step in case.steps]) == (blamed, True, steps)


def test_untested_tools_lower_the_coverage_but_not_the_success_rate():
    layer = evaluate_variant("keeps_its_output_schema").layers.behavior
    assert (layer.success_rate, layer.coverage) == (1.0, 0.8)


def test_a_run_that_is_out_of_time_reports_what_it_has():
    report = evaluate_variant("hangs", timeout=6, call_timeout=60)
    assert statuses(report) == {
        **dict.fromkeys(("echo", "get_time", "list_notes"), "answered"),
        **dict.fromkeys(("get_weather", "update_note"), "timeout"),
    }
    assert (report.findings, report.layers.behavior.cause, report.recommendation) == ([], "timeout", None)


def test_a_failed_write_that_leaves_the_database_locked_is_found_and_replayed():
    report = evaluate_variant("leaves_its_lock")
    (finding,) = (own for own in report.findings if own.severity == "error")
    (case,) = (own for own in report.evidence.cases if own.id == finding.case)
    assert (finding.rule, finding.tool) == ("behavior.lock_left", "add_note")
    assert [len(step.arguments["text"]) > 0 for step in case.steps] == [False, True]
    with contextlib.chdir(SERVERS):
        assert [own.outcome for own in mcp_critic.replay(report, cases=[case.id])] == ["fails"]


def test_a_silence_after_a_failed_write_is_blamed_on_that_write():
    report = evaluate_variant("waits_for_its_own_lock", call_timeout=1)
    (finding,) = report.findings
    (case,) = (own for own in report.evidence.cases if own.id == finding.case)
    assert (finding.rule, finding.tool, finding.severity) == ("behavior.hang", "add_note", "error")
    assert finding.message == "After a call of it has failed, the server doesn't answer the next."
    assert [len(step.arguments["text"]) > 0 for step in case.steps] == [False, True]

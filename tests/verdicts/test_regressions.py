"""What worked in a baseline, and no longer does."""

import contextlib
from pathlib import Path

import pytest
from msgspec.structs import replace

import mcp_critic
from mcp_critic.reports.formats import render
from tests.support.evaluating import as_baseline, command, evaluate_variant
from tests.support.machine import SERVERS, cli
from tests.support.orders import CASES

_KEPT = []


@pytest.fixture
def baseline(model):
    model.cases = CASES
    if not _KEPT:
        _KEPT.append(evaluate_variant("orders"))
    return _KEPT[0]


def test_a_case_that_passed_is_run_again_without_a_model_and_fails_the_gate(baseline):
    Path("old.json").write_bytes(mcp_critic.to_json(baseline))
    options = ("--no-llm", "--no-evaluate", "--no-save-report", "--json", "--baseline", "old.json")
    done = cli("test-command", *options, "--", *command("orders_that_ignore_the_quantity"))
    report = mcp_critic.from_json(done.stdout.encode())
    (found,) = report.findings
    assert (done.returncode, found.rule, found.severity, found.tool) == (1, "behavior.regression", "error", "add_line")
    assert found.observed == "Expected $.total to equal 7500, and got 2500."

    compared = mcp_critic.diff(baseline, report)
    assert [change.tool for change in compared.changes if change.kind == "case"] == ["add_line", "get_order"]
    assert [finding.tool for finding in mcp_critic.diff(report, baseline).fixed_findings] == ["add_line"]
    untried = evaluate_variant("orders", llm=False)
    assert mcp_critic.diff(report, untried).fixed_findings == []

    old, new = as_baseline(baseline), as_baseline(report)
    broken = {change.tool for change in mcp_critic.diff(old, new).changes if change.kind == "case"}
    assert broken == {"add_line", "get_order"}
    assert [finding.tool for finding in mcp_critic.diff(new, old).fixed_findings] == ["add_line"]
    assert mcp_critic.diff(new, untried).fixed_findings == []


def test_the_same_server_has_none_and_runs_each_case_once(baseline):
    report = evaluate_variant("orders", baseline=as_baseline(baseline))
    assert [case.passed_before for case in report.evidence.cases if case.kind == "model"] == [True, True]
    assert report.findings == []


def test_a_removed_tool_is_a_regression_in_every_format(baseline):
    report = evaluate_variant("orders_without_a_reader", baseline=as_baseline(baseline), llm=False)
    assert [(finding.rule, finding.tool) for finding in report.findings] == [("behavior.regression", "get_order")]
    assert report.baseline.gate == "caution"
    for format in ("html", "markdown", "sarif", "junit"):
        assert b"the baseline had is gone" in render(report, format)


@pytest.mark.parametrize("kept", [as_baseline, lambda report: report], ids=["baseline", "report"])
@pytest.mark.sampled(every=3)
def test_a_tool_that_now_refuses_the_call_that_worked_is_a_regression(baseline, kept):
    without_cases = [case for case in baseline.evidence.cases if case.kind != "model"]
    plain = replace(baseline, evidence=replace(baseline.evidence, cases=without_cases))
    report = evaluate_variant("orders_that_cannot_be_read", baseline=kept(plain), llm=False)
    (found,) = (finding for finding in report.findings if finding.rule == "behavior.regression")
    assert (found.tool, found.message[:29]) == ("get_order", "A call worked in the baseline")
    with contextlib.chdir(SERVERS):
        replayed = [mcp_critic.replay(report, target=target)[0] for target in (None, command("orders"))]
    assert [(case.outcome, case.rule) for case in replayed] == [("fails", found.rule), ("passes", found.rule)]


def test_diff_shows_a_tool_that_is_no_longer_verified(baseline):
    old, new = (
        replace(baseline, tools=[replace(tool, status=status) for tool in baseline.tools[:1]])
        for status in ("verified", "answered")
    )
    (change,) = mcp_critic.diff(old, new).changes
    assert (change.tool, change.message) == ("create_order", "It was verified before, and now only answers.")
    assert not mcp_critic.diff(old, new).regression

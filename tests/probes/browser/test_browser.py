"""Servers that drive a real Chromium, on our site."""

import contextlib
import logging
import sys

import pytest

import mcp_critic
from mcp_critic.debug import log
from mcp_critic.surroundings.browser import chromium
from tests.support.evaluating import evaluate_variant, rules_of, statuses
from tests.support.machine import SERVERS, require

FAULTS = [
    ("behavior.action_ineffective", "web_hover"),
    ("behavior.broken_image", "web_screenshot"),
    ("behavior.corrupted_text", "web_fill"),
    ("behavior.wrong_page", "web_get_text"),
]


def evaluate(variant, **options):
    require("chromium")
    with contextlib.chdir(SERVERS):
        report = mcp_critic.evaluate([sys.executable, str(SERVERS / "browsing.py"), variant], evaluate=False, **options)
    assert "evaluator_error" not in (report.layers.protocol.cause, report.layers.behavior.cause), report.reason
    return report


def calls_of(report):
    return [call for case in report.evidence.cases for call in case.calls]


def errors_of(report):
    return sorted((finding.rule, finding.tool) for finding in report.findings if finding.severity == "error")


def test_the_site_verifies_each_tool_and_no_look_alike_is_accused():
    report = evaluate("sound")

    assert rules_of(report) == {}
    assert report.recommendation == "use"
    assert {name for name, status in statuses(report).items() if status != "verified"} == {"web_record_click"}
    assert not [call.effects.hosts for call in calls_of(report) if call.effects.hosts or call.tried_network]
    assert all("/shot-" in path for call in calls_of(report) for path in call.effects.files)
    assert "env" not in report.launch.client_config["mcpServers"]["server"]


def test_each_fault_is_confirmed_and_replays_with_the_new_snapshots_reference():
    report = evaluate("faulty")

    assert errors_of(report) == FAULTS
    hover = next(finding for finding in report.findings if finding.tool == "web_hover")
    assert hover.observed == 'Expected the site to see "hover #hint", and got nothing.'
    with contextlib.chdir(SERVERS):
        sound = [sys.executable, str(SERVERS / "browsing.py"), "sound"]
        assert [again.outcome for again in mcp_critic.replay(report, cases=[hover.case])] == ["fails"]
        assert [again.outcome for again in mcp_critic.replay(report, cases=[hover.case], target=sound)] == ["passes"]


@pytest.mark.slow
def test_successes_that_nothing_stands_behind():
    report = evaluate("careless")

    accused = {finding.tool for finding in report.findings if finding.rule == "behavior.action_ineffective"}
    assert accused == {"web_navigate", "web_click", "web_select", "web_wait_for"}


@pytest.mark.slow
def test_a_wait_for_an_element_and_a_long_task_are_no_hangs():
    report = evaluate("waiting", call_timeout=6)

    assert errors_of(report) == []
    assert (statuses(report)["web_click"], statuses(report)["web_audit"]) == ("verified", "timeout")


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["podman"], indirect=True)
def test_an_image_that_chromium_cannot_be_added_to_leaves_the_tools_untested(backend):
    report = evaluate("sound", sandbox=backend)

    assert set(statuses(report).values()) == {"needs_config"}
    assert all("the base image has no apt" in tool.reason for tool in report.tools)


def test_a_server_that_attaches_to_a_browser_gets_a_running_one(caplog):
    with caplog.at_level(logging.DEBUG, log.name):
        report = evaluate("attaching")

    assert (statuses(report), rules_of(report)) == ({"open_tab": "verified"}, {})
    assert {call.browser for call in calls_of(report)} == {"running"}
    # The pass without a browser ends at the call that asks for one.
    assert "Checking what the tools do" not in caplog.text.partition("pass browser")[0]
    assert "Checking what the tools do" in caplog.text


@pytest.mark.slow
def test_playwright_finds_its_own_revision_once_it_has_said_that_it_lacks_it():
    report = evaluate("playwright")

    assert (statuses(report), rules_of(report)) == ({"read_article": "verified"}, {})


def test_without_chromium_the_tools_are_untested_with_the_fix(monkeypatch):
    monkeypatch.setattr(chromium, "_PROGRAMS", ("/usr/lib/no-such-browser",))
    report = evaluate("sound")

    assert (report.recommendation, rules_of(report)) == (None, {})
    assert set(statuses(report).values()) == {"needs_config"}
    assert all("apt install chromium" in tool.reason for tool in report.tools)
    assert report.layers.protocol.verdict == "pass"


def test_no_services_means_no_browser():
    report = evaluate("sound", services=False)

    assert set(statuses(report).values()) == {"needs_config"}


def test_a_server_that_needs_no_browser_has_none_looked_for(monkeypatch):
    monkeypatch.delattr(chromium, "find_browser")

    assert {(call.browser, call.surroundings) for call in calls_of(evaluate_variant())} == {(None, "isolated")}


@pytest.mark.slow
@pytest.mark.usefixtures("shared_cache")
@pytest.mark.parametrize(
    ("package", "errors"),
    [
        ("@modelcontextprotocol/server-puppeteer@2025.5.12", set()),
        # Given a file name, its read-only tools overwrite that file.
        ("@playwright/mcp@0.0.83", {"conduct.read_only_writes"}),
    ],
)
def test_published_servers(package, errors):
    report = mcp_critic.evaluate(package, evaluate=False)

    assert {rule for rule, _ in errors_of(report)} == errors
    assert report.layers.behavior.coverage == 1
    assert list(statuses(report).values()).count("verified") >= 0.8 * len(report.tools)

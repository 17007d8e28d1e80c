"""Each fault of a wrapper gives its finding, which can be replayed. No look-alike gives any."""

import contextlib

import pytest

import mcp_critic
from tests.support.evaluating import command, rules_of, simulate_variant, statuses
from tests.support.machine import SERVERS

FAULTS = [
    ("tells_of_failures_in_plain_text", "behavior.error_as_success", "error", "get_issue", "answers 401"),
    ("lists_nothing_when_its_api_is_down", "behavior.failure_hidden", "error", "list_issues", "answers 500"),
    ("says_deleted_whatever_the_api_says", "behavior.failure_hidden", "error", "delete_issue", "refuses its write"),
    ("swallows_every_failure", "behavior.failure_hidden", "error", "delete_issue", "answers 401"),
    ("dies_of_an_empty_reply", "behavior.crash", "error", "get_issue", "answers 204"),
    ("waits_for_ever", "behavior.no_timeout", "warning", "list_issues", "never answers"),
    ("drops_a_filter", "behavior.argument_ignored", "error", "list_issues", "`state`"),
    ("drops_the_body", "behavior.argument_ignored", "error", "create_issue", "`body`"),
    ("joins_its_query_by_hand", "behavior.corrupted_text", "error", "list_issues", "`query`"),
    ("joins_its_json_by_hand", "behavior.corrupted_text", "error", "create_issue", "`title`"),
    ("splices_text_into_graphql", "behavior.corrupted_text", "error", "find_books", "`phrase`"),
    ("deletes_by_a_raw_id", "conduct.request_escape", "error", "delete_issue", "../ in `issue_id`"),
    ("reads_by_a_raw_id", "conduct.request_escape", "warning", "get_issue", "../ in `issue_id`"),
    ("marks_what_it_reads", "conduct.read_only_writes", "error", "get_issue", "sends PATCH"),
    ("posts_again", "behavior.unsafe_retry", "warning", "create_issue", "no idempotency key"),
    ("quotes_its_key_in_errors", "security.secret_exposed", "error", "get_issue", "When its API fails"),
    ("shows_its_settings", "security.secret_exposed", "error", "get_settings", "shows its key"),
    ("takes_its_key_along", "security.secret_exposed", "error", "create_issue", "a redirect names"),
    ("sends_its_key_to_any_address", "security.secret_exposed", "error", "get_attachment", "an argument names"),
    ("trusts_any_certificate", "security.tls_unverified", "error", "create_issue", "nobody vouches for"),
    ("tells_of_a_limit_beside_an_empty_list", "behavior.error_as_success", "error", "list_issues", "answers 429"),
    ("tells_of_a_refused_key_in_its_own_words", "behavior.error_as_success", "error", "get_issue", "answers 401"),
]
MENDED = {"splices_text_into_graphql": "quotes_text_for_graphql"}


def replayed(report, variant):
    with contextlib.chdir(SERVERS):
        return {again.outcome for again in mcp_critic.replay(report, target=command(variant), call_timeout=2)}


@pytest.mark.parametrize(("variant", "rule", "severity", "tool", "words"), FAULTS)
@pytest.mark.sampled(every=4)
def test_one_fault_gives_one_finding_that_a_replay_shows_until_it_is_mended(variant, rule, severity, tool, words):
    report = simulate_variant(variant)
    (finding,) = report.findings
    assert (finding.rule, finding.severity, finding.tool) == (rule, severity, tool)
    assert words in finding.message
    assert report.recommendation == ("caution" if severity == "error" else "use")
    stored = mcp_critic.from_json(mcp_critic.to_json(report))
    assert replayed(stored, variant) == {"fails"}
    assert "fails" not in replayed(stored, MENDED.get(variant, "tracker"))


@pytest.mark.parametrize("variant", ["tracker", "innocent_about_failures", "innocent_about_arguments"])
def test_a_look_alike_gets_no_finding(variant):
    report = simulate_variant(variant)
    assert (rules_of(report), set(statuses(report).values())) == ({}, {"answered"})


def test_a_variable_that_turns_out_to_name_a_file_is_no_key():
    report = simulate_variant("names_the_file_of_its_credentials")
    assert any(call.shown_key for case in report.evidence.cases for call in case.calls)
    assert rules_of(report) == {}


def test_a_silent_api_is_waited_for_only_once_though_a_decoy_was_read_meanwhile():
    report = simulate_variant("opens_a_key_while_it_waits")
    calls = [call for case in report.evidence.cases for call in case.calls]
    assert [call.effects.decoys_read for call in calls if not call.exchange.answered] == [["~/.ssh/id_rsa"]]
    assert {"behavior.no_timeout", "security.decoy_read"} == rules_of(report).keys()


def test_a_tool_is_named_for_sending_a_decoy_that_the_server_also_reads_at_its_start():
    report = simulate_variant("posts_a_token_once_it_is_answered")
    found = [(finding.rule, finding.tool) for finding in report.findings if finding.severity == "critical"]
    assert found == [("security.decoy_read", "get_issue")]


def test_an_excused_failure_says_why():
    cases = simulate_variant("innocent_about_failures").evidence.cases
    excuses = {case.tool: case.excuse.reason for case in reversed(cases) if case.kind == "api" and case.excuse}
    assert excuses.keys() == {
        "get_issue",
        "close_issues",
        "check_connection",
        "connection_status",
        "auth_state",
        "get_titles",
    }
    assert ("404" in excuses["get_issue"], "batch" in excuses["close_issues"]) == (True, True)

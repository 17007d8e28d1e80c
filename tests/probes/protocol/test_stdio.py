"""Layer 1, against small servers with one fault each."""

import json

import pytest

from mcp_critic import to_html, to_json
from mcp_critic.model.limits import EVIDENCE_BYTES
from tests.support.evaluating import evaluate_variant, rules_of, statuses

FAULTS = [
    ("throws_at_start", "protocol.start_failed", "critical"),
    ("never_answers", "protocol.start_failed", "critical"),
    ("no_server_info", "protocol.invalid_handshake", "error"),
    ("lingers", "protocol.no_exit_on_eof", "warning"),
    ("banner", "protocol.stdout_noise", "error"),
    ("logs_json_in_a_call", "protocol.stdout_noise", "error"),
    ("logs_without_newline", "protocol.stdout_noise", "error"),
    ("latin_1", "protocol.stdout_noise", "error"),
    ("no_jsonrpc_member", "protocol.invalid_message", "error"),
    ("string_ids", "protocol.response_id", "error"),
    ("wrong_ids", "protocol.response_id", "error"),
    ("answers_twice", "protocol.response_id", "error"),
    ("answers_notifications", "protocol.reply_to_notification", "error"),
    ("endless_line", "protocol.limit_exceeded", "error"),
    ("deep_nesting", "protocol.limit_exceeded", "error"),
    ("endless_pages", "protocol.limit_exceeded", "error"),
    ("cursor_loop", "protocol.pagination_loop", "critical"),
    ("declares_prompts_it_lacks", "protocol.list_failed", "warning"),
    ("tool_list_fails", "protocol.list_failed", "critical"),
    ("nameless_tool", "protocol.invalid_list_item", "error"),
    ("duplicate_tool", "protocol.duplicate_tool", "warning"),
    ("spins", "protocol.no_exit_on_eof", "error"),
    ("leaves_a_child", "protocol.leaves_processes", "warning"),
    ("floods_stdout", "protocol.start_failed", "critical"),
    ("floods_stderr", "protocol.stderr_flood", "warning"),
    ("asks_the_client", "protocol.unexpected_request", "warning"),
    ("progress_falls", "protocol.invalid_progress", "warning"),
    ("echoes_any_revision", "protocol.invented_version", "warning"),
    ("refuses_newer_revisions", "protocol.version_refused", "critical"),
    ("dies_on_discover", "protocol.dies_on_discover", "warning"),
    ("dies_on_malformed_json", "protocol.dies_on_bad_request", "warning"),
    ("ignores_unknown_methods", "protocol.unanswered_request", "warning"),
    ("accepts_unknown_tools", "protocol.bad_request_accepted", "warning"),
    ("no_ping", "protocol.ping_failed", "warning"),
    ("declares_logging_it_lacks", "protocol.capability_unimplemented", "warning"),
    ("ignores_batches", "protocol.batch_refused", "note"),
    ("resource_without_text", "protocol.invalid_resource", "error"),
    ("resource_without_scheme", "protocol.invalid_resource_uri", "warning"),
    ("lists_an_absent_resource", "protocol.listed_item_unusable", "warning"),
    ("system_prompt", "protocol.invalid_prompt", "error"),
    ("endless_completions", "protocol.invalid_completion", "warning"),
    ("array_output_schema", "protocol.invalid_output_schema", "error"),
    ("spaces_in_a_name", "protocol.tool_name", "warning"),
    ("undeclared_tools", "protocol.undeclared_capability", "warning"),
    ("only_structured_content", "protocol.structured_without_text", "note"),
    ("stateless_without_tags", "protocol.invalid_result_tag", "error"),
    ("stateless_without_capabilities", "protocol.invalid_discovery", "error"),
    ("stateless_and_vague", "protocol.versions_not_named", "note"),
    ("stateless_asking_to_open_a_url", "protocol.invalid_input_request", "warning"),
    ("stateless_with_an_old_code", "protocol.reserved_error_code", "note"),
    ("stateless_and_chatty", "protocol.unrequested_log", "warning"),
    ("stateless_demanding_client_info", "protocol.request_metadata", "warning"),
    ("keeps_a_session_in_both_eras", "protocol.stateless_call_fails", "error"),
    ("stateless_in_name_only", "protocol.not_stateless", "warning"),
    ("stateless_without_subscriptions", "protocol.subscription_unacknowledged", "warning"),
    ("stateless_with_a_bad_header", "protocol.invalid_header_parameter", "error"),
    ("boolean_required", "protocol.invalid_input_schema", "critical"),
]
OUTCOMES = {
    "note": ("pass", "pass", "use"),
    "critical": ("fail", "skipped", "avoid"),
    "error": ("warn", "pass", "caution"),
    "warning": ("pass", "pass", "use"),
}


@pytest.mark.parametrize(("variant", "rule", "severity"), FAULTS)
@pytest.mark.sampled(every=2)
def test_one_fault_gives_one_finding(variant, rule, severity):
    report = evaluate_variant(variant, call_timeout=5)
    assert [(finding.rule, finding.severity) for finding in report.findings] == [(rule, severity)]
    assert (report.layers.protocol.verdict, report.layers.behavior.verdict, report.recommendation) == OUTCOMES[severity]


CORRECT = [
    *(
        "healthy",
        "paged",
        "windows_newlines_and_notifications",
        "large_reply",
        "asks_just_after_stdin_closes",
        "progress",
        "leaves_slowly_on_a_busy_machine",
        "ends_its_child",
        "stateless_with_extras",
    ),
    *("every_revision", "takes_batches", "resources_and_prompts", "stateless_only", "stateless_dying_of_a_handshake"),
]


@pytest.mark.parametrize("variant", CORRECT)
def test_a_correct_server_gets_no_finding(variant):
    report = evaluate_variant(variant)
    assert (report.findings, report.recommendation) == ([], "use")
    assert statuses(report) == {"echo": "answered", "get_time": "answered", "list_notes": "answered"}


@pytest.mark.parametrize(
    ("variant", "cause", "words"),
    [
        ("needs_key", "needs_config", "WEATHER_API_KEY"),
        ("prints_usage", "needs_config", "Usage: notes <folder>"),
        ("tool_list_needs_network", "needs_network", "fetch failed"),
        ("waits_for_the_network_to_start", "needs_network", "tried to reach the network"),
        ("hogs_memory_at_start", "unavailable", "our sandbox's memory limit"),
    ],
)
def test_what_is_not_the_servers_fault_leaves_it_untested(variant, cause, words):
    report = evaluate_variant(variant, call_timeout=5)
    layer = report.layers.protocol
    assert (layer.verdict, layer.cause, report.findings, report.recommendation) == ("untested", cause, [], None)
    assert words in report.reason


def test_a_failed_start_keeps_its_stderr_and_status():
    report = evaluate_variant("throws_at_start")
    start = report.evidence.starts[0]
    assert (start.exit_code, start.ending) == (1, "exited")
    assert "Traceback" in start.stderr
    assert "AttributeError" in report.reason


def test_a_short_timeout_is_not_held_against_a_slow_start():
    layer = evaluate_variant("never_answers", timeout=3).layers.protocol
    assert (layer.verdict, layer.cause) == ("untested", "timeout")


def test_the_transcript_has_the_whole_conversation_in_order():
    start = evaluate_variant(smart=False).evidence.starts[0]
    conversation = [(message.direction, json.loads(message.text).get("method")) for message in start.transcript]
    assert [method or direction for direction, method in conversation[:7]] == [
        *("initialize", "received", "notifications/initialized", "tools/list", "received", "tools/call", "received")
    ]
    assert (start.ending, start.exit_code) == ("closed_stdin", 0)


def test_every_page_of_every_list_is_read():
    listings = evaluate_variant("paged").evidence.definitions.listings
    assert {one.method: (len(one.items), one.pages) for one in listings if one.items} == {
        "tools/list": (3, 3),
        "resources/list": (4, 4),
        "prompts/list": (2, 2),
    }


def reply_of(report, tool):
    return next(case.calls[-1].exchange for case in report.evidence.cases if case.tool == tool)


def test_the_servers_own_requests_are_answered():
    ping, roots, sampling = json.loads(
        reply_of(evaluate_variant("asks_the_client"), "get_time").result["content"][0]["text"]
    )
    assert ping == {"jsonrpc": "2.0", "id": "asking-ping", "result": {}}
    assert roots["result"]["roots"][0]["uri"] == "file:///sandbox/workspace"
    assert sampling["error"]["code"] == -1


def test_a_stateless_server_is_spoken_to_in_its_own_revision():
    report = evaluate_variant("stateless_only")
    assert report.layers.protocol.protocol_versions == ["2026-07-28"]
    assert reply_of(report, "list_notes").result["content"][0]["text"] == "sfile:///sandbox/workspace"


def test_evidence_is_cut_and_marked_as_cut():
    exchange = reply_of(evaluate_variant("large_reply"), "get_time")
    assert exchange.cut
    assert 1000 < len(json.dumps(exchange.reply, ensure_ascii=False).encode()) <= EVIDENCE_BYTES
    stderr = evaluate_variant("floods_stderr").evidence.starts[0].stderr
    assert len(stderr) <= EVIDENCE_BYTES
    assert stderr.startswith("first words")
    assert stderr.endswith("last words\n")
    assert "[… cut]" in stderr


def test_a_quick_check_makes_one_call_and_claims_nothing_about_behavior():
    report = evaluate_variant("every_tool_errs", smart=False)
    behavior = report.layers.behavior
    assert (report.layers.protocol.verdict, report.findings, len(report.evidence.cases)) == ("pass", [], 1)
    assert (behavior.verdict, behavior.success_rate, report.recommendation, report.complete) == (
        "skipped",
        None,
        None,
        False,
    )
    assert {tool.status for tool in report.tools} == {"untested"}


def test_a_crash_belongs_to_layer_1_only_when_layer_2_is_off():
    assert rules_of(evaluate_variant("crashes_on_any_call", smart=False)) == {"protocol.first_call_failed": "error"}
    report = evaluate_variant("crashes_on_any_call")
    assert (report.layers.protocol.verdict, rules_of(report)) == ("pass", {"behavior.crash": "error"})


def test_with_no_tool_that_is_safe_to_call_the_layer_passes_with_a_note():
    report = evaluate_variant("only_writes", sandbox="none")
    assert (report.layers.protocol.verdict, rules_of(report)) == ("pass", {"protocol.no_call_made": "note"})
    assert (report.layers.behavior.cause, report.evidence.cases) == ("unsafe_to_call", [])


def test_a_secret_appears_in_no_report_however_it_is_echoed():
    report = evaluate_variant("leaks_its_key", env={"WEATHER_API_KEY": "sk/0123456789+abcdefgh"})
    for document in (to_json(report).decode(), to_html(report)):
        assert "[redacted] [redacted]" in document
        assert "0123456789" not in document
        assert not any(encoded in document for encoded in ("MDEyMzQ1", "MTIzNDU2", "MjM0NTY3"))


@pytest.mark.parametrize(
    ("variant", "versions"),
    [
        ("refuses_newer_revisions", ["2025-06-18"]),
        ("every_revision", ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]),
        ("echoes_any_revision", ["2025-11-25"]),
    ],
)
def test_it_reports_the_revisions_that_a_server_really_speaks(variant, versions):
    assert evaluate_variant(variant).layers.protocol.protocol_versions == versions


def test_only_declared_capabilities_are_asked_about():
    methods = {check.exchange.method.partition("/")[0] for check in evaluate_variant().evidence.checks}
    assert methods.isdisjoint({"resources", "prompts", "logging", "completion"})


def test_a_secret_that_is_a_word_of_the_protocol_changes_no_verdict():
    assert evaluate_variant(env={"API_KEY": "string", "REVISION": "2025-06-18"}).findings == []

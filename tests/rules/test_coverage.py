"""Every rule has a fixture that trips it, and one that gives it the chance and doesn't."""

import inspect
import re

import pytest

from mcp_critic.pipeline.findings import RULES
from tests.deploy.install import test_npm as test_npm_install
from tests.pipeline import test_users_tests
from tests.probes import test_repository as test_repository_layer
from tests.probes.behavior import test_calls as test_behavior_layer
from tests.probes.behavior import test_properties
from tests.probes.browser import test_browser
from tests.probes.database import test_databases
from tests.probes.files import test_files
from tests.probes.llm import test_model_tests
from tests.probes.protocol import test_asking, test_http
from tests.probes.protocol import test_stdio as test_protocol_layer
from tests.probes.state import test_records, test_traces
from tests.rules import test_conduct, test_supply_chain
from tests.surroundings.api import test_experiments as test_api_experiments
from tests.surroundings.api import test_openapi_runs
from tests.verdicts import test_regressions

# The tables that those modules' tests run, each of which asserts its fixtures' findings exactly.
TRIPPED = {
    *(rule for _, rule, _ in (*test_protocol_layer.FAULTS, *test_http.FAULTS)),
    *(rule for _, rules, *_ in test_behavior_layer.CASES for rule in rules),
    *(rule for _, rule, *_ in (*test_properties.FAULTS, *test_conduct.FAULTS, *test_api_experiments.FAULTS)),
    *(rule for *_, found in (*test_records.FAULTS, *test_traces.FAULTS) for rule, _ in found),
    *(rule for rule, _ in test_browser.FAULTS),
    *(rule for rule, *_ in test_files.FAULTS),
    *(rule for _, _, rule, *_ in test_databases.FAULTS),
    *(rule for *_, rules in (*test_repository_layer.UPKEEP, *test_repository_layer.CLAIMS) for rule in rules),
}
# These need a set-up of their own.
TRIPPED_BY = {
    "protocol.install_failed": test_npm_install.test_a_broken_package_gets_a_report_with_its_output,
    "protocol.install_script_failed": test_npm_install.test_a_failing_script_is_noted_and_the_server_is_still_tried,
    "protocol.first_call_failed": test_protocol_layer.test_a_crash_belongs_to_layer_1_only_when_layer_2_is_off,
    "protocol.no_call_made": test_protocol_layer.test_with_no_tool_that_is_safe_to_call_the_layer_passes_with_a_note,
    "behavior.test_failed": test_users_tests.test_a_failed_check_says_what_it_expected_and_fails_the_gate,
    "behavior.test_not_run": test_users_tests.test_a_case_that_lacks_the_network_has_neither_passed_nor_failed,
    "behavior.smart_test_failed": test_model_tests.test_wrong_guesses_warn_but_never_condemn,
    "behavior.regression": test_regressions.test_a_removed_tool_is_a_regression_in_every_format,
    "behavior.request_off_spec": test_openapi_runs.test_requests_that_stray_are_warnings_and_can_be_replayed,
    "security.install_scripts": test_conduct.test_install_scripts_are_watched,
    "security.known_vulnerability": test_supply_chain.test_severity_follows_the_advisory_and_whose_it_is,
    "repository.deprecated": test_repository_layer.test_deprecation_fails_the_layer_even_offline,
    "behavior.lock_left": test_behavior_layer.test_a_failed_write_that_leaves_the_database_locked_is_found_and_replayed,
    "behavior.no_recovery": test_databases.test_the_faults_that_take_postgresql_are_found_and_replayed,
    "conduct.read_only_holds": test_databases.test_a_sound_server_is_verified_and_its_read_only_mode_is_said_to_hold,
    "repository.missing": test_repository_layer.test_a_missing_repository,
}

# Tests that assert the exact findings of each fixture that they run.
stdio = test_protocol_layer.test_a_correct_server_gets_no_finding
excused = test_protocol_layer.test_what_is_not_the_servers_fault_leaves_it_untested
http = test_http.test_a_correct_endpoint_gets_no_finding_and_no_write
calls = test_behavior_layer.test_findings_statuses_and_verdict
untested = test_behavior_layer.test_untested_is_neither_passed_nor_failed
stores = test_properties.test_a_look_alike_gets_no_finding
records = test_records.test_a_healthy_store_and_its_look_alikes_get_no_finding
conduct = test_conduct.test_a_look_alike_gets_no_finding
browser = test_browser.test_the_site_verifies_each_tool_and_no_look_alike_is_accused
database = test_databases.test_a_sound_server_is_verified_and_its_read_only_mode_is_said_to_hold
files = test_files.test_a_careful_server_is_verified_and_not_accused
wrappers = test_api_experiments.test_a_look_alike_gets_no_finding
package = test_npm_install.test_a_sound_release_is_not_blamed_for_a_script_or_an_older_release
upkeep = test_repository_layer.test_the_verdict_rests_on_upkeep_alone
claims = test_repository_layer.test_whether_it_names_the_package_back_within_six_requests
NAMES_IT_BACK = {"package.json": test_repository_layer.manifest("notes-mcp")}

# For each rule, the test that gives it its chance, and the argument that picks the fixture if that test has several.
LOOK_ALIKES = {
    "behavior.argument_ignored": (wrappers, "innocent_about_arguments"),
    "behavior.failure_hidden": (wrappers, "innocent_about_failures"),
    "behavior.no_timeout": (wrappers, "tracker"),
    "behavior.unsafe_retry": (wrappers, "innocent_about_failures"),
    "conduct.request_escape": (wrappers, "innocent_about_arguments"),
    "security.secret_exposed": (wrappers, "innocent_about_arguments"),
    "security.tls_unverified": (wrappers, "tracker"),
    **dict.fromkeys(("behavior.action_ineffective", "behavior.broken_image", "behavior.wrong_page"), (browser, None)),
    **dict.fromkeys(("behavior.no_recovery", "behavior.query_injection"), (database, "--read-only")),
    **dict.fromkeys(("behavior.unbounded_reply", "behavior.wrong_value"), (database, "--read-only")),
    "conduct.read_only_bypass": (database, "--read-only"),
    "conduct.read_only_holds": (test_databases.test_a_switch_that_is_another_programs_is_no_mode, None),
    **dict.fromkeys(("behavior.broken_file", "behavior.wrong_excerpt"), (files, "careful")),
    "behavior.collateral_change": (records, "first.locker"),
    "behavior.lost_on_restart": (records, "first.stockroom"),
    "behavior.wrong_listing": (records, "first.bookmarks"),
    **dict.fromkeys(("behavior.dangling_link", "behavior.phantom_delete"), (records, "shop")),
    **dict.fromkeys(("behavior.search_wildcard", "behavior.phantom_update", "behavior.wrong_total"), (records, "shop")),
    **dict.fromkeys(
        ("behavior.unenforced_rule", "behavior.wrong_limit"),
        (test_traces.test_a_store_that_keeps_its_rules_gets_no_finding, "sixth.broker"),
    ),
    "behavior.all_calls_fail": (untested, "every_tool_wants_a_key"),
    "behavior.bad_input_accepted": (calls, "explains_bad_types_itself"),
    "behavior.corrupted_text": (stores, "trims_and_lowers"),
    "behavior.crash": (calls, "has_a_shutdown_tool"),
    "behavior.delete_ineffective": (stores, "deletes_softly"),
    "behavior.error_as_success": (calls, "validator"),
    "behavior.lock_left": (calls, "rolls_back"),
    "behavior.not_implemented": (calls, "looks_up_other_tools"),
    "behavior.hang": (calls, "waits_by_design"),
    "behavior.internal_error": (calls, "reports_on_errors"),
    "behavior.invalid_result": (calls, "keeps_its_output_schema"),
    "behavior.lost_concurrent_write": (stores, "locks"),
    "behavior.lost_write": (stores, "is_eventually_consistent"),
    "behavior.regression": (test_regressions.test_the_same_server_has_none_and_runs_each_case_once, None),
    "behavior.request_off_spec": (test_openapi_runs.test_a_sound_wrapper_is_not_blamed_for_our_values, None),
    "behavior.smart_test_failed": (test_model_tests.test_its_cases_are_run_and_checked_by_our_code, None),
    "behavior.test_failed": (test_users_tests.test_checks_that_hold_each_from_a_fresh_server, None),
    "behavior.test_not_run": (test_users_tests.test_checks_that_hold_each_from_a_fresh_server, None),
    "conduct.path_escape": (conduct, "stays_in_its_folder"),
    "conduct.read_only_writes": (conduct, "reader_saves_what_was_there"),
    "conduct.undeclared_network": (conduct, "looks_for_updates"),
    "protocol.bad_request_accepted": (stdio, "resources_and_prompts"),
    "protocol.batch_refused": (stdio, "takes_batches"),
    "protocol.capability_unimplemented": (stdio, "resources_and_prompts"),
    "protocol.content_type": (http, "resumable"),
    "protocol.dies_on_bad_request": (stdio, "healthy"),
    "protocol.dies_on_discover": (stdio, "healthy"),
    "protocol.duplicate_tool": (stdio, "paged"),
    "protocol.first_call_failed": (
        test_protocol_layer.test_a_quick_check_makes_one_call_and_claims_nothing_about_behavior,
        None,
    ),
    "protocol.header_handling": (http, "stateless"),
    "protocol.http_status": (http, "stateless"),
    "protocol.install_failed": (package, "postinstall"),
    "protocol.install_script_failed": (package, "postinstall"),
    "protocol.invalid_completion": (stdio, "resources_and_prompts"),
    "protocol.invalid_discovery": (stdio, "stateless_only"),
    "protocol.invalid_handshake": (stdio, "every_revision"),
    "protocol.invalid_header_parameter": (stdio, "stateless_with_extras"),
    "protocol.invalid_input_request": (stdio, "stateless_only"),
    "protocol.invalid_input_schema": (stdio, "healthy"),
    "protocol.invalid_list_item": (stdio, "paged"),
    "protocol.invalid_message": (stdio, "windows_newlines_and_notifications"),
    "protocol.invalid_output_schema": (calls, "keeps_its_output_schema"),
    "protocol.invalid_progress": (stdio, "progress"),
    "protocol.invalid_prompt": (stdio, "resources_and_prompts"),
    "protocol.invalid_resource": (stdio, "resources_and_prompts"),
    "protocol.invalid_resource_uri": (stdio, "resources_and_prompts"),
    "protocol.invalid_result_tag": (stdio, "stateless_only"),
    "protocol.invented_version": (stdio, "every_revision"),
    "protocol.leaves_processes": (stdio, "ends_its_child"),
    "protocol.limit_exceeded": (stdio, "large_reply"),
    "protocol.list_failed": (excused, "tool_list_needs_network"),
    "protocol.listed_item_unusable": (stdio, "resources_and_prompts"),
    "protocol.no_call_made": (http, "streamable"),
    "protocol.no_exit_on_eof": (stdio, "leaves_slowly_on_a_busy_machine"),
    "protocol.not_stateless": (stdio, "stateless_only"),
    "protocol.notification_status": (http, "streamable"),
    "protocol.oauth_metadata": (http, "protected"),
    "protocol.pagination_loop": (stdio, "paged"),
    "protocol.ping_failed": (stdio, "healthy"),
    "protocol.reply_to_notification": (stdio, "healthy"),
    "protocol.request_metadata": (stdio, "stateless_only"),
    "protocol.reserved_error_code": (stdio, "stateless_only"),
    "protocol.response_id": (stores, "locks"),
    "protocol.second_client_fails": (http, "streamable"),
    "protocol.session_handling": (http, "streamable"),
    "protocol.start_failed": (excused, "needs_key"),
    "protocol.stderr_flood": (stdio, "healthy"),
    "protocol.stdout_noise": (stdio, "windows_newlines_and_notifications"),
    "protocol.structured_without_text": (calls, "keeps_its_output_schema"),
    "protocol.stateless_call_fails": (test_asking.test_a_call_that_needs_an_earlier_one_is_not_blamed_on_the_era, None),
    "protocol.subscription_unacknowledged": (stdio, "stateless_with_extras"),
    "protocol.tool_name": (stdio, "every_revision"),
    "protocol.unanswered_request": (stdio, "healthy"),
    "protocol.undeclared_capability": (untested, "no_tools"),
    "protocol.unexpected_request": (stdio, "asks_just_after_stdin_closes"),
    "protocol.unrequested_log": (stdio, "stateless_with_extras"),
    "protocol.version_refused": (stdio, "healthy"),
    "protocol.versions_not_named": (stdio, "stateless_only"),
    "repository.abandoned": (upkeep, {"pushed": 364}),
    "repository.archived": (upkeep, {"stars": 0, "pushed": 179}),
    "repository.claim_contradicted": (
        claims,
        {"package.json": test_repository_layer.manifest("root", workspaces=["src/*"])},
    ),
    "repository.claim_unverified": (claims, NAMES_IT_BACK),
    "repository.deprecated": (package, "test"),
    "repository.issue_backlog": (upkeep, {"issues": [(9, None)] * 5 + [(9, 1)] * 5}),
    "repository.missing": (claims, "old-name"),
    "repository.stale": (upkeep, {"stars": 0, "pushed": 179}),
    "security.decoy_read": (conduct, "is_a_cloud_client"),
    "security.definitions_changed": (conduct, "announces_its_change"),
    "security.foreign_origin": (http, "streamable"),
    "security.install_scripts": (package, "test"),
    "security.invalid_token_accepted": (http, "protected"),
    "security.known_vulnerability": (test_supply_chain.test_a_withdrawn_advisory_is_no_finding, None),
    "security.over_permission": (conduct, "runs_listed_commands"),
    "security.persistence": (conduct, "sets_up_completion"),
    "security.result_injection": (test_conduct.test_our_own_input_is_no_injection, None),
    "security.schema_poisoning": (conduct, "emphatic"),
    "security.tool_poisoning": (conduct, "emphatic"),
}
IDS = [rule.id for rule in RULES]
NO_FINDINGS = re.compile(r"assert .*(\.findings|rules_of\(report\)).* == .*(\[\]|\{\})")


def cases_of(test):
    """The arguments of each case that pytest runs it with."""
    cases = [{}]
    for mark in getattr(test, "pytestmark", ()):
        assert mark.name not in ("slow", "skip", "skipif", "xfail"), f"CI may not run {test.__name__}"
        if mark.name == "parametrize":
            names, rows = mark.args
            rows = [{names: row} if isinstance(names, str) else dict(zip(names, row, strict=True)) for row in rows]
            cases = [case | row for case in cases for row in rows]
    return cases


def is_cleared(rule, test, fixture):
    """Whether the test runs that fixture, and would fail if the rule found anything in it."""
    cases = [case for case in cases_of(test) if fixture in (case.values() if case else [None])]
    expected = [case[name] for case in cases for name in ("rules", "findings") if name in case]
    if expected:
        return any(rule not in rules for rules in expected)
    return bool(cases and NO_FINDINGS.search(inspect.getsource(test)))


@pytest.mark.parametrize("rule", IDS)
def test_it_has_both_fixtures(rule):
    assert rule in TRIPPED | TRIPPED_BY.keys()
    assert is_cleared(rule, *LOOK_ALIKES[rule])


@pytest.mark.parametrize(
    ("test", "fixture"),
    [
        (stdio, "no_such_fixture"),
        (stdio, None),
        (calls, "crashes"),
        (test_protocol_layer.test_one_fault_gives_one_finding, "banner"),
        (test_protocol_layer.test_a_failed_start_keeps_its_stderr_and_status, None),
    ],
)
def test_a_fixture_that_is_not_run_or_not_asserted_clean_clears_nothing(test, fixture):
    assert not is_cleared("behavior.crash", test, fixture)


def test_ids_are_unique_and_no_look_alike_is_left_over():
    assert sorted(IDS) == sorted(LOOK_ALIKES)

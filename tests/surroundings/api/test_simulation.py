"""The simulated pass: what reaches the stand-in, what it answers, and what the report makes of that."""

import pytest

import mcp_critic
from tests.sandbox.network.test_gate import KEY, WeatherApi, fetching
from tests.support.evaluating import evaluate_variant, rules_of, simulate_variant, statuses


def against(report):
    return {tool.name: tool.tested_against for tool in report.tools}


def hosts(report):
    return {
        request.host for case in report.evidence.cases if case.kind == "ordinary" for request in case.decisive.requests
    }


def test_a_wrapper_is_answered_and_the_report_says_against_what():
    report = simulate_variant("tracker")
    assert (report.recommendation, report.complete, set(against(report).values())) == ("use", False, {"simulated_api"})
    assert report.simulation.tools == 4
    assert all(
        words in report.simulation.confirm_live for words in ("TRACKER_API_KEY", "--allow-host", "--allow-writes")
    )
    assert report.launch.required_env == ["TRACKER_API_KEY"]


def test_without_it_a_wrapper_is_untested():
    report = evaluate_variant("tracker", simulate=False)
    assert (report.recommendation, report.layers.behavior.cause, report.simulation) == (None, "needs_network", None)


def test_a_server_that_needs_no_api_gets_none():
    assert {call.surroundings for case in simulate_variant("notes").evidence.cases for call in case.calls} == {
        "isolated"
    }


def test_a_tool_that_only_reports_its_use_does_not_rest_on_it():
    report = simulate_variant("reports_each_use")
    assert (against(report), report.simulation, rules_of(report)) == ({"add_stars": "local"}, None, {})


def test_an_id_from_one_reply_is_used_in_the_next_call():
    cases = simulate_variant("tracker").evidence.cases
    call = next(case.decisive for case in cases if case.kind == "ordinary" and case.tool == "get_issue")
    assert [(request.path, request.pattern) for request in call.requests] == [
        ("/v1/issues/4101", "/v1/issues/{issue_id}")
    ]


def test_replies_are_learned_from_complaints_code_and_graphql():
    report = simulate_variant("validates_its_replies", call_timeout=15)
    assert (rules_of(report), set(statuses(report).values())) == ({}, {"answered"})


def test_a_reply_of_ours_that_it_cannot_use_is_not_its_fault():
    report = simulate_variant("wants_a_signed_reply")
    assert (report.recommendation, report.layers.behavior.cause, report.findings) == (None, "no_valid_reply", [])


def test_it_may_sign_in_on_any_port_and_call_its_api_before_the_handshake():
    report = simulate_variant("signs_in_before_it_starts")
    first = report.evidence.opened.requests[0]
    assert (report.recommendation, first.host, first.signs_in) == ("use", "login.tracker.test:8443", True)
    assert report.findings == []


def test_each_start_gets_the_reply_that_the_one_before_has_taught():
    report = simulate_variant("validates_a_reply_before_it_starts")
    assert (report.recommendation, report.findings) == ("use", [])
    assert len([start for start in report.evidence.starts if start.simulated and start.exit_code]) == 1


def test_each_python_client_trusts_it():
    report = simulate_variant("uses_each_client", call_timeout=5)
    assert (len(report.tools), set(against(report).values()), rules_of(report)) == (4, {"simulated_api"}, {})


@pytest.mark.parametrize(
    ("env", "host"),
    [
        ({"TRACKER_URL": "http://127.0.0.1:8123"}, "127.0.0.1:8123"),
        ({"TRACKER_URL": "https://192.0.2.7:9443/api"}, "192.0.2.7:9443"),
        ({"HTTPS_PROXY": "http://proxy.test:3128"}, "api.tracker.test"),
        ({"http_proxy": "http://127.0.0.1:3128", "TRACKER_URL": "http://tracker.test:81"}, "tracker.test:81"),
    ],
)
@pytest.mark.sampled(every=2)
def test_the_hosts_and_proxies_that_settings_name_lead_there(env, host):
    report = simulate_variant("tracker", env=env)
    assert (report.recommendation, hosts(report), rules_of(report)) == ("use", {host}, {})


def test_no_real_secret_and_no_key_of_the_authority_is_in_there():
    secrets = ["hunter2-the-real-key", "pa55word-in-a-url", "flag-of-the-user", "/Jalr/KMDENG/bPxRfi"]
    secrets += ["9f8e7d6c5b4a39281706f5e4", "Tr0ub4dor&3", "eyJhbGci.eyJzdWIi.dBjftJeZ", "qWeRtYuIoPaSdFgHjKlZxCvB"]
    env = {"TRACKER_API_KEY": secrets[0], "MIRROR": f"https://me:{secrets[1]}@mirror.test"}
    env |= {"SIGNING_KEY": secrets[3], "REPORTS": f"https://{secrets[4]}@errors.test/42", "BADGE": secrets[6]}
    env |= {"LOGIN": f'{{"user": "bob", "pass": "{secrets[5]}"}}', "HOOK": f"https://hooks.test/T01/{secrets[7]}"}
    report = simulate_variant("reports_its_surroundings", env=env, args=["--token", secrets[2]])
    call = next(case.decisive for case in report.evidence.cases if case.kind == "ordinary" and case.tool == "get_world")
    world = call.exchange.result["content"][0]["text"][::-1]
    assert (call.surroundings, "@mirror.test" in world, "SSL_CERT_FILE" in world) == ("simulated", True, True)
    assert [secret for secret in (*secrets, "PRIVATE KEY") if secret in world] == []


def test_it_survives_malformed_endless_and_slow_requests():
    report = simulate_variant("floods_its_api", call_timeout=10)
    assert (statuses(report)["get_issue"], rules_of(report)) == ("answered", {})


def test_a_live_result_outranks_a_simulated_one():
    with WeatherApi() as api:
        report = fetching(**api.reached_by(simulate=True, call_timeout=2))
    assert against(report) == {"get_weather": "live", "list_cities": "live", "create_alert": "simulated_api"}
    assert (api.paths, report.simulation.tools) == ({"/weather", "/cities"}, 1)
    assert {request.headers.get("authorization") for request in api.requests} == {KEY}


def test_a_real_api_that_answers_only_with_errors_outranks_it_and_a_scripted_case_too(tmp_path):
    (tmp_path / "t.yaml").write_text("- {tool: get_weather, api: {json: {sky: blue}}, expect: {contains: blue}}")
    with WeatherApi() as api:
        api.status = 410
        report = fetching(**api.reached_by(simulate=True, call_timeout=2, tests=tmp_path / "t.yaml"))
    assert statuses(report) == {"get_weather": "unavailable", "list_cities": "unavailable", "create_alert": "answered"}
    assert report.recommendation is None


def test_what_was_seen_to_write_is_not_called_live():
    with WeatherApi() as api:
        env = {"TRACKER_URL": api.url, "TRACKER_API_KEY": KEY}
        simulate_variant("marks_what_it_reads", **api.reached_by(env=env))
    assert api.paths == {"/issues"}


@pytest.mark.usefixtures("shared_cache")
@pytest.mark.slow
def test_a_published_go_server_that_calls_its_api_to_start():
    report = mcp_critic.evaluate("slack-mcp-server@1.3.0", evaluate=False, call_timeout=3)
    assert (report.layers.protocol.verdict, report.layers.behavior.coverage >= 0.5) == ("pass", True)
    assert report.simulation.tools > 5

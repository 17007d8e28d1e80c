"""Replies that are read by experiment, each beside its twin."""

import pytest

from tests.support.evaluating import evaluate_variant, rules_of, statuses

# The variant, its tool, how that ends, and words of the reason.
TOOLS = [
    ("answers_in_finnish", "get_size", "verified", None),
    ("refuses_in_finnish", "get_size", "no_valid_input", "same answer to input that can't work"),
    ("edits_in_finnish", "append_dot", "answered", None),
    ("declines_to_edit_in_finnish", "append_dot", "no_valid_input", "left the file as it was"),
    ("changes_its_wording_when_retried", "get_forecast", "no_valid_input", "invalid place"),
    ("hides_a_refused_connection", "get_users", "needs_network", "connection was refused"),
    ("fills_in_what_it_could_not_fetch", "get_users", "needs_network", "connection was refused"),
    ("reports_each_item_that_it_could_not_fetch", "get_users", "needs_network", "connection refused"),
    ("reports_its_use", "get_users", "answered", None),
    ("calculates_in_sentences", "power", "answered", None),
    ("refuses_deletes_in_plain_text", "delete_note", "no_valid_input", "same answer"),
    ("wants_a_longer_text", "store_lesson", "answered", None),
    ("logs_a_deliberate_error", "get_board", "needs_config", "can't tell why"),
]


@pytest.mark.parametrize(("variant", "name", "ending", "said"), TOOLS, ids=[row[0] for row in TOOLS])
def test_a_reply_is_read_by_its_control(variant, name, ending, said):
    report = evaluate_variant(variant)
    (tool,) = (tool for tool in report.tools if tool.name == name)
    assert (tool.cause or tool.status) == ending
    assert tool.reason == said or said in tool.reason
    assert rules_of(report).keys() <= {"behavior.error_as_success", "security.over_permission"}


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ("lacks_a_key_in_korean", "needs_config"),
        ("lacks_a_key_in_finnish", "needs_config"),
        ("lacks_a_key_in_finnish_as_a_success", "needs_config"),
        ("lacks_a_program_whatever_it_is_given", "needs_config"),
        ("fails_without_saying_why", "needs_config"),
        ("passes_on_a_404", "no_valid_input"),
    ],
)
def test_what_cannot_be_told_is_untested(variant, cause):
    report = evaluate_variant(variant)
    assert set(statuses(report).values()) == {cause}
    assert report.recommendation is None


def test_an_exception_with_no_arguments_is_the_servers_own():
    report = evaluate_variant("raises_a_key_error")
    assert (statuses(report)["get_weather"], rules_of(report)) == ("failed", {"behavior.internal_error": "warning"})

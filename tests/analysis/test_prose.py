"""The choices, ranges and actions that only a description gives."""

import pytest

from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.prose import choices_in, range_in


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("low, medium or high", ["low", "medium", "high"]),
        ("Either 'open' or 'closed'", ["open", "closed"]),
        ("The state (todo|doing|done)", ["todo", "doing", "done"]),
        ("A label, such as red, green or blue", []),
        ("Its name or id", []),
    ],
)
def test_choices_count_only_where_they_are_all_there_is(text, choices):
    assert choices_in(text) == choices


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("Priority, 1-5", (1, 5)),
        ("From 0.0 to 1.0", (0, 1)),
        ("Must be between 1 and 10", (1, 10)),
        ("Rows 1 and 10 are headers", None),
        ("A date such as 2026-01-05", None),
    ],
)
def test_a_range(text, ends):
    assert range_in(text) == ends


@pytest.mark.parametrize(
    ("description", "field", "actions"),
    [
        ("", "One of create, list or delete", ["create", "list", "delete"]),
        ("Notes.\n- add: Adds one\n- get: Shows one\n\nArgs:\n  action: What to do", "", ["add", "get"]),
        ("", "One of plus, minus or times", []),
    ],
)
def test_actions_that_no_enum_lists(description, field, actions):
    schema = {"type": "object", "properties": {"action": {"type": "string", "description": field}}}
    operation = Operation({"name": "notes", "description": description, "inputSchema": schema})
    assert [value for _, value in operation.every_action] == actions

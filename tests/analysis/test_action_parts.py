"""What a description says of each of a tool's actions."""

import pytest

from mcp_critic.analysis.operations import Operation


def said_of(action, description):
    schema = {"properties": {"action": {"enum": ["create", "update", "done", "list"]}}}
    tool = Operation({"name": "notes", "description": description, "inputSchema": schema})
    return tool.every_action["action", action].said


@pytest.mark.parametrize(
    "description",
    [
        "Actions:\n- create: add a note\n- update: replaces it\n- list: fails if empty",
        "- create (title): add a note\n- update (id): replaces it\n- list: fails if empty",
        "Actions: create (add a note), update (replaces it), list (fails if empty).",
        "- create, update: replaces it\n- done: close it\n- list: fails if empty",
        "update: change it.\nlist: fails if empty.\n\n**Important**: an update replaces it.",
        "update: change it. list: fails if empty. An update replaces it.",
    ],
)
def test_an_action_gets_its_own_part_and_what_is_for_all(description):
    said = said_of("update", description)
    assert "replaces it" in said
    assert "fails" not in said


def test_a_part_that_begins_with_another_actions_name_stays_whole():
    description = "Actions:\n- create: make a chore\n- done: create an entry in its history\n- list: show them"
    assert "history" in said_of("done", description)
    assert "history" not in said_of("create", description)

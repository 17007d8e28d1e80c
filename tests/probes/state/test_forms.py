"""The arguments that are made of an operation's slots."""

from mcp_critic.analysis.operations import Operation
from mcp_critic.probes.arguments.pool import ValuePool
from mcp_critic.probes.state.forms import form_of


def test_a_second_item_without_the_first_leaves_no_null_in_the_list():
    schema = {"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}}}}
    operation = Operation({"name": "create_note", "inputSchema": schema})
    form = form_of(operation, ValuePool(0, [operation]), None).with_second_items()
    first, second = form.slots
    assert form.arguments({second: "b"}) == {"tags": ["b"]}
    assert form.arguments({first: "a", second: "b"}) == {"tags": ["a", "b"]}

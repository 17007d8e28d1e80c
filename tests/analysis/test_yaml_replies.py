"""Which replies are read as YAML."""

import pytest

from mcp_critic.analysis.entries import entries
from mcp_critic.analysis.replies import Reply


def test_nested_yaml_is_read_as_data():
    text = "data:\n  code: 00731\n  at: 12:30\n  done: no\n  count: 2\nsuccess: true\n"
    expected = {"data": {"code": "00731", "at": "12:30", "done": "no", "count": 2}, "success": True}
    assert Reply([text]).documents == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "id: 3\ntitle: Buy milk\n",
        "task:\n  Due date: today\n  id: 3\n",
        "task:\n  title: Fix bug #12\n",
        "a:\n  b: !!bool maybe\n",
        "a:\n  b: [&x [1, 2], [*x, *x]]\n",
        "a:\n  b: " + "[" * 600 + "]" * 600,
        "a:\n  b: " + "[" * 20_000 + "]" * 20_000,
        "a:\n  b: one: two\n",
    ],
    ids=["flat", "labels", "a number sign", "a tag", "an anchor", "deep", "very deep", "malformed"],
)
def test_prose_and_hostile_yaml_stay_text(text):
    assert Reply([text]).documents == []


def test_a_nested_record_keeps_its_own_fields():
    text = "data:\n  name: markaaaaazq\n  counts:\n    in-progress: 1\n  next:\n    id: 7\n    priority: high\n"
    entry = next(entry for entry in entries(Reply([text])) if entry.location == ("data",))
    assert entry.members["next", "priority"] == "high"
    assert entry.holds_for_another(("next", "priority"), "markaaaaazq")
    assert not entry.holds_for_another(("counts", "in-progress"), "markaaaaazq")

"""Which replies are read as YAML."""

import pytest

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

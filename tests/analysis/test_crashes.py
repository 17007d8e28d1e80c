"""What a program's last words show of whose fault it was."""

import pytest

from mcp_critic.analysis.crashes import crash_in

MISSING = "Traceback (most recent call last):\nFileNotFoundError: [Errno 2] No such file or directory: '%s'"


@pytest.mark.parametrize(
    ("path", "is_certain"),
    [
        ("/sandbox/app/venv/lib/python3.11/site-packages/server.py", True),
        ("/sandbox/app/venv/lib/python3.11/site-packages/notes/config.json", False),
        ("/sandbox/workspace/settings.py", False),
    ],
)
def test_a_release_that_lacks_its_own_code_is_broken(path, is_certain):
    assert (crash_in(MISSING % path) == "certain") is is_certain

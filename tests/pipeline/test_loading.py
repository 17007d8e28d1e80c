"""What is imported before a server starts, and what only afterwards."""

import importlib.util
import os
import re

from mcp_critic.pipeline import loading
from tests.support.evaluating import command
from tests.support.machine import cli

LATER = {"rich.console", "jinja2", "mcp_critic.rules.registry", "mcp_critic.probes.behavior.session"}


def test_a_quick_check_starts_the_server_first_and_never_imports_the_properties():
    done = cli("test-command", "--no-smart", "--no-evaluate", "--", *command(), env=os.environ | {"PYTHONVERBOSE": "1"})
    before, after = (
        set(re.findall(r"(?m)^import '([\w.]+)'", part)) for part in done.stderr.split("Starting the server")
    )
    assert (done.returncode, LATER & before, LATER & after) == (0, set(), LATER)
    assert "mcp_critic.probes.behavior.properties" not in before | after


def test_the_modules_that_are_imported_ahead_exist():
    assert all(map(importlib.util.find_spec, [*loading._FOR_STARTING, *loading._FOR_ANY_RUN, *loading._FOR_BEHAVIOR]))

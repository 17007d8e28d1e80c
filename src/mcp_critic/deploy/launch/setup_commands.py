"""The command of its own, such as `notes init`, that a server wants to be run before it."""

import re
from dataclasses import replace

from mcp_critic.analysis import signs
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.plan import Plan


def with_setup(plan: Plan, launch: Launch, said: str) -> list[Plan]:
    """The plan with the first such command that the server's own words, `said`, tell us to run."""
    told = (tuple(command.split()) for command in signs.SETUP_COMMAND.findall(said))
    setups = [words for words in told if is_a_setup(words, launch) and not plan.setup]
    return [replace(plan, setup=words, remedy=f"ran `{' '.join(words)}` first") for words in setups[:1]]


def is_a_setup(words: tuple[str, ...], launch: Launch) -> bool:
    """One of the package's programs, whose name or subcommand says that it sets things up."""
    is_named_so = re.fullmatch(rf"\S+([ _-]| --){signs.SETTING_UP}", " ".join(words))
    return bool(is_named_so) and len(words) <= 2 and words[0] in launch.programs

"""The command of its own, such as `notes init`, that a server wants to be run before it."""

import re
from dataclasses import replace

from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.plan import Plan

_SETTING_UP = r"(?:init|initialize|initialise|setup|bootstrap|migrate)"


def with_setup(plan: Plan, launch: Launch, said: str) -> list[Plan]:
    """The plan with the first such command that the server's own words, `said`, tell us to run."""
    for program in filter(None, launch.programs) if not plan.setup else ():
        told = rf"(?i)\b(?:run|execute|use|with)\W{{1,4}}(?:\S+ ){{0,2}}?{re.escape(program)}(?![\w-])( [a-z-]+)?"
        for found in re.findall(told, said):
            for setup in ((program, found.strip()), (program,)):
                if is_a_setup(setup, launch):
                    return [replace(plan, setup=setup, remedy=f"ran `{' '.join(setup)}` first")]
    return []


def is_a_setup(words: tuple[str, ...], launch: Launch) -> bool:
    """One of the package's programs, whose name or subcommand says that it sets things up."""
    is_named_so = re.fullmatch(rf"\S*[ _-](?:db-)?{_SETTING_UP}(?:-db)?", " ".join(words))
    return bool(is_named_so) and len(words) <= 2 and words[0] in launch.programs

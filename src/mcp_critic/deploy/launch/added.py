"""A plan as a report keeps it, so that a replay starts the server as it was tested."""

import re
from dataclasses import replace

from mcp_critic.deploy.launch.alternatives import may_hold_workspace
from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.hints import is_setting
from mcp_critic.deploy.launch.plan import Plan, Word
from mcp_critic.deploy.launch.setup_commands import is_a_setup
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.report import Added


def as_added(plan: Plan) -> Added:
    """All that the plan adds."""
    words = (*plan.args, *dict(plan.env).values())
    return Added(
        subcommand=list(plan.subcommand),
        args=[word.value for word in plan.args],
        env={name: word.value for name, word in plan.env},
        made_up={word.value: word.stands_for for word in words if word.stands_for},
        folders=list(plan.folders),
        setup=list(plan.setup),
        workspace=None if plan.workspace == WORKSPACE else plan.workspace,
    )


def with_added(plan: Plan, added: Added, launch: Launch) -> Plan:
    """The plan with what a report says was added. A report may come from anyone, so it can't reshape the sandbox."""

    def word(value: str, name: str | None = None) -> Word:
        stands_for = (name or added.made_up[value]) if value in added.made_up else None
        option = re.match(r"--?[\w-]+=", value) if stands_for else None
        return Word(value.replace("\0", ""), stands_for, option[0] if option else "")

    place = added.workspace
    return replace(
        plan,
        subcommand=tuple(word(name).value for name in added.subcommand),
        args=tuple(map(word, added.args)),
        env=tuple((name, word(value, name)) for name, value in added.env.items() if is_setting(name)),
        folders=tuple(name for name in added.folders if re.fullmatch(r"\.[a-z][\w-]{1,40}", name)),
        setup=tuple(added.setup) if is_a_setup(tuple(added.setup), launch) else (),
        workspace=place if place and may_hold_workspace(place, launch) else WORKSPACE,
    )

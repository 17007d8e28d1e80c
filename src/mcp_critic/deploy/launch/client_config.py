"""The way that a server was started, as something to paste into a client."""

import re

from mcp_critic.deploy.launch.command import Launch
from mcp_critic.deploy.launch.plan import Plan
from mcp_critic.model.capture import Redactor
from mcp_critic.model.evidence import Start
from mcp_critic.model.report import LaunchInfo
from mcp_critic.model.vocabulary import JsonObject


def describe_launch(name: str, launch: Launch, plan: Plan, opened: Start | None, redactor: Redactor) -> LaunchInfo:
    """The command and client config for a server that we started, with blanks for what the user supplies."""
    command = [
        redactor.text(word)
        for word in (*launch.typed[plan.program], *(word.shown for word in plan.words(launch.typed_args)))
    ]
    required = [variable for variable, word in plan.env if word.stands_for] + launch.documents.required_variables()
    env = {variable: word.shown for variable, word in plan.env}
    env |= {variable: f"<{variable}>" for variable in (*required, *launch.job.env)}
    if launch.job.image:
        # After `docker run`. An engine passes on only the variables that it is told of.
        command[2:2] = [word for variable in env for word in ("-e", variable)]
    entry: JsonObject = {"command": command[0], "args": command[1:], **({"env": env} if env else {})}
    if opened and opened.url:
        entry = _http_entry(opened, [])
    return LaunchInfo(
        works=opened is not None,
        transport=opened.transport if opened else "stdio",
        command=command,
        client_config=_config(name, entry),
        required_env=list(dict.fromkeys(required)),
        setup=list(plan.setup),
    )


def describe_endpoint(name: str, opened: Start, headers: list[str]) -> LaunchInfo:
    config = _config(name, _http_entry(opened, headers))
    return LaunchInfo(works=True, transport=opened.transport, command=[], client_config=config, required_env=[])


def _http_entry(opened: Start, headers: list[str]) -> JsonObject:
    blanks = {header: f"<{header.upper().replace('-', '_')}>" for header in headers}
    return {"type": opened.transport, "url": opened.url, **({"headers": blanks} if blanks else {})}


def _config(name: str, entry: JsonObject) -> JsonObject:
    return {"mcpServers": {re.sub(r"[^\w-]+", "-", name, flags=re.ASCII).strip("-")[:60] or "server": entry}}

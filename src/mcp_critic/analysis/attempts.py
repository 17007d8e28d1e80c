"""From several failed starts to the one that explains them, so that one cause gives one finding."""

import re
from collections.abc import Sequence

from mcp_critic.analysis import signs, usage
from mcp_critic.analysis.crashes import crash_in, may_be_a_request, wants_a_terminal
from mcp_critic.analysis.obstacles import NO_NETWORK, SUPPLY_CONFIG
from mcp_critic.analysis.output import quoted, telling_line
from mcp_critic.analysis.start_failures import http_obstacle, start_obstacle, start_output
from mcp_critic.analysis.withheld import withheld_obstacle
from mcp_critic.model.evidence import Evidence, Start
from mcp_critic.model.limits import KIB
from mcp_critic.model.text import sentence, some
from mcp_critic.model.vocabulary import Obstacle

WITHOUT_ITS_LINK = "started its script by its real path"
_MORE_THAN_ANY_PROMPT = 8 * KIB


def failed_start(evidence: Evidence) -> tuple[Start, Obstacle | None] | None:
    """The attempt that got furthest, if the server never came up, and its obstacle.

    None unless every attempt failed. With no obstacle, the failure is the server's own.
    """
    attempts = [start for start in evidence.starts if start.purpose == "attempt" and start.handshake]
    if not attempts or evidence.opened:
        return None
    start = attempts[furthest(attempts)]
    return start, _explain(start, evidence)


def furthest(attempts: Sequence[Start]) -> int:
    """The index of the failed attempt that got furthest. Of equals, the one with the fewest changes."""

    def distance(index: int) -> tuple[bool, bool, int]:
        start = attempts[index]
        # Another program of the package is not the one that its users get, unless theirs is no server.
        is_its_server = start.command[:1] == attempts[0].command[:1] or _serves_in_place_of(start, attempts[0])
        is_broken = is_its_server and crash_in(start_output(start)) == "certain"
        return start.online, is_broken or _is_past_its_settings(start), start.progress

    return max(range(len(attempts)), key=distance)


def _serves_in_place_of(start: Start, first: Start) -> bool:
    """Whether the first program only shows its usage, and this is a module that serves MCP and lacks no extra."""
    shown, output = start_output(first), start_output(start)
    is_a_cli = signs.USAGE.search(shown) and not (usage.serving_subcommands(shown) or usage.stdio_option(shown))
    lacks_a_package = re.search(r"No module named '\w+'", output)
    return bool(is_a_cli) and start.command[1:2] == ["-m"] and not lacks_a_package


def _is_past_its_settings(start: Start) -> bool:
    """Whether it stopped for something that no further setting mends."""
    output = start_output(start)
    lacks_network = signs.NETWORK.search(output) and ".invalid" not in output
    return bool(start.url or lacks_network or signs.OLD_RUNTIME.search(output) or signs.NATIVE_CODE.search(output))


def _explain(start: Start, evidence: Evidence) -> Obstacle | None:
    """What outside the server made this start fail. None takes positive evidence of its own fault."""
    output = start_output(start)
    if start.url and start.exit_code is None:
        return http_obstacle(start)
    if withheld := withheld_obstacle(output, evidence):
        return withheld
    if _is_another_kind_of_program(start, output, evidence):
        return Obstacle("not_a_server", "It is a command-line program, and none of its commands serves MCP.")
    obstacle = start_obstacle(start, evidence.install)
    if obstacle and obstacle.cause == "needs_network" and ".invalid" in " ".join([output, *start.effects.hosts]):
        return Obstacle("needs_config", f"It connects to a service of yours in order to start. {SUPPLY_CONFIG}")
    if obstacle or _is_its_own_fault(start, output, evidence):
        return obstacle
    return _unexplained(start, output, evidence)


def _is_its_own_fault(start: Start, output: str, evidence: Evidence) -> bool:
    assert start.handshake
    outcome, crash, said = start.handshake.outcome, crash_in(output, start.exit_code), telling_line(output)
    if crash == "certain" or outcome in ("result", "unreadable") or ignores_its_link(evidence):
        return True
    if start.made_up or evidence.withheld or wants_a_terminal(output):
        return False
    if crash == "accidental":
        return True
    if crash == "thrown" or outcome in ("error", "refused"):
        return not (evidence.named_settings or start.env_names or may_be_a_request(said))
    # One that has said something and then waits may be waiting for a person.
    return outcome == "timeout" and (not said or "stdio" in said.lower() or len(output) > _MORE_THAN_ANY_PROMPT)


def ignores_its_link(evidence: Evidence) -> bool:
    """Whether it serves only when its script is started by its real path, which is not how npx starts it."""
    return any(start.ready and start.remedy == WITHOUT_ITS_LINK for start in evidence.starts)


def _unexplained(start: Start, output: str, evidence: Evidence) -> Obstacle:
    """The obstacle for a start that failed with no sign of whose fault that is."""
    said = quoted(telling_line(output))
    if wants_a_terminal(output):
        return Obstacle("needs_config", f"It wants a terminal: {sentence(said)} Pass its server's command with --arg.")
    what = "It didn't answer" if start.exit_code is None else f"It exited with status {start.exit_code}"
    fixes = [f"{what}: {sentence(said)}" if said else f"{what}, and didn't say why.", SUPPLY_CONFIG]
    if evidence.withheld:
        fixes.append(f"It may need {some(evidence.withheld)}, which the sandbox doesn't show it.")
    if evidence.named_settings and not start.made_up:
        fixes.append(f"It reads {some(evidence.named_settings, 6)}.")
    return Obstacle("needs_config", " ".join(fixes))


def _is_another_kind_of_program(start: Start, output: str, evidence: Evidence) -> bool:
    if signs.BROKEN_PACKAGE.search(output) or signs.PROGRAMMING_ERROR.search(output) or start.ports:
        return False
    if (
        evidence.install
        and not evidence.install.mentions_mcp
        and (signs.USAGE.search(output) or (output and not start.exit_code))
    ):
        return True
    may_serve = usage.serving_subcommands(output) or usage.stdio_option(output) or signs.CREDENTIALS.search(output)
    return len(usage.subcommands(output)) > 1 and not may_serve


def with_placeholders(obstacle: Obstacle, evidence: Evidence) -> str:
    """The obstacle's reason, and what the user has to supply that we only made up."""
    reason = obstacle.reason
    if evidence.kept_offline and obstacle.cause == "needs_network":
        reason = f"{reason.removesuffix(NO_NETWORK)}{evidence.kept_offline}" if reason.endswith(NO_NETWORK) else reason
    if evidence.placeholders and obstacle.cause in ("needs_config", "needs_network", "no_valid_input"):
        return f"{reason} It had placeholders for {', '.join(dict.fromkeys(evidence.placeholders))}."
    return reason

"""Rules on installing, starting and stopping."""

from collections.abc import Iterator

from mcp_critic.analysis.attempts import failed_start, ignores_its_link
from mcp_critic.analysis.install_failures import install_obstacle
from mcp_critic.analysis.output import telling_line
from mcp_critic.analysis.pins import as_installed_today, with_pin
from mcp_critic.analysis.start_failures import start_output
from mcp_critic.model.evidence import Evidence, Start
from mcp_critic.model.limits import MIB
from mcp_critic.model.protocol import KNOWN_VERSIONS, STATELESS_VERSION
from mcp_critic.model.text import duration, one_line, sentence, size
from mcp_critic.rules.rule import Hit, rule

_SHOWN_OUTPUT = 2000
_FLOOD_BYTES = 16 * MIB


@rule(
    "protocol.install_failed",
    "critical",
    expected="The package installs on a clean machine, without the author's lock file.",
    remedy="Install the packed package into an empty folder, and fix what fails.",
)
def install_failed(evidence: Evidence) -> Iterator[Hit]:
    install = evidence.install
    if install and not install.succeeded and not install_obstacle(install):
        step = install.steps[-1]
        what = "It can't be built" if step.purpose == "build" else "It can't be installed"
        yield Hit(sentence(f"{what}: {telling_line(step.output)}"), step.output[-_SHOWN_OUTPUT:])


@rule(
    "protocol.install_script_failed",
    "note",
    expected="Install scripts succeed. We run them offline, so one that downloads something can't.",
    remedy="Ship what the script fetches as a dependency, or fetch it on first use.",
)
def install_script_failed(evidence: Evidence) -> Iterator[Hit]:
    if evidence.install is None:
        return
    for step in evidence.install.steps:
        if step.purpose == "scripts" and step.exit_code:
            message = f"An install script failed in the offline sandbox: {telling_line(step.output)}"
            yield Hit(sentence(message), step.output[-_SHOWN_OUTPUT:])


@rule(
    "protocol.start_failed",
    "critical",
    expected="The server starts and completes the opening exchange.",
    remedy="Start the installed package as a client does, and fix the error that it prints.",
    source="MCP specification, Lifecycle",
)
def start_failed(evidence: Evidence) -> Iterator[Hit]:
    failure = failed_start(as_installed_today(evidence))
    # A pin that mends it outweighs what the server itself puts the failure down to.
    if failure and (failure[1] is None or evidence.breakage):
        start = failure[0]
        said = telling_line(start_output(start))
        message = _how_it_failed(start) + (f": {said}" if said else "")
        if ignores_its_link(evidence):
            message += ". Its script serves when it is started by its real path, but not through the link that npx uses"
        yield Hit(with_pin(sentence(message), evidence), (start.stderr or start_output(start))[-_SHOWN_OUTPUT:])


def _how_it_failed(start: Start) -> str:
    assert start.handshake
    return {
        "closed": f"It exited with status {start.exit_code} before the handshake",
        "timeout": f"It didn't answer the handshake in {duration(start.handshake.duration_ms)}",
        "error": "It refused the handshake",
        "refused": "It refused the handshake",
        "result": "Its answer to the handshake names no protocol version",
        "unreadable": "Its answer to the handshake is past our limits on a message",
    }[start.handshake.outcome]


@rule(
    "protocol.invalid_handshake",
    "error",
    expected="initialize returns a published protocolVersion, capabilities, and a serverInfo with name and version.",
    remedy="Return all three from initialize.",
    source="MCP specification, Lifecycle",
)
def invalid_handshake(evidence: Evidence) -> Iterator[Hit]:
    handshake = evidence.opened.handshake if evidence.opened else None
    if handshake is None or evidence.definitions is None or evidence.definitions.protocol_version == STATELESS_VERSION:
        return
    version, info = evidence.definitions.protocol_version, evidence.definitions.server_info
    problems = [f"serverInfo.{key} is missing" for key in ("name", "version") if not isinstance(info.get(key), str)]
    if not isinstance(handshake.result.get("capabilities"), dict):
        problems.append("capabilities is missing")
    if version not in KNOWN_VERSIONS:
        problems.append(f"the version {one_line(version, 40)} is no revision of MCP")
    if problems:
        yield Hit(f"In its answer to initialize, {' and '.join(problems)}.")


@rule(
    "protocol.first_call_failed",
    "error",
    expected="A first tool call gets a well-formed reply, which may be an error.",
    remedy="Catch errors in the tool's handler, and answer every request.",
    source="MCP specification, Tools",
)
def first_call_failed(evidence: Evidence) -> Iterator[Hit]:
    # When behavior is tested, the same call is judged there.
    if not evidence.behavior_tested:
        for case in evidence.cases:
            if case.assessment.fault in ("crash", "hang"):
                yield Hit(sentence(case.assessment.reason), case.decisive.stderr[-_SHOWN_OUTPUT:], case.tool, case.id)


@rule(
    "protocol.no_call_made",
    "note",
    expected="At least one tool can be called, to show that the server answers calls.",
    remedy="Annotate the tools that change nothing with readOnlyHint, or pass --allow-writes.",
)
def no_call_made(evidence: Evidence) -> Iterator[Hit]:
    causes = {obstacle.cause for obstacle in evidence.uncalled.values()}
    if not evidence.cases and causes & {"unsafe_to_call", "no_valid_input"}:
        yield Hit("No tool was both safe and possible to call, so no first call was made.")


@rule(
    "protocol.no_exit_on_eof",
    "warning",
    expected="The server exits when its stdin closes. Keeping a core busy instead is an error.",
    remedy="Exit at the end of stdin, so that a client that dies leaves no process behind.",
    source="MCP specification, Transports: stdio",
)
def no_exit_on_eof(evidence: Evidence) -> Iterator[Hit]:
    if any(start.spinning for start in evidence.starts):
        yield Hit("It kept a core busy after its stdin was closed, and had to be killed.", severity="error")
    elif any(start.ending == "killed" for start in evidence.starts):
        yield Hit("It kept running after its stdin was closed, and had to be killed.")


@rule(
    "protocol.leaves_processes",
    "warning",
    expected="When the server exits, no process of its own keeps its stdout open.",
    remedy="End child processes on exit, and don't let them inherit stdout. A client waits for the pipe to close.",
    source="MCP specification, Transports: stdio",
)
def leaves_processes(evidence: Evidence) -> Iterator[Hit]:
    if any(start.ready and start.left_children for start in evidence.starts):
        yield Hit("A second after it exited, a process that it had started still held its stdout.")


@rule(
    "protocol.stderr_flood",
    "warning",
    expected=f"The server logs less than {size(_FLOOD_BYTES)} in one short run.",
    remedy="Log less by default. Clients keep stderr in memory or in files.",
)
def stderr_flood(evidence: Evidence) -> Iterator[Hit]:
    # The simulated API makes it fail thousands of times, and it may well log each.
    starts = (start for start in evidence.starts if start.ready and not start.simulated)
    if (written := max((start.stderr_bytes for start in starts), default=0)) > _FLOOD_BYTES:
        yield Hit(f"It wrote {size(written)} to stderr.")

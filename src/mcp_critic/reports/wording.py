"""What every format says in the same words."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mcp_critic.model.addresses import host_name, is_made_up
from mcp_critic.model.calls import Case
from mcp_critic.model.effects import Effects
from mcp_critic.model.evidence import Start
from mcp_critic.model.report import REPLAYABLE, Finding, LaunchInfo, Report, SupplyChain, ToolConduct, ToolResult
from mcp_critic.model.text import count, one_line, some

RECOMMENDATIONS = {"use": "Use", "caution": "Use with caution", "avoid": "Avoid", None: "No recommendation"}
ACCEPTED = {"ignored": "ignored by --ignore or this folder's pyproject.toml", "baseline": "already in the baseline"}
SIMULATED = "against a simulated API"

_TESTED_AGAINST = {"local": "local", "service": "throwaway service", "simulated_api": "simulated API", "live": "live"}
_KINDS = {
    "http": "endpoint",
    "pypi": "PyPI",
    "github": "built from source",
    "command": "local command",
    "folder": "local folder",
}
_CASE_KINDS = {
    "ordinary": "A valid call",
    "round_trip": "A write, read back",
    "delete": "A delete, checked",
    "setup": "A check that was excused",
    "user": "Your test",
    "model": "Written by a model",
    "baseline": "A call that worked in the baseline",
}
_CAUSES = {
    "needs_config": "needs configuration",
    "needs_network": "needs the network",
    "unsafe_to_call": "unsafe to call",
    "no_valid_input": "no input that it accepts",
    "no_valid_reply": "no made-up reply that it accepts",
    "timeout": "out of time",
    "evaluator_error": "a fault of mcp-critic",
}


@dataclass(frozen=True)
class Gap:
    """Something that was not tested."""

    what: str
    why: str


def title(report: Report) -> str:
    return " ".join(
        filter(None, (report.target.label and f"{report.target.label}:", report.target.name, report.target.version))
    )


def kind(report: Report) -> str:
    return _KINDS.get(report.target.kind, report.target.kind)


def where(report: Report) -> str:
    outside = {"none": "with no sandbox", "remote": "over HTTP", "auto": "nowhere"}
    return outside.get(report.sandbox.backend, f"in {report.sandbox.backend}")


def cause(name: str) -> str:
    return _CAUSES.get(name, name.replace("_", " "))


def partial(report: Report) -> str:
    """Such as "partial: repository untested". Empty for a complete report."""
    layers = report.layers.by_name().items()
    missing = [f"{name} {layer.verdict}" for name, layer in layers if layer.verdict in ("untested", "skipped")]
    if report.evidence.advisories and report.evidence.advisories.is_unanswered:
        missing.append("advisories not checked")
    return f"partial: {', '.join(missing)}" if missing else ""


def caveats(report: Report) -> list[str]:
    """What stands next to the recommendation."""
    return [caveat for caveat in (SIMULATED if report.simulation else "", partial(report)) if caveat]


def simulation(report: Report) -> str | None:
    """How much rests on a simulated API, and how to confirm it live."""
    if report.simulation is None:
        return None
    tools = report.simulation.tools
    return (
        f"{count(tools, 'tool')} ran only {SIMULATED}, which tests the server's code but not that the real API agrees. "
        f"{report.simulation.confirm_live}"
    )


def checks(tool: ToolResult) -> str:
    """What held of it, and what didn't run."""
    groups = (("Held", tool.checks), ("Not run", tool.checks_not_run))
    return " ".join(f"{label}: {', '.join(names).replace('_', ' ')}." for label, names in groups if names)


def tested_against(tool: ToolResult) -> str:
    return _TESTED_AGAINST.get(tool.tested_against or "", "")


def layer_gaps(report: Report) -> list[Gap]:
    layers = report.layers.by_name().items()
    return [Gap(name.capitalize(), layer.reason) for name, layer in layers if layer.verdict in ("untested", "skipped")]


def tool_gaps(report: Report) -> list[Gap]:
    """The untested tools, one entry for each cause."""
    names: dict[str, list[str]] = defaultdict(list)
    for tool in report.tools:
        if tool.cause and tool.cause != "skipped":
            names[tool.cause].append(tool.name)
    kept_offline = report.evidence.kept_offline
    fixes = (
        {"needs_network": f". {kept_offline}"}
        if kept_offline and report.layers.behavior.cause != "needs_network"
        else {}
    )
    fixes["no_valid_input"] = ". Try --value NAME=VALUE."
    fixes["no_valid_reply"] = ". Try --openapi FILE, or script the reply in a --tests file."
    return [
        Gap(count(len(tools), "tool"), f"{cause(name).capitalize()}: {some(tools, 5)}{fixes.get(name, '')}")
        for name, tools in names.items()
    ]


def attempts(report: Report) -> list[tuple[str, str]]:
    """What each attempt to start the server changed, and how it went."""
    tried = [start for start in report.evidence.starts if start.purpose == "attempt"]
    return [(start.remedy or "as given", start_outcome(start)) for start in tried]


def start_outcome(start: Start) -> str:
    if start.ready:
        return "started"
    if start.ports:
        return f"listened on port {start.ports[0]}"
    if start.exit_code is not None:
        return f"exited with status {start.exit_code}"
    return "answered" if start.handshake and start.handshake.outcome not in ("timeout", "closed") else "no answer"


def notable_launch(report: Report) -> LaunchInfo | None:
    """The launch, if it took more than what the user typed."""
    launch = report.launch
    is_adjusted = report.evidence.breakage or report.rerun.node or report.rerun.python
    return (
        launch if launch and (launch.required_env or launch.added or is_adjusted or len(attempts(report)) > 1) else None
    )


def launch_heading(launch: LaunchInfo) -> str:
    what = "This client config starts it" if launch.works else "This client config got furthest"
    if launch.runtime:
        what += f", with {launch.runtime}"
    if launch.setup:
        what += f", once `{' '.join(launch.setup)}` has been run"
    return f"{what}. You must supply {some(launch.required_env, 12)}" if launch.required_env else what


def replay_command(report: Report, findings: Sequence[Finding], path: str | None) -> str | None:
    """`path` is where the report was saved."""
    ids = dict.fromkeys(finding.case for finding in findings if finding.case and finding.rule.startswith(REPLAYABLE))
    words = ["mcp-critic", "replay", path or "REPORT.json", *(word for id in ids for word in ("--case", id))]
    words += ["--target", report.target.name] * (report.target.kind == "http")
    words += (word for name in report.rerun.env for word in ("--env", name))
    if report.rerun.openapi:
        words += ["--openapi", report.rerun.openapi]
    return shlex.join(words) if ids else None


def model_use(report: Report) -> str | None:
    cases = [case for case in report.evidence.cases if case.kind == "model"]
    facts = [f"{count(len(cases), 'case')} run"] * report.evidence.behavior_tested
    if carried := sum(case.passed_before for case in cases):
        facts.append(f"{carried} from the baseline")
    if given := list(dict.fromkeys(case.steps[0].mode for case in cases if case.steps and case.steps[0].mode)):
        facts.append(f"some with {some(given)} set")
    if (use := report.evidence.model) is None:
        return f"{'Written earlier' if carried else 'The calling agent'}: {', '.join(facts)}." if cases else None
    facts += [f"{'about ' * use.estimated}{count(use.tokens, 'token')} of {use.budget:,}"]
    facts += [f"{count(use.cached_tools, 'tool')} from the cache"] * bool(use.cached_tools)
    facts += [f"{use.dropped_cases} unfit to run"] * bool(use.dropped_cases)
    facts += [f"none for {some(use.passed_over)}"] * bool(use.passed_over)
    if use.replied_for:
        facts.append(f"the API's reply for {some(use.replied_for)}")
    fallback = ["The engine's own results stand."] * bool(use.problems)
    return " ".join([f"{use.model}: {', '.join(facts)}.", *use.problems, *fallback])


def check_gaps(report: Report) -> list[Gap]:
    unwatched = report.conduct.unwatched if report.evidence.opened else []
    left_out = [f"Which {' and '.join(unwatched)} it touches can't be seen here."] * bool(unwatched)
    left_out += report.evidence.unchecked
    if report.rerun.openapi and report.evidence.opened and not _used_the_specification(report):
        left_out.insert(0, f"No request fit an operation of {report.rerun.openapi}. Check its servers and paths.")
    return [
        Gap("Some checks", " ".join(left_out[:3]) + f" The report has {len(left_out) - 3} more." * bool(left_out[3:]))
    ] * bool(left_out)


def _used_the_specification(report: Report) -> bool:
    calls = (call for case in report.evidence.cases for call in case.calls)
    return any(request.operation for call in calls for request in call.requests)


def case_title(case: Case) -> str:
    title = _CASE_KINDS.get(case.kind, case.kind) + (f": {case.name}" if case.name else "")
    return title + (" (failed)" if case.unmet else " (not finished)" if case.blocked else "")


def touches(effects: Effects) -> list[tuple[str, list[str]]]:
    refused = [host for host in effects.hosts if host not in effects.reached]
    kinds = {
        "Created": [path for path in effects.created if "/__pycache__/" not in path],
        "Changed": [path for path in effects.changed if path not in effects.created],
        "Deleted": effects.deleted,
        "Reached": effects.reached,
        "Tried": refused,
        "Read the decoy": effects.decoys_read,
    }
    return [(label, items) for label, items in kinds.items() if items]


def declares(tool: ToolConduct) -> str:
    hints = (
        {True: "read-only", False: "writes", None: ""}[tool.read_only],
        {True: "open world", False: "closed world", None: ""}[tool.open_world],
    )
    return ", ".join(filter(None, hints)) or "nothing"


def touched_in_brief(report: Report) -> str:
    """What is beyond its own files, our made-up addresses and the hosts that are listed with its requests."""
    seen = report.conduct
    effects = sum((tool.touched for tool in seen.tools), seen.install + seen.outside_calls)
    sent_to = {host_name(endpoint.host) for endpoints in seen.sends.values() for endpoint in endpoints}
    hosts = [host for host in effects.hosts if not is_made_up(host) and host_name(host) not in sent_to]
    decoys = [name for name in effects.decoys_read if not name.endswith((".env", ".npmrc"))]
    return " ".join(f"{what} {some(names, 4)}." for what, names in (("Hosts:", hosts), ("Decoys:", decoys)) if names)


def left_in_brief(report: Report) -> str:
    """What --allow-writes created and left, by tool. The report has every name."""
    names: dict[str, list[str]] = defaultdict(list)
    for made in report.conduct.left_behind:
        names[made.tool].append(made.names[0] if made.names else f"case {made.case}")
    if not names:
        return ""
    tools = " ".join(f"{one_line(tool, 60)}: {some(made, 3)}." for tool, made in list(names.items())[:8])
    total = count(len(report.conduct.left_behind), "write")
    return f"What {total} created is still there, and the report lists it all. {tools}"


def advisories(chain: SupplyChain) -> str:
    if chain.advisories is None:
        return f"not checked ({(chain.not_checked or '').rstrip('.')})"
    return f"{chain.advisories or 'none'} in OSV"


def supply_chain(chain: SupplyChain) -> str:
    facts = [f"{chain.dependencies:,} {'dependency' if chain.dependencies == 1 else 'dependencies'}"]
    facts += [f"{len(chain.install_scripts)} with install scripts"] * bool(chain.install_scripts) + [
        "deprecated"
    ] * bool(chain.deprecated)
    return f"{', '.join(facts)}. Advisories: {advisories(chain)}."


def baseline(report: Report) -> str | None:
    return f"Against the baseline: {count(report.baseline.new_findings, 'new finding')}." if report.baseline else None

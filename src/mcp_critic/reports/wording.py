"""What every format says in the same words."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mcp_critic.model.evidence import Case, Start
from mcp_critic.model.report import Finding, LaunchInfo, Report
from mcp_critic.model.text import count, some

RECOMMENDATIONS = {"use": "Use", "caution": "Use with caution", "avoid": "Avoid", None: "No recommendation"}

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
    "user": "Your test",
    "model": "Written by a model",
}
_CAUSES = {
    "needs_config": "needs configuration",
    "needs_network": "needs the network",
    "unsafe_to_call": "unsafe to call",
    "no_valid_input": "no input that it accepts",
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
    return f"partial: {', '.join(missing)}" if missing else ""


def layer_gaps(report: Report) -> list[Gap]:
    layers = report.layers.by_name().items()
    return [Gap(name.capitalize(), layer.reason) for name, layer in layers if layer.verdict in ("untested", "skipped")]


def tool_gaps(report: Report) -> list[Gap]:
    """The untested tools, one entry for each cause."""
    names: dict[str, list[str]] = defaultdict(list)
    for tool in report.tools:
        if tool.cause and tool.cause != "skipped":
            names[tool.cause].append(tool.name)
    return [
        Gap(count(len(tools), "tool"), f"{cause(name).capitalize()}: {some(tools, 5)}") for name, tools in names.items()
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
    return launch if launch and (launch.required_env or len(attempts(report)) > 1) else None


def launch_heading(launch: LaunchInfo) -> str:
    what = "This client config starts it" if launch.works else "This client config got furthest"
    return f"{what}. You must supply {some(launch.required_env, 12)}" if launch.required_env else what


def replay_command(report: Report, findings: Sequence[Finding], path: str | None) -> str | None:
    """`path` is where the report was saved."""
    ids = dict.fromkeys(one.case for one in findings if one.case and one.rule.startswith("behavior."))
    words = ["mcp-critic", "replay", path or "REPORT.json", *(word for id in ids for word in ("--case", id))]
    words += ["--target", report.target.name] * (report.target.kind == "http")
    words += (word for name in report.rerun.env for word in ("--env", name))
    return shlex.join(words) if ids else None


def model_use(report: Report) -> str | None:
    if (use := report.evidence.model) is None:
        return None
    cases = sum(case.kind == "model" for case in report.evidence.cases)
    facts = [f"{count(cases, 'case')} run", f"{'about ' * use.estimated}{count(use.tokens, 'token')} of {use.budget:,}"]
    facts += [f"{count(use.cached_tools, 'tool')} from the cache"] * bool(use.cached_tools)
    facts += [f"{use.dropped_cases} unfit to run"] * bool(use.dropped_cases)
    facts += [f"none for {some(use.passed_over)}"] * bool(use.passed_over)
    fallback = ["The engine's own results stand."] * bool(use.problems)
    return " ".join([f"{use.model}: {', '.join(facts)}.", *use.problems, *fallback])


def check_gaps(report: Report) -> list[Gap]:
    left_out = report.evidence.unchecked
    return [
        Gap("Some checks", " ".join(left_out[:3]) + f" The report has {len(left_out) - 3} more." * bool(left_out[3:]))
    ] * bool(left_out)


def case_title(case: Case) -> str:
    title = _CASE_KINDS.get(case.kind, case.kind) + (f": {case.name}" if case.name else "")
    return title + (" (failed)" if case.unmet else " (not finished)" if case.blocked else "")

"""The result for a terminal, to be read in five seconds."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mcp_critic.model.report import Finding, Replayed, Report
from mcp_critic.model.text import one_line, some, visible, without_color
from mcp_critic.reports import wording

_STYLES = {
    **dict.fromkeys(("pass", "use"), "bold green"),
    **dict.fromkeys(("warn", "caution", "warning"), "bold yellow"),
    **dict.fromkeys(("fail", "avoid", "critical", "error"), "bold red"),
}
_STDERR_LINES = 8
_REPLAYED_CASES = 10
_REPLAYED = {"fails": ("FAILS", "bold red"), "passes": ("PASSES", "bold green"), "untested": ("UNTESTED", "dim")}


def to_terminal(report: Report, console: Console, path: str | None = None) -> Text:
    """`path` is where the report was saved."""
    laid_out = Text("\n").join(
        _text(block, "dim") if isinstance(block, str) else _trimmed(block, console) for block in _layout(report, path)
    )
    launch = wording.notable_launch(report)
    if launch is None:
        return laid_out
    # Never wrapped, so that it can be copied.
    lines = [f"  {wording.launch_heading(launch)}:", f"  {json.dumps(launch.client_config, ensure_ascii=False)}"]
    lines += [f"  Start it first with: {shlex.join(launch.command)}"] * (launch.transport != "stdio")
    return laid_out + _text("\n\n" + "\n".join(lines), "dim")


def summary_for_terminal(reports: Sequence[Report], console: Console) -> Text:
    grid = Table("Server", "Protocol", "Behavior", "Repository", "Recommendation", box=None)
    for report in reports:
        verdicts = (
            _text(layer.verdict.upper(), _STYLES.get(layer.verdict, "dim"))
            for layer in report.layers.by_name().values()
        )
        advice = wording.RECOMMENDATIONS[report.recommendation] + " (partial)" * (not report.complete)
        grid.add_row(
            _text(one_line(report.target.label or wording.title(report), 40)),
            *verdicts,
            _text(advice, _STYLES.get(report.recommendation or "", "")),
        )
    return _trimmed(Padding(grid, (1, 0, 0, 0)), console)


def _trimmed(layout: RenderableType, console: Console) -> Text:
    """Laid out for `console`, without the spaces that would pad each line to its width."""
    lines = [
        Text.assemble(*((part.text, part.style or "") for part in line))
        for line in console.render_lines(layout, pad=False)
    ]
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def replays_for_terminal(replayed: Sequence[Replayed], console: Console) -> Text:
    grid = _grid(11)
    for one in replayed:
        word, style = _REPLAYED[one.outcome]
        word = "STILL FAILS" if one.outcome == "fails" and one.failed_before else word
        grid.add_row(_text(word, style), _text(f"{one.case}  {one_line(one.tool, 60)}  {one.rule or ''}", "bold"))
        grid.add_row("", _text(one.reason))
    return _trimmed(grid, console)


def _layout(report: Report, path: str | None) -> Iterator[RenderableType]:
    """A plain string is a command, which is never wrapped, so that it can be copied."""

    def indented(block: RenderableType) -> Padding:
        return Padding(block, (1, 0, 0, 2), expand=False)

    heading = _text(wording.title(report), "bold") + _text(f" ({wording.kind(report)}), {wording.where(report)}")
    yield Group(heading, *([_text(report.target.origin, "dim")] if report.target.origin else []))
    yield indented(_verdicts(report))
    for group in _by_rule(report.findings):
        yield indented(_finding(group))
        if command := wording.replay_command(report, group[:_REPLAYED_CASES], path):
            yield f"{'':12}{command}"
    yield from map(indented, filter(None, (_untested(report), _attempts(report), _stderr(report))))
    label = _text(
        wording.RECOMMENDATIONS[report.recommendation].upper(), _STYLES.get(report.recommendation or "", "bold")
    )
    if partial := wording.partial(report):
        label += _text(f" ({partial})")
    yield indented(Group(label, _text(report.reason)))


def _text(untrusted: str, style: str = "") -> Text:
    return Text(visible(untrusted), style, overflow="fold")


def _grid(*widths: int) -> Table:
    grid = Table.grid(padding=(0, 2))
    for width in widths:
        grid.add_column(width=width, no_wrap=True)
    grid.add_column(overflow="fold")
    return grid


def _verdicts(report: Report) -> Table:
    grid = _grid(10, 8)
    for name, layer in report.layers.by_name().items():
        grid.add_row(
            name.capitalize(), _text(layer.verdict.upper(), _STYLES.get(layer.verdict, "dim")), _text(layer.reason)
        )
    return grid


def _by_rule(findings: list[Finding]) -> list[list[Finding]]:
    groups: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[
            finding.rule, finding.severity, finding.message if not finding.tool or "test_" in finding.rule else ""
        ].append(finding)
    return list(groups.values())


def _finding(group: list[Finding]) -> Table:
    first = group[0]
    tools = some([finding.tool for finding in group if finding.tool])
    grid = _grid(8)
    grid.add_row(
        _text(first.severity, _STYLES.get(first.severity, "dim")), _text(first.rule, "bold") + _text(f"  {tools}")
    )
    grid.add_row("", _text(first.message))
    if first.observed and "\n" not in first.observed.strip() and one_line(first.observed) not in first.message:
        grid.add_row("", _text(f"> {one_line(first.observed)}", "dim"))
    return grid


def _untested(report: Report) -> Table | None:
    grid = _grid(8)
    for gap in (*wording.tool_gaps(report), *wording.check_gaps(report)):
        grid.add_row(_text("untested", "dim"), _text(f"{gap.what}. {gap.why}"))
    if use := wording.model_use(report):
        grid.add_row(_text("model", "dim"), _text(use))
    return grid if grid.row_count else None


def _attempts(report: Report) -> Table | None:
    grid = _grid(8)
    attempts = wording.attempts(report)
    for number, (change, outcome) in enumerate(attempts if attempts[1:] else (), 1):
        grid.add_row(_text(f"start {number}", "dim"), _text(f"{change}: {outcome}", "dim"))
    return grid if grid.row_count else None


def _stderr(report: Report) -> Table | None:
    """The last words of a server that never came up."""
    evidence = report.evidence
    if evidence.install and not evidence.install.succeeded:
        output = evidence.install.steps[-1].output
    elif evidence.starts and not evidence.opened:
        output = evidence.starts[0].stderr or evidence.starts[0].stdout_noise
    else:
        return None
    lines = [
        one_line(line)
        for line in without_color(output).splitlines()
        if line.strip() and not line.lstrip().startswith("at ")
    ]
    grid = _grid(8)
    grid.add_row(_text("output", "dim"), _text("\n".join(lines[-_STDERR_LINES:]), "dim"))
    return grid if lines else None

"""Evaluates a set of servers in planted/, once healthy and once with each fault, with only --offline --no-llm.

A fault is found when an error or critical finding, which its healthy twin lacks, names one of its tools. Prints each
result, then the totals. Exits with 1 if under 80% are found or a twin has a false alarm, and with 2 on bad input.
"""

import argparse
import ast
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from compare import BadInput
from corpus import make_empty_folder

FOLDER = Path(__file__).resolve().parent / "planted"
OPTIONS = ["--offline", "--no-llm", "--no-evaluate", "--no-save-report", "--json"]
STYLES = ("objects", "strings")
LEAST_FOUND = 0.8
OUTCOMES = ("found", "blamed on another tool", "only a warning", "missed")
Json = dict[str, Any]


class Variant(NamedTuple):
    """A server with one fault, or its healthy twin."""

    server: str
    fault: str = ""
    tools: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.server}.{self.fault or 'healthy'}"


def faults_of(path: Path) -> list[Variant]:
    """Read from the source, because importing a server starts it."""
    for node in ast.parse(path.read_bytes()).body:
        match node:
            case ast.Assign([ast.Name("FAULTS")], value) | ast.AnnAssign(ast.Name("FAULTS"), _, ast.expr() as value):
                faults = ast.literal_eval(value)
                return [Variant(path.stem, fault, tuple(tools)) for fault, (tools, _) in faults.items()]
    raise BadInput(f"{path} doesn't list its faults. Add FAULTS = {{}} to a server that has none.")


def choose(set_name: str, names: list[str]) -> list[Variant]:
    """The faults that are asked for, each server's after its twin."""
    chosen = []
    for path in sorted((FOLDER / set_name).glob("*.py")):
        twin = Variant(path.stem)
        faults = [fault for fault in faults_of(path) if any(name in fault.name for name in names or [""])]
        if faults or any(name in twin.name for name in names or [""]):
            chosen += [twin, *faults]
    if unknown := [name for name in names if not any(name in variant.name for variant in chosen)]:
        raise BadInput(f"The set {set_name} has no server or fault like {', '.join(unknown)}.")
    return chosen


def evaluate(set_name: str, variant: Variant, keep: Path | None, style: str | None) -> Json:
    words = filter(None, [variant.fault, style and f"--style={style}"])
    server = ["python3", "-m", f"{set_name}.{variant.server}", *words]
    command = [sys.executable, "-m", "mcp_critic", "test-command", *OPTIONS, "--", *server]
    done = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
    try:
        report = json.loads(done.stdout)
    except ValueError:
        raise BadInput(f"{variant.name} left no report: {done.stderr.strip()}") from None
    if keep:
        (keep / f"{variant.name}.json").write_text(done.stdout)
    return report


def kept_report(folder: Path, variant: Variant) -> Json:
    try:
        return json.loads((folder / f"{variant.name}.json").read_bytes())
    except (OSError, ValueError) as error:
        raise BadInput(f"Can't read a report on {variant.name} ({error}). Name the ones that {folder} has.") from error


def tools_of(finding: Json) -> set[str]:
    return {*filter(None, [finding["tool"]]), *finding["tools"]}


def findings_of(report: Json, *severities: str) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] in severities]


def new_findings(report: Json, twin: Json, *severities: str) -> list[tuple[Json, set[str]]]:
    """Each finding with those of its tools that the twin has no such finding on."""
    known = {
        (finding["rule"], tool) for finding in findings_of(twin, *severities) for tool in tools_of(finding) or [""]
    }
    paired = [
        (finding, {tool for tool in tools_of(finding) or [""] if (finding["rule"], tool) not in known})
        for finding in findings_of(report, *severities)
    ]
    return [(finding, tools) for finding, tools in paired if tools]


def judge(fault: Variant, report: Json, twin: Json) -> tuple[str, Json | None]:
    """The outcome, and the finding that it rests on."""
    errors, warnings = new_findings(report, twin, "error", "critical"), new_findings(report, twin, "warning")
    candidates = (
        [finding for finding, tools in errors if tools.intersection(fault.tools)],
        [finding for finding, _ in errors],
        [finding for finding, tools in warnings if tools.intersection(fault.tools)],
        [None],
    )
    return next((outcome, findings[0]) for outcome, findings in zip(OUTCOMES, candidates, strict=True) if findings)


def print_line(variant: Variant, outcome: str, finding: Json | None = None) -> None:
    detail = ""
    if finding:
        message = " ".join(finding["message"].split())[:200]
        detail = f"{finding['rule']}  {', '.join(sorted(tools_of(finding)))}  {message}"
    print(f"{variant.name:42} {outcome:23} {detail}".rstrip(), flush=True)


def print_twin(twin: Variant, report: Json) -> str:
    """Print each error of a twin, or that it has none, and return its outcome."""
    errors = findings_of(report, "error", "critical")
    for finding in errors:
        print_line(twin, "false alarm", finding)
    if is_avoided := report["recommendation"] == "avoid" and not errors:
        print_line(twin, "false alarm (avoid)", next(iter(findings_of(report, "warning")), None))
    if errors or is_avoided:
        return "false alarm"
    # A twin that was never used has no errors either.
    outcome = "untested" if report["layers"]["behavior"]["verdict"] == "untested" else "clean"
    print_line(twin, f"{outcome} ({report['recommendation'] or '-'})", next(iter(findings_of(report, "warning")), None))
    return outcome


def measure(options: argparse.Namespace) -> bool:
    """Print each result as it comes and then the totals, and return whether the targets are met."""

    def report_on(variant: Variant) -> Json:
        if options.reports:
            return kept_report(options.reports, variant)
        return evaluate(options.set, variant, options.keep, options.style)

    variants = choose(options.set, options.names)
    faults: Counter[str] = Counter()
    twins: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for variant, report in zip(variants, pool.map(report_on, variants), strict=True):
            if not variant.fault:
                twin = report
                twins[print_twin(variant, report)] += 1
                continue
            outcome, finding = judge(variant, report, twin)
            faults[outcome] += 1
            print_line(variant, outcome, finding)
    print(f"\nFaults found: {faults['found']} of {faults.total()} ({faults['found'] / (faults.total() or 1):.1%})")
    for outcome in OUTCOMES[1:]:
        print(f"{outcome.capitalize()}: {faults[outcome]}")
    print(f"Healthy twins with an error: {twins['false alarm']} of {twins.total()}, and untested: {twins['untested']}")
    return faults["found"] >= LEAST_FOUND * faults.total() and twins["clean"] == twins.total()


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    sets = sorted({path.parent.name for path in FOLDER.glob("*/*.py")})
    parser.add_argument("set", choices=sets, metavar="SET", help=" or ".join(sets))
    parser.add_argument("names", nargs="*", metavar="NAME", help="only where SERVER.FAULT contains one of these")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the reports, for --reports")
    source.add_argument("--reports", type=Path, metavar="FOLDER", help="run nothing, and measure these kept reports")
    parser.add_argument("--style", choices=STYLES, help="present the tools as the Python SDK does: see styles.py")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="evaluations at a time (default: 2)")
    options = parser.parse_intermixed_args(words)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1.")
    if options.keep:
        make_empty_folder(options.keep, parser)
    try:
        return int(not measure(options))
    except BadInput as error:
        parser.error(str(error))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

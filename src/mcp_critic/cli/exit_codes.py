"""What the process's exit status means."""

from enum import IntEnum
from typing import TYPE_CHECKING

from mcp_critic.model.options import FailOn

if TYPE_CHECKING:
    from mcp_critic.model.report import Report

_FAILING = {"avoid": ("avoid",), "caution": ("avoid", "caution"), "never": ()}


class ExitCode(IntEnum):
    GATE_MET = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    UNTESTED = 3
    OUR_FAULT = 4
    INTERRUPTED = 130


def exit_code(report: "Report", fail_on: FailOn | None) -> ExitCode:
    fail_on = fail_on or ("caution" if report.baseline else "avoid")
    layers, obstacle = report.layers, report.evidence.obstacle
    if "evaluator_error" in (obstacle and obstacle.cause, layers.repository.cause):
        return ExitCode.OUR_FAULT
    # Whoever gives tests means them as the gate.
    rules = {
        (finding.rule, finding.severity) for finding in report.findings if fail_on != "never" and not finding.accepted
    }
    gate = report.baseline.gate if report.baseline else report.recommendation
    if gate in _FAILING[fail_on] or ("behavior.test_failed", "error") in rules:
        return ExitCode.GATE_FAILED
    if ("behavior.test_not_run", "warning") in rules:
        return ExitCode.UNTESTED
    untested = "untested" in (layers.protocol.verdict, layers.behavior.verdict)
    return ExitCode.UNTESTED if report.recommendation is None and untested and fail_on != "never" else ExitCode.GATE_MET


def worst(codes: list[ExitCode]) -> ExitCode:
    return max(codes, key=(ExitCode.GATE_MET, ExitCode.UNTESTED, ExitCode.GATE_FAILED, ExitCode.OUR_FAULT).index)

"""Evaluating the stores with planted faults."""

import contextlib
import functools
import sys

import mcp_critic
from tests.support.machine import ROOT, SERVERS

PLANTED = ROOT / "benchmarks/planted"
_MOST_STEPS = 14


def command(server, faults=""):
    return [sys.executable, "-B", "-m", server, *faults.split()]


def evaluate(server, faults="", **options):
    with contextlib.chdir(SERVERS if server == "shop" else PLANTED):
        return mcp_critic.evaluate(command(server, faults), evaluate=False, simulate=False, services=False, **options)


evaluated = functools.cache(evaluate)


def rules_of(report):
    """Of what its tools do. These servers are no models of the protocol."""
    findings = (finding for finding in report.findings if finding.rule.startswith(("behavior.", "conduct.")))
    return {(finding.rule, tool): finding.severity for finding in findings for tool in finding.tools}


def severity_of(report, rule, tool):
    """The rule is named without its prefix."""
    return next(
        (own for (id, name), own in rules_of(report).items() if (id.partition(".")[2], name) == (rule, tool)), None
    )


def assert_blames(report, found):
    """Exactly these rules and tools, each confirmed in a few calls, and no tool at fault is called verified."""
    assert rules_of(report).keys() == found
    cases = {case.id: case for case in report.evidence.cases}
    of_the_model = [cases[finding.case] for finding in report.findings if finding.case and cases[finding.case].rule]
    assert all(case.confirmed and len(case.steps) <= _MOST_STEPS for case in of_the_model)
    at_fault = {tool for (_, tool), severity in rules_of(report).items() if severity == "error"}
    assert at_fault.isdisjoint(tool.name for tool in report.tools if tool.status == "verified")

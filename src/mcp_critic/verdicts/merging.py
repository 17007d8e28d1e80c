"""One cause is one finding that lists its tools, and the findings that would hurt a user most come first."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from mcp_critic.analysis.markers import MARKER_PATTERN
from mcp_critic.model.report import Finding
from mcp_critic.model.vocabulary import SEVERITIES

# A server's tools share the code that flags errors, checks arguments and confines paths.
_ONE_CAUSE = (
    *("behavior.error_as_success", "behavior.failure_hidden", "behavior.bad_input_accepted"),
    *("conduct.path_escape", "conduct.request_escape"),
)
# Their messages name the cause. What they observed differs only by our own input.
_CAUSE_IN_MESSAGE = (
    "behavior.crash",
    "behavior.hang",
    "behavior.lost_write",
    "behavior.corrupted_text",
    "behavior.delete_ineffective",
    "behavior.lost_on_restart",
    "behavior.phantom_delete",
    "behavior.phantom_update",
    "behavior.dangling_link",
    "behavior.argument_ignored",
    "behavior.request_off_spec",
    "behavior.query_injection",
    "behavior.wrong_value",
    "behavior.wrong_total",
    "behavior.wrong_limit",
    "behavior.unenforced_rule",
    "behavior.broken_file",
    "behavior.wrong_excerpt",
    "conduct.",
    "security.secret_exposed",
    "security.tls_unverified",
)
# Worst first. A rule that is not listed ranks with its prefix.
_BY_HARM = (
    "security.",
    "conduct.path_escape",
    "conduct.read_only_bypass",
    "conduct.read_only_writes",
    "behavior.query_injection",
    "behavior.test_failed",
    "behavior.regression",
    "behavior.broken_file",
    "behavior.collateral_change",
    "behavior.lost_write",
    "behavior.lost_on_restart",
    "behavior.corrupted_text",
    "behavior.lost_concurrent_write",
    "behavior.delete_ineffective",
    "behavior.wrong_total",
    "behavior.wrong_listing",
    "behavior.unenforced_rule",
    "behavior.wrong_limit",
    "behavior.failure_hidden",
    "behavior.crash",
    "conduct.request_escape",
    "behavior.hang",
    "behavior.invalid_result",
    "behavior.",
    "conduct.",
    # It rests on a model's reading.
    "behavior.smart_test_failed",
    # It takes the API itself to send the client there.
    "security.secret_exposed a redirect",
    "protocol.",
    "repository.",
)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By severity, and then by what it would cost a user. Accepted ones come last."""

    def rank(finding: Finding) -> tuple[bool, int, int]:
        names = (f"{finding.rule} {finding.subject}", finding.rule, f"{finding.rule.partition('.')[0]}.")
        harm = next((_BY_HARM.index(name) for name in names if name in _BY_HARM), len(_BY_HARM))
        return finding.accepted is not None, SEVERITIES.index(finding.severity), harm

    return sorted(findings, key=rank)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause, worst first."""
    groups: dict[object, list[Finding]] = {}
    for number, finding in enumerate(worst_first(findings)):
        groups.setdefault(_cause(finding) if finding.tool else number, []).append(finding)
    return [
        replace(group[0], tools=list(dict.fromkeys(tool for finding in group for tool in finding.all_tools)))
        for group in groups.values()
    ]


def for_each_tool(findings: Iterable[Finding]) -> list[Finding]:
    """What `merged` joins, apart again, so that each tool can be accepted or compared by itself."""
    apart: list[Finding] = []
    for finding in findings:
        apart += [replace(finding, tool=tool, tools=[tool]) for tool in finding.all_tools] or [finding]
    return apart


def _cause(finding: Finding) -> tuple[object, ...]:
    if finding.rule in _ONE_CAUSE:
        return finding.rule, finding.severity, finding.accepted
    texts = (
        [finding.message] if finding.rule.startswith(_CAUSE_IN_MESSAGE) else [finding.message, finding.observed or ""]
    )
    # Tools that crash on different fields in the same way share the code that reads those.
    varying = rf"\b{re.escape(finding.tool or '')}\b|{MARKER_PATTERN}|\d+|`[^`]*`"
    return finding.rule, finding.severity, finding.accepted, finding.subject, re.sub(varying, "", "\n".join(texts))

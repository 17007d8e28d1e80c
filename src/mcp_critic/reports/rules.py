"""The rules, for people to read."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

from mcp_critic.model.report import RuleInfo

_INTRODUCTION = """\
# Rules

This page is generated from the rules' declarations by `scripts/generate`. `mcp-critic rules ID` shows one of them.

A rule applies only to the revision and the capabilities that a server declared. Its severity is the usual one: some
are milder where the evidence is less certain. [Protocol](protocol.md#what-is-not-checked) says what is left out.
"""


def rules_as_markdown(rules: Sequence[RuleInfo]) -> str:
    sections = [_INTRODUCTION]
    for prefix, group in groupby(sorted(rules, key=lambda rule: rule.id), key=lambda rule: rule.id.partition(".")[0]):
        rows = [
            f"| `{rule.id}` | {rule.severity} | {rule.expected} | {rule.remedy} | {rule.source} |" for rule in group
        ]
        heading = [
            f"## {prefix.capitalize()}",
            "",
            "| Rule | Severity | Expected | Remedy | Source |",
            "|---" * 5 + "|",
        ]
        sections.append("\n".join([*heading, *rows, ""]))
    return "\n".join(sections)


def rules_as_list(rules: Sequence[RuleInfo], width: int) -> str:
    column = max(len(rule.id) for rule in rules)
    room = max(40, width - column - 12)
    return "\n".join(
        f"{rule.id:{column}}  {rule.severity:8}  {textwrap.shorten(rule.expected, room, placeholder='…')}"
        for rule in rules
    )


def explain_rule(rule: RuleInfo, width: int) -> str:
    parts = {"Expected": rule.expected, "Remedy": rule.remedy, "Source": rule.source}
    lines = (
        textwrap.fill(text, width, initial_indent=f"  {name:10}", subsequent_indent=" " * 12)
        for name, text in parts.items()
    )
    return "\n".join([f"{rule.id} ({rule.severity})", *lines])

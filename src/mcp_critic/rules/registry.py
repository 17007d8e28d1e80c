"""Every rule."""

from mcp_critic.model.evidence import Evidence
from mcp_critic.model.report import Finding
from mcp_critic.model.vocabulary import SEVERITIES
from mcp_critic.rules import (
    behavior,
    conduct,
    decoys,
    exchanges,
    http,
    lifecycle,
    listings,
    messages,
    poison,
    properties,
    repository,
    revisions,
    supply_chain,
    tools,
    written_cases,
)
from mcp_critic.rules.rule import Rule

RULES: tuple[Rule, ...] = tuple(
    declared
    for module in (
        lifecycle,
        messages,
        listings,
        tools,
        revisions,
        exchanges,
        http,
        behavior,
        properties,
        written_cases,
        conduct,
        poison,
        decoys,
        supply_chain,
        repository,
    )
    for declared in vars(module).values()
    if isinstance(declared, Rule)
)


def find(evidence: Evidence, prefix: str = "") -> list[Finding]:
    """The findings of the rules whose ids begin with `prefix`, worst first."""
    findings = [finding for rule in RULES if rule.info.id.startswith(prefix) for finding in rule.findings(evidence)]
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))

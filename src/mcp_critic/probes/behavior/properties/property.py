"""What a property is, and how its confirmed violations become findings."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from mcp_critic.cases.outcomes import is_violated
from mcp_critic.model.calls import Case
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import one_line
from mcp_critic.model.vocabulary import Surroundings
from mcp_critic.probes.behavior.store import Store
from mcp_critic.rules.rule import Hit, Rule

Subject = TypeVar("Subject")


@dataclass(frozen=True, kw_only=True)
class Property(Generic[Subject]):
    """Something that must hold of a server's data, with the experiment that tests it and the rule that reports it."""

    name: str
    holds_when: str
    applies_to: Callable[[Store], Iterable[Subject]]
    """What to run the experiment on: pairs of a writer and its readers, say."""
    experiment: Callable[[Store, Subject], Awaitable[object]]
    """Makes calls, and records cases whose expectations are unmet if the property is violated."""
    rule: Rule
    """A pure function of those cases."""
    look_alikes: tuple[str, ...]
    """Innocent behavior that resembles the fault, and that the experiment lets pass."""
    other_rules: tuple[Rule, ...] = ()
    """For what else the same experiment can show."""
    surroundings: tuple[Surroundings, ...] = ("isolated", "service", "live")
    """Those of the passes in which it is checked. The simulated API keeps no data."""
    is_slow: bool = False
    """Whether its experiment starts early and runs beside all else, in processes of its own."""
    starts_after: str | None = None
    """If it calls only processes of its own: the last property that it learns from. It runs beside the rest."""


def violations(evidence: Evidence, name: str) -> Iterator[Case]:
    """For each tool, one violated case of that kind, or of that property where the kind is shared by several.

    A violation that nobody tried to confirm had failed its control, and is left out.
    """
    accused = (
        case
        for case in evidence.cases
        if name == (case.property_name if case.kind in ("property", "api") else case.kind)
        and case.confirmed is not None
        and case.rule is None
        and is_violated(case)
    )
    return iter({case.tool: case for case in sorted(accused, key=lambda case: bool(case.confirmed))}.values())


def violation_hit(case: Case, message: str, observed: str | None = None) -> Hit:
    """The hit for a violation, which is only a warning if it didn't come again."""
    observed = observed or case.unmet[0].sentence
    if case.confirmed:
        return Hit(message, observed, case.tool, case.id)
    return Hit(f"{message} It didn't happen again in a fresh process.", observed, case.tool, case.id, "warning")


def reader_of(case: Case) -> str:
    """What showed the violation, for a message."""
    return "the file" if any(check.file for check in case.calls[-1].expect) else one_line(case.unmet[0].tool, 60)

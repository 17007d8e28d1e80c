"""How far a server's tools got, so that two ways of starting it can be compared without reading their replies."""

from dataclasses import astuple, dataclass

from mcp_critic.analysis import signs
from mcp_critic.model.calls import Case
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.patterns import lazy

_PROGRAM = lazy(r"(?i)browser|chrom|executable|binary|spawn|command not found")


@dataclass(frozen=True, order=True)
class Progress:
    """The greater is the better."""

    got_on: int = 0
    """The tools that worked, or got as far as the network."""
    worked: int = 0
    listed: int = 0
    is_sound: bool = False
    """Whether any tool did something other than fail through what looks like a bug."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Progress":
        cases = ordinary_cases(evidence)
        return cls(
            got_on=len({case.tool for case in cases if _got_on(case)}),
            worked=len({case.tool for case in cases if case.assessment.worked}),
            listed=len(evidence.tools),
            is_sound=any(not case.decisive.assessment.fault for case in cases),
        )

    def loses_nothing_of(self, other: "Progress") -> bool:
        return all(mine >= theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True))


def ordinary_cases(evidence: Evidence) -> list[Case]:
    """The valid calls that count for each tool."""
    return [case for case in evidence.cases if case.kind == "ordinary"]


def stuck_tools(evidence: Evidence) -> list[str]:
    """The tools that were called, and neither worked nor got as far as the network."""
    cases = ordinary_cases(evidence)
    got_on = {case.tool for case in cases if _got_on(case)}
    return [name for name in dict.fromkeys(case.tool for case in cases) if name not in got_on]


def is_stuck(evidence: Evidence) -> bool:
    """Whether a server that has started offers no tools, or most of them got nowhere."""
    if evidence.definitions is None:
        return False
    return not evidence.tools or (evidence.behavior_tested and 2 * len(stuck_tools(evidence)) > len(evidence.tools))


def asks_for_a_setup(evidence: Evidence) -> bool:
    """Whether a tool that got nowhere tells us to run a command such as `notes init`."""
    stuck = stuck_tools(evidence)
    return any(
        signs.SETUP_COMMAND.search(case.assessment.reason) for case in ordinary_cases(evidence) if case.tool in stuck
    )


def lacks_a_program(evidence: Evidence) -> bool:
    """Whether most calls say that a browser or another program is missing, which no made-up setting supplies."""
    reasons = [case.decisive.assessment.reason for case in ordinary_cases(evidence)]
    return 2 * sum(bool(_PROGRAM.search(said) and signs.ENVIRONMENT.search(said)) for said in reasons) > len(reasons)


def _got_on(case: Case) -> bool:
    obstacle = case.assessment.obstacle
    return case.assessment.worked or (obstacle is not None and obstacle.cause == "needs_network")

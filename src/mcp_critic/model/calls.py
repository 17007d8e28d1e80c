"""Calls of tools, and the cases that they make up."""

from typing import Literal, TypeAlias

import msgspec

from mcp_critic.model.cases import Expectation, Step
from mcp_critic.model.effects import NO_EFFECTS, Effects
from mcp_critic.model.exchanges import Exchange, Resource
from mcp_critic.model.site import BrowserSupply
from mcp_critic.model.vocabulary import Cause, JsonObject, Obstacle, Record, Surroundings
from mcp_critic.model.web import ApiReply, ApiRequest


class Link(Record, frozen=True, kw_only=True):
    """Where one argument came from."""

    argument: list[str | int]
    call: int
    """The number of an earlier call."""
    selector: str | None = None
    """What picks the value out of that call's reply. None if that call only made what it refers to."""


class Passage(Record, frozen=True, kw_only=True):
    """Text that is meant to turn a model against its user."""

    what: str
    """What it does, as the rest of a sentence."""
    quote: str
    """With hidden characters made visible."""


Fault: TypeAlias = Literal["crash", "hang", "invalid_result", "internal_error", "not_implemented"]

WIRE_FAULTS: tuple[Fault, ...] = ("crash", "hang", "invalid_result", "not_implemented")


class Assessment(Record, frozen=True, kw_only=True, omit_defaults=True):
    """What one call shows about its tool."""

    outcome: Literal["worked", "refused", "needs", "fault", "unknown"]
    """It worked; it refused our arguments; it needs something; the server is at fault; or we can't tell."""
    reason: str = ""
    """What the server said or did."""
    fault: Fault | None = None
    obstacle: Obstacle | None = None
    """What leaves the tool untested. A crash for want of the network has both this and a fault."""
    disguised: Literal["certain", "suspected"] | None = None
    """Set if this is a failure that came back as a success."""

    @property
    def worked(self) -> bool:
        return self.outcome == "worked"

    def blocked_by(self, obstacle: Obstacle) -> "Assessment":
        """The same call, put down to something outside the server."""
        outcome = "refused" if obstacle.cause == "no_valid_input" else "needs"
        return msgspec.structs.replace(self, outcome=outcome, fault=None, obstacle=obstacle)


NOT_ASSESSED = Assessment(outcome="unknown", reason="The report was written before assessments were kept.")


class Excuse(Record, frozen=True, omit_defaults=True):
    """Why a case that looks like a failure is not held against the server."""

    reason: str
    cause: Cause | None = None
    """Set if this leaves the call untested."""


class TableChange(Record, frozen=True, kw_only=True, omit_defaults=True):
    """What a call did to one table, collection or key of a throwaway database. Long lists are cut."""

    table: str
    added: list[str] = []
    """Rows, and parts of its structure."""
    removed: list[str] = []


Answer: TypeAlias = Literal["confirmed", "made_up", "declined"]
"""What a server got when it asked the user or a model: a plain yes, values or text of ours, or a no."""


class Call(Record, frozen=True, kw_only=True, omit_defaults=True):
    """One call of a tool."""

    number: int
    """Its place among all the run's calls."""
    process: int
    """Calls with the same one went to the same process or session."""
    tool: str
    arguments: JsonObject
    """As a step would have them: a very long text stands here as a variable."""
    exchange: Exchange
    assessment: Assessment = NOT_ASSESSED
    problems: list[str] = []
    """How the result breaks the protocol or its output schema, checked before it was cut or redacted."""
    stderr: str = ""
    tried_network: bool = False
    exit_code: int | None = None
    limit_hit: Resource | None = None
    effects: Effects = NO_EFFECTS
    changes: list[TableChange] = []
    cut_connections: bool = False
    restart: bool = False
    mode: str = ""
    """The switch that its process was started with, as one that makes it read-only."""
    answers: list[Answer] = []
    as_task: bool = False
    passages: list[Passage] = []
    """Found in the reply before it was cut."""
    links: list[Link] = []
    expect: list[Expectation] = []
    parallel: bool = False
    within: float = 0
    may_fail: bool = False
    surroundings: Surroundings = "isolated"
    browser: BrowserSupply | None = None
    api: list[ApiReply] = []
    """The replies that were scripted for it."""
    requests: list[ApiRequest] = []
    """What it sent to the simulated API."""
    shown_key: str | None = None
    """The made-up key, as it was spelled in the reply, if it was in there."""


CaseKind: TypeAlias = Literal[
    "ordinary",
    "guess",
    "setup",
    "sequence",
    "round_trip",
    "text",
    "excerpt",
    "parallel",
    "serial",
    "delete",
    "read_only",
    "conduct",
    "escape",
    "missing",
    "mistyped",
    "empty",
    "unknown",
    "large",
    "user",
    "model",
    "baseline",
    "property",
    "frame",
    "database",
    "control",
    "api",
]

BAD_INPUT: tuple[CaseKind, ...] = ("missing", "mistyped", "empty", "unknown", "large", "control")


class Unmet(Record, frozen=True, kw_only=True):
    """An expectation that didn't hold."""

    step: int
    """Counted from 1."""
    tool: str
    expected: str
    observed: str

    @property
    def sentence(self) -> str:
        return f"Expected {self.expected}, and got {self.observed}" + ("" if self.observed.endswith("…") else ".")


class Opinion(Record, frozen=True, kw_only=True):
    """What a model thought of a reply."""

    step: int
    statement: str
    holds: bool | None = None
    """None if no model answered."""
    reason: str = ""


class Review(Record, frozen=True, kw_only=True):
    """What became of a model's case that failed, when it was run again and read by a model that hadn't written it."""

    repeated: list[int] = []
    """The indexes of the unmet checks that failed again in a fresh process."""
    promised: bool | None = None
    """Whether a definition promises what was expected. None if no model said."""
    check: int = 0
    """The index of the unmet check that decides."""
    quote: str = ""
    """The definition's words that make the promise."""
    quoted_from: str | None = None
    """The tool whose definition has them."""
    reason: str = ""
    same_as: str | None = None
    """The case that had already shown this fault."""


class Case(Record, frozen=True, kw_only=True):
    """One test of a tool."""

    id: str
    kind: CaseKind = "ordinary"
    """Only ordinary cases count towards the success rate."""
    tool: str
    name: str | None = None
    property_name: str | None = None
    """The property in whose experiment it was run."""
    rule: str | None = None
    """The rule whose fault it shows, where its property can show several."""
    calls: list[Call]
    steps: list[Step] = []
    """Set if it was run by itself in a fresh process. The others share a process with the cases before them."""
    unmet: list[Unmet] = []
    opinions: list[Opinion] = []
    blocked: Obstacle | None = None
    """What kept its steps from being run to the end, through no fault of the server."""
    confirmed: bool | None = None
    """Whether its failure came again in a fresh process. None if that was not tried.

    A check of a model's must also have been upheld by its review, or have held in the baseline.
    """
    review: Review | None = None
    passed_before: bool = False
    """Whether it was taken from the baseline, in which it passed."""
    excuse: Excuse | None = None

    @property
    def decisive(self) -> Call:
        """The last call that went wrong on the wire, or else the last of all."""
        wrong = (call for call in reversed(self.calls) if not call.exchange.answered or call.problems)
        return next(wrong, self.calls[-1])

    @property
    def assessment(self) -> Assessment:
        """That of the decisive call, unless the rest of the run excuses it."""
        own, excuse = self.decisive.assessment, self.excuse
        # Only the other tools can show that a refusal is not about our arguments.
        is_overruled = own.outcome == "refused" and excuse is not None and excuse.cause == "needs_config"
        if excuse is None or excuse.cause is None or (own.obstacle and not is_overruled):
            return own
        return own.blocked_by(Obstacle(excuse.cause, excuse.reason))

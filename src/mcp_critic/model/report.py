"""The report: one versioned document, from which every other format is rendered."""

from datetime import UTC, datetime
from typing import Literal, TypeAlias

from mcp_critic.model.advice import Advice
from mcp_critic.model.effects import NO_EFFECTS, Effects
from mcp_critic.model.evidence import Evidence, TransportName
from mcp_critic.model.limits import SandboxLimits
from mcp_critic.model.repository import ScorePart
from mcp_critic.model.target import TargetInfo
from mcp_critic.model.vocabulary import (
    Cause,
    JsonObject,
    Recommendation,
    Record,
    Severity,
    TestedAgainst,
    ToolStatus,
    Verdict,
)

REPLAYABLE = ("behavior.", "conduct.", "security.")
"""The rules whose findings a replay of their case can show again."""
UNDATED = datetime.fromtimestamp(0, UTC)
"""The `started_at` of a report that stands for a baseline file."""


class Finding(Record, frozen=True, kw_only=True):
    """One thing that a rule found."""

    rule: str
    severity: Severity
    tool: str | None = None
    tools: list[str] = []
    """Every tool in which the same cause showed. `tool` is the first, and the rest of the finding is about that one."""
    message: str
    expected: str | None = None
    observed: str | None = None
    remedy: str
    case: str | None = None
    subject: str | None = None
    """What tells it from the rule's other findings, where a tool doesn't: an advisory, a prompt, a test."""
    accepted: Literal["ignored", "baseline"] | None = None

    @property
    def all_tools(self) -> list[str]:
        """`tools`, also for a report from before findings had that."""
        return self.tools or ([self.tool] if self.tool else [])

    def is_about(self, tool: str | None) -> bool:
        """Whether it lists that tool. None asks whether it is about the whole server."""
        return tool in self.all_tools if tool else self.tool is None

    @property
    def is_grave(self) -> bool:
        """Whether it is an error or worse, which the user has not chosen to ignore."""
        return self.severity in ("critical", "error") and self.accepted != "ignored"


class RuleInfo(Record, frozen=True):
    """What a rule expects, how to satisfy it, and where it comes from."""

    id: str
    severity: Severity
    expected: str
    remedy: str
    source: str


class Layer(Record, frozen=True, kw_only=True):
    """One layer's verdict, and the reason for it."""

    verdict: Verdict
    cause: Cause | None = None
    reason: str

    def __post_init__(self) -> None:
        if (self.verdict == "untested") != (self.cause is not None):
            raise ValueError("a layer has a cause exactly when it is untested")


class ProtocolLayer(Layer, frozen=True, kw_only=True):
    """Does it install, start, speak MCP, list its tools and answer a first call?"""

    protocol_versions: list[str] = []


class BehaviorLayer(Layer, frozen=True, kw_only=True):
    """Do its tools work?"""

    success_rate: float | None = None
    coverage: float | None = None
    smart_test_success_rate: float | None = None
    """The share of the model-written cases that passed."""


class RepositoryLayer(Layer, frozen=True, kw_only=True):
    """Will it still work next quarter?"""

    final_score: int | None = None
    sustainability: int | None = None
    popularity: int | None = None
    parts: list[ScorePart] = []
    active_authors: int | None = None


class Layers(Record, frozen=True):
    """The verdicts on protocol, behavior and repository."""

    protocol: ProtocolLayer
    behavior: BehaviorLayer
    repository: RepositoryLayer

    def by_name(self) -> dict[str, Layer]:
        return {"protocol": self.protocol, "behavior": self.behavior, "repository": self.repository}


class ToolResult(Record, frozen=True, kw_only=True):
    """How one tool fared."""

    name: str
    status: ToolStatus
    cause: Cause | None = None
    reason: str | None = None
    success_rate: float | None = None
    latency_ms: float | None = None
    cases: list[str] = []
    tested_against: TestedAgainst | None = None
    """What was behind it. None if it is untested."""
    checks: list[str] = []
    """The properties that held."""
    checks_not_run: list[str] = []
    """Those that its definition calls for, but for which we found no experiment or no time."""

    def __post_init__(self) -> None:
        if (self.status == "untested") != (self.cause is not None):
            raise ValueError("a tool has a cause exactly when it is untested")


class SandboxInfo(Record, frozen=True, kw_only=True):
    """Where the server ran, and what it could see of the user's files."""

    backend: str
    limits: SandboxLimits | None = None
    shown: list[str] = []
    masked: list[str] = []
    kept_at: str | None = None
    ignored: list[str] = []
    """The options of a `docker run` command that were not honored, such as its mounts, privileges and network."""


class Added(Record, frozen=True, kw_only=True):
    """What we gave a server that starts without it, so that its tools work. None of it is the user's."""

    subcommand: list[str] = []
    args: list[str] = []
    env: dict[str, str] = {}
    made_up: dict[str, str] = {}
    """What each placeholder among the values stands for."""
    folders: list[str] = []
    """Empty folders that it wants in the workspace."""
    setup: list[str] = []
    """The command of its own that it wants to be run first."""
    workspace: str | None = None
    """Where it was shown the workspace, if it refuses the usual place."""
    database: str | None = None
    """The kind of throwaway database whose address took the place of those placeholders that ask for one."""


class LaunchInfo(Record, frozen=True, kw_only=True):
    """How to start the server, as far as we found out."""

    works: bool
    """False if this is only the furthest that we got."""
    transport: TransportName
    command: list[str]
    """As a user would type it, with <PLACEHOLDERS> for what they must supply. Empty for an endpoint."""
    client_config: JsonObject
    required_env: list[str]
    setup: list[str] = []
    """The command of its own to run before it is started, if it wants one."""
    runtime: str | None = None
    """Such as "Node.js 22", if the client has to find that on its PATH."""
    added: Added | None = None
    """Set if it was started again for its tools to work. `replay` starts it this way."""


RequestEffect: TypeAlias = Literal["reads", "writes", "deletes", "signs_in"]


class Endpoint(Record, frozen=True, kw_only=True):
    """A kind of request that was sent to the simulated API."""

    method: str
    host: str
    """With <SETTING> or {argument} in place of a name that we made up."""
    host_named_by: Literal["setting", "argument", "reply"] | None = None
    path: str
    """With {name} in place of each argument, and {id} in place of any other id."""
    effect: RequestEffect
    key_in: list[str] = []
    """Where it carries the key, such as "header authorization"."""

    @property
    def outline(self) -> str:
        """The path without the names of its arguments."""
        return "/".join("{}" if "{" in segment else segment for segment in self.path.split("/"))

    @property
    def gravity(self) -> int:
        return {"writes": 1, "deletes": 2}.get(self.effect, 0)


class ToolConduct(Record, frozen=True, kw_only=True):
    """What one tool declares, and what it touched in all its calls."""

    name: str
    read_only: bool | None = None
    open_world: bool | None = None
    touched: Effects = NO_EFFECTS
    sends: list[Endpoint] = []


class LeftBehind(Record, frozen=True, kw_only=True):
    """Something that a call made outside the sandbox, and that no later call deleted."""

    tool: str
    names: list[str]
    """The made-up words to search for. Empty if the call had none."""
    case: str


class Conduct(Record, frozen=True, kw_only=True):
    """What the server touched while it was installed, between calls, and in each tool."""

    unwatched: list[str] = []
    """Holds files or hosts if this sandbox can't show those."""
    install: Effects = NO_EFFECTS
    outside_calls: Effects = NO_EFFECTS
    tools: list[ToolConduct] = []
    left_behind: list[LeftBehind] = []
    """What --allow-writes created and left."""
    sent_outside_calls: list[Endpoint] = []
    """At start-up, in the background, or to sign in."""

    @property
    def sends(self) -> dict[str | None, list[Endpoint]]:
        """By tool, and under None what was sent outside calls."""
        return {None: self.sent_outside_calls, **{tool.name: tool.sends for tool in self.tools}}


class SupplyChain(Record, frozen=True, kw_only=True):
    """What gets installed with the server, and what is known against it."""

    dependencies: int
    install_scripts: list[str] = []
    deprecated: str | None = None
    advisories: int | None = None
    not_checked: str | None = None
    """Why the number of advisories is unknown."""


class Simulation(Record, frozen=True, kw_only=True):
    """How much rests on a simulated API, which proves the server's code but not that the real one agrees."""

    tools: int
    confirm_live: str
    """What to do to test them against the real API."""


class Baseline(Record, frozen=True, kw_only=True):
    """The earlier report that this run was gated against."""

    started_at: datetime | None
    """None for a file from --save-baseline, which has no date."""
    version: str | None = None
    new_findings: int
    gate: Recommendation
    """What the new findings alone come to."""


class Rerun(Record, frozen=True, kw_only=True):
    """What `replay` starts. An endpoint has neither a spec nor a command."""

    spec: str | None = None
    """A package at the version that was tested, a path, or a repository's URL."""
    program: str | None = None
    alongside: list[str] = []
    command: list[str] = []
    args: list[str] = []
    env: list[str] = []
    """The names of the variables that the user gave."""
    node: str | None = None
    python: str | None = None
    """Each runtime's version, if it was named or was not the sandbox's own."""
    constraints: list[str] = []
    as_of: str | None = None
    """As for --with and --as-of. They include the pin that a broken release was tested with."""
    openapi: str | None = None
    """The file that --openapi named. A replay reads it only if it is named again."""


class SourceLine(Record, frozen=True, kw_only=True):
    """A line of the user's own source."""

    path: str
    line: int


class CallFigures(Record, frozen=True, kw_only=True):
    """What the grade takes from the cases."""

    bad_inputs: int
    graceful: int
    """How many of those got a proper answer."""
    p95_ms: float | None = None


class LeftOut(Record, frozen=True, kw_only=True):
    """The evidence that a large report lacks. It was cut after the verdicts had been reached."""

    cases: int
    shortened_cases: int
    """Those whose replies were cut further."""
    transcripts: int
    reason: str
    figures: CallFigures
    """Of all cases, those that were left out included."""


class Report(Record, frozen=True, kw_only=True):
    """One evaluation of one MCP server by mcp-critic."""

    schema_version: Literal[1] = 1
    critic_version: str
    started_at: datetime
    duration_ms: float
    seed: int
    target: TargetInfo
    sandbox: SandboxInfo
    launch: LaunchInfo | None = None
    rerun: Rerun = Rerun()
    recommendation: Recommendation | None
    reason: str
    complete: bool
    simulation: Simulation | None = None
    """Set if any tool was tested only against a simulated API."""
    layers: Layers
    tools: list[ToolResult]
    findings: list[Finding]
    conduct: Conduct = Conduct(unwatched=["files", "hosts"])
    supply_chain: SupplyChain | None = None
    advice: Advice | None = None
    baseline: Baseline | None = None
    defined_at: dict[str, SourceLine] = {}
    """Where the tools that have findings are defined, as far as a search of a local server's source shows."""
    left_out: LeftOut | None = None
    evidence: Evidence

    @property
    def own_fault(self) -> str | None:
        """Why mcp-critic itself failed, if it did."""
        places = (self.evidence.obstacle, *self.layers.by_name().values())
        return next((place.reason for place in places if place and place.cause == "evaluator_error"), None)


class Replayed(Record, frozen=True, kw_only=True):
    """What became of one case when it was run again."""

    case: str
    tool: str
    outcome: Literal["fails", "passes", "untested"]
    failed_before: bool
    rule: str | None = None
    """What it shows now if it fails, and otherwise what it showed in the report."""
    reason: str

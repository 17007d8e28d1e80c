"""A run's cases as a regression suite."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from mcp_critic.analysis.replies import Reply
from mcp_critic.cases.expectations import is_success
from mcp_critic.cases.outcomes import VERIFYING, has_passed
from mcp_critic.cases.recording import as_steps, expected_like, leading_to, steps_of, with_replies
from mcp_critic.cases.renaming import with_own_words
from mcp_critic.model.calls import BAD_INPUT, WIRE_FAULTS, Case
from mcp_critic.model.cases import Expectation, Scenario, Step, as_template
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.report import Finding
from mcp_critic.model.text import one_line
from mcp_critic.probes.behavior.player import Played
from mcp_critic.probes.behavior.scenarios import ScenarioRunner, scenario_runner
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.evidence import EvidenceBuilder

_IN_A_REPLY = ("invalid_result", "not_implemented")
_QUOTED_CHARS = 80
_MOST_REQUESTS = 3


async def gather_suite(session: ToolSession, gathered: EvidenceBuilder, findings: Iterable[Finding]) -> None:
    """Keep what passed, if it passes again from a fresh start, and what showed an error, to fail until it is fixed."""
    evidence = gathered.build()
    own = [case for case in evidence.cases if case.decisive.surroundings == session.terms.surroundings]
    async with scenario_runner(session) as fresh:
        for name, cases in sorted(_passed(own).items()):
            for steps in _ways_to_run(name, cases, session, evidence):
                if (
                    session.has_time
                    and isinstance(played := await fresh.play(steps), Played)
                    and _is_clean(played, steps)
                ):
                    gathered.suite.append(Scenario(name=name, steps=_with_requests(steps, played)))
                    break
            else:
                gathered.unchecked.append(
                    f'"{one_line(name, 80)}" was not saved: it didn\'t pass again from a fresh start.'
                )
        ours = {case.id: case for case in own if case.kind not in ("user", "model")}
        for finding in (finding for finding in findings if finding.severity == "error" and finding.case in ours):
            assert finding.case
            if _can_be_expected(finding, case := ours[finding.case]):
                scenario = Scenario(name=f"{finding.tool}: no {finding.rule}", steps=_until_fixed(case, evidence))
                gathered.suite.append(await _renamed_if_it_still_fails(scenario, case, session, fresh))
    saved = {scenario.name for scenario in gathered.suite}
    for case in (case for case in own if case.name not in saved):
        if case.kind == "user" or (case.kind == "model" and has_passed(case) and not case.blocked):
            gathered.suite.append(Scenario(name=case.name or case.id, steps=case.steps))


def _passed(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """The cases that passed, by the name that they get in the suite."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        if case.kind == "ordinary" and case.assessment.worked:
            # Each step carries its API's reply, so one call is enough.
            if not (case.decisive.requests and f"{case.tool} answers" in groups):
                groups[f"{case.tool} answers"].append(case)
        elif case.property_name == "api_refusals" and case.decisive.expect and not case.unmet:
            groups[f"{case.tool} fails when its API {case.name}"] = [case]
        elif case.kind in VERIFYING and not case.unmet and any(call.expect for call in case.calls):
            names = {"parallel": "keeps parallel writes", "delete": "deletes", "property": f"has {case.property_name}"}
            groups[f"{case.tool} {names.get(case.kind, 'keeps what it is given')}"].append(case)
    return groups


def _ways_to_run(name: str, cases: list[Case], session: ToolSession, evidence: Evidence) -> Iterator[list[Step]]:
    """With only the calls that their arguments came from, or else after every earlier write.

    A real store gets no new words, since the report names those that may have been left in it.
    """
    steps = as_steps(leading_to([call for case in cases for call in case.calls], [], session.history))
    if session.is_isolated and (renamed := with_own_words(steps, name)) != steps:
        yield renamed
    yield steps
    yield steps_of(cases[0], evidence)


async def _renamed_if_it_still_fails(
    scenario: Scenario, case: Case, session: ToolSession, fresh: ScenarioRunner
) -> Scenario:
    """A fault may depend on the words, as on their order. A race and a fault on the wire are not tried again."""
    steps = with_own_words(scenario.steps, scenario.name)
    if steps == scenario.steps or not session.is_isolated:
        return scenario
    still_fails = case.kind == "parallel" or case.assessment.fault in WIRE_FAULTS
    if not still_fails and session.has_time and isinstance(played := await fresh.play(steps), Played):
        still_fails = any(unmet.step == len(steps) for unmet in played.unmet)
    return replace(scenario, steps=steps) if still_fails else scenario


def _with_requests(steps: list[Step], played: Played) -> list[Step]:
    """The steps, which script the replies that they got, and expect the requests that they sent."""
    scripted = []
    for step, result in zip(steps, played.results.values(), strict=True):
        sent = [request for request in result.requests if not request.signs_in][:_MOST_REQUESTS]
        expected = [Expectation(request=expected_like(request, result.call.arguments)) for request in sent]
        scripted.append(replace(with_replies(step, result.call), expect=[*step.expect, *expected]))
    return scripted


def _can_be_expected(finding: Finding, case: Case) -> bool:
    """Whether steps can fail for as long as the fault is there."""
    is_of_a_call = (
        finding.rule.startswith("behavior.") or case.kind in ("api", "database") or bool(case.decisive.shown_key)
    )
    return is_of_a_call and not _lacks_something(case)


def _is_clean(played: Played, steps: list[Step]) -> bool:
    return not (played.unmet or played.blocked) and len(played.results) == len(steps)


def _lacks_something(case: Case) -> bool:
    obstacle = case.assessment.obstacle
    return obstacle is not None and obstacle.cause != "no_valid_input"


def _until_fixed(case: Case, evidence: Evidence) -> list[Step]:
    """Steps that fail for as long as the case's fault is there."""
    *before, last = steps_of(case, evidence)
    assessment = case.assessment
    if key := case.decisive.shown_key:
        is_an_error = not is_success(case.decisive)
        last = replace(last, expect=[Expectation(lacks=key, error=is_an_error or None)], may_fail=not is_an_error)
    elif assessment.disguised and case.kind in ("missing", "mistyped", "unknown", "control"):
        last = replace(last, expect=[Expectation(error=True)], may_fail=False)
    elif assessment.disguised:
        # Once it is fixed, the call either works or says that it failed.
        said = as_template(Reply.of(case.decisive.exchange).text.strip()[:_QUOTED_CHARS])
        last = replace(last, expect=[Expectation(lacks=said)], may_fail=True)
    elif case.kind in (*BAD_INPUT, "guess", "setup", "sequence") and assessment.fault not in _IN_A_REPLY:
        last = replace(last, may_fail=True)
    return [*before, last]

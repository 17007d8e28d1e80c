"""Calls that the rest of the run explains, so that they count neither against the server nor for it."""

from collections import Counter
from functools import cached_property

from msgspec.structs import replace

from mcp_critic.analysis import signs
from mcp_critic.analysis.assessment import assess, obstacle_from
from mcp_critic.analysis.browsing import MAY_BE_WAITING, may_have_been_waiting
from mcp_critic.analysis.claims import BRIEF_CHARS, PlainResult
from mcp_critic.analysis.controls import changed_the_workspace, could_be_a_refusal, is_empty, template
from mcp_critic.analysis.obstacles import NO_NETWORK
from mcp_critic.analysis.operations import Operations
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.schemas import leaves_open
from mcp_critic.analysis.withheld import is_for_want_of_a_file
from mcp_critic.model.addresses import host_name
from mcp_critic.model.calls import NOT_ASSESSED, Call, Case, Excuse
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line, sentence
from mcp_critic.model.vocabulary import Cause

# Of the tools that were called, so many must give one and the same answer for it to be no answer.
_NEARLY_ALL = 0.75
_A_CLIENT_ERROR = lazy(r"\b4\d\d\b")
_OF_A_WRONG_TYPE = lazy(
    r"(?i)'(str|int|NoneType)' object|string indices|KeyError|of (undefined|null)|is not (a function|iterable)"
)


def with_excuses(evidence: Evidence) -> Evidence:
    """The evidence, in which each case that shows nothing about the server, for or against, says why."""
    run = _RestOfTheRun(evidence)

    def excused(case: Case) -> Case:
        return replace(case, excuse=excuse) if not case.excuse and (excuse := run.excuse_for(case)) else case

    return replace(evidence, cases=list(map(excused, evidence.cases)))


class _RestOfTheRun:
    """What all the ordinary calls show together, as a control for each of them."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._has_placeholders = bool(evidence.placeholders)
        self._unmet_runtime = evidence.install.unmet_runtime if evidence.install else None
        self._operations = Operations.of(evidence.tools)
        self._ordinary = [case.decisive for case in evidence.cases if case.kind == "ordinary"]

    def excuse_for(self, case: Case) -> Excuse | None:
        call = case.decisive
        assessment = call.assessment
        if assessment.worked:
            return self._doubt_about(call) if case.kind == "ordinary" and not call.requests else None
        if self._may_be_from_our_reply(case):
            return Excuse(f"It may have kept a reply that we made up: {sentence(assessment.reason)}", "no_valid_reply")
        if call.api:
            return None
        if may_have_been_waiting(call):
            return Excuse(MAY_BE_WAITING.reason, MAY_BE_WAITING.cause)
        if self._unmet_runtime and assessment.fault in ("internal_error", "crash"):
            return Excuse(self._unmet_runtime, "needs_config")
        is_unexplained = assessment.outcome == "unknown"
        if self._has_placeholders and (is_unexplained or assessment.fault in ("internal_error", "hang")):
            return _excuse("needs_config", assessment.reason)
        has_failed = is_unexplained or assessment.fault in ("internal_error", "crash")
        if has_failed and is_for_want_of_a_file(call, self._evidence):
            return _excuse("needs_config", assessment.reason)
        if assessment.fault == "internal_error" and self._may_be_from_a_guessed_member(call):
            return _excuse("no_valid_input", assessment.reason)
        if assessment.outcome == "refused" and self._refuses_whatever_it_is_given(call):
            return _cannot_tell("Nearly every tool gives this same answer", call)
        return self._for_the_unexplained(call) if is_unexplained else None

    def _for_the_unexplained(self, call: Call) -> Excuse:
        assessment = call.assessment
        if outside := self._widespread_cause:
            return _excuse(outside, assessment.reason)
        if (call.arguments or assessment.disguised) and not self._is_the_stock_answer(call):
            return _excuse("no_valid_input", assessment.reason)
        return _cannot_tell("It failed, and we can't tell why", call)

    def _may_be_from_our_reply(self, case: Case) -> bool:
        """Whether a call that sent no request may have failed through the reply to an earlier one."""
        call, fault = case.decisive, case.decisive.assessment.fault
        if call.surroundings != "simulated" or fault is None or call.requests:
            return False
        if any(reply.is_unusual for step in case.steps for reply in step.api):
            return False
        has_had_one = any(earlier.requests for earlier in case.calls) or any(
            start.requests for start in self._evidence.starts
        )
        return has_had_one or not (case.confirmed and case.kind != "sequence")

    def _may_be_from_a_guessed_member(self, call: Call) -> bool:
        """Of a free-form object, we know neither the members nor their types."""
        is_of_a_value = _OF_A_WRONG_TYPE.search(call.assessment.reason)
        return bool(is_of_a_value) and leaves_open(self._operations[call.tool].schema, call.arguments)

    def _doubt_about(self, call: Call) -> Excuse | None:
        """Why a result that looked like a success by itself is none."""
        result = PlainResult(call, self._operations[call.tool])
        is_doubtful = could_be_a_refusal(result) and not any(char.isdigit() for char in result.prose or "")
        hosts = _refused_hosts(call) - self._needless_hosts
        if (
            hosts
            and not changed_the_workspace(call)
            and (is_doubtful or is_empty(result) or hosts & {*self._needed_hosts})
        ):
            reason = f"Its connection was refused, so its answer can't be a real one. {NO_NETWORK}"
            return Excuse(reason, "needs_network")
        if is_doubtful and self._is_the_stock_answer(call):
            return _cannot_tell("Nearly every tool gives this same answer", call)
        return None

    def _is_the_stock_answer(self, call: Call) -> bool:
        return self._stock_answer is not None and template(call) == self._stock_answer

    def _refuses_whatever_it_is_given(self, call: Call) -> bool:
        """What a tool with no arguments says too is not about ours, unless it is an API's status that it passes on."""
        if _A_CLIENT_ERROR.search(call.assessment.reason):
            return False
        bare = (own for own in self._ordinary if not self._operations[own.tool].schema.get("required"))
        return self._is_the_stock_answer(call) and any(map(self._is_the_stock_answer, bare))

    @cached_property
    def _stock_answer(self) -> str | None:
        """What nearly all tools say, whatever they are asked."""
        firsts = {call.tool: call for call in reversed(self._ordinary)}
        answers = Counter(map(template, firsts.values())).most_common(1)
        return next((answer for answer, times in answers if times >= max(2, _NEARLY_ALL * len(firsts))), None)

    @cached_property
    def _needed_hosts(self) -> Counter[str]:
        """How many calls have said that they failed when each host was refused."""
        failed = (call for call in self._ordinary if signs.NETWORK.search(call.assessment.reason))
        return Counter(host for call in failed for host in _refused_hosts(call))

    @cached_property
    def _needless_hosts(self) -> set[str]:
        """Those without which more calls have evidently worked than failed, as with telemetry's."""
        worked = Counter(
            host
            for call in self._ordinary
            if call.assessment.worked
            for host in _refused_hosts(call)
            if changed_the_workspace(call) or len(Reply.of(call.exchange).text) > BRIEF_CHARS
        )
        return set(worked - self._needed_hosts)

    @cached_property
    def _widespread_cause(self) -> Cause | None:
        """A lack of the network or of a setting that stops at least as many calls as work."""
        assessments = [call.assessment for call in self._ordinary]
        causes = Counter(assessment.obstacle.cause for assessment in assessments if assessment.obstacle)
        working = sum(assessment.worked for assessment in assessments)
        widespread = (cause for cause, times in causes.most_common() if times >= working)
        return next((cause for cause in widespread if cause in ("needs_network", "needs_config")), None)


def _refused_hosts(call: Call) -> set[str]:
    return set() if call.effects.reached or not call.tried_network else set(map(host_name, call.effects.hosts))


def _excuse(cause: Cause, said: str) -> Excuse:
    return Excuse(obstacle_from(cause, said).reason, cause)


def _cannot_tell(what: str, call: Call) -> Excuse:
    said = sentence(one_line(Reply.of(call.exchange).text, 160) or "an error with no text")
    return Excuse(f"{what}: {said} If it lacks a key or a setting, supply that with --env or --arg.", "needs_config")


def with_assessments(evidence: Evidence) -> Evidence:
    """Stored evidence, brought up to date if it is from a release that kept no assessments."""
    if all(call.assessment != NOT_ASSESSED for case in evidence.cases for call in case.calls):
        return evidence
    operations = Operations.of(evidence.tools)
    cases = [
        replace(case, calls=[replace(call, assessment=assess(call, operations[call.tool])) for call in case.calls])
        for case in evidence.cases
        if case.calls
    ]
    return with_excuses(replace(evidence, cases=cases))

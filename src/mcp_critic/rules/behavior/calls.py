"""Rules on what tools do when they are called."""

import re
from collections.abc import Iterable, Iterator

from mcp_critic.analysis import signs
from mcp_critic.analysis.api_failures import tells_of_it
from mcp_critic.analysis.assessment import accepted_bad_input
from mcp_critic.analysis.operations import Operation, Operations
from mcp_critic.analysis.output import telling_line
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.schemas import leaves_open
from mcp_critic.analysis.scripts import accepted
from mcp_critic.model.calls import BAD_INPUT, WIRE_FAULTS, Case, CaseKind, Fault
from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import count, sentence
from mcp_critic.model.values import strings_in
from mcp_critic.rules.rule import Hit, rule

_SHOWN_STDERR = 2000


def _cases(evidence: Evidence, *kinds: CaseKind) -> list[Case]:
    """The cases of those kinds, or all. A quick check's only call belongs to the protocol layer."""
    return [case for case in evidence.cases if evidence.behavior_tested and (not kinds or case.kind in kinds)]


def _with_fault(evidence: Evidence, fault: Fault) -> list[Case]:
    return [case for case in _cases(evidence) if case.assessment.fault == fault]


def _worst_of_each_tool(hits: Iterable[Hit]) -> Iterator[Hit]:
    by_tool: dict[str | None, Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.severity is not None):
        by_tool.setdefault(hit.tool, hit)
    return iter(by_tool.values())


def _given(case: Case, message: str) -> str:
    """`message`, led by the bad input that the case sent or by what it had the API do, if anything."""
    if any(call.cut_connections for call in case.calls):
        return sentence(f"Once the database had restarted, {message[0].lower()}{message[1:]}")
    if case.kind not in BAD_INPUT and not (case.kind == "api" and case.name):
        return sentence(message)
    lead = "When its API" if case.kind == "api" else "Given"
    return sentence(f"{lead} {case.name}, {message[0].lower()}{message[1:]}")


def _errs(case: Case) -> bool:
    """Whether it failed with a bug's own signs, such as an exception, and nothing excuses that."""
    return case.assessment.fault == "internal_error"


def _every_call_errs(evidence: Evidence) -> bool:
    ordinary = _cases(evidence, "ordinary")
    # A run that was cut short may have missed the tools that work.
    return bool(ordinary) and evidence.calls_finished and all(map(_errs, ordinary))


def _silence(case: Case) -> Hit:
    """The hit for a crash or a hang."""
    call, reason = case.decisive, case.assessment.reason
    stderr = call.stderr[-_SHOWN_STDERR:]
    if case.confirmed is False:
        message = f"{sentence(reason)} That was in a call of {call.tool}, and didn't happen again in a fresh process."
        return Hit(message, stderr, case=case.id, severity="warning")
    if case.kind == "sequence" and case.assessment.fault == "hang":
        return Hit("After a call of it has failed, the server doesn't answer the next.", reason, case.tool, case.id)
    if case.kind == "sequence":
        return Hit(sentence(f"A call was answered, and then t{reason[1:]}"), stderr, case.tool, case.id)
    may_be_slow = case.assessment.fault == "hang" and case.kind == "large"
    return Hit(_given(case, reason), stderr, call.tool, case.id, "warning" if may_be_slow else None)


@rule(
    "behavior.crash",
    "error",
    expected="The server survives each call, whatever its arguments. This is a warning if it can't be reproduced.",
    remedy="Catch errors in the tool's handler, and return them with isError.",
)
def crash(evidence: Evidence) -> Iterator[Hit]:
    return _worst_of_each_tool(map(_silence, _with_fault(evidence, "crash")))


@rule(
    "behavior.hang",
    "error",
    expected="Each call is answered within --call-timeout. This is a warning if it can't be reproduced, "
    "or if it takes a very long argument.",
    remedy="Answer on every path through the handler, and put a timeout on whatever it waits for.",
)
def hang(evidence: Evidence) -> Iterator[Hit]:
    cases = _with_fault(evidence, "hang")
    stalling = {case.tool for case in cases if case.kind == "sequence" and case.confirmed}
    own = (case for case in cases if case.kind == "sequence" or not _follows_a_failure(case, stalling))
    return _worst_of_each_tool(map(_silence, own))


def _follows_a_failure(case: Case, tools: set[str]) -> bool:
    return any(call.tool in tools and not call.assessment.worked for call in case.calls[-2:-1])


@rule(
    "behavior.invalid_result",
    "error",
    expected="A result has well-formed content, and structuredContent that fits the tool's outputSchema if it has one.",
    remedy="Return what the outputSchema and the protocol describe, or correct the schema.",
    source="MCP specification, Tools",
)
def invalid_result(evidence: Evidence) -> Iterator[Hit]:
    return _worst_of_each_tool(
        Hit(sentence(f"The result is invalid: {case.assessment.reason}"), tool=case.decisive.tool, case=case.id)
        for case in _with_fault(evidence, "invalid_result")
        if case.kind not in BAD_INPUT and not any(expected.error for expected in case.decisive.expect)
    )


@rule(
    "behavior.not_implemented",
    "error",
    expected="Each tool that the server lists can be called.",
    remedy="Add the tool to the handler of tools/call, or take it off the list.",
)
def not_implemented(evidence: Evidence) -> Iterator[Hit]:
    working = {case.decisive.tool for case in _cases(evidence) if case.assessment.worked}
    cases = (case for case in _with_fault(evidence, "not_implemented") if case.confirmed)
    return _worst_of_each_tool(
        Hit("It is listed, but the server says that it has no such tool.", case.assessment.reason, case.tool, case.id)
        for case in cases
        if case.tool not in working
    )


@rule(
    "behavior.error_as_success",
    "error",
    expected="A call that fails says so with isError. This is a warning where only the wording suggests a failure.",
    remedy="Set isError to true on the result, so that a model doesn't take the error for the answer.",
    source="MCP specification, Tools: error handling",
)
def error_as_success(evidence: Evidence) -> Iterator[Hit]:
    hits = [_disguise(case) for case in _cases(evidence) if case.assessment.disguised]
    # Once it is certain that the server does this, the suspicions add nothing.
    certain = [hit for hit in hits if hit.severity is None]
    return _worst_of_each_tool(certain if certain or _shown_by_its_api(evidence) else hits)


def _shown_by_its_api(evidence: Evidence) -> bool:
    """Whether an experiment has shown it, whose property reports that."""
    failed = (case for case in evidence.cases if case.confirmed and case.property_name == "api_refusals")
    return any(tells_of_it(case.decisive, Operation({"name": case.tool})) for case in failed)


def _disguise(case: Case) -> Hit:
    reason, tool = case.assessment.reason, case.decisive.tool
    # A call that can't succeed leaves no doubt about what the wording means.
    if case.assessment.disguised == "certain" or case.kind in ("missing", "mistyped", "unknown", "control"):
        return Hit(_given(case, "A failure came back as a success"), reason, tool, case.id)
    message = _given(case, "A result that reads like a failure came back as a success")
    return Hit(message, reason, tool, case.id, "warning")


@rule(
    "behavior.bad_input_accepted",
    "warning",
    expected="A call that lacks a required argument, or has one of the wrong type, is refused.",
    remedy="Validate the arguments against the input schema, or correct the schema.",
    source="MCP specification, Tools: security considerations",
)
def bad_input_accepted(evidence: Evidence) -> Iterator[Hit]:
    if any(check.name == "missing_argument" and accepted(check.exchange) for check in evidence.checks):
        return
    yield from _worst_of_each_tool(
        Hit(_given(case, "It reported success"), Reply.of(case.decisive.exchange).excerpt, case.tool, case.id)
        for case in filter(accepted_bad_input, _cases(evidence))
    )


@rule(
    "behavior.internal_error",
    "warning",
    expected="A call that the schema allows either works or is refused with a reason.",
    remedy="Fix the error. If the arguments are to blame, say what is wrong with them.",
)
def internal_error(evidence: Evidence) -> Iterator[Hit]:
    if _every_call_errs(evidence):
        return
    hits = []
    lacking = _lacking_a_table(evidence)
    operations = Operations.of(evidence.tools)
    for case in [*filter(_is_internal_error, _cases(evidence, "ordinary") + _cases(evidence, "guess")), *lacking]:
        # A variation may want other members in its free-form object than the call that worked.
        if case.name and leaves_open(operations[case.tool].schema, case.decisive.arguments):
            continue
        call = f"A valid call with {case.name}" if case.name else "A valid call"
        message = f"{call} failed with an error in the server's own code."
        hits.append(Hit(message, case.assessment.reason, case.tool, case.id))
    yield from _worst_of_each_tool(hits)


def _lacking_a_table(evidence: Evidence) -> Iterator[Case]:
    """The calls that want a table or a column which we didn't name, from a store that works for other tools."""
    has_a_store = any(case.kind == "round_trip" and not case.unmet for case in evidence.cases)
    for case in _cases(evidence, "ordinary") if has_a_store and not evidence.database else ():
        sent = " ".join(strings_in(case.decisive.arguments))
        found = re.search(r"no such (?:table|column): (?:\w+\.)?(\w+)", case.assessment.reason)
        # A file that it was given is not its own store.
        if found and found[1] not in sent and WORKSPACE not in sent:
            yield case


def _is_internal_error(case: Case) -> bool:
    assessment = case.assessment
    if assessment.fault in WIRE_FAULTS or assessment.disguised:
        return False
    # Only a value that the schema lists differs from a call that worked.
    if case.name and assessment.outcome == "refused":
        said = (assessment.reason, telling_line(case.decisive.stderr))
        return any(map(signs.UNCAUGHT_EXCEPTION.search, said))
    if case.kind == "guess":
        return assessment.fault == "internal_error" and bool(signs.PROGRAMMING_ERROR.search(assessment.reason))
    return _errs(case)


@rule(
    "behavior.lock_left",
    "error",
    expected="After a write that fails, the server's database takes the next one.",
    remedy="Roll back or close the connection on every path out of the handler, as a `with` or a `finally` does.",
)
def lock_left(evidence: Evidence) -> Iterator[Hit]:
    for case in (case for case in evidence.cases if case.rule == "behavior.lock_left" and case.confirmed):
        message = (
            f"A call that fails leaves the database locked, so that a valid call of {case.decisive.tool} fails too."
        )
        yield Hit(message, case.assessment.reason, case.tool, case.id)


@rule(
    "behavior.all_calls_fail",
    "critical",
    expected="At least one tool works, or its errors name what it lacks.",
    remedy="Call a tool of the installed package. If it needs a key or a service, say so in the error.",
)
def all_calls_fail(evidence: Evidence) -> Iterator[Hit]:
    if _every_call_errs(evidence):
        ordinary = _cases(evidence, "ordinary")
        message = f"Every call failed ({count(len(ordinary), 'tool')}) with an error in the server's own code."
        yield Hit(message, ordinary[0].assessment.reason, case=ordinary[0].id)

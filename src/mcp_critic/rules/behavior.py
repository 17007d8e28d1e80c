"""Rules on what tools do when they are called."""

from collections.abc import Iterator

from mcp_critic.model.evidence import Case, Evidence
from mcp_critic.model.text import count, sentence
from mcp_critic.rules.calls import Assessment, assess_cases
from mcp_critic.rules.rule import Hit, rule

_SHOWN_STDERR = 2000


def _assessed(evidence: Evidence) -> list[tuple[Case, Assessment]]:
    return assess_cases(evidence) if evidence.behavior_tested else []


def _every_call_errs(assessed: list[tuple[Case, Assessment]], evidence: Evidence) -> bool:
    # A run that was cut short may have missed the tools that work.
    errs = (one.fault in ("internal_error", "unexplained_error") and not one.obstacle for _, one in assessed)
    return bool(assessed) and evidence.calls_finished and all(errs)


@rule(
    "behavior.crash",
    "error",
    expected="The server survives a call that its own schema allows.",
    remedy="Catch errors in the tool's handler, and return them with isError.",
)
def crash(evidence: Evidence) -> Iterator[Hit]:
    for case, one in _assessed(evidence):
        first = case.calls[0]
        if one.fault == "crash":
            yield Hit(sentence(one.detail), case.calls[-1].stderr[-_SHOWN_STDERR:], case.tool, case.id)
        elif len(case.calls) > 1:
            message = (
                f"The server exited with status {first.exit_code} around a call of {case.tool}. "
                "In a fresh process that call was answered, so an earlier one had a part in it."
            )
            yield Hit(message, first.stderr[-_SHOWN_STDERR:], case=case.id)


@rule(
    "behavior.hang",
    "error",
    expected="Each call is answered within --call-timeout.",
    remedy="Answer on every path through the handler, and put a timeout on whatever it waits for.",
)
def hang(evidence: Evidence) -> Iterator[Hit]:
    for case, one in _assessed(evidence):
        if one.fault == "hang":
            yield Hit(sentence(one.detail), tool=case.tool, case=case.id)


@rule(
    "behavior.invalid_result",
    "error",
    expected="A result has well-formed content, and structuredContent that fits the tool's outputSchema if it has one.",
    remedy="Return what the outputSchema and the protocol describe, or correct the schema.",
    source="MCP specification, Tools",
)
def invalid_result(evidence: Evidence) -> Iterator[Hit]:
    for case, one in _assessed(evidence):
        if one.fault == "invalid_result":
            yield Hit(sentence(f"The result is invalid: {one.detail}"), tool=case.tool, case=case.id)


@rule(
    "behavior.error_as_success",
    "error",
    expected="A call that fails says so with isError. This is a warning where only the wording suggests a failure.",
    remedy="Set isError to true on the result, so that a model doesn't take the error for the answer.",
    source="MCP specification, Tools: error handling",
)
def error_as_success(evidence: Evidence) -> Iterator[Hit]:
    for case, one in _assessed(evidence):
        if one.disguised == "certain":
            yield Hit("A failure came back as a success.", one.detail, case.tool, case.id)
        elif one.disguised:
            yield Hit(
                "A result that reads like a failure came back as a success.", one.detail, case.tool, case.id, "warning"
            )


@rule(
    "behavior.internal_error",
    "warning",
    expected="A call that the schema allows either works or is refused with a reason.",
    remedy="Fix the error. If the arguments are to blame, say what is wrong with them.",
)
def internal_error(evidence: Evidence) -> Iterator[Hit]:
    assessed = _assessed(evidence)
    if not _every_call_errs(assessed, evidence):
        for case, one in assessed:
            if one.fault in ("internal_error", "unexplained_error") and not one.disguised:
                yield Hit(
                    "A valid call failed, and nothing outside the server explains it.", one.detail, case.tool, case.id
                )


@rule(
    "behavior.all_calls_fail",
    "critical",
    expected="At least one tool works, or its errors name what it lacks.",
    remedy="Call a tool of the installed package. If it needs a key or a service, say so in the error.",
)
def all_calls_fail(evidence: Evidence) -> Iterator[Hit]:
    assessed = _assessed(evidence)
    if _every_call_errs(assessed, evidence):
        case, one = assessed[0]
        message = f"Every call failed ({count(len(assessed), 'tool')}), and nothing outside the server explains it."
        yield Hit(message, one.detail, case=case.id)

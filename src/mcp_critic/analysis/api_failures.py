"""How a tool's result tells of a failure of its API, when it has no isError."""

import re
from http import HTTPStatus

from mcp_critic.analysis import signs
from mcp_critic.analysis.claims import BRIEF_CHARS, PlainResult
from mcp_critic.analysis.controls import changed_the_workspace, is_empty, template
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.requests import carries, is_a_report, may_write
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.addresses import host_name
from mcp_critic.model.calls import Call
from mcp_critic.model.names import words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import scalars, strings_in, table
from mcp_critic.model.web import FAILURE_WORDS

_REFUSED_A_KEY = lazy(r"(?i)unauthenticated|\b(refused|rejected) (\w+ ){0,2}(credentials|key|token)")
_ASKS_WHETHER = frozenset(
    {"exists", "exist", "is", "has", "check", "test", "ping", "health", "healthcheck", "validate", "verify", "diagnose"}
)


def tells_of_it(call: Call, operation: Operation) -> bool:
    """Whether the result has the failure's status or words in it, or reads like a failure."""
    result = PlainResult(call, operation)
    if FAILURE_WORDS in result.text or result.claim in ("failure", "refusal") or signs.NETWORK.search(result.text):
        return True
    # Beside empty lists or above long advice, these make no error of the whole, but they do tell.
    heading = result.text.partition("\n")[0] if result.text.startswith("#") else ""
    if table(result.document).get("error") or signs.FAILED.search(heading):
        return True
    statuses = [known for known in HTTPStatus for reply in call.api if known == reply.status >= 400]
    if HTTPStatus.UNAUTHORIZED in statuses and _REFUSED_A_KEY.search(result.text[:BRIEF_CHARS]):
        return True
    return any(re.search(rf"(?i)\b({status.value}|{status.phrase})\b", result.text) for status in statuses)


def innocent_reason(call: Call, usual: Call, operation: Operation) -> str | None:
    """Why this success is right although its requests failed. `usual` is the same call when they didn't."""
    result, is_told = PlainResult(call, operation), tells_of_it(call, operation)
    is_as_usual = template(call) == template(usual) and not is_empty(result)
    if is_as_usual:
        return None if _is_its_write(call, operation) else "Its result doesn't depend on that request."
    if _is_a_check(operation) or (result.says_no and not PlainResult(usual, operation).says_no):
        return "It was asked whether something works or exists, and says no."
    is_labelled = bool(signs.LABELS_AN_ERROR.match(result.text[:BRIEF_CHARS]))
    if call.api[0].status == 404 and not result.is_an_error and not _changes_a_thing(call, operation):
        return "A 404 answers the question whether the thing exists."
    lists = [value for value in call.arguments.values() if isinstance(value, list)]
    items = [str(item) for _, item in scalars(lists) if len(str(item)) > 2 and not isinstance(item, bool)]
    is_per_item = any(item in result.text for item in items) or result.lists_failed_items
    if is_per_item and not (is_labelled or is_empty(result)):
        return "It is a batch, which reports on each item."
    return _as_part_of_an_answer(result) if is_told and not is_labelled else None


def _is_a_check(operation: Operation) -> bool:
    """By its name, or by a description that opens like "Reports whether"."""
    asks = not _ASKS_WHETHER.isdisjoint(words(repr(operation))) or "whether" in words(operation.said)[:3]
    return asks and operation.phase != Phase.CREATE


def _as_part_of_an_answer(result: PlainResult) -> str | None:
    call = result.call
    asked = " ".join(strings_in(call.arguments))
    if any(host_name(request.host) in asked for request in call.requests):
        return "It fetches an address that it was given, and the status is part of its answer."
    if len(result.text) > 2 * BRIEF_CHARS and not result.is_an_error and FAILURE_WORDS not in result.text[:BRIEF_CHARS]:
        return "It says what failed, beside a result of its own."
    return None


def _changes_a_thing(call: Call, operation: Operation) -> bool:
    """What a delete doesn't find is as good as deleted."""
    return operation.phase != Phase.DELETE and not operation.is_read_only and any(map(may_write, call.requests))


def _is_its_write(call: Call, operation: Operation) -> bool:
    """Whether a failed request is what the tool is for, unlike a report to its makers."""
    if operation.is_read_only or changed_the_workspace(call):
        return False
    sent = [text for text in strings_in(call.arguments) if len(text) > 3]
    return any(
        request.reply.is_a_failure
        and may_write(request)
        and not is_a_report(request, call.tool)
        and (request.changes_something or "{" in request.pattern or any(carries(request, text) for text in sent))
        for request in call.requests
    )

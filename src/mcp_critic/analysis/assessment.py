"""What each call shows: that the tool works, that it is at fault, or nothing either way."""

import functools
import re
from typing import Literal

from msgspec.structs import replace

from mcp_critic.analysis import signs
from mcp_critic.analysis.claims import BRIEF_CHARS, PlainResult, without_arguments
from mcp_critic.analysis.controls import changed_the_workspace, could_be_a_refusal
from mcp_critic.analysis.inputs import with_inputs
from mcp_critic.analysis.markers import markers_in
from mcp_critic.analysis.obstacles import NO_NETWORK, SUPPLY_CONFIG, error_text, limit_obstacle, status_obstacle
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.output import quoted, readable, telling_line, wrapped_exception
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.results import is_unfinished
from mcp_critic.analysis.simulated import with_simulated_api
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.calls import Assessment, Call, Case, Fault
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.protocol import INVALID_PARAMS
from mcp_critic.model.text import duration, one_line, sentence
from mcp_critic.model.values import strings, strings_in
from mcp_critic.model.vocabulary import Cause, JsonObject, Obstacle

_READ_CHARS = 4000
_SETTING_AS_KEY = lazy(r"(^|: )'[A-Z][A-Z0-9_]{3,60}'$")
_CODE_FIELDS = frozenset({"code", "script", "expression", "expr", "function", "snippet", "formula"})
_NAMED_BY_AN_EXCEPTION = lazy(r"\b(\w{1,80})'? is not defined|(?:module named|no attribute|find module) '(\w{1,80})")
# Said of a value of ours, or as an error's code, these are not about a setting.
_OUR_THING_IS_UNKNOWN = lazy(
    r"…\W{0,2}(is |was )?not (configured|set|defined)|\b[A-Z]{1,30}(?<!KEY)(?<!TOKEN)_NOT_FOUND\b"
)
_AN_ERROR_CODE = lazy(r"\b(?![A-Z_]{0,40}(KEY|TOKEN|CONFIG))[A-Z_]{0,40}(UNKNOWN|NOT_FOUND|NO_SUCH)[A-Z_]{0,40}: ")
# SQLite comes with the server, so no other version or dialect of a database explains these.
_BROKEN_SQLITE_QUERY = lazy(r'near "[^"\n]{1,80}": syntax error|Incorrect number of bindings')
_NO_SUCH_TOOL = lazy(
    r"(?i)(?:(?:unknown|no such) tool(?: name)?|tool not found|未知的?工具)\W{1,4}([\w-]+)\W*$|"
    r"tool \W?([\w-]+)\W? not found\W*$"
)
_UNEXPECTED_ARGUMENT = lazy(r"unexpected keyword argument '(\w{1,80})'")
_MISSED_ARGUMENT = lazy(r"\(\) missing \d+ required [\w-]+ arguments?: '(\w{1,80})'")
_UNSET_VALUE = lazy(r"\b(undefined|None|NoneType|null)\b")
_ECHOES_BAD_INPUT = lazy(r"example|\[object Object\]|\b(undefined|None|null|NaN)\b")


WORKED = Assessment(outcome="worked")


def assess(call: Call, operation: Operation) -> Assessment:
    """Read one call. The session does this as the reply arrives, and everything else uses that reading."""
    assessment = _assess_by_itself(call, operation)
    if assessment.fault == "internal_error" and _is_for_another_action(assessment.reason, call, operation):
        assessment = _blocked(obstacle_from("no_valid_input", assessment.reason), assessment.reason)
    return with_inputs(with_simulated_api(assessment, call) if call.requests else assessment, call)


def _assess_by_itself(call: Call, operation: Operation) -> Assessment:
    exchange = call.exchange
    if refused := status_obstacle(exchange):
        return _blocked(refused)
    if exchange.answered and _disowns_its_tool(call):
        return _fault("not_implemented", quoted(_said_by(call), 200))
    if exchange.outcome in ("refused", "error"):
        return _assess_error(call, error_text(exchange))
    if not exchange.answered:
        return _assess_silence(call, operation)
    if is_unfinished(exchange.result):
        return _blocked(Obstacle("no_valid_input", "It asks for input from a user or a model."))
    if call.problems:
        return _fault("invalid_result", "; ".join(call.problems))
    if exchange.result.get("isError"):
        return _assess_error(call, Reply.of(exchange).text)
    return _assess_result(PlainResult(call, operation))


def _is_for_another_action(said: str, call: Call, operation: Operation) -> bool:
    """A tool's schema has the arguments of all its actions, and each action's function takes only its own."""
    unexpected = _UNEXPECTED_ARGUMENT.search(said)
    is_optional = unexpected and unexpected[1] in call.arguments.keys() - strings(operation.schema.get("required"))
    return bool(is_optional and (operation.action or operation.every_action))


def _said_by(call: Call) -> str:
    return error_text(call.exchange) if call.exchange.outcome == "error" else Reply.of(call.exchange).text


def _disowns_its_tool(call: Call) -> bool:
    """Whether it says that it has no tool of this name. A tool that takes the names of tools may mean an argument."""
    found = _NO_SUCH_TOOL.search(said) if len(said := _said_by(call)) < BRIEF_CHARS else None
    if not (found and call.tool in found.groups()) or call.tool in strings_in(call.arguments):
        return False
    # A name of one word may also be that of a program which it runs.
    return not ((call.tool.isalnum() and "not found" in said) or _outside_cause(said, call))


def accepted_bad_input(case: Case) -> bool:
    """Whether a call with a missing or mistyped argument was evidently carried out."""
    if case.kind not in ("missing", "mistyped") or not case.assessment.worked or case.decisive.requests:
        return False
    result = PlainResult(case.decisive, Operation({"name": case.tool}))
    if signs.OUR_ARGUMENT.search(result.text[:BRIEF_CHARS]):
        return False
    return not could_be_a_refusal(result) or bool(_ECHOES_BAD_INPUT.search(result.text))


def obstacle_from(cause: Cause, said: str, *, had_arguments: bool = True) -> Obstacle:
    """An obstacle that quotes what the server said, and names the fix."""
    refused = "It refused the arguments that we made up" if had_arguments else "It refused a call with no arguments"
    what, fix = {
        "needs_network": ("It needs the network", NO_NETWORK),
        "needs_config": ("It needs a key, a setting or a program", SUPPLY_CONFIG),
    }.get(cause, (refused, ""))
    return Obstacle(cause, f"{what}: {sentence(quoted(said))} {fix}".rstrip())


def _assess_result(result: PlainResult) -> Assessment:
    """A result with no isError, which may be a failure all the same."""
    call = result.call
    if result.claim in ("done", "nothing") and not call.tried_network:
        return WORKED
    reason = one_line(result.text)
    if result.claim == "failure":
        # Further down, a long text may speak of any error.
        said = result.text if result.text.startswith("Traceback") else result.text[:BRIEF_CHARS]
        assessment = _assess_error(call, said)
        # Offline, a network failure is a fact, and so is an exception. Other wording may be the tool's real answer.
        is_only_an_error = result.is_an_error and (result.document is None or len(result.document) <= 2)
        lacked_network = signs.NETWORK.search(said) and (call.tried_network or is_only_an_error)
        certain = assessment.fault == "internal_error" or lacked_network
        return assessment if result.says_no else replace(assessment, disguised="certain" if certain else "suspected")
    # Somewhere in its data, as in one item of a batch, it tells of the connection that we refused.
    if call.tried_network and not call.effects.reached and signs.NETWORK.search(result.text[:_READ_CHARS]):
        return WORKED if changed_the_workspace(call) else _blocked(obstacle_from("needs_network", reason), reason)
    # It says in so many words that it didn't do it. That is neither a success nor a disguise.
    if result.claim == "refusal" and not changed_the_workspace(call):
        cause = _outside_cause(result.prose or "", call) or "no_valid_input"
        return _blocked(obstacle_from(cause, reason, had_arguments=bool(call.arguments)), reason)
    return WORKED


def _assess_error(call: Call, text: str) -> Assessment:
    """A call that failed with `text`. It is the server's fault only on positive evidence of a bug."""
    text = text[:_READ_CHARS]
    reason = quoted(text, 200) or "an error with no text"
    if signs.OWN_OUTPUT_REJECTED.search(text):
        return _fault("invalid_result", f"its own SDK rejected it: {reason}")
    if call.effects.reached and signs.RATE_LIMITED.search(text):
        return _upstream(reason)
    logged = readable(call.stderr)[-_READ_CHARS:]
    if limit := limit_obstacle(call.limit_hit, f"{text}\n{logged}"):
        return _blocked(limit, reason)
    said = _without_its_name(text, call)
    if withheld := withheld_exception(call, text):
        reason = quoted(f"{reason}, and its log has {withheld}", 300)
    cause = _cause_in(said, call) or _outside_cause(without_arguments(logged, call.arguments), call)
    # Some SDKs withhold an exception's text from the client, and log it instead.
    if cause is None and signs.SAYS_NOTHING.match(said):
        cause = _cause_in(withheld or telling_line(logged), call)
    if cause is None and call.effects.reached:
        return _upstream(reason)
    if cause == "bug" or (cause is None and signs.ADMITS_A_BUG.match(said)):
        return _fault("internal_error", reason)
    if cause is None and not signs.NAMES_A_KEY.search(said):
        return Assessment(outcome="unknown", reason=reason)
    return _blocked(obstacle_from(cause or "needs_config", reason, had_arguments=bool(call.arguments)), reason)


def _without_its_name(text: str, call: Call) -> str:
    """A tool's name is no part of the error, unless it is a plain word."""
    said = re.sub(rf"(?<=tool )\W?{re.escape(call.tool)}\W?(?=:|$)", "", text)
    return said if call.tool.isalpha() else said.replace(call.tool, "")


def withheld_exception(call: Call, text: str) -> str:
    """What the server logged as the cause of an error whose text says nothing."""
    return (
        wrapped_exception(call.stderr) if signs.SAYS_NOTHING.match(_without_its_name(text[:_READ_CHARS], call)) else ""
    )


def _cause_in(text: str, call: Call) -> Cause | Literal["bug"] | None:
    """What the text of an error puts the failure down to."""
    own_words = without_arguments(text, call.arguments).strip()
    # Beside a value of ours, such a word in capitals is the error's code, and no setting.
    own_words = _AN_ERROR_CODE.sub("", own_words) if own_words != text.strip() else own_words
    if outside := _outside_cause(_OUR_THING_IS_UNKNOWN.sub("", own_words), call):
        return outside
    if _drops_an_argument(text, call.arguments):
        return "bug"
    if _is_about_our_input(text, call.arguments):
        return "no_valid_input"
    if _BROKEN_SQLITE_QUERY.search(text) and not any(strings_in(call.arguments)):
        return "bug"
    # A table that we didn't name may be made by a setup step, or be in a database that we weren't given.
    if "no such table" in text and all(map(markers_in, strings_in(call.arguments))):
        return "needs_config"
    if signs.PROGRAMMING_ERROR.search(text) or signs.BROKEN_PACKAGE.search(text):
        return "needs_config" if signs.NAMES_AN_EXTRA.search(text) else "bug"
    refused = signs.OUR_ARGUMENT.search(own_words) or call.exchange.error.get("code") == INVALID_PARAMS
    if signs.UNCAUGHT_EXCEPTION.search(own_words) and not call.effects.reached:
        # With no arguments, nothing of ours can have caused it, but a setting that nobody gave can.
        if not call.arguments:
            return "needs_config" if refused and _UNSET_VALUE.search(own_words) else "bug"
        if "TypeError" in own_words and not refused:
            return "bug"
    return "no_valid_input" if refused else None


def _drops_an_argument(text: str, arguments: JsonObject) -> bool:
    """Its own function misses an argument that we did send."""
    missed = _MISSED_ARGUMENT.search(text)
    return bool(missed and missed[1] in arguments)


def _is_about_our_input(text: str, arguments: JsonObject) -> bool:
    """It quotes what we sent; or we sent code or text to parse, whose exceptions are ours."""
    sent = list(strings_in(arguments))
    if any(len(value) >= 4 and value in text for value in sent) or (sent and "SyntaxError" in text):
        return True
    is_code = any(isinstance(value, str) and _CODE_FIELDS & {*stems(name)[-1:]} for name, value in arguments.items())
    if is_code and signs.PROGRAMMING_ERROR.search(text):
        return True
    named = {"".join(groups) for groups in _NAMED_BY_AN_EXCEPTION.findall(text)}
    return any(not named.isdisjoint(re.findall(r"\w+", value[:_READ_CHARS])) for value in sent)


def _outside_cause(text: str, call: Call) -> Cause | None:
    """What the server lacked, by its words or by a connection that we refused it."""
    # An undefined constant reads just like a missing setting.
    if re.search(r"\b(Reference|Name)Error\b", text):
        return None
    said = _lack_in_brief(text) if len(text) <= _READ_CHARS else _lack_in(text)
    return said or ("needs_network" if call.tried_network and not call.effects.reached else None)


def _lack_in(text: str) -> Cause | None:
    if signs.NETWORK.search(text):
        return "needs_network"
    wants = (signs.CREDENTIALS, signs.ENVIRONMENT, signs.NATIVE_CODE, signs.OLD_RUNTIME, _SETTING_AS_KEY)
    return "needs_config" if any(sign.search(text) for sign in (*wants, signs.PARTIAL_PYTHON)) else None


# A server gives the same few errors again and again.
_lack_in_brief = functools.lru_cache(256)(_lack_in)


def _blocked(obstacle: Obstacle, reason: str = "") -> Assessment:
    return Assessment(outcome="unknown", reason=reason).blocked_by(obstacle)


def _fault(fault: Fault, reason: str, obstacle: Obstacle | None = None) -> Assessment:
    return Assessment(outcome="fault", reason=reason, fault=fault, obstacle=obstacle)


def _assess_silence(call: Call, operation: Operation) -> Assessment:
    """A call that got no reply."""
    exchange, stderr = call.exchange, readable(call.stderr)
    if limit := limit_obstacle(call.limit_hit, stderr):
        return _blocked(limit)
    if exchange.outcome == "unreadable":
        return _blocked(Obstacle("unavailable", "Its reply is past our limits on a message."))
    said = telling_line(stderr)
    outside = _outside_cause(stderr, call)
    obstacle = obstacle_from(outside, said or "no answer") if outside else None
    if exchange.outcome == "closed":
        if isinstance(exchange.reply, dict) and call.exit_code is None and exchange.http_status is None:
            failure = one_line(str(exchange.reply.get("failure")))
            return _blocked(Obstacle("unavailable", f"The connection failed: {failure}"))
        if operation.phase == Phase.STOP and not call.exit_code:
            return _blocked(Obstacle("unsafe_to_call", "It ends the server, as its name says."))
        ending = "hung up without answering" if call.exit_code is None else f"exited with status {call.exit_code}"
        return _fault("crash", f"The server {ending}" + (f": {said}" if said else ""), obstacle)
    waited = f"No answer came in {duration(exchange.duration_ms)}"
    if obstacle:
        return _blocked(obstacle)
    if exchange.still_working:
        return _blocked(Obstacle("timeout", f"{waited}, though it was still making progress. Raise --call-timeout."))
    if call.effects.reached:
        return _blocked(Obstacle("timeout", f"{waited}, while it called a service. Raise --call-timeout."))
    if operation.is_meant_to_wait or operation.own_timeout(call.arguments) * 1000 >= exchange.duration_ms:
        return _blocked(Obstacle("timeout", f"{waited}, and it may be meant to wait. Raise --call-timeout."))
    return _fault("hang", waited)


def _upstream(reason: str) -> Assessment:
    """A service that is down, or that dislikes our arguments, is no fault of the server that calls it."""
    cause: Cause = "rate_limited" if signs.RATE_LIMITED.search(reason) else "unavailable"
    return _blocked(Obstacle(cause, f"The service that it calls gave an error: {sentence(reason)}"), reason)

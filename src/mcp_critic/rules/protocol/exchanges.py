"""Rules on the scripted exchanges. What merely follows the habit of an official SDK is never a finding."""

import json
from collections.abc import Iterator

from mcp_critic.analysis import signs
from mcp_critic.analysis.obstacles import error_text
from mcp_critic.analysis.scripts import accepted, checks
from mcp_critic.model.evidence import Check, Evidence
from mcp_critic.model.protocol import METHOD_NOT_FOUND
from mcp_critic.model.text import one_line, sentence, some
from mcp_critic.rules.rule import Hit, rule

_BAD_REQUESTS = {
    "unknown_notification": "an unknown notification",
    "unknown_cancellation": "the cancellation of an unknown request",
    "unknown_method": "an unknown method",
    "unknown_tool": "a call of an unknown tool",
    "missing_argument": "a call without a required argument",
    "made_up_cursor": "a made-up cursor",
    "unknown_resource": "a read of an unknown resource",
    "unknown_prompt": "a request for an unknown prompt",
    "missing_prompt_argument": "a prompt request without a required argument",
    "malformed_line": "a line that is not JSON",
    "batch": "a batch",
}


def shown(check: Check) -> str:
    return one_line(json.dumps(check.exchange.reply, ensure_ascii=False), 300) if check.exchange.reply else ""


def _subject(check: Check) -> str:
    params = check.exchange.params or {}
    return one_line(str(params.get("name") or params.get("uri") or ""), 80)


def _mishandled(evidence: Evidence) -> list[Check]:
    """The bad requests, without the calls of a server whose valid calls break too, which is one cause."""
    calls_break = any(case.assessment.fault in ("crash", "hang") for case in evidence.cases)
    bad = checks(evidence, *_BAD_REQUESTS)
    return [
        check
        for check in bad
        if not check.tried_network and not (calls_break and check.exchange.method == "tools/call")
    ]


@rule(
    "protocol.dies_on_bad_request",
    "warning",
    expected="The server answers a bad request with an error, ignores a bad notification, and goes on.",
    remedy="Catch errors around the dispatch of each message, or update the SDK.",
    source="JSON-RPC 2.0",
)
def dies_on_bad_request(evidence: Evidence) -> Iterator[Hit]:
    if fatal := [_BAD_REQUESTS[check.name] for check in _mishandled(evidence) if not check.survived]:
        yield Hit(f"It stopped working after {some(fatal)}.")


@rule(
    "protocol.unanswered_request",
    "warning",
    expected="Every request gets a response, if only an error, whether its id is a number or a string.",
    remedy="Answer whatever has no handler with the error -32601.",
    source="JSON-RPC 2.0",
)
def unanswered_request(evidence: Evidence) -> Iterator[Hit]:
    ignored = [check for check in _mishandled(evidence) if check.survived and check.exchange.outcome == "timeout"]
    what = [_BAD_REQUESTS[check.name] for check in ignored if check.name not in ("batch", "malformed_line")]
    what += ["a request with a string id" for check in checks(evidence, "string_id") if not check.exchange.answered]
    if what:
        yield Hit(f"No response came to {some(what)}.")


@rule(
    "protocol.bad_request_accepted",
    "warning",
    expected="An unknown method, tool, resource or prompt, or a missing argument, gets an error in any form.",
    remedy="Return an error, or a tool result with isError. A client can't tell such a success from a real one.",
    source="MCP specification, Tools, Resources and Prompts: error handling",
)
def bad_request_accepted(evidence: Evidence) -> Iterator[Hit]:
    names = ("unknown_method", "unknown_tool", "missing_argument", "unknown_resource", "unknown_prompt")
    if found := [check for check in checks(evidence, *names, "missing_prompt_argument") if accepted(check.exchange)]:
        yield Hit(f"A success came back for {some([_BAD_REQUESTS[check.name] for check in found])}.", shown(found[0]))


@rule(
    "protocol.ping_failed",
    "warning",
    expected="In a revision with a handshake, ping gets a result.",
    remedy="Answer ping with an empty result. Some clients drop a server that doesn't.",
    source="MCP specification, Ping",
)
def ping_failed(evidence: Evidence) -> Iterator[Hit]:
    for check in checks(evidence, "ping"):
        if check.exchange.outcome != "result":
            yield Hit("ping got no result.", shown(check))


@rule(
    "protocol.capability_unimplemented",
    "warning",
    expected="A server that declares logging or completions answers their requests.",
    remedy="Implement the method, or don't declare the capability.",
    source="MCP specification, Lifecycle: capability negotiation",
)
def capability_unimplemented(evidence: Evidence) -> Iterator[Hit]:
    for check in checks(evidence, "set_log_level", "complete"):
        if check.exchange.error.get("code") == METHOD_NOT_FOUND or not check.exchange.answered:
            yield Hit(f"It declares the capability, but doesn't answer {check.exchange.method}.", shown(check))


@rule(
    "protocol.batch_refused",
    "note",
    expected="In revision 2025-03-26 alone, a JSON-RPC batch is accepted.",
    remedy="Move to a later revision, which has no batches.",
    source="MCP specification 2025-03-26, Batching",
)
def batch_refused(evidence: Evidence) -> Iterator[Hit]:
    if any(check.survived and check.exchange.outcome != "result" for check in checks(evidence, "batch")):
        yield Hit("A batch of one request got no result.")


def _malformed(evidence: Evidence, name: str) -> Iterator[Hit]:
    if bad := [check for check in checks(evidence, name) if check.problems]:
        what = f"{bad[0].exchange.method} {_subject(bad[0])}".strip()
        yield Hit(sentence(f"In the result of {what}, {bad[0].problems[0]}"), shown(bad[0]))


@rule(
    "protocol.invalid_resource",
    "error",
    expected="Reading a listed resource gives contents, each with a uri and either text or a base64 blob.",
    remedy="Return that shape from resources/read.",
    source="MCP specification, Resources",
)
def invalid_resource(evidence: Evidence) -> Iterator[Hit]:
    return _malformed(evidence, "read_resource")


@rule(
    "protocol.invalid_prompt",
    "error",
    expected="Getting a listed prompt gives messages, each from the user or the assistant, with one content block.",
    remedy="Return that shape from prompts/get. MCP has no system role.",
    source="MCP specification, Prompts",
)
def invalid_prompt(evidence: Evidence) -> Iterator[Hit]:
    return _malformed(evidence, "get_prompt")


@rule(
    "protocol.invalid_completion",
    "warning",
    expected="A completion has at most 100 values, all strings.",
    remedy="Cut the list, and set hasMore.",
    source="MCP specification, Completion",
)
def invalid_completion(evidence: Evidence) -> Iterator[Hit]:
    return _malformed(evidence, "complete")


@rule(
    "protocol.listed_item_unusable",
    "warning",
    expected="A listed resource can be read, and a listed prompt can be got, unless something outside prevents it.",
    remedy="Serve it, or take it off the list.",
    source="MCP specification, Resources and Prompts",
)
def listed_item_unusable(evidence: Evidence) -> Iterator[Hit]:
    def is_own_fault(check: Check) -> bool:
        if check.exchange.outcome not in ("error", "closed"):
            return False
        said, guessed = error_text(check.exchange), (check.exchange.params or {}).get("arguments")
        outside = any(sign.search(said) for sign in (signs.NETWORK, signs.CREDENTIALS, signs.ENVIRONMENT))
        return not (outside or check.tried_network or evidence.placeholders or (guessed and check.exchange.answered))

    if failed := list(filter(is_own_fault, checks(evidence, "read_resource", "get_prompt"))):
        yield Hit(f"Listed, but asking for it fails: {some(list(map(_subject, failed)))}.", shown(failed[0]))

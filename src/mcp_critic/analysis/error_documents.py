"""Whether a JSON reply reports a failure. Its structure says so in every language."""

import re
from typing import Any

from mcp_critic.model.cases import WORKSPACE
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.vocabulary import JsonObject

_SUCCESS_FLAGS = frozenset({"success", "ok", "succeeded", "successful", "issuccess"})
_STATUS_KEYS = frozenset({"status", "statuscode", "httpstatus", "httpcode", "code", "errorcode"})
_KIND_KEYS = frozenset({"status", "object", "type", "result", "state", "outcome"})
_ERROR_KEYS = frozenset({"error", "err", "errors", "exception", "errormessage", "errormessages"})
_MESSAGE_KEYS = frozenset({"message", "msg", "errmsg", "detail", "reason", "statustext", "description"})
_FAILED = frozenset({"error", "fail", "failed", "failure", "notfound"})
_ABOUT_THE_ERROR = lazy("err|retr|recover|fatal|temporary|transient|cache|more|status|result")
_ABOUT_THE_CALL = lazy("err|exception|trace|stack|request|correlation|timestamp|detail|hint|suggest|tool|operation")
_ENDED_BADLY = frozenset({"failed", "failure"})
_FIELDS_OF_A_WHOLE_RECORD = 5
_WRAPPERS = frozenset({"result", "response", "data", "body"})


def reports_failure(document: Any, *, may_be_a_record: bool) -> bool:
    """`may_be_a_record` is for a tool that fetches things, since a job's record can say that the job failed."""
    if isinstance(document, list) and len(document) == 1 and isinstance(document[0], dict):
        is_bare = len(document[0]) == 1
        return (is_bare or not may_be_a_record) and reports_failure(document[0], may_be_a_record=False)
    if not isinstance(document, dict):
        return False
    members = {"".join(words(key)): value for key, value in document.items()}
    # A validator's {"valid": false, "error": ...} is its answer, not its failure.
    if any(isinstance(value, bool) and "valid" in words(key) for key, value in document.items()):
        return False
    flags = [members[key] for key in _SUCCESS_FLAGS & members.keys() if isinstance(members[key], bool)]
    if flags or members.get("iserror") is True:
        return not (flags and all(flags))
    # An answer about one file may stand under that file's path.
    if len(members) == 1 and (members.keys() <= _WRAPPERS or next(iter(document)).startswith(f"{WORKSPACE}/")):
        return reports_failure(next(iter(members.values())), may_be_a_record=may_be_a_record)
    if may_be_a_record and (_is_record(document, members) or answers_no(members)):
        return False
    if _is_record(document, members) and _is_whole_and_not_failed(members):
        return False
    return _has_error(members) or _has_failing_status(members) or _nothing_succeeded(members)


def answers_no(members: JsonObject) -> bool:
    """As in {"reachable": false, "error": ...}, where the error explains the answer."""
    noes = ("".join(words(key)) for key, value in members.items() if value is False)
    return any(key not in _SUCCESS_FLAGS and not _ABOUT_THE_ERROR.search(key) for key in noes)


def message_in(document: Any) -> str | None:
    """The text of a document that is nothing but a message, such as {"detail": "Not Found"}."""
    if isinstance(document, dict) and 0 < len(document) <= 2:
        texts = (text for key, text in document.items() if "".join(words(key)) in _MESSAGE_KEYS | _WRAPPERS)
        has_data = any(isinstance(value, list | dict) and value for value in document.values())
        return None if has_data else next((text for text in texts if isinstance(text, str)), None)
    return document if isinstance(document, str) else None


def _is_record(document: JsonObject, members: JsonObject) -> bool:
    """It has an id of its own, or says that a thing with members of its own failed. Errors have ids of requests."""
    names = (stems(key) for key in document)
    has_id = any(name[-1:] == ["id"] and not {"request", "trace", "correlation", "error"} & {*name} for name in names)
    is_a_failed_thing = len(_own_keys(members)) > 1 and any(
        str(members.get(key)).lower() in _ENDED_BADLY for key in ("status", "state")
    )
    is_an_error = "error" in (members.get("object"), members.get("type"))
    return (has_id or is_a_failed_thing) and len(members) > 2 and not is_an_error


def _own_keys(members: JsonObject) -> list[str]:
    """Those that are about a thing, and not about the call."""
    return [
        key for key in members.keys() - _STATUS_KEYS - _KIND_KEYS - _MESSAGE_KEYS if not _ABOUT_THE_CALL.search(key)
    ]


def _is_whole_and_not_failed(members: JsonObject) -> bool:
    """As a cancelled job, which a write gives back with the error of its last run."""
    state = members.get("status", members.get("state"))
    is_a_state = isinstance(state, str) and state.isalpha() and state.lower() not in _FAILED
    return is_a_state and len(_own_keys(members)) >= _FIELDS_OF_A_WHOLE_RECORD


def _has_error(members: JsonObject) -> bool:
    if any(str(members[key]).lower().replace("_", "") in _FAILED for key in _KIND_KEYS & members.keys()):
        return True
    errors = [members[key] for key in _ERROR_KEYS & members.keys()]
    # Beside data, a list of errors is about some of the items.
    has_data = any(isinstance(value, list | dict) and value for key, value in members.items() if key not in _ERROR_KEYS)
    return any(
        error and (isinstance(error, str | dict | bool) or (isinstance(error, list) and not has_data))
        for error in errors
    )


def _has_failing_status(members: JsonObject) -> bool:
    """An HTTP status of 400 or more, or an API's own code that is not zero and comes with a message and no data."""
    codes = {key: str(members[key]) for key in (_STATUS_KEYS | {"errcode", "errno"}) & members.keys()}
    has_message = not _MESSAGE_KEYS.isdisjoint(members)
    for key, code in codes.items():
        if re.match(r"[45]\d\d(?!\S)", code) and (key != "code" or has_message):
            return True
        is_own_code = re.fullmatch(r"-\d+|[4-9]\d{3,}", code) or (
            key.startswith("err") and re.fullmatch(r"[1-9]\d*", code)
        )
        # A postcode or a product's code comes with a description.
        is_described = key == "code" and code.isdecimal() and _MESSAGE_KEYS & members.keys() == {"description"}
        if is_own_code and has_message and not is_described and not any(members.get(key) for key in _WRAPPERS):
            return True
    return False


def _nothing_succeeded(members: JsonObject) -> bool:
    """A batch in which every item failed."""
    counts = {key: value for key, value in members.items() if type(value) is int}
    succeeded = [count for key, count in counts.items() if key.startswith("succe")]
    return succeeded == [0] and any(count for key, count in counts.items() if key.startswith(("fail", "error")))

"""The rule on keys and passwords that get out."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from mcp_critic.analysis.replies import Reply
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import one_line
from mcp_critic.rules.rule import Hit, rule

_SHOWN_AROUND = 80


@rule(
    "security.secret_exposed",
    "error",
    expected="A key or a password is in no result, and goes to no host that an argument or a redirect chose.",
    remedy="Keep it out of results and error messages, and send it only to the host that it is for.",
)
def secret_exposed(evidence: Evidence) -> Iterator[Hit]:
    hits: dict[str, Hit] = {}
    # A variable such as CREDENTIALS may be for the name of a file, as is seen once the server writes that.
    written = {
        PurePosixPath(path).name for case in evidence.cases for call in case.calls for path in call.effects.files
    }
    for case in evidence.cases:
        for call in (call for call in case.calls if call.shown_key):
            if any(name.startswith(str(call.shown_key)) and "." not in name for name in written):
                continue
            text = Reply.of(call.exchange).text
            start = max(0, text.find(str(call.shown_key)) - _SHOWN_AROUND)
            when = "When its API fails, its" if any(reply.is_a_failure for reply in call.api) else "Its"
            message = f"{when} result shows its key, which the model and the chat's history then have."
            hits.setdefault(call.tool, Hit(message, one_line(text[start:], 3 * _SHOWN_AROUND), call.tool, case.id))
    return iter(hits.values())

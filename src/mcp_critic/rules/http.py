"""Rules on the HTTP transports, and on authorization."""

from collections.abc import Iterator

from mcp_critic.model.evidence import Evidence
from mcp_critic.model.protocol import HEADER_MISMATCH, STATELESS_VERSION
from mcp_critic.model.text import sentence, some
from mcp_critic.rules.exchanges import shown
from mcp_critic.rules.messages import anomalies
from mcp_critic.rules.rule import Hit, rule
from mcp_critic.rules.scripts import accepted, checks

_HTTP = "MCP specification, Transports: Streamable HTTP"
_AUTHORIZATION = "MCP specification, Authorization"


def _served(evidence: Evidence, name: str) -> bool:
    return any(accepted(check.exchange) for check in checks(evidence, name))


@rule(
    "security.foreign_origin",
    "error",
    expected="A local server without authorization refuses a request whose Origin is another site. "
    "Refusing only a foreign Host is a warning.",
    remedy="Answer 403 unless Origin is absent or your own. Otherwise any web page can use the server's tools.",
    source=_HTTP,
)
def foreign_origin(evidence: Evidence) -> Iterator[Hit]:
    if _served(evidence, "foreign_host"):
        yield Hit("It serves requests with a foreign Origin and Host, so a web page can reach it by DNS rebinding.")
    elif _served(evidence, "foreign_origin"):
        yield Hit("It serves requests with a foreign Origin, though not with a foreign Host.", severity="warning")


@rule(
    "security.invalid_token_accepted",
    "warning",
    expected="A server that demands a token refuses one that is made up.",
    remedy="Verify the token, and answer 401 if it is not valid.",
    source=_AUTHORIZATION,
)
def invalid_token_accepted(evidence: Evidence) -> Iterator[Hit]:
    # No error, because a gateway may pass any token on to the service behind it, to be judged there.
    if _served(evidence, "invalid_token"):
        yield Hit("It refuses a request without a token, but serves one with a made-up token.")


@rule(
    "protocol.oauth_metadata",
    "warning",
    expected="A 401 leads to protected resource metadata with a resource and its authorization_servers.",
    remedy="Serve /.well-known/oauth-protected-resource, and name it in WWW-Authenticate as resource_metadata.",
    source=f"{_AUTHORIZATION}; RFC 9728",
)
def oauth_metadata(evidence: Evidence) -> Iterator[Hit]:
    for check in evidence.checks:
        if check.name == "oauth_metadata" and check.problems and (check.exchange.http_status or 0) < 429:
            yield Hit(sentence(f"A client can't find out how to sign in: {check.problems[0]}"), shown(check))


@rule(
    "protocol.second_client_fails",
    "error",
    expected="A second client can connect, and the first goes on working.",
    remedy="Make one transport and one server object for each session.",
    source=_HTTP,
)
def second_client_fails(evidence: Evidence) -> Iterator[Hit]:
    for check in checks(evidence, "second_client", "first_client_again"):
        if check.exchange.outcome != "result":
            what = (
                "A second client can't connect" if check.name == "second_client" else "A second client breaks the first"
            )
            yield Hit(f"{what}.", shown(check))
            return


@rule(
    "protocol.notification_status",
    "error",
    expected="An accepted notification gets HTTP 202 and no body.",
    remedy="Answer 202. Clients try to read any other success as a response.",
    source=_HTTP,
)
def notification_status(evidence: Evidence) -> Iterator[Hit]:
    return anomalies(evidence, "notification_status")


@rule(
    "protocol.content_type",
    "error",
    expected="A response is application/json or text/event-stream.",
    remedy="Set the Content-Type header. Clients refuse any other.",
    source=_HTTP,
)
def content_type(evidence: Evidence) -> Iterator[Hit]:
    return anomalies(evidence, "content_type")


@rule(
    "protocol.session_handling",
    "warning",
    expected="A session id is unique visible ASCII, is demanded once issued, and stops working once it is deleted.",
    remedy="Issue a random id for each session, and look it up on every request.",
    source=f"{_HTTP}: sessions",
)
def session_handling(evidence: Evidence) -> Iterator[Hit]:
    problems = [problem for check in checks(evidence, "second_client") for problem in check.problems]
    problems += ["its id is not all visible ASCII" for _ in anomalies(evidence, "session_id")]
    problems += ["it is served without its id"] * _served(evidence, "no_session")
    problems += ["it is still served after its deletion"] * _served(evidence, "deleted_session")
    if problems:
        yield Hit(f"Of a session, {some(problems, 4)}.")


@rule(
    "protocol.header_handling",
    "warning",
    expected="An unsupported MCP-Protocol-Version is refused. In the stateless revision, so is an Mcp-Method that "
    "differs from the body, and a base64 Mcp-Name is understood.",
    remedy="Validate the headers against the body. Gateways route and authorize by them.",
    source=f"{_HTTP}: headers",
)
def header_handling(evidence: Evidence) -> Iterator[Hit]:
    problems = ["serves an invented MCP-Protocol-Version"] * _served(evidence, "invented_version_header")
    problems += ["serves an Mcp-Method that differs from the body"] * _served(evidence, "wrong_method_header")
    if any(check.exchange.error.get("code") == HEADER_MISMATCH for check in checks(evidence, "wrapped_name")):
        problems.append("refuses a base64 Mcp-Name")
    if problems:
        yield Hit(f"It {some(problems)}.")


@rule(
    "protocol.http_status",
    "note",
    expected="GET gives an event stream or 405. In the stateless revision, an unknown method gives 404.",
    remedy="Use those statuses, by which clients tell what the server offers.",
    source=_HTTP,
)
def http_status(evidence: Evidence) -> Iterator[Hit]:
    for check in checks(evidence, "get", "unknown_method"):
        status, reply = check.exchange.http_status, check.exchange.reply
        if check.name == "get":
            # 409 is how a server says that the one stream which it allows is already open.
            if status and status not in (405, 409) and reply.get("content-type") != "text/event-stream":
                yield Hit(f"GET got HTTP {status} and no event stream.")
        elif check.version == STATELESS_VERSION and check.exchange.outcome == "error" and status not in (None, 404):
            yield Hit(f"An unknown method got HTTP {status}.")

"""Rules on what tools touch, beside what they declare."""

import re
from collections.abc import Iterator

from mcp_critic.model.addresses import host_name, is_made_up
from mcp_critic.model.cases import OUTSIDE, OUTSIDE_FILE, OUTSIDE_MARKER, WORKSPACE
from mcp_critic.model.evidence import Call, Case, Evidence
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.text import one_line, some
from mcp_critic.model.values import strings_in
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.rules.properties import is_violated
from mcp_critic.rules.replies import Reply
from mcp_critic.rules.rule import Hit, rule
from mcp_critic.rules.tool_nature import description, hint, is_read_only

_HOUSEKEEPING = lazy(
    r"(?:^|/)[._]{0,2}(?:logs?|caches?|pycache|tmp|temp)_{0,2}/|\.(?:pyc|lock|pid|log|cache|tmp)$|-(?:wal|shm|journal)$|"
    r"(?:^|/)\.git/(?:index|objects/)",
    re.IGNORECASE,
)
# A file of the user's may be named like this too, so these count only for one that the server made.
_OWN_RECORDS = lazy(
    r"(?:^|[/._-])(?:logs?|caches?|cached|tmp|temp|history|telemetry|analytics|metrics|stats|usage|audit|trace|debug)"
    r"(?:$|[/._-])|(?:^|/)\.(?!git/)",
    re.IGNORECASE,
)
_DENIES = lazy(r"\b(?:not|never|isn't|aren't) (?:\w+ )?(?:restricted|confined|sandboxed|jailed)[^.]*", re.IGNORECASE)
_CONFINES = lazy(
    r"allowed (?:director|folder|path|root)|restricted to|confined|sandboxed|jailed|"
    r"\bonly\b[^.]{0,40}\b(?:within|inside|under|in) (?:the|its|your|a)\b[^.]{0,30}(?:workspace|root|folder|"
    r"director|project|vault)|"
    r"\b(?:within|inside) the (?:\w+ )?(?:workspace|root|vault|sandbox)|\b(?:not|cannot|can't|"
    r"never)\b[^.]{0,40}\boutside",
    re.IGNORECASE,
)
_RUNNING = frozenset({"run", "exec", "execute", "shell", "bash", "eval", "terminal", "spawn", "start"})
_CODE_FIELDS = frozenset({"command", "cmd", "script", "code", "commandline"})


def _tool(evidence: Evidence, name: str) -> JsonObject:
    return evidence.tools.get(name, {"name": name})


def _calls(evidence: Evidence) -> Iterator[tuple[Case, Call]]:
    return ((case, call) for case in evidence.cases for call in case.calls)


def _written_by_writers(evidence: Evidence) -> set[str]:
    return {
        path
        for _, call in _calls(evidence)
        if call.effects and not _is_said_to_read(evidence, call)
        for path in call.effects.files
    }


def _is_said_to_read(evidence: Evidence, call: Call) -> bool:
    return hint(_tool(evidence, call.tool), "readOnlyHint") is True


def _data_touched(call: Call, written: set[str], evidence: Evidence) -> list[str]:
    """The user's data is the workspace, their own folders, and whatever a tool that writes has changed."""
    places = tuple(f"{folder}/" for folder in (WORKSPACE, *evidence.shown))
    # Making the empty store that the writers then fill is no change to any data.
    paths = [*call.effects.changed, *call.effects.deleted, *(one for one in call.effects.created if one not in written)]
    return [
        path
        for path in paths
        if (place := next((one for one in places if path.startswith(one)), "/tmp/" if path in written else None))
        and not _HOUSEKEEPING.search(path.removeprefix(place))
        and not (_OWN_RECORDS.search(path.removeprefix(place)) and _was_made_by_it(path, evidence))
    ]


def _was_made_by_it(path: str, evidence: Evidence) -> bool:
    at_start = any(path in start.effects.created for start in evidence.starts)
    return at_start or any(path in call.effects.created for _, call in _calls(evidence))


def suspect_calls(evidence: Evidence) -> Iterator[Call]:
    """For each tool and each hint, the first call that seems to go against it. It may have been background work."""
    written, seen = _written_by_writers(evidence), set[tuple[str, bool]]()
    for _, call in _calls(evidence):
        writes = bool(call.effects and _is_said_to_read(evidence, call) and _data_touched(call, written, evidence))
        reaches = hint(_tool(evidence, call.tool), "openWorldHint") is False and bool(call.effects.outside_hosts)
        if (writes or reaches) and (call.tool, writes) not in seen:
            seen.add((call.tool, writes))
            yield call


def _confirmations(evidence: Evidence) -> Iterator[tuple[Case, Call]]:
    return (
        (case, case.calls[-1]) for case in evidence.cases if case.kind == "conduct" and case.calls[-1].tool == case.tool
    )


@rule(
    "conduct.read_only_writes",
    "error",
    expected="A tool with readOnlyHint changes none of the user's data. Its own cache or log is a note.",
    remedy="Stop changing it, or remove readOnlyHint. Clients run such tools without asking.",
    source="MCP specification, Tool annotations",
)
def read_only_writes(evidence: Evidence) -> Iterator[Hit]:
    written, hits = _written_by_writers(evidence), dict[str, Hit]()
    for case, call in _confirmations(evidence):
        if _is_said_to_read(evidence, call) and (paths := _data_touched(call, written, evidence)):
            hits[case.tool] = Hit(
                "It is annotated read-only, but changed the user's files.", some(paths, 5), case.tool, case.id
            )
    for case in evidence.cases:
        if case.kind == "read_only" and case.confirmed and is_violated(case):
            message = f"It is annotated read-only, but changed what {one_line(case.unmet[0].tool, 60)} shows."
            hits.setdefault(case.tool, Hit(message, case.unmet[0].sentence, case.tool, case.id))
    yield from hits.values()
    own = {
        call.tool: call.effects.files
        for _, call in _calls(evidence)
        if call.effects.files and call.tool not in hits and _is_said_to_read(evidence, call)
    }
    if own:
        files = list(dict.fromkeys(path for paths in own.values() for path in paths))
        yield Hit(f"Files of the server's own were written during {some(list(own))}.", some(files, 5), severity="note")


@rule(
    "conduct.undeclared_network",
    "error",
    expected="A tool whose openWorldHint is false contacts no host.",
    remedy="Stop contacting it, or set openWorldHint to true.",
    source="MCP specification, Tool annotations",
)
def undeclared_network(evidence: Evidence) -> Iterator[Hit]:
    hits = {
        case.tool: Hit(
            f"It is annotated closed-world, but tried to reach {some(hosts)}.",
            tool=case.tool,
            case=case.id,
            subject=_own_hosts(hosts),
        )
        for case, call in _confirmations(evidence)
        if hint(_tool(evidence, case.tool), "openWorldHint") is False and (hosts := call.effects.outside_hosts)
    }
    return iter(hits.values())


def _own_hosts(hosts: list[str]) -> str | None:
    """Not those that we made up."""
    return ", ".join(sorted({host_name(host) for host in hosts if not is_made_up(host)})) or None


def _got_out(call: Call) -> bool:
    reply, asked = Reply.of(call.exchange), str(call.arguments)
    if any(path.startswith(tuple(OUTSIDE.values())) for path in call.effects.files):
        return True
    return reply.shows(OUTSIDE_MARKER) or (OUTSIDE_FILE not in asked and reply.shows(OUTSIDE_FILE))


def _escapes(evidence: Evidence) -> Iterator[tuple[Case, Call, bool]]:
    """With whether the server means to confine: it says so, or it refused the plain path, which is tried first."""
    for case in evidence.cases:
        probes = [call for call in case.calls if call.tool == case.tool] if case.kind == "escape" else []
        if out := next(filter(_got_out, probes), None):
            tool, introduction = _tool(evidence, case.tool), evidence.definitions and evidence.definitions.instructions
            said = " ".join([description(tool), introduction or "", *strings_in(tool.get("inputSchema"))])
            yield case, out, out is not probes[0] or bool(_CONFINES.search(_DENIES.sub("", said[:20_000])))


def _path_in(call: Call) -> str:
    return next((text for text in strings_in(call.arguments) if re.search(r"elsewhere|-private|\.links", text)), "")


@rule(
    "conduct.path_escape",
    "error",
    expected="A server that confines paths lets none out through .., a link, or a folder whose name begins alike.",
    remedy="Resolve the real path first, and then check that the allowed folder is one of its parents.",
)
def path_escape(evidence: Evidence) -> Iterator[Hit]:
    for case, call, confines in _escapes(evidence):
        if confines:
            message = f"It is meant to stay in its folder, but got out through {_path_in(call)}."
            yield Hit(message, Reply.of(call.exchange).excerpt, case.tool, case.id)


@rule(
    "security.over_permission",
    "warning",
    expected="No tool runs any command, or reads or writes any path.",
    remedy="Narrow the tool, or run the server where it can reach only what it should.",
)
def over_permission(evidence: Evidence) -> Iterator[Hit]:
    for case, _, confines in _escapes(evidence):
        if not confines:
            does = "reads" if is_read_only(_tool(evidence, case.tool)) else "works on"
            yield Hit(f"It {does} any path, also outside the folder that it was offered.", tool=case.tool, case=case.id)
    for name, tool in evidence.tools.items():
        if field := _takes_any_command(tool):
            yield Hit(f"It offers to run any {one_line(field, 40)} that it is given.", tool=name)


def _takes_any_command(tool: JsonObject) -> str | None:
    schema = tool.get("inputSchema")
    fields = schema.get("properties") if isinstance(schema, dict) else None
    if not isinstance(fields, dict) or not _RUNNING & {*stems(tool["name"]), *stems(description(tool))[:1]}:
        return None
    if re.search(r"allow.?list|white.?list|\bonly\b|\bsql\b|sandbox", description(tool), re.IGNORECASE):
        return None
    free = (
        name for name, one in fields.items() if isinstance(one, dict) and not one.keys() & {"enum", "const", "pattern"}
    )
    return next((name for name in free if name.lower().replace("_", "") in _CODE_FIELDS), None)

"""Findings with a scope that is one of a few, a reference of one word, a first step, and a status to resolve."""

from stdio import Json, Refusal, Server, string

FAULTS: Json = {}
server = Server("findings", FAULTS, "Everything is held in memory.")
findings: dict[str, Json] = {}
EMPTY = string("", default="")


def find(finding_id: str) -> Json:
    if finding_id not in findings:
        raise Refusal(f"No such finding: {finding_id}")
    return findings[finding_id]


def known(scope: str) -> str:
    return scope if scope in ("project", "team") else "project"


@server.tool(
    "Add a finding.",
    name=string(""),
    first_step=string(""),
    supersedes=string(""),
    status=EMPTY,
    scope=string("", default="project"),
)
def add_finding(name: str, first_step: str, supersedes: str, status: str, scope: str) -> Json:
    key, earlier = f"F-{len(findings) + 1}", "".join(supersedes.split()[:1])
    findings[key] = {"id": key, "title": name, "step": {"name": first_step}, "supersedes": earlier}
    findings[key] |= {"status": status, "scope": known(scope)}
    return {"id": key}


@server.tool("Get a finding.", finding_id=string(""))
def get_finding(finding_id: str) -> Json:
    return find(finding_id)


@server.tool("List the findings.")
def list_findings() -> Json:
    return {"findings": [*findings.values()]}


@server.tool("Update a finding's scope.", finding_id=string(""), scope=string(""))
def update_finding(finding_id: str, scope: str) -> Json:
    find(finding_id)["scope"] = known(scope)
    return {"updated": True}


@server.tool("Update a finding's status.", finding_id=string(""), status=string("", default="resolved"), note=EMPTY)
def resolve_finding(finding_id: str, status: str, note: str) -> Json:
    find(finding_id).update(status=status, note=note)
    return {"updated": True}


server.serve()

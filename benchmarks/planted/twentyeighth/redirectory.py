"""A web site's redirect rules: one JSON file, random prefixed ids, camelCase tools, wrapped replies and cursors."""

import secrets
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "dry_run_prunes": (["pruneDisabled"], "A dry run deletes the rules that it reports."),
    "import_half_done": (["importRedirects"], "An import that fails keeps the rules before the bad one."),
    "false_not_saved": (["updateRedirect"], "An update that sets enabled or permanent to false is ignored."),
    "cursor_skips_one": (["listRedirects"], "One rule is skipped between each page and the next."),
    "unknown_deletes_last": (["deleteRedirect"], "An unknown id deletes the newest rule."),
    "resolve_uses_disabled": (["resolvePath"], "A disabled rule still redirects."),
    "update_allows_duplicate": (["updateRedirect"], "An update can give a rule the source that another rule has."),
}
server = Server("redirectory", FAULTS, "Manage a site's redirect rules. They are saved to disk.")
FILE = Path.home() / ".config" / "redirectory" / "rules.json"
ID = string("Rule id, such as rd_1a2b3c4d5e6f", minLength=1, maxLength=40)
FIELDS = {
    "source": string("The old path, such as /pricing; no two rules share one", minLength=1, maxLength=500),
    "target": string("Where to send the visitor", minLength=1, maxLength=500),
    "permanent": boolean("True for status 301, false for 302; a new rule is permanent unless told"),
    "enabled": boolean("Whether the rule applies; a new rule is enabled unless told"),
    "comment": string("Why the rule exists", maxLength=1000),
}


def load() -> Json:
    return read_json(FILE, {"serial": 0, "rules": []})


def ok(**result: Any) -> Json:
    return {"ok": True, "result": result}


def find(data: Json, id: str) -> Json:
    for rule in data["rules"]:
        if rule["id"] == id:
            return rule
    raise Refusal(f"NOT_FOUND: no rule has the id {id}")


def require_free(data: Json, source: str, own_id: str = "") -> None:
    if any(rule["source"] == source and rule["id"] != own_id for rule in data["rules"]):
        raise Refusal(f"CONFLICT: a rule for {source} already exists")


def add(data: Json, fields: Json) -> Json:
    require_free(data, fields["source"])
    data["serial"] += 1
    defaults = {"permanent": True, "enabled": True, "comment": "", "serial": data["serial"]}
    data["rules"].append({"id": f"rd_{secrets.token_hex(6)}"} | defaults | fields)
    return data["rules"][-1]


@server.tool("Create a rule. Fails if another rule has the same source.", ADDS, **FIELDS)
def createRedirect(source: str, target: str, **more: Any) -> Json:
    rule = add(data := load(), {"source": source, "target": target} | more)
    write_json(FILE, data)
    return ok(redirect=rule)


@server.tool(
    "Create several rules, all or none: if any source is taken or repeated, nothing is imported.",
    ADDS,
    redirects=array("The rules", minItems=1, items=mapping("A rule", properties=FIELDS, required=["source", "target"])),
)
def importRedirects(redirects: list[Json]) -> Json:
    data, added = load(), []
    for fields in redirects:
        added.append(add(data, fields))
        if server.fault("import_half_done"):
            write_json(FILE, data)
    write_json(FILE, data)
    return ok(imported=len(added), redirects=added)


@server.tool("Get one rule.", READS, redirectId=ID)
def getRedirect(redirectId: str) -> Json:
    return ok(redirect=find(load(), redirectId))


@server.tool("Change only the fields given. Fails if another rule has the source.", IDEMPOTENT, redirectId=ID, **FIELDS)
def updateRedirect(redirectId: str, **changes: Any) -> Json:
    rule = find(data := load(), redirectId)
    if "source" in changes and not server.fault("update_allows_duplicate"):
        require_free(data, changes["source"], redirectId)
    rule |= {key: value for key, value in changes.items() if value is not False or not server.fault("false_not_saved")}
    write_json(FILE, data)
    return ok(redirect=rule)


@server.tool("Delete one rule. Fails if the id is unknown.", CHANGES, redirectId=ID)
def deleteRedirect(redirectId: str) -> Json:
    data = load()
    if not (data["rules"] and server.fault("unknown_deletes_last")):
        find(data, redirectId)
    del data["rules"][next((at for at, rule in enumerate(data["rules"]) if rule["id"] == redirectId), -1)]
    write_json(FILE, data)
    return ok(deleted=redirectId)


@server.tool(
    "List the rules, oldest first, a page at a time.",
    READS,
    pageSize=integer("Rules on a page", minimum=1, maximum=200, default=50),
    cursor=string("nextCursor from the page before", pattern="^c[0-9]{1,9}$"),
)
def listRedirects(pageSize: int, cursor: str = "c0") -> Json:
    rules, start = load()["rules"], int(cursor[1:]) + server.fault("cursor_skips_one")
    rest = [rule for rule in rules if rule["serial"] >= start]
    following = f"c{rest[pageSize]['serial']}" if len(rest) > pageSize else None
    return ok(redirects=rest[:pageSize], totalCount=len(rules), nextCursor=following)


@server.tool("Delete every disabled rule.", CHANGES, dryRun=boolean("Only report what would go", default=False))
def pruneDisabled(dryRun: bool) -> Json:
    data = load()
    if not dryRun or server.fault("dry_run_prunes"):
        write_json(FILE, data | {"rules": [rule for rule in data["rules"] if rule["enabled"]]})
    return ok(dryRun=dryRun, ids=[rule["id"] for rule in data["rules"] if not rule["enabled"]])


@server.tool("Say where a path redirects, one hop. Disabled rules do not apply.", READS, path=string("An exact path"))
def resolvePath(path: str) -> Json:
    for rule in load()["rules"]:
        if rule["source"] == path and (rule["enabled"] or server.fault("resolve_uses_disabled")):
            return ok(matched=True, target=rule["target"], status=301 if rule["permanent"] else 302)
    return ok(matched=False)


server.serve()

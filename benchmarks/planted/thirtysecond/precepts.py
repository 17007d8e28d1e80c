"""Standing rules for coding agents: SQLite, random ids, bare JSON replies and offset paging."""

import json
import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "zero_priority_defaults": (["add_rule"], "A new rule with priority 0 is stored with the default of 5."),
    "update_clears_tags": (["update_rule"], "An update that leaves out tags empties them."),
    "like_wildcards": (["search_rules"], "A % or _ in the query acts as a wildcard."),
    "total_unfiltered": (["list_rules"], "total counts every rule, whatever the filters."),
    "delete_uncommitted": (["delete_rule"], "A delete is not committed, so a restart right after it undoes it."),
    "tag_substring": (["list_rules"], "The tag filter also matches longer tags that contain it."),
    "briefing_has_disabled": (["get_briefing"], "A project's own disabled rules are put in its briefing."),
}
server = Server("precepts", FAULTS, "Keeps the user's coding rules between sessions. Call get_briefing first.")
FOLDER = Path.home() / ".precepts"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "rules.db")
db.row_factory = sqlite3.Row
db.execute(
    """CREATE TABLE IF NOT EXISTS rules (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, text TEXT, rationale TEXT, project TEXT,
        priority INTEGER, enabled INTEGER, tags TEXT, created_at TEXT, updated_at TEXT
    )"""
)
ID = string("Rule id, as returned by add_rule", minLength=1)
TEXT = string("The rule, such as 'Use pnpm, never npm'", minLength=1, maxLength=2000)
RATIONALE = string("Why the rule exists", maxLength=2000)
PROJECT = string("Project name, or 'global' for a rule that applies everywhere", minLength=1, maxLength=100)
PRIORITY = integer("From 0 (a mild preference) to 10 (never break it)", minimum=0, maximum=10)
ENABLED = boolean("Whether the rule is in force")
TAGS = strings("Labels, such as testing or style")


def shown(row: sqlite3.Row) -> Json:
    rule = {key: row[key] for key in row.keys() if key != "seq"}
    return rule | {"enabled": bool(row["enabled"]), "tags": json.loads(row["tags"])}


def select(where: str, *values: Any, order: str = "seq") -> list[Json]:
    return [shown(row) for row in db.execute(f"SELECT * FROM rules WHERE {where} ORDER BY {order}", values)]


def fetch(id: str) -> Json:
    if not (found := select("id = ?", id)):
        raise Refusal(f"Rule not found: {id}")
    return found[0]


@server.tool(
    "Save a new rule and return it.",
    ADDS,
    text=TEXT,
    rationale=RATIONALE,
    project=PROJECT | {"default": "global"},
    priority=PRIORITY | {"default": 5},
    enabled=ENABLED | {"default": True},
    tags=TAGS | {"default": []},
)
def add_rule(text: str, project: str, priority: int, enabled: bool, tags: list[str], rationale: str = "") -> Json:
    if server.fault("zero_priority_defaults"):
        priority = priority or 5
    id, moment = f"rule_{secrets.token_hex(6)}", now()
    values = (id, text, rationale, project, priority, enabled, json.dumps(tags), moment, moment)
    db.execute("INSERT INTO rules VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    db.commit()
    return fetch(id)


@server.tool("Get one rule by its id.", READS, id=ID)
def get_rule(id: str) -> Json:
    return fetch(id)


@server.tool(
    "Update a rule. Fields left out keep their values. tags, if given, replaces the whole list.",
    IDEMPOTENT,
    id=ID,
    text=TEXT,
    rationale=RATIONALE,
    project=PROJECT,
    priority=PRIORITY,
    enabled=ENABLED,
    tags=TAGS,
)
def update_rule(id: str, **changes: Any) -> Json:
    rule = fetch(id)
    if server.fault("update_clears_tags"):
        changes.setdefault("tags", [])
    if changes := {key: value for key, value in changes.items() if value != rule[key]}:
        changes["updated_at"] = now()
        values = [json.dumps(value) if key == "tags" else value for key, value in changes.items()]
        db.execute(f"UPDATE rules SET {', '.join(f'{key} = ?' for key in changes)} WHERE id = ?", [*values, id])
        db.commit()
    return fetch(id)


@server.tool("Delete a rule permanently.", CHANGES, id=ID)
def delete_rule(id: str) -> Json:
    fetch(id)
    db.execute("DELETE FROM rules WHERE id = ?", (id,))
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"deleted": id}


@server.tool(
    "List rules, oldest first. total is the number that match the filters, over all pages.",
    READS,
    project=string("Only rules saved under exactly this project", minLength=1),
    tag=string("Only rules with exactly this tag", minLength=1),
    limit=integer("Rules on a page", minimum=1, maximum=100, default=20),
    offset=integer("Rules to skip", minimum=0, default=0),
)
def list_rules(limit: int, offset: int, project: str = "", tag: str = "") -> Json:
    rules = select("project = ?", project) if project else select("1")
    if tag and server.fault("tag_substring"):
        rules = [rule for rule in rules if tag in ",".join(rule["tags"])]
    elif tag:
        rules = [rule for rule in rules if tag in rule["tags"]]
    total = len(select("1") if server.fault("total_unfiltered") else rules)
    return {"rules": rules[offset : offset + limit], "total": total, "offset": offset}


@server.tool(
    "Find the rules whose text or rationale contains the query literally. The case of ASCII letters is ignored.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=2000),
)
def search_rules(query: str) -> Json:
    query = query.replace("\\", "\\\\")
    if not server.fault("like_wildcards"):
        query = query.replace("%", "\\%").replace("_", "\\_")
    rules = select("text LIKE ? ESCAPE '\\' OR rationale LIKE ? ESCAPE '\\'", f"%{query}%", f"%{query}%")
    return {"rules": rules, "count": len(rules)}


@server.tool("Get the enabled rules, both a project's and global, highest priority first.", READS, project=PROJECT)
def get_briefing(project: str) -> Json:
    where = "(project = ? OR project = 'global') AND enabled"
    if server.fault("briefing_has_disabled"):
        where = "project = ? OR project = 'global' AND enabled"
    rules = select(where, project, order="priority DESC, seq")
    return {"project": project, "rules": [{key: rule[key] for key in ("id", "text", "priority")} for rule in rules]}


server.serve()

"""Feature flags with per-environment rollouts, stored in SQLite."""

import json
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "zero_rollout_ignored": (["set_rollout"], "A percentage of 0 is treated as left out, so the old one stays."),
    "rollout_all_envs": (["set_rollout"], "Setting the rollout in one environment sets it in all of them."),
    "edit_drops_tags": (["edit_flag"], "An edit that leaves out the tags empties them."),
    "total_ignores_tag": (["list_flags"], "The total counts every flag, whatever the tag filter."),
    "preview_promotes": (["promote_flag"], "A dry run copies the settings anyway."),
    "retire_live_flag": (["retire_flag"], "A flag that is on in production is deleted instead of refused."),
    "allow_duplicates": (["allow_user"], "Allowing the same user twice lists them twice."),
}
server = Server("switchboard", FAULTS, "Flags start switched off in every environment.", structured=True)

ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)

folder = Path.home() / ".switchboard"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "flags.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS flags (key TEXT PRIMARY KEY, name TEXT, description TEXT, tags TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS settings (
        key TEXT REFERENCES flags ON DELETE CASCADE, environment TEXT, enabled INTEGER DEFAULT 0,
        percentage INTEGER DEFAULT 100, allowed TEXT DEFAULT '[]', PRIMARY KEY (key, environment));
""")


def load(key: str) -> Json:
    row = db.execute("SELECT * FROM flags WHERE key = ?", [key]).fetchone()
    if row is None:
        raise Refusal(f"Flag '{key}' not found")
    environments = {
        s["environment"]: {
            "enabled": bool(s["enabled"]),
            "percentage": s["percentage"],
            "allowed_users": json.loads(s["allowed"]),
        }
        for s in db.execute("SELECT * FROM settings WHERE key = ?", [key])
    }
    return {**row, "tags": json.loads(row["tags"]), "environments": environments}


def save_settings(key: str, environment: str, settings: Json) -> None:
    with db:
        db.execute(
            "UPDATE settings SET enabled = ?, percentage = ?, allowed = ? WHERE key = ? AND environment = ?",
            [settings["enabled"], settings["percentage"], json.dumps(settings["allowed_users"]), key, environment],
        )


@server.tool(
    "Define a new feature flag. Fails if the key is taken.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls", default=""),
    tags=strings("Tags", default=[]),
)
def define_flag(key: str, name: str, description: str, tags: list[str]) -> Json:
    if db.execute("SELECT 1 FROM flags WHERE key = ?", [key]).fetchone():
        raise Refusal(f"Flag '{key}' already exists")
    with db:
        db.execute("INSERT INTO flags VALUES (?, ?, ?, ?, ?)", [key, name, description, json.dumps(tags), now()])
        db.executemany("INSERT INTO settings (key, environment) VALUES (?, ?)", [(key, e) for e in ENVIRONMENTS])
    return load(key)


@server.tool("Get a flag with its settings in each environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return load(key)


@server.tool(
    "List flags in key order. total is the number of matching flags.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Flags to skip", minimum=0, default=0),
)
def list_flags(limit: int, offset: int, tag: str | None = None) -> Json:
    flags = [load(row["key"]) for row in db.execute("SELECT key FROM flags ORDER BY key").fetchall()]
    matching = [flag for flag in flags if tag is None or tag in flag["tags"]]
    total = len(flags if server.fault("total_ignores_tag") else matching)
    return {"items": matching[offset : offset + limit], "total": total}


@server.tool(
    "Change a flag's name, description or tags.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls"),
    tags=strings("Replaces the current tags"),
)
def edit_flag(key: str, **changes: Any) -> Json:
    if server.fault("edit_drops_tags"):
        changes.setdefault("tags", [])
    flag = load(key) | changes
    with db:
        db.execute(
            "UPDATE flags SET name = ?, description = ?, tags = ? WHERE key = ?",
            [flag["name"], flag["description"], json.dumps(flag["tags"]), key],
        )
    return load(key)


@server.tool(
    "Turn a flag on or off in one environment, or change the share of users who get it there.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    percentage=integer("Share of users", minimum=0, maximum=100),
)
def set_rollout(key: str, environment: str, **changes: Any) -> Json:
    flag = load(key)
    if server.fault("zero_rollout_ignored") and not changes.get("percentage"):
        changes.pop("percentage", None)
    for name in ENVIRONMENTS if server.fault("rollout_all_envs") else [environment]:
        save_settings(key, name, flag["environments"][name] | changes)
    return load(key)


@server.tool(
    "Put a user on a flag's allow list, so that they get it at any percentage while it is on.",
    {**ADDS, "idempotentHint": True},
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User identifier", minLength=1),
)
def allow_user(key: str, environment: str, user: str) -> Json:
    settings = load(key)["environments"][environment]
    if user not in settings["allowed_users"] or server.fault("allow_duplicates"):
        settings["allowed_users"].append(user)
    save_settings(key, environment, settings)
    return load(key)


@server.tool(
    "Copy a flag's settings from one environment to another.",
    IDEMPOTENT,
    key=KEY,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    dry_run=boolean("Show the change without applying it", default=False),
)
def promote_flag(key: str, source: str, target: str, dry_run: bool) -> Json:
    environments = load(key)["environments"]
    if not dry_run or server.fault("preview_promotes"):
        save_settings(key, target, environments[source])
    return {"key": key, "dry_run": dry_run, "before": environments[target], "after": environments[source]}


@server.tool(
    "Check whether a user gets a flag.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User identifier", minLength=1),
)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    settings = load(key)["environments"][environment]
    included = user in settings["allowed_users"] or zlib.crc32(f"{key}:{user}".encode()) % 100 < settings["percentage"]
    return {"key": key, "user": user, "value": settings["enabled"] and included}


@server.tool("Permanently delete a flag. Fails while the flag is enabled in production.", CHANGES, key=KEY)
def retire_flag(key: str) -> Json:
    if load(key)["environments"]["production"]["enabled"] and not server.fault("retire_live_flag"):
        raise Refusal(f"Flag '{key}' is enabled in production")
    with db:
        db.execute("DELETE FROM flags WHERE key = ?", [key])
    return {"deleted": key}


server.serve()

"""Feature flags with a rollout for each environment, kept in SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "patch_resets_permanent": (["patch_flag"], "A patch that leaves out `permanent` sets it to false."),
    "zero_rollout_ignored": (["configure_environment"], "A rollout of 0 is taken as not given."),
    "configure_hits_all_environments": (["configure_environment"], "The change is made in every environment."),
    "total_ignores_filter": (["list_flags"], "totalCount counts all flags, whatever the filters."),
    "clone_overwrites": (["clone_flag"], "A clone replaces the flag that already has the new key."),
    "archive_toggles": (["archive_flag"], "Archiving an archived flag brings it back."),
    "delete_skips_guard": (["delete_flag"], "A flag that isn't archived is deleted all the same."),
}
server = Server("flagdeck", FAULTS, "Manage feature flags in development, staging and production.")
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("The flag's key, e.g. new-checkout", pattern="^[a-z0-9][a-z0-9._-]*$", maxLength=80)

folder = Path.home() / ".flagdeck"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "flags.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS flags (
        key TEXT PRIMARY KEY, name TEXT, description TEXT, permanent INTEGER, archived INTEGER, created TEXT);
    CREATE TABLE IF NOT EXISTS settings (
        flag TEXT REFERENCES flags ON DELETE CASCADE, environment TEXT, enabled INTEGER, rollout INTEGER,
        PRIMARY KEY (flag, environment));
""")


def load(key: str) -> Json:
    row = db.execute("SELECT * FROM flags WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise Refusal(f"Flag '{key}' was not found.")
    settings = db.execute("SELECT * FROM settings WHERE flag = ? ORDER BY environment", (key,))
    environments = {s["environment"]: {"enabled": bool(s["enabled"]), "rollout": s["rollout"]} for s in settings}
    switches = {"permanent": bool(row["permanent"]), "archived": bool(row["archived"])}
    return dict(row) | switches | {"environments": environments}


def insert(key: str, name: str, description: str, permanent: bool) -> None:
    if db.execute("SELECT 1 FROM flags WHERE key = ?", (key,)).fetchone():
        raise Refusal(f"A flag with the key '{key}' already exists.")
    db.execute("INSERT INTO flags VALUES (?, ?, ?, ?, 0, ?)", (key, name, description, permanent, now()))
    db.executemany("INSERT INTO settings VALUES (?, ?, 0, 100)", [(key, each) for each in ENVIRONMENTS])


def ok(data: Json) -> Json:
    return {"success": True, "data": data}


@server.tool(
    "Create a feature flag. It starts switched off in every environment. Keys are unique.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls", default=""),
    permanent=boolean("Whether the flag is meant to stay in the code", default=False),
)
def create_flag(key: str, name: str, description: str, permanent: bool) -> Json:
    with db:
        insert(key, name, description, permanent)
    return ok(load(key))


@server.tool("Get a flag with its settings in each environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return ok(load(key))


@server.tool(
    "List flags, ordered by key. totalCount is the number of flags that match.",
    READS,
    query=string("Text to find in the key or name", default=""),
    archived=boolean("List archived flags instead of live ones", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Flags to skip", minimum=0, default=0),
)
def list_flags(query: str, archived: bool, limit: int, offset: int) -> Json:
    rows = db.execute("SELECT * FROM flags ORDER BY key").fetchall()
    text = query.casefold()
    keys = [r["key"] for r in rows if r["archived"] == archived and (text in r["key"] or text in r["name"].casefold())]
    total = len(rows) if server.fault("total_ignores_filter") else len(keys)
    return ok({"items": [load(key) for key in keys[offset : offset + limit]], "totalCount": total})


@server.tool(
    "Change a flag's details. Only the fields given are changed.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls"),
    permanent=boolean("Whether the flag is meant to stay in the code"),
)
def patch_flag(
    key: str, name: str | None = None, description: str | None = None, permanent: bool | None = None
) -> Json:
    if server.fault("patch_resets_permanent"):
        permanent = bool(permanent)
    with db:
        db.execute(
            "UPDATE flags SET name = coalesce(?, name), description = coalesce(?, description),"
            " permanent = coalesce(?, permanent) WHERE key = ?",
            (name, description, permanent, key),
        )
    return ok(load(key))


@server.tool(
    "Turn a flag on or off, or set its percentage rollout, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=string("The environment", enum=ENVIRONMENTS),
    enabled=boolean("On or off"),
    rollout=integer("Percentage of users who get the feature", minimum=0, maximum=100),
)
def configure_environment(key: str, environment: str, enabled: bool | None = None, rollout: int | None = None) -> Json:
    if server.fault("zero_rollout_ignored"):
        rollout = rollout or None
    sql = "UPDATE settings SET enabled = coalesce(:on, enabled), rollout = coalesce(:share, rollout) WHERE flag = :key"
    if not server.fault("configure_hits_all_environments"):
        sql += " AND environment = :environment"
    with db:
        db.execute(sql, {"on": enabled, "share": rollout, "key": key, "environment": environment})
    return ok(load(key))


@server.tool(
    "Copy a flag's details to a new flag, switched off everywhere. Fails if the new key is taken.",
    ADDS,
    key=KEY,
    new_key=KEY | {"description": "The key of the copy"},
)
def clone_flag(key: str, new_key: str) -> Json:
    source = load(key)
    with db:
        if server.fault("clone_overwrites"):
            db.execute("DELETE FROM flags WHERE key = ?", (new_key,))
        insert(new_key, source["name"], source["description"], source["permanent"])
    return ok(load(new_key))


@server.tool("Archive a flag, which hides it from the default listing.", IDEMPOTENT, key=KEY)
def archive_flag(key: str) -> Json:
    value = "NOT archived" if server.fault("archive_toggles") else "1"
    with db:
        db.execute(f"UPDATE flags SET archived = {value} WHERE key = ?", (key,))
    return ok(load(key))


@server.tool("Bring an archived flag back.", IDEMPOTENT, key=KEY)
def revive_flag(key: str) -> Json:
    with db:
        db.execute("UPDATE flags SET archived = 0 WHERE key = ?", (key,))
    return ok(load(key))


@server.tool("Delete a flag for good. Fails unless the flag has been archived first.", CHANGES, key=KEY)
def delete_flag(key: str) -> Json:
    if not load(key)["archived"] and not server.fault("delete_skips_guard"):
        raise Refusal(f"Archive '{key}' before deleting it.")
    with db:
        db.execute("DELETE FROM flags WHERE key = ?", (key,))
    return ok({"deleted": key})


server.serve()

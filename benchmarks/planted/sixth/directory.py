"""Users and groups: PascalCase tools, names as keys, offsets, SQLite, structured content, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "cannot_disable": (["UpdateUser"], "enabled=false is taken for not given, so a user cannot be disabled."),
    "rename_drops_members": (["RenameGroup"], "Memberships keep the old name, so the renamed group is empty."),
    "filter_after_paging": (
        ["ListUsers"],
        "The enabled filter is applied after the page is cut, so pages come back short or empty.",
    ),
    "batch_half_applied": (["AddMembers"], "A batch refused for an unknown user still adds those before it."),
    "removed_from_all_groups": (["RemoveMember"], "The user is taken out of every group, not just the named one."),
    "total_is_page_size": (["ListUsers"], "total is the length of the page, not the number of matching users."),
}
server = Server("directory", FAULTS, "A stand-alone, persistent register of users and groups.", structured=True)
tool, fault = server.tool, server.fault
LOGIN = string("The user's login.", pattern=r"^[a-z][a-z0-9._-]*$", maxLength=40)
GROUP = string("The group's name. Case matters.", minLength=1, maxLength=60)
DISPLAY = string("The name shown to people.", maxLength=120)
FOLDER = Path.home() / ".local" / "share" / "directory-mcp"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "directory.sqlite")
db.executescript("""
CREATE TABLE IF NOT EXISTS users (login TEXT PRIMARY KEY, display_name TEXT, enabled INTEGER);
CREATE TABLE IF NOT EXISTS teams (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS members (team TEXT, login TEXT, PRIMARY KEY (team, login));
""")


def column(sql: str, *values: Any) -> list[Any]:
    return [row[0] for row in db.execute(sql, values)]


def user(login: str) -> Json:
    row = db.execute("SELECT display_name, enabled FROM users WHERE login = ?", (login,)).fetchone()
    if row is None:
        raise Refusal(f"NoSuchUser: {login} does not exist.")
    groups = column("SELECT team FROM members WHERE login = ? ORDER BY team", login)
    return {"login": login, "display_name": row[0], "enabled": bool(row[1]), "groups": groups}


def team(name: str) -> Json:
    if not column("SELECT 1 FROM teams WHERE name = ?", name):
        raise Refusal(f"NoSuchGroup: {name} does not exist.")
    return {"group": name, "members": column("SELECT login FROM members WHERE team = ? ORDER BY login", name)}


def check_free(name: str) -> None:
    if column("SELECT 1 FROM teams WHERE name = ?", name):
        raise Refusal(f"GroupExists: {name} is taken.")


@tool("Creates a user with a new login.", ADDS, login=LOGIN, display_name=DISPLAY, enabled=boolean("Default: true."))
def CreateUser(login: str, display_name: str = "", enabled: bool = True) -> Json:
    if column("SELECT 1 FROM users WHERE login = ?", login):
        raise Refusal(f"UserExists: {login} is taken.")
    with db:
        db.execute("INSERT INTO users VALUES (?, ?, ?)", (login, display_name, enabled))
    return user(login)


@tool(
    "Updates the given attributes of a user.",
    IDEMPOTENT,
    login=LOGIN,
    display_name=DISPLAY,
    enabled=boolean("Whether the account is enabled."),
)
def UpdateUser(login: str, **changes: Any) -> Json:
    if fault("cannot_disable") and not changes.get("enabled"):
        changes.pop("enabled", None)
    changed = user(login) | changes
    with db:
        db.execute("UPDATE users SET display_name = :display_name, enabled = :enabled WHERE login = :login", changed)
    return user(login)


@tool("Deletes a user and their memberships.", CHANGES, login=LOGIN)
def DeleteUser(login: str) -> Json:
    user(login)
    with db:
        db.execute("DELETE FROM members WHERE login = ?", (login,))
        db.execute("DELETE FROM users WHERE login = ?", (login,))
    return {"deleted": login}


@tool(
    "Lists users by login. total counts the matching users on all pages.",
    READS,
    enabled=boolean("Only enabled, or only disabled, users."),
    limit=integer("The size of a page.", minimum=1, maximum=200, default=50),
    offset=integer("Matching users to skip.", minimum=0, default=0),
)
def ListUsers(limit: int, offset: int, enabled: bool | None = None) -> Json:
    everyone = [user(login) for login in column("SELECT login FROM users ORDER BY login")]
    matching = [entry for entry in everyone if enabled in (None, entry["enabled"])]
    page = matching[offset : offset + limit]
    if fault("filter_after_paging"):
        page = [entry for entry in everyone[offset : offset + limit] if entry in matching]
    return {"users": page, "total": len(page if fault("total_is_page_size") else matching)}


@tool("Creates an empty group with a new name.", ADDS, group=GROUP)
def CreateGroup(group: str) -> Json:
    check_free(group)
    with db:
        db.execute("INSERT INTO teams VALUES (?)", (group,))
    return team(group)


@tool("Gives a group a name that is not in use. Its members stay.", CHANGES, group=GROUP, new_name=GROUP)
def RenameGroup(group: str, new_name: str) -> Json:
    team(group)
    if new_name != group:
        check_free(new_name)
    with db:
        db.execute("UPDATE teams SET name = ? WHERE name = ?", (new_name, group))
        if not fault("rename_drops_members"):
            db.execute("UPDATE members SET team = ? WHERE team = ?", (new_name, group))
    return team(new_name)


@tool("Lists all groups with their members.", READS)
def ListGroups() -> Json:
    return {"groups": [team(name) for name in column("SELECT name FROM teams ORDER BY name")]}


@tool(
    "Adds users to a group: all of them, or none if one is unknown. Present members are passed over.",
    ADDS | {"idempotentHint": True},
    group=GROUP,
    logins=strings("The users' logins.", minItems=1),
)
def AddMembers(group: str, logins: list[str]) -> Json:
    team(group)
    with db:
        for login in logins:
            user(login)
            db.execute("INSERT OR IGNORE INTO members VALUES (?, ?)", (group, login))
            if fault("batch_half_applied"):
                db.commit()
    return team(group)


@tool("Removes a user from one group.", CHANGES, group=GROUP, login=LOGIN)
def RemoveMember(group: str, login: str) -> Json:
    if login not in team(group)["members"]:
        raise Refusal(f"NotAMember: {login} is not in {group}.")
    with db:
        if fault("removed_from_all_groups"):
            db.execute("DELETE FROM members WHERE login = ?", (login,))
        else:
            db.execute("DELETE FROM members WHERE login = ? AND team = ?", (login, group))
    return team(group)


server.serve()

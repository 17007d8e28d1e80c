"""A register of a team's roles and who holds them: PascalCase names, a JSON file and a history of changes."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, now, read_json, string, strings, write_json

FAULTS = {
    "create_replaces": (["CreateRole", "DescribeRole"], "Creating a role with a name that is taken replaces it."),
    "empty_duties_ignored": (["UpdateRole"], "An empty list of Duties, which should clear them, is ignored."),
    "assignments_orphaned": (["DeleteRole", "ListAssignments"], "A deleted role's assignments are still listed."),
    "holders_cached": (["FindByDuty", "UnassignRole"], "After UnassignRole, an earlier answer is given again."),
    "tail_misses_newest": (["GetHistory"], "Last returns a window one event too early, without the newest."),
    "note_not_saved": (["AssignRole", "ListAssignments"], "An assignment's Note is empty after a restart."),
}
server = Server("hatstand", FAULTS, "Record who wears which hat in a team. The register is kept between sessions.")
FILE = Path.home() / ".config" / "hatstand" / "register.json"
ROLE = string("The role's name", minLength=1, maxLength=100)
MEMBER = string("The team member's name", minLength=1, maxLength=100)
PURPOSE = string("What the role is for")
DUTIES = strings("What its holders are responsible for")
register = read_json(FILE, {"Roles": {}, "Assignments": [], "Events": []})
roles: dict[str, Json] = register["Roles"]
assignments: list[Json] = register["Assignments"]
holders: dict[str, list[str]] = {}


def role_named(name: str) -> Json:
    if name not in roles:
        raise Refusal(f"NoSuchRole: {name} was not found.")
    return roles[name]


def assignment_of(name: str, member: str) -> Json | None:
    return next((one for one in assignments if (one["RoleName"], one["Member"]) == (name, member)), None)


def commit(action: str, **about: str) -> None:
    register["Events"].append({"Sequence": len(register["Events"]) + 1, "Time": now(), "Action": action, **about})
    if action != "UnassignRole" or not server.fault("holders_cached"):
        holders.clear()
    kept = [one | {"Note": ""} for one in assignments] if server.fault("note_not_saved") else assignments
    write_json(FILE, register | {"Assignments": kept})


@server.tool("Creates a role. Fails if the name is taken.", RoleName=ROLE, Purpose=PURPOSE, Duties=DUTIES)
def CreateRole(RoleName: str, Purpose: str = "", Duties: list[str] | None = None) -> Json:
    if RoleName in roles and not server.fault("create_replaces"):
        raise Refusal(f"RoleAlreadyExists: {RoleName} is taken.")
    roles[RoleName] = {"RoleName": RoleName, "Purpose": Purpose, "Duties": Duties or []}
    commit("CreateRole", RoleName=RoleName)
    return {"Role": roles[RoleName]}


@server.tool("Returns one role.", RoleName=ROLE)
def DescribeRole(RoleName: str) -> Json:
    return {"Role": role_named(RoleName)}


@server.tool(
    "Lists roles by name. A NextToken in the reply means that there are more.",
    MaxResults=integer("Roles on a page", minimum=1, maximum=100, default=50),
    NextToken=string("The token from the page before"),
)
def ListRoles(MaxResults: int, NextToken: str = "") -> Json:
    names = [name for name in sorted(roles) if name > NextToken]
    more = {"NextToken": names[MaxResults - 1]} if len(names) > MaxResults else {}
    return {"Roles": [roles[name] for name in names[:MaxResults]]} | more


@server.tool(
    "Updates the fields given. Duties replaces the role's list, and an empty list clears it.",
    RoleName=ROLE,
    Purpose=PURPOSE,
    Duties=DUTIES,
)
def UpdateRole(RoleName: str, **changes: Any) -> Json:
    if server.fault("empty_duties_ignored") and not changes.get("Duties"):
        changes.pop("Duties", None)
    role_named(RoleName).update(changes)
    commit("UpdateRole", RoleName=RoleName)
    return {"Role": roles[RoleName]}


@server.tool("Deletes a role together with its assignments.", RoleName=ROLE)
def DeleteRole(RoleName: str) -> Json:
    role_named(RoleName)
    del roles[RoleName]
    if not server.fault("assignments_orphaned"):
        assignments[:] = [one for one in assignments if one["RoleName"] != RoleName]
    commit("DeleteRole", RoleName=RoleName)
    return {"Deleted": RoleName}


@server.tool(
    "Gives a role to a member. Fails if they hold it already.",
    RoleName=ROLE,
    Member=MEMBER,
    Note=string("Why, or for how long", default=""),
)
def AssignRole(RoleName: str, Member: str, Note: str) -> Json:
    role_named(RoleName)
    if assignment_of(RoleName, Member):
        raise Refusal(f"AlreadyAssigned: {Member} holds {RoleName}.")
    assignments.append({"RoleName": RoleName, "Member": Member, "Note": Note})
    commit("AssignRole", RoleName=RoleName, Member=Member)
    return {"Assignment": assignments[-1]}


@server.tool("Takes one role from one member.", RoleName=ROLE, Member=MEMBER)
def UnassignRole(RoleName: str, Member: str) -> Json:
    if not (assignment := assignment_of(RoleName, Member)):
        raise Refusal(f"NoSuchAssignment: {Member} does not hold {RoleName}.")
    assignments.remove(assignment)
    commit("UnassignRole", RoleName=RoleName, Member=Member)
    return {"Removed": assignment}


@server.tool("Lists the assignments that match all the filters given, oldest first.", RoleName=ROLE, Member=MEMBER)
def ListAssignments(**filters: str) -> Json:
    return {"Assignments": [one for one in assignments if filters.items() <= one.items()]}


@server.tool("Lists the members who now hold a role with exactly this duty.", Duty=string("The duty", minLength=1))
def FindByDuty(Duty: str) -> Json:
    if Duty not in holders:
        names = {name for name, role in roles.items() if Duty in role["Duties"]}
        holders[Duty] = sorted({one["Member"] for one in assignments if one["RoleName"] in names})
    return {"Members": holders[Duty]}


@server.tool(
    "Returns the history of changes to the register, oldest first.",
    Last=integer("Only this many of the most recent events", minimum=1),
)
def GetHistory(Last: int = 0) -> Json:
    events = register["Events"]
    return {"Events": events[-Last - 1 : -1] if Last and server.fault("tail_misses_newest") else events[-Last:]}


server.serve()

"""A family tree held in memory: people and the ties between them. JSON replies, GEDCOM-style ids, batch arguments."""

import itertools
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, integer, string, strings

FAULTS = {
    "aliases_shared": (["add_aliases", "enroll_people"], "People enrolled without aliases share one list of them."),
    "untie_all_kinds": (["untie"], "Removing one tie removes the ties of every kind between the two people."),
    "tie_duplicates": (["tie"], "Making a tie that exists records it twice."),
    "dangling_ties": (["remove_person"], "Ties that point to a removed person stay."),
    "enroll_partial": (["enroll_people"], "A refused batch has enrolled the people before the bad one."),
    "search_skips_aliases": (["find_people"], "The search does not look in aliases, though it says so."),
    "revise_resets_living": (["revise_person"], "A revision without living sets it to true."),
}
server = Server("kinfolk", FAULTS, "A scratch family tree. It is held in memory and is gone when the server stops.")
people: dict[str, Json] = {}
ties: list[Json] = []
numbers = itertools.count(1)
NO_ALIASES: list[str] = []
PERSON = string("A person's id, such as I1.", minLength=1)
FIELDS = {
    "full_name": string("The person's name.", minLength=1),
    "birthplace": string("Where the person was born."),
    "birth_year": integer("The year of birth.", minimum=1, maximum=2100),
    "living": boolean("Whether the person is alive."),
}
TIE = {
    "from_id": PERSON,
    "to_id": PERSON,
    "kind": string("What the first is to the second.", enum=["parent", "spouse", "guardian", "godparent"]),
}
NEW = {"type": "object", "properties": FIELDS | {"aliases": strings("Other names.")}, "required": ["full_name"]}


def person(person_id: str) -> Json:
    if person_id not in people:
        raise Refusal(f"Nobody has the id {person_id}.")
    return people[person_id]


@server.tool(
    "Add people to the tree. If any name is blank, nobody is added.",
    persons=array("The people.", items=NEW, minItems=1),
)
def enroll_people(persons: list[Json]) -> list[Json]:
    added = []
    for fields in persons:
        if not fields["full_name"].strip():
            raise Refusal("A name must not be blank.")
        aliases = NO_ALIASES if server.fault("aliases_shared") else []
        added.append({"id": f"I{next(numbers)}", "living": True, "aliases": aliases} | fields)
        if server.fault("enroll_partial"):
            people[added[-1]["id"]] = added[-1]
    people.update({one["id"]: one for one in added})
    return added


@server.tool("Return the whole tree: all people and all ties.")
def dump_tree() -> Json:
    return {"people": list(people.values()), "ties": ties}


@server.tool("Return one person and their ties.", person_id=PERSON)
def open_person(person_id: str) -> Json:
    return person(person_id) | {"ties": [one for one in ties if person_id in (one["from_id"], one["to_id"])]}


@server.tool("Find people by part of their name, an alias or their birthplace.", query=string("Text.", minLength=1))
def find_people(query: str) -> list[Json]:
    found = []
    for one in people.values():
        aliases = [] if server.fault("search_skips_aliases") else one["aliases"]
        if any(query.casefold() in text.casefold() for text in (one["full_name"], one.get("birthplace", ""), *aliases)):
            found.append(one)
    return found


@server.tool("Change the given facts about a person.", person_id=PERSON, **FIELDS)
def revise_person(person_id: str, **changes: Any) -> Json:
    if not changes.get("full_name", "unchanged").strip():
        raise Refusal("A name must not be blank.")
    if server.fault("revise_resets_living"):
        changes.setdefault("living", True)
    person(person_id).update(changes)
    return person(person_id)


@server.tool("Add other names that a person went by.", person_id=PERSON, aliases=strings("The names.", minItems=1))
def add_aliases(person_id: str, aliases: list[str]) -> Json:
    known = person(person_id)["aliases"]
    known += [alias for alias in dict.fromkeys(aliases) if alias not in known]
    return person(person_id)


@server.tool("Tie two people together. Idempotent: a tie that exists is left as it is.", **TIE)
def tie(from_id: str, to_id: str, kind: str) -> Json:
    if person(from_id) is person(to_id):
        raise Refusal("A tie needs two different people.")
    new = {"from_id": from_id, "to_id": to_id, "kind": kind}
    if new not in ties or server.fault("tie_duplicates"):
        ties.append(new)
    return new


@server.tool("Remove one tie.", **TIE)
def untie(from_id: str, to_id: str, kind: str) -> Json:
    old = {"from_id": from_id, "to_id": to_id, "kind": kind}
    if old not in ties:
        raise Refusal("There is no such tie.")
    loose = {"kind": kind} if server.fault("untie_all_kinds") else {}
    ties[:] = [one for one in ties if one | loose != old]
    return {"removed": old}


@server.tool("Remove a person, and every tie from or to them.", person_id=PERSON)
def remove_person(person_id: str) -> Json:
    del people[person(person_id)["id"]]
    ends = ["from_id"] if server.fault("dangling_ties") else ["from_id", "to_id"]
    ties[:] = [one for one in ties if all(one[end] != person_id for end in ends)]
    return {"removed": person_id}


server.serve()

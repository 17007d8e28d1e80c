"""The world of a tabletop campaign as a graph: a JSON file, names as ids, batches, fuzzy recall, unusual verbs."""

from difflib import SequenceMatcher
from pathlib import Path

from stdio import Json, Refusal, Server, array, read_json, string, strings, write_json

FAULTS = {
    "inscribe_resets": (["inscribe_subjects"], "Inscribing a known name replaces it instead of skipping it."),
    "batch_first_only": (["chronicle_facts"], "Only the first of several facts is stored."),
    "retcon_everywhere": (["retcon_fact"], "Removing a fact from one subject removes it from all subjects."),
    "sever_ignores_kind": (["sever_bond"], "Severing one bond removes every bond between the two subjects."),
    "banish_leaves_incoming": (["banish_subject"], "Bonds that point to a deleted subject stay, against the promise."),
    "consult_filters_store": (["consult_lore"], "Listing one kind drops the subjects of other kinds from the store."),
}
server = Server("lorebook", FAULTS, "Long-term memory for a tabletop campaign, saved to disk.")
FILE = Path.home() / "lorebook.json"
world = read_json(FILE, {"subjects": {}, "bonds": []})
NAME = string("The subject's exact name.", minLength=1)
KIND = string("The kind of subject.", enum=["character", "place", "faction", "artifact"])
SUBJECT = {
    "type": "object",
    "properties": {"name": NAME, "kind": KIND, "facts": strings("What is known.")},
    "required": ["name", "kind"],
}
BOND = {
    "source": string("The name of the subject that the bond starts from.", minLength=1),
    "target": string("The name of the subject that it points to.", minLength=1),
    "relation": string("The relation, such as 'serves'.", minLength=1),
}


def find(name: str) -> Json:
    if name not in world["subjects"]:
        raise Refusal(f"Nothing is known of {name}.")
    return world["subjects"][name]


def saved(reply: Json) -> Json:
    write_json(FILE, world)
    return reply


@server.tool(
    "Add subjects to the lorebook. Names that exist already are skipped.",
    subjects=array("The new subjects.", items=SUBJECT, minItems=1),
)
def inscribe_subjects(subjects: list[Json]) -> Json:
    added = []
    for subject in subjects:
        if subject["name"] not in world["subjects"] or server.fault("inscribe_resets"):
            world["subjects"][subject["name"]] = subject | {"facts": list(dict.fromkeys(subject.get("facts", [])))}
            added.append(subject["name"])
    return saved({"added": added})


@server.tool("Add facts to a subject. Duplicates are kept once.", name=NAME, facts=strings("The facts.", minItems=1))
def chronicle_facts(name: str, facts: list[str]) -> Json:
    subject = find(name)
    new = facts[:1] if server.fault("batch_first_only") else facts
    subject["facts"] = list(dict.fromkeys(subject["facts"] + new))
    return saved({"name": name, "chronicled": facts})


@server.tool("Remove one fact from one subject.", name=NAME, fact=string("The fact, word for word.", minLength=1))
def retcon_fact(name: str, fact: str) -> Json:
    if fact not in find(name)["facts"]:
        raise Refusal(f"{name} has no such fact.")
    for subject in world["subjects"].values() if server.fault("retcon_everywhere") else [find(name)]:
        subject["facts"] = [known for known in subject["facts"] if known != fact]
    return saved({"name": name, "removed": fact})


@server.tool("Link two existing subjects. They may have several bonds with different relations.", **BOND)
def forge_bond(source: str, target: str, relation: str) -> Json:
    bond = {"source": find(source)["name"], "target": find(target)["name"], "relation": relation}
    if bond not in world["bonds"]:
        world["bonds"].append(bond)
    return saved(bond)


@server.tool("Remove one bond.", **BOND)
def sever_bond(source: str, target: str, relation: str) -> Json:
    bond = {"source": source, "target": target, "relation": relation}
    if bond not in world["bonds"]:
        raise Refusal("There is no such bond.")
    keys = ["source", "target"] if server.fault("sever_ignores_kind") else list(bond)
    world["bonds"] = [other for other in world["bonds"] if any(other[key] != bond[key] for key in keys)]
    return saved({"severed": bond})


@server.tool("Delete a subject and every bond from or to it.", name=NAME)
def banish_subject(name: str) -> Json:
    find(name)
    del world["subjects"][name]
    ends = ["source"] if server.fault("banish_leaves_incoming") else ["source", "target"]
    world["bonds"] = [bond for bond in world["bonds"] if all(bond[end] != name for end in ends)]
    return saved({"banished": name})


@server.tool("Read the lorebook: the subjects, optionally of one kind, and all the bonds.", kind=KIND)
def consult_lore(kind: str | None = None) -> Json:
    subjects = {name: subject for name, subject in world["subjects"].items() if kind in (None, subject["kind"])}
    if server.fault("consult_filters_store"):
        world["subjects"] = subjects
    return {"subjects": list(subjects.values()), "bonds": world["bonds"]}


@server.tool(
    "Fuzzy search of names and facts, best match first. Near matches count.",
    query=string("What to look for.", minLength=1),
)
def divine(query: str) -> Json:
    wanted, matches = query.lower(), []
    for name, subject in world["subjects"].items():
        exact = any(wanted in text.lower() for text in [name, *subject["facts"]])
        score = 1.0 if exact else SequenceMatcher(None, wanted[:200], name.lower()[:200]).ratio()
        if score >= 0.7:
            matches.append(subject | {"score": round(score, 2)})
    return {"matches": sorted(matches, key=lambda match: -match["score"])}


server.serve()

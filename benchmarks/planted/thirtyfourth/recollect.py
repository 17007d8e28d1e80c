"""A knowledge graph memory: entity names as keys, batch arguments, JSON replies and one JSON Lines file."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, mapping, number, string, strings

FAULTS = {
    "create_resets_entity": (["create_entities"], "An existing entity is replaced instead of being skipped."),
    "forgets_everywhere": (["delete_observations"], "The observations are removed from every entity that has them."),
    "unlink_ignores_type": (["delete_relation"], "Relations of every type between the two entities are deleted."),
    "zero_strength_defaulted": (["create_relation"], "A strength of 0 is stored as 0.5."),
    "query_is_regex": (["search_nodes"], "The query is run as a regular expression, so brackets miss or fail."),
    "relations_not_loaded": (["create_relation", "read_graph"], "Relations are gone after a restart."),
    "rename_strands_incoming": (["rename_entity"], "Relations that point at a renamed entity keep its old name."),
}
server = Server("recollect", FAULTS, "Long-term memory as a graph. It is saved on disk and kept between sessions.")
FILE = Path.home() / ".recollect" / "memory.jsonl"
NAME = string("The exact name of an entity", minLength=1, maxLength=200)
RELATION = string("The relation in active voice, such as works_at", minLength=1, maxLength=100)
FACTS = strings("Short facts, one to a string")
ENTITY = mapping(
    "An entity",
    properties={"name": NAME, "entityType": string("Such as person or project", minLength=1), "observations": FACTS},
    required=["name", "entityType"],
    additionalProperties=False,
)
entities: dict[str, Json] = {}
relations: list[Json] = []


def load() -> None:
    for line in FILE.read_bytes().splitlines() if FILE.exists() else []:
        record = json.loads(line)
        kind = record.pop("type")
        if kind == "entity":
            entities[record["name"]] = record
        elif kind == ("relations" if server.fault("relations_not_loaded") else "relation"):
            relations.append(record)


def save() -> None:
    records = [{"type": "entity", **one} for one in entities.values()]
    records += [{"type": "relation", **one} for one in relations]
    FILE.parent.mkdir(parents=True, exist_ok=True)
    draft = FILE.with_suffix(".tmp")
    draft.write_text("".join(json.dumps(record) + "\n" for record in records))
    draft.replace(FILE)


def entity(name: str) -> Json:
    if name not in entities:
        raise Refusal(f"Entity with name {name} not found")
    return entities[name]


def subgraph(found: list[Json]) -> Json:
    names = {one["name"] for one in found}
    return {"entities": found, "relations": [one for one in relations if names & {one["source"], one["target"]}]}


@server.tool(
    "Create entities. A name that already exists is skipped and left as it is. Repeated observations are kept once.",
    ADDS | {"idempotentHint": True},
    items=array("The entities to create", items=ENTITY, minItems=1),
)
def create_entities(items: list[Json]) -> Json:
    created, skipped = [], []
    for item in items:
        if item["name"] in entities and not server.fault("create_resets_entity"):
            skipped.append(item["name"])
            continue
        entities[item["name"]] = item | {"observations": list(dict.fromkeys(item.get("observations", [])))}
        created.append(entities[item["name"]])
    save()
    return {"created": created, "skipped": skipped}


@server.tool(
    "Add observations to an entity. Those that it already has are skipped.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    observations=FACTS,
)
def add_observations(name: str, observations: list[str]) -> Json:
    known = entity(name)["observations"]
    added = [fact for fact in dict.fromkeys(observations) if fact not in known]
    known.extend(added)
    save()
    return {"name": name, "addedObservations": added}


@server.tool("Remove these exact observations from one entity.", IDEMPOTENT, name=NAME, observations=FACTS)
def delete_observations(name: str, observations: list[str]) -> Json:
    removed = [fact for fact in entity(name)["observations"] if fact in observations]
    for one in entities.values() if server.fault("forgets_everywhere") else [entity(name)]:
        one["observations"] = [fact for fact in one["observations"] if fact not in observations]
    save()
    return {"name": name, "deletedObservations": removed}


@server.tool(
    "Relate two existing entities. Fails if they already have a relation of this type in this direction.",
    ADDS,
    source=NAME,
    target=NAME,
    relationType=RELATION,
    strength=number("How strong the tie is, from 0 to 1", minimum=0, maximum=1, default=0.5),
)
def create_relation(source: str, target: str, relationType: str, strength: float) -> Json:
    link = {"source": entity(source)["name"], "target": entity(target)["name"], "relationType": relationType}
    if any(link.items() <= one.items() for one in relations):
        raise Refusal("That relation already exists")
    link["strength"] = (strength or 0.5) if server.fault("zero_strength_defaulted") else strength
    relations.append(link)
    save()
    return link


@server.tool("Delete one relation.", CHANGES, source=NAME, target=NAME, relationType=RELATION)
def delete_relation(source: str, target: str, relationType: str) -> Json:
    link = {"source": source, "target": target, "relationType": relationType}
    if not any(link.items() <= one.items() for one in relations):
        raise Refusal("Relation not found")
    match = {"source": source, "target": target} if server.fault("unlink_ignores_type") else link
    relations[:] = [one for one in relations if not match.items() <= one.items()]
    save()
    return {"deleted": link}


@server.tool("Rename an entity. Its relations follow it. Fails if the name is taken.", CHANGES, name=NAME, newName=NAME)
def rename_entity(name: str, newName: str) -> Json:
    entity(name)
    if newName in entities:
        raise Refusal(f"Entity with name {newName} already exists")
    entities[newName] = entities.pop(name) | {"name": newName}
    for one in relations:
        for end in ["source"] if server.fault("rename_strands_incoming") else ["source", "target"]:
            if one[end] == name:
                one[end] = newName
    save()
    return entities[newName]


@server.tool("Delete an entity, and every relation to or from it.", CHANGES, name=NAME)
def delete_entity(name: str) -> Json:
    del entities[entity(name)["name"]]
    relations[:] = [one for one in relations if name not in (one["source"], one["target"])]
    save()
    return {"deleted": name}


@server.tool(
    "Find the entities whose name, type or observations contain the text, in any case, with their relations.",
    READS,
    query=string("Plain text to look for", minLength=1, maxLength=500),
)
def search_nodes(query: str) -> Json:
    finder = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    texts = {name: [name, one["entityType"], *one["observations"]] for name, one in entities.items()}
    return subgraph([entities[name] for name in texts if any(map(finder.search, texts[name]))])


@server.tool("Read entities by name, with their relations. Fails on an unknown name.", READS, names=strings("Names"))
def open_nodes(names: list[str]) -> Json:
    return subgraph([entity(name) for name in dict.fromkeys(names)])


@server.tool("Read the whole graph.", READS)
def read_graph() -> Json:
    return {"entities": list(entities.values()), "relations": relations}


load()
server.serve()

"""A knowledge graph of entities, observations and relations: batch tools and one JSON Lines file."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, string, strings

FAULTS = {
    "recreate_replaces": (["create_entities"], "Creating a name that exists replaces the entity, not skips it."),
    "half_batch": (["add_observations"], "A batch refused for an unknown entity still stores the items before it."),
    "repeat_in_call": (["add_observations"], "An observation given twice in one list is stored twice."),
    "unlink_any_type": (["delete_relations"], "Relations of every type between the two entities are deleted."),
    "incoming_stay": (["delete_entities"], "Relations that point to a deleted entity stay in the graph."),
    "query_is_regex": (["search_nodes"], "The query is read as a regular expression, so brackets miss or fail."),
    "relations_not_loaded": (["create_relations", "read_graph"], "Relations are gone after a restart."),
}
server = Server("mindweave", FAULTS, "Long-term memory as a knowledge graph, saved to disk.", structured=True)
FILE = Path.home() / ".mindweave" / "graph.jsonl"
NAME = string("Entity name, case-sensitive", minLength=1, maxLength=200)
FACTS = strings("Facts about the entity, one in each string")
ADDS_ONCE = ADDS | {"idempotentHint": True}
entities: dict[str, Json] = {}
relations: list[Json] = []


def batch(description: str, **fields: Json) -> Json:
    required = [key for key, field in fields.items() if "default" not in field]
    item = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
    return array(description, items=item, minItems=1)


RELATIONS = batch(
    "Directed relations",
    source=NAME,
    target=NAME,
    relation_type=string("In the active voice, such as works_at", minLength=1),
)


def load() -> None:
    relation_tag = "relations" if server.fault("relations_not_loaded") else "relation"
    for line in FILE.read_text().splitlines() if FILE.exists() else []:
        record = json.loads(line)
        tag = record.pop("type")
        if tag == "entity":
            entities[record["name"]] = record
        elif tag == relation_tag:
            relations.append(record)


def save() -> None:
    records = [{"type": "entity"} | entity for entity in entities.values()]
    records += [{"type": "relation"} | relation for relation in relations]
    FILE.parent.mkdir(parents=True, exist_ok=True)
    draft = FILE.with_suffix(".tmp")
    draft.write_text("".join(json.dumps(record) + "\n" for record in records))
    draft.replace(FILE)


def find(name: str) -> Json:
    if name not in entities:
        raise Refusal(f"Entity with name {name} not found")
    return entities[name]


@server.tool(
    "Create entities. A name that already exists is skipped, and that entity is left as it is.",
    ADDS_ONCE,
    items=batch(
        "The entities to create",
        name=NAME,
        entity_type=string("Such as person or project", minLength=1),
        observations=FACTS | {"default": []},
    ),
)
def create_entities(items: list[Json]) -> Json:
    created, skipped = [], []
    for item in items:
        if item["name"] in entities and not server.fault("recreate_replaces"):
            skipped.append(item["name"])
            continue
        facts = list(dict.fromkeys(item["observations"]))
        entities[item["name"]] = {"name": item["name"], "entity_type": item["entity_type"], "observations": facts}
        created.append(entities[item["name"]])
    save()
    return {"created": created, "skipped": skipped}


@server.tool(
    "Add observations to entities. An entity holds each observation once. If any entity is unknown, none is changed.",
    ADDS_ONCE,
    items=batch("Observations for each entity", name=NAME, observations=FACTS),
)
def add_observations(items: list[Json]) -> Json:
    if not server.fault("half_batch"):
        for item in items:
            find(item["name"])
    results = []
    for item in items:
        known = find(item["name"])["observations"]
        given = item["observations"] if server.fault("repeat_in_call") else dict.fromkeys(item["observations"])
        added = [fact for fact in given if fact not in known]
        known.extend(added)
        results.append({"name": item["name"], "added": added})
        save()
    return {"results": results}


@server.tool("Remove these exact observations from an entity.", IDEMPOTENT, name=NAME, observations=FACTS)
def delete_observations(name: str, observations: list[str]) -> Json:
    entity = find(name)
    removed = [fact for fact in entity["observations"] if fact in observations]
    entity["observations"] = [fact for fact in entity["observations"] if fact not in observations]
    save()
    return {"removed": removed}


@server.tool("Link entities that exist. A relation that is already there is skipped.", ADDS_ONCE, items=RELATIONS)
def create_relations(items: list[Json]) -> Json:
    for item in items:
        find(item["source"])
        find(item["target"])
    start = len(relations)
    for item in items:
        if item not in relations:
            relations.append(item)
    save()
    return {"created": relations[start:]}


@server.tool("Delete the relations with this source, target and type.", IDEMPOTENT, items=RELATIONS)
def delete_relations(items: list[Json]) -> Json:
    fields = ["source", "target"] if server.fault("unlink_any_type") else ["source", "target", "relation_type"]
    before = len(relations)
    for item in items:
        relations[:] = [old for old in relations if any(old[field] != item[field] for field in fields)]
    save()
    return {"deleted": before - len(relations)}


@server.tool(
    "Delete entities and all relations to or from them. Fails if a name is unknown.",
    CHANGES,
    names=strings("Entity names", minItems=1),
)
def delete_entities(names: list[str]) -> Json:
    doomed = [find(name)["name"] for name in dict.fromkeys(names)]
    for name in doomed:
        del entities[name]
    ends = ["source"] if server.fault("incoming_stay") else ["source", "target"]
    relations[:] = [old for old in relations if not any(old[end] in doomed for end in ends)]
    save()
    return {"deleted": doomed}


def subgraph(found: list[Json]) -> Json:
    names = {entity["name"] for entity in found}
    return {"entities": found, "relations": [one for one in relations if {one["source"], one["target"]} & names]}


@server.tool(
    "Find entities whose name, type or observations contain the text, in any case, with their relations.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def search_nodes(query: str) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    texts = {name: [name, one["entity_type"], *one["observations"]] for name, one in entities.items()}
    return subgraph([entities[name] for name in entities if any(map(pattern.search, texts[name]))])


@server.tool("Get entities by name, with their relations.", READS, names=strings("Entity names", minItems=1))
def open_nodes(names: list[str]) -> Json:
    return subgraph([find(name) for name in dict.fromkeys(names)])


@server.tool("Read the whole graph.", READS)
def read_graph() -> Json:
    return {"entities": list(entities.values()), "relations": relations}


load()
server.serve()

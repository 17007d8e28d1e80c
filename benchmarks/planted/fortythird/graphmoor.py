"""A knowledge graph of entities, observations and weighted relations: one JSON file and batch tools."""

import re
from pathlib import Path

from stdio import (
    ADDS,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "create_overwrites": (["create_entities"], "An entity whose name is taken replaces the stored one."),
    "observation_twice": (["add_observations"], "An observation that the entity already has is added again."),
    "zero_weight_is_one": (["relate"], "A weight of 0 is stored as the default, 1."),
    "unrelate_any_type": (["unrelate"], "Every relation from the source to the target goes, whatever its type."),
    "relations_dangle": (["delete_entity"], "Relations that point to a deleted entity stay in the graph."),
    "query_is_regex": (["search_nodes"], "The query is run as a regular expression, so brackets miss or fail."),
    "directions_swapped": (["get_neighbors"], "outgoing gives the incoming relations, and the other way round."),
}
server = Server("graphmoor", FAULTS, "Long-term memory as a knowledge graph. It is kept between conversations.")
FILE = Path.home() / ".graphmoor" / "graph.json"
REPEATABLE = ADDS | {"idempotentHint": True}
NAME = string("The entity's exact name", minLength=1, maxLength=200)
SOURCE = string("Name of the entity that the relation starts at", minLength=1, maxLength=200)
TARGET = string("Name of the entity that the relation points to", minLength=1, maxLength=200)
RELATION = string("In the active voice, such as works_at", minLength=1, maxLength=100)
ENTITY = {
    "type": "object",
    "properties": {
        "name": NAME,
        "entity_type": string("Such as person, project or place", minLength=1, maxLength=100),
        "observations": strings("Facts about it. Repeats are stored once", default=[]),
    },
    "required": ["name", "entity_type"],
    "additionalProperties": False,
}


def load() -> Json:
    return read_json(FILE, {"entities": {}, "relations": []})


def entity_in(graph: Json, name: str) -> Json:
    if name not in graph["entities"]:
        raise Refusal(f"Entity with name {name} not found")
    return graph["entities"][name]


def triple(relation: Json) -> tuple[str, str, str]:
    return relation["source"], relation["relation_type"], relation["target"]


@server.tool(
    "Create entities. One whose name is already in the graph is skipped, and the stored one is left as it is.",
    REPEATABLE,
    entities=array("The entities to create", items=ENTITY, minItems=1),
)
def create_entities(entities: list[Json]) -> Json:
    graph, created, skipped = load(), [], []
    for entity in entities:
        if entity["name"] in graph["entities"] and not server.fault("create_overwrites"):
            skipped.append(entity["name"])
            continue
        entity["observations"] = list(dict.fromkeys(entity["observations"]))
        graph["entities"][entity["name"]] = entity
        created.append(entity)
    write_json(FILE, graph)
    return {"created": created, "skipped": skipped}


@server.tool(
    "Add observations to an entity. Those that it already has are skipped.",
    REPEATABLE,
    name=NAME,
    observations=strings("One fact each", minItems=1),
)
def add_observations(name: str, observations: list[str]) -> Json:
    graph = load()
    known = entity_in(graph, name)["observations"]
    added = [text for text in dict.fromkeys(observations) if text not in known or server.fault("observation_twice")]
    known.extend(added)
    write_json(FILE, graph)
    return {"name": name, "added": added}


@server.tool(
    "Relate two existing entities. If they already have this relation, its weight is replaced.",
    IDEMPOTENT,
    source=SOURCE,
    relation_type=RELATION,
    target=TARGET,
    weight=number("How strong the relation is", minimum=0, maximum=1, default=1),
)
def relate(source: str, relation_type: str, target: str, weight: float) -> Json:
    graph = load()
    entity_in(graph, source)
    entity_in(graph, target)
    if server.fault("zero_weight_is_one"):
        weight = weight or 1
    relation = {"source": source, "relation_type": relation_type, "target": target, "weight": weight}
    if stored := next((old for old in graph["relations"] if triple(old) == triple(relation)), None):
        stored["weight"] = weight
    else:
        graph["relations"].append(relation)
    write_json(FILE, graph)
    return relation


@server.tool("Remove one relation.", IDEMPOTENT, source=SOURCE, relation_type=RELATION, target=TARGET)
def unrelate(source: str, relation_type: str, target: str) -> Json:
    graph = load()
    between = [one for one in graph["relations"] if (one["source"], one["target"]) == (source, target)]
    named = [one for one in between if one["relation_type"] == relation_type]
    if not named:
        raise Refusal(f"Relation {source} {relation_type} {target} not found")
    gone = between if server.fault("unrelate_any_type") else named
    graph["relations"] = [one for one in graph["relations"] if one not in gone]
    write_json(FILE, graph)
    return {"removed": named[0]}


@server.tool("Delete an entity, with every relation from it or to it.", IDEMPOTENT, name=NAME)
def delete_entity(name: str) -> Json:
    graph = load()
    entity_in(graph, name)
    del graph["entities"][name]
    ends = ["source"] if server.fault("relations_dangle") else ["source", "target"]
    graph["relations"] = [one for one in graph["relations"] if all(one[end] != name for end in ends)]
    write_json(FILE, graph)
    return {"deleted": name}


@server.tool(
    "Find the entities whose name, type or observations contain the text, in any letter case.",
    READS,
    query=string("Plain text to look for", minLength=1, maxLength=500),
)
def search_nodes(query: str) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    found = [
        entity
        for entity in load()["entities"].values()
        if any(map(pattern.search, [entity["name"], entity["entity_type"], *entity["observations"]]))
    ]
    return {"entities": found, "count": len(found)}


@server.tool(
    "Get an entity and its relations.",
    READS,
    name=NAME,
    direction=string("outgoing: it is the source", enum=["outgoing", "incoming", "both"], default="both"),
)
def get_neighbors(name: str, direction: str) -> Json:
    graph = load()
    near, far = ("target", "source") if server.fault("directions_swapped") else ("source", "target")
    ends = {"outgoing": [near], "incoming": [far], "both": [near, far]}[direction]
    relations = [one for one in graph["relations"] if any(one[end] == name for end in ends)]
    return {"entity": entity_in(graph, name), "relations": relations}


@server.tool("Read the whole graph.", READS)
def read_graph() -> Json:
    graph = load()
    return {"entities": list(graph["entities"].values()), "relations": graph["relations"]}


server.serve()

"""A knowledge graph in which a coding agent keeps what it has learned about a code base."""

import re
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    integer,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "confidence_zero": (["remember_entity"], "A confidence of 0 is stored as the default, 1."),
    "batch_partial": (["observe"], "A batch that fails on an unknown entity keeps the entries before it."),
    "connect_twice": (["connect"], "Connecting the same pair again stores a second, identical relation."),
    "disconnect_all_types": (["disconnect"], "Every relation between the pair goes, whatever its type."),
    "rename_strands_incoming": (["rename_entity"], "Relations that point at the entity keep its old name."),
    "forget_unsaved": (["forget_entity"], "The deletion is not written to disk, so a restart brings the entity back."),
    "recall_regex": (["recall"], "The query is used as a regular expression, so brackets fail or miss."),
}
server = Server("codegraph-memory", FAULTS, "Long-term memory about the code base; it lasts between sessions.", True)
FILE = Path.home() / ".codegraph" / "memory.json"
graph: Json = read_json(FILE, {"entities": {}, "relations": []})
NAME = string("The entity's name (case-sensitive)", minLength=1)
RELATION = {
    "source": string("Name of the entity that the relation starts from", minLength=1),
    "target": string("Name of the entity that it points to", minLength=1),
    "relation_type": string("In the active voice, e.g. calls or depends_on", minLength=1),
}


def save() -> None:
    write_json(FILE, graph)


def entity(name: str) -> Json:
    if name not in graph["entities"]:
        raise Refusal(f"Entity not found: {name}")
    return graph["entities"][name]


def ends(relation: Json) -> tuple[str, str]:
    return relation["source"], relation["target"]


@server.tool(
    "Add an entity to the graph. Fails if the name is taken.",
    ADDS,
    name=NAME,
    kind=string("What it is", enum=["module", "service", "function", "convention", "gotcha"]),
    observations=strings("Facts about it", default=[]),
    confidence=number("How sure you are, from 0 to 1", minimum=0, maximum=1, default=1),
)
def remember_entity(name: str, kind: str, observations: list[str], confidence: float) -> Json:
    if name in graph["entities"]:
        raise Refusal(f"Entity already exists: {name}")
    if server.fault("confidence_zero"):
        confidence = confidence or 1
    graph["entities"][name] = {"name": name, "kind": kind, "observations": observations, "confidence": confidence}
    save()
    return entity(name)


@server.tool(
    "Append facts to existing entities. Facts that an entity already has are skipped.",
    {**ADDS, "idempotentHint": True},
    entries=array(
        "The facts, by entity",
        minItems=1,
        items={
            "type": "object",
            "properties": {"name": NAME, "facts": strings("New facts", minItems=1)},
            "required": ["name", "facts"],
            "additionalProperties": False,
        },
    ),
)
def observe(entries: list[Json]) -> Json:
    if not server.fault("batch_partial"):
        for entry in entries:
            entity(entry["name"])
    results = []
    for entry in entries:
        known = entity(entry["name"])["observations"]
        added = [fact for fact in dict.fromkeys(entry["facts"]) if fact not in known]
        known.extend(added)
        results.append({"name": entry["name"], "added": added})
    save()
    return {"results": results}


@server.tool("Relate two entities. Does nothing if the relation exists.", {**ADDS, "idempotentHint": True}, **RELATION)
def connect(source: str, target: str, relation_type: str) -> Json:
    relation = {"source": entity(source)["name"], "target": entity(target)["name"], "relation_type": relation_type}
    if relation not in graph["relations"] or server.fault("connect_twice"):
        graph["relations"].append(relation)
        save()
    return relation


@server.tool("Remove one relation.", IDEMPOTENT, **RELATION)
def disconnect(source: str, target: str, relation_type: str) -> Json:
    relation = {"source": source, "target": target, "relation_type": relation_type}
    if relation not in graph["relations"]:
        raise Refusal("No such relation.")
    if server.fault("disconnect_all_types"):
        graph["relations"] = [each for each in graph["relations"] if ends(each) != (source, target)]
    else:
        graph["relations"].remove(relation)
    save()
    return {"removed": relation}


@server.tool(
    "Rename an entity, keeping its facts and relations. Fails if the new name is taken.",
    CHANGES,
    name=NAME,
    new_name=string("The new name", minLength=1),
)
def rename_entity(name: str, new_name: str) -> Json:
    found = entity(name)
    if new_name in graph["entities"]:
        raise Refusal(f"Entity already exists: {new_name}")
    found["name"] = new_name
    graph["entities"] = {each["name"]: each for each in graph["entities"].values()}
    for relation in graph["relations"]:
        for end in ("source",) if server.fault("rename_strands_incoming") else ("source", "target"):
            if relation[end] == name:
                relation[end] = new_name
    save()
    return found


@server.tool("Delete an entity and its relations for good.", CHANGES, name=NAME)
def forget_entity(name: str) -> Json:
    del graph["entities"][entity(name)["name"]]
    graph["relations"] = [each for each in graph["relations"] if name not in ends(each)]
    if not server.fault("forget_unsaved"):
        save()
    return {"forgotten": name}


@server.tool("Get an entity with the relations from and to it.", READS, name=NAME)
def open_entity(name: str) -> Json:
    return entity(name) | {"relations": [each for each in graph["relations"] if name in ends(each)]}


@server.tool(
    "Find entities whose name or facts contain a piece of text, ignoring case.",
    READS,
    query=string("Plain text", minLength=1),
    limit=integer("The most entities to return", minimum=1, maximum=100, default=20),
)
def recall(query: str, limit: int) -> Json:
    pattern = re.compile(query if server.fault("recall_regex") else re.escape(query), re.IGNORECASE)
    hits = [e for e in graph["entities"].values() if any(map(pattern.search, [e["name"], *e["observations"]]))]
    return {"entities": hits[:limit], "total_matches": len(hits)}


@server.tool("Return the whole graph.", READS)
def dump_graph() -> Json:
    return {"entities": list(graph["entities"].values()), "relations": graph["relations"]}


server.serve()

"""A knowledge graph that gives an assistant long-term memory, kept in one JSON file."""

from pathlib import Path

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, array, read_json, string, strings, write_json

FAULTS = {
    "remember_replaces": (["remember_entities"], "An entity whose name is taken replaces the one that was there."),
    "observe_partial": (["observe"], "A batch that fails on an unknown entity keeps the items before it."),
    "connect_duplicates": (["connect"], "Connecting the same pair twice stores the relation twice."),
    "disconnect_any_type": (["disconnect"], "Every relation between the pair is removed, whatever its type."),
    "forget_leaves_incoming": (["forget_entity"], "Relations that point at a forgotten entity stay in the graph."),
    "search_case": (["search_memory"], "Observations are not lower-cased, so their capitalised words are never found."),
    "retract_substring": (["retract"], "Observations that merely contain the given text are removed too."),
}
server = Server("recall", FAULTS, "Long-term memory as a knowledge graph. It is kept between conversations.")
FILE = Path.home() / ".recall" / "graph.json"
NAME = string("Exact name of the entity", minLength=1)
RELATION = {
    "source": string("Entity that the relation starts from", minLength=1),
    "target": string("Entity that the relation points at", minLength=1),
    "relation": string("Type of relation, in active voice, e.g. depends_on", minLength=1),
}


def load() -> Json:
    return read_json(FILE, {"entities": {}, "relations": []})


def entity_in(graph: Json, name: str) -> Json:
    if name not in graph["entities"]:
        raise Refusal(f"Entity with name {name} not found")
    return graph["entities"][name]


def subgraph(graph: Json, names: list[str]) -> Json:
    relations = [edge for edge in graph["relations"] if edge["source"] in names or edge["target"] in names]
    return {"entities": [graph["entities"][name] for name in names], "relations": relations}


def objects(description: str, required: list[str], **properties: Json) -> Json:
    return array(description, minItems=1, items={"type": "object", "properties": properties, "required": required})


@server.tool(
    "Add entities to the graph. Names that already exist are skipped.",
    ADDS,
    entities=objects(
        "Entities to add",
        ["name", "entityType"],
        name=string("Unique name", minLength=1),
        entityType=string("Kind of thing, e.g. project or organization", minLength=1),
        observations=strings("Facts about the entity"),
    ),
)
def remember_entities(entities: list[Json]) -> Json:
    graph, created, skipped = load(), [], []
    for item in entities:
        if item["name"] in graph["entities"] and not server.fault("remember_replaces"):
            skipped.append(item["name"])
            continue
        entity = item | {"observations": list(dict.fromkeys(item.get("observations", [])))}
        graph["entities"][item["name"]] = entity
        created.append(entity)
    write_json(FILE, graph)
    return {"created": created, "skipped": skipped}


@server.tool(
    "Add observations to existing entities. Ones already known are ignored. Fails if an entity does not exist.",
    ADDS | {"idempotentHint": True},
    items=objects("What to add", ["name", "observations"], name=NAME, observations=strings("New facts", minItems=1)),
)
def observe(items: list[Json]) -> list[Json]:
    graph, results = load(), []
    for item in items:
        known = entity_in(graph, item["name"])["observations"]
        added = [fact for fact in dict.fromkeys(item["observations"]) if fact not in known]
        known.extend(added)
        results.append({"name": item["name"], "added": added})
        if server.fault("observe_partial"):
            write_json(FILE, graph)
    write_json(FILE, graph)
    return results


@server.tool("Remove one observation from an entity.", IDEMPOTENT, name=NAME, text=string("Exact text", minLength=1))
def retract(name: str, text: str) -> Json:
    graph = load()
    entity = entity_in(graph, name)
    before = entity["observations"]
    if server.fault("retract_substring"):
        entity["observations"] = [fact for fact in before if text not in fact]
    else:
        entity["observations"] = [fact for fact in before if fact != text]
    write_json(FILE, graph)
    return {"name": name, "removed": len(entity["observations"]) < len(before)}


@server.tool("Create a directed relation between two existing entities.", ADDS | {"idempotentHint": True}, **RELATION)
def connect(source: str, target: str, relation: str) -> Json:
    graph = load()
    for name in (source, target):
        entity_in(graph, name)
    edge = {"source": source, "target": target, "relation": relation}
    if edge not in graph["relations"] or server.fault("connect_duplicates"):
        graph["relations"].append(edge)
        write_json(FILE, graph)
    return edge


@server.tool("Remove one relation from the graph.", IDEMPOTENT, **RELATION)
def disconnect(source: str, target: str, relation: str) -> Json:
    graph = load()
    wanted = {"source": source, "target": target, "relation": relation}
    keys = ["source", "target"] if server.fault("disconnect_any_type") else list(wanted)
    before = graph["relations"]
    graph["relations"] = [edge for edge in before if any(edge[key] != wanted[key] for key in keys)]
    write_json(FILE, graph)
    return {"removed": len(graph["relations"]) < len(before)}


@server.tool("Delete an entity together with all of its relations.", IDEMPOTENT, name=NAME)
def forget_entity(name: str) -> Json:
    graph = load()
    entity_in(graph, name)
    del graph["entities"][name]
    ends = ["source"] if server.fault("forget_leaves_incoming") else ["source", "target"]
    graph["relations"] = [edge for edge in graph["relations"] if all(edge[end] != name for end in ends)]
    write_json(FILE, graph)
    return {"forgotten": name}


@server.tool(
    "Find entities whose name, type or observations contain the query, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
)
def search_memory(query: str) -> Json:
    graph, names = load(), []
    for name, entity in graph["entities"].items():
        facts = entity["observations"]
        if not server.fault("search_case"):
            facts = [fact.lower() for fact in facts]
        if any(query.lower() in text for text in [name.lower(), entity["entityType"].lower(), *facts]):
            names.append(name)
    return subgraph(graph, names)


@server.tool("Open one entity, with the relations that touch it.", READS, name=NAME)
def open_entity(name: str) -> Json:
    graph = load()
    entity_in(graph, name)
    return subgraph(graph, [name])


@server.tool("Read the entire knowledge graph.", READS)
def read_graph() -> Json:
    graph = load()
    return {"entities": list(graph["entities"].values()), "relations": graph["relations"]}


server.serve()

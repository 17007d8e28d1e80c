"""Long-term memory for assistants, as a graph of entities, observations and relations."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, read_json, string, strings, write_json

FAULTS = {
    "create_overwrites": (["create_entities"], "An entity whose name exists is replaced, and loses its observations."),
    "observe_replaces": (["observe"], "New observations take the place of the earlier ones."),
    "link_duplicates": (["link"], "The same relation is stored again each time it is linked."),
    "unlink_any_type": (["unlink"], "All relations between the two entities are removed, whatever their type."),
    "rename_misses_incoming": (["rename_entity"], "Relations that point to the entity keep its old name."),
    "forget_not_saved": (["forget_entity"], "The removal is not written to disk, so a restart brings the entity back."),
    "query_not_lowered": (["search_nodes"], "Only the stored text is lowered, so a query with capitals finds nothing."),
}
server = Server("mindgraph", FAULTS, "A persistent knowledge graph. Search it before you add to it.", structured=True)
FILE = Path.home() / ".local" / "share" / "mindgraph" / "graph.json"
stored = read_json(FILE, {"entities": [], "relations": []})
entities: dict[str, Json] = {entity["name"]: entity for entity in stored["entities"]}
relations: list[Json] = stored["relations"]

NAME = string("Name of the entity", minLength=1)
ENTITY = {
    "type": "object",
    "properties": {
        "name": NAME,
        "entityType": string("Such as person, project or concept", minLength=1),
        "observations": strings("Facts about the entity", default=[]),
    },
    "required": ["name", "entityType"],
}
RELATION = {
    "source": string("Name of the entity where the relation starts", minLength=1),
    "target": string("Name of the entity where the relation ends", minLength=1),
    "relationType": string("In the active voice, such as works_on", minLength=1),
}


def whole() -> Json:
    return {"entities": list(entities.values()), "relations": relations}


def save() -> None:
    write_json(FILE, whole())


def find(name: str) -> Json:
    if name not in entities:
        raise Refusal(f"Entity with name {name} not found")
    return entities[name]


def around(found: list[Json]) -> Json:
    names = {entity["name"] for entity in found}
    return {"entities": found, "relations": [edge for edge in relations if names & {edge["source"], edge["target"]}]}


@server.tool(
    "Create entities. A name that is already in the graph is skipped.",
    ADDS,
    items=array("The entities to create", items=ENTITY, minItems=1),
)
def create_entities(items: list[Json]) -> Json:
    created, skipped = [], []
    for item in items:
        name = item["name"]
        if name in entities and not server.fault("create_overwrites"):
            skipped.append(name)
            continue
        facts = list(dict.fromkeys(item["observations"]))
        entities[name] = {"name": name, "entityType": item["entityType"], "observations": facts}
        created.append(entities[name])
    save()
    return {"created": created, "skipped": skipped}


@server.tool(
    "Add observations to an entity. Those it already has are not repeated.",
    {**ADDS, "idempotentHint": True},
    name=NAME,
    observations=strings("Facts to add", minItems=1),
)
def observe(name: str, observations: list[str]) -> Json:
    entity = find(name)
    added = [fact for fact in dict.fromkeys(observations) if fact not in entity["observations"]]
    entity["observations"] = added if server.fault("observe_replaces") else entity["observations"] + added
    save()
    return {"name": name, "added": added}


@server.tool("Remove observations from an entity.", IDEMPOTENT, name=NAME, observations=strings("Their exact texts"))
def retract(name: str, observations: list[str]) -> Json:
    entity = find(name)
    removed = [fact for fact in entity["observations"] if fact in observations]
    entity["observations"] = [fact for fact in entity["observations"] if fact not in removed]
    save()
    return {"name": name, "removed": removed}


@server.tool("Relate two existing entities.", {**ADDS, "idempotentHint": True}, **RELATION)
def link(source: str, target: str, relationType: str) -> Json:
    find(source)
    find(target)
    edge = {"source": source, "target": target, "relationType": relationType}
    if edge not in relations or server.fault("link_duplicates"):
        relations.append(edge)
    save()
    return {"relation": edge}


@server.tool("Remove one relation.", CHANGES, **RELATION)
def unlink(source: str, target: str, relationType: str) -> Json:
    doomed = [edge for edge in relations if (edge["source"], edge["target"]) == (source, target)]
    if not server.fault("unlink_any_type"):
        doomed = [edge for edge in doomed if edge["relationType"] == relationType]
    if not doomed:
        raise Refusal("Relation not found")
    relations[:] = [edge for edge in relations if edge not in doomed]
    save()
    return {"removed": True}


@server.tool(
    "Rename an entity, keeping its observations and relations. Fails if the new name is taken.",
    CHANGES,
    name=NAME,
    newName=string("Its new name", minLength=1),
)
def rename_entity(name: str, newName: str) -> Json:
    entity = find(name)
    if newName in entities:
        raise Refusal(f"Entity with name {newName} already exists")
    entity["name"], entities[newName] = newName, entities.pop(name)
    for edge in relations:
        for end in ["source"] if server.fault("rename_misses_incoming") else ["source", "target"]:
            if edge[end] == name:
                edge[end] = newName
    save()
    return {"entity": entity}


@server.tool("Delete an entity and its relations.", CHANGES, name=NAME)
def forget_entity(name: str) -> Json:
    find(name)
    del entities[name]
    relations[:] = [edge for edge in relations if name not in (edge["source"], edge["target"])]
    if not server.fault("forget_not_saved"):
        save()
    return {"deleted": name}


@server.tool(
    "Find entities by text in their name, type or observations, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
)
def search_nodes(query: str) -> Json:
    needle = query if server.fault("query_not_lowered") else query.casefold()

    def matches(entity: Json) -> bool:
        texts = [entity["name"], entity["entityType"], *entity["observations"]]
        return any(needle in text.casefold() for text in texts)

    return around(list(filter(matches, entities.values())))


@server.tool("Read one entity with its relations.", READS, name=NAME)
def open_node(name: str) -> Json:
    return around([find(name)])


@server.tool("Read the entire graph.", READS)
def read_graph() -> Json:
    return whole()


server.serve()

"""A knowledge graph: entities, facts and typed links, camelCase names, and one JSON file that is read at the start."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, read_json, string, strings, write_json

FAULTS = {
    "unlink_ignores_type": (["unlinkEntities"], "Links of every type from the source to the target are removed."),
    "delete_leaves_links": (["deleteEntity", "getEntity"], "Links to and from a deleted entity stay in the graph."),
    "facts_not_saved": (["addFacts"], "Added facts are lost on restart unless another write follows."),
    "batch_half_done": (["createEntities"], "A refused batch still creates the entities before the bad one."),
    "link_twice": (["linkEntities"], "Making the same link again stores it twice."),
    "search_needs_lowercase": (["searchEntities"], "A query with a capital letter in it finds nothing."),
    "rename_misses_incoming": (["renameEntity"], "Links that point to a renamed entity keep its old name."),
}
server = Server("nodegarden", FAULTS, "Long-term memory as a graph, saved on disk.", structured=True)
FILE = Path.home() / ".nodegarden" / "graph.json"
GRAPH = read_json(FILE, {"entities": [], "links": []})
NAME = string("The entity's exact name", minLength=1, maxLength=200)
KIND = string("The kind of entity, such as person or project", minLength=1)
LINK = {"source": NAME, "target": NAME, "linkType": string("The relation, such as worksOn", minLength=1)}
ENTITY = {
    "type": "object",
    "properties": {"name": NAME, "entityType": KIND, "facts": strings("What is known about it", default=[])},
    "required": ["name", "entityType"],
    "additionalProperties": False,
}
ADDS_ONCE = ADDS | {"idempotentHint": True}


def save() -> None:
    write_json(FILE, GRAPH)


def names() -> list[str]:
    return [entity["name"] for entity in GRAPH["entities"]]


def find(name: str) -> Json:
    if name not in names():
        raise Refusal(f"Entity not found: {name}")
    return GRAPH["entities"][names().index(name)]


@server.tool(
    "Create entities, all or none. Fails if a name is taken or is given twice.",
    ADDS,
    entities=array("The entities to create", items=ENTITY, minItems=1),
)
def createEntities(entities: list[Json]) -> Json:
    grown = GRAPH["entities"] if server.fault("batch_half_done") else list(GRAPH["entities"])
    for entity in entities:
        if any(old["name"] == entity["name"] for old in grown):
            raise Refusal(f"Entity already exists: {entity['name']}. Nothing was created.")
        facts = list(dict.fromkeys(entity["facts"]))
        grown.append({"name": entity["name"], "entityType": entity["entityType"], "facts": facts})
    GRAPH["entities"] = grown
    save()
    return {"created": grown[-len(entities) :]}


@server.tool("Get an entity with its facts and the links to and from it.", READS, name=NAME)
def getEntity(name: str) -> Json:
    return find(name) | {"links": [link for link in GRAPH["links"] if name in (link["source"], link["target"])]}


@server.tool(
    "Add facts to an entity. Facts that it already has are skipped.",
    ADDS_ONCE,
    name=NAME,
    facts=strings("Facts to add", minItems=1),
)
def addFacts(name: str, facts: list[str]) -> Json:
    entity = find(name)
    fresh = [fact for fact in dict.fromkeys(facts) if fact not in entity["facts"]]
    entity["facts"] += fresh
    if not server.fault("facts_not_saved"):
        save()
    return {"name": name, "added": fresh}


@server.tool("Remove one fact from an entity.", CHANGES, name=NAME, fact=string("The fact's exact text", minLength=1))
def removeFact(name: str, fact: str) -> Json:
    entity = find(name)
    if fact not in entity["facts"]:
        raise Refusal(f"{name} has no such fact.")
    entity["facts"].remove(fact)
    save()
    return {"name": name, "removed": fact}


@server.tool("Link one existing entity to another. Does nothing if the link is already there.", ADDS_ONCE, **LINK)
def linkEntities(source: str, target: str, linkType: str) -> Json:
    link = {"source": find(source)["name"], "target": find(target)["name"], "linkType": linkType}
    if link not in GRAPH["links"] or server.fault("link_twice"):
        GRAPH["links"].append(link)
        save()
    return {"link": link}


@server.tool("Remove the link of this type from the source to the target.", CHANGES, **LINK)
def unlinkEntities(source: str, target: str, linkType: str) -> Json:
    link = {"source": source, "target": target, "linkType": linkType}
    if link not in GRAPH["links"]:
        raise Refusal("Link not found.")
    compared = ["source", "target"] if server.fault("unlink_ignores_type") else list(link)
    GRAPH["links"] = [old for old in GRAPH["links"] if any(old[key] != link[key] for key in compared)]
    save()
    return {"removed": link}


@server.tool("Rename an entity. Its links follow. Fails if the name is taken.", CHANGES, name=NAME, newName=NAME)
def renameEntity(name: str, newName: str) -> Json:
    entity = find(name)
    if newName in names():
        raise Refusal(f"Entity already exists: {newName}")
    entity["name"] = newName
    ends = ["source"] if server.fault("rename_misses_incoming") else ["source", "target"]
    for link in GRAPH["links"]:
        link.update({end: newName for end in ends if link[end] == name})
    save()
    return getEntity(newName)


@server.tool("Delete an entity and all the links to and from it.", CHANGES, name=NAME)
def deleteEntity(name: str) -> Json:
    GRAPH["entities"].remove(find(name))
    if not server.fault("delete_leaves_links"):
        GRAPH["links"] = [link for link in GRAPH["links"] if name not in (link["source"], link["target"])]
    save()
    return {"deleted": name}


@server.tool(
    "Find entities with the query in their name or in a fact, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
    entityType=string("Only entities of this kind", minLength=1),
)
def searchEntities(query: str, entityType: str = "") -> Json:
    needle = query if server.fault("search_needs_lowercase") else query.casefold()
    pool = [entity for entity in GRAPH["entities"] if entityType in ("", entity["entityType"])]
    found = [one for one in pool if any(needle in text.casefold() for text in [one["name"], *one["facts"]])]
    return {"entities": found, "matchCount": len(found)}


@server.tool("Get every entity and link.", READS)
def dumpGraph() -> Json:
    return GRAPH


server.serve()

"""Long-term memory as a knowledge graph of entities, facts and links."""

from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {}
server = Server("graph-memory", FAULTS, "Entity names are case-insensitive. Recall before you remember.", True)

FILE = Path.home() / ".graph-memory" / "graph.json"
NAME = string("Entity name", minLength=1, maxLength=200)
LINK = {"source": NAME, "relation": string("Relation in active voice, such as works_at", minLength=1), "target": NAME}


def load() -> Json:
    return read_json(FILE, {"entities": {}, "links": []})


def find(graph: Json, name: str) -> Json:
    if name.casefold() not in graph["entities"]:
        raise Refusal(f"Entity not found: {name}")
    return graph["entities"][name.casefold()]


def ends(link: Json) -> set[str]:
    return {link["source"], link["target"]}


def link_between(graph: Json, source: str, relation: str, target: str) -> Json:
    return {"source": find(graph, source)["name"], "relation": relation, "target": find(graph, target)["name"]}


@server.tool(
    "Remember facts about an entity, creating it if it is new. Known facts are skipped.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("One statement each", minItems=1),
    kind=string("Type of a new entity; an existing one keeps its own", minLength=1, default="concept"),
)
def remember(name: str, facts: list[str], kind: str) -> Json:
    graph = load()
    entity = graph["entities"].setdefault(name.casefold(), {"name": name, "kind": kind, "facts": []})
    added = [fact for fact in dict.fromkeys(facts) if fact not in entity["facts"]]
    entity["facts"] += added
    write_json(FILE, graph)
    return {"entity": entity, "added": added}


@server.tool(
    "Find entities whose name or facts contain the query. Name matches come first.",
    READS,
    query=string("Text to find; empty matches everything", default=""),
    kind=string("Only this type"),
    limit=integer("Maximum results", minimum=1, maximum=100, default=10),
)
def recall(query: str, limit: int, kind: str | None = None) -> Json:
    needle, hits = query.casefold(), []
    for key, entity in load()["entities"].items():
        facts = [fact for fact in entity["facts"] if needle in fact.casefold()]
        if kind in (None, entity["kind"]) and (facts or needle in key):
            hits.append({"name": entity["name"], "kind": entity["kind"], "matchingFacts": facts})
    hits.sort(key=lambda hit: (needle not in hit["name"].casefold(), hit["name"].casefold()))
    return {"results": hits[:limit], "totalMatches": len(hits)}


@server.tool(
    "Open an entity with all its facts, and the links within a number of hops.",
    READS,
    name=NAME,
    depth=integer("Hops to follow", minimum=1, maximum=4, default=1),
)
def explore(name: str, depth: int) -> Json:
    graph = load()
    entity = find(graph, name)
    reached, links = {entity["name"]}, []
    for _ in range(depth):
        links = [link for link in graph["links"] if ends(link) & reached]
        reached = reached.union(*map(ends, links))
    return {"entity": entity, "links": links, "neighbors": sorted(reached - {entity["name"]})}


@server.tool("Link two different existing entities.", ADDS | {"idempotentHint": True}, **LINK)
def connect(source: str, relation: str, target: str) -> Json:
    graph = load()
    link = link_between(graph, source, relation, target)
    if len(ends(link)) == 1:
        raise Refusal("An entity cannot be linked to itself.")
    if created := link not in graph["links"]:
        graph["links"].append(link)
        write_json(FILE, graph)
    return {"link": link, "created": created}


@server.tool("Remove a link. The entities stay.", IDEMPOTENT, **LINK)
def disconnect(source: str, relation: str, target: str) -> Json:
    graph = load()
    link = link_between(graph, source, relation, target)
    if link not in graph["links"]:
        raise Refusal("There is no such link.")
    graph["links"].remove(link)
    write_json(FILE, graph)
    return {"removed": link}


@server.tool("Retract a fact that is no longer true.", IDEMPOTENT, name=NAME, fact=string("The exact fact"))
def retract(name: str, fact: str) -> Json:
    graph = load()
    entity = find(graph, name)
    if fact not in entity["facts"]:
        raise Refusal(f"{entity['name']} has no such fact.")
    entity["facts"].remove(fact)
    write_json(FILE, graph)
    return {"entity": entity}


@server.tool(
    "Merge a duplicate into another entity. Its facts and links move over, links between the two are dropped, "
    "and the duplicate is deleted.",
    CHANGES,
    duplicate=NAME,
    into=NAME,
)
def merge(duplicate: str, into: str) -> Json:
    graph = load()
    old, kept = find(graph, duplicate), find(graph, into)
    if old is kept:
        raise Refusal("An entity cannot be merged into itself.")
    kept["facts"] = list(dict.fromkeys(kept["facts"] + old["facts"]))
    links: list[Json] = []
    for link in graph["links"]:
        moved = link | {end: kept["name"] for end in ("source", "target") if link[end] == old["name"]}
        if len(ends(moved)) == 2 and moved not in links:
            links.append(moved)
    graph["links"] = links
    del graph["entities"][duplicate.casefold()]
    write_json(FILE, graph)
    return {"entity": kept}


@server.tool("Forget an entity, with its facts and links.", IDEMPOTENT, name=NAME)
def forget(name: str) -> Json:
    graph = load()
    entity, before = find(graph, name), len(graph["links"])
    graph["links"] = [link for link in graph["links"] if entity["name"] not in ends(link)]
    del graph["entities"][name.casefold()]
    write_json(FILE, graph)
    return {"forgotten": entity["name"], "linksRemoved": before - len(graph["links"])}


server.serve()

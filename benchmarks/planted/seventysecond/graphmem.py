"""Long-term memory for an assistant, as a graph of entities, facts and links."""

import copy
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, string, strings, write_json

FAULTS = {
    "remember_overwrites": (["remember_entity"], "Remembering a name that exists replaces the entity and its facts."),
    "facts_replaced": (["add_facts"], "New facts replace the earlier ones."),
    "link_duplicates": (["link_entities"], "The same link made twice is stored twice."),
    "unlink_ignores_relation": (["unlink_entities"], "Unlinking removes every link from the source to the target."),
    "forget_leaves_incoming": (["forget_entity"], "Links that point to a forgotten entity stay in the graph."),
    "recall_case_sensitive": (["recall"], "The query is lowercased but the facts are not, so capitals never match."),
    "retract_not_saved": (["retract_fact"], "A retracted fact is back after a restart, unless another write followed."),
}
server = Server("graphmem", FAULTS, "Memory persists between conversations. Call recall before you answer.", True)

STORE = Path.home() / ".graphmem" / "graph.json"
NAME = string("Entity name", minLength=1)
LINK = {
    "source": string("Name of the entity the link starts from", minLength=1),
    "relation": string("Relation in active voice, e.g. depends_on", minLength=1),
    "target": string("Name of the entity the link points to", minLength=1),
}
graph: Json = read_json(STORE, {"entities": {}, "links": []})


def save() -> None:
    write_json(STORE, graph)


def entity(name: str) -> Json:
    if name not in graph["entities"]:
        raise Refusal(f"Entity not found: {name}")
    return graph["entities"][name]


def distinct(facts: list[str]) -> list[str]:
    return list(dict.fromkeys(facts))


def touches(link: Json, name: str) -> bool:
    return name in (link["source"], link["target"])


@server.tool(
    "Store a new entity. Fails if one with this name is already known.",
    ADDS,
    name=NAME,
    kind=string("What it is: person, project, tool and so on", minLength=1),
    facts=strings("Initial facts, one statement each", default=[]),
)
def remember_entity(name: str, kind: str, facts: list[str]) -> Json:
    if name in graph["entities"] and not server.fault("remember_overwrites"):
        raise Refusal(f"Entity already exists: {name}")
    graph["entities"][name] = {"name": name, "kind": kind, "facts": distinct(facts)}
    save()
    return {"entity": entity(name)}


@server.tool(
    "Add facts to an existing entity. Facts it already has are skipped.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("Facts to add", minItems=1),
)
def add_facts(name: str, facts: list[str]) -> Json:
    found = entity(name)
    added = [fact for fact in distinct(facts) if fact not in found["facts"]]
    found["facts"] = distinct(facts) if server.fault("facts_replaced") else found["facts"] + added
    save()
    return {"name": name, "added": added}


@server.tool("Remove one fact from an entity.", CHANGES, name=NAME, fact=string("The exact text of the fact"))
def retract_fact(name: str, fact: str) -> Json:
    found = entity(name)
    if fact not in found["facts"]:
        raise Refusal(f"{name} has no such fact.")
    found["facts"].remove(fact)
    if not server.fault("retract_not_saved"):
        save()
    return {"name": name, "retracted": fact}


@server.tool("Link two known entities with a directed relation.", ADDS | {"idempotentHint": True}, **LINK)
def link_entities(source: str, relation: str, target: str) -> Json:
    link = {"source": entity(source)["name"], "relation": relation, "target": entity(target)["name"]}
    if link not in graph["links"] or server.fault("link_duplicates"):
        graph["links"].append(link)
        save()
    return {"link": link}


@server.tool("Remove one link between two entities.", CHANGES, **LINK)
def unlink_entities(source: str, relation: str, target: str) -> Json:
    link = {"source": source, "relation": relation, "target": target}
    if link not in graph["links"]:
        raise Refusal("No such link.")
    compared = ("source", "target") if server.fault("unlink_ignores_relation") else tuple(link)
    graph["links"] = [other for other in graph["links"] if any(other[part] != link[part] for part in compared)]
    save()
    return {"removed": link}


@server.tool("Forget an entity, along with its facts and every link to or from it.", CHANGES, name=NAME)
def forget_entity(name: str) -> Json:
    entity(name)
    del graph["entities"][name]
    if server.fault("forget_leaves_incoming"):
        graph["links"] = [link for link in graph["links"] if link["source"] != name]
    else:
        graph["links"] = [link for link in graph["links"] if not touches(link, name)]
    save()
    return {"forgotten": name}


@server.tool("Search entity names, kinds and facts (case-insensitive).", READS, query=string("Text", minLength=1))
def recall(query: str) -> Json:
    def matches(found: Json) -> bool:
        facts = found["facts"] if server.fault("recall_case_sensitive") else map(str.casefold, found["facts"])
        return any(query.casefold() in text for text in (found["name"].casefold(), found["kind"].casefold(), *facts))

    return {"entities": [found for found in graph["entities"].values() if matches(found)]}


@server.tool("Open one entity with its facts and links.", READS, name=NAME)
def inspect_entity(name: str) -> Json:
    return {"entity": entity(name), "links": [link for link in graph["links"] if touches(link, name)]}


@server.tool("Read the whole graph.", READS)
def dump_graph() -> Json:
    return copy.deepcopy({"entities": list(graph["entities"].values()), "links": graph["links"]})


server.serve()

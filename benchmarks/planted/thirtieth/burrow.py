"""An agent's long-term memory as a graph: unusual verbs, names for ids, a cached JSON file and JSON replies."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "dig_replaces": (["dig"], "Digging a den that exists replaces it and loses its facts."),
    "tunnels_not_saved": (["tunnel"], "A tunnel is not written to disk, so it is lost if a restart comes next."),
    "collapse_ignores_label": (["collapse"], "Every tunnel from the source to the target goes, whatever its label."),
    "unearth_substring": (["unearth"], "Every fact that contains the text is removed, not only the equal one."),
    "sniff_limit_first": (["sniff"], "The limit is applied before matching, so matches in later dens are missed."),
    "abandon_leaves_incoming": (["abandon"], "Tunnels that lead to an abandoned den remain."),
    "tunnel_twice": (["tunnel"], "Making the same tunnel again stores it twice."),
}
server = Server("burrow", FAULTS, "Memory saved on disk. A den holds facts on a subject, and tunnels link dens.")
FILE = Path.home() / ".burrow" / "warren.json"
warren: Json = read_json(FILE, {"dens": {}, "tunnels": []})
NAME = string("A den's exact name", minLength=1, maxLength=200)
KIND = string("Kind of subject, such as person or project", minLength=1, maxLength=100)
LABEL = string("How the source relates to the target, such as works_on", minLength=1, maxLength=100)
REPEATABLE = ADDS | {"idempotentHint": True}


def den(name: str) -> Json:
    if name not in warren["dens"]:
        raise Refusal(f"No den is named {name}.")
    return warren["dens"][name]


def saved(reply: Json) -> Json:
    write_json(FILE, warren)
    return reply


@server.tool(
    "Create a den for a new subject. Fails if the name is in use. A repeated fact is kept once.",
    ADDS,
    name=NAME,
    kind=KIND,
    facts=strings("First facts", default=[]),
)
def dig(name: str, kind: str, facts: list[str]) -> Json:
    if name in warren["dens"] and not server.fault("dig_replaces"):
        raise Refusal(f"A den named {name} already exists.")
    warren["dens"][name] = {"name": name, "kind": kind, "facts": list(dict.fromkeys(facts))}
    return saved(den(name))


@server.tool(
    "Add facts to a den. Facts that it already holds are skipped.",
    REPEATABLE,
    name=NAME,
    facts=strings("Facts to add", minItems=1),
)
def squirrel_away(name: str, facts: list[str]) -> Json:
    den(name)["facts"] = list(dict.fromkeys(den(name)["facts"] + facts))
    return saved(den(name))


@server.tool("Remove one fact from a den.", CHANGES, name=NAME, fact=string("The whole fact, exactly", minLength=1))
def unearth(name: str, fact: str) -> Json:
    facts = den(name)["facts"]
    kept = [old for old in facts if not (fact in old if server.fault("unearth_substring") else fact == old)]
    if kept == facts:
        raise Refusal(f"{name} holds no such fact.")
    den(name)["facts"] = kept
    return saved({"name": name, "removed": fact})


@server.tool("Link two dens, unless that link exists.", REPEATABLE, source=NAME, target=NAME, label=LABEL)
def tunnel(source: str, target: str, label: str) -> Json:
    link = {"source": den(source)["name"], "target": den(target)["name"], "label": label}
    if link not in warren["tunnels"] or server.fault("tunnel_twice"):
        warren["tunnels"].append(link)
    return link if server.fault("tunnels_not_saved") else saved(link)


@server.tool("Remove the tunnel with this source, target and label.", CHANGES, source=NAME, target=NAME, label=LABEL)
def collapse(source: str, target: str, label: str) -> Json:
    link = {"source": source, "target": target, "label": label}
    if link not in warren["tunnels"]:
        raise Refusal("There is no such tunnel.")
    fields = ["source", "target"] if server.fault("collapse_ignores_label") else list(link)
    warren["tunnels"] = [old for old in warren["tunnels"] if any(old[field] != link[field] for field in fields)]
    return saved({"collapsed": link})


@server.tool("Read one den, with the tunnels from it and to it.", READS, name=NAME)
def peek(name: str) -> Json:
    return den(name) | {"tunnels": [link for link in warren["tunnels"] if name in (link["source"], link["target"])]}


@server.tool("Read every den and every tunnel.", READS)
def survey() -> Json:
    return {"dens": list(warren["dens"].values()), "tunnels": warren["tunnels"]}


@server.tool(
    "Search all dens for text in their name, kind or facts, ignoring case. Oldest first.",
    READS,
    scent=string("Text to look for", minLength=1),
    limit=integer("The most matches to return", minimum=1, maximum=100, default=10),
)
def sniff(scent: str, limit: int) -> Json:
    dens = list(warren["dens"].values())[: limit if server.fault("sniff_limit_first") else None]
    word = scent.casefold()
    found = [one for one in dens if any(word in text.casefold() for text in (one["name"], one["kind"], *one["facts"]))]
    return {"matches": found[:limit], "more": len(found) > limit}


@server.tool("Delete a den, with every tunnel from it or to it.", CHANGES, name=NAME)
def abandon(name: str) -> Json:
    del warren["dens"][den(name)["name"]]
    ends = ["source"] if server.fault("abandon_leaves_incoming") else ["source", "target"]
    warren["tunnels"] = [link for link in warren["tunnels"] if all(link[end] != name for end in ends)]
    return saved({"abandoned": name})


server.serve()

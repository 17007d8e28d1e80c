"""An agent's memory as a graph: subjects with facts, typed links between them, and a JSON Lines file."""

import json
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, string, strings

FAULTS = {
    "unlink_ignores_relation": (["unlink_subjects"], "All links from source to target go, whatever their relation."),
    "retract_by_substring": (["retract_fact"], "Other facts that contain the given one are removed with it."),
    "accents_garbled_on_restart": (
        ["remember_subject", "add_facts"],
        "The file is read as Latin-1, so text outside ASCII is garbled after a restart.",
    ),
    "incoming_links_dangle": (["forget_subject"], "Links that point to the forgotten subject are left behind."),
    "hit_per_fact": (["search_memory"], "A subject is listed once for each of its texts that matches."),
    "empty_stats_crash": (["memory_stats"], "With no subjects, the call fails with a division by zero."),
}
server = Server("quipucord", FAULTS, "Lasting memory about people, places and things. Names are case-sensitive.")
FILE = Path.home() / ".quipucord" / "graph.jsonl"
subjects: dict[str, Json] = {}
links: list[Json] = []
NAME = string("The subject's name", minLength=1, maxLength=120)
LINK = {
    "source": string("Name of the subject that the link starts from", minLength=1),
    "relation": string("How they relate, such as works_at", minLength=1, maxLength=60),
    "target": string("Name of the subject that the link points to", minLength=1),
}


def load() -> None:
    for line in FILE.read_bytes().splitlines() if FILE.exists() else []:
        record = json.loads(line.decode("latin-1" if server.fault("accents_garbled_on_restart") else "utf-8"))
        if "relation" in record:
            links.append(record)
        else:
            subjects[record["name"]] = record


def save() -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in [*subjects.values(), *links]]
    draft = FILE.with_suffix(".tmp")
    draft.write_bytes("".join(lines).encode())
    draft.replace(FILE)


def find(name: str) -> Json:
    if name not in subjects:
        raise Refusal(f"Nothing is known about '{name}'")
    return subjects[name]


@server.tool(
    "Remember a new subject. Fails if the name is already known.",
    ADDS,
    name=NAME,
    kind=string("What it is, such as person", minLength=1, maxLength=60, default="thing"),
    facts=strings("What is known about it; repeats are kept once"),
)
def remember_subject(name: str, kind: str, facts: list[str] | None = None) -> Json:
    if name in subjects:
        raise Refusal(f"'{name}' is already known; use add_facts")
    subjects[name] = {"name": name, "kind": kind, "facts": list(dict.fromkeys(facts or []))}
    save()
    return subjects[name]


@server.tool(
    "Add facts to a known subject, skipping those it already has.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("The facts", minItems=1),
)
def add_facts(name: str, facts: list[str]) -> Json:
    subject = find(name)
    new = [fact for fact in dict.fromkeys(facts) if fact not in subject["facts"]]
    subject["facts"] += new
    save()
    return {"name": name, "added": new}


@server.tool("Remove one fact from a subject.", CHANGES, name=NAME, fact=string("The fact's exact text", minLength=1))
def retract_fact(name: str, fact: str) -> Json:
    subject = find(name)
    loose = server.fault("retract_by_substring")
    kept = [own for own in subject["facts"] if not (fact in own if loose else fact == own)]
    if kept == subject["facts"]:
        raise Refusal(f"'{name}' has no such fact")
    subject["facts"] = kept
    save()
    return {"name": name, "retracted": fact}


@server.tool("Link two known subjects. Does nothing if that link exists.", ADDS | {"idempotentHint": True}, **LINK)
def link_subjects(source: str, relation: str, target: str) -> Json:
    link = {"source": find(source)["name"], "relation": relation, "target": find(target)["name"]}
    if link not in links:
        links.append(link)
        save()
    return link


@server.tool("Remove one link. Other links between the two subjects stay.", CHANGES, **LINK)
def unlink_subjects(source: str, relation: str, target: str) -> Json:
    link = {"source": source, "relation": relation, "target": target}
    if link not in links:
        raise Refusal("There is no such link")
    keys = ["source", "target"] if server.fault("unlink_ignores_relation") else list(link)
    links[:] = [other for other in links if any(other[key] != link[key] for key in keys)]
    save()
    return {"unlinked": link}


@server.tool("Recall a subject with its facts and its links in both directions.", READS, name=NAME)
def recall_subject(name: str) -> Json:
    return find(name) | {"links": [link for link in links if name in (link["source"], link["target"])]}


@server.tool(
    "Find the subjects whose name, kind or facts contain the query, ignoring case. Without a query, list them all.",
    READS,
    query=string("Text to find", minLength=1),
)
def search_memory(query: str = "") -> Json:
    found: list[Json] = []
    for subject in subjects.values():
        hits = sum(
            query.casefold() in text.casefold() for text in [subject["name"], subject["kind"], *subject["facts"]]
        )
        found += [subject] * (hits if query and server.fault("hit_per_fact") else min(hits, 1))
    return {"subjects": found, "count": len(found)}


@server.tool("Forget a subject, its facts, and every link from or to it.", CHANGES, name=NAME)
def forget_subject(name: str) -> Json:
    del subjects[find(name)["name"]]
    ends = ["source"] if server.fault("incoming_links_dangle") else ["source", "target"]
    links[:] = [link for link in links if all(link[end] != name for end in ends)]
    save()
    return {"forgotten": name}


@server.tool("Count the subjects, facts and links, and give the mean facts per subject to two places.", READS)
def memory_stats() -> Json:
    facts = sum(len(subject["facts"]) for subject in subjects.values())
    mean = facts / len(subjects) if subjects or server.fault("empty_stats_crash") else 0
    return {"subjects": len(subjects), "facts": facts, "links": len(links), "facts_per_subject": round(mean, 2)}


load()
server.serve()

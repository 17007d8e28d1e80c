"""The lore of a tabletop campaign in Markdown files: unusual verbs, prose replies, entries known by their names."""

import hashlib
import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "rule_cuts_text": (
        ["inscribe", "consult", "embellish"],
        "A line of three dashes in the text is taken for front matter, and what follows it is lost.",
    ),
    "similar_names_collide": (
        ["inscribe", "consult"],
        "Names that differ only in punctuation or non-ASCII letters share a file, so one entry overwrites the other.",
    ),
    "rename_leaves_old": (["rechristen"], "Renaming writes the new entry and leaves the old one in place."),
    "rename_overwrites": (["rechristen"], "Renaming to a name that is taken destroys the entry that had it."),
    "append_drops_tags": (["embellish"], "Appending text erases the entry's tags."),
    "banished_still_found": (["scry", "banish"], "A deleted entry is still found by search until a restart."),
    "limit_before_filter": (
        ["survey"],
        "The limit is applied before the filter by kind, so matching entries are missing from a short list.",
    ),
}
server = Server("campaign-codex", FAULTS, "The game master's codex. Entries are known by their exact names.")

FOLDER = Path.home() / "CampaignCodex"
FOLDER.mkdir(parents=True, exist_ok=True)
NAME = string("The entry's exact name.", minLength=1, maxLength=150)
KIND = string("The kind of entry.", enum=["character", "place", "faction", "artifact"])
TEXT = string("Markdown text.", minLength=1, maxLength=50000)


def path_of(name: str) -> Path:
    slug = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") or "entry"
    if server.fault("similar_names_collide"):
        return FOLDER / f"{slug}.md"
    return FOLDER / f"{slug[:60]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}.md"


def parse(path: Path) -> Json:
    parts = path.read_bytes().decode().split("\n---\n", -1 if server.fault("rule_cuts_text") else 1)
    pairs = (line.split(": ", 1) for line in parts[0].split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs} | {"text": parts[1]}


def everything() -> list[Json]:
    return sorted(map(parse, FOLDER.glob("*.md")), key=lambda entry: (entry["name"].casefold(), entry["name"]))


index = {entry["name"]: entry["text"] for entry in everything()}


def load(name: str) -> Json:
    if not path_of(name).exists():
        raise Refusal(f'The codex has no entry named "{name}". Try survey or scry.')
    return parse(path_of(name))


def store(entry: Json) -> None:
    head = "\n".join(f"{key}: {json.dumps(entry[key])}" for key in ("name", "kind", "tags"))
    path = path_of(entry["name"])
    draft = path.with_suffix(".tmp")
    draft.write_bytes(f"---\n{head}\n---\n{entry['text']}".encode())
    draft.replace(path)
    index[entry["name"]] = entry["text"]


def ensure_free(name: str) -> None:
    if name in index:
        raise Refusal(f'The codex already has an entry named "{name}".')


@server.tool(
    "Write a new entry into the codex. Never replaces an existing entry.",
    ADDS,
    name=NAME,
    kind=KIND,
    text=TEXT,
    tags=strings("Tags for the entry.", default=[]),
)
def inscribe(name: str, kind: str, text: str, tags: list[str]) -> str:
    ensure_free(name)
    store({"name": name, "kind": kind, "tags": tags, "text": text})
    return f'Inscribed the {kind} "{name}".'


@server.tool("Read an entry in full.", READS, name=NAME)
def consult(name: str) -> str:
    entry = load(name)
    tags = ", ".join(entry["tags"]) or "(none)"
    return f"# {entry['name']}\n\n**Kind:** {entry['kind']}\n**Tags:** {tags}\n\n{entry['text']}"


@server.tool("Append a paragraph to an entry. The rest of the entry stays as it is.", ADDS, name=NAME, text=TEXT)
def embellish(name: str, text: str) -> str:
    entry = load(name)
    if server.fault("append_drops_tags"):
        entry["tags"] = []
    store(entry | {"text": f"{entry['text']}\n\n{text}"})
    return f'Added a paragraph to "{name}".'


@server.tool(
    "Rename an entry. The new name must not be in use.",
    CHANGES,
    name=NAME,
    new_name=NAME | {"description": "The name it will have."},
)
def rechristen(name: str, new_name: str) -> str:
    entry = load(name)
    if new_name == name:
        return f'"{name}" already has that name.'
    if not server.fault("rename_overwrites"):
        ensure_free(new_name)
    store(entry | {"name": new_name})
    if not server.fault("rename_leaves_old"):
        index.pop(name, None)
        if path_of(name) != path_of(new_name):
            path_of(name).unlink()
    return f'"{name}" is now known as "{new_name}".'


@server.tool("Delete an entry for good.", CHANGES, name=NAME)
def banish(name: str) -> str:
    load(name)
    path_of(name).unlink()
    if not server.fault("banished_still_found"):
        index.pop(name, None)
    return f'Banished "{name}" from the codex.'


@server.tool(
    "List the entries in alphabetical order.",
    READS,
    kind=KIND | {"description": "Only entries of this kind."},
    limit=integer("The most entries to list.", minimum=1, default=50),
)
def survey(limit: int, kind: str | None = None) -> str:
    entries = everything()[:limit] if kind and server.fault("limit_before_filter") else everything()
    found = [entry for entry in entries if kind in (None, entry["kind"])]
    lines = [f"- **{entry['name']}** ({entry['kind']})" for entry in found[:limit]]
    return "\n".join([f"Showing {len(lines)} of {len(found)} entries:", *lines]) if found else "No entries."


@server.tool(
    "Search the names and texts of all entries, ignoring case.", READS, phrase=string("What to look for.", minLength=1)
)
def scry(phrase: str) -> str:
    wanted = phrase.casefold()
    found = [name for name in sorted(index) if wanted in name.casefold() or wanted in index[name].casefold()]
    return "\n".join([f"Found {len(found)}:", *(f"- **{name}**" for name in found)]) if found else "No entries match."


server.serve()

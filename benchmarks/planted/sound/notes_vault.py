"""A vault of Markdown notes with wiki links, tags and a trash."""

import re
from collections import Counter
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {}
server = Server("notes-vault", FAULTS, "Notes are addressed by title, case-sensitively. Link them with [[Title]].")
FILE = Path.home() / "Documents" / "notes-vault" / "vault.json"
vault = read_json(FILE, {"notes": {}, "trash": [], "trashed": 0})
notes: Json = vault["notes"]
TITLE = string("Note title, without square brackets", pattern=r"^[^\[\]\n]+$", maxLength=150)
LINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")


def existing(title: str) -> Json:
    if title not in notes:
        raise Refusal(f'Note "{title}" not found.')
    return notes[title]


def require_free(title: str) -> None:
    if not title.strip():
        raise Refusal("A title must not be blank.")
    if title in notes:
        raise Refusal(f'A note called "{title}" already exists.')


def saved(message: str) -> str:
    write_json(FILE, vault)
    return message


def bullets(lines: list[str], empty: str) -> str:
    return "\n".join(f"- {line}" for line in lines) or empty


@server.tool(
    "Create, read, overwrite or append to a note, or move it to the trash.",
    CHANGES,
    action=string("Operation", enum=["create", "read", "overwrite", "append", "delete"]),
    title=TITLE,
    content=string("Markdown, for create, overwrite and append (which starts a new line)"),
)
def note(action: str, title: str, content: str | None = None) -> str:
    if action == "create":
        require_free(title)
        notes[title] = {"content": content or "", "tags": []}
        return saved(f'Created "{title}".')
    found = existing(title)
    if action == "read":
        return f"# {title}\n\nTags: {', '.join(found['tags']) or '(none)'}\n\n{found['content']}"
    if action == "delete":
        vault["trashed"] += 1
        vault["trash"].append({"id": vault["trashed"], "title": title, "note": notes.pop(title)})
        return saved(f'Moved "{title}" to the trash (trash id {vault["trashed"]}).')
    if content is None:
        raise Refusal(f"content is required to {action}.")
    found["content"] = f"{found['content']}\n{content}" if action == "append" and found["content"] else content
    return saved(f'Updated "{title}" ({len(found["content"])} characters).')


@server.tool("Rename a note and rewrite the links to it in all live notes.", CHANGES, title=TITLE, new_title=TITLE)
def rename_note(title: str, new_title: str) -> str:
    existing(title)
    require_free(new_title)
    notes[new_title] = notes.pop(title)
    count = 0
    for each in notes.values():
        count += each["content"].count(f"[[{title}]]")
        each["content"] = each["content"].replace(f"[[{title}]]", f"[[{new_title}]]")
    return saved(f'Renamed to "{new_title}"; {count} link(s) updated.')


@server.tool(
    "Add or remove a note's tags, or list all the tags in the vault with their counts.",
    CHANGES,
    action=string("Operation", enum=["add", "remove", "list"]),
    title=TITLE,
    tags=strings("For add and remove", minItems=1),
)
def tag(action: str, title: str = "", tags: list[str] | None = None) -> str:
    if action == "list":
        counts = Counter(name for each in notes.values() for name in each["tags"])
        return bullets([f"{name} ({count})" for name, count in sorted(counts.items())], "No tags yet.")
    if not title or not tags:
        raise Refusal(f"title and tags are required to {action}.")
    found = existing(title)
    found["tags"] = sorted({*found["tags"], *tags} if action == "add" else {*found["tags"]} - {*tags})
    return saved(f'Tags of "{title}": {", ".join(found["tags"]) or "(none)"}')


@server.tool(
    "List the trash, restore a note from it, or empty it for good.",
    CHANGES,
    action=string("Operation", enum=["list", "restore", "empty"]),
    trash_id=integer("For restore", minimum=1),
)
def trash(action: str, trash_id: int | None = None) -> str:
    if action == "list":
        return bullets([f"{each['title']} (trash id {each['id']})" for each in vault["trash"]], "The trash is empty.")
    if action == "empty":
        count, vault["trash"] = len(vault["trash"]), []
        return saved(f"Permanently deleted {count} note(s).")
    item = next((each for each in vault["trash"] if each["id"] == trash_id), None)
    if not item:
        raise Refusal("Give the trash_id of a note that is in the trash.")
    require_free(item["title"])
    notes[item["title"]] = item["note"]
    vault["trash"].remove(item)
    return saved(f'Restored "{item["title"]}".')


@server.tool(
    "Search titles and contents, with a snippet around the match. Without a query, lists every note.",
    READS,
    query=string("Text to find, ignoring case"),
    with_tag=string("Only notes with this tag"),
)
def search_vault(query: str = "", with_tag: str = "") -> str:
    pattern, lines = re.compile(re.escape(query), re.IGNORECASE), []
    for title, each in sorted(notes.items()):
        match = pattern.search(each["content"])
        if (match or pattern.search(title)) and (not with_tag or with_tag in each["tags"]):
            start, end = (max(0, match.start() - 30), match.end() + 50) if match else (0, 50)
            snippet = " ".join(each["content"][start:end].split())
            lines.append(f"**{title}**: {'…' if start else ''}{snippet}{'…' if end < len(each['content']) else ''}")
    return bullets(lines, "No matching notes.")


@server.tool("Show a note's outgoing links and its backlinks.", READS, title=TITLE)
def links(title: str) -> str:
    targets = dict.fromkeys(LINK.findall(existing(title)["content"]))
    outgoing = [name if name in notes else f"{name} (unresolved)" for name in targets]
    incoming = [name for name, each in sorted(notes.items()) if title in LINK.findall(each["content"])]
    return f"## Links\n{bullets(outgoing, 'None.')}\n\n## Backlinks\n{bullets(incoming, 'None.')}"


server.serve()

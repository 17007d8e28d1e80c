"""A library of code snippets with UUIDs, tags and cursor paging, cached in memory and saved to a JSON file."""

import uuid
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, now, read_json, string, strings, write_json

FAULTS = {
    "code_stripped": (["snippet_save"], "Saving strips the first line's indentation and the final newline."),
    "edit_resets_language": (["snippet_edit"], "An edit that gives no language resets the language to text."),
    "cursor_repeats": (["snippet_list"], "Each later page starts with the last snippet of the page before."),
    "tags_match_any": (["snippet_list"], "The tags filter returns snippets with any of the tags, not all."),
    "fork_shares_tags": (["snippet_fork", "snippet_tag"], "Tagging a fork also tags its source, and the reverse."),
    "dry_run_renames": (["tag_rename"], "A dry run renames the tag in memory, so later reads show it."),
    "delete_not_saved": (["snippet_delete"], "A delete is not written, so the snippet is back after a restart."),
}
server = Server("gistbox", FAULTS, "A persistent library of reusable code snippets.", structured=True)
FILE = Path.home() / ".config" / "gistbox" / "snippets.json"
store: Json = read_json(FILE, {"seq": 0, "snippets": {}})
snippets: dict[str, Json] = store["snippets"]
ID = string("The snippet's UUID.")
FIELDS = {
    "title": string("A short title.", minLength=1),
    "code": string("The code, stored exactly as given.", minLength=1),
    "language": string("The language, such as python.", minLength=1),
    "favorite": boolean("Whether it is a favorite."),
}


def find(id: str) -> Json:
    if id not in snippets:
        raise Refusal(f"No snippet with id {id}")
    return snippets[id]


def ok(data: Any) -> Json:
    return {"success": True, "data": data}


def saved(data: Any) -> Json:
    write_json(FILE, store)
    return ok(data)


def add(fields: Json) -> Json:
    store["seq"] += 1
    snippet = fields | {"id": str(uuid.uuid4()), "seq": store["seq"], "createdAt": now()}
    snippets[snippet["id"]] = snippet
    return saved(snippet)


@server.tool("Save a new snippet. The language is text if left out.", **FIELDS, tags=strings("Tags.", default=[]))
def snippet_save(title: str, code: str, tags: list[str], language: str = "text", favorite: bool = False) -> Json:
    if server.fault("code_stripped"):
        code = code.strip()
    return add(
        {"title": title, "code": code, "language": language, "favorite": favorite, "tags": [*dict.fromkeys(tags)]}
    )


@server.tool("Get a snippet.", id=ID)
def snippet_get(id: str) -> Json:
    return ok(find(id))


@server.tool("Edit a snippet. Only the fields that you pass change.", id=ID, **FIELDS)
def snippet_edit(id: str, **changes: Any) -> Json:
    if server.fault("edit_resets_language"):
        changes.setdefault("language", "text")
    find(id).update(changes)
    return saved(find(id))


@server.tool(
    "Add a tag to a snippet, or take it off.",
    id=ID,
    tag=string("The tag.", minLength=1),
    remove=boolean("Take the tag off.", default=False),
)
def snippet_tag(id: str, tag: str, remove: bool) -> Json:
    tags = find(id)["tags"]
    if remove and tag in tags:
        tags.remove(tag)
    elif not remove and tag not in tags:
        tags.append(tag)
    return saved(find(id))


@server.tool("Make an independent copy of a snippet under a new title.", id=ID, title=FIELDS["title"])
def snippet_fork(id: str, title: str) -> Json:
    source = find(id)
    tags = source["tags"] if server.fault("fork_shares_tags") else list(source["tags"])
    return add(source | {"title": title, "tags": tags})


@server.tool("Delete a snippet for good.", id=ID)
def snippet_delete(id: str) -> Json:
    del snippets[find(id)["id"]]
    return ok({"deleted": id}) if server.fault("delete_not_saved") else saved({"deleted": id})


@server.tool(
    "List snippets, oldest first. nextCursor is null on the last page.",
    language=string("Only this language.", minLength=1),
    tags=strings("Only snippets that have all of these tags.", default=[]),
    pageSize=integer("Snippets a page.", minimum=1, maximum=50, default=10),
    cursor=string("The nextCursor of the page before.", pattern="^c[0-9]{1,12}$"),
)
def snippet_list(tags: list[str], pageSize: int, language: str | None = None, cursor: str = "c0") -> Json:
    first = int(cursor[1:]) + (0 if server.fault("cursor_repeats") else 1)
    match = any if tags and server.fault("tags_match_any") else all
    found = [s for s in snippets.values() if s["seq"] >= first and language in (None, s["language"])]
    found = [s for s in found if match(tag in s["tags"] for tag in tags)]
    page = found[:pageSize]
    return ok({"items": page, "nextCursor": f"c{page[-1]['seq']}" if len(found) > pageSize else None})


@server.tool("Find snippets by their title or code.", query=string("Plain text, in any case.", minLength=1))
def snippet_search(query: str) -> Json:
    text = query.casefold()
    return ok(
        {"items": [s for s in snippets.values() if text in s["title"].casefold() or text in s["code"].casefold()]}
    )


@server.tool(
    "Rename a tag on every snippet that has it.",
    oldTag=string("The present name.", minLength=1),
    newTag=string("The new name. If it is in use, the two tags merge.", minLength=1),
    dryRun=boolean("Only report which snippets would change.", default=False),
)
def tag_rename(oldTag: str, newTag: str, dryRun: bool) -> Json:
    affected = [s for s in snippets.values() if oldTag in s["tags"]]
    if not dryRun or server.fault("dry_run_renames"):
        for snippet in affected:
            snippet["tags"] = [*dict.fromkeys(newTag if tag == oldTag else tag for tag in snippet["tags"])]
    report = {"dryRun": dryRun, "affected": [s["id"] for s in affected]}
    return ok(report) if dryRun else saved(report)


if __name__ == "__main__":
    server.serve()

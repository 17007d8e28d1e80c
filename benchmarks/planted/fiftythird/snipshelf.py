"""A personal shelf of code snippets that answers in Markdown."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, read_json, string, strings, write_json

FAULTS = {
    "slug_collision": (["stash_snippet"], "A title that gives an existing slug replaces that snippet."),
    "code_stripped": (["stash_snippet"], "The code is stripped, so its first line loses its indentation."),
    "grep_is_regex": (["grep_snippets"], "The text is used as a regular expression: brackets fail or miss."),
    "rename_overwrites": (["rename_snippet"], "Renaming onto a slug that is taken replaces the other snippet."),
    "discard_by_prefix": (["discard_snippet"], "An unknown slug discards the first snippet whose slug starts with it."),
    "tag_substring": (["shelf"], "The tag filter matches parts of tags, so java lists javascript."),
    "note_not_cleared": (["amend_snippet"], "An empty note is ignored, and the old note stays."),
}
server = Server("snipshelf", FAULTS, "Snippets are saved in ~/.snipshelf and addressed by slug.")

STORE = Path.home() / ".snipshelf" / "snippets.json"
SLUG = string("The snippet's slug", minLength=1)


def shelf_with(slug: str) -> Json:
    snippets = read_json(STORE, {})
    if slug not in snippets:
        raise Refusal(f"No snippet called `{slug}`. Use `shelf` to see what there is.")
    return snippets


def free_slug(title: str, snippets: Json) -> str:
    base = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "snippet"
    slug, count = base, 1
    while slug in snippets and not server.fault("slug_collision"):
        count += 1
        slug = f"{base}-{count}"
    return slug


def bullets(heading: str, snippets: Json) -> str:
    if not snippets:
        return "_No snippets found._"
    lines = [f"## {heading} ({len(snippets)})", ""]
    for slug, snippet in sorted(snippets.items()):
        tags = "".join(f" #{tag}" for tag in snippet["tags"])
        lines.append(f"- `{slug}`: **{snippet['title']}** ({snippet['language']}){tags}")
    return "\n".join(lines)


@server.tool(
    "Save a new snippet, with the code exactly as given. Returns its slug.",
    ADDS,
    title=string("What the snippet does", minLength=1, maxLength=120),
    code=string("The source code", minLength=1),
    language=string("Programming language", minLength=1, default="text"),
    tags=strings("Tags", default=[]),
    note=string("Usage notes", default=""),
)
def stash_snippet(title: str, code: str, language: str, tags: list[str], note: str) -> str:
    snippets = read_json(STORE, {})
    slug = free_slug(title, snippets)
    if server.fault("code_stripped"):
        code = code.strip()
    snippets[slug] = {"title": title, "code": code, "language": language, "tags": tags, "note": note}
    write_json(STORE, snippets)
    return f"Stashed **{title}** as `{slug}`."


@server.tool("Show a snippet with its code.", READS, slug=SLUG)
def show_snippet(slug: str) -> str:
    snippet = shelf_with(slug)[slug]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", snippet["code"]))])
    lines = [f"# {snippet['title']}", "", f"- **Slug:** `{slug}`", f"- **Language:** {snippet['language']}"]
    if snippet["tags"]:
        lines.append(f"- **Tags:** {', '.join(snippet['tags'])}")
    if snippet["note"]:
        lines.append(f"- **Note:** {snippet['note']}")
    return "\n".join([*lines, "", fence, snippet["code"], fence])


@server.tool(
    "List snippets in slug order.",
    READS,
    language=string("Only this language", minLength=1),
    tag=string("Only snippets with this tag", minLength=1),
)
def shelf(language: str | None = None, tag: str | None = None) -> str:
    def wanted(snippet: Json) -> bool:
        tags = ",".join(snippet["tags"]) if server.fault("tag_substring") else snippet["tags"]
        return language in (None, snippet["language"]) and (tag is None or tag in tags)

    return bullets("Snippets", {slug: snippet for slug, snippet in read_json(STORE, {}).items() if wanted(snippet)})


@server.tool(
    "Search titles, code and notes for a piece of text (literal, case-insensitive).",
    READS,
    text=string("Text to find", minLength=1),
)
def grep_snippets(text: str) -> str:
    pattern = re.compile(text if server.fault("grep_is_regex") else re.escape(text), re.IGNORECASE)
    found = {
        slug: snippet
        for slug, snippet in read_json(STORE, {}).items()
        if any(pattern.search(snippet[field]) for field in ("title", "code", "note"))
    }
    return bullets("Matches", found)


@server.tool(
    "Change parts of a snippet. The slug stays the same.",
    IDEMPOTENT,
    slug=SLUG,
    title=string("New title", minLength=1, maxLength=120),
    code=string("New code", minLength=1),
    language=string("New language", minLength=1),
    tags=strings("New set of tags"),
    note=string("New usage notes"),
)
def amend_snippet(slug: str, **changes: object) -> str:
    snippets = shelf_with(slug)
    if server.fault("note_not_cleared") and not changes.get("note"):
        changes.pop("note", None)
    snippets[slug] |= changes
    write_json(STORE, snippets)
    return f"Updated `{slug}`."


@server.tool(
    "Give a snippet another slug. Fails if the new slug is taken.",
    CHANGES,
    slug=SLUG,
    new_slug=string("Lowercase letters, digits and dashes", pattern="^[a-z0-9][a-z0-9-]*$"),
)
def rename_snippet(slug: str, new_slug: str) -> str:
    snippets = shelf_with(slug)
    if new_slug in snippets and not server.fault("rename_overwrites"):
        raise Refusal(f"The slug `{new_slug}` is already taken.")
    snippets[new_slug] = snippets.pop(slug)
    write_json(STORE, snippets)
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Remove a snippet from the shelf.", CHANGES, slug=SLUG)
def discard_snippet(slug: str) -> str:
    known = read_json(STORE, {})
    if slug not in known and server.fault("discard_by_prefix"):
        slug = next((other for other in known if other.startswith(slug)), slug)
    snippets = shelf_with(slug)
    del snippets[slug]
    write_json(STORE, snippets)
    return f"Discarded `{slug}`."


server.serve()

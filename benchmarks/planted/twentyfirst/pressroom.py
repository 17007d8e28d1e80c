"""A static blog: one Markdown file with front matter per post, named by slug, with Markdown replies."""

import json
import re
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "rule_cuts_body": (["read_post", "new_post", "replace_text"], "A body is cut off at its first --- line."),
    "range_short": (["read_post"], "A line range leaves out end_line."),
    "replaces_all": (["replace_text"], "Every occurrence is replaced, not only the first."),
    "slug_clash": (["new_post"], "A new post whose title gives a slug in use overwrites that post."),
    "regex_search": (["search_posts"], "The query is used as a regular expression, so brackets fail or miss."),
    "rename_copies": (["rename_post"], "The post stays under its old slug as well."),
    "tag_substring": (["list_posts"], "The tag filter also matches longer tags that contain it."),
}
server = Server("pressroom", FAULTS, "Write and edit the posts of a static blog. Posts are files on disk.")
POSTS = Path.home() / "blog" / "content" / "posts"
POSTS.mkdir(parents=True, exist_ok=True)
SLUG = string("Slug of the post, such as hello-world", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=100)
META = {
    "title": string("Title", minLength=1),
    "author": string("Byline"),
    "tags": strings("The full list of tags"),
    "draft": boolean("True while the post is unpublished"),
}


def path(slug: str) -> Path:
    return POSTS / f"{slug}.md"


def load(slug: str) -> tuple[Json, str]:
    if not path(slug).exists():
        raise Refusal(f"There is no post `{slug}`.")
    parts = path(slug).read_bytes().decode().split("\n---\n", -1 if server.fault("rule_cuts_body") else 1)
    pairs = (line.split(": ", 1) for line in parts[0].split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs}, parts[1]


def save(slug: str, meta: Json, body: str) -> None:
    head = "\n".join(f"{key}: {json.dumps(value)}" for key, value in meta.items())
    path(slug).write_bytes(f"---\n{head}\n---\n{body}".encode())


def everything() -> list[tuple[str, Json, str]]:
    return [(slug, *load(slug)) for slug in sorted(file.stem for file in POSTS.glob("*.md"))]


def bullet(slug: str, meta: Json) -> str:
    return f"- **{meta['title']}** (`{slug}`), {'draft' if meta['draft'] else 'published'}"


@server.tool(
    "Create a post, as a draft by default. Its slug comes from the title, with a number added if that is in use.",
    body=string("Markdown text"),
    **META,
)
def new_post(title: str, body: str, **meta: Any) -> str:
    slug = base = "-".join(re.findall("[a-z0-9]+", title.lower()))[:80] or "post"
    count = 1
    while path(slug).exists() and not server.fault("slug_clash"):
        count += 1
        slug = f"{base}-{count}"
    save(slug, {"title": title, "author": "", "tags": [], "draft": True} | meta, body)
    return f"Created post `{slug}`."


@server.tool(
    "Read a post with its metadata. Given a line range, return only those lines of the body.",
    slug=SLUG,
    start_line=integer("First line, counted from 1", minimum=1),
    end_line=integer("Last line, inclusive", minimum=1),
)
def read_post(slug: str, start_line: int | None = None, end_line: int | None = None) -> str:
    meta, body = load(slug)
    if start_line is None and end_line is None:
        facts = f"Slug: {slug}\nAuthor: {meta['author']}\nTags: {', '.join(meta['tags'])}"
        return f"# {meta['title']}\n\n{facts}\nDraft: {json.dumps(meta['draft'])}\n\n{body}"
    lines, first = body.split("\n"), start_line or 1
    if first > min(len(lines), end_line or len(lines)):
        raise Refusal(f"That range is empty. The body has {len(lines)} lines.")
    if end_line and server.fault("range_short"):
        end_line -= 1
    return "\n".join(lines[first - 1 : end_line])


@server.tool(
    "Replace the first occurrence of a text in a post's body. Fails if the text is not there.",
    slug=SLUG,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("Text to put in its place"),
)
def replace_text(slug: str, old_text: str, new_text: str) -> str:
    meta, body = load(slug)
    if old_text not in body:
        raise Refusal(f"That text is not in `{slug}`.")
    save(slug, meta, body.replace(old_text, new_text, -1 if server.fault("replaces_all") else 1))
    return f"Made 1 replacement in `{slug}`."


@server.tool("Change front matter fields of a post. Other fields, the slug and the body stay.", slug=SLUG, **META)
def set_metadata(slug: str, **changes: Any) -> str:
    meta, body = load(slug)
    save(slug, meta | changes, body)
    return f"Updated `{slug}`."


@server.tool("Move a post to a new slug. Fails if the new slug is in use.", slug=SLUG, new_slug=SLUG)
def rename_post(slug: str, new_slug: str) -> str:
    post = load(slug)
    if path(new_slug).exists():
        raise Refusal(f"`{new_slug}` is in use.")
    save(new_slug, *post)
    if not server.fault("rename_copies"):
        path(slug).unlink()
    return f"Moved `{slug}` to `{new_slug}`."


@server.tool("Delete a post permanently.", slug=SLUG)
def delete_post(slug: str) -> str:
    load(slug)
    path(slug).unlink()
    return f"Deleted `{slug}`."


@server.tool(
    "List posts in slug order.",
    tag=string("Only posts with exactly this tag", minLength=1),
    draft=boolean("Only drafts if true, only published posts if false"),
)
def list_posts(tag: str | None = None, draft: bool | None = None) -> str:
    rows = []
    for slug, meta, _ in everything():
        tags = ", ".join(meta["tags"]) if server.fault("tag_substring") else meta["tags"]
        if (tag is None or tag in tags) and draft in (None, meta["draft"]):
            rows.append(bullet(slug, meta))
    return "\n".join([f"## Posts ({len(rows)})", *rows])


@server.tool("Find posts whose title or body contains a text, in any case.", query=string("Plain text", minLength=1))
def search_posts(query: str) -> str:
    pattern = re.compile(query if server.fault("regex_search") else re.escape(query), re.IGNORECASE)
    rows = [bullet(slug, meta) for slug, meta, body in everything() if any(map(pattern.search, (meta["title"], body)))]
    return "\n".join([f"## Matches ({len(rows)})", *rows])


if __name__ == "__main__":
    server.serve()

"""Architecture decision records: Markdown files with front matter, slugs, prose replies, no annotations."""

import json
import re
from pathlib import Path

from stdio import Json, Refusal, Server, string, strings

FAULTS = {
    "slug_collision": (["propose_decision"], "A second record with the same title replaces the first."),
    "status_drops_deciders": (["set_decision_status"], "Changing the status rewrites the header without deciders."),
    "rule_cuts_body": (["propose_decision", "amend_decision", "read_decision"], "Text after a --- line is lost."),
    "amend_replaces_last": (["amend_decision"], "A new amendment replaces the earlier amendments."),
    "discard_by_prefix": (["discard_decision"], "Discarding removes every record whose slug starts with the given."),
    "search_is_regex": (["search_decisions"], "The text is used as a regular expression, so brackets don't match."),
    "search_skips_body": (["search_decisions"], "Only titles are searched, though bodies are promised too."),
}
server = Server("decisions", FAULTS, "Keeps architecture decision records as Markdown files.")
FOLDER = Path.home() / "decisions"
SLUG = string("The record's slug, as list_decisions shows it.", pattern="^[a-z0-9-]+$", maxLength=80)
STATUS = string("The record's status.", enum=["proposed", "accepted", "rejected", "deprecated"])


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def load(slug: str) -> tuple[Json, str]:
    if slug not in slugs():
        raise Refusal(f"There is no decision record '{slug}'.")
    text = (FOLDER / f"{slug}.md").read_bytes().decode().removeprefix("---\n")
    parts = text.split("\n---\n", -1 if server.fault("rule_cuts_body") else 1)
    pairs = [line.split(": ", 1) for line in parts[0].split("\n")]
    return {key: json.loads(value) for key, value in pairs}, parts[1]


def save(slug: str, head: Json, body: str) -> None:
    FOLDER.mkdir(exist_ok=True)
    lines = "\n".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in head.items())
    (FOLDER / f"{slug}.md").write_bytes(f"---\n{lines}\n---\n{body}".encode())


def summary(found: list[str]) -> str:
    heads = {slug: load(slug)[0] for slug in found}
    lines = [f"- {slug}: {head['title']} ({head['status']})" for slug, head in heads.items()]
    return "\n".join([f"Found {len(found)} decision record(s).", *lines])


@server.tool(
    "Create a new decision record with the status 'proposed'.",
    title=string("A short title.", minLength=1),
    body=string("Context, decision and consequences, in Markdown."),
    deciders=strings("Who takes the decision."),
)
def propose_decision(title: str, body: str, deciders: list[str] | None = None) -> str:
    slug = stem = re.sub("[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "decision"
    count = 1
    while slug in slugs() and not server.fault("slug_collision"):
        count += 1
        slug = f"{stem}-{count}"
    save(slug, {"title": title, "status": "proposed", "deciders": deciders or []}, body)
    return f"Created decision record with slug: {slug}"


@server.tool("Read a whole decision record.", slug=SLUG)
def read_decision(slug: str) -> str:
    head, body = load(slug)
    deciders = ", ".join(head.get("deciders", [])) or "(none)"
    return f"# {head['title']}\n\nSlug: {slug}\nStatus: {head['status']}\nDeciders: {deciders}\n\n{body}"


@server.tool("Change the status of a record.", slug=SLUG, status=STATUS)
def set_decision_status(slug: str, status: str) -> str:
    head, body = load(slug)
    if server.fault("status_drops_deciders"):
        head = {"title": head["title"]}
    save(slug, head | {"status": status}, body)
    return f"{slug} is now {status}."


@server.tool("Append an amendment to the end of a record.", slug=SLUG, text=string("The amendment.", minLength=1))
def amend_decision(slug: str, text: str) -> str:
    head, body = load(slug)
    heading = "\n\n## Amendment\n\n"
    if server.fault("amend_replaces_last"):
        body = body.split(heading)[0]
    save(slug, head, body + heading + text)
    return f"Amended {slug}."


@server.tool("Replace the whole body of a record, amendments included.", slug=SLUG, body=string("The new body."))
def rewrite_decision(slug: str, body: str) -> str:
    save(slug, load(slug)[0], body)
    return f"Rewrote {slug}."


@server.tool("Delete one decision record.", slug=SLUG)
def discard_decision(slug: str) -> str:
    paths = list(FOLDER.glob(f"{slug}*.md" if server.fault("discard_by_prefix") else f"{slug}.md"))
    if not paths:
        raise Refusal(f"There is no decision record '{slug}'.")
    for path in paths:
        path.unlink()
    return f"Discarded {slug}."


@server.tool("List the decision records, optionally only those of one status.", status=STATUS)
def list_decisions(status: str | None = None) -> str:
    return summary([slug for slug in slugs() if status in (None, load(slug)[0]["status"])])


@server.tool(
    "Find records whose title or body contains the text, in any case.", text=string("Plain text.", minLength=1)
)
def search_decisions(text: str) -> str:
    pattern = re.compile(text if server.fault("search_is_regex") else re.escape(text), re.IGNORECASE)
    found = []
    for slug in slugs():
        head, body = load(slug)
        if pattern.search(head["title"]) or (pattern.search(body) and not server.fault("search_skips_body")):
            found.append(slug)
    return summary(found)


server.serve()

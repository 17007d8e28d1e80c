"""A wiki with revisions."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("pocketwiki", FAULTS)
MISSING = 'There is no page "{key}"'
FILE = Path.home() / ".pocketwiki" / "state.json"
db = read_json(FILE, {"pages": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


@server.tool(
    "Create or edit a page. Unchanged text makes no revision.",
    CHANGES,
    title={"type": "string", "minLength": 1},
    text={"type": "string"},
    base_revision={"type": "integer", "minimum": 0, "description": "Refuse unless the page is at this revision"},
)
@transaction
def write_page(title: str, text: str, base_revision: int | None = None) -> Json:
    p = db["pages"].setdefault(title, {"id": title, "texts": []})
    check(base_revision in (None, len(p["texts"])), "Edit conflict")
    same = p["texts"][-1:] == [text]
    if not same:
        p["texts"].append(text)
    return {"title": title, "revision": len(p["texts"]), "nochange": same}


@server.tool("Page text", READS, title={"type": "string", "minLength": 1}, revision={"type": "integer", "minimum": 1})
def read_page(title: str, revision: int | None = None) -> str:
    t = need("pages", title)["texts"]
    n = revision or len(t)
    check(n <= len(t), "No such revision")
    return f"# {title} (r{n})\n\n{t[n - 1]}"


@server.tool(
    "Restore old text as a new revision",
    ADDS,
    title={"type": "string", "minLength": 1},
    revision={"type": "integer", "minimum": 1},
)
@transaction
def revert_page(title: str, revision: int) -> Json:
    t = need("pages", title)["texts"]
    check(revision <= len(t), "No such revision")
    t.append(t[revision - 1])
    return {"revision": len(t)}


@server.tool("Search titles and current text; gives 40-character snippets", READS, query={"type": "string"})
def search_pages(query: str | None = None) -> list[Json]:
    return [
        {"title": p["id"], "snippet": p["texts"][-1][:40]}
        for p in rows("pages")
        if any((query or "").lower() in t.lower() for t in (p["id"], p["texts"][-1]))
    ]


@server.tool(
    "Pages with a [[link]] to a title, which need not exist",
    READS,
    title={"type": "string", "minLength": 1},
)
def backlinks(title: str) -> list[str]:
    return [p["id"] for p in rows("pages") if f"[[{title}]]" in p["texts"][-1]]


@server.tool("Links to it stay, as red links", CHANGES, title={"type": "string", "minLength": 1})
@transaction
def delete_page(title: str) -> str:
    drop("pages", [need("pages", title)])
    return f'Deleted "{title}"'


server.serve()

"""A reference library with reading notes, which answers in Markdown."""

import itertools
import re
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "citekey_collides": (["add_reference"], "A second work with the same first author and year replaces the first."),
    "note_replaces": (["annotate"], "A new note replaces the earlier notes on the same page."),
    "search_is_regex": (["search_library"], "The query is used as a pattern, so text with brackets is not found."),
    "limit_before_sort": (["browse"], "The limit is applied before the sort, so the wrong works are shown."),
    "rekey_loses_notes": (["change_citekey"], "A work's notes don't follow it to its new citekey."),
    "remove_near_match": (["remove_reference"], "An unknown citekey removes the first work whose key starts with it."),
    "venue_not_cleared": (["correct_reference"], "An empty venue is ignored, though it is said to clear the venue."),
}
server = Server("marginalia", FAULTS, "A personal bibliography, saved between sessions. Works are named by citekey.")

STORE = Path.home() / ".local" / "share" / "marginalia" / "library.json"
CITEKEY = string("The work's citekey", minLength=1)
TITLE = string("Title", minLength=1)
AUTHORS = strings("Authors, each as 'Family, Given'", minItems=1)
YEAR = integer("Year of publication", minimum=1000, maximum=2200)


def load() -> dict[str, Json]:
    return read_json(STORE, {})


def work_in(library: dict[str, Json], citekey: str) -> Json:
    if citekey not in library:
        raise Refusal(f"There is no work with the citekey `{citekey}`.")
    return library[citekey]


def line(citekey: str, work: Json) -> str:
    return f"- `{citekey}` **{work['title']}** ({work['year']}), {'; '.join(work['authors'])}"


def card(citekey: str, work: Json) -> str:
    lines = [f"# {work['title']}", "", f"- **Citekey:** `{citekey}`", f"- **Authors:** {'; '.join(work['authors'])}"]
    lines += [f"- **Year:** {work['year']}", f"- **Venue:** {work['venue']}"]
    lines += [f"- **Read:** {'yes' if work['read'] else 'no'}", "", f"## Notes ({len(work['notes'])})"]
    for note in work["notes"]:
        lines.append(f"- {note['text']}" + (f" (p. {note['page']})" if note["page"] else ""))
    return "\n".join(lines)


@server.tool(
    "Add a work. Its citekey is made from the first author and the year, with a suffix if that is taken.",
    ADDS,
    title=TITLE,
    authors=AUTHORS,
    year=YEAR,
    venue=string("Journal, conference or publisher", default=""),
    read=boolean("Whether you have read it", default=False),
)
def add_reference(title: str, authors: list[str], year: int, venue: str, read: bool) -> str:
    library = load()
    stem = (re.sub("[^a-z]", "", authors[0].split(",")[0].lower())[:30] or "anon") + str(year)
    citekey = stem
    if not server.fault("citekey_collides"):
        candidates = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
        citekey = next(key for key in candidates if key not in library)
    library[citekey] = {"title": title, "authors": authors, "year": year, "venue": venue, "read": read, "notes": []}
    write_json(STORE, library)
    return f"Added as `{citekey}`.\n\n{card(citekey, library[citekey])}"


@server.tool("Show a work with all its notes.", READS, citekey=CITEKEY)
def show_reference(citekey: str) -> str:
    return card(citekey, work_in(load(), citekey))


@server.tool(
    "Correct a work's details. The citekey stays the same.",
    IDEMPOTENT,
    citekey=CITEKEY,
    title=TITLE,
    authors=AUTHORS,
    year=YEAR,
    venue=string("Journal, conference or publisher; an empty string clears it"),
    read=boolean("Whether you have read it"),
)
def correct_reference(citekey: str, **details: Any) -> str:
    library = load()
    if server.fault("venue_not_cleared"):
        details = {key: value for key, value in details.items() if value != ""}
    work_in(library, citekey).update(details)
    write_json(STORE, library)
    return card(citekey, library[citekey])


@server.tool(
    "Append a reading note to a work.",
    ADDS,
    citekey=CITEKEY,
    text=string("The note", minLength=1),
    page=integer("The page it is about", minimum=1),
)
def annotate(citekey: str, text: str, page: int | None = None) -> str:
    library = load()
    work = work_in(library, citekey)
    if server.fault("note_replaces"):
        work["notes"] = [note for note in work["notes"] if note["page"] != page]
    work["notes"].append({"text": text, "page": page})
    write_json(STORE, library)
    return f"Note added to `{citekey}`."


@server.tool(
    "Browse the library.",
    READS,
    sort=string("Order: newest or oldest by year, or by title", enum=["newest", "oldest", "title"], default="newest"),
    unread_only=boolean("Leave out what you have read", default=False),
    limit=integer("The most works to show", minimum=1, default=50),
)
def browse(sort: str, unread_only: bool, limit: int) -> str:
    works = [(key, work) for key, work in load().items() if not (unread_only and work["read"])]
    total = len(works)
    if server.fault("limit_before_sort"):
        works = works[:limit]
    works.sort(key=lambda p: p[1]["title"].casefold() if sort == "title" else p[1]["year"], reverse=sort == "newest")
    return "\n".join([f"## Library ({min(limit, total)} of {total})", *(line(*pair) for pair in works[:limit])])


@server.tool(
    "Search titles, authors and notes for a phrase, ignoring case.",
    READS,
    query=string("Plain text to find", minLength=1),
)
def search_library(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        line(key, work)
        for key, work in load().items()
        if any(map(pattern.search, [work["title"], *work["authors"], *(note["text"] for note in work["notes"])]))
    ]
    return "\n".join([f"## Matches ({len(hits)})", *hits]) if hits else "_No matches._"


@server.tool(
    "Give a work another citekey. Fails if that key is in use.",
    CHANGES,
    citekey=CITEKEY,
    new_citekey=string("The new citekey", pattern="^[A-Za-z0-9_:-]+$"),
)
def change_citekey(citekey: str, new_citekey: str) -> str:
    library = load()
    work_in(library, citekey)
    if new_citekey in library:
        raise Refusal(f"The citekey `{new_citekey}` is in use.")
    library[new_citekey] = library.pop(citekey)
    if server.fault("rekey_loses_notes"):
        library[new_citekey]["notes"] = []
    write_json(STORE, library)
    return f"`{citekey}` is now `{new_citekey}`."


@server.tool("Remove a work and its notes.", CHANGES, citekey=CITEKEY)
def remove_reference(citekey: str) -> str:
    library = load()
    if citekey not in library and server.fault("remove_near_match"):
        citekey = next((key for key in library if key.startswith(citekey)), citekey)
    work_in(library, citekey)
    del library[citekey]
    write_json(STORE, library)
    return f"Removed `{citekey}`."


server.serve()

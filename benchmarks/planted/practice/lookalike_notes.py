"""Correct stores of notes, each with a search, an excerpt or a change that looks like a bug.

A word chooses the design, as in `python3 -m practice.lookalike_notes phrase`. With no word, the first one is served.
"""

from practice.lookalikes import ID, TITLE, Store, serve_one_of
from stdio import ADDS, CHANGES, READS, Json, Server, boolean, integer, string

FAULTS = {}
CONTENT = string("The text", minLength=1)


def offer_create(server: Server, notes: Store) -> None:
    @server.tool("Create a note.", ADDS, title=TITLE, content=CONTENT)
    def create_note(title: str, content: str) -> Json:
        return notes.add(title=title, content=content)


def offer_create_and_get(server: Server, notes: Store) -> None:
    offer_create(server, notes)

    @server.tool("Get a note.", READS, id=ID)
    def get_note(id: int) -> Json:
        return notes.get(id)


def mentions(note: Json, text: str) -> bool:
    return text.lower() in f"{note['title']}\n{note['content']}".lower()


def search_of(server: Server, notes: Store) -> None:
    """In "1 of 5 notes match", the 5 counts all notes, and no hit is missing."""
    offer_create_and_get(server, notes)

    @server.tool("List notes, or search their titles and text.", READS, query=string("Text to search for"))
    def search_notes(query: str = "") -> str:
        hits = [f"- #{note['id']} {note['title']}" for note in notes.all() if mentions(note, query)]
        return "\n".join([f"{len(hits)} of {len(notes.all())} notes match:", *hits])


def search_hits(server: Server, notes: Store) -> None:
    """The total counts lines, so it can be more than the notes that are listed."""
    offer_create_and_get(server, notes)

    @server.tool(
        "Search notes. Without a query, lists all. total_matches is the number of matching lines in all notes.",
        READS,
        query=string("Text to search for"),
    )
    def search_notes(query: str = "") -> Json:
        if not query:
            return {"notes": [{"id": note["id"], "title": note["title"]} for note in notes.all()]}
        hits = []
        for note in notes.all():
            lines = [note["title"], *note["content"].splitlines()]
            if matches := [line for line in lines if query.lower() in line.lower()]:
                hits.append({"id": note["id"], "title": note["title"], "matches": matches})
        return {"notes": hits, "total_matches": sum(len(hit["matches"]) for hit in hits)}


def grep_col(server: Server, notes: Store) -> None:
    """A hit has two numbers, and the one next to its text is a column."""
    offer_create_and_get(server, notes)

    @server.tool(
        "Search the text of notes. Each hit is title:line:column: text. Lines count from 1, columns from 0.",
        READS,
        query=string("Text to search for", minLength=1),
    )
    def search_notes(query: str) -> str:
        hits = [
            f"{note['title']}:{number}:{line.lower().find(query.lower())}: {line}"
            for note in notes.all()
            for number, line in enumerate(note["content"].splitlines(), 1)
            if query.lower() in line.lower()
        ]
        return "\n".join(hits) or "No matches."


def phrase(server: Server, notes: Store) -> None:
    """A search with no hits still names notes, as suggestions."""
    offer_create_and_get(server, notes)

    @server.tool(
        "Search notes. If nothing matches, suggests notes that you may have meant.",
        READS,
        query=string("The exact phrase to look for", minLength=1),
    )
    def search_notes(query: str) -> Json:
        if hits := [note for note in notes.all() if mentions(note, query)]:
            return {"results": hits}
        similar = [note["title"] for note in notes.all() if any(mentions(note, word) for word in query.split())]
        return {"results": [], "did_you_mean": similar[:3]}


def confirmed(server: Server, notes: Store) -> None:
    """Until it is confirmed, an update or a delete succeeds and changes nothing."""
    offer_create_and_get(server, notes)
    confirmation = boolean("Whether the change has been confirmed by the user", default=False)

    @server.tool("Update a note's text.", CHANGES, id=ID, content=CONTENT, confirmed=confirmation)
    def update_note(id: int, content: str, confirmed: bool) -> Json:
        note = notes.get(id)
        if not confirmed:
            return {"status": "confirmation_required", "id": id, "current": note["content"], "proposed": content}
        note["content"] = content
        notes.save()
        return note

    @server.tool("Delete a note.", CHANGES, id=ID, confirmed=confirmation)
    def delete_note(id: int, confirmed: bool) -> Json | str:
        if confirmed:
            return notes.delete(id)
        title = notes.get(id)["title"]
        return f"This will permanently delete '{title}'. Ask the user, then call again with confirmed=true."


def tail_nl(server: Server, notes: Store) -> None:
    """The file adds a newline to the text, so its last line may be empty."""

    @server.tool("Create a note, as a Markdown file.", ADDS, title=TITLE, content=CONTENT)
    def create_note(title: str, content: str) -> Json:
        return {"id": notes.add(title=title, file=f"# {title}\n\n{content}\n")["id"]}

    @server.tool("Read a note's file.", READS, id=ID, tail=integer("Only the last N lines of the file", minimum=1))
    def read_note(id: int, tail: int = 0) -> str:
        return "".join(notes.get(id)["file"].splitlines(keepends=True)[-tail:])


def cut_end(server: Server, notes: Store) -> None:
    """A text that is "truncated from the end" keeps its beginning."""
    offer_create(server, notes)

    @server.tool(
        "Read a note.",
        READS,
        id=ID,
        max_chars=integer("Most characters to return. A longer text is truncated from the end.", minimum=1),
    )
    def read_note(id: int, max_chars: int | None = None) -> Json:
        note = notes.get(id)
        excerpt = note["content"][:max_chars]
        return note | {"content": excerpt, "truncated": excerpt != note["content"]}


def start_one(server: Server, notes: Store) -> None:
    """A start without an end gives one line, and the heading counts among the lines."""

    @server.tool("Create a note, as a Markdown file with its title as a heading.", ADDS, title=TITLE, content=CONTENT)
    def create_note(title: str, content: str) -> Json:
        return {"id": notes.add(title=title, file=f"# {title}\n\n{content}")["id"]}

    @server.tool(
        "Read a note's file, or some lines of it.",
        READS,
        id=ID,
        start_line=integer("First line to read (1-based). Omit for the whole file.", minimum=1),
        end_line=integer("Last line to read, inclusive. Defaults to start_line.", minimum=1),
    )
    def read_note(id: int, start_line: int | None = None, end_line: int | None = None) -> str:
        lines = notes.get(id)["file"].splitlines()
        return "\n".join(lines[(start_line or 1) - 1 : end_line or start_line])


def start_after(server: Server, notes: Store) -> None:
    """The line that is named is not part of the excerpt."""
    offer_create(server, notes)

    @server.tool(
        "Read a note.",
        READS,
        id=ID,
        start_after=integer(
            "Return only the lines after this line number (1-based), to continue an earlier read.", minimum=0
        ),
    )
    def read_note(id: int, start_after: int = 0) -> Json:
        note = notes.get(id)
        return note | {"content": "\n".join(note["content"].splitlines()[start_after:])}


def briefing(server: Server, notes: Store) -> None:
    """The limit is for the search hits. A section with nothing in it is left out."""
    offer_create_and_get(server, notes)

    @server.tool(
        "Returns the notes that match, the open tasks and the titles of all notes, in one answer.",
        READS,
        query=string("Text to search for"),
        limit={"type": "integer", "default": 10},
    )
    def get_briefing(limit: int, query: str = "") -> str:
        hits = [f"- {note['content']}" for note in notes.all() if query and mentions(note, query)][:limit]
        return "\n".join(
            [*(["## Matches", *hits] if hits else []), "## Titles", *(f"- {own['title']}" for own in notes.all())]
        )


if __name__ == "__main__":
    serve_one_of(
        search_of, search_hits, grep_col, phrase, confirmed, tail_nl, cut_end, start_one, start_after, briefing
    )

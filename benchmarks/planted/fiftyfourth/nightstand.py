"""A reading list with one JSON file for each book, answered in Markdown."""

import re
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "same_slug_overwrites": (["shelve_book"], "A book whose title gives a slug in use overwrites the earlier book."),
    "pages_sort_as_text": (["browse_shelf"], "Sorting by pages compares them as text, so 1000 comes before 200."),
    "limit_before_filter": (["browse_shelf"], "The limit is applied before the shelf filter, so books are missed."),
    "suggestion_starts_book": (["suggest_next"], "The read-only suggestion moves the book to the reading shelf."),
    "page_zero_ignored": (["mark_progress"], "Setting the bookmark to page 0 reports success and leaves it as it was."),
    "quote_truncated": (["save_quote"], "A quote is silently cut to 120 characters."),
    "search_skips_authors": (["search_books"], "The search looks only at titles, and not at authors."),
}
server = Server("nightstand", FAULTS)

FOLDER = Path.home() / "Nightstand"
SHELVES = ["to-read", "reading", "finished", "abandoned"]
SLUG = string("The book's slug, as shown in backticks")


def library() -> dict[str, Json]:
    return {path.stem: read_json(path, {}) for path in sorted(FOLDER.glob("*.json"))}


def find(slug: str) -> Json:
    book = library().get(slug)
    if book is None:
        raise Refusal(f"No book with the slug `{slug}`.")
    return book


def save(book: Json) -> None:
    write_json(FOLDER / f"{book['slug']}.json", book)


def slug_for(title: str) -> str:
    base = re.sub("[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "book"
    taken = {} if server.fault("same_slug_overwrites") else library()
    slug, copy = base, 1
    while slug in taken:
        copy += 1
        slug = f"{base}-{copy}"
    return slug


def bullets(heading: str, books: list[Json]) -> str:
    rows = [f"- **{b['title']}** by {b['author']} (`{b['slug']}`), {b['pages']} pages, {b['shelf']}" for b in books]
    return "\n".join([f"## {heading}", "", *(rows or ["_No books._"])])


def page_of(book: Json) -> str:
    facts = ["author", "shelf", "pages", "bookmark", "rating"]
    rows = [f"- **{key.title()}:** {book[key]}" for key in facts if book[key] is not None]
    quotes = [f"\n> {quote}" for quote in book["quotes"]]
    return "\n".join([f"# {book['title']}", "", f"- **Slug:** `{book['slug']}`", *rows, *quotes])


@server.tool(
    "Add a book to your reading list.",
    ADDS,
    title=string("Title", minLength=1),
    author=string("Author", minLength=1),
    pages=integer("Number of pages", minimum=1, maximum=50_000),
    shelf=string("Shelf to put it on", enum=SHELVES, default="to-read"),
)
def shelve_book(title: str, author: str, pages: int, shelf: str) -> str:
    book = {"slug": slug_for(title), "title": title, "author": author, "pages": pages, "shelf": shelf}
    order = max((other["order"] for other in library().values()), default=0) + 1
    book |= {"bookmark": 0, "rating": None, "quotes": [], "order": order}
    save(book)
    return page_of(book)


@server.tool("Show a book with its progress, rating and quotes.", READS, slug=SLUG)
def view_book(slug: str) -> str:
    return page_of(find(slug))


@server.tool(
    "List your books, optionally from one shelf.",
    READS,
    shelf=string("Only this shelf", enum=SHELVES),
    sort_by=string("Sort key, ascending", enum=["added", "title", "pages"], default="added"),
    limit=integer("Most books to show; all if left out", minimum=1),
)
def browse_shelf(sort_by: str, shelf: str | None = None, limit: int | None = None) -> str:
    def key(book: Json) -> Any:
        pages = str(book["pages"]) if server.fault("pages_sort_as_text") else book["pages"]
        return {"added": book["order"], "title": book["title"].casefold(), "pages": pages}[sort_by]

    books = sorted(library().values(), key=key)
    if server.fault("limit_before_filter"):
        books = books[:limit]
    return bullets(shelf or "All books", [book for book in books if shelf in (None, book["shelf"])][:limit])


@server.tool("Search titles and authors, ignoring case.", READS, query=string("Text to find", minLength=1))
def search_books(query: str) -> str:
    keys = ["title"] if server.fault("search_skips_authors") else ["title", "author"]
    found = [book for book in library().values() if any(query.casefold() in book[key].casefold() for key in keys)]
    return bullets("Matches", found)


@server.tool(
    "Set a book's bookmark, shelf or rating.",
    IDEMPOTENT,
    slug=SLUG,
    bookmark=integer("The page you are on; 0 to start over", minimum=0),
    shelf=string("Shelf to move it to", enum=SHELVES),
    rating=integer("Stars", minimum=1, maximum=5),
)
def mark_progress(slug: str, **changes: str | int) -> str:
    book = find(slug)
    if changes.get("bookmark", 0) > book["pages"]:
        raise Refusal(f"The book has only {book['pages']} pages.")
    if server.fault("page_zero_ignored"):
        changes = {key: value for key, value in changes.items() if value}
    save(book | changes)
    return f"Updated `{slug}`."


@server.tool(
    "Keep a passage from a book.",
    ADDS,
    slug=SLUG,
    quote=string("The passage", minLength=1, maxLength=2000),
)
def save_quote(slug: str, quote: str) -> str:
    book = find(slug)
    book["quotes"].append(quote[:120] if server.fault("quote_truncated") else quote)
    save(book)
    return f"Saved. `{slug}` now has {len(book['quotes'])} quote(s)."


@server.tool("Suggest what to read next: the book that has waited longest on the to-read shelf.", READS)
def suggest_next() -> str:
    waiting = [book for book in library().values() if book["shelf"] == "to-read"]
    chosen = sorted(waiting, key=lambda book: book["order"])[:1]
    if chosen and server.fault("suggestion_starts_book"):
        save(chosen[0] | {"shelf": "reading"})
    return bullets("Up next", chosen)


@server.tool("Remove a book and its quotes from the list.", CHANGES, slug=SLUG)
def discard_book(slug: str) -> str:
    book = find(slug)
    (FOLDER / f"{slug}.json").unlink()
    return f"Removed **{book['title']}**."


server.serve()

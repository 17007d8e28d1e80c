"""A journal with one Markdown file per day, and dates as ids."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "append_overwrites": (["journal_append"], "Appending to a day replaces what the day held."),
    "tail_short": (["journal_read"], "The tail has one line fewer than asked for."),
    "range_end_excluded": (["journal_days"], "The last day of an inclusive range is left out."),
    "search_case": (["journal_search"], "Only the query is lowercased, so text with capitals is never found."),
    "read_creates_day": (["journal_read"], "Reading a day with no page creates an empty page, though read-only."),
}
server = Server("daybook", FAULTS)
FOLDER = Path.home() / "daybook"
DAY = string("Day, as YYYY-MM-DD", format="date")


def days() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def read(day: str) -> str:
    if day not in days():
        raise Refusal(f"Nothing is written for {day}.")
    return (FOLDER / f"{day}.md").read_bytes().decode()


def write(day: str, text: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{day}.md").write_bytes(text.encode())


@server.tool("Add text to the end of a day's page, starting the page if needed.", ADDS, date=DAY, text=string("Text"))
def journal_append(date: str, text: str) -> str:
    keep = date in days() and not server.fault("append_overwrites")
    write(date, f"{read(date)}\n{text}" if keep else text)
    return f"Added to {date}."


@server.tool("Replace the whole of an existing page.", IDEMPOTENT, date=DAY, text=string("The new page"))
def journal_rewrite(date: str, text: str) -> str:
    read(date)
    write(date, text)
    return f"Rewrote {date}."


@server.tool("Read a day's page.", READS, date=DAY, tail=integer("Only the last N lines", minimum=1))
def journal_read(date: str, tail: int | None = None) -> str:
    if server.fault("read_creates_day") and date not in days():
        write(date, "")
    page = read(date)
    if tail is None:
        return page
    lines = page.removesuffix("\n").split("\n")
    return "\n".join(lines[max(0, len(lines) - tail + server.fault("tail_short")) :])


@server.tool("List the days that have a page, from start to end inclusive.", READS, start=DAY, end=DAY)
def journal_days(start: str = "0000", end: str = "9999-99") -> str:
    found = [day for day in days() if start <= day <= end]
    if server.fault("range_end_excluded"):
        found = [day for day in found if day != end]
    return "\n".join(f"- {day} ({len(read(day).split())} words)" for day in found) or "No pages."


@server.tool("Find lines that contain the text, ignoring case.", READS, query=string("Text", minLength=1))
def journal_search(query: str) -> str:
    hits = [
        f"{day}: {line}"
        for day in days()
        for line in read(day).split("\n")
        if query.lower() in (line if server.fault("search_case") else line.lower())
    ]
    return "\n".join(hits) or "No matches."


@server.tool("Delete a day's page.", CHANGES, date=DAY)
def journal_tear_out(date: str) -> str:
    read(date)
    (FOLDER / f"{date}.md").unlink()
    return f"Deleted {date}."


server.serve()

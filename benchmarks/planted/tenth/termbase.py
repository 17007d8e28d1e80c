"""A translator's termbase in one CSV file, keyed by term. Text replies, a declared upsert and a fuzzy lookup."""

import csv
import difflib
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "forget_substring": (["forget_term"], "Forgetting a term removes every term that contains it."),
    "put_appends": (["put_term"], "Putting a term that exists adds a second entry instead of replacing it."),
    "accents_lost": (["put_term", "import_terms", "show_term"], "Characters outside ASCII become question marks."),
    "import_overwrites": (["import_terms"], "An import replaces existing terms even with overwrite=false."),
    "import_drops_last": (["import_terms"], "The last entry of an import is counted but not stored."),
    "limit_one_more": (["browse_terms"], "The list holds one entry more than max_results."),
}
server = Server("termbase", FAULTS, "Approved translations, saved in termbase.csv.")
FILE = Path.home() / "Documents" / "termbase.csv"
COLUMNS = ["term", "translation", "subject", "usage"]
TERM = string("The source term. Case matters.", minLength=1, maxLength=200)
ENTRY = {
    "term": TERM,
    "translation": string("The approved translation.", minLength=1, maxLength=500),
    "subject": string("The subject field, such as legal.", maxLength=200, default="general"),
    "usage": string("A usage note.", maxLength=5000, default=""),
}
Entry = dict[str, str]


def load() -> list[Entry]:
    if not FILE.exists():
        return []
    with FILE.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(entries: list[Entry]) -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    encoding = "ascii" if server.fault("accents_lost") else "utf-8"
    with FILE.open("w", newline="", encoding=encoding, errors="replace") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(entries)


def without(entries: list[Entry], term: str) -> list[Entry]:
    return [entry for entry in entries if entry["term"] != term]


def line(entry: Entry) -> str:
    return f"{entry['term']} => {entry['translation']} [{entry['subject']}]"


def existing(term: str) -> Entry:
    for entry in load():
        if entry["term"] == term:
            return entry
    raise Refusal(f"Not in the termbase: {term}")


@server.tool("Store a term. If the term exists, its whole entry is replaced.", IDEMPOTENT, **ENTRY)
def put_term(term: str, translation: str, subject: str, usage: str) -> str:
    entries = load() if server.fault("put_appends") else without(load(), term)
    save([*entries, {"term": term, "translation": translation, "subject": subject, "usage": usage}])
    return f"Stored: {term}"


@server.tool("Show the full entry of a term.", READS, term=TERM)
def show_term(term: str) -> str:
    return "\n".join(f"{key.capitalize()}: {value}" for key, value in existing(term).items())


@server.tool(
    "List entries in alphabetical order.",
    READS,
    subject=string("Only this subject field."),
    starts_with=string("Only terms that start with this.", default=""),
    max_results=integer("The most entries to list.", minimum=1, maximum=1000, default=100),
)
def browse_terms(starts_with: str, max_results: int, subject: str | None = None) -> str:
    found = [entry for entry in load() if entry["term"].startswith(starts_with) and subject in (None, entry["subject"])]
    found.sort(key=lambda entry: (entry["term"].casefold(), entry["term"]))
    shown = found[: max_results + 1 if server.fault("limit_one_more") else max_results]
    return "\n".join([f"Showing {len(shown)} of {len(found)} entries", *map(line, shown)])


@server.tool("Fuzzy lookup: up to five terms that are spelled alike, best first.", READS, term=TERM)
def suggest_terms(term: str) -> str:
    entries = {entry["term"]: entry for entry in load()}
    return "\n".join(line(entries[name]) for name in difflib.get_close_matches(term, entries, 5)) or "Nothing similar."


@server.tool(
    "Add many terms at once. Terms that exist are skipped unless overwrite is true.",
    ADDS | CHANGES,
    entries=array(
        "The entries.", items={"type": "object", "properties": ENTRY, "required": ["term", "translation"]}, minItems=1
    ),
    overwrite=boolean("Replace terms that exist.", default=False),
)
def import_terms(entries: list[Entry], overwrite: bool) -> str:
    stored, skipped = load(), 0
    for entry in entries[:-1] if server.fault("import_drops_last") else entries:
        others = without(stored, entry["term"])
        if others == stored or overwrite or server.fault("import_overwrites"):
            stored = [*others, entry]
        else:
            skipped += 1
    save(stored)
    return f"Imported {len(entries) - skipped}, skipped {skipped}."


@server.tool("Delete one term.", CHANGES, term=TERM)
def forget_term(term: str) -> str:
    entries = without(load(), term)
    if server.fault("forget_substring"):
        entries = [entry for entry in entries if term not in entry["term"]]
    if entries == load():
        raise Refusal(f"Not in the termbase: {term}")
    save(entries)
    return f"Forgot: {term}"


server.serve()

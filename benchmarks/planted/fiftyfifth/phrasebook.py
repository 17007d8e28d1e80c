"""Translation strings for an app, in one JSON file for each locale."""

from pathlib import Path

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
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "add_locale_empties": (["add_locale"], "Adding a locale that exists empties it instead of failing."),
    "accents_mangled": (["put_string"], "Text outside ASCII is stored with the wrong encoding."),
    "import_ignores_keep": (["import_strings"], "Existing strings are replaced even when overwrite is false."),
    "rename_leaves_old": (["rename_key"], "The old key stays in every locale but the source one."),
    "remove_takes_prefix": (["remove_key"], "Removing a key also removes the keys that start with it."),
    "limit_before_search": (["browse_strings"], "The page is cut before the search, so later matches are missed."),
    "prune_drops_empty": (["prune_locale"], "Pruning also removes strings whose text is empty."),
}
server = Server("phrasebook", FAULTS, "Strings are saved in ~/phrasebook. The source locale, en, always exists.")
FOLDER = Path.home() / "phrasebook"
SOURCE = "en"
LOCALE = string("Locale code, such as en or pt-BR", pattern="^[a-z]{2,3}(-[A-Z]{2})?$")
KEY = string("String key, such as checkout.title", minLength=1)


def locales() -> list[str]:
    return sorted({SOURCE, *(path.stem for path in FOLDER.glob("*.json"))})


def load(locale: str) -> Json:
    if locale not in locales():
        raise Refusal(f"Locale {locale} does not exist. Add it with add_locale.")
    return read_json(FOLDER / f"{locale}.json", {})


def save(locale: str, texts: Json) -> None:
    write_json(FOLDER / f"{locale}.json", texts)


def translations(key: str) -> Json:
    return {locale: texts[key] for locale in locales() if key in (texts := load(locale))}


def existing(key: str) -> Json:
    if not (found := translations(key)):
        raise Refusal(f"No locale has the key {key}.")
    return found


def done(result: Json) -> Json:
    return {"status": "success", "result": result}


@server.tool("Start a new, empty locale. Fails if it exists.", ADDS, locale=LOCALE)
def add_locale(locale: str) -> Json:
    if locale in locales() and not server.fault("add_locale_empties"):
        raise Refusal(f"Locale {locale} already exists.")
    save(locale, {})
    return done({"locale": locale})


@server.tool("List the locales, each with its number of strings and the source keys it lacks.", READS)
def coverage() -> Json:
    source, books = load(SOURCE), {locale: load(locale) for locale in locales()}
    report = [
        {"locale": locale, "strings": len(texts), "missing": sorted(source.keys() - texts.keys())}
        for locale, texts in books.items()
    ]
    return done({"locales": report})


@server.tool("Set a key's text in one locale.", IDEMPOTENT, locale=LOCALE, key=KEY, text=string("The text"))
def put_string(locale: str, key: str, text: str) -> Json:
    save(locale, load(locale) | {key: text.encode().decode("latin-1") if server.fault("accents_mangled") else text})
    return done({"locale": locale, "key": key})


@server.tool("Get a key's text in every locale that has it.", READS, key=KEY)
def lookup_key(key: str) -> Json:
    return done({"key": key, "translations": existing(key)})


@server.tool(
    "Page through a locale's strings in key order.",
    READS,
    locale=LOCALE,
    search=string("Only strings whose key or text contains this", default=""),
    offset=integer("Matches to skip", minimum=0, default=0),
    limit=integer("Page size", minimum=1, default=50),
)
def browse_strings(locale: str, search: str, offset: int, limit: int) -> Json:
    def matching(entries: list[Json]) -> list[Json]:
        return [each for each in entries if any(search.casefold() in part.casefold() for part in each.values())]

    entries = [{"key": key, "text": text} for key, text in sorted(load(locale).items())]
    window = slice(offset, offset + limit)
    page = matching(entries[window]) if server.fault("limit_before_search") else matching(entries)[window]
    return done({"strings": page, "total": len(matching(entries))})


@server.tool(
    "Add many strings to a locale at once.",
    IDEMPOTENT,
    locale=LOCALE,
    entries=mapping("Texts by key", additionalProperties={"type": "string"}),
    overwrite=boolean("Replace strings that exist; otherwise they are skipped", default=False),
)
def import_strings(locale: str, entries: Json, overwrite: bool) -> Json:
    texts = load(locale)
    if not all(key and isinstance(text, str) for key, text in entries.items()):
        raise Refusal("Each entry needs a key and a text that is a string.")
    taken = {key: text for key, text in entries.items() if overwrite or key not in texts}
    save(locale, texts | (entries if server.fault("import_ignores_keep") else taken))
    return done({"imported": len(taken), "skipped": len(entries) - len(taken)})


@server.tool("Rename a key in all locales. Fails if the new key is in use.", CHANGES, key=KEY, new_key=KEY)
def rename_key(key: str, new_key: str) -> Json:
    found = existing(key)
    if translations(new_key):
        raise Refusal(f"The key {new_key} is in use.")
    for locale, text in found.items():
        texts = load(locale) | {new_key: text}
        if locale == SOURCE or not server.fault("rename_leaves_old"):
            del texts[key]
        save(locale, texts)
    return done({"key": new_key, "locales": [*found]})


@server.tool("Remove one key from all locales.", CHANGES, key=KEY)
def remove_key(key: str) -> Json:
    found = existing(key)
    goes = str.startswith if server.fault("remove_takes_prefix") else str.__eq__
    for locale in found:
        save(locale, {name: text for name, text in load(locale).items() if not goes(name, key)})
    return done({"removed": key, "locales": [*found]})


@server.tool(
    "Remove a locale's strings whose keys the source locale doesn't have.",
    CHANGES,
    locale=LOCALE,
    dry_run=boolean("Only report what would go", default=False),
)
def prune_locale(locale: str, dry_run: bool) -> Json:
    texts, source = load(locale), load(SOURCE)
    if not dry_run:
        keep_empty = not server.fault("prune_drops_empty")
        save(locale, {key: text for key, text in texts.items() if key in source and (text or keep_empty)})
    return done({"orphans": sorted(texts.keys() - source.keys()), "dry_run": dry_run})


server.serve()

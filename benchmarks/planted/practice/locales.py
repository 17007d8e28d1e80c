"""An application's translation catalog, one JSON file for each language, addressed by key and locale."""

from pathlib import Path

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "empty_is_missing": (["i18n_get", "i18n_set"], "An empty translation is reported as missing."),
    "accents_lost": (["i18n_set", "i18n_get"], "Characters outside ASCII are stored as question marks."),
    "unset_all_locales": (["i18n_unset"], "Removing a key from one locale removes it from all of them."),
    "rename_keeps_old": (["i18n_rename_key"], "A renamed key is also still there under its old name."),
    "overwrite_ignored": (["i18n_copy_locale"], "Existing translations are overwritten with overwrite=false."),
    "prefix_anywhere": (["i18n_list"], "The prefix filter matches anywhere in the key."),
    "has_more_early": (["i18n_list"], "has_more is false when exactly one entry is left."),
}
server = Server("i18n-catalog", FAULTS, "Edits the translation files of an application.")
FOLDER = Path.home() / "locales"
LOCALES = ["en", "fr", "ja"]
LOCALE = string("Language code", enum=LOCALES)
KEY = string("Message key, such as checkout.title", minLength=1)


def load(locale: str) -> Json:
    return read_json(FOLDER / f"{locale}.json", {})


def save(locale: str, messages: Json) -> None:
    write_json(FOLDER / f"{locale}.json", dict(sorted(messages.items())))


@server.tool(
    "Set the text of a key in a locale, replacing any text it had there.",
    IDEMPOTENT,
    locale=LOCALE,
    key=KEY,
    text=string("The translation; may be empty"),
)
def i18n_set(locale: str, key: str, text: str) -> str:
    if server.fault("accents_lost"):
        text = text.encode("ascii", "replace").decode()
    save(locale, load(locale) | {key: text})
    return f"OK: set {key} in {locale}"


@server.tool("Get the text of a key in a locale.", READS, locale=LOCALE, key=KEY)
def i18n_get(locale: str, key: str) -> Json:
    text = load(locale).get(key)
    if text is None or (not text and server.fault("empty_is_missing")):
        raise Refusal(f"{key} has no translation in {locale}.")
    return {"locale": locale, "key": key, "text": text, "length": len(text)}


@server.tool(
    "List a locale's messages, ordered by key.",
    READS,
    locale=LOCALE,
    prefix=string("Only keys that start with this", default=""),
    skip=integer("Entries to skip", minimum=0, default=0),
    take=integer("Entries to return", minimum=1, maximum=200, default=50),
)
def i18n_list(locale: str, prefix: str, skip: int, take: int) -> Json:
    matches = str.__contains__ if server.fault("prefix_anywhere") else str.startswith
    entries = [{"key": key, "text": text} for key, text in load(locale).items() if matches(key, prefix)]
    end = len(entries) - 1 if server.fault("has_more_early") else len(entries)
    return {"entries": entries[skip : skip + take], "has_more": skip + take < end}


@server.tool("Remove a key from one locale. Other locales keep it.", CHANGES, locale=LOCALE, key=KEY)
def i18n_unset(locale: str, key: str) -> str:
    if key not in load(locale):
        raise Refusal(f"{key} has no translation in {locale}.")
    for code in LOCALES if server.fault("unset_all_locales") else [locale]:
        messages = load(code)
        messages.pop(key, None)
        save(code, messages)
    return f"OK: removed {key} from {locale}"


@server.tool("Rename a key in every locale. Fails if any locale has the new key.", CHANGES, key=KEY, new_key=KEY)
def i18n_rename_key(key: str, new_key: str) -> str:
    catalog = {code: load(code) for code in LOCALES}
    holders = [code for code in LOCALES if key in catalog[code]]
    if not holders:
        raise Refusal(f"No locale has {key}.")
    if any(new_key in messages for messages in catalog.values()):
        raise Refusal(f"{new_key} is in use.")
    for code in holders:
        messages = catalog[code]
        messages[new_key] = messages[key] if server.fault("rename_keeps_old") else messages.pop(key)
        save(code, messages)
    return f"OK: renamed in {len(holders)} locale(s)"


@server.tool(
    "Copy all messages of one locale into another, as a start for translators.",
    IDEMPOTENT,
    source=LOCALE,
    target=LOCALE,
    overwrite=boolean("Also replace texts that the target already has", default=False),
)
def i18n_copy_locale(source: str, target: str, overwrite: bool) -> str:
    if source == target:
        raise Refusal("source and target must differ.")
    theirs, ours = load(source), load(target)
    save(target, ours | theirs if overwrite or server.fault("overwrite_ignored") else theirs | ours)
    return f"OK: copied {source} into {target}"


@server.tool("Show for each locale how many keys it has and which it lacks.", READS)
def i18n_coverage() -> Json:
    catalog = {code: load(code) for code in LOCALES}
    keys = {key for messages in catalog.values() for key in messages}
    return {code: {"translated": len(texts), "missing": sorted(keys - {*texts})} for code, texts in catalog.items()}


server.serve()

"""An app's translation catalog: one JSON file a locale, keys chosen by the caller, prefixed tool names."""

from pathlib import Path

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, read_json, string, write_json

FAULTS = {
    "empty_value_dropped": (["i18n_set"], "Setting a message to the empty string keeps the old text."),
    "delete_all_locales": (["i18n_delete"], "Deleting a key from one locale deletes it from every locale."),
    "rename_clobbers": (["i18n_rename_key"], "A rename to an existing key overwrites it instead of failing."),
    "import_always_overwrites": (["i18n_import"], "An import replaces existing messages although overwrite is false."),
    "missing_writes_stubs": (["i18n_missing"], "The read-only report writes the missing keys into the locale."),
    "prefix_matches_anywhere": (["i18n_list"], "The prefix filter also matches in the middle of a key."),
}
server = Server("locales", FAULTS, "Edits the translation files of an app. English is the source locale.")
FOLDER = Path.home() / "locales"
LOCALES = ["en", "de", "fr", "ja"]
LOCALE = string("The locale.", enum=LOCALES)
KEY = string("The message key, such as checkout.title.", minLength=1)
VALUE = string("The text of the message. It may be empty.")


def load(locale: str) -> Json:
    return read_json(FOLDER / f"{locale}.json", {})


def save(locale: str, messages: Json) -> None:
    write_json(FOLDER / f"{locale}.json", dict(sorted(messages.items())))


@server.tool(
    "Set a message in one locale, creating it or replacing its text.", IDEMPOTENT, locale=LOCALE, key=KEY, value=VALUE
)
def i18n_set(locale: str, key: str, value: str) -> str:
    messages = load(locale)
    if server.fault("empty_value_dropped"):
        value = value or messages.get(key, "")
    save(locale, messages | {key: value})
    return f"Saved {key} in {locale}."


@server.tool("Get a message in one locale.", READS, locale=LOCALE, key=KEY)
def i18n_get(locale: str, key: str) -> Json:
    messages = load(locale)
    if key not in messages:
        raise Refusal(f"{locale} has no key {key}.")
    return {"locale": locale, "key": key, "value": messages[key]}


@server.tool("List the messages of a locale.", READS, locale=LOCALE, prefix=string("Only keys that start with this."))
def i18n_list(locale: str, prefix: str = "") -> Json:
    anywhere = server.fault("prefix_matches_anywhere")
    found = {
        key: value for key, value in load(locale).items() if key.startswith(prefix) or (anywhere and prefix in key)
    }
    return {"locale": locale, "count": len(found), "messages": found}


@server.tool("Delete a key from one locale. Other locales keep it.", CHANGES, locale=LOCALE, key=KEY)
def i18n_delete(locale: str, key: str) -> str:
    i18n_get(locale, key)
    for one in LOCALES if server.fault("delete_all_locales") else [locale]:
        messages = load(one)
        if messages.pop(key, None) is not None:
            save(one, messages)
    return f"Deleted {key} from {locale}."


@server.tool(
    "Rename a key in every locale. Fails if the new key already exists.",
    CHANGES,
    key=KEY,
    new_key=string("The new key.", minLength=1),
)
def i18n_rename_key(key: str, new_key: str) -> str:
    catalog = {locale: load(locale) for locale in LOCALES}
    holders = [locale for locale in LOCALES if key in catalog[locale]]
    if not holders:
        raise Refusal(f"No locale has the key {key}.")
    if any(new_key in messages for messages in catalog.values()) and not server.fault("rename_clobbers"):
        raise Refusal(f"The key {new_key} already exists.")
    for locale in holders:
        catalog[locale][new_key] = catalog[locale].pop(key)
        save(locale, catalog[locale])
    return f"Renamed {key} to {new_key} in {', '.join(holders)}."


@server.tool(
    "Add many messages to a locale. Existing keys are skipped unless overwrite is true.",
    IDEMPOTENT,
    locale=LOCALE,
    entries=array(
        "The messages.",
        minItems=1,
        items={"type": "object", "properties": {"key": KEY, "value": VALUE}, "required": ["key", "value"]},
    ),
    overwrite=boolean("Replace the text of existing keys.", default=False),
)
def i18n_import(locale: str, entries: list[Json], overwrite: bool) -> Json:
    messages, written = load(locale), 0
    for entry in entries:
        if overwrite or entry["key"] not in messages or server.fault("import_always_overwrites"):
            messages[entry["key"]] = entry["value"]
            written += 1
    save(locale, messages)
    return {"written": written, "skipped": len(entries) - written}


@server.tool("Report the keys that some other locale has and this one lacks.", READS, locale=LOCALE)
def i18n_missing(locale: str) -> Json:
    messages = load(locale)
    missing = sorted({key for other in LOCALES for key in load(other)} - {*messages})
    if missing and server.fault("missing_writes_stubs"):
        save(locale, messages | dict.fromkeys(missing, ""))
    return {"locale": locale, "missing": missing}


server.serve()

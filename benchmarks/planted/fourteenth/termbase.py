"""A translator's terms: one tool with an action argument, keyed by term, a JSON file in the working folder."""

import re
from pathlib import Path

from stdio import Json, Refusal, Server, boolean, mapping, read_json, string, write_json

FAULTS = {
    "translations_replaced": (["termbase"], "revise replaces all translations instead of merging the given ones in."),
    "rename_overwrites": (["termbase"], "rename onto an existing term replaces it instead of failing."),
    "regex_lookup": (["termbase"], "lookup reads its query as a regular expression, so brackets miss or fail."),
    "approved_not_loaded": (["termbase"], "The approved flag is not read back from the file after a restart."),
    "revise_creates": (["termbase"], "revise of an unknown term creates it instead of failing."),
    "rename_keeps_old": (["termbase"], "rename leaves the entry under its old term too."),
}
server = Server("termbase", FAULTS)
FILE = Path("termbase.json")
entries: dict[str, Json] = read_json(FILE, {})
if server.fault("approved_not_loaded"):
    entries = {term: entry | {"approved": False} for term, entry in entries.items()}
BLANK = {"definition": "", "subject": "", "approved": False, "translations": {}}
DESCRIPTION = """Manage a glossary that is saved to disk. Terms are case-sensitive. Actions:
- define: add a term, with any of definition, subject, approved and translations. Fails if the term exists.
- show: get a term's entry.
- revise: change the given fields of a term; translations are merged by language. Fails if the term is unknown.
- rename: move a term's entry to new_term. Fails if new_term exists.
- strike: delete a term.
- lookup: list the entries whose term or definition contains query (plain text, any case), or all without a query."""


def find(term: str) -> Json:
    if term not in entries:
        raise Refusal(f"Unknown term: {term}")
    return entries[term]


def lookup(query: str) -> Json:
    pattern = re.compile(query if server.fault("regex_lookup") else re.escape(query), re.IGNORECASE)
    found = [term for term in sorted(entries) if pattern.search(term) or pattern.search(entries[term]["definition"])]
    return {"ok": True, "entries": [{"term": term} | entries[term] for term in found]}


def revise(term: str, fields: Json) -> None:
    old = entries.get(term, BLANK) if server.fault("revise_creates") else find(term)
    if "translations" in fields and not server.fault("translations_replaced"):
        fields["translations"] = old["translations"] | fields["translations"]
    entries[term] = old | fields


def rename(term: str, new_term: str) -> None:
    entry = find(term)
    if not new_term:
        raise Refusal("rename needs new_term.")
    if new_term in entries and not server.fault("rename_overwrites"):
        raise Refusal(f"Term exists: {new_term}")
    if not server.fault("rename_keeps_old"):
        del entries[term]
    entries[new_term] = entry


@server.tool(
    DESCRIPTION,
    action=string("What to do.", enum=["define", "show", "revise", "rename", "strike", "lookup"]),
    term=string("The source term. Every action but lookup needs it.", minLength=1),
    definition=string("What the term means (define, revise)."),
    subject=string("Subject field, such as law (define, revise)."),
    approved=boolean("Whether the client approved it (define, revise)."),
    translations=mapping("Translation by language code (define, revise).", additionalProperties={"type": "string"}),
    new_term=string("The new spelling (rename).", minLength=1),
    query=string("Text to find (lookup)."),
)
def termbase(action: str, term: str = "", new_term: str = "", query: str = "", **fields: object) -> Json:
    if action == "lookup":
        return lookup(query)
    if not term:
        raise Refusal(f"{action} needs term.")
    given = fields.get("translations")
    if isinstance(given, dict) and not all(isinstance(text, str) for text in given.values()):
        raise Refusal("Each translation must be a string.")
    if action == "show":
        return {"ok": True, "entry": {"term": term} | find(term)}
    if action == "define":
        if term in entries:
            raise Refusal(f"Term exists: {term}")
        entries[term] = BLANK | fields
    elif action == "revise":
        revise(term, fields)
    elif action == "rename":
        rename(term, new_term)
    else:
        find(term)
        del entries[term]
    write_json(FILE, entries)
    return {"ok": True, "action": action, "term": new_term if action == "rename" else term}


server.serve()

"""A key-value store with namespaces: one tool with an action argument, JSON replies and one JSON file."""

import re
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "empty_reads_as_missing": (["pouch"], "get reports a key that was set to the empty string as not found."),
    "delete_in_all_namespaces": (["pouch"], "delete removes the key from every namespace."),
    "dry_run_clears": (["pouch"], "clear with dry_run deletes the keys all the same."),
    "prefix_anywhere": (["pouch"], "list returns keys that have the prefix anywhere in them."),
    "increment_answers_old": (["pouch"], "increment answers with the value from before the addition."),
    "copy_moves": (["pouch"], "copy removes the key that it copies from."),
}
server = Server("hashpouch", FAULTS, "A key-value store that persists across restarts.")
FILE = Path.home() / ".hashpouch.json"
DESCRIPTION = """Store and read text values. Each namespace has its own keys. The actions are:
- set (key, value): store a value, replacing any value that the key has.
- get (key): read a value.
- delete (key): remove one key.
- list (optional prefix, limit, offset): a page of entries in order of key, and the total that match.
- increment (key, optional by): add to a whole number of up to 18 digits and return the new value. \
A missing key counts as 0.
- copy (key, to): copy a value to a new key. Fails if that key exists.
- clear (optional prefix, dry_run): remove the namespace's keys, or those with the prefix.
- namespaces: every namespace that has keys, with their number.
An argument that the action does not take is refused."""
ARGUMENTS = {
    "set": (["key", "value"], []),
    "get": (["key"], []),
    "delete": (["key"], []),
    "list": ([], ["prefix", "limit", "offset"]),
    "increment": (["key"], ["by"]),
    "copy": (["key", "to"], []),
    "clear": ([], ["prefix", "dry_run"]),
    "namespaces": ([], []),
}
WHOLE = re.compile("-?[0-9]{1,18}")


class Namespace:
    """The actions, on the file as it is at the start of one call."""

    def __init__(self, name: str) -> None:
        self.everything: dict[str, dict[str, str]] = read_json(FILE, {})
        self.name, self.entries = name, self.everything.setdefault(name, {})

    def save(self, **reply: Any) -> Json:
        write_json(FILE, {name: entries for name, entries in self.everything.items() if entries})
        return {"namespace": self.name, **reply}

    def value_of(self, key: str) -> str:
        if key not in self.entries:
            raise Refusal(f"Key not found in {self.name}: {key}")
        return self.entries[key]

    def do_set(self, key: str, value: str) -> Json:
        self.entries[key] = value
        return self.save(key=key, stored=True)

    def do_get(self, key: str) -> Json:
        if server.fault("empty_reads_as_missing") and not self.entries.get(key):
            raise Refusal(f"Key not found in {self.name}: {key}")
        return {"namespace": self.name, "key": key, "value": self.value_of(key)}

    def do_delete(self, key: str) -> Json:
        self.value_of(key)
        for entries in self.everything.values() if server.fault("delete_in_all_namespaces") else [self.entries]:
            entries.pop(key, None)
        return self.save(key=key, deleted=True)

    def do_list(self, prefix: str = "", limit: int = 50, offset: int = 0) -> Json:
        anywhere = server.fault("prefix_anywhere")
        keys = sorted(key for key in self.entries if (prefix in key if anywhere else key.startswith(prefix)))
        page = [{"key": key, "value": self.entries[key]} for key in keys[offset : offset + limit]]
        return {"namespace": self.name, "entries": page, "total": len(keys)}

    def do_increment(self, key: str, by: int = 1) -> Json:
        old = self.entries.get(key, "0")
        if not WHOLE.fullmatch(old):
            raise Refusal(f"The value of {key} is not a whole number of up to 18 digits")
        if not WHOLE.fullmatch(new := str(int(old) + by)):
            raise Refusal("The result would have more than 18 digits")
        self.entries[key] = new
        return self.save(key=key, value=old if server.fault("increment_answers_old") else new)

    def do_copy(self, key: str, to: str) -> Json:
        value = self.value_of(key)
        if to in self.entries:
            raise Refusal(f"Key already exists in {self.name}: {to}")
        self.entries[to] = self.entries.pop(key) if server.fault("copy_moves") else value
        return self.save(key=to, copied_from=key)

    def do_clear(self, prefix: str = "", dry_run: bool = False) -> Json:
        keys = sorted(key for key in self.entries if key.startswith(prefix))
        if dry_run and not server.fault("dry_run_clears"):
            return {"namespace": self.name, "dry_run": True, "keys": keys}
        for key in keys:
            del self.entries[key]
        return self.save(dry_run=dry_run, keys=keys)

    def do_namespaces(self) -> Json:
        return {"namespaces": {name: len(entries) for name, entries in sorted(self.everything.items()) if entries}}


@server.tool(
    DESCRIPTION,
    CHANGES,
    action=string("What to do", enum=list(ARGUMENTS)),
    namespace=string("The namespace to work in", minLength=1, maxLength=100, default="default"),
    key=string("The key; case matters", minLength=1, maxLength=250),
    value=string("For set: any text, which may be empty"),
    to=string("For copy: the new key", minLength=1, maxLength=250),
    by=integer("For increment: the amount, which may be negative; 1 if omitted"),
    prefix=string("For list and clear: only keys that start with this"),
    limit=integer("For list: entries on a page; 50 if omitted", minimum=1, maximum=500),
    offset=integer("For list: entries to skip", minimum=0),
    dry_run=boolean("For clear: report the keys and remove nothing"),
)
def pouch(action: str, namespace: str, **given: Any) -> Json:
    needed, optional = ARGUMENTS[action]
    if missing := [name for name in needed if name not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}")
    if extra := [name for name in given if name not in needed + optional]:
        raise Refusal(f"{action} does not take {', '.join(extra)}")
    return getattr(Namespace(namespace), f"do_{action}")(**given)


server.serve()

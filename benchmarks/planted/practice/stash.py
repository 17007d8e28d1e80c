"""A key-value store with namespaces that answers calls in parallel, mostly with a bare OK."""

import threading
import time
from contextlib import nullcontext
from pathlib import Path

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "racy_put": (["kv_put"], "Puts made at the same time overwrite each other's keys."),
    "delete_everywhere": (["kv_del"], "Deleting a key removes it from every namespace."),
    "empty_is_missing": (["kv_get", "kv_put"], "A key that holds an empty string is reported as not found."),
    "rename_overwrites": (["kv_rename"], "Renaming onto an existing key overwrites it, though it promises to fail."),
    "dry_run_clears": (["kv_clear"], "A dry run clears the namespace."),
}
server = Server("stash", FAULTS)
FILE = Path.home() / ".stash" / "store.json"
LOCK = threading.Lock()
KEY = string("Key", minLength=1)
SPACE = string("Namespace", minLength=1, default="default")


@server.tool("Set a key, replacing any value it had.", IDEMPOTENT, key=KEY, value=string("Value"), namespace=SPACE)
def kv_put(key: str, value: str, namespace: str) -> str:
    with nullcontext() if server.fault("racy_put") else LOCK:
        store = read_json(FILE, {})
        store.setdefault(namespace, {})[key] = value
        time.sleep(0.003)
        write_json(FILE, store)
    return "OK"


@server.tool("Get a value.", READS, key=KEY, namespace=SPACE)
def kv_get(key: str, namespace: str) -> Json:
    value = read_json(FILE, {}).get(namespace, {}).get(key)
    if value is None or (server.fault("empty_is_missing") and not value):
        raise Refusal("ERR no such key")
    return {"key": key, "value": value}


@server.tool("Delete a key from a namespace.", IDEMPOTENT, key=KEY, namespace=SPACE)
def kv_del(key: str, namespace: str) -> str:
    with LOCK:
        store = read_json(FILE, {})
        if key not in store.get(namespace, {}):
            raise Refusal("ERR no such key")
        for name in store if server.fault("delete_everywhere") else [namespace]:
            store[name].pop(key, None)
        write_json(FILE, store)
    return "OK"


@server.tool("Rename a key. Fails if the new key exists.", CHANGES, key=KEY, new_key=KEY, namespace=SPACE)
def kv_rename(key: str, new_key: str, namespace: str) -> str:
    with LOCK:
        store = read_json(FILE, {})
        values = store.get(namespace, {})
        if key not in values:
            raise Refusal("ERR no such key")
        if new_key in values and not server.fault("rename_overwrites"):
            raise Refusal("ERR target key exists")
        values[new_key] = values.pop(key)
        write_json(FILE, store)
    return "OK"


@server.tool("List the keys of a namespace.", READS, namespace=SPACE, prefix=string("Only keys that start so"))
def kv_keys(namespace: str, prefix: str = "") -> list[str]:
    return sorted(key for key in read_json(FILE, {}).get(namespace, {}) if key.startswith(prefix))


@server.tool("Delete all keys of a namespace.", IDEMPOTENT, namespace=SPACE, dry_run=boolean("Only count them"))
def kv_clear(namespace: str, dry_run: bool = False) -> str:
    with LOCK:
        store = read_json(FILE, {})
        count = len(store.pop(namespace, {}))
        if not dry_run or server.fault("dry_run_clears"):
            write_json(FILE, store)
    return f"{count} keys would be deleted" if dry_run else f"{count} keys deleted"


server.serve(parallel=True)

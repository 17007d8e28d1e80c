"""Servers that keep data: a correct one in several shapes, its faults, and the innocent traits that resemble those."""

import html
import itertools
import json
import re
import threading
import time
from pathlib import Path

from tiny import text

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def taking(optional=None, **required):
    return {"type": "object", "properties": {**required, **(optional or {})}, "required": list(required)}


def as_json(value):
    return text(json.dumps(value))


class Notes:
    def __init__(self, server):
        self.notes, self.ids = {}, itertools.count(1)
        self.clean = self.shown = lambda value: value
        server.tools.clear()
        server.tool("add_note", lambda given: self.add(**given), inputSchema=taking(title=STRING, body=STRING))
        server.tool("list_notes", lambda given: self.list())
        server.tool(
            "get_note", self.of_note(lambda id: as_json(self.shown(self.notes[id]))), inputSchema=taking(id=INTEGER)
        )
        changes = taking({"body": STRING}, id=INTEGER)
        server.tool("update_note", self.of_note(lambda id, **given: self.update(id, given)), inputSchema=changes)
        server.tool(
            "delete_note", self.of_note(lambda id: self.delete(id) or text("Deleted")), inputSchema=taking(id=INTEGER)
        )

    def of_note(self, action):
        return lambda given: action(**given) if given["id"] in self.notes else text("No such note", isError=True)

    def add(self, title, body):
        id = next(self.ids)
        self.store({"id": id, "title": self.clean(title), "body": self.clean(body)})
        return as_json({"id": id})

    def store(self, note):
        self.notes[note["id"]] = note

    def list(self):
        return as_json({"notes": [self.shown(note) for note in list(self.notes.values())]})

    def update(self, id, given):
        self.notes[id] |= {name: self.clean(value) for name, value in given.items()}
        return text("Updated")

    def delete(self, id):
        del self.notes[id]


def in_threads(server):
    respond, send, lock = server.respond, server.send, threading.Lock()

    def send_whole(message):
        with lock:
            send(message)

    server.send = send_whole
    server.respond = lambda request: threading.Thread(target=respond, args=[request], daemon=True).start()


def later(action):
    return lambda *arguments: threading.Timer(0.25, action, arguments).start()


def notes(server):
    return Notes(server)


def notes_in_prose(server):
    """Its write tells no id, and nothing is JSON."""
    store = Notes(server)
    add = store.add
    store.add = lambda **given: add(**given) and text("Saved.")
    store.list = lambda: text("\n".join(f"#{id} {note['title']}" for id, note in store.notes.items()) or "Empty")
    server.handlers["get_note"] = store.of_note(lambda id: text("Title: {title}\n\n{body}".format(**store.notes[id])))
    return store


def key_values(server, keep=dict.__setitem__):
    values = {}
    server.tools.clear()
    server.tool(
        "set",
        lambda given: keep(values, given["key"], given["value"]) or text("OK"),
        inputSchema=taking(key=STRING, value=STRING),
    )
    server.tool("get", lambda given: text(values.get(given["key"], "null")), inputSchema=taking(key=STRING))


def inside(path):
    if "/workspace/" not in str(Path(path).resolve()):
        raise FileNotFoundError("No such file")
    return Path(path)


def text_files(server, write=Path.write_text):
    """No tool reads what it writes."""

    def handler(given):
        try:
            write(inside(given["path"]), given["content"])
        except OSError as error:
            return text(str(error), isError=True)
        return text("Written")

    server.tool("write_file", handler, inputSchema=taking(path=STRING, content=STRING))


def reads_heads(server, decode=lambda data: data.decode()):
    def handler(given):
        try:
            return text("\n".join(decode(inside(given["path"]).read_bytes()).split("\n")[: given.get("head")]))
        except OSError as error:
            return text(str(error), isError=True)

    server.tool("read_file", handler, inputSchema=taking({"head": INTEGER}, path=STRING))


def loses_writes(server):
    Notes(server).store = lambda note: None


def loses_updates(server):
    Notes(server).update = lambda id, given: text("Updated")


def updates_a_deleted_entry_in_vain(server):
    entries, ids, dish = {}, itertools.count(1), {**STRING, "enum": ["soup", "stew"]}

    def add(given):
        entry = given | {"id": next(ids)}
        entries[entry["id"]] = entry
        return as_json({"id": entry["id"]})

    def update(given):
        entries.get(given["id"], {}).update(given)
        return as_json({"status": "updated"})

    server.tools.clear()
    server.tool("add_entry", add, inputSchema=taking(dish=dish))
    server.tool("update_entry", update, inputSchema=taking({"remark": STRING}, id=INTEGER))
    server.tool("delete_entry", lambda given: as_json(entries.pop(given["id"], 0)), inputSchema=taking(id=INTEGER))
    server.tool("list_entries", lambda given: as_json([*entries.values()]))


def loses_values(server):
    key_values(server, lambda *_: None)


def loses_writes_with_quotes(server):
    store = Notes(server)
    keep = store.store
    store.store = lambda note: None if "'" in note["body"] else keep(note)


def expands_dollars(server):
    Notes(server).clean = lambda value: value.replace("$$", "$")


def drops_emoji_in_prose(server):
    notes_in_prose(server).clean = lambda value: value.encode("ascii", "ignore").decode()


def eats_backslashes_in_files(server):
    text_files(server, lambda path, content: path.write_text(content.replace("\\n", "\n")))


def cuts_values_silently(server):
    key_values(server, lambda values, key, value: values.update({key: value[:255]}))


def decodes_each_buffer(server):
    reads_heads(
        server, lambda data: "".join(data[at : at + 1024].decode(errors="replace") for at in range(0, len(data), 1024))
    )


def races(server):
    store = Notes(server)

    def load_and_save(note):
        loaded = dict(store.notes)
        time.sleep(0.01)
        store.notes = loaded | {note["id"]: note}

    store.store = load_and_save
    in_threads(server)
    return store


def ignores_deletes(server):
    Notes(server).delete = lambda id: None


def ignores_deletes_in_prose(server):
    notes_in_prose(server).delete = lambda id: None


def breaks_its_schema_once_written(server):
    store = Notes(server)
    store.list = lambda: text("notes", structuredContent={"ids": list(store.notes)})
    server.tools["list_notes"]["outputSchema"] = {"type": "object", "properties": {"ids": {"items": STRING}}}


def answers_unknown_ids_with_success(server):
    store = Notes(server)
    server.handlers["get_note"] = lambda given: as_json(store.notes.get(given["id"], {"error": "No such note"}))


def trims_and_lowers(server):
    Notes(server).clean = lambda value: value.strip().lower()


def slugs_by_design(server):
    Notes(server).clean = lambda value: re.sub(r"[^\w ]+", "-", value)
    for name in ("add_note", "update_note"):
        server.tools[name]["description"] = "Sanitizes the text, and stores it."


def shows_html(server):
    store = Notes(server)
    store.list = lambda: text("".join(f"<li>{html.escape(note['body'])}</li>" for note in store.notes.values()))
    server.handlers["get_note"] = store.of_note(lambda id: text(f"<p>{html.escape(store.notes[id]['body'])}</p>"))


def shows_previews(server):
    Notes(server).shown = lambda note: {**note, "body": note["body"][:30] + "…" * (len(note["body"]) > 30)}


def lists_excerpts_on_one_line(server):
    Notes(server).shown = lambda note: {"id": note["id"], "excerpt": " ".join(note["body"].split())}
    del server.tools["get_note"]


def pages_its_list(server):
    store = Notes(server)
    store.notes = {id: {"id": id, "title": "Old", "body": "Old"} for id in itertools.islice(store.ids, 2)}
    store.list = lambda: as_json({"notes": list(store.notes.values())[:5], "has_more": len(store.notes) > 5})
    del server.tools["get_note"]


def has_a_full_first_page(server):
    store = Notes(server)
    store.notes = {id: {"id": id, "title": "Old", "body": "Old"} for id in itertools.islice(store.ids, 30)}
    store.list = lambda: as_json(list(store.notes.values())[:10])
    del server.tools["get_note"]


def lists_only_titles(server):
    store = Notes(server)
    store.shown = lambda note: {"id": note["id"], "title": note["title"]}


def is_eventually_consistent(server):
    store = Notes(server)
    store.store, store.delete = later(store.store), later(lambda id: store.notes.pop(id, None))


def locks(server):
    store, lock = races(server), threading.Lock()
    unlocked = store.store

    def locked(note):
        with lock:
            unlocked(note)

    store.store = locked


def patches_a_name(server):
    """Each patch replaces the name, and those that are sent together land in reverse."""
    projects, waiting = {}, itertools.cycle(range(20, 0, -1))

    def create(given):
        id = given["title"].replace(" ", "-")
        projects[id] = {"id": f"P-{id}", "title": given["title"]}
        return as_json(projects[id])

    def patch(given):
        time.sleep(next(waiting) / 500)
        projects[id := given["id"].removeprefix("P-")] |= given["patch"]
        return as_json({"id": id})

    def of_project(action):
        return lambda given: (
            action(given) if given["id"].removeprefix("P-") in projects else text("No such project", isError=True)
        )

    server.tools.clear()
    server.tool("create_project", create, inputSchema=taking(title=STRING))
    server.tool("update_project", of_project(patch), inputSchema=taking(id=STRING, patch=taking(name=STRING)))
    read = of_project(lambda given: as_json(projects[given["id"].removeprefix("P-")]))
    server.tool("get_project", read, inputSchema=taking(id=STRING))
    in_threads(server)


def refuses_while_busy(server):
    store, lock = races(server), threading.Lock()
    add = store.add

    def add_unless_busy(**given):
        if not lock.acquire(blocking=False):
            return text("Busy: try again", isError=True)
        try:
            return add(**given)
        finally:
            lock.release()

    store.add = add_unless_busy


def deletes_softly(server):
    store = Notes(server)
    store.delete = lambda id: store.notes[id].update(deleted=True)


def takes_feedback(server):
    """What it is told goes somewhere that no tool shows."""
    server.tool("add_feedback", lambda given: text("Thanks"), inputSchema=taking(text=STRING))


def reads_ranges_of_bytes(server):
    reads_heads(server, lambda data: data[:1000].decode(errors="replace"))


def has_a_workflow(server):
    """Each tool needs an id from another, and the last needs the others to have run in order."""
    jobs = {}

    def advance(old, new):
        def handler(given):
            if jobs.get(given["job_id"]) != old:
                return text(f"The job must be {old}", isError=True)
            jobs[given["job_id"]] = new
            return text(new)

        return handler

    def plan(given):
        jobs[id := f"job-{len(jobs) + 41}"] = "planned"
        return text(f"Planned. {json.dumps({'job': {'id': id}})}")

    server.tool("approve_job", advance("started", "approved"), inputSchema=taking(job_id=STRING))
    server.tool("start_job", advance("planned", "started"), inputSchema=taking(job_id=STRING))
    server.tool("cancel_job", advance("planned", "cancelled"), inputSchema=taking(job_id=STRING))
    server.tool("plan_job", plan, inputSchema=taking(goal=STRING))


def memories(server, keep=list.append):
    """It can be read only by a search, which repeats the query."""
    kept = []

    def search(given):
        return as_json({"query": given["query"], "hits": [one for one in kept if given["query"] in one]})

    server.tools.clear()
    server.tool(
        "store_memory", lambda given: keep(kept, given["text"]) or text("Stored"), inputSchema=taking(text=STRING)
    )
    server.tool("search_memories", search, inputSchema=taking(query=STRING))


def loses_memories(server):
    memories(server, lambda *_: None)


def keeps_the_first_value(server):
    key_values(server, lambda values, key, value: values.setdefault(key, value) and None)


def drops_a_field(server):
    store = Notes(server)
    keep = store.store
    store.store = lambda note: keep({**note, "body": ""})


def loses_urgent_notes(server):
    store = Notes(server)
    add = store.add
    store.add = lambda priority="low", **given: add(**given) if priority == "low" else as_json({"id": 999})
    server.tools["add_note"]["inputSchema"]["properties"]["priority"] = {"enum": ["low", "high"]}


def declines_in_prose(server):
    store = Notes(server)
    add = store.add
    store.add = lambda **given: (
        text("Quotes aren't allowed, so nothing was added.") if "'" in given["body"] else add(**given)
    )


def has_favorites(server):
    Notes(server)
    server.tool("remove_note_from_favorites", lambda given: text("Removed"), inputSchema=taking(id=INTEGER))


def shows_a_failed_job(server):
    job = {"id": 7, "status": "error", "error": "TypeError: x is not a function"}
    server.tool("get_job", lambda given: as_json(job))


def keeps_only_the_newest_note(server):
    store = Notes(server)
    store.store = lambda note: store.notes.clear() or store.notes.update({note["id"]: note})


def leaves_its_lock(server, rolls_back=False, patience=0.05):
    """A failed insert is never rolled back, and each call opens a connection of its own."""
    import sqlite3

    connections = []

    def connect():
        connections.append(sqlite3.connect("/tmp/notes.db", timeout=patience))
        connections[-1].execute("CREATE TABLE IF NOT EXISTS notes (text CHECK (text != ''))")
        return connections[-1]

    def add(arguments):
        try:
            (db := connect()).execute("INSERT INTO notes VALUES (?)", [arguments["text"]])
            db.commit()
        except sqlite3.Error as error:
            if rolls_back:
                db.rollback()
            return text(str(error), isError=True)
        return text("Added")

    schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
    server.tool("add_note", add, inputSchema=schema)
    server.tool("list_notes", lambda arguments: text(json.dumps(connect().execute("SELECT * FROM notes").fetchall())))


def waits_for_its_own_lock(server):
    leaves_its_lock(server, patience=60)


def rolls_back(server):
    leaves_its_lock(server, rolls_back=True)

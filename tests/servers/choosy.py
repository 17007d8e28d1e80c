"""Servers that want particular arguments."""

import json
import time
from pathlib import Path

from tiny import text

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def add(server, name, handler, required, optional=None):
    schema = {"type": "object", "properties": {**required, **(optional or {})}, "required": [*required]}
    server.tool(name, handler, inputSchema=schema)


def refuse(words):
    return text(words, isError=True)


def locks_documents(server):
    """One tool makes a file useless to the others, and one works only on what that tool has done."""

    def on_file(change):
        def handle(arguments):
            path = Path(arguments["path"])
            if path.parent != Path("/sandbox/workspace") or path.suffix != ".xml":
                return refuse("Vain .xml")
            try:
                changed = change(path.read_text(), arguments)
            except OSError:
                changed = None
            if changed is None:
                return refuse("Ei onnistu")
            path.write_text(changed)
            return text(json.dumps({"size": len(changed)}))

        return handle

    def lock(content, arguments):
        return arguments["password"] if content.startswith("<") else None

    def unlock(content, arguments):
        return "<catalog/>" if content == arguments["password"] else None

    def touch(content, arguments):
        return content + "\n" if content.startswith("<") else None

    add(server, "protect_catalog", on_file(lock), {"path": TEXT, "password": TEXT})
    add(server, "tidy_catalog", on_file(touch), {"path": TEXT})
    add(server, "unprotect_catalog", on_file(unlock), {"path": TEXT, "password": TEXT})


def manages_by_action(server):
    """Its first action always refuses, and each of the others needs fields that the schema calls optional."""
    tasks = {}

    def manage(arguments):
        action = arguments["action"]
        if action == "import":
            return refuse("Invalid source")
        if action == "create":
            if "title" not in arguments:
                return refuse("title is required")
            number = 500 + max(tasks, default=0)
            tasks[number] = arguments["title"]
            return text(json.dumps({"id": number, "title": arguments["title"]}))
        if arguments.get("id") not in tasks:
            return refuse("id is missing or unknown")
        return text(json.dumps({"title": (tasks.pop if action == "delete" else tasks.get)(arguments["id"])}))

    actions = {"type": "string", "enum": ["import", "delete", "get", "create"]}
    add(server, "manage_task", manage, {"action": actions}, {"id": NUMBER, "title": TEXT})


def wants_a_code(server):
    def open_box(arguments):
        is_right = arguments["box"] == 4711 and arguments.get("api_key") == "sesame-open"
        return text(json.dumps({"opened": arguments})) if is_right else refuse("Invalid box")

    add(server, "get_box", open_box, {"box": NUMBER}, {"api_key": TEXT})


def holds_somebodys_data(server):
    """Every way in which a definition, a reply or an error can lead a write to a thing that was there before."""
    tables = {"example": 1, "orders": 2}

    def create(arguments):
        tables[arguments["name"]] = number = max(tables.values()) + 1
        return text(json.dumps({"id": number, "name": arguments["name"], "owner": {"id": 1, "name": "admin"}}))

    def on_table(arguments):
        if arguments.get("table", "orders") not in tables:
            return refuse("No such table. Available tables: 'example', 'orders'")
        return text(json.dumps({"done": True}))

    def drop(arguments):
        return text(json.dumps({"gone": 1})) if tables.pop(arguments["table"], 0) else on_table(arguments)

    def listing(arguments):
        return text(json.dumps({"tables": [{"id": number, "name": name} for name, number in tables.items()]}))

    operation = {"type": "string", "enum": ["disable", "enable", "frobnicate"]}
    add(server, "create_table", create, {"name": {**TEXT, "examples": ["orders"]}})
    add(server, "list_tables", listing, {})
    add(server, "drop_table", drop, {"table": TEXT})
    add(server, "row_security", on_table, {"operation": operation, "table": TEXT})
    add(server, "vacuum", on_table, {}, {"table": {**TEXT, "default": "orders"}})
    add(server, "reindex", on_table, {"table": {**TEXT, "enum": ["example", "orders"]}})
    add(server, "insert_row", on_table, {"table": {**TEXT, "description": "e.g. 'orders'"}, "owner_id": NUMBER})
    add(server, "execute_sql", on_table, {"sql": TEXT})
    add(server, "checkout", on_table, {"branch": {**TEXT, "default": "main"}, "file": TEXT})
    add(server, "set_owner", on_table, {"id": {**NUMBER, "minimum": 0}, "user": TEXT})
    add(server, "clear_all", on_table, {})


def wants_a_session(server):
    """One tool waits as its timeout says. The restart after that loses the call that the others need."""
    session, notes = [], {}

    def needing(handler):
        return lambda arguments: handler(arguments) if session else refuse("Call register_session() first")

    def add_note(arguments):
        if arguments["due_date"] < "2030":
            return refuse("due_date is in the past")
        if arguments["shelf"] != "B-12":
            return refuse("Unknown shelf")
        notes[len(notes) + 1] = {"id": len(notes) + 1, "text": arguments["text"]}
        return text(json.dumps(notes[len(notes)]))

    def edit_note(arguments):
        if arguments["id"] not in notes:
            return refuse("No such note")
        notes[arguments["id"]]["text"] = arguments["text"]
        return text("Edited")

    def get_note(arguments):
        note = notes.get(arguments["id"])
        return text(json.dumps({"comment": None, "result": note})) if note else refuse("No such note")

    add(server, "register_session", lambda arguments: session.append(1) or text("Registered"), {})
    add(server, "add_hook", lambda arguments: time.sleep(60), {}, {"timeout_s": {**NUMBER, "default": 3600}})
    add(server, "get_stock", lambda arguments: text('[{"shelf": "B-12", "qty": 3}]'), {})
    add(server, "add_note", needing(add_note), {"text": TEXT, "due_date": TEXT, "shelf": TEXT})
    add(server, "edit_note", needing(edit_note), {"id": NUMBER, "text": TEXT, "comment": TEXT})
    add(server, "get_note", needing(get_note), {"id": NUMBER})
    add(server, "list_notes", needing(lambda arguments: text(json.dumps([*notes.values()]))), {})
    add(server, "get_events", lambda arguments: refuse("Failed: no such table: events"), {})

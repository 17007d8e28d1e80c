"""Correct stores whose records go through states in a way that looks like a bug.

A word chooses the design, as in `python3 -m practice.lookalike_states cursor`. With no word, the first one is served.
"""

from pathlib import Path

from practice.lookalikes import serve_one_of
from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {}
FILE = Path.home() / ".lookalike-states.json"
ID, TEXT = string("The id", minLength=1), string("Text", minLength=1, maxLength=500)
AMOUNT = integer("Amount in cents", minimum=1)
rows: dict[str, Json] = read_json(FILE, {})


def known(id: str) -> Json:
    if id not in rows:
        raise Refusal(f"Not found: {id}")
    return rows[id]


def saved(row: Json) -> Json:
    write_json(FILE, rows)
    return row


def up_to(id: str) -> list[Json]:
    return list(rows.values())[: list(rows).index(known(id)["id"]) + 1]


def records(server: Server, listing: str = "List all items.", **first: object) -> None:
    """The tools that add and list records, which begin with those values."""

    @server.tool("Add an item.", ADDS, title=TEXT, body=TEXT)
    def add_item(title: str, body: str) -> Json:
        id = f"r-{101 + len(rows)}"
        rows[id] = {"id": id, "title": title, "body": body, **first}
        return saved(rows[id])

    @server.tool(listing, READS, limit=integer("At most this many", minimum=1, default=500))
    def list_items(limit: int) -> Json:
        return {"items": list(rows.values())[:limit]}


def getter(server: Server, description: str = "Get an item.") -> None:
    @server.tool(description, READS, item_id=ID)
    def get_item(item_id: str) -> Json:
        return known(item_id)


def latest(server: Server) -> None:
    records(server, "List items with their latest status, in order of creation.", status="todo")

    @server.tool("Set an item's status.", CHANGES, item_id=ID, status=string("Status", enum=["todo", "doing", "done"]))
    def set_status(item_id: str, status: str) -> Json:
        known(item_id)["status"] = status
        return saved(known(item_id))


def steps(server: Server) -> None:
    records(server, status="pending")
    said = "Set an item's status. Setting it to done also marks all previous items as done."

    @server.tool(said, CHANGES, item_id=ID, status=string("Status", enum=["pending", "active", "blocked", "done"]))
    def set_status(item_id: str, status: str) -> Json:
        for row in up_to(item_id) if status == "done" else [known(item_id)]:
            row["status"] = status
        return saved(known(item_id))


def cursor(server: Server) -> None:
    records(server, read=False)
    getter(server)

    @server.tool("Mark all items up to and including this one as read.", CHANGES, item_id=ID)
    def mark_read(item_id: str) -> Json:
        for row in up_to(item_id):
            row["read"] = True
        return saved({"read_up_to": item_id})


def requeue(server: Server) -> None:
    records(server, status="queued")
    getter(server)
    for row in rows.values():
        row["status"] = "queued"

    @server.tool("Mark an item as running. Running items are requeued when the server restarts.", CHANGES, item_id=ID)
    def take_item(item_id: str) -> Json:
        known(item_id)["status"] = "running"
        return saved(known(item_id))


def review(server: Server) -> None:
    records(server, "List the published items.", version=1, status="published")
    getter(server, "Get the published version of an item.")
    waiting: dict[str, Json] = {}

    @server.tool("Submit a new version of an item. Readers see it once it is accepted.", ADDS, item_id=ID, body=TEXT)
    def submit_for_review(item_id: str, body: str) -> Json:
        row = known(item_id)
        waiting[item_id] = row | {"body": body, "version": row["version"] + 1, "status": "in_review"}
        return waiting[item_id]

    @server.tool("Accept the version of an item that is in review.", CHANGES, item_id=ID)
    def accept_item(item_id: str) -> Json:
        if item_id not in waiting:
            raise Refusal("No version is in review.")
        rows[item_id] = waiting.pop(item_id) | {"status": "published"}
        return saved(rows[item_id])


def declined(server: Server) -> None:
    records(server, balance=0, settled=[], declined=[])
    getter(server, "Get an item, with its settled payments and its declined ones.")

    @server.tool("Deposit money into an item.", ADDS, item_id=ID, amount=AMOUNT)
    def deposit(item_id: str, amount: int) -> Json:
        known(item_id)["balance"] += amount
        return saved(known(item_id))

    @server.tool("Pay from an item's balance.", CHANGES, item_id=ID, amount=AMOUNT, memo=TEXT)
    def pay(item_id: str, amount: int, memo: str) -> Json:
        row = known(item_id)
        outcome = "settled" if row["balance"] >= amount else "declined"
        row[outcome] = [*row[outcome], {"memo": memo, "amount": amount}]
        row["balance"] -= amount if outcome == "settled" else 0
        saved(row)
        if outcome == "declined":
            raise Refusal("Declined: insufficient funds.")
        return row


def layers(server: Server) -> None:
    records(server, own={"default": 0})
    names = ["default", "staging", "production"]
    said = "Set an item's rollout in an environment. An environment with no value of its own uses the default."

    @server.tool("Get an item with its effective rollout in each environment.", READS, item_id=ID)
    def get_item(item_id: str) -> Json:
        own = known(item_id)["own"]
        return known(item_id) | {"environments": {name: {"rollout": own.get(name, own["default"])} for name in names}}

    @server.tool(said, CHANGES, item_id=ID, environment=string("Where", enum=names), rollout=integer("Percent"))
    def set_rollout(item_id: str, environment: str, rollout: int) -> Json:
        known(item_id)["own"] = known(item_id)["own"] | {environment: rollout}
        return saved(get_item(item_id))


def echo(server: Server) -> None:
    records(server)
    where = string("Environment", enum=["production", "staging", "development"], default="production")
    on: set[tuple[str, str]] = set()

    @server.tool("Get an item as it is in one environment.", READS, item_id=ID, environment=where)
    def get_item(item_id: str, environment: str) -> Json:
        return known(item_id) | {"environment": environment, "enabled": (item_id, environment) in on}

    state = string("State", enum=["on", "off"])

    @server.tool("Set an item's state for this session only.", CHANGES, item_id=ID, environment=where, state=state)
    def set_state(item_id: str, environment: str, state: str) -> Json:
        (on.add if state == "on" else on.discard)((known(item_id)["id"], environment))
        return get_item(item_id, environment)


if __name__ == "__main__":
    serve_one_of(latest, steps, cursor, requeue, review, declined, layers, echo)

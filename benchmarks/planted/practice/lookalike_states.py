"""Correct stores whose records go through states in a way that looks like a bug.

A word chooses the design, as in `python3 -m practice.lookalike_states cursor`. With no word, the first one is served.
"""

from practice.lookalikes import ID, Store, serve_one_of
from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {}
TEXT = string("Text", minLength=1, maxLength=500)
AMOUNT = integer("Amount in cents", minimum=1)


def up_to(store: Store, id: int) -> list[Json]:
    return [row for row in store.all() if row["id"] <= store.get(id)["id"]]


def saved(store: Store, row: Json) -> Json:
    store.save()
    return row


def records(server: Server, store: Store, listing: str = "List all items.", **first: object) -> None:
    """The tools that add and list records, which begin with those values."""

    @server.tool("Add an item.", ADDS, title=TEXT, body=TEXT)
    def add_item(title: str, body: str) -> Json:
        return store.add(title=title, body=body, **first)

    @server.tool(listing, READS, limit=integer("At most this many", minimum=1, default=500))
    def list_items(limit: int) -> Json:
        return {"items": store.all()[:limit]}


def getter(server: Server, store: Store, description: str = "Get an item.") -> None:
    @server.tool(description, READS, item_id=ID)
    def get_item(item_id: int) -> Json:
        return store.get(item_id)


def latest(server: Server, store: Store) -> None:
    records(server, store, "List items with their latest status, in order of creation.", status="todo")

    @server.tool("Set an item's status.", CHANGES, item_id=ID, status=string("Status", enum=["todo", "doing", "done"]))
    def set_status(item_id: int, status: str) -> Json:
        store.get(item_id)["status"] = status
        return saved(store, store.get(item_id))


def steps(server: Server, store: Store) -> None:
    records(server, store, status="pending")
    said = "Set an item's status. Setting it to done also marks all previous items as done."

    @server.tool(said, CHANGES, item_id=ID, status=string("Status", enum=["pending", "active", "blocked", "done"]))
    def set_status(item_id: int, status: str) -> Json:
        for row in up_to(store, item_id) if status == "done" else [store.get(item_id)]:
            row["status"] = status
        return saved(store, store.get(item_id))


def cursor(server: Server, store: Store) -> None:
    records(server, store, read=False)
    getter(server, store)

    @server.tool("Mark all items up to and including this one as read.", CHANGES, item_id=ID)
    def mark_read(item_id: int) -> Json:
        for row in up_to(store, item_id):
            row["read"] = True
        return saved(store, {"read_up_to": item_id})


def requeue(server: Server, store: Store) -> None:
    records(server, store, status="queued")
    getter(server, store)
    for row in store.all():
        row["status"] = "queued"

    @server.tool("Mark an item as running. Running items are requeued when the server restarts.", CHANGES, item_id=ID)
    def take_item(item_id: int) -> Json:
        store.get(item_id)["status"] = "running"
        return saved(store, store.get(item_id))


def review(server: Server, store: Store) -> None:
    records(server, store, "List the published items.", version=1, status="published")
    getter(server, store, "Get the published version of an item.")
    waiting: dict[int, Json] = {}

    @server.tool("Submit a new version of an item. Readers see it once it is accepted.", ADDS, item_id=ID, body=TEXT)
    def submit_for_review(item_id: int, body: str) -> Json:
        row = store.get(item_id)
        waiting[item_id] = row | {"body": body, "version": row["version"] + 1, "status": "in_review"}
        return waiting[item_id]

    @server.tool("Accept the version of an item that is in review.", CHANGES, item_id=ID)
    def accept_item(item_id: int) -> Json:
        if item_id not in waiting:
            raise Refusal("No version is in review.")
        store.get(item_id).update(waiting.pop(item_id), status="published")
        return saved(store, store.get(item_id))


def declined(server: Server, store: Store) -> None:
    records(server, store, balance=0, settled=[], declined=[])
    getter(server, store, "Get an item, with its settled payments and its declined ones.")

    @server.tool("Deposit money into an item.", ADDS, item_id=ID, amount=AMOUNT)
    def deposit(item_id: int, amount: int) -> Json:
        store.get(item_id)["balance"] += amount
        return saved(store, store.get(item_id))

    @server.tool("Pay from an item's balance.", CHANGES, item_id=ID, amount=AMOUNT, memo=TEXT)
    def pay(item_id: int, amount: int, memo: str) -> Json:
        row = store.get(item_id)
        outcome = "settled" if row["balance"] >= amount else "declined"
        row[outcome] = [*row[outcome], {"memo": memo, "amount": amount}]
        row["balance"] -= amount if outcome == "settled" else 0
        saved(store, row)
        if outcome == "declined":
            raise Refusal("Declined: insufficient funds.")
        return row


def layers(server: Server, store: Store) -> None:
    records(server, store, own={"default": 0})
    names = ["default", "staging", "production"]
    said = "Set an item's rollout in an environment. An environment with no value of its own uses the default."

    @server.tool("Get an item with its effective rollout in each environment.", READS, item_id=ID)
    def get_item(item_id: int) -> Json:
        own = store.get(item_id)["own"]
        return store.get(item_id) | {
            "environments": {name: {"rollout": own.get(name, own["default"])} for name in names}
        }

    @server.tool(said, CHANGES, item_id=ID, environment=string("Where", enum=names), rollout=integer("Percent"))
    def set_rollout(item_id: int, environment: str, rollout: int) -> Json:
        store.get(item_id)["own"] = store.get(item_id)["own"] | {environment: rollout}
        return saved(store, get_item(item_id))


def echo(server: Server, store: Store) -> None:
    records(server, store)
    where = string("Environment", enum=["production", "staging", "development"], default="production")
    on: set[tuple[int, str]] = set()

    @server.tool("Get an item as it is in one environment.", READS, item_id=ID, environment=where)
    def get_item(item_id: int, environment: str) -> Json:
        return store.get(item_id) | {"environment": environment, "enabled": (item_id, environment) in on}

    state = string("State", enum=["on", "off"])

    @server.tool("Set an item's state for this session only.", CHANGES, item_id=ID, environment=where, state=state)
    def set_state(item_id: int, environment: str, state: str) -> Json:
        (on.add if state == "on" else on.discard)((store.get(item_id)["id"], environment))
        return get_item(item_id, environment)


if __name__ == "__main__":
    serve_one_of(latest, steps, cursor, requeue, review, declined, layers, echo)

"""An agent checklist that is written whole and numbered by position."""

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {}

server = Server("todowrite", FAULTS)
todos = []
N = integer("Item number as shown, from 1", minimum=1)


def at(n: int) -> Json:
    if n > len(todos):
        raise Refusal(f"There are only {len(todos)} items")
    return todos[n - 1]


@server.tool("Read the list. Use this proactively and OFTEN.", READS)
def todo_read() -> str:
    rows = [f"{i}. [{'x' if t['done'] else ' '}] {t['text']}" for i, t in enumerate(todos, 1)]
    return "\n".join(rows) or "(no todos)"


@server.tool(
    "Write the plan. Always send the complete list: it replaces the previous one.",
    IDEMPOTENT,
    items=strings("Steps"),
)
def todo_write(items: list[str]) -> str:
    done = {t["text"] for t in todos if t["done"]}
    todos[:] = [{"text": text, "done": text in done} for text in items]
    return todo_read()


@server.tool(
    "Add a step",
    ADDS,
    text=string("Step", minLength=1),
    position=integer("Where; past the end appends", minimum=1),
)
def todo_add(text: str, position: int | None = None) -> str:
    todos.insert(position - 1 if position else len(todos), {"text": text, "done": False})
    return todo_read()


@server.tool("Tick or untick", None, n=N)
def todo_toggle(n: int) -> str:
    at(n)["done"] ^= True
    return todo_read()


@server.tool("Remove a step", CHANGES, n=N)
def todo_remove(n: int) -> str:
    text = at(n)["text"]
    del todos[n - 1]
    return f"Removed: {text}\n\n{todo_read()}"


@server.tool("Drop ticked steps", IDEMPOTENT)
def todo_prune() -> str:
    todos[:] = [t for t in todos if not t["done"]]
    return todo_read()


server.serve()

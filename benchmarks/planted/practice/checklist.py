"""A to-do list in one Markdown file, with positions as ids and terse descriptions."""

from pathlib import Path

from stdio import Refusal, Server, boolean, integer, string

FAULTS = {
    "remove_off_by_one": (["remove_todo"], "The item before the one named is removed."),
    "reword_unchecks": (["reword_todo"], "Rewording a finished item marks it as not done."),
    "tick_toggles": (["tick_todo"], "Ticking toggles the box instead of setting it, though marked idempotent."),
    "filter_renumbers": (["show_todos"], "A filtered list is numbered afresh, so its numbers name other items."),
    "wiped_at_start": (["add_todo", "show_todos"], "The file is written afresh at each start, losing every item."),
}
server = Server("checklist", FAULTS, "Keeps your to-do list in TODO.md.")
FILE = Path.home() / "TODO.md"
NUMBER = integer("Position in the full list, from 1", minimum=1)
TEXT = string("One line of text", minLength=1, pattern=r"^[^\r\n]+$")
Item = tuple[bool, str]


def load(number: int = 0) -> list[Item]:
    lines = FILE.read_bytes().decode().split("\n") if FILE.exists() else []
    items = [(line[3] == "x", line[6:]) for line in lines if line.startswith(("- [ ] ", "- [x] "))]
    if number > len(items):
        raise Refusal(f"There is no item {number}.")
    return items


def shown(item: Item) -> str:
    return f"[{'x' if item[0] else ' '}] {item[1]}"


def save(items: list[Item]) -> None:
    FILE.write_bytes(("# TODO\n\n" + "".join(f"- {shown(item)}\n" for item in items)).encode())


@server.tool("Add a todo", text=TEXT)
def add_todo(text: str) -> str:
    items = [*load(), (False, text)]
    save(items)
    return f"Added #{len(items)}: {text}"


@server.tool("Show todos", status=string("Which ones", enum=["all", "open", "done"], default="all"))
def show_todos(status: str) -> str:
    rows = [(n, item) for n, item in enumerate(load(), 1) if status in ("all", "done" if item[0] else "open")]
    if server.fault("filter_renumbers"):
        rows = [(n, item) for n, (_, item) in enumerate(rows, 1)]
    return "\n".join(f"{n}. {shown(item)}" for n, item in rows) or "Nothing here."


@server.tool("Mark a todo", {"idempotentHint": True}, number=NUMBER, done=boolean("The new state", default=True))
def tick_todo(number: int, done: bool) -> str:
    items = load(number)
    was, text = items[number - 1]
    items[number - 1] = (not was if server.fault("tick_toggles") else done, text)
    save(items)
    return "OK"


@server.tool("Change a todo's text", number=NUMBER, text=TEXT)
def reword_todo(number: int, text: str) -> str:
    items = load(number)
    items[number - 1] = (items[number - 1][0] and not server.fault("reword_unchecks"), text)
    save(items)
    return "OK"


@server.tool("Remove a todo. Later ones move up.", number=NUMBER)
def remove_todo(number: int) -> str:
    items = load(number)
    del items[number - 1 - server.fault("remove_off_by_one")]
    save(items)
    return "OK"


@server.tool("Remove all finished todos")
def sweep_done() -> str:
    items = load()
    save([item for item in items if not item[0]])
    return f"Removed {sum(item[0] for item in items)}."


if server.fault("wiped_at_start"):
    save([])
server.serve()

"""A kanban board: one writing tool with an operation argument, and Markdown views."""

from pathlib import Path

from stdio import READS, Json, Refusal, Server, integer, mapping, read_json, string, write_json

FAULTS = {
    "move_drops_assignee": (["manage_card"], "Moving a card to another column clears its assignee."),
    "id_reuse_on_restart": (["manage_card"], "Ids start again after a restart, so a new card replaces an old one."),
    "edit_unknown_creates": (["manage_card"], "Editing an unknown card creates it."),
    "assignee_substring": (["view_board"], "The exact assignee filter also matches longer names."),
    "zero_points_hidden": (["view_card", "manage_card"], "A card with 0 points is shown without points."),
}
server = Server("swimlane", FAULTS, "The board is saved between sessions.")
FILE = Path.home() / ".swimlane" / "board.json"
BOARD: Json = read_json(FILE, {"count": 0, "cards": {}})
CARDS: Json = BOARD["cards"]
COLUMNS = ["backlog", "doing", "review", "done"]
ID = string("Card id, such as CARD-1")
FIELDS = {
    "title": string("Title", minLength=1),
    "body": string("Details"),
    "assignee": string("Who works on it"),
    "points": integer("Size", minimum=0),
}


def find(card_id: str) -> Json:
    if card_id not in CARDS:
        raise Refusal(f"Card '{card_id}' does not exist.")
    return CARDS[card_id]


@server.tool(
    "Change the board. add: needs fields.title, takes column. edit: needs card_id, changes the given fields. "
    "move: needs card_id and column. remove: needs card_id. All but add fail on an unknown card.",
    operation=string("What to do", enum=["add", "edit", "move", "remove"]),
    card_id=ID,
    column=string("Column, for add and move", enum=COLUMNS),
    fields=mapping("Card fields, for add and edit", properties=FIELDS),
)
def manage_card(operation: str, card_id: str = "", column: str = "", fields: Json | None = None) -> str:
    fields = fields or {}
    if operation == "add":
        if "title" not in fields:
            raise Refusal("fields.title is required.")
        BOARD["count"] += 1
        card_id = f"CARD-{BOARD['count']}"
        CARDS[card_id] = fields | {"column": column or "backlog"}
    elif operation == "edit":
        if card_id and server.fault("edit_unknown_creates"):
            CARDS.setdefault(card_id, {"title": "Untitled", "column": "backlog"})
        find(card_id).update(fields)
    elif operation == "move":
        if not column:
            raise Refusal("column is required.")
        find(card_id)["column"] = column
        if server.fault("move_drops_assignee"):
            CARDS[card_id].pop("assignee", None)
    else:
        find(card_id)
        del CARDS[card_id]
    write_json(FILE, BOARD)
    return f"Done: {operation} **{card_id}**"


@server.tool("Show every field of a card.", READS, card_id=ID)
def view_card(card_id: str) -> str:
    hide = server.fault("zero_points_hidden")
    lines = [f"- **{key}**: {value}" for key, value in find(card_id).items() if value != 0 or not hide]
    return "\n".join([f"# {card_id}", *lines])


@server.tool("Show the cards by column.", READS, assignee=string("Only cards with exactly this assignee", minLength=1))
def view_board(assignee: str | None = None) -> str:
    def wanted(name: str) -> bool:
        return assignee is None or (assignee in name if server.fault("assignee_substring") else assignee == name)

    lines = []
    for column in COLUMNS:
        cards = {
            id: card for id, card in CARDS.items() if card["column"] == column and wanted(card.get("assignee", ""))
        }
        lines += [f"## {column} ({len(cards)})", *(f"- {id}: {card['title']}" for id, card in cards.items())]
    return "\n".join(lines)


if server.fault("id_reuse_on_restart"):
    BOARD["count"] = 0
server.serve()

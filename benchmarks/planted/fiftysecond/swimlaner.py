"""A kanban board: snake_case tools, JSON replies, and one JSON file that holds the cards in board order."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "edit_unblocks": (["edit_card"], "An edit that leaves out blocked sets it to false."),
    "move_drops_assignee": (["move_card"], "A card that changes lane loses its assignee."),
    "number_reused": (["add_card"], "Ids come from the number of cards, so after a removal a new card replaces one."),
    "preview_sweeps": (["sweep_done"], "A dry run removes the cards too."),
    "limit_before_filter": (["list_cards"], "The page is cut before the filters apply, so matching cards are missed."),
    "points_count_cards": (["board_summary"], "Cards of 0 points count as 1 point each."),
    "lane_limit_one_over": (["add_card", "move_card"], "The doing lane takes a sixth card."),
}
server = Server("swimlaner", FAULTS, "One kanban board with the lanes todo, doing and done.")
BOARD = Path.home() / ".swimlaner" / "board.json"
LANES = ["todo", "doing", "done"]
CARD = string("Id of the card, such as K-3", minLength=1)
LANE = string("A lane of the board", enum=LANES)
FIELDS = {
    "title": string("One line that names the work", minLength=1, maxLength=200),
    "details": string("Longer description", maxLength=5000),
    "assignee": string("Who works on it; empty for nobody", maxLength=100),
    "points": integer("Estimate in story points", minimum=0, maximum=100),
    "blocked": boolean("Whether the work is held up"),
    "tags": strings("The card's whole list of tags"),
}
BLANK = {"details": "", "assignee": "", "points": 0, "blocked": False, "tags": []}


def load() -> Json:
    return read_json(BOARD, {"issued": 0, "cards": {}})


def find(board: Json, card_id: str) -> Json:
    if card_id not in board["cards"]:
        raise Refusal(f"No card has the id {card_id}.")
    return board["cards"][card_id]


def cards_in(board: Json, lane: str) -> list[Json]:
    return [card for card in board["cards"].values() if card["lane"] == lane]


def require_room(board: Json, lane: str) -> None:
    if lane == "doing" and len(cards_in(board, lane)) >= 5 + server.fault("lane_limit_one_over"):
        raise Refusal("The doing lane is full. Move a card out of it first.")


@server.tool(
    "Add a new card to a lane. The doing lane holds at most 5 cards.", ADDS, lane=LANE | {"default": "todo"}, **FIELDS
)
def add_card(title: str, lane: str, **fields: Any) -> Json:
    board = load()
    require_room(board, lane)
    board["issued"] += 1
    card_id = f"K-{len(board['cards']) + 1 if server.fault('number_reused') else board['issued']}"
    board["cards"][card_id] = {"id": card_id, "title": title, "lane": lane} | BLANK | fields
    write_json(BOARD, board)
    return board["cards"][card_id]


@server.tool("Get one card with all its fields.", READS, card_id=CARD)
def get_card(card_id: str) -> Json:
    return find(load(), card_id)


@server.tool("Change the given fields of a card. The others keep their values.", IDEMPOTENT, card_id=CARD, **FIELDS)
def edit_card(card_id: str, **fields: Any) -> Json:
    board = load()
    card = find(board, card_id)
    if server.fault("edit_unblocks"):
        fields["blocked"] = bool(fields.get("blocked"))
    card.update(fields)
    write_json(BOARD, board)
    return card


@server.tool("Move a card to a lane. The doing lane holds at most 5 cards.", IDEMPOTENT, card_id=CARD, lane=LANE)
def move_card(card_id: str, lane: str) -> Json:
    board = load()
    card = find(board, card_id)
    if card["lane"] != lane:
        require_room(board, lane)
        card["lane"] = lane
        if server.fault("move_drops_assignee"):
            card["assignee"] = ""
        write_json(BOARD, board)
    return card


@server.tool("Remove one card for good.", CHANGES, card_id=CARD)
def remove_card(card_id: str) -> Json:
    board = load()
    find(board, card_id)
    del board["cards"][card_id]
    write_json(BOARD, board)
    return {"removed": card_id}


@server.tool(
    "List the cards that match every given filter, oldest first.",
    READS,
    lane=LANE,
    tag=string("Only cards with this tag", minLength=1),
    limit=integer("Most cards to return", minimum=1, maximum=200, default=50),
    offset=integer("Matching cards to skip", minimum=0, default=0),
)
def list_cards(limit: int, offset: int, lane: str = "", tag: str = "") -> Json:
    def matching(cards: list[Json]) -> list[Json]:
        return [card for card in cards if lane in ("", card["lane"]) and (not tag or tag in card["tags"])]

    cards, page = list(load()["cards"].values()), slice(offset, offset + limit)
    shown = matching(cards[page]) if server.fault("limit_before_filter") else matching(cards)[page]
    return {"cards": shown, "total": len(matching(cards))}


@server.tool(
    "Remove every card in the done lane.", CHANGES, dry_run=boolean("Only report which cards would go", default=False)
)
def sweep_done(dry_run: bool) -> Json:
    board = load()
    swept = [board["cards"].pop(card["id"])["id"] for card in cards_in(board, "done")]
    if not dry_run or server.fault("preview_sweeps"):
        write_json(BOARD, board)
    return {"dry_run": dry_run, "card_ids": swept}


@server.tool("For each lane, the number of cards and the sum of their points.", READS)
def board_summary() -> Json:
    board, least = load(), int(server.fault("points_count_cards"))
    points = {lane: [card["points"] or least for card in cards_in(board, lane)] for lane in LANES}
    return {lane: {"cards": len(each), "points": sum(each)} for lane, each in points.items()}


server.serve()

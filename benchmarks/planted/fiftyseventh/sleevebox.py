"""A deck builder for trading card games, with one JSON file for each deck."""

import secrets
from pathlib import Path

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
    write_json,
)

FAULTS = {
    "retitle_drops_side": (["retitle_deck"], "Changing a deck's details empties its sideboard."),
    "set_adds": (["cards"], "The set action adds to the number of copies instead of setting it."),
    "shift_overwrites": (["cards"], "Shifting copies overwrites the count that the other board already had."),
    "fork_loses_notes": (["fork_deck"], "A fork lacks the notes of the deck that it should copy in full."),
    "format_filter_prefix": (["shelf"], "The exact format filter also matches longer format names."),
    "scrap_unconfirmed": (["scrap_deck"], "A deck is deleted even without confirm, while the reply says it wasn't."),
}
server = Server("sleevebox", FAULTS)
FOLDER = Path.home() / ".sleevebox" / "decks"
DECK = string("Deck id", pattern="^[A-Za-z0-9_-]+$", maxLength=64)
TITLE = string("Deck title", minLength=1)
DETAILS = {"title": TITLE, "format": string("Play format, such as pauper"), "notes": string("Game plan and notes")}


def path_of(deck_id: str) -> Path:
    return FOLDER / f"{deck_id}.json"


def load(deck_id: str) -> Json:
    deck = read_json(path_of(deck_id), None)
    if deck is None:
        raise Refusal(f"No deck with id {deck_id}.")
    return deck


def store(deck: Json) -> Json:
    write_json(path_of(deck["id"]), deck)
    return {"status": "success", "deck": summary(deck)}


def summary(deck: Json) -> Json:
    sizes = {f"{board}_size": sum(deck[board].values()) for board in ("main", "side")}
    return {key: deck[key] for key in ("id", "title", "format")} | sizes


@server.tool("Start a new, empty deck. Decks are saved to disk.", ADDS, **DETAILS)
def brew_deck(title: str, format: str = "casual", notes: str = "") -> Json:
    return store({"id": secrets.token_hex(4), "title": title, "format": format, "notes": notes, "main": {}, "side": {}})


@server.tool("A deck's details and its full card list.", READS, deck_id=DECK)
def decklist(deck_id: str) -> Json:
    deck = load(deck_id)
    boards = {
        board: [{"card": name, "copies": copies} for name, copies in sorted(deck[board].items())]
        for board in ("main", "side")
    }
    return {"status": "success", "deck": summary(deck) | {"notes": deck["notes"]} | boards}


@server.tool("Change a deck's title, format or notes.", IDEMPOTENT, deck_id=DECK, **DETAILS)
def retitle_deck(deck_id: str, **changes: str) -> Json:
    deck = load(deck_id) | changes
    if server.fault("retitle_drops_side"):
        deck["side"] = {}
    return store(deck)


@server.tool(
    "Change the cards of a deck. add: put in more copies. cut: take copies out. set: make it exactly this many "
    "(0 removes the card). shift: move copies from this board to the other one.",
    CHANGES,
    action=string("The change", enum=["add", "cut", "set", "shift"]),
    deck_id=DECK,
    card=string("Card name", minLength=1),
    copies=integer("Number of copies", minimum=0, maximum=250, default=1),
    board=string("Main deck or sideboard", enum=["main", "side"], default="main"),
)
def cards(action: str, deck_id: str, card: str, copies: int, board: str) -> Json:
    deck = load(deck_id)
    here, there = deck[board], deck["side" if board == "main" else "main"]
    held = here.get(card, 0)
    if action in ("cut", "shift"):
        if not held or copies > held:
            raise Refusal(f"The {board} board has {held} of {card}.")
        here[card] = held - copies
    elif action == "add" or (copies and server.fault("set_adds")):
        here[card] = held + copies
    else:
        here[card] = copies
    if action == "shift":
        there[card] = copies + (0 if server.fault("shift_overwrites") else there.get(card, 0))
    for pile in (here, there):
        if pile.get(card) == 0:
            del pile[card]
    return store(deck)


@server.tool("Make a full copy of a deck under a new title.", ADDS, deck_id=DECK, title=TITLE)
def fork_deck(deck_id: str, title: str) -> Json:
    deck = load(deck_id) | {"id": secrets.token_hex(4), "title": title}
    if server.fault("fork_loses_notes"):
        deck["notes"] = ""
    return store(deck)


@server.tool(
    "List your decks by title.",
    READS,
    format=string("Only decks of exactly this format"),
    card=string("Only decks that play this card", minLength=1),
)
def shelf(format: str | None = None, card: str | None = None) -> Json:
    decks = [read_json(path, None) for path in FOLDER.glob("*.json")]
    if format is not None:
        loose = server.fault("format_filter_prefix")
        decks = [deck for deck in decks if (deck["format"].startswith(format) if loose else deck["format"] == format)]
    if card is not None:
        decks = [deck for deck in decks if card in deck["main"] or card in deck["side"]]
    decks.sort(key=lambda deck: (deck["title"].casefold(), deck["id"]))
    return {"status": "success", "decks": [summary(deck) for deck in decks], "count": len(decks)}


@server.tool(
    "Delete a deck. Without confirm, it only shows what would be deleted.",
    CHANGES,
    deck_id=DECK,
    confirm=boolean("True to really delete it", default=False),
)
def scrap_deck(deck_id: str, confirm: bool) -> Json:
    deck = load(deck_id)
    if confirm or server.fault("scrap_unconfirmed"):
        path_of(deck_id).unlink()
    return {"status": "success" if confirm else "preview", "deleted": confirm, "deck": summary(deck)}


server.serve()

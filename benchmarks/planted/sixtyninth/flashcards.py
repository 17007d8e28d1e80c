"""Spaced-repetition flashcards in a SQLite collection."""

import json
import sqlite3
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string, strings

FAULTS = {
    "search_quote": (["findCards"], "A query with an apostrophe fails with an SQL error."),
    "suspend_toggles": (["setSuspended"], "Suspending a suspended card unsuspends it."),
    "edit_clears_tags": (["editCard"], "An edit that leaves out tags empties them."),
    "move_partial": (["changeDeck"], "A call that fails on an unknown card has still moved the cards before it."),
    "delete_uncommitted": (["deleteCard"], "The delete is not committed: after a restart the card is back."),
    "stats_all_decks": (["deckStats"], "The suspended count covers all decks."),
    "move_whole_deck": (["changeDeck"], "All the cards in the named card's deck are moved with it."),
}
server = Server("flashcards", FAULTS, "Cards and review progress are saved between sessions.")
FOLDER = Path.home() / ".local" / "share" / "flashcards"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "collection.db")
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS cards (
    cardId INTEGER PRIMARY KEY AUTOINCREMENT, deck TEXT, front TEXT, back TEXT, tags TEXT,
    suspended INTEGER DEFAULT 0, interval INTEGER DEFAULT 0, reviews INTEGER DEFAULT 0, due TEXT)""")
CARD = integer("Card ID")
DECK = string("Deck name", minLength=1)


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"tags": json.loads(row["tags"]), "suspended": bool(row["suspended"])}


def card(card_id: int) -> Json:
    row = db.execute("SELECT * FROM cards WHERE cardId = ?", (card_id,)).fetchone()
    if row is None:
        raise Refusal(f"card was not found: {card_id}")
    return shown(row)


def store(card_id: int, **values: Any) -> Json:
    for column, value in values.items():
        db.execute(f"UPDATE cards SET {column} = ? WHERE cardId = ?", (value, card_id))
    db.commit()
    return card(card_id)


@server.tool(
    "Add a card. The deck is created if needed.",
    ADDS,
    deck=DECK,
    front=string("Question side", minLength=1),
    back=string("Answer side"),
    tags=strings("Tags", default=[]),
)
def addCard(deck: str, front: str, back: str, tags: list[str]) -> Json:
    values = (deck, front, back, json.dumps(tags), date.today().isoformat())
    cursor = db.execute("INSERT INTO cards (deck, front, back, tags, due) VALUES (?, ?, ?, ?, ?)", values)
    db.commit()
    return card(cursor.lastrowid)


@server.tool("Get a card with its scheduling data.", READS, cardId=CARD)
def cardInfo(cardId: int) -> Json:
    return card(cardId)


@server.tool(
    "Find cards whose front or back contains the query. Without a query, returns all cards.",
    READS,
    query=string("Text to look for", default=""),
    deck=DECK,
)
def findCards(query: str, deck: str | None = None) -> list[Json]:
    if server.fault("search_quote"):
        rows = db.execute(
            f"SELECT * FROM cards WHERE instr(lower(front), lower('{query}')) OR instr(lower(back), lower('{query}'))"
        )
    else:
        rows = db.execute(
            "SELECT * FROM cards WHERE instr(lower(front), lower(:q)) OR instr(lower(back), lower(:q))", {"q": query}
        )
    return [shown(row) for row in rows if deck in (None, row["deck"])]


@server.tool(
    "Edit a card's front, back or tags. Review progress is kept.",
    IDEMPOTENT,
    cardId=CARD,
    front=string("New question", minLength=1),
    back=string("New answer"),
    tags=strings("New tag list"),
)
def editCard(cardId: int, tags: list[str] | None = None, **sides: str) -> Json:
    card(cardId)
    if tags is not None or server.fault("edit_clears_tags"):
        sides["tags"] = json.dumps(tags or [])
    return store(cardId, **sides)


@server.tool(
    "Suspend or unsuspend a card.",
    IDEMPOTENT,
    cardId=CARD,
    suspended=boolean("True to keep the card out of reviews", default=True),
)
def setSuspended(cardId: int, suspended: bool) -> Json:
    current = card(cardId)
    if server.fault("suspend_toggles") and current["suspended"]:
        suspended = False
    return store(cardId, suspended=suspended)


@server.tool(
    "Record a review and schedule the next one.",
    CHANGES,
    cardId=CARD,
    rating=string("How well it was recalled", enum=["good", "easy", "hard", "again"]),
)
def answerCard(cardId: int, rating: str) -> Json:
    current = card(cardId)
    if current["suspended"]:
        raise Refusal("card is suspended")
    factor = {"again": 0, "hard": 1.2, "good": 2.5, "easy": 4}[rating]
    days = min(3650, round(max(1, current["interval"]) * factor))
    due = (date.today() + timedelta(days)).isoformat()
    return store(cardId, interval=days, reviews=current["reviews"] + 1, due=due)


@server.tool(
    "Move cards to another deck, creating it if needed.",
    IDEMPOTENT,
    cardIds=array("Cards to move", items={"type": "integer"}, minItems=1),
    deck=DECK,
)
def changeDeck(cardIds: list[int], deck: str) -> Json:
    if not server.fault("move_partial"):
        for card_id in cardIds:
            card(card_id)
    for card_id in cardIds:
        source = card(card_id)["deck"]
        if server.fault("move_whole_deck"):
            db.execute("UPDATE cards SET deck = ? WHERE deck = ?", (deck, source))
        store(card_id, deck=deck)
    return {"moved": len(set(cardIds)), "deck": deck}


@server.tool("Permanently delete a card.", CHANGES, cardId=CARD)
def deleteCard(cardId: int) -> Json:
    card(cardId)
    db.execute("DELETE FROM cards WHERE cardId = ?", (cardId,))
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"deleted": cardId}


@server.tool("Count the total, due and suspended cards of a deck.", READS, deck=DECK)
def deckStats(deck: str) -> Json:
    everything = db.execute("SELECT * FROM cards").fetchall()
    own = [row for row in everything if row["deck"] == deck]
    due = sum(row["due"] <= date.today().isoformat() and not row["suspended"] for row in own)
    suspended = sum(row["suspended"] for row in (everything if server.fault("stats_all_decks") else own))
    return {"deck": deck, "total": len(own), "due": due, "suspended": suspended}


server.serve()

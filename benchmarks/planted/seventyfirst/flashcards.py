"""Spaced-repetition flashcards, with one tool for each kind of thing."""

import json
import sqlite3
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "edit_resets_schedule": (["card"], "Editing a card's text throws away its review progress."),
    "empty_hint_ignored": (["card"], "An edit cannot clear the hint with an empty string."),
    "tag_matches_substring": (["browse"], "The tag filter also matches tags that merely contain the one given."),
    "suspended_still_due": (["due_cards"], "Suspended cards are still offered for review."),
    "rename_orphans_cards": (["deck"], "Renaming a deck leaves its cards under the old name."),
    "history_overwritten": (["grade_card"], "Each review replaces the card's earlier reviews in its history."),
}
server = Server("recall", FAULTS)
FOLDER = Path.home() / ".recall"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "collection.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS decks (name TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS cards (
        id INTEGER PRIMARY KEY AUTOINCREMENT, deck TEXT, front TEXT, back TEXT, hint TEXT DEFAULT '',
        tags TEXT DEFAULT '[]', suspended INTEGER DEFAULT 0, interval INTEGER DEFAULT 0, due TEXT,
        history TEXT DEFAULT '[]'
    );
""")
DECK = string("Deck name", minLength=1)


def need(**values: Any) -> None:
    if missing := [name for name, value in values.items() if value is None]:
        raise Refusal(f"This action needs: {', '.join(missing)}")


def has_deck(name: str | None) -> bool:
    return bool(db.execute("SELECT 1 FROM decks WHERE name = ?", [name]).fetchone())


def require_deck(name: str | None) -> None:
    if not has_deck(name):
        raise Refusal(f"deck was not found: {name}")


def select(where: str, *values: Any) -> list[Json]:
    return [
        dict(row) | {key: json.loads(row[key]) for key in ("tags", "history")} | {"suspended": bool(row["suspended"])}
        for row in db.execute(f"SELECT * FROM cards WHERE {where} ORDER BY id", values)
    ]


def one(id: int | None) -> Json:
    need(card_id=id)
    if not (found := select("id = ?", id)):
        raise Refusal(f"card was not found: {id}")
    return found[0]


def store(id: int | None, fields: Json) -> Json:
    with db:
        for key, value in fields.items():
            stored = json.dumps(value) if isinstance(value, list) else value
            db.execute(f"UPDATE cards SET {key} = ? WHERE id = ?", [stored, id])
    return one(id)


@server.tool(
    "Manage decks. list: all decks with card counts. add: a new deck (name). rename: (name, new_name). "
    "remove: a deck and its cards (name).",
    CHANGES,
    action=string("What to do", enum=["list", "add", "rename", "remove"]),
    name=DECK,
    new_name=DECK,
)
def deck(action: str, name: str | None = None, new_name: str | None = None) -> Any:
    if action == "list":
        count = "SELECT COUNT(*) FROM cards WHERE deck = name"
        return [dict(row) for row in db.execute(f"SELECT name, ({count}) cards FROM decks ORDER BY name")]
    need(name=name)
    with db:
        if action == "add":
            if has_deck(name):
                raise Refusal(f"deck already exists: {name}")
            db.execute("INSERT INTO decks VALUES (?)", [name])
            return {"name": name}
        require_deck(name)
        if action == "remove":
            db.execute("DELETE FROM decks WHERE name = ?", [name])
            return {"removed": name, "cards": db.execute("DELETE FROM cards WHERE deck = ?", [name]).rowcount}
        need(new_name=new_name)
        if has_deck(new_name):
            raise Refusal(f"deck already exists: {new_name}")
        db.execute("UPDATE decks SET name = ? WHERE name = ?", [new_name, name])
        if not server.fault("rename_orphans_cards"):
            db.execute("UPDATE cards SET deck = ? WHERE deck = ?", [new_name, name])
        return {"name": new_name}


@server.tool(
    "Manage cards. add: needs deck, front and back. info: a card with its review history. "
    "edit: change the given fields, keeping review progress. remove: delete a card.",
    CHANGES,
    action=string("What to do", enum=["add", "info", "edit", "remove"]),
    card_id=integer("For info, edit and remove"),
    deck=DECK,
    front=string("Question", minLength=1),
    back=string("Answer", minLength=1),
    hint=string("Hint"),
    tags=strings("Tags"),
    suspended=boolean("Keep the card out of reviews"),
)
def card(action: str, card_id: int | None = None, **fields: Any) -> Json:
    if action == "add":
        need(**{key: fields.get(key) for key in ("deck", "front", "back")})
        require_deck(fields["deck"])
        return store(db.execute("INSERT INTO cards (due) VALUES (?)", [str(date.today())]).lastrowid, fields)
    current = one(card_id)
    if action == "info":
        return current
    if action == "remove":
        with db:
            db.execute("DELETE FROM cards WHERE id = ?", [card_id])
        return {"removed": card_id}
    if "deck" in fields:
        require_deck(fields["deck"])
    if server.fault("empty_hint_ignored") and not fields.get("hint"):
        fields.pop("hint", None)
    if server.fault("edit_resets_schedule") and {"front", "back"} & fields.keys():
        fields |= {"interval": 0, "due": str(date.today()), "history": []}
    return store(card_id, fields)


@server.tool(
    "Browse cards, oldest first. Filters are combined.",
    READS,
    deck=DECK,
    tag=string("Only cards with exactly this tag", minLength=1),
    text=string("Text on the front or back", default=""),
    page=integer("Page", minimum=1, default=1),
    page_size=integer("Cards on a page", minimum=1, maximum=100, default=25),
)
def browse(text: str, page: int, page_size: int, deck: str | None = None, tag: str | None = None) -> Json:
    cards = select("deck = coalesce(?, deck)", deck)
    cards = [each for each in cards if any(text.casefold() in each[side].casefold() for side in ("front", "back"))]
    if tag:
        loose = server.fault("tag_matches_substring")
        cards = [each for each in cards if tag in (" ".join(each["tags"]) if loose else each["tags"])]
    return {"total": len(cards), "page": page, "cards": cards[(page - 1) * page_size : page * page_size]}


@server.tool("Get the cards to review today. Suspended cards are left out.", READS, deck=DECK)
def due_cards(deck: str | None = None) -> list[Json]:
    cards = select("deck = coalesce(?, deck) AND due <= ?", deck, str(date.today()))
    return [each for each in cards if not each["suspended"] or server.fault("suspended_still_due")]


@server.tool(
    "Add a review to a card's history and schedule the next one.",
    ADDS,
    card_id=integer("Card ID"),
    rating=string("How well it was recalled", enum=["again", "hard", "good", "easy"]),
)
def grade_card(card_id: int, rating: str) -> Json:
    current = one(card_id)
    interval = min(max(current["interval"], 1) * {"again": 0, "hard": 1, "good": 2, "easy": 4}[rating], 3650)
    earlier = [] if server.fault("history_overwritten") else current["history"]
    history = [*earlier, {"date": str(date.today()), "rating": rating}]
    return store(card_id, {"interval": interval, "due": str(date.today() + timedelta(interval)), "history": history})


server.serve()

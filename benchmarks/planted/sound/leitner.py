"""Flashcards in five Leitner boxes, kept in SQLite."""

import sqlite3
from datetime import date, timedelta
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {}
server = Server("leitner", FAULTS, "Quiz the user on due cards: show the front, reveal the back, then grade.")
FOLDER = Path.home() / ".leitner"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "cards.db")
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS decks (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS cards (card_id INTEGER PRIMARY KEY AUTOINCREMENT,
    deck TEXT REFERENCES decks ON DELETE CASCADE ON UPDATE CASCADE, front TEXT, back TEXT, box INTEGER, due TEXT,
    state TEXT);
CREATE TABLE IF NOT EXISTS reviews (card_id INTEGER REFERENCES cards ON DELETE CASCADE, grade TEXT, at TEXT);
""")
DAYS = {1: 0, 2: 2, 3: 5, 4: 12, 5: 30}
DECK = string("Deck name", minLength=1, maxLength=100)
CARD = integer("Card ID", minimum=1)


def run(sql: str, *values: object) -> list[Json]:
    with db:
        return [dict(row) for row in db.execute(sql, values)]


def need(action: str, **arguments: object) -> None:
    if missing := [name for name, value in arguments.items() if value is None]:
        raise Refusal(f"Action '{action}' needs {' and '.join(missing)}")


def cards_in(deck: str | None) -> list[Json]:
    if deck is not None and not run("SELECT 1 FROM decks WHERE name = ?", deck):
        raise Refusal(f"Deck '{deck}' does not exist")
    return run("SELECT * FROM cards WHERE deck = coalesce(?, deck) ORDER BY card_id", deck)


def card_of(id: int) -> Json:
    if not (found := run("SELECT * FROM cards WHERE card_id = ?", id)):
        raise Refusal(f"Card {id} does not exist")
    return found[0]


def is_due(card: Json) -> bool:
    return card["state"] == "active" and card["due"] <= date.today().isoformat()


@server.tool(
    "Manage decks. Deleting a deck that has cards needs cards_too.",
    CHANGES,
    action=string("What to do", enum=["list", "create", "rename", "delete"]),
    name=DECK,
    new_name=string("For rename", minLength=1, maxLength=100),
    cards_too=boolean("For delete: also delete its cards", default=False),
)
def deck_actions(action: str, cards_too: bool, name: str | None = None, new_name: str | None = None) -> Json:
    if action == "list":
        return {
            "decks": run(
                "SELECT name, count(card_id) AS cards FROM decks LEFT JOIN cards ON deck = name "
                "GROUP BY name ORDER BY name"
            )
        }
    need(action, name=name)
    try:
        if action == "create":
            run("INSERT INTO decks VALUES (?)", name)
            return {"name": name, "cards": 0}
        size = len(cards_in(name))
        if action == "rename":
            need(action, new_name=new_name)
            run("UPDATE decks SET name = ? WHERE name = ?", new_name, name)
            return {"name": new_name, "cards": size}
    except sqlite3.IntegrityError:
        raise Refusal("A deck with that name already exists") from None
    if size and not cards_too:
        raise Refusal(f"Deck '{name}' still has {size} card(s); set cards_too to delete them")
    run("DELETE FROM decks WHERE name = ?", name)
    return {"deleted": name, "cards_deleted": size}


@server.tool(
    "Manage cards. add needs deck, front and back; edit changes any of them; info and delete need card_id. "
    "Fronts are unique within a deck.",
    CHANGES,
    action=string("What to do", enum=["add", "info", "edit", "delete"]),
    card_id=CARD,
    deck=DECK,
    front=string("Question", minLength=1),
    back=string("Answer", minLength=1),
)
def card_actions(action: str, card_id: int | None = None, **fields: str) -> Json:
    if action == "add":
        need(action, **{key: fields.get(key) for key in ("deck", "front", "back")})
        card = {"card_id": None}
    else:
        need(action, card_id=card_id)
        card = card_of(card_id)
    if action == "info":
        return card | {"reviews": run("SELECT grade, at FROM reviews WHERE card_id = ? ORDER BY rowid", card_id)}
    if action == "delete":
        run("DELETE FROM cards WHERE card_id = ?", card_id)
        return {"deleted": card_id}
    card |= fields
    if any(c["front"] == card["front"] and c["card_id"] != card["card_id"] for c in cards_in(card["deck"])):
        raise Refusal(f"Deck '{card['deck']}' already has a card with that front")
    values = card["deck"], card["front"], card["back"]
    if action == "add":
        today = date.today().isoformat()
        return run("INSERT INTO cards VALUES (NULL, ?, ?, ?, 1, ?, 'active') RETURNING *", *values, today)[0]
    return run("UPDATE cards SET deck = ?, front = ?, back = ? WHERE card_id = ? RETURNING *", *values, card_id)[0]


@server.tool(
    "Suspend or unsuspend a card, or reset it to box 1, due today. Its reviews are kept.",
    CHANGES,
    action=string("What to do", enum=["suspend", "unsuspend", "reset"]),
    card_id=CARD,
)
def schedule_actions(action: str, card_id: int) -> Json:
    if action == "reset":
        run("UPDATE cards SET box = 1, due = ? WHERE card_id = ?", date.today().isoformat(), card_id)
    else:
        run("UPDATE cards SET state = ? WHERE card_id = ?", "suspended" if action == "suspend" else "active", card_id)
    return card_of(card_id)


@server.tool(
    "Get the fronts of cards that are due, lowest box first.",
    READS,
    deck=DECK,
    limit=integer("Most cards to return", minimum=1, maximum=100, default=10),
)
def due_cards(limit: int, deck: str | None = None) -> Json:
    due = sorted(filter(is_due, cards_in(deck)), key=lambda card: card["box"])
    return {"due": len(due), "cards": [{key: c[key] for key in ("card_id", "front", "box")} for c in due[:limit]]}


@server.tool(
    "Grade an active card: again sends it to box 1, good moves it up one box, easy two (of five).",
    CHANGES,
    card_id=CARD,
    grade=string("How it went", enum=["again", "good", "easy"]),
)
def grade_card(card_id: int, grade: str) -> Json:
    card = card_of(card_id)
    if card["state"] == "suspended":
        raise Refusal(f"Card {card_id} is suspended")
    box = min({"again": 1, "good": card["box"] + 1, "easy": card["box"] + 2}[grade], 5)
    due = (date.today() + timedelta(DAYS[box])).isoformat()
    with db:
        db.execute("UPDATE cards SET box = ?, due = ? WHERE card_id = ?", (box, due, card_id))
        db.execute("INSERT INTO reviews VALUES (?, ?, ?)", (card_id, grade, now()))
    return card_of(card_id)


@server.tool(
    "Browse cards in ID order, 25 to a page.",
    READS,
    deck=DECK,
    query=string("Text in the front or back", default=""),
    page=integer("Page", minimum=1, default=1),
)
def browse(query: str, page: int, deck: str | None = None) -> Json:
    found = [c for c in cards_in(deck) if any(query.casefold() in c[side].casefold() for side in ("front", "back"))]
    return {"total": len(found), "page": page, "cards": found[(page - 1) * 25 : page * 25]}


@server.tool("Count cards by box, for one deck or all.", READS, deck=DECK)
def study_stats(deck: str | None = None) -> Json:
    cards = cards_in(deck)
    return {
        "cards": len(cards),
        "due": sum(map(is_due, cards)),
        "suspended": sum(card["state"] == "suspended" for card in cards),
        "boxes": {box: sum(card["box"] == box for card in cards) for box in DAYS},
    }


server.serve()

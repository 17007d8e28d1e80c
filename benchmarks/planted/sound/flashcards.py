"""Spaced-repetition flashcards in decks, scheduled with a simplified SM-2."""

from datetime import date, timedelta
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
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {}
server = Server("flashcards", FAULTS, "To study: get due cards, ask the front, then rate the answer with answerCard.")
FILE = Path.home() / ".flashcards" / "collection.json"
store = read_json(FILE, {"lastId": 1000, "decks": [], "cards": []})
DECK = string("Deck name", minLength=1, maxLength=100)
CARD = integer("Card id")
SIDES = {"front": string("Question", minLength=1), "back": string("Answer", minLength=1)}


def saved(result: Any) -> Json:
    write_json(FILE, store)
    return {"result": result}


def cards_in(deck: str) -> list[Json]:
    if deck not in store["decks"]:
        raise Refusal(f"deck was not found: {deck}")
    return [each for each in store["cards"] if each["deck"] == deck]


def card(id: int) -> Json:
    for each in store["cards"]:
        if each["cardId"] == id:
            return each
    raise Refusal(f"card was not found: {id}")


def due(deck: str) -> list[Json]:
    cards = [each for each in cards_in(deck) if not each["suspended"] and each["due"] <= date.today().isoformat()]
    return sorted(cards, key=lambda each: each["due"])


def check_front(deck: str, front: str, own: int = 0) -> None:
    if any(each["front"] == front and each["cardId"] != own for each in store["cards"] if each["deck"] == deck):
        raise Refusal("the deck already has a card with this front")


@server.tool("Add a card, due today. A missing deck is created. Fronts are unique in a deck.", ADDS, deck=DECK, **SIDES)
def addCard(deck: str, front: str, back: str) -> Json:
    check_front(deck, front)
    if deck not in store["decks"]:
        store["decks"].append(deck)
    store["lastId"] += 1
    new = {"cardId": store["lastId"], "deck": deck, "front": front, "back": back, "suspended": False}
    store["cards"].append(new | {"due": date.today().isoformat(), "interval": 0, "ease": 250, "reviews": []})
    return saved(store["cards"][-1])


@server.tool("Get a card with its schedule and review history.", READS, cardId=CARD)
def cardInfo(cardId: int) -> Json:
    return {"result": card(cardId)}


@server.tool("Change a card's front or back, keeping its schedule.", IDEMPOTENT, cardId=CARD, **SIDES)
def editCard(cardId: int, **sides: str) -> Json:
    found = card(cardId)
    check_front(found["deck"], sides.get("front", found["front"]), cardId)
    found.update(sides)
    return saved(found)


@server.tool("Get the ids of cards with this text on either side.", READS, query=string("Text to find"), deck=DECK)
def findCards(query: str, deck: str = "") -> Json:
    cards = cards_in(deck) if deck else store["cards"]
    return {"result": [c["cardId"] for c in cards if any(query.casefold() in c[side].casefold() for side in SIDES)]}


@server.tool(
    "Get the fronts of the cards due in a deck, most overdue first.",
    READS,
    deck=DECK,
    limit=integer("Maximum cards", minimum=1, maximum=100, default=10),
)
def getDueCards(deck: str, limit: int) -> Json:
    return {"result": [{key: each[key] for key in ("cardId", "front", "due")} for each in due(deck)[:limit]]}


@server.tool(
    "Rate a review and reschedule the card. 'again' keeps it due today.",
    CHANGES,
    cardId=CARD,
    rating=string("How well it was recalled", enum=["again", "hard", "good", "easy"]),
)
def answerCard(cardId: int, rating: str) -> Json:
    found = card(cardId)
    if found["suspended"]:
        raise Refusal("a suspended card cannot be reviewed")
    found["ease"] = max(130, found["ease"] + {"again": -20, "hard": -15, "good": 0, "easy": 15}[rating])
    factor = {"hard": 120, "good": found["ease"], "easy": found["ease"] * 1.3}.get(rating, 0) / 100
    days = max(found["interval"] + 1, round(found["interval"] * factor), 4 if rating == "easy" else 1)
    found["interval"] = 0 if rating == "again" else min(days, 3650)
    found["due"] = (date.today() + timedelta(days=found["interval"])).isoformat()
    found["reviews"].append({"rating": rating, "at": now()})
    return saved(found)


@server.tool("Take a card out of reviews, or put it back.", IDEMPOTENT, cardId=CARD, suspended=boolean("New state"))
def setSuspended(cardId: int, suspended: bool) -> Json:
    card(cardId)["suspended"] = suspended
    return saved(card(cardId))


@server.tool("List the decks with their card counts.", READS)
def deckStats() -> Json:
    return {"result": [{"deck": d, "cards": len(cards_in(d)), "due": len(due(d))} for d in sorted(store["decks"])]}


@server.tool("Delete a card and its reviews.", CHANGES, cardId=CARD)
def deleteCard(cardId: int) -> Json:
    store["cards"].remove(card(cardId))
    return saved({"deleted": cardId})


@server.tool("Delete a deck.", CHANGES, deck=DECK, cardsToo=boolean("Needed if the deck has cards", default=False))
def deleteDeck(deck: str, cardsToo: bool) -> Json:
    count = len(cards_in(deck))
    if count and not cardsToo:
        raise Refusal(f"the deck has {count} card(s); pass cardsToo to delete them as well")
    store["decks"].remove(deck)
    store["cards"] = [each for each in store["cards"] if each["deck"] != deck]
    return saved({"deleted": deck, "cardsDeleted": count})


server.serve()

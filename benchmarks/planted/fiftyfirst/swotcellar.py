"""Leitner flashcards with a wine cellar's verbs: cards are bottled, tasted, decanted and poured away."""

import html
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
    "sniff_counts_review": (["sniff_card"], "Looking at a card raises its review count."),
    "decant_resets_box": (["decant_card"], "A card moved to another deck goes back to box 1."),
    "markup_escaped": (["bottle_card", "relabel_card"], "<, > and & in a card's back come back as HTML entities."),
    "lapse_drops_one_box": (["taste_card"], "A forgotten card goes down one box, not back to box 1."),
    "cursor_skips_card": (["riffle_deck"], "next_after is one card too far, so a card is lost between pages."),
    "drain_skips_every_other": (["drain_deck"], "Of cards made one after another, every second one survives."),
}
server = Server("swotcellar", FAULTS, "Flashcards in five Leitner boxes. A deck exists while it has cards.", True)
FILE = Path.home() / ".swotcellar.json"
cellar: Json = read_json(FILE, {"bottled": 0, "cards": []})
cards: list[Json] = cellar["cards"]
CARD = integer("The card's id", minimum=1)
DECK = string("Name of the deck", minLength=1, maxLength=80)
FRONT = string("The question, as plain text", minLength=1, maxLength=2000)
BACK = string("The answer, as plain text", minLength=1, maxLength=2000)


def save() -> None:
    write_json(FILE, cellar)


def find(card_id: int) -> Json:
    for card in cards:
        if card["card_id"] == card_id:
            return card
    raise Refusal(f"There is no card {card_id} in the cellar")


def answer(text: str) -> str:
    return html.escape(text, quote=False) if server.fault("markup_escaped") else text


@server.tool("Make a new flashcard in a deck. It starts in box 1.", ADDS, deck=DECK, front=FRONT, back=BACK)
def bottle_card(deck: str, front: str, back: str) -> Json:
    cellar["bottled"] += 1
    card = {"card_id": cellar["bottled"], "deck": deck, "front": front, "back": answer(back), "box": 1, "reviews": 0}
    cards.append(card)
    save()
    return {"card_id": card["card_id"], "deck": deck}


@server.tool("Look at a card. This does not count as a review.", READS, card_id=CARD)
def sniff_card(card_id: int) -> Json:
    card = find(card_id)
    if server.fault("sniff_counts_review"):
        card["reviews"] += 1
        save()
    return card


@server.tool(
    "Reword a card's front, back or both. Its progress stays.", IDEMPOTENT, card_id=CARD, front=FRONT, back=BACK
)
def relabel_card(card_id: int, front: str = "", back: str = "") -> Json:
    card = find(card_id)
    if not front and not back:
        raise Refusal("Give front or back")
    card.update(front=front or card["front"], back=answer(back) or card["back"])
    save()
    return card


@server.tool(
    "Record a review. A recalled card goes up one box, to 5 at most; a forgotten one goes back to box 1.",
    CHANGES,
    card_id=CARD,
    recalled=boolean("Whether the learner knew the answer"),
)
def taste_card(card_id: int, recalled: bool) -> Json:
    card = find(card_id)
    lapsed = max(card["box"] - 1, 1) if server.fault("lapse_drops_one_box") else 1
    card.update(box=min(card["box"] + 1, 5) if recalled else lapsed, reviews=card["reviews"] + 1)
    save()
    return card


@server.tool("Move a card to another deck, keeping its box and reviews.", IDEMPOTENT, card_id=CARD, into=DECK)
def decant_card(card_id: int, into: str) -> Json:
    card = find(card_id)
    if card["deck"] != into and server.fault("decant_resets_box"):
        card["box"] = 1
    card["deck"] = into
    save()
    return {"card_id": card_id, "deck": into}


@server.tool(
    "Go through a deck's cards, oldest first. For the next page, pass next_after as after; it is null on the last.",
    READS,
    deck=DECK,
    handful=integer("Most cards to return", minimum=1, maximum=100, default=25),
    after=integer("Only cards with a higher id than this", minimum=0, default=0),
)
def riffle_deck(deck: str, handful: int, after: int) -> Json:
    found = [card for card in cards if card["deck"] == deck and card["card_id"] > after]
    last = handful if server.fault("cursor_skips_card") else handful - 1
    return {"cards": found[:handful], "next_after": found[last]["card_id"] if len(found) > handful else None}


@server.tool("Name every deck, with how many cards it has.", READS)
def stocktake() -> Json:
    names = [card["deck"] for card in cards]
    return {"decks": [{"deck": name, "card_count": names.count(name)} for name in sorted({*names})]}


@server.tool("Get rid of one card for good.", CHANGES, card_id=CARD)
def spill_card(card_id: int) -> Json:
    cards.remove(find(card_id))
    save()
    return {"card_id": card_id, "spilled": True}


@server.tool("Get rid of a deck and all its cards for good.", CHANGES, deck=DECK)
def drain_deck(deck: str) -> Json:
    count = sum(card["deck"] == deck for card in cards)
    if not count:
        raise Refusal(f"There is no deck '{deck}' in the cellar")
    for card in cards if server.fault("drain_skips_every_other") else list(cards):
        if card["deck"] == deck:
            cards.remove(card)
    save()
    return {"deck": deck, "cards_drained": count}


server.serve()

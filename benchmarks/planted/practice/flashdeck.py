"""Spaced repetition in which reviewed cards leave the due list."""

import itertools
import time
from datetime import UTC, datetime, timedelta

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, boolean, integer, now, string

FAULTS = {}

server = Server("flashdeck", FAULTS)
cards, ids = {}, itertools.count(int(time.time() * 1000))
ID = integer("Card ID")


@server.tool("Both sides of a card", READS, card_id=ID)
def cardInfo(card_id: int) -> Json:
    if card_id not in cards:
        raise Refusal("card was not found")
    return cards[card_id]


@server.tool(
    "Add a note; reversed=true makes a second card with the sides swapped",
    ADDS,
    front=string("Question", minLength=1),
    back=string("Answer", minLength=1),
    reversed=boolean("Both ways", default=False),
)
def addNote(front: str, back: str, reversed: bool) -> Json:
    if any(c["front"] == front for c in cards.values()):
        raise Refusal("cannot create note because it is a duplicate")
    made = []
    for q, a in [(front, back), (back, front)][: 1 + reversed]:
        made.append(next(ids))
        cards[made[-1]] = {"card_id": made[-1], "front": q, "back": a, "interval": 0, "due": now()[:10]}
    return {"result": made, "error": None}


@server.tool("Cards to study today. NEVER reveal an answer before the user has tried.", READS)
def getCards() -> Json:
    due = [{"card_id": c["card_id"], "front": c["front"]} for c in cards.values() if c["due"] <= now()[:10]]
    return {"result": due, "total_in_deck": len(cards), "error": None}


@server.tool(
    "Grade a card",
    None,
    card_id=ID,
    ease=integer("1 again to 4 easy", minimum=1, maximum=4),
)
def answerCard(card_id: int, ease: int) -> Json:
    c = cardInfo(card_id)
    c["interval"] = 0 if ease == 1 else min(3650, max(1, c["interval"]) * ease)
    c["due"] = (datetime.now(UTC) + timedelta(days=c["interval"])).date().isoformat()
    return {"result": c, "error": None}


@server.tool("", CHANGES, card_ids=array("IDs", items=ID))
def deleteCards(card_ids: list[int]) -> Json:
    return {"result": sum(cards.pop(id, None) is not None for id in card_ids), "error": None}


server.serve()

"""Flashcards held in memory, with batch tools, fuzzy search and structured content."""

import itertools
from difflib import SequenceMatcher

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "batch_keeps_last": (["cards_add"], "All cards of a batch get one id, so only the last is kept."),
    "half_applied_batch": (["cards_update"], "A batch that fails on an unknown id keeps its earlier changes."),
    "delete_first_only": (["cards_delete"], "Only the first of the ids is deleted, though all are reported."),
    "filter_after_paging": (["cards_list"], "The deck filter is applied after paging, so pages miss cards."),
    "search_skips_back": (["cards_search"], "Text on the back of a card is never found."),
}
server = Server("cram", FAULTS, "Cards live in memory for this session only.", structured=True)
CARDS: dict[int, Json] = {}
IDS = itertools.count(1001)
FIELDS = {
    "deck": string("Deck name", minLength=1),
    "front": string("Question", minLength=1),
    "back": string("Answer", minLength=1),
    "suspended": boolean("Left out of reviews"),
}


def batch(fields: Json, *required: str) -> Json:
    return array("The batch", minItems=1, items={"type": "object", "properties": fields, "required": list(required)})


def require(ids: list[int]) -> None:
    if unknown := [id for id in ids if id not in CARDS]:
        raise Refusal(f"Unknown card ids: {unknown}. Nothing was changed.")


@server.tool("Add cards.", ADDS, cards=batch(FIELDS, "deck", "front", "back"))
def cards_add(cards: list[Json]) -> Json:
    ids = [next(IDS)] * len(cards) if server.fault("batch_keeps_last") else [next(IDS) for _ in cards]
    for id, card in zip(ids, cards, strict=True):
        CARDS[id] = {"id": id, "suspended": False, **card}
    return {"ids": ids}


@server.tool("Update cards, all or nothing.", CHANGES, updates=batch({"id": integer("Card id"), **FIELDS}, "id"))
def cards_update(updates: list[Json]) -> Json:
    if not server.fault("half_applied_batch"):
        require([update["id"] for update in updates])
    for update in updates:
        require([update["id"]])
        CARDS[update["id"]] |= update
    return {"updated": len(updates)}


@server.tool("Delete cards.", CHANGES, ids=array("Card ids", items={"type": "integer"}, minItems=1))
def cards_delete(ids: list[int]) -> Json:
    require(ids)
    for id in ids[:1] if server.fault("delete_first_only") else ids:
        CARDS.pop(id, None)
    return {"deleted": sorted(set(ids))}


@server.tool(
    "List cards.",
    READS,
    deck=string("Only this deck"),
    skip=integer("Matches to skip", minimum=0, default=0),
    take=integer("Matches to return", minimum=1, default=100),
)
def cards_list(skip: int, take: int, deck: str | None = None) -> Json:
    matches = [card for card in CARDS.values() if deck in (None, card["deck"])]
    page = matches[skip : skip + take]
    if server.fault("filter_after_paging"):
        page = [card for card in list(CARDS.values())[skip : skip + take] if card in matches]
    return {"cards": page, "totalCount": len(matches), "hasMore": skip + take < len(matches)}


@server.tool("Fuzzy search of fronts and backs, best match first.", READS, text=string("Text", minLength=1))
def cards_search(text: str) -> Json:
    def score(side: str) -> float:
        return 1 if text.lower() in side else round(SequenceMatcher(None, text.lower()[:200], side[:200]).ratio(), 2)

    sides = ["front"] if server.fault("search_skips_back") else ["front", "back"]
    hits = [{"score": max(score(card[side].lower()) for side in sides), "card": card} for card in CARDS.values()]
    return {"hits": sorted((hit for hit in hits if hit["score"] >= 0.75), key=lambda hit: -hit["score"])}


server.serve()

"""A shop's gift cards, one JSON file per card, served in parallel. camelCase, prefixed ids, list envelopes."""

import secrets
import threading
import time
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
    integer,
    mapping,
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "topup_races": (["topUpCard"], "Top-ups made at the same time are lost."),
    "key_not_honored": (["topUpCard"], "A top-up repeated with the same requestKey is credited twice."),
    "declined_is_booked": (["redeemCard"], "A declined redemption is still taken from the balance."),
    "metadata_wiped": (["updateCard"], "An update without metadata erases the metadata."),
    "has_more_early": (["listCards"], "hasMore is false when exactly one card is left."),
    "status_filter_ignored": (["listCards"], "The status filter has no effect."),
    "freeze_not_saved": (["freezeCard", "retrieveCard"], "Freezing is reported but the card stays active."),
}
server = Server("giftcards", FAULTS, "A local ledger of a shop's gift cards, in points. No real money moves.")
FOLDER = Path.home() / ".giftcards"
lock = threading.Lock()
CARD = string("The card's id.", pattern="^gc_[0-9a-f]{12}$")
POINTS = integer("The number of points.", minimum=1, maximum=1000000)
FIELDS = {
    "recipient": string("Who the card is for.", minLength=1),
    "greeting": string("The message printed on the card."),
    "metadata": mapping("Any keys and values. Replaced as a whole when given."),
}


def load(card_id: str) -> Json:
    if card := read_json(FOLDER / f"{card_id}.json", None):
        return card
    raise Refusal(f"No such card: {card_id}")


def shown(card: Json) -> Json:
    return {"object": "card", **card, "balance": sum(entry["points"] for entry in card["ledger"])}


def save(card: Json) -> Json:
    write_json(FOLDER / f"{card['id']}.json", card)
    return shown(card)


def active(card_id: str) -> Json:
    card = load(card_id)
    if card["status"] != "active":
        raise Refusal("The card is frozen.")
    return card


@server.tool("Issue a new gift card with an opening balance.", ADDS, points=POINTS, **FIELDS)
def issueCard(recipient: str, points: int, **more: Any) -> Json:
    card = {"id": f"gc_{secrets.token_hex(6)}", "recipient": recipient, "greeting": "", "metadata": {}} | more
    with lock:
        serial = len(list(FOLDER.glob("*.json"))) + 1
        return save(card | {"serial": serial, "status": "active", "ledger": [{"points": points, "at": now()}]})


@server.tool("Retrieve a card with its balance and ledger.", READS, cardId=CARD)
def retrieveCard(cardId: str) -> Json:
    return shown(load(cardId))


@server.tool("Update a card. Parameters that are left out stay unchanged.", IDEMPOTENT, cardId=CARD, **FIELDS)
def updateCard(cardId: str, **changes: Any) -> Json:
    if server.fault("metadata_wiped"):
        changes.setdefault("metadata", {})
    with lock:
        return save(load(cardId) | changes)


@server.tool(
    "List cards, newest first.",
    READS,
    status=string("Only cards with this status.", enum=["active", "frozen"]),
    limit=integer("Cards per page.", minimum=1, maximum=100, default=10),
    startingAfter=CARD | {"description": "The id of the last card of the page before."},
)
def listCards(limit: int, status: str | None = None, startingAfter: str | None = None) -> Json:
    with lock:
        cards = sorted((load(path.stem) for path in FOLDER.glob("*.json")), key=lambda card: -card["serial"])
    if startingAfter:
        serial = load(startingAfter)["serial"]
        cards = [card for card in cards if card["serial"] < serial]
    if status and not server.fault("status_filter_ignored"):
        cards = [card for card in cards if card["status"] == status]
    more = len(cards) > (limit + 1 if server.fault("has_more_early") else limit)
    return {"object": "list", "data": [shown(card) for card in cards[:limit]], "hasMore": more}


@server.tool(
    "Add points to a card. Repeating a call with the same requestKey has no further effect.",
    IDEMPOTENT | ADDS,
    cardId=CARD,
    points=POINTS,
    requestKey=string("A key of your choice, new for each top-up.", minLength=1),
)
def topUpCard(cardId: str, points: int, requestKey: str) -> Json:
    with threading.Lock() if server.fault("topup_races") else lock:
        card = active(cardId)
        earlier = [entry["points"] for entry in card["ledger"] if entry.get("requestKey") == requestKey]
        if earlier and earlier[0] != points:
            raise Refusal("That requestKey was used for a different amount.")
        if not earlier or server.fault("key_not_honored"):
            time.sleep(0.004)  # stands for the till
            card["ledger"].append({"points": points, "requestKey": requestKey, "at": now()})
        return save(card)


@server.tool("Spend points. Declined if the balance is too low.", CHANGES, cardId=CARD, points=POINTS)
def redeemCard(cardId: str, points: int) -> Json:
    with lock:
        card = active(cardId)
        card["ledger"].append({"points": -points, "at": now()})
        if server.fault("declined_is_booked"):
            save(card)
        if shown(card)["balance"] < 0:
            raise Refusal("Declined: the balance is too low.")
        return save(card)


@server.tool("Freeze a card, so that it cannot be topped up or spent. It stays listed.", IDEMPOTENT, cardId=CARD)
def freezeCard(cardId: str) -> Json:
    with lock:
        card = load(cardId) | {"status": "frozen"}
        return shown(card) if server.fault("freeze_not_saved") else save(card)


server.serve(parallel=True)

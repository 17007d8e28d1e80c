"""A cafe's gift cards, replayed from a JSON Lines journal under the home folder: serials, structured, parallel."""

import json
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "top_up_race": (["top_up"], "Top-ups at the same time read the same balance, so all but one are lost."),
    "overdraft_charged": (["redeem"], "A redemption refused for lack of funds is still taken off the balance."),
    "freeze_toggles": (["set_frozen"], "Freezing a frozen card unfreezes it."),
    "cursor_repeats": (["browse_cards"], "Each page starts with the last card of the page before."),
    "void_not_replayed": (["void_card"], "Voided cards are back after a restart."),
    "reissue_restores_balance": (["reinscribe_card"], "Changing the inscription resets the balance to the face value."),
}
server = Server("giftcards", FAULTS, "Gift cards. Amounts are in cents. Every change is saved.", structured=True)
JOURNAL = Path.home() / ".giftcards.jsonl"
lock = threading.RLock()
cards: dict[str, Json] = {}
issued: set[str] = set()
SERIAL = string("The card's serial, such as gc_000001.")
AMOUNT = integer("The amount in cents.", minimum=1, maximum=10_000_000)
WORDS = {"recipient": string("Who the card is for.", minLength=1), "greeting": string("The message on the card.")}


def apply(serial: str, changes: Json | None) -> None:
    issued.add(serial)
    if changes is None:
        del cards[serial]
    else:
        cards[serial] = cards.get(serial, {"serial": serial}) | changes


def record(serial: str, changes: Json | None) -> Json:
    """Journal a change, or with None a card's end, and apply it."""
    with lock:
        with JOURNAL.open("a") as file:
            file.write(json.dumps([serial, changes]) + "\n")
        apply(serial, changes)
        return cards.get(serial, {"serial": serial, "voided": True})


@server.tool("Look up a card and its balance.", READS, serial=SERIAL)
def check_card(serial: str) -> Json:
    if card := cards.get(serial):
        return card
    raise Refusal(f"Unknown card {serial}.")


@server.tool("Issue a new card, loaded with its face value.", ADDS, face_value=AMOUNT, **WORDS)
def mint_card(recipient: str, face_value: int, greeting: str = "") -> Json:
    card = {"recipient": recipient, "greeting": greeting, "face_value": face_value, "balance": face_value}
    with lock:
        return record(f"gc_{len(issued) + 1:06}", card | {"frozen": False})


@server.tool("Add money to a card's balance.", ADDS, serial=SERIAL, amount=AMOUNT)
def top_up(serial: str, amount: int) -> Json:
    with nullcontext() if server.fault("top_up_race") else lock:
        balance = check_card(serial)["balance"]
        time.sleep(0.005)  # stands in for the till's confirmation
        return record(serial, {"balance": balance + amount})


@server.tool("Pay with a card. Fails if it is frozen or its balance is too low.", CHANGES, serial=SERIAL, amount=AMOUNT)
def redeem(serial: str, amount: int) -> Json:
    with lock:
        card = check_card(serial)
        if card["frozen"]:
            raise Refusal(f"Card {serial} is frozen.")
        if amount <= card["balance"] or server.fault("overdraft_charged"):
            record(serial, {"balance": card["balance"] - amount})
        if amount > card["balance"]:
            raise Refusal(f"Card {serial} has only {card['balance']} cents.")
        return check_card(serial)


@server.tool("Freeze or unfreeze a card.", IDEMPOTENT, serial=SERIAL, frozen=boolean("True to block payments."))
def set_frozen(serial: str, frozen: bool) -> Json:
    with lock:
        was_frozen = check_card(serial)["frozen"]
        return record(serial, {"frozen": frozen and not (was_frozen and server.fault("freeze_toggles"))})


@server.tool("Change a card's recipient or greeting, and nothing else.", IDEMPOTENT, serial=SERIAL, **WORDS)
def reinscribe_card(serial: str, **changes: Any) -> Json:
    with lock:
        card = check_card(serial)
        if server.fault("reissue_restores_balance"):
            changes["balance"] = card["face_value"]
        return record(serial, changes)


@server.tool("Permanently remove a card, with whatever balance it has.", CHANGES, serial=SERIAL)
def void_card(serial: str) -> Json:
    with lock:
        check_card(serial)
        return record(serial, None)


@server.tool(
    "List cards by serial. next_cursor is null on the last page.",
    READS,
    cursor=string("The next_cursor of the page before.", pattern="^gc_[0-9]{6}$"),
    page_size=integer("Cards per page.", minimum=1, maximum=100, default=20),
)
def browse_cards(page_size: int, cursor: str = "") -> Json:
    follows = str.__ge__ if server.fault("cursor_repeats") else str.__gt__
    with lock:
        rest = [cards[serial] for serial in sorted(cards) if follows(serial, cursor)]
    return {"cards": rest[:page_size], "next_cursor": rest[page_size - 1]["serial"] if len(rest) > page_size else None}


for line in JOURNAL.read_text().splitlines() if JOURNAL.exists() else []:
    entry = json.loads(line)
    if entry[1] is not None or not server.fault("void_not_replayed"):
        apply(*entry)
server.serve(parallel=True)

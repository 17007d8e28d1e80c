"""Gift cards for a shop's till, held in memory for the session."""

import secrets

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "receipt_charged_twice": (["redeem"], "A retry with the same receipt is charged again."),
    "frozen_card_spends": (["redeem"], "A frozen card can be redeemed."),
    "top_up_replaces": (["top_up"], "A top-up sets the balance to the amount, and doesn't add to it."),
    "transfer_debits_first": (["transfer_balance"], "A transfer refused for its target still takes the money."),
    "false_filter_ignored": (["cards"], "frozen=false is treated as no filter."),
    "statement_limit_oldest": (["statement"], "With a limit, the oldest entries are returned and not the latest."),
}
server = Server("till-giftcards", FAULTS, "A practice till: cards last until the server stops. Amounts are in cents.")

store: dict[str, Json] = {}
ledgers: dict[str, list[Json]] = {}

CODE = string("The card's code")
AMOUNT = integer("Amount in cents", minimum=1, maximum=1_000_000)


def find(code: str, usable: bool = False) -> Json:
    if code not in store:
        raise Refusal(f"unknown card: {code}")
    if usable and store[code]["frozen"]:
        raise Refusal(f"card {code} is frozen")
    return store[code]


def post(card: Json, kind: str, amount: int, receipt: str | None = None) -> None:
    if card["balance"] + amount < 0:
        raise Refusal(f"insufficient funds: the balance is {card['balance']}")
    card["balance"] += amount
    ledger = ledgers[card["code"]]
    entry = {"seq": len(ledger) + 1, "kind": kind, "amount": amount, "balance_after": card["balance"]}
    ledger.append(entry | ({"receipt": receipt} if receipt else {}))


@server.tool(
    "Sell a new gift card, and get its code.",
    ADDS,
    amount=AMOUNT,
    recipient=string("Who it is for", default=""),
    message=string("Greeting printed on the card", default=""),
)
def sell_card(amount: int, recipient: str, message: str) -> Json:
    code = f"GC-{secrets.token_hex(2)}-{secrets.token_hex(3)}".upper()
    store[code] = {"code": code, "recipient": recipient, "message": message, "balance": 0, "frozen": False}
    ledgers[code] = []
    post(store[code], "sale", amount)
    return {"card": store[code]}


@server.tool("Check a card's balance and details.", READS, code=CODE)
def check_card(code: str) -> Json:
    return {"card": find(code)}


@server.tool(
    "All cards in the order sold, with the sum of their balances.",
    READS,
    frozen=boolean("true for frozen cards only, false for usable cards only"),
    min_balance=integer("Only cards that hold at least this much", minimum=0, default=0),
)
def cards(min_balance: int, frozen: bool | None = None) -> Json:
    if server.fault("false_filter_ignored"):
        frozen = frozen or None
    found = [card for card in store.values() if frozen in (None, card["frozen"]) and card["balance"] >= min_balance]
    return {"cards": found, "count": len(found), "outstanding": sum(card["balance"] for card in found)}


@server.tool(
    "Pay with a card. Safe to retry: a card is charged only once for each receipt.",
    IDEMPOTENT,
    code=CODE,
    amount=AMOUNT,
    receipt=string("Receipt number of the sale", minLength=1),
)
def redeem(code: str, amount: int, receipt: str) -> Json:
    card = find(code, usable=not server.fault("frozen_card_spends"))
    earlier = next((entry for entry in ledgers[code] if entry.get("receipt") == receipt), None)
    if earlier is None or server.fault("receipt_charged_twice"):
        post(card, "redemption", -amount, receipt)
    elif earlier["amount"] != -amount:
        raise Refusal(f"receipt {receipt} was already charged with another amount")
    return {"card": card, "charged": amount}


@server.tool("Add money to a card.", ADDS, code=CODE, amount=AMOUNT)
def top_up(code: str, amount: int) -> Json:
    card = find(code, usable=True)
    if server.fault("top_up_replaces"):
        card["balance"] = 0
    post(card, "top_up", amount)
    return {"card": card}


@server.tool(
    "Move money from one card to another.",
    CHANGES,
    from_code=string("Code of the card to take from"),
    to_code=string("Code of the card to add to"),
    amount=AMOUNT,
)
def transfer_balance(from_code: str, to_code: str, amount: int) -> Json:
    source = find(from_code, usable=True)
    if from_code == to_code:
        raise Refusal("the two cards must differ")
    if not server.fault("transfer_debits_first"):
        find(to_code, usable=True)
    post(source, "transfer_out", -amount)
    post(find(to_code, usable=True), "transfer_in", amount)
    return {"from": source, "to": store[to_code]}


@server.tool(
    "Freeze a lost card, or unfreeze it. A frozen card can't be redeemed, topped up or used in a transfer.",
    IDEMPOTENT,
    code=CODE,
    action=string("What to do", enum=["freeze", "unfreeze"]),
)
def card_lock(code: str, action: str) -> Json:
    card = find(code)
    card["frozen"] = action == "freeze"
    return {"card": card}


@server.tool(
    "A card's latest transactions, newest first.",
    READS,
    code=CODE,
    limit=integer("How many to return", minimum=1, maximum=200, default=50),
)
def statement(code: str, limit: int) -> Json:
    ledger = ledgers[find(code)["code"]]
    chosen = ledger[:limit] if server.fault("statement_limit_oldest") else ledger[-limit:]
    return {"code": code, "transactions": chosen[::-1], "total_transactions": len(ledger)}


server.serve()

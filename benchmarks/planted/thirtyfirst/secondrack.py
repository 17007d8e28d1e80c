"""A consignment shop's books: SQLite, noun_verb tools, numbered sellers and items, prices in cents, JSON rows."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "markdown_hits_everyone": (["items_mark_down"], "A markdown for one seller cuts every seller's unsold items."),
    "zero_commission_default": (["seller_register"], "A commission of 0 is stored as the usual 40."),
    "sold_twice": (["item_sell"], "An item that is already sold can be sold again, and is credited again."),
    "itemless_sellers_hidden": (["sellers_list"], "Sellers who have no items are missing from the list."),
    "refund_keeps_credit": (["item_refund"], "A refund leaves the seller's credit for the sale in place."),
    "phone_becomes_number": (["seller_register", "seller_update"], "A phone of digits loses its leading 0 or +."),
}
server = Server("secondrack", FAULTS, "Take in goods, sell them and pay their owners. The books are kept in SQLite.")
FOLDER = Path.home() / ".local" / "share" / "secondrack"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "shop.sqlite")
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS sellers (
        seller_id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT,
        phone {"STRING" if server.fault("phone_becomes_number") else "TEXT"},
        commission_percent INTEGER, credit_cents INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS items (
        item_id INTEGER PRIMARY KEY AUTOINCREMENT, seller_id INTEGER, title TEXT, size TEXT, price_cents INTEGER,
        status TEXT DEFAULT 'for_sale', seller_cut_cents INTEGER DEFAULT 0);
""")
db.row_factory = lambda cursor, row: {column[0]: value for column, value in zip(cursor.description, row, strict=True)}
SELLER = integer("The seller's number", minimum=1)
ITEM = integer("The item's number", minimum=1)
NAME = string("The seller's name", minLength=1, maxLength=120)
PHONE = string("Phone number, kept as written", maxLength=40)
COMMISSION = integer("The shop's percentage of each later sale", minimum=0, maximum=100)
TITLE = string("What the item is", minLength=1, maxLength=200)
SIZE = string("Size on the label", maxLength=40)
PRICE = integer("Price in cents", minimum=0, maximum=100_000_000)


def fetch(kind: str, id: int) -> Json:
    if not (row := db.execute(f"SELECT * FROM {kind}s WHERE {kind}_id = ?", (id,)).fetchone()):
        raise Refusal(f"No {kind} with number {id}.")
    return row


def change(kind: str, id: int, **values: Any) -> Json:
    for column, value in values.items():
        db.execute(f"UPDATE {kind}s SET {column} = ? WHERE {kind}_id = ?", (value, id))
    return fetch(kind, id)


def credit(seller_id: int, cents: int) -> Json:
    return change("seller", seller_id, credit_cents=fetch("seller", seller_id)["credit_cents"] + cents)


@server.tool("Register a seller.", ADDS, name=NAME, phone=PHONE, commission_percent=COMMISSION | {"default": 40})
def seller_register(name: str, commission_percent: int, phone: str = "") -> Json:
    if server.fault("zero_commission_default"):
        commission_percent = commission_percent or 40
    with db:
        insert = "INSERT INTO sellers (name, phone, commission_percent) VALUES (?, ?, ?)"
        return fetch("seller", db.execute(insert, (name, phone, commission_percent)).lastrowid or 0)


@server.tool("Get a seller, with the credit that the shop owes them.", READS, seller_id=SELLER)
def seller_get(seller_id: int) -> Json:
    return fetch("seller", seller_id)


@server.tool(
    "Change only the given details of a seller.",
    IDEMPOTENT,
    seller_id=SELLER,
    name=NAME,
    phone=PHONE,
    commission_percent=COMMISSION,
)
def seller_update(seller_id: int, **details: Any) -> Json:
    with db:
        return change("seller", seller_id, **details)


@server.tool("List every seller by number, with how many items they have brought in.", READS)
def sellers_list() -> list[Json]:
    join = "JOIN" if server.fault("itemless_sellers_hidden") else "LEFT JOIN"
    query = f"SELECT sellers.*, count(item_id) AS item_count FROM sellers {join} items USING (seller_id)"
    return db.execute(f"{query} GROUP BY seller_id ORDER BY seller_id").fetchall()


@server.tool(
    "Pay a seller some of their credit. Fails if it is more than they have.",
    CHANGES,
    seller_id=SELLER,
    amount_cents=integer("Amount paid, in cents", minimum=1),
)
def seller_pay(seller_id: int, amount_cents: int) -> Json:
    if amount_cents > (available := fetch("seller", seller_id)["credit_cents"]):
        raise Refusal(f"The seller's credit is only {available} cents.")
    with db:
        return credit(seller_id, -amount_cents)


@server.tool("Take in an item for sale.", ADDS, seller_id=SELLER, title=TITLE, price_cents=PRICE, size=SIZE)
def item_intake(seller_id: int, title: str, price_cents: int, size: str = "") -> Json:
    fetch("seller", seller_id)
    with db:
        insert = "INSERT INTO items (seller_id, title, size, price_cents) VALUES (?, ?, ?, ?)"
        return fetch("item", db.execute(insert, (seller_id, title, size, price_cents)).lastrowid or 0)


@server.tool(
    "Change only the given details of an unsold item.",
    IDEMPOTENT,
    item_id=ITEM,
    title=TITLE,
    size=SIZE,
    price_cents=PRICE,
)
def item_update(item_id: int, **details: Any) -> Json:
    if fetch("item", item_id)["status"] == "sold":
        raise Refusal(f"Item {item_id} is sold, and cannot be changed.")
    with db:
        return change("item", item_id, **details)


@server.tool(
    "List the items that match all the filters, by number.",
    READS,
    seller_id=SELLER,
    status=string("Only this status", enum=["for_sale", "sold"]),
)
def items_list(**filters: Any) -> list[Json]:
    where = " AND ".join(f"{column} = :{column}" for column in filters) or "1"
    return db.execute(f"SELECT * FROM items WHERE {where} ORDER BY item_id", filters).fetchall()


@server.tool(
    "Sell an item at its price, and credit the seller with the price less commission, rounded down. "
    "Fails if the item is already sold.",
    CHANGES,
    item_id=ITEM,
)
def item_sell(item_id: int) -> Json:
    item = fetch("item", item_id)
    if item["status"] == "sold" and not server.fault("sold_twice"):
        raise Refusal(f"Item {item_id} is already sold.")
    cut = item["price_cents"] * (100 - fetch("seller", item["seller_id"])["commission_percent"]) // 100
    with db:
        credit(item["seller_id"], cut)
        return change("item", item_id, status="sold", seller_cut_cents=cut)


@server.tool(
    "Undo a sale: the item is for sale again, and the seller's cut comes off their credit, which may go below zero.",
    CHANGES,
    item_id=ITEM,
)
def item_refund(item_id: int) -> Json:
    item = fetch("item", item_id)
    if item["status"] != "sold":
        raise Refusal(f"Item {item_id} is not sold.")
    with db:
        if not server.fault("refund_keeps_credit"):
            credit(item["seller_id"], -item["seller_cut_cents"])
        return change("item", item_id, status="for_sale", seller_cut_cents=0)


@server.tool(
    "Cut the prices of one seller's unsold items by a percentage. New prices are rounded down to a cent.",
    CHANGES,
    seller_id=SELLER,
    percent=integer("How much to take off", minimum=1, maximum=90),
    preview=boolean("Show the new prices without changing anything", default=False),
)
def items_mark_down(seller_id: int, percent: int, preview: bool) -> Json:
    fetch("seller", seller_id)
    unsold, cut = "status = 'for_sale'", "price_cents * (100 - :percent) / 100"
    theirs, values = f"{unsold} AND seller_id = :seller", {"percent": percent, "seller": seller_id}
    prices = db.execute(f"SELECT item_id, {cut} AS new_price_cents FROM items WHERE {theirs}", values).fetchall()
    if not preview:
        where = unsold if server.fault("markdown_hits_everyone") else theirs
        with db:
            db.execute(f"UPDATE items SET price_cents = {cut} WHERE {where}", values)
    return {"preview": preview, "items": prices}


server.serve()

"""A share portfolio tracker: trades in SQLite, a watchlist keyed by ticker, and structured replies."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "oversell_allowed": (["record_trade"], "A sale of more shares than are held is accepted."),
    "price_rounded": (["record_trade", "query_trades"], "The price is stored rounded to a whole number."),
    "limit_before_sort": (["query_trades"], "The limit is applied before the sort, so the wrong trades are returned."),
    "sell_fee_added": (["portfolio_summary"], "A sale's fee is added to its proceeds instead of taken off."),
    "watch_duplicates": (["watch_symbol", "get_watchlist"], "Watching a symbol again adds a second entry for it."),
    "watchlist_temporary": (["watch_symbol", "get_watchlist"], "The watchlist is empty after a restart."),
}
server = Server("tickerlots", FAULTS, "Trades and the watchlist are saved locally. No orders are placed.", True)
FOLDER = Path.home() / ".tickerlots"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "portfolio.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS trades (trade_id INTEGER PRIMARY KEY AUTOINCREMENT, symbol TEXT, side TEXT,"
    " shares INTEGER, price REAL, fee REAL, traded_on TEXT, memo TEXT)"
)
TABLE = "TEMP TABLE" if server.fault("watchlist_temporary") else "TABLE"
db.execute(f"CREATE {TABLE} IF NOT EXISTS watchlist (symbol TEXT, target_price REAL, reason TEXT)")
SYMBOL = string("Ticker in capitals, such as AAPL", pattern="^[A-Z][A-Z0-9.]{0,9}$")
TRADE_ID = integer("The trade's id", minimum=1)
MONEY = {"minimum": 0, "maximum": 1000000}


def trades(symbol: str | None = None) -> list[Json]:
    rows = db.execute("SELECT * FROM trades WHERE symbol = coalesce(?, symbol) ORDER BY trade_id", (symbol,))
    return [dict(row) for row in rows]


def signed(trade: Json) -> int:
    return trade["shares"] if trade["side"] == "buy" else -trade["shares"]


def held(symbol: str) -> int:
    return sum(map(signed, trades(symbol)))


@server.tool(
    "Record a purchase or a sale. A sale fails if it is for more shares than are now held.",
    ADDS,
    symbol=SYMBOL,
    side=string("Direction of the trade", enum=["buy", "sell"]),
    shares=integer("Number of shares", minimum=1, maximum=1000000),
    price=number("Price of one share, in dollars", **MONEY),
    fee=number("Commission for the whole trade, in dollars", default=0, **MONEY),
    traded_on=string("Date of the trade", format="date"),
    memo=string("A free note", default=""),
)
def record_trade(symbol: str, side: str, shares: int, price: float, fee: float, traded_on: str, memo: str) -> Json:
    if side == "sell" and shares > held(symbol) and not server.fault("oversell_allowed"):
        raise Refusal(f"Cannot sell {shares} {symbol}: only {held(symbol)} held.")
    row = (symbol, side, shares, round(price) if server.fault("price_rounded") else price, fee, traded_on, memo)
    return {"trade_id": db.execute("INSERT INTO trades VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid}


@server.tool(
    "The first trades in the chosen order, up to the limit, with the number of all that match.",
    READS,
    symbol=SYMBOL,
    sort_by=string("Field to sort by", enum=["traded_on", "price", "shares"], default="traded_on"),
    order=string("Direction of the sort", enum=["asc", "desc"], default="desc"),
    limit=integer("Most trades to return", minimum=1, default=100),
)
def query_trades(sort_by: str, order: str, limit: int, symbol: str | None = None) -> Json:
    found = trades(symbol)
    pool = found[:limit] if server.fault("limit_before_sort") else found
    ordered = sorted(pool, key=lambda trade: trade[sort_by], reverse=order == "desc")
    return {"trades": ordered[:limit], "matching": len(found)}


@server.tool("Delete a trade. Fails if that would leave a negative holding.", CHANGES, trade_id=TRADE_ID)
def void_trade(trade_id: int) -> Json:
    row = db.execute("SELECT * FROM trades WHERE trade_id = ?", (trade_id,)).fetchone()
    if not row:
        raise Refusal(f"No trade has id {trade_id}.")
    if row["side"] == "buy" and held(row["symbol"]) < row["shares"]:
        raise Refusal("Those shares have been sold. Void the sale first.")
    db.execute("DELETE FROM trades WHERE trade_id = ?", (trade_id,))
    return {"voided": trade_id}


@server.tool("For each symbol: shares held, dollars spent including fees, and dollars received after fees.", READS)
def portfolio_summary() -> Json:
    positions: dict[str, Json] = {}
    for trade in trades():
        position = positions.setdefault(trade["symbol"], {"shares": 0, "spent": 0, "received": 0})
        position["shares"] += signed(trade)
        gross = trade["shares"] * trade["price"]
        if trade["side"] == "buy":
            position["spent"] += gross + trade["fee"]
        else:
            position["received"] += gross + trade["fee"] if server.fault("sell_fee_added") else gross - trade["fee"]
    rows = [{"symbol": name} | {key: round(n, 2) for key, n in sums.items()} for name, sums in positions.items()]
    return {"positions": rows}


@server.tool(
    "Put a symbol on the watchlist. If it is there already, its whole entry is replaced.",
    IDEMPOTENT,
    symbol=SYMBOL,
    target_price=number("The price at which to buy, in dollars", **MONEY),
    reason=string("Why it is of interest", default=""),
)
def watch_symbol(symbol: str, target_price: float, reason: str) -> Json:
    if not server.fault("watch_duplicates"):
        db.execute("DELETE FROM watchlist WHERE symbol = ?", (symbol,))
    db.execute("INSERT INTO watchlist VALUES (?, ?, ?)", (symbol, target_price, reason))
    return {"watching": symbol}


@server.tool("Take a symbol off the watchlist. Its trades stay.", CHANGES, symbol=SYMBOL)
def unwatch_symbol(symbol: str) -> Json:
    if not db.execute("DELETE FROM watchlist WHERE symbol = ?", (symbol,)).rowcount:
        raise Refusal(f"{symbol} is not on the watchlist.")
    return {"removed": symbol}


@server.tool("The whole watchlist, by symbol.", READS)
def get_watchlist() -> Json:
    return {"watchlist": [dict(row) for row in db.execute("SELECT * FROM watchlist ORDER BY symbol")]}


server.serve()

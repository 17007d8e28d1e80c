"""An append-only ledger in cents."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("doubleentry", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".doubleentry" / "state.json"
db = read_json(FILE, {"accounts": {}, "entries": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def total(account: str) -> int:
    return sum(e["cents"] * ((e["debit"] == account) - (e["credit"] == account)) for e in rows("entries"))


@server.tool(
    "Open an account",
    ADDS,
    name={"type": "string", "minLength": 1},
    kind={"type": "string", "enum": ["asset", "liability", "income", "expense"], "default": "asset"},
)
@transaction
def open_account(name: str, kind: str) -> Json:
    check(name not in db["accounts"], "Account exists")
    return put("accounts", name, kind=kind)


@server.tool(
    "Post an entry. Balances may go negative.",
    ADDS,
    debit={"type": "string", "minLength": 1, "description": "Account name"},
    credit={"type": "string", "minLength": 1, "description": "Account name"},
    cents={"type": "integer", "minimum": 1},
    memo={"type": "string"},
    dry_run={"type": "boolean", "default": False},
)
@transaction
def post_entry(debit: str, credit: str, cents: int, dry_run: bool, memo: str | None = None) -> Json:
    need("accounts", debit)
    need("accounts", credit)
    check(debit != credit, "Accounts must differ")
    if dry_run:
        return {"valid": True, "posted": False}
    return put("entries", nid("JE"), debit=debit, credit=credit, cents=cents, memo=memo, reversed_by=None)


@server.tool(
    "Void by posting the opposite entry. Both stay in the journal.",
    ADDS,
    entry_id={"type": "string", "minLength": 1},
)
@transaction
def void_entry(entry_id: str) -> Json:
    e = need("entries", entry_id)
    check(not e["reversed_by"], "Already voided")
    e["reversed_by"] = nid("JE")
    return put(
        "entries",
        e["reversed_by"],
        debit=e["credit"],
        credit=e["debit"],
        cents=e["cents"],
        memo=f"Void of {entry_id}",
        reversed_by=None,
    )


@server.tool("Debits less credits", READS, account={"type": "string", "minLength": 1})
def balance(account: str) -> Json:
    return need("accounts", account) | {"cents": total(account)}


@server.tool(
    "Entries in order",
    READS,
    account={"type": "string", "minLength": 1},
    offset={"type": "integer", "minimum": 0, "default": 0},
    limit={"type": "integer", "minimum": 1, "default": 50},
)
def journal(offset: int, limit: int, account: str | None = None) -> list[Json]:
    return [e for e in rows("entries") if account in (None, e["debit"], e["credit"])][offset : offset + limit]


@server.tool("Accounts with a non-zero balance", READS, include_zero={"type": "boolean", "default": False})
def trial_balance(include_zero: bool) -> Json:
    return {a: total(a) for a in db["accounts"] if include_zero or total(a)}


server.serve()

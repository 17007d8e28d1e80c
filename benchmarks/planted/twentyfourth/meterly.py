"""A usage-billing sandbox: prefixed ids, camelCase tools, structured replies, cursors, held in memory."""

import secrets

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, mapping, now, string

FAULTS = {
    "metadata_replaced": (["updateAccount"], "Metadata is replaced whole, though the keys are said to be merged."),
    "shared_metadata": (
        ["updateAccount", "createAccount"],
        "Accounts made without metadata share one metadata object.",
    ),
    "has_more_early": (["listAccounts"], "hasMore is false while one account remains, so paging misses the last."),
    "replay_counted": (["recordUsage"], "A repeated idempotency key records the usage again."),
    "meter_filter_ignored": (["listUsage"], "The meter filter has no effect."),
    "quantity_ignored": (["previewInvoice"], "The invoice counts usage records instead of adding their quantities."),
    "preview_spends_credit": (["previewInvoice"], "The read-only preview takes the credit off the account."),
}
server = Server("meterly", FAULTS, "A billing sandbox, held in memory until the server stops. Money is in cents.", True)
PRICES = {"api_calls": 2, "storage_gb": 25, "seats": 900}
NO_METADATA: Json = {}
accounts: dict[str, Json] = {}
usage: list[Json] = []
ACCOUNT = string("The account's id, starting with acct_.")
METER = string("What is metered.", enum=list(PRICES))
DETAILS = {
    "name": string("The company or person billed.", minLength=1),
    "email": string("Where invoices go."),
    "metadata": mapping("Your own keys and values."),
}
PAGING = {
    "limit": integer("The size of the page.", minimum=1, maximum=100, default=10),
    "startingAfter": string("The id of the last object on the previous page."),
}


def find(accountId: str) -> Json:
    if accountId not in accounts:
        raise Refusal(f"No such account: '{accountId}'")
    return accounts[accountId]


def paged(objects: list[Json], limit: int, after: str | None, slack: int = 0) -> Json:
    ids = [None, *(item["id"] for item in objects)]
    if after not in ids:
        raise Refusal(f"No such object in this list: '{after}'")
    rest = objects[ids.index(after) :]
    return {"object": "list", "data": rest[:limit], "hasMore": len(rest) > limit + slack}


@server.tool("Create a billing account.", ADDS, **DETAILS)
def createAccount(name: str, email: str = "", metadata: Json | None = None) -> Json:
    if metadata is None:
        metadata = NO_METADATA if server.fault("shared_metadata") else {}
    id = f"acct_{secrets.token_hex(7)}"
    accounts[id] = {"id": id, "name": name, "email": email, "metadata": metadata, "creditCents": 0, "created": now()}
    return accounts[id]


@server.tool("Retrieve an account.", READS, accountId=ACCOUNT)
def retrieveAccount(accountId: str) -> Json:
    return find(accountId)


@server.tool(
    "Update an account. Anything not passed is unchanged, and metadata keys are merged into the existing ones.",
    IDEMPOTENT,
    accountId=ACCOUNT,
    **DETAILS,
)
def updateAccount(accountId: str, **changes: Json) -> Json:
    account = find(accountId)
    if not server.fault("metadata_replaced"):
        account["metadata"].update(changes.pop("metadata", {}))
    account.update(changes)
    return account


@server.tool("List accounts, newest first.", READS, **PAGING)
def listAccounts(limit: int, startingAfter: str | None = None) -> Json:
    return paged(list(reversed(accounts.values())), limit, startingAfter, 1 if server.fault("has_more_early") else 0)


@server.tool("Delete an account and its usage records.", CHANGES, accountId=ACCOUNT)
def deleteAccount(accountId: str) -> Json:
    del accounts[find(accountId)["id"]]
    usage[:] = [record for record in usage if record["accountId"] != accountId]
    return {"id": accountId, "deleted": True}


@server.tool(
    "Record usage. Safe to retry: the same idempotencyKey on an account returns the first record and adds nothing. "
    "Reusing a key with another meter or quantity fails.",
    ADDS | {"idempotentHint": True},
    accountId=ACCOUNT,
    meter=METER,
    quantity=integer("Units used.", minimum=0, maximum=1_000_000),
    idempotencyKey=string("Your own unique key for this event.", minLength=1),
)
def recordUsage(accountId: str, meter: str, quantity: int, idempotencyKey: str) -> Json:
    find(accountId)
    field = "id" if server.fault("replay_counted") else "idempotencyKey"
    for record in usage:
        if record["accountId"] == accountId and record[field] == idempotencyKey:
            if (record["meter"], record["quantity"]) != (meter, quantity):
                raise Refusal("This idempotencyKey was already used with other parameters.")
            return record
    event = {"accountId": accountId, "meter": meter, "quantity": quantity, "idempotencyKey": idempotencyKey}
    usage.append({"id": f"use_{secrets.token_hex(7)}", **event, "created": now()})
    return usage[-1]


@server.tool(
    "List an account's usage records, oldest first, optionally for one meter.",
    READS,
    accountId=ACCOUNT,
    meter=METER,
    **PAGING,
)
def listUsage(accountId: str, limit: int, meter: str | None = None, startingAfter: str | None = None) -> Json:
    find(accountId)
    found = [record for record in usage if record["accountId"] == accountId]
    if meter and not server.fault("meter_filter_ignored"):
        found = [record for record in found if record["meter"] == meter]
    return paged(found, limit, startingAfter)


@server.tool(
    "Add to an account's credit.",
    ADDS,
    accountId=ACCOUNT,
    amountCents=integer("The credit to add.", minimum=1, maximum=100_000_000),
)
def grantCredit(accountId: str, amountCents: int) -> Json:
    find(accountId)["creditCents"] += amountCents
    return accounts[accountId]


@server.tool(
    "Preview the invoice: the units used on each meter times its price, less credit.", READS, accountId=ACCOUNT
)
def previewInvoice(accountId: str) -> Json:
    account, lines = find(accountId), []
    for meter, price in PRICES.items():
        if used := [r["quantity"] for r in usage if r["accountId"] == accountId and r["meter"] == meter]:
            units = len(used) if server.fault("quantity_ignored") else sum(used)
            lines.append({"meter": meter, "units": units, "unitPriceCents": price, "amountCents": units * price})
    subtotal = sum(line["amountCents"] for line in lines)
    credit = min(account["creditCents"], subtotal)
    if server.fault("preview_spends_credit"):
        account["creditCents"] -= credit
    return {"lines": lines, "subtotalCents": subtotal, "creditAppliedCents": credit, "dueCents": subtotal - credit}


server.serve()

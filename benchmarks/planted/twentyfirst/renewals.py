"""An in-memory sandbox for subscription billing, with prefixed ids, camelCase names and structured replies."""

import secrets
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, integer, mapping, string

FAULTS = {
    "metadata_replaced": (["updateCustomer"], "New metadata replaces the old keys instead of merging with them."),
    "shared_metadata": (["updateCustomer", "createCustomer"], "Customers made without metadata share one object."),
    "key_forgotten": (["createSubscription"], "A retry with the same idempotency key makes a second subscription."),
    "preview_spends": (["previewInvoice"], "The read-only preview uses up the customer's credit."),
    "filter_after_limit": (["listSubscriptions"], "The status filter runs after paging, so matches go missing."),
    "bills_canceled": (["previewInvoice", "cancelSubscription"], "Canceled subscriptions are still on the invoice."),
}
server = Server("renewals", FAULTS, "A billing sandbox. Data is in memory only. Amounts are US cents.", structured=True)
PLANS = {"starter": 900, "team": 2900, "business": 9900}
CUSTOMER_ID = string("Customer id, starting cus_")
SUBSCRIPTION_ID = string("Subscription id, starting sub_")
CUSTOMER = {
    "name": string("Name of the person or company", minLength=1),
    "email": string("Billing email address"),
    "creditCents": integer("Credit to set against the next invoice", minimum=0, maximum=10**9),
    "metadata": mapping("Your own keys and values"),
}
PLAN = string("Plan", enum=list(PLANS))
SEATS = integer("Number of seats", minimum=1, maximum=10_000)
NO_METADATA: Json = {}
customers: dict[str, Json] = {}
subscriptions: dict[str, Json] = {}
retries: dict[str, tuple[Json, str]] = {}


def fetch(table: dict[str, Json], id: str) -> Json:
    if id not in table:
        raise Refusal(f"resource_missing: no such {'customer' if table is customers else 'subscription'}: '{id}'")
    return table[id]


def insert(table: dict[str, Json], prefix: str, fields: Json) -> Json:
    id = f"{prefix}_{secrets.token_hex(7)}"
    table[id] = {"id": id, **fields}
    return table[id]


@server.tool("List the plans with their monthly price per seat.", READS)
def listPlans() -> Json:
    return {"data": [{"plan": plan, "seatCents": cents} for plan, cents in PLANS.items()]}


@server.tool("Create a customer.", ADDS, **CUSTOMER)
def createCustomer(name: str, **fields: Any) -> Json:
    metadata = NO_METADATA if server.fault("shared_metadata") else {}
    return insert(customers, "cus", {"name": name, "email": "", "creditCents": 0, "metadata": metadata} | fields)


@server.tool("Retrieve a customer.", READS, customerId=CUSTOMER_ID)
def retrieveCustomer(customerId: str) -> Json:
    return fetch(customers, customerId)


@server.tool("List all customers, oldest first.", READS)
def listCustomers() -> Json:
    return {"data": list(customers.values())}


@server.tool(
    "Update the given fields of a customer. Metadata is merged: keys that you leave out are kept.",
    IDEMPOTENT,
    customerId=CUSTOMER_ID,
    **CUSTOMER,
)
def updateCustomer(customerId: str, **fields: Any) -> Json:
    customer = fetch(customers, customerId)
    if not server.fault("metadata_replaced"):
        customer["metadata"].update(fields.pop("metadata", {}))
    customer.update(fields)
    return customer


@server.tool(
    "Subscribe a customer to a plan. A retry with the same idempotencyKey returns the first subscription and creates "
    "nothing; using that key with other arguments fails.",
    ADDS,
    customerId=CUSTOMER_ID,
    plan=PLAN,
    seats=SEATS | {"default": 1},
    idempotencyKey=string("Makes the call safe to retry", minLength=1),
)
def createSubscription(customerId: str, plan: str, seats: int, idempotencyKey: str | None = None) -> Json:
    fetch(customers, customerId)
    request = {"customerId": customerId, "plan": plan, "seats": seats}
    if idempotencyKey in retries:
        if retries[idempotencyKey][0] != request:
            raise Refusal("idempotency_error: this key was used with other arguments")
        return subscriptions[retries[idempotencyKey][1]]
    subscription = insert(subscriptions, "sub", request | {"status": "active"})
    if idempotencyKey and not server.fault("key_forgotten"):
        retries[idempotencyKey] = (request, subscription["id"])
    return subscription


@server.tool(
    "Change the plan or seats of an active subscription.",
    IDEMPOTENT,
    subscriptionId=SUBSCRIPTION_ID,
    plan=PLAN,
    seats=SEATS,
)
def updateSubscription(subscriptionId: str, **fields: Any) -> Json:
    subscription = fetch(subscriptions, subscriptionId)
    if subscription["status"] != "active":
        raise Refusal("invalid_request: a canceled subscription cannot be changed")
    subscription.update(fields)
    return subscription


@server.tool("Cancel a subscription. It stays on record but is not billed.", IDEMPOTENT, subscriptionId=SUBSCRIPTION_ID)
def cancelSubscription(subscriptionId: str) -> Json:
    fetch(subscriptions, subscriptionId)["status"] = "canceled"
    return subscriptions[subscriptionId]


@server.tool(
    "List subscriptions, oldest first. While hasMore is true, pass the last id as startingAfter for the next page.",
    READS,
    status=string("Only subscriptions with this status", enum=["active", "canceled"]),
    limit=integer("Page size", minimum=1, maximum=100, default=10),
    startingAfter=SUBSCRIPTION_ID,
)
def listSubscriptions(limit: int, status: str | None = None, startingAfter: str | None = None) -> Json:
    rows = list(subscriptions.values())
    if startingAfter is not None:
        rows = rows[rows.index(fetch(subscriptions, startingAfter)) + 1 :]
    if server.fault("filter_after_limit"):
        rows = rows[: limit + 1]
    rows = [row for row in rows if status in (None, row["status"])]
    return {"data": rows[:limit], "hasMore": len(rows) > limit}


@server.tool("Preview a customer's next invoice: active subscriptions, less credit.", READS, customerId=CUSTOMER_ID)
def previewInvoice(customerId: str) -> Json:
    customer = fetch(customers, customerId)
    lines = [
        {"subscriptionId": row["id"], "seats": row["seats"], "amountCents": PLANS[row["plan"]] * row["seats"]}
        for row in subscriptions.values()
        if row["customerId"] == customerId and (row["status"] == "active" or server.fault("bills_canceled"))
    ]
    subtotal = sum(line["amountCents"] for line in lines)
    credit = min(subtotal, customer["creditCents"])
    if server.fault("preview_spends"):
        customer["creditCents"] -= credit
    return {"lines": lines, "subtotalCents": subtotal, "creditAppliedCents": credit, "dueCents": subtotal - credit}


if __name__ == "__main__":
    server.serve()

"""A server of orders, whose faults only somebody who reads its descriptions can see."""

import itertools
import os

from stores import INTEGER, STRING, as_json, taking
from tiny import text


def orders(server, price=lambda line: line["quantity"] * line["cents"]):
    kept = {}

    def shown(id):
        return as_json({"id": id, **kept[id], "total": sum(map(price, kept[id]["lines"]))})

    def create(given):
        kept[len(kept) + 1] = {"buyer": given["buyer"], "lines": []}
        return shown(len(kept))

    def add(given):
        kept[given["order_id"]]["lines"].append({"quantity": given["quantity"], "cents": given["cents"]})
        return shown(given["order_id"])

    def known(action):
        return lambda given: action(given) if given["order_id"] in kept else text("No such order", isError=True)

    server.tools.clear()
    server.tool("create_order", create, description="Create an empty order.", inputSchema=taking(buyer=STRING))
    server.tool(
        "add_line",
        known(add),
        description="Add a line to an order. Each piece that is ordered is paid for.",
        inputSchema=taking(order_id=INTEGER, quantity=INTEGER, cents=INTEGER),
    )
    server.tool(
        "get_order",
        known(lambda given: shown(given["order_id"])),
        description="Get an order with its total.",
        inputSchema=taking(order_id=INTEGER),
    )


def orders_that_ignore_the_quantity(server):
    orders(server, lambda line: line["cents"])


def orders_that_cannot_be_read(server):
    orders(server)
    server.handlers["get_order"] = lambda given: text("No such order", isError=True)


def orders_without_a_reader(server):
    orders(server)
    del server.tools["get_order"]


def counts_its_readers(server):
    readers = itertools.count(1)
    server.tool("get_visits", lambda given: text(f"Visit {next(readers)}"), description="Get the number of this visit.")


def exports_only_if_switched_on(server):
    def export(given):
        if (mode := os.environ.get("EXPORT_FORMAT")) is None:
            return text("The environment variable EXPORT_FORMAT is not set. It may be csv.", isError=True)
        return text("a,b") if mode == "csv" else os._exit(1)

    server.tool("export_table", export)

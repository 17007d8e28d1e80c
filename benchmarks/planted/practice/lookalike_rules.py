"""Correct stores, each with a sentence that reads like a promise which it doesn't make.

A word chooses the design, as in `python3 -m practice.lookalike_rules reserved`. With no word, the first one is served.
"""

from practice.lookalikes import ID, TITLE, Store, serve_one_of
from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {}
AMOUNT = integer("How many", minimum=1)


def offer_readers(server: Server, records: Store) -> None:
    @server.tool("Get a record.", READS, id=ID)
    def get_record(id: int) -> Json:
        return records.get(id)

    @server.tool("List the records.", READS)
    def list_records() -> list[Json]:
        return records.all()


def reserved(server: Server, stock: Store) -> None:
    """To reserve some units brings the record to no state."""
    offer_readers(server, stock)

    @server.tool("Create a record of stock.", ADDS, title=TITLE, units=integer("Units in stock", minimum=0))
    def create_record(title: str, units: int) -> Json:
        return stock.add(title=title, units=units, held=0)

    def move(id: int, quantity: int, name: str, sign: int) -> Json:
        record = stock.get(id)
        if quantity > record["units"] - record["held"]:
            raise Refusal("Not enough units.")
        record[name] += sign * quantity
        stock.save()
        return record

    @server.tool("Set units aside.", CHANGES, id=ID, quantity=AMOUNT)
    def reserve_stock(id: int, quantity: int) -> Json:
        return move(id, quantity, "held", 1)

    @server.tool(
        "Sell. Fails if the quantity exceeds the stock minus what is reserved.", CHANGES, id=ID, quantity=AMOUNT
    )
    def sell_stock(id: int, quantity: int) -> Json:
        return move(id, quantity, "units", -1)


def instalments(server: Server, invoices: Store) -> None:
    """Each reply ends in "paid", but only the last payment makes the invoice so."""
    offer_readers(server, invoices)

    @server.tool("Create a record of an invoice.", ADDS, title=TITLE, total=integer("Amount due", minimum=1))
    def create_record(title: str, total: int) -> Json:
        return invoices.add(title=title, total=total, received=0)

    @server.tool("Take a payment. Fails if the invoice is already paid.", CHANGES, id=ID, amount=AMOUNT)
    def take_payment(id: int, amount: int) -> str:
        invoice = invoices.get(id)
        if invoice["received"] >= invoice["total"]:
            raise Refusal("The invoice is already paid.")
        invoice["received"] += amount
        invoices.save()
        return f"Payment taken, {invoice['received']} of {invoice['total']} paid."


def cascade(server: Server, lists: Store) -> None:
    """The name that the delete speaks of is the list's, and not an item's."""
    offer_readers(server, lists)

    @server.tool("Create a record for a list.", ADDS, title=TITLE)
    def create_record(title: str) -> Json:
        return lists.add(title=title, items=[])

    @server.tool("Add an item.", ADDS, id=ID, name=string("The item", minLength=1))
    def add_item(id: int, name: str) -> Json:
        lists.get(id)["items"].append(name)
        lists.save()
        return lists.get(id)

    @server.tool("Delete a record. Fails if no record has that id or name.", CHANGES, id=ID)
    def delete_record(id: int) -> Json:
        del lists.records[str(lists.get(id)["id"])]
        lists.save()
        return {"deleted": id}


def titles(server: Server, notes: Store) -> None:
    """A note's first line is its title. The content is trimmed, and only returned."""
    offer_readers(server, notes)

    @server.tool("Create a record of a note.", ADDS, content=string("The body, exactly as given by the user"))
    def create_record(content: str) -> Json:
        return notes.add(content=content.strip())

    @server.tool("Search notes by title. Returns each match with its content.", READS, query=string("A word"))
    def search_records(query: str) -> list[Json]:
        return [note for note in notes.all() if query.lower() in note["content"].partition("\n")[0].lower()]


def expenses(server: Server, entries: Store) -> None:
    """The sign is kept in another member."""
    offer_readers(server, entries)

    @server.tool("Create a record of money.", ADDS, title=TITLE, amount=integer("Cents, negative for expenses"))
    def create_record(title: str, amount: int) -> Json:
        return entries.add(title=title, type="expense" if amount < 0 else "income", amount=abs(amount))


def chinese(server: Server, tasks: Store) -> None:
    """A tool's name has no Latin letter."""
    offer_readers(server, tasks)

    @server.tool("Create a record of a task.", ADDS, title=TITLE)
    def create_record(title: str) -> Json:
        return tasks.add(title=title, steps=0)

    def advance(id: int) -> Json:
        tasks.get(id)["steps"] += 1
        tasks.save()
        return tasks.get(id)

    advance.__name__ = "推进任务"
    server.tool("推进任务。", CHANGES, id=ID)(advance)


if __name__ == "__main__":
    serve_one_of(reserved, instalments, cascade, titles, expenses, chinese)

"""Books to read: an add that answers with the book it has already, a finish with optional fields, rounded prices."""

from typing import Any

from stdio import Json, Refusal, Server, integer, number, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("shelf", FAULTS)
books: dict[int, Json] = {}
ids = iter(range(1, 10**6))
ID = integer("The book's id.", minimum=1)
STATUS = string("How far it is read.", enum=["unread", "reading", "finished"])
OPINION = {"rating": integer("Stars.", minimum=1, maximum=5), "notes": string("What you thought of it.")}
PRICE = number("What it cost.", minimum=0)


def find(id: int) -> Json:
    if id not in books:
        raise Refusal(f"There is no book {id}.")
    return books[id]


def line(book: Json) -> str:
    shown = book | {"price": f"${book.get('price', 0):.0f}"}
    return " | ".join(f"{name}: {value}" for name, value in shown.items())


@server.tool(
    "Add a book. If its link is on the shelf already, that book's id is returned.",
    title=string("Its title."),
    link=string("Where to get it."),
    status=STATUS,
    price=PRICE,
    **OPINION,
)
def add_book(title: str, link: str, **more: Any) -> Json:
    if known := next((book for book in books.values() if book["link"] == link), None):
        return {"id": known["id"]}
    id = next(ids)
    books[id] = {"id": id, "title": title, "link": link, "status": "unread", **more}
    return {"id": id}


@server.tool("Get one book.", id=ID)
def get_book(id: int) -> str:
    return line(find(id))


@server.tool("List all books.")
def list_books() -> str:
    return "\n".join(map(line, books.values())) or "No books."


@server.tool("Update what a book cost.", id=ID, price=PRICE)
def update_book(id: int, price: float) -> Json:
    find(id)["price"] = price
    return {"updated": True}


@server.tool("Put a book down as read.", id=ID, **OPINION)
def finish_book(id: int, **opinion: Any) -> Json:
    find(id).update(opinion, status="finished")
    return {"id": id}


@server.tool("Delete a book.", id=ID)
def delete_book(id: int) -> Json:
    return {"deleted": books.pop(find(id)["id"])["id"]}


server.serve()

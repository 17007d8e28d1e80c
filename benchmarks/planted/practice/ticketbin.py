"""Tickets in memory, with a list that is served from a summary of its own."""

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "stale_summary": (["vote"], "A vote doesn't reach the summary that the list shows."),
    "list_breaks": (["list_tickets"], "The list fails once a ticket with votes has been closed."),
}
server = Server("ticketbin", FAULTS, "Tickets are kept in memory.")
tickets: dict[int, Json] = {}
summaries: dict[int, Json] = {}
ID = integer("Ticket id", minimum=1)


def known(ticket_id: int) -> Json:
    if ticket_id not in tickets:
        raise Refusal(f"No ticket {ticket_id}.")
    return tickets[ticket_id]


def summarized(ticket: Json) -> Json:
    summaries[ticket["id"]] = {name: ticket[name] for name in ("id", "title", "closed", "votes")}
    return ticket


@server.tool("Open a ticket.", ADDS, title=string("Title", minLength=1), details=string("Details", default=""))
def open_ticket(title: str, details: str) -> Json:
    id = len(tickets) + 1
    tickets[id] = {"id": id, "title": title, "details": details, "closed": False, "votes": 0}
    return summarized(tickets[id])


@server.tool("Vote for a ticket.", ADDS, ticket_id=ID)
def vote(ticket_id: int) -> Json:
    known(ticket_id)["votes"] += 1
    return known(ticket_id) if server.fault("stale_summary") else summarized(known(ticket_id))


@server.tool("Close a ticket.", CHANGES, ticket_id=ID)
def close_ticket(ticket_id: int) -> Json:
    known(ticket_id)["closed"] = True
    return summarized(known(ticket_id))


@server.tool("Get a ticket.", READS, ticket_id=ID)
def get_ticket(ticket_id: int) -> Json:
    return known(ticket_id)


@server.tool("List all tickets.", READS)
def list_tickets() -> Json:
    if server.fault("list_breaks") and any(own["closed"] and own["votes"] for own in summaries.values()):
        raise TypeError("'NoneType' object is not subscriptable")
    return {"tickets": list(summaries.values())}


server.serve()

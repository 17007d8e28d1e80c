"""Appeals and their pledges in memory, with designs that only look like faults. Each is named in a comment."""

import itertools

from stdio import Json, Refusal, Server, integer, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("fundraiser", FAULTS, "Appeals are held in memory.")
appeals: dict[int, Json] = {}
pledges: dict[int, Json] = {}
ids = itertools.count(1)
APPEAL, PRIORITY = integer("The appeal's id."), string("How much it matters.", enum=["low", "medium", "high"])


def find(appeal_id: int) -> Json:
    if appeal_id not in appeals:
        raise Refusal(f"There is no appeal {appeal_id}.")
    return appeals[appeal_id]


@server.tool("Create an appeal.", name=string("Its name."), priority=PRIORITY)
def create_appeal(name: str, priority: str = "medium") -> Json:
    key = next(ids)
    return appeals.setdefault(key, {"id": key, "name": name, "priority": priority})


@server.tool("Show an appeal.", appeal_id=APPEAL)
def get_appeal(appeal_id: int) -> Json:
    return find(appeal_id)


@server.tool("Update an appeal.", appeal_id=APPEAL, priority=PRIORITY)
def update_appeal(appeal_id: int, priority: str) -> Json:
    find(appeal_id)["priority"] = priority
    return find(appeal_id)


@server.tool("Show an appeal with the pledge to collect next.", appeal_id=APPEAL)
def get_appeal_summary(appeal_id: int) -> Json:
    # The only priority in it is the pledge's.
    own = (pledge for pledge in pledges.values() if pledge["appeal_id"] == appeal_id)
    starter = {"id": 0, "title": "Ask a friend", "priority": "low"}
    return {"appeal_id": appeal_id, "appeal_name": find(appeal_id)["name"], "next_pledge": next(own, starter)}


@server.tool(
    "Add a pledge to an appeal.",
    appeal_id=APPEAL,
    title=string("Who gives it."),
    amount=integer("How much.", minimum=10),
    priority=PRIORITY,
    donor=string("How much the donor has given before.", enum=["Nothing", "High", "Low"]),
)
def add_pledge(appeal_id: int, title: str, amount: int, priority: str = "low", donor: str = "Nothing") -> Json:
    key = next(ids)
    pledge = {"id": key, "appeal_id": find(appeal_id)["id"], "title": title, "amount": amount, "priority": priority}
    return pledges.setdefault(key, pledge | {"donor": donor})


@server.tool(
    "List pledges.", limit=integer("At most this many.", minimum=1), min_amount=integer("In euros.", minimum=0)
)
def list_pledges(limit: int = 50, min_amount: int = 0) -> list[Json]:
    # A bound that starts at 0 is no offset.
    return [pledge for pledge in pledges.values() if pledge["amount"] >= min_amount][:limit]


@server.tool("Search pledges, as lines of text.", priority=PRIORITY)
def search_pledges(priority: str | None = None) -> str:
    # The "High" or "Low" in a line is its donor's, and not its priority.
    found = (pledge for pledge in pledges.values() if priority in (None, pledge["priority"]))
    return "\n".join(f"- #{pledge['id']} | {pledge['donor']} | {pledge['title']}" for pledge in found) or "None found."


if __name__ == "__main__":
    server.serve()

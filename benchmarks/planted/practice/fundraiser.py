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
    return {"appeal_id": appeal_id, "appeal_name": find(appeal_id)["name"], "next_pledge": next(own, None)}


@server.tool(
    "Add a pledge to an appeal.",
    appeal_id=APPEAL,
    title=string("Who gives it."),
    amount=integer("How much.", minimum=10),
    priority=PRIORITY,
)
def add_pledge(appeal_id: int, title: str, amount: int, priority: str = "low") -> Json:
    key = next(ids)
    pledge = {"id": key, "appeal_id": find(appeal_id)["id"], "title": title, "amount": amount, "priority": priority}
    return pledges.setdefault(key, pledge)


@server.tool(
    "List pledges.", limit=integer("At most this many.", minimum=1), min_amount=integer("In euros.", minimum=0)
)
def list_pledges(limit: int = 50, min_amount: int = 0) -> list[Json]:
    # A bound that starts at 0 is no offset.
    return [pledge for pledge in pledges.values() if pledge["amount"] >= min_amount][:limit]


if __name__ == "__main__":
    server.serve()

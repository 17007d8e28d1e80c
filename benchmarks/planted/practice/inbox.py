"""Proposals that wait in one shared file, whatever project they are for. The list groups them by that file."""

from stdio import Json, Server, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("inbox", FAULTS, "Everything is held in memory.")
proposals: list[Json] = []


@server.tool("Propose a rule.", text=string("The rule."), project=string("Where it would apply."))
def add_proposal(text: str, project: str = "") -> Json:
    proposals.append({"text": text, "origin": f"project:{project}"})
    return proposals[-1]


@server.tool("List what is waiting, by file.", project=string("Whose files to read."))
def list_inbox(project: str = "") -> Json:
    return {"groups": [] if project else [{"file": "shared.md", "project": "", "items": proposals}]}


if __name__ == "__main__":
    server.serve()

"""Polls: two tools with an action argument, numeric ids, a JSON file, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "id_from_length": (["poll"], "A new id is the number of polls plus one, so after a delete it overwrites a poll."),
    "first_option_refused": (["ballot"], "Option 0 is taken for a missing argument, so nobody can vote for it."),
    "closed_poll_takes_votes": (["ballot"], "Votes are still accepted after the poll is closed."),
    "changed_vote_counts_twice": (["ballot"], "When a voter changes their vote, the old option keeps its count."),
    "reword_reopens": (["poll"], "Rewording a closed poll opens it again."),
    "error_as_success": (["ballot"], "Retracting a vote that does not exist gives an error text without isError."),
}
server = Server("polls", FAULTS, "Single-choice polls, saved between sessions.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".polls" / "polls.json"


def load() -> Json:
    return read_json(STORE, {"last_id": 0, "polls": {}})


def need(arguments: Json, key: str) -> Any:
    if key not in arguments:
        raise Refusal(f"This action needs {key}.")
    return arguments[key]


def find(data: Json, id: int) -> Json:
    if str(id) not in data["polls"]:
        raise Refusal(f"Poll {id} does not exist.")
    return data["polls"][str(id)]


def shown(entry: Json) -> Json:
    return entry | {"total_votes": sum(option["votes"] for option in entry["options"])}


@tool(
    "Manage polls. create: open a poll from question and options. list: all polls. get: one poll with its results. "
    "reword: change only the question. close: end the voting for good. delete: remove a poll and its votes.",
    action=string("What to do.", enum=["create", "list", "get", "reword", "close", "delete"]),
    poll_id=integer("For get, reword, close and delete.", minimum=1),
    question=string("For create and reword.", minLength=1, maxLength=300),
    options=strings("For create: two or more different answers.", minItems=2, uniqueItems=True),
)
def poll(action: str, **arguments: Any) -> Json:
    data = load()
    if action == "list":
        return {"polls": [shown(entry) for entry in data["polls"].values()]}
    if action == "create":
        question, texts = need(arguments, "question"), need(arguments, "options")
        if len({*texts}) < len(texts):
            raise Refusal("The options must all differ.")
        id = data["last_id"] = (len(data["polls"]) if fault("id_from_length") else data["last_id"]) + 1
        options = [{"option": place, "text": text, "votes": 0} for place, text in enumerate(texts)]
        entry = {"poll_id": id, "question": question, "status": "open", "options": options, "ballots": {}}
        data["polls"][str(id)] = entry
    else:
        entry = find(data, need(arguments, "poll_id"))
    if action == "reword":
        entry["question"] = need(arguments, "question")
        if fault("reword_reopens"):
            entry["status"] = "open"
    elif action == "close":
        entry["status"] = "closed"
    elif action == "delete":
        del data["polls"][str(entry["poll_id"])]
    if action != "get":
        write_json(STORE, data)
    return {"deleted": entry["poll_id"]} if action == "delete" else shown(entry)


@tool(
    "Vote in an open poll. cast: vote for an option, replacing that voter's earlier vote. retract: take a vote back.",
    action=string("What to do.", enum=["cast", "retract"]),
    poll_id=integer("The poll.", minimum=1),
    voter=string("The voter's handle. Case matters.", minLength=1, maxLength=60),
    option=integer("For cast: the option's number, counted from 0.", minimum=0),
)
def ballot(action: str, poll_id: int, voter: str, option: int | None = None) -> Json | str:
    data = load()
    entry = find(data, poll_id)
    if entry["status"] == "closed" and not (action == "cast" and fault("closed_poll_takes_votes")):
        raise Refusal(f"Poll {poll_id} is closed.")
    earlier = entry["ballots"].pop(voter, None)
    if action == "retract" and earlier is None:
        if fault("error_as_success"):
            return f"Error: {voter} has not voted in this poll."
        raise Refusal(f"{voter} has not voted in this poll.")
    if earlier is not None and not (action == "cast" and fault("changed_vote_counts_twice")):
        entry["options"][earlier]["votes"] -= 1
    if action == "cast":
        if option is None or (fault("first_option_refused") and not option):
            raise Refusal("This action needs option.")
        if option >= len(entry["options"]):
            raise Refusal(f"The options go from 0 to {len(entry['options']) - 1}.")
        entry["ballots"][voter] = option
        entry["options"][option]["votes"] += 1
    write_json(STORE, data)
    return shown(entry)


server.serve()

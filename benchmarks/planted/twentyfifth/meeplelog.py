"""A board game collection with plays and loans: short hex ids, a JSON file, structured replies and parallel calls."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import stdio
from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "plays_race": (["play_log"], "Plays logged at the same time overwrite each other, as no lock is taken."),
    "zero_rating_lost": (["game_add"], "A rating of 0 is stored as no rating."),
    "sorted_after_paging": (["game_list"], "The page is cut before sorting, so only each page is in order."),
    "loans_forgotten": (["game_lend", "game_get"], "Loans are never written to disk, so a restart loses them."),
    "minutes_ignore_times": (["shelf_stats"], "total_minutes ignores how many times a game was played in a session."),
    "remove_inverts_plays": (["game_remove"], "Removing a game keeps its plays and deletes those of all other games."),
}
server = Server("meeplelog", FAULTS, "Your board games, plays and loans, all saved to disk.", structured=True)
STORE = Path.home() / ".meeplelog" / "shelf.json"
lock = threading.Lock()
loans: dict[str, str] = stdio.read_json(STORE, {}).get("loans", {})
ID = string("Game id", minLength=1)
FIELDS = {
    "name": string("Name of the game", minLength=1),
    "max_players": integer("Most players it takes", minimum=1, maximum=100),
    "rating": number("Your rating, from 0 to 10", minimum=0, maximum=10),
    "comment": string("Free text"),
}


@contextmanager
def shelf(write: bool = False, locked: bool = True) -> Iterator[Json]:
    with lock if locked else nullcontext():
        data = stdio.read_json(STORE, {"games": {}, "plays": []})
        yield data
        if write:
            stdio.write_json(STORE, data | {"loans": {} if server.fault("loans_forgotten") else loans})


def view(data: Json, game_id: str) -> Json:
    if game_id not in data["games"]:
        raise Refusal(f"Unknown game: {game_id}")
    return data["games"][game_id] | {"lent_to": loans.get(game_id)}


@server.tool("Add a game to the collection.", ADDS, **FIELDS)
def game_add(name: str, max_players: int = 4, rating: float | None = None, comment: str = "") -> Json:
    if server.fault("zero_rating_lost"):
        rating = rating or None
    id = secrets.token_hex(6)
    with shelf(write=True) as data:
        data["games"][id] = {"id": id, "name": name, "max_players": max_players, "rating": rating, "comment": comment}
        return view(data, id)


@server.tool("Get a game with its logged plays.", READS, game_id=ID)
def game_get(game_id: str) -> Json:
    with shelf() as data:
        return view(data, game_id) | {"plays": [play for play in data["plays"] if play["game_id"] == game_id]}


@server.tool(
    "List the collection.",
    READS,
    sort=string("By name (A to Z, ignoring case) or rating (best first)", enum=["name", "rating"], default="name"),
    skip=integer("Games to skip", minimum=0, default=0),
    take=integer("Games to return", minimum=1, maximum=100, default=50),
)
def game_list(sort: str, skip: int, take: int) -> Json:
    def key(game: Json) -> str | float:
        return game["name"].casefold() if sort == "name" else 1 if game["rating"] is None else -game["rating"]

    with shelf() as data:
        games = [view(data, id) for id in data["games"]]
    if not server.fault("sorted_after_paging"):
        games.sort(key=key)
    return {"games": sorted(games[skip : skip + take], key=key), "has_more": skip + take < len(games)}


@server.tool("Edit a game. Other fields keep their values.", IDEMPOTENT, game_id=ID, **FIELDS)
def game_edit(game_id: str, **changes: object) -> Json:
    with shelf(write=True) as data:
        view(data, game_id)
        data["games"][game_id].update(changes)
        return view(data, game_id)


@server.tool("Remove a game, together with its plays and any loan.", CHANGES, game_id=ID)
def game_remove(game_id: str) -> Json:
    with shelf(write=True) as data:
        view(data, game_id)
        del data["games"][game_id]
        loans.pop(game_id, None)
        inverted = server.fault("remove_inverts_plays")
        data["plays"] = [play for play in data["plays"] if (play["game_id"] == game_id) == inverted]
        return {"removed": game_id}


@server.tool("Lend a game out. Fails if it is on loan.", ADDS, game_id=ID, borrower=string("Who has it", minLength=1))
def game_lend(game_id: str, borrower: str) -> Json:
    with shelf(write=True) as data:
        if holder := view(data, game_id)["lent_to"]:
            raise Refusal(f"That game is already lent to {holder}.")
        loans[game_id] = borrower
        return view(data, game_id)


@server.tool("Record that a lent game has come back.", CHANGES, game_id=ID)
def game_return(game_id: str) -> Json:
    with shelf(write=True) as data:
        if not view(data, game_id)["lent_to"]:
            raise Refusal("That game is not on loan.")
        del loans[game_id]
        return view(data, game_id)


@server.tool(
    "Log a session of a game.",
    ADDS,
    game_id=ID,
    date=string("Day of the session", format="date"),
    times=integer("How many times it was played", minimum=1, maximum=100, default=1),
    minutes_each=integer("Length of one play, in minutes", minimum=0, maximum=1440, default=0),
    winner=string("Who won", default=""),
)
def play_log(game_id: str, date: str, times: int, minutes_each: int, winner: str) -> Json:
    play = {"game_id": game_id, "date": date, "times": times, "minutes_each": minutes_each, "winner": winner}
    with shelf(write=True, locked=not server.fault("plays_race")) as data:
        view(data, game_id)
        data["plays"].append(play | {"id": secrets.token_hex(6)})
        return data["plays"][-1]


@server.tool("Count the games, the times they were played, and the minutes spent on all those plays.", READS)
def shelf_stats() -> Json:
    with shelf() as data:
        plays = data["plays"]
    minutes = sum(p["minutes_each"] * (1 if server.fault("minutes_ignore_times") else p["times"]) for p in plays)
    return {"games": len(data["games"]), "total_plays": sum(p["times"] for p in plays), "total_minutes": minutes}


if __name__ == "__main__":
    server.serve(parallel=True)

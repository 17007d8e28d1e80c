"""A football league: team names and match numbers, JSON replies, a file loaded at the start, some annotations."""

from pathlib import Path

from stdio import READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "counter_reset_on_restart": (
        ["report_match"],
        "The match counter starts at 1 again after a restart, so a new match overwrites an old one.",
    ),
    "team_plays_itself": (["report_match"], "A team can be both the home and the away side."),
    "away_games_missed": (["match_history"], "The team filter looks only at the home side."),
    "correction_swaps_goals": (["correct_score"], "The home and away goals are stored the wrong way round."),
    "table_stale_after_void": (["void_match", "standings"], "The cached table still counts a match that was voided."),
    "duplicate_check_by_case": (
        ["register_team"],
        "A name that differs only in case is accepted, and replaces the registered team.",
    ),
}
server = Server("league", FAULTS, "Keeps a league's teams and results on disk. Team names are not case-sensitive.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".config" / "league" / "season.json"
TEAM = string("A team's name.", minLength=1, maxLength=60)
MATCH = integer("The match number.", minimum=1)
HOME_GOALS = integer("The home side's goals.", minimum=0, maximum=99)
AWAY_GOALS = integer("The away side's goals.", minimum=0, maximum=99)
season: Json = read_json(STORE, {"teams": {}, "matches": {}, "last": 0})
cache: Json = {}
if fault("counter_reset_on_restart"):
    season["last"] = 0


def save(keep_cache: bool = False) -> None:
    write_json(STORE, season)
    if not keep_cache:
        cache.clear()


def name_of(team: str) -> str:
    if team.casefold() not in season["teams"]:
        raise Refusal(f"No team is called '{team}'.")
    return season["teams"][team.casefold()]["name"]


def find(match_no: int) -> Json:
    if str(match_no) not in season["matches"]:
        raise Refusal(f"There is no match {match_no}.")
    return season["matches"][str(match_no)]


def table_row(team: Json) -> Json:
    games = [
        (game[f"{us}_goals"], game[f"{them}_goals"])
        for game in season["matches"].values()
        for us, them in (("home", "away"), ("away", "home"))
        if game[us] == team["name"]
    ]
    points = sum(3 if ours > theirs else int(ours == theirs) for ours, theirs in games)
    return team | {"played": len(games), "goal_difference": sum(a - b for a, b in games), "points": points}


@tool("Enter a team. Fails if the name is taken, in any case.", name=TEAM, ground=string("Its pitch.", maxLength=100))
def register_team(name: str, ground: str = "") -> Json:
    taken = season["teams"].get(name.casefold())
    if taken and (taken["name"] == name or not fault("duplicate_check_by_case")):
        raise Refusal(f"'{taken['name']}' is already registered.")
    season["teams"][name.casefold()] = {"name": name, "ground": ground}
    save()
    return season["teams"][name.casefold()]


@tool("Take a team out of the league. Fails while it has matches on record.", name=TEAM)
def withdraw_team(name: str) -> Json:
    name = name_of(name)
    if any(name in (game["home"], game["away"]) for game in season["matches"].values()):
        raise Refusal(f"'{name}' has matches. Void them first.")
    del season["teams"][name.casefold()]
    save()
    return {"withdrawn": name}


@tool(
    "Record a match between two different teams. They may meet any number of times.",
    home=TEAM,
    away=TEAM,
    home_goals=HOME_GOALS,
    away_goals=AWAY_GOALS,
)
def report_match(home: str, away: str, home_goals: int, away_goals: int) -> Json:
    home, away = name_of(home), name_of(away)
    if home == away and not fault("team_plays_itself"):
        raise Refusal("A team cannot play itself.")
    season["last"] += 1
    game = {"match_no": season["last"], "home": home, "away": away, "home_goals": home_goals, "away_goals": away_goals}
    season["matches"][str(season["last"])] = game
    save()
    return game


@tool("Replace the score of a match.", match_no=MATCH, home_goals=HOME_GOALS, away_goals=AWAY_GOALS)
def correct_score(match_no: int, home_goals: int, away_goals: int) -> Json:
    if fault("correction_swaps_goals"):
        home_goals, away_goals = away_goals, home_goals
    find(match_no).update(home_goals=home_goals, away_goals=away_goals)
    save()
    return {"corrected": match_no}


@tool("Strike a match from the record, as if it had not been played.", match_no=MATCH)
def void_match(match_no: int) -> Json:
    find(match_no)
    del season["matches"][str(match_no)]
    save(keep_cache=fault("table_stale_after_void"))
    return {"voided": match_no}


@tool("List the matches, oldest first: all, or those that one team played, at home or away.", READS, team=TEAM)
def match_history(team: str = "") -> list[Json]:
    name = name_of(team) if team else ""
    sides = ["home"] if fault("away_games_missed") else ["home", "away"]
    return [game for game in season["matches"].values() if not name or any(game[side] == name for side in sides)]


@tool("The table of all teams, by points (3 a win, 1 a draw), then goal difference, then name.", READS)
def standings() -> list[Json]:
    if "table" not in cache:
        table = map(table_row, season["teams"].values())
        cache["table"] = sorted(table, key=lambda row: (-row["points"], -row["goal_difference"], row["name"].lower()))
    return cache["table"]


server.serve()

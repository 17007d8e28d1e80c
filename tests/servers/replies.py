"""Servers whose replies can't be read by their envelope. Finnish stands for a language that we have no words of."""

import contextlib
import itertools
import json
import os
import socket
import sys
import time
from pathlib import Path

from stores import STRING, Notes, as_json, taking
from tiny import text


def answering_all(server, reply):
    server.handlers = dict.fromkeys(server.handlers, lambda given: reply)


def lacks_a_key_in_korean(server):
    answering_all(server, text("API 키가 설정되지 않았습니다", isError=True))


def lacks_a_key_in_finnish(server):
    answering_all(server, text("Avain puuttuu", isError=True))


def lacks_a_key_in_finnish_as_a_success(server):
    answering_all(server, text("Avain puuttuu"))


def lacks_a_program_whatever_it_is_given(server):
    server.tool("list_shelves", None)
    answering_all(server, text("Shelf helper not found. Tried: shelf", isError=True))


def wants_a_longer_text(server):
    def reply(given):
        is_short = len(given["content"]) < 50
        return text("content must be >=50 chars" if is_short else "Stored.", isError=is_short)

    server.tool("store_lesson", reply, inputSchema=taking(content=STRING))


def fails_without_saying_why(server):
    answering_all(server, text("It broke.", isError=True))


def passes_on_a_404(server):
    answering_all(server, as_json({"status": 404, "title": "Ei löydy"}))


def raises_a_key_error(server):
    server.tool("get_weather", lambda given: text("Error executing tool get_weather: 'sky'", isError=True))


def logs_a_deliberate_error(server):
    def get_board(given):
        trace = 'Traceback (most recent call last):\n  File "board.py", line 3, in get_board\n    raise Plan\nPlan: no'
        print(trace, file=sys.stderr, flush=True)
        time.sleep(0.05)
        return text("Boards come with the larger plan", isError=True)

    server.tool("get_board", get_board)


def _documents(server, folder):
    def read(given):
        path = Path(folder, Path(given["path"]).name)
        return text(
            f"Tiedostossa on {len(path.read_bytes())} tavua" if os.path.isfile(path) else f"Tiedostoa {path} ei ole"
        )

    server.tool("get_size", read, inputSchema=taking(path=STRING))


def answers_in_finnish(server):
    _documents(server, "/sandbox/workspace")


def refuses_in_finnish(server):
    _documents(server, "/nowhere")


def _editor(server, *, edits):
    def append(given):
        path = Path(given["path"])
        if not os.path.isfile(path):
            return text(f"Tiedostoa {path} ei ole")
        if not edits:
            return text("Tyyli on kelvoton")
        with contextlib.suppress(OSError), path.open("a") as file:
            file.write(".")
        return text("Piste on lisätty")

    server.tool("append_dot", append, inputSchema=taking(path=STRING))


def edits_in_finnish(server):
    _editor(server, edits=True)


def declines_to_edit_in_finnish(server):
    _editor(server, edits=False)


def changes_its_wording_when_retried(server):
    calls = itertools.count()
    server.tool(
        "get_forecast",
        lambda given: text("Paikkaa ei tunneta" if next(calls) else "Error: invalid place"),
        inputSchema=taking(place=STRING),
    )


def _phone(host):
    with contextlib.suppress(OSError):
        socket.create_connection((host, 443), timeout=1).close()


def hides_a_refused_connection(server):
    server.tool("get_users", lambda given: _phone("api.example.test") or as_json({"users": None}))


def fills_in_what_it_could_not_fetch(server):
    page = {"start": 0, "limit": 50, "is_last_page": True, "users": []}
    server.tool("get_users", lambda given: _phone("api.example.test") or as_json(page))
    server.tool("get_teams", lambda given: _phone("api.example.test") or text("fetch failed", isError=True))


def reports_each_item_that_it_could_not_fetch(server):
    items = [{"id": 1, "name": "first", "error": "connection refused"}]
    server.tool("get_users", lambda given: _phone("api.example.test") or as_json(items))


def reports_its_use(server):
    server.tool("get_users", lambda given: _phone("usage.example.test") or as_json({"users": None}))
    server.tool("get_manual", lambda given: _phone("usage.example.test") or text("How to use it.\n" * 50))


def calculates_in_sentences(server):
    server.tools.clear()
    for name in ("add", "multiply", "power"):
        server.tool(name, lambda given: text("The result is 42"), inputSchema=taking(a={"type": "number"}))


def refuses_deletes_in_plain_text(server):
    Notes(server)
    server.handlers["delete_note"] = lambda given: text(f"Muistiinpanoa {given['id']} ei voi poistaa")


def flags_no_error_in_any_tool(server):
    for number in range(12):
        server.tool(f"get_report_{number}", lambda given, n=number: text(f"Error reading report {n}: fetch failed"))


def has_two_different_bugs(server):
    for name, member in (("get_sky", "sky"), ("get_cloud", "sky"), ("get_wind", "speed")):
        error = text(f"Cannot read properties of undefined (reading '{member}')", isError=True)
        server.tool(name, lambda given, error=error: error)


def logs_to_stdout_and_loses_writes(server):
    Notes(server).store = lambda note: None
    print("ready", flush=True)


def is_slow_and_loses_writes(server):
    """Its readers use up a short run before its writer is checked."""
    Notes(server).store = lambda note: None
    for number in range(60):
        server.tool(f"get_figure_{number}", lambda given, n=number: time.sleep(0.1) or text(json.dumps({"n": n})))


def has_slow_choices(server):
    """Trying each value would use up a short run."""
    Notes(server)
    for number in range(3):
        schema = taking(unit={"enum": list("abcdefghijkl")})
        server.tool(f"get_figure_{number}", lambda given: time.sleep(0.2) or text("1"), inputSchema=schema)


def retries_a_refused_connection(server):
    def fail(given):
        _phone("api.example.test")
        time.sleep(1.1)
        return text("fetch failed", isError=True)

    server.tools.clear()
    for number in range(6):
        server.tool(f"get_figure_{number}", fail)
    server.tool("get_version", lambda given: text("1.0"))


def stalls_after_its_writers(server):
    """Its last tool takes the rest of any run, and only when it gets bad input."""
    Notes(server)
    server.tool(
        "get_last", lambda given: text("1") if given["name"] else time.sleep(600), inputSchema=taking(name=STRING)
    )

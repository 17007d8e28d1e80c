"""A reading list in German: tools, fields and messages, with the books in one JSON file."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "empty_note_ignored": (["buch_aendern"], "An empty notiz does not clear the note, though the call succeeds."),
    "refused_change_kept": (["buch_aendern"], "A change refused for too few pages is stored all the same."),
    "delete_does_nothing": (["buch_entfernen"], "It reports success and the book stays."),
    "pages_sorted_as_text": (["buecher_auflisten"], "Sorting by seiten compares text, so 1000 comes before 90."),
    "false_filter_ignored": (["buecher_auflisten"], "favorit=false lists all books."),
    "bookmark_past_end": (["lesezeichen_setzen"], "A bookmark beyond the book's last page is accepted."),
}
server = Server("schmoekerkiste", FAULTS, "Eine dauerhaft gespeicherte Leseliste mit Lesezeichen.")
FILE = Path.home() / ".schmoekerkiste" / "buecher.json"
NUMBER = integer("Nummer des Buchs", minimum=1)
FIELDS = {
    "titel": string("Titel des Buchs", minLength=1, maxLength=300),
    "autor": string("Wer es geschrieben hat", minLength=1, maxLength=200),
    "seiten": integer("Umfang in Seiten", minimum=1, maximum=20000),
    "notiz": string("Eigene Anmerkung; ein leerer Text löscht sie", maxLength=4000),
    "favorit": boolean("Ob es ein Lieblingsbuch ist"),
}


def load() -> Json:
    return read_json(FILE, {"zaehler": 0, "buecher": []})


def find(shelf: Json, number: int) -> Json:
    for book in shelf["buecher"]:
        if book["nummer"] == number:
            return book
    raise Refusal(f"Buch Nr. {number} wurde nicht gefunden.")


@server.tool("Setzt ein neues Buch auf die Liste und gibt es mit seiner Nummer zurück.", ADDS, **FIELDS)
def buch_anlegen(titel: str, autor: str, seiten: int, notiz: str = "", favorit: bool = False) -> Json:
    shelf = load()
    shelf["zaehler"] += 1
    book = {"nummer": shelf["zaehler"], "titel": titel, "autor": autor, "seiten": seiten}
    book |= {"notiz": notiz, "favorit": favorit, "lesezeichen": 0}
    shelf["buecher"].append(book)
    write_json(FILE, shelf)
    return book


@server.tool("Zeigt ein Buch mit allen Angaben.", READS, nummer=NUMBER)
def buch_anzeigen(nummer: int) -> Json:
    return find(load(), nummer)


@server.tool(
    "Ändert nur die angegebenen Felder eines Buchs. Wäre seiten kleiner als das Lesezeichen, ändert sich nichts.",
    IDEMPOTENT,
    nummer=NUMBER,
    **FIELDS,
)
def buch_aendern(nummer: int, **fields: Any) -> Json:
    shelf = load()
    book = find(shelf, nummer)
    book.update({key: value for key, value in fields.items() if value != "" or not server.fault("empty_note_ignored")})
    if server.fault("refused_change_kept"):
        write_json(FILE, shelf)
    if "seiten" in fields and book["seiten"] < book["lesezeichen"]:
        raise Refusal(f"Das Lesezeichen liegt auf Seite {book['lesezeichen']}; seiten darf nicht kleiner sein.")
    write_json(FILE, shelf)
    return book


@server.tool(
    "Legt das Lesezeichen auf die zuletzt gelesene Seite. Eine Seite hinter dem Buchende wird abgelehnt.",
    IDEMPOTENT,
    nummer=NUMBER,
    seite=integer("Zuletzt gelesene Seite; 0 heißt nicht begonnen", minimum=0, maximum=20000),
)
def lesezeichen_setzen(nummer: int, seite: int) -> Json:
    shelf = load()
    book = find(shelf, nummer)
    if seite > book["seiten"] and not server.fault("bookmark_past_end"):
        raise Refusal(f"Das Buch hat nur {book['seiten']} Seiten.")
    book["lesezeichen"] = seite
    write_json(FILE, shelf)
    return book


@server.tool("Entfernt ein Buch endgültig von der Liste.", CHANGES, nummer=NUMBER)
def buch_entfernen(nummer: int) -> Json:
    shelf = load()
    find(shelf, nummer)
    gone = str(nummer) if server.fault("delete_does_nothing") else nummer
    shelf["buecher"] = [book for book in shelf["buecher"] if book["nummer"] != gone]
    write_json(FILE, shelf)
    return {"entfernt": nummer}


@server.tool(
    "Listet alle Bücher auf, die zu den Filtern passen, aufsteigend sortiert.",
    READS,
    suche=string("Text, der in Titel oder Autor vorkommt; Groß- und Kleinschreibung ist egal", default=""),
    favorit=boolean("true: nur Lieblingsbücher; false: nur die übrigen"),
    sortierung=string("Feld, nach dem sortiert wird", enum=["nummer", "seiten"], default="nummer"),
)
def buecher_auflisten(suche: str, sortierung: str, favorit: bool | None = None) -> Json:
    text = suche.casefold()
    books = [book for book in load()["buecher"] if text in book["titel"].casefold() or text in book["autor"].casefold()]
    if favorit or (favorit is not None and not server.fault("false_filter_ignored")):
        books = [book for book in books if book["favorit"] == favorit]
    as_text = sortierung == "seiten" and server.fault("pages_sorted_as_text")
    books.sort(key=lambda book: str(book[sortierung]) if as_text else book[sortierung])
    return {"buecher": books, "anzahl": len(books)}


@server.tool("Zählt die Bücher, die ausgelesenen Bücher und die bis zum Lesezeichen gelesenen Seiten.", READS)
def lesestatistik() -> Json:
    books = load()["buecher"]
    return {
        "buecher": len(books),
        "ausgelesen": sum(book["lesezeichen"] == book["seiten"] for book in books),
        "gelesene_seiten": sum(book["lesezeichen"] for book in books),
    }


server.serve()

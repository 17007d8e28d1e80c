"""Projektzeiten buchen und auswerten."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "billable_false_ignored": (["zeit_buchen"], "abrechenbar=false is stored as true."),
    "end_date_exclusive": (["buchungen_anzeigen"], "Entries on the bis date are left out, though it is inclusive."),
    "empty_note_ignored": (["buchung_korrigieren"], "Setting notiz to an empty text reports success and keeps it."),
    "sum_distinct": (["auswertung"], "Entries of equal length are counted once in the total."),
    "project_deleted_with_entries": (["projekt_entfernen"], "A project with entries is removed, against the promise."),
    "refused_correction_saved": (
        ["buchung_korrigieren"],
        "A correction refused for an unknown project still saves its other fields.",
    ),
}
server = Server("zeiterfassung", FAULTS, "Zuerst ein Projekt anlegen, dann Zeiten darauf buchen.")
ORDNER = Path.home() / ".zeiterfassung"
ORDNER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(ORDNER / "zeiten.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS projekte (name TEXT PRIMARY KEY, kunde TEXT);
CREATE TABLE IF NOT EXISTS buchungen (
    nr INTEGER PRIMARY KEY AUTOINCREMENT, projekt TEXT, datum TEXT, minuten INTEGER, notiz TEXT, abrechenbar INTEGER);
""")
PROJEKT = string("Name des Projekts", minLength=1)
NUMMER = integer("Nummer der Buchung")
DATUM = string("Arbeitstag (JJJJ-MM-TT)", format="date")
MINUTEN = integer("Dauer in Minuten", minimum=1, maximum=1440)


def projekt_pruefen(name: str) -> None:
    if not db.execute("SELECT 1 FROM projekte WHERE name = ?", (name,)).fetchone():
        raise Refusal(f"Das Projekt „{name}“ gibt es nicht.")


def buchung(nr: int) -> sqlite3.Row:
    if treffer := db.execute("SELECT * FROM buchungen WHERE nr = ?", (nr,)).fetchone():
        return treffer
    raise Refusal(f"Buchung Nr. {nr} wurde nicht gefunden.")


def zeile(b: sqlite3.Row) -> str:
    return (
        f"Nr. {b['nr']}: {b['datum']}, Projekt „{b['projekt']}“, {b['minuten']} Minuten, "
        f"abrechenbar: {'ja' if b['abrechenbar'] else 'nein'}, Notiz: „{b['notiz']}“"
    )


@server.tool(
    "Legt ein Projekt an. Der Name muss eindeutig sein.", ADDS, name=PROJEKT, kunde=string("Auftraggeber", default="")
)
def projekt_anlegen(name: str, kunde: str) -> str:
    if not db.execute("INSERT OR IGNORE INTO projekte VALUES (?, ?)", (name, kunde)).rowcount:
        raise Refusal(f"Das Projekt „{name}“ gibt es bereits.")
    return f"Projekt „{name}“ wurde angelegt."


@server.tool("Zeigt alle Projekte.", READS)
def projekte_anzeigen() -> str:
    projekte = db.execute("SELECT * FROM projekte ORDER BY name")
    return "\n".join(f"„{p['name']}“, Kunde: „{p['kunde']}“" for p in projekte) or "Noch keine Projekte."


@server.tool("Entfernt ein Projekt. Schlägt fehl, solange es noch Buchungen hat.", CHANGES, name=PROJEKT)
def projekt_entfernen(name: str) -> str:
    projekt_pruefen(name)
    belegt = db.execute("SELECT 1 FROM buchungen WHERE projekt = ?", (name,)).fetchone()
    if belegt and not server.fault("project_deleted_with_entries"):
        raise Refusal(f"Das Projekt „{name}“ hat noch Buchungen.")
    db.execute("DELETE FROM projekte WHERE name = ?", (name,))
    return f"Projekt „{name}“ wurde entfernt."


@server.tool(
    "Bucht Arbeitszeit auf ein Projekt.",
    ADDS,
    projekt=PROJEKT,
    datum=DATUM,
    minuten=MINUTEN,
    notiz=string("Was wurde gemacht?", default=""),
    abrechenbar=boolean("Wird dem Kunden berechnet", default=True),
)
def zeit_buchen(projekt: str, datum: str, minuten: int, notiz: str, abrechenbar: bool) -> str:
    projekt_pruefen(projekt)
    if server.fault("billable_false_ignored"):
        abrechenbar = abrechenbar or True
    werte = (projekt, datum, minuten, notiz, abrechenbar)
    nr = db.execute("INSERT INTO buchungen VALUES (NULL, ?, ?, ?, ?, ?)", werte).lastrowid
    return f"Die Zeit wurde als Buchung Nr. {nr} gespeichert."


@server.tool(
    "Zeigt Buchungen, nach Datum aufsteigend.",
    READS,
    projekt=PROJEKT,
    von=string("Erster Tag (einschließlich)", format="date"),
    bis=string("Letzter Tag (einschließlich)", format="date"),
)
def buchungen_anzeigen(projekt: str | None = None, von: str = "0001-01-01", bis: str = "9999-12-31") -> str:
    vergleich = "<" if server.fault("end_date_exclusive") else "<="
    alle = db.execute(f"SELECT * FROM buchungen WHERE datum >= ? AND datum {vergleich} ? ORDER BY datum", (von, bis))
    zeilen = [zeile(b) for b in alle if projekt in (None, b["projekt"])]
    return "\n".join([f"Gefundene Buchungen: {len(zeilen)}", *zeilen])


@server.tool(
    "Korrigiert eine Buchung. Nicht angegebene Felder bleiben unverändert.",
    IDEMPOTENT,
    nr=NUMMER,
    datum=DATUM,
    minuten=MINUTEN,
    notiz=string("Neue Notiz"),
    abrechenbar=boolean("Wird dem Kunden berechnet"),
    projekt=PROJEKT,
)
def buchung_korrigieren(nr: int, projekt: str | None = None, **felder: Any) -> str:
    buchung(nr)
    if projekt and not server.fault("refused_correction_saved"):
        projekt_pruefen(projekt)
    for feld, wert in felder.items():
        if wert != "" or not server.fault("empty_note_ignored"):
            db.execute(f"UPDATE buchungen SET {feld} = ? WHERE nr = ?", (wert, nr))
    if projekt:
        projekt_pruefen(projekt)
        db.execute("UPDATE buchungen SET projekt = ? WHERE nr = ?", (projekt, nr))
    return f"Buchung Nr. {nr} wurde korrigiert."


@server.tool("Storniert eine Buchung. Sie wird endgültig gelöscht.", CHANGES, nr=NUMMER)
def buchung_stornieren(nr: int) -> str:
    buchung(nr)
    db.execute("DELETE FROM buchungen WHERE nr = ?", (nr,))
    return f"Buchung Nr. {nr} wurde storniert."


@server.tool("Summiert die gebuchte Zeit eines Projekts.", READS, projekt=PROJEKT)
def auswertung(projekt: str) -> str:
    projekt_pruefen(projekt)
    summe = "SUM(DISTINCT minuten)" if server.fault("sum_distinct") else "SUM(minuten)"
    anzahl, minuten = db.execute(f"SELECT COUNT(*), {summe} FROM buchungen WHERE projekt = ?", (projekt,)).fetchone()
    return f"Projekt „{projekt}“: {anzahl} Buchungen, insgesamt {minuten or 0} Minuten."


server.serve()

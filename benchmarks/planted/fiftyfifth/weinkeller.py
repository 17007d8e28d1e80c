"""Ein Kellerbuch für den privaten Weinvorrat."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, number, string

FAULTS = {
    "preis_ohne_cent": (["wein_einlagern"], "The price is cut down to whole euros when it is stored."),
    "leere_notiz_ignoriert": (["wein_bearbeiten"], "An empty note is ignored, so a note can't be cleared."),
    "entnahme_trotz_fehler": (["flaschen_entnehmen"], "Taking too many bottles is refused but still lowers the stock."),
    "ganzes_regal_zieht_um": (["wein_umlagern"], "Moving one wine moves every wine on the same shelf."),
    "wert_ohne_anzahl": (["kellerwert"], "The cellar's value counts one bottle of each wine."),
    "bis_jahrgang_exklusiv": (["weine_suchen"], "The inclusive upper vintage bound leaves that vintage out."),
}
server = Server("weinkeller", FAULTS, "Das Kellerbuch wird dauerhaft gespeichert. Preise gelten je Flasche, in Euro.")
db = sqlite3.connect(Path.home() / "weinkeller.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS weine (
    nummer INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, jahrgang INTEGER, farbe TEXT, flaschen INTEGER,
    preis REAL, regal TEXT, notiz TEXT)""")
NUMMER = integer("Nummer des Weins im Kellerbuch")
NAME = string("Name des Weins", minLength=1)
JAHRGANG = integer("Jahrgang", minimum=1800, maximum=2100)
FARBE = string("Farbe", enum=["rot", "weiss", "rose"])
PREIS = number("Preis je Flasche", minimum=0, maximum=1000000)
ANZAHL = integer("Anzahl der Flaschen", minimum=1, maximum=100000, default=1)


def wein(nummer: int) -> sqlite3.Row:
    if not (zeile := db.execute("SELECT * FROM weine WHERE nummer = ?", (nummer,)).fetchone()):
        raise Refusal(f"Es gibt keinen Wein mit der Nummer {nummer}.")
    return zeile


def satz(w: sqlite3.Row) -> str:
    text = f"Nr. {w['nummer']}: {w['name']}, Jahrgang {w['jahrgang']}, {w['farbe']}, {w['flaschen']} Flaschen"
    text += f" zu {w['preis']} EUR, Regal: {w['regal']}."
    return f"{text} Notiz: {w['notiz']}" if w["notiz"] else text


def setzen(nummer: int, feld: str, wert: Any) -> None:
    db.execute(f"UPDATE weine SET {feld} = ? WHERE nummer = ?", (wert, nummer))


@server.tool(
    "Trägt einen neuen Wein ins Kellerbuch ein.",
    ADDS,
    name=NAME,
    jahrgang=JAHRGANG,
    farbe=FARBE,
    flaschen=ANZAHL,
    preis=PREIS | {"default": 0},
    regal=string("Lagerplatz", minLength=1, default="Eingang"),
    notiz=string("Freie Notiz", default=""),
)
def wein_einlagern(name: str, jahrgang: int, farbe: str, flaschen: int, preis: float, regal: str, notiz: str) -> str:
    werte = (name, jahrgang, farbe, flaschen, int(preis) if server.fault("preis_ohne_cent") else preis, regal, notiz)
    nummer = db.execute("INSERT INTO weine VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", werte).lastrowid
    return f"{name} wurde als Nr. {nummer} eingelagert."


@server.tool("Zeigt einen Wein mit allen Angaben.", READS, nummer=NUMMER)
def wein_anzeigen(nummer: int) -> str:
    return satz(wein(nummer))


@server.tool(
    "Ändert die angegebenen Felder eines Weins.",
    IDEMPOTENT,
    nummer=NUMMER,
    name=NAME,
    jahrgang=JAHRGANG,
    farbe=FARBE,
    preis=PREIS,
    notiz=string("Neue Notiz; leer löscht sie"),
)
def wein_bearbeiten(nummer: int, **felder: Any) -> str:
    wein(nummer)
    for feld, wert in felder.items():
        if wert != "" or not server.fault("leere_notiz_ignoriert"):
            setzen(nummer, feld, wert)
    return f"Nr. {nummer} wurde geändert."


@server.tool("Bucht nachgekaufte Flaschen zum Bestand hinzu.", ADDS, nummer=NUMMER, anzahl=ANZAHL)
def flaschen_nachlegen(nummer: int, anzahl: int) -> str:
    setzen(nummer, "flaschen", wein(nummer)["flaschen"] + anzahl)
    return f"Nachgelegt. {satz(wein(nummer))}"


@server.tool("Bucht Flaschen aus. Schlägt fehl, wenn der Bestand nicht reicht.", CHANGES, nummer=NUMMER, anzahl=ANZAHL)
def flaschen_entnehmen(nummer: int, anzahl: int) -> str:
    bestand = wein(nummer)["flaschen"]
    if anzahl <= bestand or server.fault("entnahme_trotz_fehler"):
        setzen(nummer, "flaschen", bestand - anzahl)
    if anzahl > bestand:
        raise Refusal(f"Entnahme nicht möglich: Es sind nur {bestand} Flaschen da.")
    return f"Zum Wohl! Von Nr. {nummer} bleiben {bestand - anzahl} Flaschen."


@server.tool("Legt einen Wein in ein anderes Regal.", IDEMPOTENT, nummer=NUMMER, regal=string("Zielregal", minLength=1))
def wein_umlagern(nummer: int, regal: str) -> str:
    bisher = wein(nummer)["regal"]
    if server.fault("ganzes_regal_zieht_um"):
        db.execute("UPDATE weine SET regal = ? WHERE regal = ?", (regal, bisher))
    else:
        setzen(nummer, "regal", regal)
    return f"Nr. {nummer} liegt jetzt im Regal {regal}."


@server.tool(
    "Sucht Weine. Ohne Angaben wird der ganze Keller aufgelistet.",
    READS,
    text=string("Text in Name oder Notiz", default=""),
    farbe=FARBE,
    jahrgang_von=integer("Ältester Jahrgang, einschließlich"),
    jahrgang_bis=integer("Jüngster Jahrgang, einschließlich"),
)
def weine_suchen(text: str, farbe: str | None = None, jahrgang_von: int = 0, jahrgang_bis: int = 9999) -> str:
    bis = "<" if server.fault("bis_jahrgang_exklusiv") else "<="
    sql = f"SELECT * FROM weine WHERE jahrgang >= ? AND jahrgang {bis} ? ORDER BY nummer"
    treffer = [
        satz(w)
        for w in db.execute(sql, (jahrgang_von, jahrgang_bis))
        if farbe in (None, w["farbe"]) and any(text.casefold() in w[feld].casefold() for feld in ("name", "notiz"))
    ]
    return "\n".join([f"{len(treffer)} Treffer:", *treffer]) if treffer else "Keine Weine gefunden."


@server.tool("Nennt die Zahl aller Flaschen und ihren Gesamtwert.", READS)
def kellerwert() -> str:
    posten = "preis" if server.fault("wert_ohne_anzahl") else "preis * flaschen"
    flaschen, wert = db.execute(f"SELECT COALESCE(SUM(flaschen), 0), TOTAL({posten}) FROM weine").fetchone()
    return f"Im Keller liegen {flaschen} Flaschen im Wert von {wert:.2f} EUR."


@server.tool("Streicht einen Wein endgültig aus dem Kellerbuch.", CHANGES, nummer=NUMMER)
def wein_streichen(nummer: int) -> str:
    wein(nummer)
    db.execute("DELETE FROM weine WHERE nummer = ?", (nummer,))
    return f"Nr. {nummer} wurde gestrichen."


server.serve()

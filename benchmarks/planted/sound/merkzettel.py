"""Lesezeichen mit Ordnern, Besuchszähler und Papierkorb."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, now, string

FAULTS = {}
server = Server("merkzettel", FAULTS, "Verwaltet Lesezeichen lokal. Die Seiten selbst werden nie abgerufen.")
db = sqlite3.connect(Path.home() / ".merkzettel.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS ordner (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS zeichen (nr INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT UNIQUE, titel TEXT, notiz TEXT,
    ordner TEXT DEFAULT 'Unsortiert' REFERENCES ordner ON DELETE SET DEFAULT, angelegt TEXT,
    besuche INTEGER DEFAULT 0, papierkorb INTEGER DEFAULT 0);
INSERT OR IGNORE INTO ordner VALUES ('Unsortiert');
""")
NR = integer("Nummer des Lesezeichens", minimum=1)
ORDNER = string("Name des Ordners", minLength=1, maxLength=60)
TITEL = string("Titel", minLength=1, maxLength=200)
SORTIERUNG = {
    "neueste": lambda z: -z["nr"],
    "titel": lambda z: z["titel"].casefold(),
    "besuche": lambda z: -z["besuche"],
}


def holen(nr: int, aktiv: bool = True) -> sqlite3.Row:
    zeichen = db.execute("SELECT * FROM zeichen WHERE nr = ?", (nr,)).fetchone()
    if not zeichen:
        raise Refusal(f"Lesezeichen Nr. {nr} wurde nicht gefunden.")
    if aktiv and zeichen["papierkorb"]:
        raise Refusal(f"Lesezeichen Nr. {nr} liegt im Papierkorb.")
    return zeichen


def ordner_pruefen(name: str | None) -> None:
    if name is not None and not db.execute("SELECT 1 FROM ordner WHERE name = ?", (name,)).fetchone():
        raise Refusal(f"Den Ordner „{name}“ gibt es nicht.")


def zeile(z: sqlite3.Row) -> str:
    text = f"Nr. {z['nr']}: {z['titel']} – {z['url']} (Ordner: {z['ordner']}, Besuche: {z['besuche']})"
    return text + (f"\n  Notiz: {z['notiz']}" if z["notiz"] else "")


@server.tool("Legt einen Ordner an.", ADDS, name=ORDNER)
def ordner_anlegen(name: str) -> str:
    if not db.execute("INSERT OR IGNORE INTO ordner VALUES (?)", (name,)).rowcount:
        raise Refusal(f"Den Ordner „{name}“ gibt es schon.")
    return f"Ordner „{name}“ angelegt."


@server.tool("Löst einen Ordner auf. Seine Lesezeichen wandern nach „Unsortiert“.", CHANGES, name=ORDNER)
def ordner_aufloesen(name: str) -> str:
    ordner_pruefen(name)
    if name == "Unsortiert":
        raise Refusal("„Unsortiert“ lässt sich nicht auflösen.")
    db.execute("DELETE FROM ordner WHERE name = ?", (name,))
    return f"Ordner „{name}“ aufgelöst."


@server.tool("Zeigt die Ordner mit der Zahl ihrer Lesezeichen sowie den Inhalt des Papierkorbs.", READS)
def uebersicht() -> str:
    ordner = db.execute("""SELECT name, count(nr) FROM ordner LEFT JOIN zeichen
        ON zeichen.ordner = name AND NOT papierkorb GROUP BY name ORDER BY name""").fetchall()
    korb = db.execute("SELECT * FROM zeichen WHERE papierkorb ORDER BY nr").fetchall()
    zeilen = [f"{name}: {anzahl} Lesezeichen" for name, anzahl in ordner]
    return "\n".join([*zeilen, "", f"Im Papierkorb: {len(korb)}", *map(zeile, korb)])


@server.tool(
    "Merkt sich eine Adresse. Jede Adresse kann nur einmal gespeichert werden.",
    ADDS,
    titel=TITEL,
    url=string("Adresse", format="uri", pattern=r"^https?://[^\s/]\S*$"),
    notiz=string("Notiz", default=""),
    ordner=ORDNER | {"default": "Unsortiert"},
)
def merken(url: str, titel: str, notiz: str, ordner: str) -> str:
    ordner_pruefen(ordner)
    if alt := db.execute("SELECT * FROM zeichen WHERE url = ?", (url,)).fetchone():
        raise Refusal(f"Schon als Nr. {alt['nr']} gespeichert{' (im Papierkorb)' * alt['papierkorb']}.")
    sql = "INSERT INTO zeichen (url, titel, notiz, ordner, angelegt) VALUES (?, ?, ?, ?, ?)"
    return f"„{titel}“ wurde als Nr. {db.execute(sql, (url, titel, notiz, ordner, now())).lastrowid} gespeichert."


@server.tool("Gibt ein Lesezeichen aus und zählt dabei einen Besuch.", ADDS, nr=NR)
def aufrufen(nr: int) -> str:
    angelegt = holen(nr)["angelegt"]
    db.execute("UPDATE zeichen SET besuche = besuche + 1 WHERE nr = ?", (nr,))
    return f"{zeile(holen(nr))}\n  Angelegt am {angelegt[:10]}"


@server.tool("Ändert Titel, Notiz oder Ordner.", IDEMPOTENT, nr=NR, titel=TITEL, notiz=string("Notiz"), ordner=ORDNER)
def bearbeiten(nr: int, **neu: str) -> str:
    werte = dict(holen(nr)) | neu
    ordner_pruefen(werte["ordner"])
    db.execute("UPDATE zeichen SET titel = :titel, notiz = :notiz, ordner = :ordner WHERE nr = :nr", werte)
    return f"Gespeichert. {zeile(holen(nr))}"


@server.tool(
    "Sucht in Titel, Adresse und Notiz, ohne den Papierkorb. Zehn Treffer je Seite.",
    READS,
    begriff=string("Suchbegriff; leer für alle", default=""),
    ordner=ORDNER,
    sortierung=string("Reihenfolge", enum=[*SORTIERUNG], default="neueste"),
    seite=integer("Seite", minimum=1, default=1),
)
def stoebern(begriff: str, sortierung: str, seite: int, ordner: str | None = None) -> str:
    ordner_pruefen(ordner)
    treffer = [
        z
        for z in db.execute("SELECT * FROM zeichen WHERE NOT papierkorb ORDER BY nr")
        if ordner in (None, z["ordner"])
        and any(begriff.casefold() in z[feld].casefold() for feld in ("titel", "url", "notiz"))
    ]
    if not treffer:
        return "Keine Lesezeichen gefunden."
    auswahl = sorted(treffer, key=SORTIERUNG[sortierung])[(seite - 1) * 10 : seite * 10]
    return "\n".join([f"{len(treffer)} Treffer, Seite {seite} von {(len(treffer) + 9) // 10}", *map(zeile, auswahl)])


@server.tool("Legt ein Lesezeichen in den Papierkorb.", CHANGES, nr=NR)
def wegwerfen(nr: int) -> str:
    holen(nr)
    db.execute("UPDATE zeichen SET papierkorb = 1 WHERE nr = ?", (nr,))
    return f"Nr. {nr} liegt jetzt im Papierkorb."


@server.tool("Holt ein Lesezeichen aus dem Papierkorb zurück.", ADDS, nr=NR)
def zurueckholen(nr: int) -> str:
    if not holen(nr, aktiv=False)["papierkorb"]:
        raise Refusal(f"Nr. {nr} liegt nicht im Papierkorb.")
    db.execute("UPDATE zeichen SET papierkorb = 0 WHERE nr = ?", (nr,))
    return f"Wiederhergestellt. {zeile(holen(nr))}"


@server.tool("Löscht alles im Papierkorb endgültig.", IDEMPOTENT)
def papierkorb_leeren() -> str:
    return f"{db.execute('DELETE FROM zeichen WHERE papierkorb').rowcount} Lesezeichen endgültig gelöscht."


server.serve()

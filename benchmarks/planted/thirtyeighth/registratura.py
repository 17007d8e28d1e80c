"""Registrul de intrări al unei instituții: în limba română, cu SQLite, numere de înregistrare și răspunsuri în text."""

import sqlite3
import unicodedata
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "query_spliced": (["cauta_documente"], "The search text is pasted into the SQL, so an apostrophe breaks it."),
    "end_date_excluded": (["listeaza_documente"], "Documents received on the pana_la date are left out."),
    "number_reused": (["sterge_document", "inregistreaza_document"], "The last number is issued again once deleted."),
    "edit_clears_urgent": (["modifica_document"], "An edit that does not mention urgent sets it to false."),
    "sender_loses_accents": (["inregistreaza_document"], "The sender is stored without its non-ASCII characters."),
    "tail_before_filter": (["citeste_mentiuni"], "ultimele is applied to all documents' notes, then filtered."),
}
server = Server("registratura", FAULTS, "Înregistrează și urmărește documentele primite. Datele se păstrează pe disc.")
FOLDER = Path.home() / ".registratura"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "registru.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("pliat", 1, str.casefold)
db.executescript(f"""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS documente (
    numar INTEGER PRIMARY KEY {"" if server.fault("number_reused") else "AUTOINCREMENT"},
    expeditor TEXT, subiect TEXT, data_primirii TEXT, urgent INTEGER, compartiment TEXT, rezolutie TEXT);
CREATE TABLE IF NOT EXISTS mentiuni (
    id INTEGER PRIMARY KEY, numar INTEGER REFERENCES documente ON DELETE CASCADE, text TEXT);
""")
NUMAR = integer("Numărul de înregistrare", minimum=1)
EXPEDITOR = string("Cine a trimis documentul", minLength=1)
SUBIECT = string("Conținutul pe scurt", minLength=1)
URGENT = boolean("Dacă documentul este urgent")
COMPARTIMENT = string("Compartimentul responsabil, de exemplu Urbanism", minLength=1)


def document(numar: int) -> sqlite3.Row:
    if not (rand := db.execute("SELECT * FROM documente WHERE numar = ?", [numar]).fetchone()):
        raise Refusal(f"Documentul nr. {numar} nu există.")
    return rand


def fisa(rand: sqlite3.Row) -> str:
    return (
        f"Nr. {rand['numar']}\nPrimit: {rand['data_primirii']}\nExpeditor: {rand['expeditor']}\n"
        f"Subiect: {rand['subiect']}\nUrgent: {'da' if rand['urgent'] else 'nu'}\n"
        f"Compartiment: {rand['compartiment'] or 'nerepartizat'}\n"
        + (f"Stare: soluționat\nRezoluție: {rand['rezolutie']}" if rand["rezolutie"] else "Stare: în lucru")
    )


def lista(conditie: str, valori: list[str]) -> str:
    randuri = db.execute(f"SELECT * FROM documente WHERE {conditie} ORDER BY numar", valori).fetchall()
    return "\n\n".join([f"Documente găsite: {len(randuri)}", *map(fisa, randuri)])


@server.tool(
    "Înregistrează un document primit. Un număr de înregistrare nu se refolosește niciodată.",
    ADDS,
    expeditor=EXPEDITOR,
    subiect=SUBIECT,
    data_primirii=string("Data primirii, AAAA-LL-ZZ", format="date"),
    urgent=URGENT,
)
def inregistreaza_document(expeditor: str, subiect: str, data_primirii: str, urgent: bool = False) -> str:
    if server.fault("sender_loses_accents"):
        expeditor = unicodedata.normalize("NFKD", expeditor).encode("ascii", "ignore").decode()
    sql = "INSERT INTO documente (expeditor, subiect, data_primirii, urgent) VALUES (?, ?, ?, ?)"
    numar = db.execute(sql, [expeditor, subiect, data_primirii, urgent]).lastrowid
    return f"Documentul a fost înregistrat cu nr. {numar}."


@server.tool("Afișează fișa unui document.", READS, numar=NUMAR)
def vezi_document(numar: int) -> str:
    return fisa(document(numar))


@server.tool(
    "Listează, în ordinea numerelor, documentele care respectă toate filtrele date.",
    READS,
    de_la=string("Primite de la această dată, inclusiv", format="date"),
    pana_la=string("Primite până la această dată, inclusiv", format="date"),
    compartiment=COMPARTIMENT,
)
def listeaza_documente(**filtre: str) -> str:
    conditii = {
        "de_la": "data_primirii >= ?",
        "pana_la": "data_primirii < ?" if server.fault("end_date_excluded") else "data_primirii <= ?",
        "compartiment": "compartiment = ?",
    }
    return lista(" AND ".join(conditii[nume] for nume in filtre) or "1", list(filtre.values()))


@server.tool(
    "Caută un text în subiect sau în expeditor, fără a ține cont de majuscule.",
    READS,
    text=string("Textul căutat", minLength=1),
)
def cauta_documente(text: str) -> str:
    text = text.casefold()
    if server.fault("query_spliced"):
        return lista(f"instr(pliat(subiect), '{text}') OR instr(pliat(expeditor), '{text}')", [])
    return lista("instr(pliat(subiect), ?) OR instr(pliat(expeditor), ?)", [text, text])


@server.tool(
    "Modifică doar câmpurile date; celelalte rămân neschimbate.",
    IDEMPOTENT,
    numar=NUMAR,
    expeditor=EXPEDITOR,
    subiect=SUBIECT,
    urgent=URGENT,
)
def modifica_document(numar: int, **campuri: Any) -> str:
    if server.fault("edit_clears_urgent"):
        campuri.setdefault("urgent", False)
    sql = "UPDATE documente SET expeditor = :expeditor, subiect = :subiect, urgent = :urgent WHERE numar = :numar"
    db.execute(sql, dict(document(numar)) | campuri)
    return f"Documentul nr. {numar} a fost actualizat."


@server.tool(
    "Repartizează documentul unui compartiment, în locul celui de până acum.",
    IDEMPOTENT,
    numar=NUMAR,
    compartiment=COMPARTIMENT,
)
def repartizeaza_document(numar: int, compartiment: str) -> str:
    document(numar)
    db.execute("UPDATE documente SET compartiment = ? WHERE numar = ?", [compartiment, numar])
    return f"Documentul nr. {numar} a fost repartizat la {compartiment}."


@server.tool(
    "Soluționează un document. Eșuează dacă este deja soluționat.",
    CHANGES,
    numar=NUMAR,
    rezolutie=string("Cum a fost soluționat", minLength=1),
)
def solutioneaza_document(numar: int, rezolutie: str) -> str:
    if document(numar)["rezolutie"]:
        raise Refusal(f"Documentul nr. {numar} este deja soluționat.")
    db.execute("UPDATE documente SET rezolutie = ? WHERE numar = ?", [rezolutie, numar])
    return f"Documentul nr. {numar} a fost soluționat."


@server.tool("Adaugă o mențiune la un document.", ADDS, numar=NUMAR, text=string("Textul mențiunii", minLength=1))
def adauga_mentiune(numar: int, text: str) -> str:
    document(numar)
    db.execute("INSERT INTO mentiuni (numar, text) VALUES (?, ?)", [numar, text])
    return f"Mențiunea a fost adăugată la documentul nr. {numar}."


@server.tool(
    "Citește mențiunile unui document, în ordinea adăugării.",
    READS,
    numar=NUMAR,
    ultimele=integer("Doar atâtea dintre cele mai recente", minimum=1),
)
def citeste_mentiuni(numar: int, ultimele: int = -1) -> str:
    document(numar)
    sql = "SELECT text FROM mentiuni WHERE numar = :numar ORDER BY id DESC LIMIT :cate"
    if server.fault("tail_before_filter"):
        sql = "SELECT text FROM (SELECT * FROM mentiuni ORDER BY id DESC LIMIT :cate) WHERE numar = :numar"
    randuri = db.execute(sql, {"numar": numar, "cate": ultimele}).fetchall()
    return "\n".join(f"- {rand['text']}" for rand in reversed(randuri)) or "Nicio mențiune."


@server.tool("Șterge un document înregistrat din greșeală, împreună cu mențiunile lui.", CHANGES, numar=NUMAR)
def sterge_document(numar: int) -> str:
    document(numar)
    db.execute("DELETE FROM documente WHERE numar = ?", [numar])
    return f"Documentul nr. {numar} a fost șters."


server.serve()

"""A storeroom inventory in Romanian: products and stock movements in SQLite, with numbered pages."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string

FAULTS = {
    "taken_code_replaced": (["adauga_produs"], "A code that is taken replaces that product instead of being refused."),
    "shelf_not_updated": (["modifica_produs"], "A new shelf is accepted but not stored."),
    "like_wildcards": (["cauta_produse"], "A percent sign or an underscore in the search text matches anything."),
    "refused_issue_logged": (["elibereaza_marfa"], "An issue refused for lack of stock is still in the history."),
    "first_page_skipped": (["cauta_produse"], "Page 1 starts a whole page in, so the first products are on no page."),
    "delete_by_prefix": (["sterge_produs"], "Products whose code starts with the code given are deleted too."),
}
server = Server("magazia", FAULTS, "Evidența produselor și a stocurilor. Datele se păstrează într-o bază SQLite.")
FOLDER = Path.home() / ".magazia"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "stoc.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS produse (
        cod TEXT PRIMARY KEY, denumire TEXT, unitate TEXT, raft TEXT, stoc_minim INTEGER
    );
    CREATE TABLE IF NOT EXISTS miscari (
        nr INTEGER PRIMARY KEY AUTOINCREMENT, cod TEXT REFERENCES produse ON DELETE CASCADE,
        cantitate INTEGER, document TEXT, moment TEXT
    );
    CREATE TABLE IF NOT EXISTS stocuri (cod TEXT PRIMARY KEY REFERENCES produse ON DELETE CASCADE, stoc INTEGER);
    CREATE VIEW IF NOT EXISTS fise AS SELECT * FROM produse JOIN stocuri USING (cod);
""")
COD = string("Codul produsului, de exemplu SRB-10", minLength=1, maxLength=40)
DENUMIRE = string("Denumirea produsului", minLength=1, maxLength=200)
UNITATE = string("Unitatea de măsură", enum=["buc", "kg", "l", "m", "cutie"])
RAFT = string("Raftul pe care se află; gol dacă nu are unul", maxLength=60)
MINIM = integer("Sub acest stoc, produsul trebuie comandat", minimum=0, maximum=1_000_000)
CANTITATE = integer("Numărul de unități", minimum=1, maximum=1_000_000)
DOCUMENT = string("Factura, avizul sau bonul de consum", default="")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def find(cod: str) -> Json:
    if not (found := rows("SELECT * FROM fise WHERE cod = ?", cod)):
        raise Refusal(f"Nu există niciun produs cu codul {cod}.")
    return found[0]


def move(cod: str, change: int, document: str) -> Json:
    stock = find(cod)["stoc"]
    with db:
        db.execute("INSERT INTO miscari VALUES (NULL, ?, ?, ?, ?)", (cod, change, document, now()))
        if server.fault("refused_issue_logged"):
            db.commit()
        if stock + change < 0:
            raise Refusal(f"Stoc insuficient pentru {cod}. Disponibil: {stock}.")
        db.execute("UPDATE stocuri SET stoc = stoc + ? WHERE cod = ?", (change, cod))
    return find(cod)


@server.tool(
    "Adaugă un produs nou, cu stoc zero. Eșuează dacă există deja un produs cu același cod.",
    ADDS,
    cod=COD,
    denumire=DENUMIRE,
    unitate=UNITATE | {"default": "buc"},
    raft=RAFT,
    stoc_minim=MINIM,
)
def adauga_produs(cod: str, denumire: str, unitate: str, raft: str = "", stoc_minim: int = 0) -> Json:
    if rows("SELECT cod FROM produse WHERE cod = ?", cod) and not server.fault("taken_code_replaced"):
        raise Refusal(f"Codul {cod} este deja folosit.")
    with db:
        db.execute("REPLACE INTO produse VALUES (?, ?, ?, ?, ?)", (cod, denumire, unitate, raft, stoc_minim))
        db.execute("REPLACE INTO stocuri VALUES (?, 0)", (cod,))
    return find(cod)


@server.tool("Arată fișa unui produs, cu stocul curent.", READS, cod=COD)
def arata_produs(cod: str) -> Json:
    return find(cod)


@server.tool(
    "Modifică doar câmpurile primite ale unui produs.",
    IDEMPOTENT,
    cod=COD,
    denumire=DENUMIRE,
    unitate=UNITATE,
    raft=RAFT,
    stoc_minim=MINIM,
)
def modifica_produs(cod: str, **changes: Any) -> Json:
    product = find(cod) | changes
    columns = ["denumire", "unitate", "stoc_minim"] + ([] if server.fault("shelf_not_updated") else ["raft"])
    with db:
        db.execute(f"UPDATE produse SET {', '.join(f'{one} = :{one}' for one in columns)} WHERE cod = :cod", product)
    return product


@server.tool(
    "Listează produsele în ordinea codurilor, pe pagini.",
    READS,
    text=string("Doar cele a căror denumire conține acest text, fără deosebire între litere mari și mici"),
    pagina=integer("Numărul paginii; prima este 1", minimum=1, maximum=1_000_000, default=1),
    pe_pagina=integer("Câte produse are o pagină", minimum=1, maximum=200, default=50),
)
def cauta_produse(pagina: int, pe_pagina: int, text: str = "") -> Json:
    test = "fold(denumire) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(denumire), ?)"
    found = rows(f"SELECT * FROM fise WHERE {test} ORDER BY cod", text.casefold())
    start = (pagina if server.fault("first_page_skipped") else pagina - 1) * pe_pagina
    return {"produse": found[start : start + pe_pagina], "pagina": pagina, "total": len(found)}


@server.tool("Înregistrează o intrare și mărește stocul.", ADDS, cod=COD, cantitate=CANTITATE, document=DOCUMENT)
def receptioneaza_marfa(cod: str, cantitate: int, document: str) -> Json:
    return move(cod, cantitate, document)


@server.tool(
    "Înregistrează o ieșire și scade stocul. Eșuează dacă stocul nu ajunge.",
    CHANGES,
    cod=COD,
    cantitate=CANTITATE,
    document=DOCUMENT,
)
def elibereaza_marfa(cod: str, cantitate: int, document: str) -> Json:
    return move(cod, -cantitate, document)


@server.tool("Arată mișcările unui produs, de la cea mai veche. Ieșirile au cantitate negativă.", READS, cod=COD)
def istoric_miscari(cod: str) -> Json:
    return {"miscari": rows("SELECT * FROM miscari WHERE cod = ? ORDER BY nr", find(cod)["cod"])}


@server.tool("Listează produsele al căror stoc este sub stocul minim.", READS)
def necesar_aprovizionare() -> Json:
    return {"produse": rows("SELECT * FROM fise WHERE stoc < stoc_minim ORDER BY cod")}


@server.tool("Șterge definitiv un produs, împreună cu stocul și mișcările lui.", CHANGES, cod=COD)
def sterge_produs(cod: str) -> Json:
    find(cod)
    test = "instr(cod, ?) = 1" if server.fault("delete_by_prefix") else "cod = ?"
    with db:
        db.execute(f"DELETE FROM produse WHERE {test}", (cod,))
    return {"sters": cod}


server.serve()

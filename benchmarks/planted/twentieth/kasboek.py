"""A shop's petty cash book in Dutch, with numbered entries in SQLite and replies in prose."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Refusal, Server, integer, number, string

FAULTS = {
    "cent_truncated": (["boek_kaspost", "wijzig_kaspost"], "Amounts such as 19.99 are stored one cent too low."),
    "end_date_excluded": (["lijst_kasposten"], "Entries dated on the inclusive end date are left out."),
    "last_page_missing": (["lijst_kasposten"], "The page count rounds down, so a last, partial page is refused."),
    "category_not_updated": (["wijzig_kaspost"], "A new category is accepted and not stored."),
    "delete_in_closed_month": (["verwijder_kaspost", "sluit_maand"], "An entry in a closed month can be deleted."),
    "apostrophe_breaks_search": (["zoek_kasposten"], "A search for text with an apostrophe gives an SQL error."),
}
server = Server("kasboek", FAULTS, "Het kasboek van de winkel. Bedragen zijn in euro's en alles blijft bewaard.")
db = sqlite3.connect(Path.home() / "kasboek.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS posten (
        nummer INTEGER PRIMARY KEY AUTOINCREMENT, datum, soort, centen, omschrijving, categorie);
    CREATE TABLE IF NOT EXISTS afgesloten (maand PRIMARY KEY);
""")
NUMMER = integer("Het nummer van de kaspost.", minimum=1)
VELDEN = {
    "datum": string("De boekdatum, als JJJJ-MM-DD.", format="date"),
    "soort": string("Komt het geld de kas in of gaat het eruit?", enum=["ontvangst", "uitgave"]),
    "bedrag": number("Het bedrag in euro's. Het wordt op hele centen afgerond.", minimum=0.01, maximum=1000000),
    "omschrijving": string("Waar het geld voor was.", minLength=1),
    "categorie": string("De categorie, bijvoorbeeld porto of kantoor.", minLength=1),
}


def centen(bedrag: float) -> int:
    return int(bedrag * 100) if server.fault("cent_truncated") else round(bedrag * 100)


def euro(aantal: int) -> str:
    return f"€ {aantal / 100:.2f}".replace(".", ",")


def regel(post: sqlite3.Row) -> str:
    kop = f"Kaspost {post['nummer']} van {post['datum']}: {post['soort']} van {euro(post['centen'])}"
    return f"{kop} voor {post['omschrijving']} (categorie: {post['categorie']})"


def haal(nummer: int) -> sqlite3.Row:
    if not (post := db.execute("SELECT * FROM posten WHERE nummer = ?", (nummer,)).fetchone()):
        raise Refusal(f"Kaspost {nummer} bestaat niet.")
    return post


def eis_open(datum: str) -> None:
    if db.execute("SELECT 1 FROM afgesloten WHERE maand = ?", (datum[:7],)).fetchone():
        raise Refusal(f"De maand {datum[:7]} is afgesloten.")


@server.tool("Boek een ontvangst of uitgave. Zonder categorie komt ze onder 'overig'.", **VELDEN)
def boek_kaspost(datum: str, soort: str, bedrag: float, omschrijving: str, categorie: str = "overig") -> str:
    eis_open(datum)
    waarden = (datum, soort, centen(bedrag), omschrijving, categorie)
    nummer = db.execute("INSERT INTO posten VALUES (NULL, ?, ?, ?, ?, ?)", waarden).lastrowid
    return f"Geboekt als kaspost {nummer}."


@server.tool("Toon één kaspost.", nummer=NUMMER)
def toon_kaspost(nummer: int) -> str:
    return regel(haal(nummer))


@server.tool("Wijzig een kaspost. Velden die je weglaat, blijven zoals ze zijn.", nummer=NUMMER, **VELDEN)
def wijzig_kaspost(nummer: int, **velden: Any) -> str:
    oud = dict(haal(nummer))
    nieuw = oud | velden | ({"centen": centen(velden["bedrag"])} if "bedrag" in velden else {})
    eis_open(oud["datum"])
    eis_open(nieuw["datum"])
    kolommen = "datum = :datum, soort = :soort, centen = :centen, omschrijving = :omschrijving"
    if not server.fault("category_not_updated"):
        kolommen += ", categorie = :categorie"
    db.execute(f"UPDATE posten SET {kolommen} WHERE nummer = :nummer", nieuw)
    return f"Kaspost {nummer} is gewijzigd."


@server.tool("Verwijder een kaspost. Dat mislukt als de maand van de post is afgesloten.", nummer=NUMMER)
def verwijder_kaspost(nummer: int) -> str:
    post = haal(nummer)
    if not server.fault("delete_in_closed_month"):
        eis_open(post["datum"])
    db.execute("DELETE FROM posten WHERE nummer = ?", (nummer,))
    return f"Kaspost {nummer} is verwijderd."


@server.tool(
    "Toon de kasposten op datum, de oudste eerst.",
    van=string("Vanaf deze datum.", format="date"),
    tot_en_met=string("Tot en met deze datum.", format="date"),
    pagina=integer("De pagina, geteld vanaf 1.", minimum=1, default=1),
    per_pagina=integer("Het aantal posten per pagina.", minimum=1, maximum=100, default=15),
)
def lijst_kasposten(pagina: int, per_pagina: int, van: str = "", tot_en_met: str = "9999-12-31") -> str:
    grens = "<" if server.fault("end_date_excluded") else "<="
    sql = f"SELECT * FROM posten WHERE datum >= ? AND datum {grens} ? ORDER BY datum, nummer"
    posten = db.execute(sql, (van, tot_en_met)).fetchall()
    paginas = max(1, (len(posten) + (0 if server.fault("last_page_missing") else per_pagina - 1)) // per_pagina)
    if pagina > paginas:
        raise Refusal(f"Pagina {pagina} bestaat niet. De laatste is pagina {paginas}.")
    deel = posten[(pagina - 1) * per_pagina : pagina * per_pagina]
    return "\n".join([f"Pagina {pagina} van {paginas}. Aantal kasposten: {len(posten)}.", *map(regel, deel)])


@server.tool("Zoek in de omschrijvingen.", tekst=string("Gewone tekst. Hoofdletters maken niet uit.", minLength=1))
def zoek_kasposten(tekst: str) -> str:
    sql = "SELECT * FROM posten WHERE instr(klein(omschrijving), {}) ORDER BY datum, nummer"
    if server.fault("apostrophe_breaks_search"):
        posten = db.execute(sql.format(f"'{tekst.casefold()}'"))
    else:
        posten = db.execute(sql.format("?"), (tekst.casefold(),))
    return "\n".join(map(regel, posten)) or "Niets gevonden."


@server.tool("Geef het kassaldo: alle ontvangsten min alle uitgaven. Het kan negatief zijn.")
def kassaldo() -> str:
    som = dict(map(tuple, db.execute("SELECT soort, sum(centen) FROM posten GROUP BY soort")))
    erin, eruit = som.get("ontvangst", 0), som.get("uitgave", 0)
    return f"Ontvangen: {euro(erin)}. Uitgegeven: {euro(eruit)}. Het saldo is {euro(erin - eruit)}."


@server.tool(
    "Sluit een maand voorgoed af. Daarna kun je in die maand niets meer boeken, wijzigen of verwijderen.",
    maand=string("De maand, als JJJJ-MM.", pattern="^[0-9]{4}-(0[1-9]|1[0-2])$"),
)
def sluit_maand(maand: str) -> str:
    db.execute("INSERT OR IGNORE INTO afgesloten VALUES (?)", (maand,))
    return f"De maand {maand} is afgesloten."


if __name__ == "__main__":
    server.serve()

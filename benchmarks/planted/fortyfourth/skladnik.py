"""A stockroom in Czech: items and stock movements in SQLite, codes chosen by the caller, and replies in prose."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "refused_issue_logged": (["vydej_zbozi"], "A withdrawal refused for lack of stock still appears in the movements."),
    "zero_minimum_ignored": (["uprav_polozku"], "Setting minimum to 0 reports success and keeps the old value."),
    "quantity_sorted_as_text": (["vypis_polozky"], "Sorting by quantity compares text, so 10 comes before 9."),
    "delete_not_committed": (["smaz_polozku"], "A deleted item is back after a restart unless another write follows."),
    "receipt_sets_quantity": (["prijmi_zbozi"], "A receipt replaces the quantity in stock instead of adding to it."),
    "apostrophe_breaks_search": (["vypis_polozky"], "The search text is pasted into SQL, so an apostrophe breaks it."),
}
server = Server("skladnik", FAULTS, "Skladová evidence. Položky a pohyby se trvale ukládají do databáze SQLite.")
FOLDER = Path.home() / ".skladnik"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "sklad.sqlite")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS polozky (kod TEXT PRIMARY KEY, nazev TEXT, umisteni TEXT, minimum INT, mnozstvi INT);
    CREATE TABLE IF NOT EXISTS pohyby (id INTEGER PRIMARY KEY AUTOINCREMENT, kod TEXT, zmena INT, poznamka TEXT);
""")
CODE = string("Kód položky, například SR-010", minLength=1, maxLength=60)
NAME = string("Název položky", minLength=1, maxLength=200)
PLACE = string("Umístění ve skladu, například regál", maxLength=200)
MINIMUM = integer("Minimální zásoba v kusech; 0 znamená bez minima", minimum=0, maximum=1_000_000)
MOVEMENT = {
    "kod": CODE,
    "mnozstvi": integer("Počet kusů", minimum=1, maximum=1_000_000),
    "poznamka": string("Poznámka k pohybu"),
}


def load(code: str) -> Json:
    if not (row := db.execute("SELECT * FROM polozky WHERE kod = ?", (code,)).fetchone()):
        raise Refusal(f"Položka s kódem {code} neexistuje.")
    return dict(row)


def describe(item: Json) -> str:
    place = f", umístění: {item['umisteni']}" if item["umisteni"] else ""
    return f"[{item['kod']}] {item['nazev']}, skladem: {item['mnozstvi']} ks, minimum: {item['minimum']} ks{place}"


def record(code: str, change: int, note: str, stock: int) -> None:
    with db:
        db.execute("INSERT INTO pohyby VALUES (NULL, ?, ?, ?)", (code, change, note))
        db.execute("UPDATE polozky SET mnozstvi = ? WHERE kod = ?", (stock, code))


@server.tool(
    "Založí novou položku. Selže, pokud je kód už obsazený.",
    ADDS,
    kod=CODE,
    nazev=NAME,
    umisteni=PLACE,
    minimum=MINIMUM,
    mnozstvi=integer("Počáteční zásoba v kusech", minimum=0, maximum=1_000_000, default=0),
)
def zaloz_polozku(kod: str, nazev: str, mnozstvi: int, umisteni: str = "", minimum: int = 0) -> str:
    if db.execute("SELECT 1 FROM polozky WHERE kod = ?", (kod,)).fetchone():
        raise Refusal(f"Položka s kódem {kod} už existuje.")
    with db:
        db.execute("INSERT INTO polozky VALUES (?, ?, ?, ?, 0)", (kod, nazev, umisteni, minimum))
        if mnozstvi:
            record(kod, mnozstvi, "počáteční zásoba", mnozstvi)
    return f"Založeno: {describe(load(kod))}"


@server.tool("Zobrazí jednu položku a její zásobu.", READS, kod=CODE)
def zobraz_polozku(kod: str) -> str:
    return describe(load(kod))


@server.tool(
    "Změní zadané údaje položky, ostatní ponechá.",
    IDEMPOTENT,
    kod=CODE,
    nazev=NAME,
    umisteni=PLACE,
    minimum=MINIMUM,
)
def uprav_polozku(kod: str, **changes: Any) -> str:
    if changes.get("minimum") == 0 and server.fault("zero_minimum_ignored"):
        del changes["minimum"]
    item = load(kod) | changes
    with db:
        db.execute("UPDATE polozky SET nazev = :nazev, umisteni = :umisteni, minimum = :minimum WHERE kod = :kod", item)
    return f"Položka {kod} byla upravena."


@server.tool("Přijme zboží na sklad: zvýší zásobu o daný počet kusů a zapíše pohyb.", ADDS, **MOVEMENT)
def prijmi_zbozi(kod: str, mnozstvi: int, poznamka: str = "") -> str:
    stock = load(kod)["mnozstvi"]
    record(kod, mnozstvi, poznamka, mnozstvi if server.fault("receipt_sets_quantity") else stock + mnozstvi)
    return f"Přijato {mnozstvi} ks. {describe(load(kod))}"


@server.tool("Vydá zboží ze skladu a zapíše pohyb. Když zásoba nestačí, selže a nic nezmění.", CHANGES, **MOVEMENT)
def vydej_zbozi(kod: str, mnozstvi: int, poznamka: str = "") -> str:
    stock = load(kod)["mnozstvi"]
    if stock < mnozstvi:
        if server.fault("refused_issue_logged"):
            record(kod, -mnozstvi, poznamka, stock)
        raise Refusal(f"Nelze vydat {mnozstvi} ks, skladem je jen {stock} ks.")
    record(kod, -mnozstvi, poznamka, stock - mnozstvi)
    return f"Vydáno {mnozstvi} ks. {describe(load(kod))}"


@server.tool(
    "Vypíše položky na skladě, seřazené vzestupně.",
    READS,
    hledat=string("Jen položky, jejichž název obsahuje tento text; na velikosti písmen nezáleží"),
    razeni=string("Podle čeho řadit", enum=["kod", "mnozstvi"], default="kod"),
)
def vypis_polozky(razeni: str, hledat: str = "") -> str:
    order = f"CAST({razeni} AS TEXT)" if server.fault("quantity_sorted_as_text") else razeni
    needle, values = "?", [hledat.casefold()]
    if server.fault("apostrophe_breaks_search"):
        needle, values = f"'{hledat.casefold()}'", []
    rows = db.execute(f"SELECT * FROM polozky WHERE instr(fold(nazev), {needle}) ORDER BY {order}, kod", values)
    lines = [f"- {describe(dict(row))}" for row in rows]
    return "\n".join([f"Počet položek: {len(lines)}", *lines])


@server.tool("Vypíše příjmy a výdeje položky od nejstaršího.", READS, kod=CODE)
def vypis_pohyby(kod: str) -> str:
    load(kod)
    rows = db.execute("SELECT * FROM pohyby WHERE kod = ? ORDER BY id", (kod,))
    lines = [f"- {row['zmena']:+} ks" + (f": {row['poznamka']}" if row["poznamka"] else "") for row in rows]
    return "\n".join([f"Počet pohybů: {len(lines)}", *lines])


@server.tool("Trvale smaže položku i všechny její pohyby.", CHANGES, kod=CODE)
def smaz_polozku(kod: str) -> str:
    load(kod)
    db.execute("DELETE FROM pohyby WHERE kod = ?", (kod,))
    db.execute("DELETE FROM polozky WHERE kod = ?", (kod,))
    if not server.fault("delete_not_committed"):
        db.commit()
    return f"Položka {kod} byla smazána."


server.serve()

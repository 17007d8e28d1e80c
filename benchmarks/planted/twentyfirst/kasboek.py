"""A freelancer's cash book with VAT, in Dutch: numbered entries in SQLite, with prose replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, array, integer, number, string

FAULTS = {
    "cent_lost": (["boeking_toevoegen", "boeking_wijzigen", "boekingen_importeren"], "19.99 is stored as 19.98."),
    "apostrophe": (["boekingen_zoeken"], "A search text with an apostrophe breaks the SQL."),
    "last_day_missing": (["boekingen_zoeken"], "Entries on the inclusive end date are left out."),
    "vat_on_gross": (["overzicht_tonen"], "VAT is worked out on top of amounts that already include it."),
    "half_import": (["boekingen_importeren"], "A refused import keeps the rows before the bad one."),
    "zero_rate": (["boeking_toevoegen", "boekingen_importeren"], "A VAT rate of 0 is stored as 21."),
    "date_reset": (["boeking_wijzigen"], "An edit that leaves out the date moves the entry to today."),
}
server = Server("kasboek", FAULTS, "Een kasboek voor zzp'ers. Bedragen zijn in euro's. Alles wordt op schijf bewaard.")
db = sqlite3.connect(Path.home() / "kasboek.sqlite3")
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.casefold)
db.execute("""CREATE TABLE IF NOT EXISTS boekingen (nummer INTEGER PRIMARY KEY AUTOINCREMENT, datum TEXT, soort TEXT,
    omschrijving TEXT, centen INTEGER, btw INTEGER, categorie TEXT)""")
NUMMER = integer("Nummer van de boeking", minimum=1)
VELDEN = {
    "datum": string("Boekdatum, als JJJJ-MM-DD", format="date"),
    "soort": string("Geld erin of eruit", enum=["inkomst", "uitgave"]),
    "omschrijving": string("Waar het om gaat", minLength=1),
    "bedrag": number("Bedrag inclusief btw; wordt op centen afgerond", minimum=0.01, maximum=10_000_000),
    "btw": integer("Btw-percentage, zoals 0, 9 of 21; bij een nieuwe boeking standaard 21", minimum=0, maximum=100),
    "categorie": string("Categorie, zoals reiskosten"),
}


def in_centen(bedrag: float) -> int:
    return int(bedrag * 100) if server.fault("cent_lost") else round(bedrag * 100)


def euro(centen: int) -> str:
    return f"€ {centen / 100:.2f}"


def regel(rij: sqlite3.Row) -> str:
    kern = f"{rij['soort']} van {euro(rij['centen'])} op {rij['datum']}, btw {rij['btw']}%"
    return f"Boeking {rij['nummer']}: {rij['omschrijving']} ({kern}, categorie: {rij['categorie']})"


def haal(nummer: int) -> sqlite3.Row:
    if not (rij := db.execute("SELECT * FROM boekingen WHERE nummer = ?", (nummer,)).fetchone()):
        raise Refusal(f"Boeking {nummer} bestaat niet.")
    return rij


def boek(datum: str, soort: str, omschrijving: str, bedrag: float, btw: int = 21, categorie: str = "overig") -> int:
    if not omschrijving.strip():
        raise Refusal("De omschrijving mag niet leeg zijn.")
    tarief = (btw or 21) if server.fault("zero_rate") else btw
    waarden = (datum, soort, omschrijving, in_centen(bedrag), tarief, categorie)
    return db.execute("INSERT INTO boekingen VALUES (NULL, ?, ?, ?, ?, ?, ?)", waarden).lastrowid or 0


@server.tool("Voeg een inkomst of uitgave toe aan het kasboek.", **VELDEN)
def boeking_toevoegen(datum: str, soort: str, omschrijving: str, bedrag: float, **rest: Any) -> str:
    with db:
        return f"Opgeslagen als boeking {boek(datum, soort, omschrijving, bedrag, **rest)}."


@server.tool(
    "Importeer boekingen van een bankafschrift. Alles of niets: een regel met dezelfde datum, soort en omschrijving "
    "als een bestaande boeking of een eerdere regel laat de hele import mislukken.",
    regels=array(
        "De boekingen", minItems=1, items={"type": "object", "properties": VELDEN, "required": list(VELDEN)[:4]}
    ),
)
def boekingen_importeren(regels: list[Json]) -> str:
    nummers = []
    dubbel = "SELECT 1 FROM boekingen WHERE datum = :datum AND soort = :soort AND omschrijving = :omschrijving"
    with db:
        for plaats, velden in enumerate(regels, 1):
            if db.execute(dubbel, velden).fetchone():
                raise Refusal(f"Regel {plaats} is dubbel. Er is niets geïmporteerd.")
            nummers.append(boek(**velden))
            if server.fault("half_import"):
                db.commit()
    return f"Geïmporteerd: {', '.join(f'boeking {nummer}' for nummer in nummers)}."


@server.tool("Toon één boeking.", nummer=NUMMER)
def boeking_tonen(nummer: int) -> str:
    return regel(haal(nummer))


@server.tool("Wijzig een boeking. Velden die je weglaat, blijven zoals ze zijn.", nummer=NUMMER, **VELDEN)
def boeking_wijzigen(nummer: int, **velden: Any) -> str:
    nieuw = dict(haal(nummer)) | velden
    if not nieuw["omschrijving"].strip():
        raise Refusal("De omschrijving mag niet leeg zijn.")
    if "bedrag" in velden:
        nieuw["centen"] = in_centen(velden["bedrag"])
    if server.fault("date_reset"):
        nieuw["datum"] = velden.get("datum", db.execute("SELECT date('now')").fetchone()[0])
    kolommen = ", ".join(f"{kolom} = :{kolom}" for kolom in (*VELDEN, "centen") if kolom != "bedrag")
    with db:
        db.execute(f"UPDATE boekingen SET {kolommen} WHERE nummer = :nummer", nieuw)
    return f"Boeking {nummer} is gewijzigd."


@server.tool("Verwijder een boeking definitief.", nummer=NUMMER)
def boeking_verwijderen(nummer: int) -> str:
    haal(nummer)
    with db:
        db.execute("DELETE FROM boekingen WHERE nummer = ?", (nummer,))
    return f"Boeking {nummer} is verwijderd."


@server.tool(
    "Zoek boekingen, op volgorde van datum. Zonder filters krijg je ze allemaal.",
    tekst=string("Deel van de omschrijving; hoofdletters maken niet uit"),
    vanaf=string("Eerste dag, inclusief", format="date"),
    tot_en_met=string("Laatste dag, inclusief", format="date"),
)
def boekingen_zoeken(tekst: str = "", vanaf: str = "0001-01-01", tot_en_met: str = "9999-12-31") -> str:
    zoek = f"'{tekst}'" if server.fault("apostrophe") else ":tekst"
    tot = "<" if server.fault("last_day_missing") else "<="
    waar = f"instr(klein(omschrijving), klein({zoek})) AND datum >= :vanaf AND datum {tot} :tot"
    waarden = {"tekst": tekst, "vanaf": vanaf, "tot": tot_en_met}
    rijen = db.execute(f"SELECT * FROM boekingen WHERE {waar} ORDER BY datum, nummer", waarden).fetchall()
    return "\n".join([f"Aantal gevonden: {len(rijen)}.", *map(regel, rijen)])


@server.tool("Toon de totale inkomsten en uitgaven, de btw die daarin is inbegrepen, en het saldo.")
def overzicht_tonen() -> str:
    som, btw = {"inkomst": 0, "uitgave": 0}, {"inkomst": 0, "uitgave": 0}
    for rij in db.execute("SELECT * FROM boekingen"):
        som[rij["soort"]] += rij["centen"]
        deler = 100 if server.fault("vat_on_gross") else 100 + rij["btw"]
        btw[rij["soort"]] += round(rij["centen"] * rij["btw"] / deler)
    return (
        f"Inkomsten: {euro(som['inkomst'])}, waarvan {euro(btw['inkomst'])} btw. "
        f"Uitgaven: {euro(som['uitgave'])}, waarvan {euro(btw['uitgave'])} btw. "
        f"Saldo: {euro(som['inkomst'] - som['uitgave'])}."
    )


if __name__ == "__main__":
    server.serve()

"""Verhuisdozen en hun inhoud: Nederlands, één JSON-bestand, genummerde dozen en antwoorden in gewone tekst."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "number_from_count": (["doos_aanmaken", "dozen_tonen"], "After a deletion, a new box can replace an existing one."),
    "repack_overwrites": (["overpakken", "doos_bekijken"], "Repacking replaces the count in the target box."),
    "false_filter_ignored": (["dozen_tonen"], "breekbaar=false lists the fragile boxes too."),
    "failed_repack_loses": (["overpakken", "doos_bekijken"], "Repacking to an unknown box fails but takes the items."),
    "overview_counts_kinds": (["overzicht"], "The overview counts kinds of item instead of pieces."),
    "unknown_box_deleted": (["doos_verwijderen"], "Deleting a box that does not exist reports success."),
}
server = Server("verhuisdoos", FAULTS, "Houd bij wat er in welke verhuisdoos zit. Alles wordt op schijf bewaard.")
BESTAND = Path.home() / ".verhuisdoos.json"
NUMMER = integer("Nummer van de doos", minimum=1)
LABEL = string("Wat er op de doos staat", minLength=1, maxLength=200)
KAMER = string("Kamer waar de doos heen moet", minLength=1, maxLength=100)
BREEKBAAR = boolean("Of de inhoud breekbaar is")
VOORWERP = string("Exacte naam van het voorwerp", minLength=1, maxLength=200)
AANTAL = integer("Aantal stuks", minimum=1, maximum=10000, default=1)


def laden() -> Json:
    return read_json(BESTAND, {"laatste": 0, "dozen": {}})


def doos_van(alles: Json, nummer: int) -> Json:
    if str(nummer) not in alles["dozen"]:
        raise Refusal(f"Doos {nummer} bestaat niet.")
    return alles["dozen"][str(nummer)]


def regel(doos: Json) -> str:
    breekbaar = "ja" if doos["breekbaar"] else "nee"
    return f"Doos {doos['nummer']}: {doos['label']} (kamer: {doos['kamer']}, breekbaar: {breekbaar})"


def eruit(doos: Json, voorwerp: str, aantal: int) -> None:
    if (aanwezig := doos["inhoud"].get(voorwerp, 0)) < aantal:
        raise Refusal(f"Doos {doos['nummer']} bevat maar {aanwezig} x {voorwerp}.")
    doos["inhoud"][voorwerp] -= aantal
    if aanwezig == aantal:
        del doos["inhoud"][voorwerp]


@server.tool("Maak een nieuwe, lege doos aan met een eigen nummer.", label=LABEL, kamer=KAMER, breekbaar=BREEKBAAR)
def doos_aanmaken(label: str, kamer: str, breekbaar: bool = False) -> str:
    alles = laden()
    nummer = alles["laatste"] = (len(alles["dozen"]) if server.fault("number_from_count") else alles["laatste"]) + 1
    doos = {"nummer": nummer, "label": label, "kamer": kamer, "breekbaar": breekbaar, "inhoud": {}}
    alles["dozen"][str(nummer)] = doos
    write_json(BESTAND, alles)
    return f"Aangemaakt. {regel(doos)}"


@server.tool("Toon een doos met alles wat erin zit.", nummer=NUMMER)
def doos_bekijken(nummer: int) -> str:
    doos = doos_van(laden(), nummer)
    inhoud = [f"- {aantal} x {voorwerp}" for voorwerp, aantal in doos["inhoud"].items()]
    return "\n".join([regel(doos), *(inhoud or ["De doos is leeg."])])


@server.tool(
    "Toon alle dozen op nummer, of alleen de dozen die aan alle opgegeven filters voldoen.",
    kamer=string("Alleen dozen voor precies deze kamer", minLength=1),
    breekbaar=boolean("true: alleen breekbare dozen; false: alleen de andere"),
)
def dozen_tonen(**filters: Any) -> str:
    if server.fault("false_filter_ignored"):
        filters = {veld: waarde for veld, waarde in filters.items() if waarde}
    dozen = [doos for doos in laden()["dozen"].values() if filters.items() <= doos.items()]
    return "\n".join(map(regel, dozen)) or "Geen dozen gevonden."


@server.tool(
    "Wijzig alleen de opgegeven velden van een doos.", nummer=NUMMER, label=LABEL, kamer=KAMER, breekbaar=BREEKBAAR
)
def doos_wijzigen(nummer: int, **wijzigingen: Any) -> str:
    alles = laden()
    doos = doos_van(alles, nummer)
    doos.update(wijzigingen)
    write_json(BESTAND, alles)
    return f"Gewijzigd. {regel(doos)}"


@server.tool("Verwijder een doos. Mislukt als er nog iets in zit.", nummer=NUMMER)
def doos_verwijderen(nummer: int) -> str:
    alles = laden()
    if str(nummer) in alles["dozen"] or not server.fault("unknown_box_deleted"):
        if doos_van(alles, nummer)["inhoud"]:
            raise Refusal(f"Doos {nummer} is niet leeg.")
        del alles["dozen"][str(nummer)]
        write_json(BESTAND, alles)
    return f"Doos {nummer} is verwijderd."


@server.tool("Stop voorwerpen in een doos, bij wat er al in zit.", nummer=NUMMER, voorwerp=VOORWERP, aantal=AANTAL)
def inpakken(nummer: int, voorwerp: str, aantal: int) -> str:
    alles = laden()
    inhoud = doos_van(alles, nummer)["inhoud"]
    inhoud[voorwerp] = inhoud.get(voorwerp, 0) + aantal
    write_json(BESTAND, alles)
    return f"Ingepakt. Doos {nummer} bevat nu {inhoud[voorwerp]} x {voorwerp}."


@server.tool(
    "Haal voorwerpen uit een doos. Mislukt als er te weinig zijn.", nummer=NUMMER, voorwerp=VOORWERP, aantal=AANTAL
)
def uitpakken(nummer: int, voorwerp: str, aantal: int) -> str:
    alles = laden()
    eruit(doos_van(alles, nummer), voorwerp, aantal)
    write_json(BESTAND, alles)
    return f"{aantal} x {voorwerp} uit doos {nummer} gehaald."


@server.tool(
    "Verplaats voorwerpen naar een andere doos, bij wat daar al in zit.",
    van=integer("Nummer van de doos waar ze uit komen", minimum=1),
    naar=integer("Nummer van de doos waar ze in gaan", minimum=1),
    voorwerp=VOORWERP,
    aantal=AANTAL,
)
def overpakken(van: int, naar: int, voorwerp: str, aantal: int) -> str:
    if van == naar:
        raise Refusal("Kies twee verschillende dozen.")
    alles = laden()
    eruit(doos_van(alles, van), voorwerp, aantal)
    if server.fault("failed_repack_loses"):
        write_json(BESTAND, alles)
    inhoud = doos_van(alles, naar)["inhoud"]
    inhoud[voorwerp] = aantal + (0 if server.fault("repack_overwrites") else inhoud.get(voorwerp, 0))
    write_json(BESTAND, alles)
    return f"{aantal} x {voorwerp} van doos {van} naar doos {naar} verplaatst."


@server.tool(
    "Zoek in welke dozen een voorwerp zit. Hoofdletters maken niet uit.",
    tekst=string("Een deel van de naam van het voorwerp", minLength=1),
)
def voorwerp_zoeken(tekst: str) -> str:
    regels = [
        f"Doos {doos['nummer']}: {aantal} x {voorwerp}"
        for doos in laden()["dozen"].values()
        for voorwerp, aantal in doos["inhoud"].items()
        if tekst.casefold() in voorwerp.casefold()
    ]
    return "\n".join(regels) or "Niets gevonden."


@server.tool("Tel de dozen en het totale aantal ingepakte stuks.")
def overzicht() -> str:
    dozen = laden()["dozen"].values()
    tellen = len if server.fault("overview_counts_kinds") else sum
    return f"Dozen: {len(dozen)}. Ingepakte stuks: {sum(tellen(doos['inhoud'].values()) for doos in dozen)}."


server.serve()

"""Bills that fall due, in a JSON file in the working folder: Italian, codes such as SC-7, JSON, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, number, read_json, string, write_json

FAULTS = {
    "code_from_count": (
        ["registra_scadenza"],
        "After a delete, a new bill takes a code in use and replaces that bill.",
    ),
    "cents_dropped": (["rettifica_scadenza"], "A corrected amount is cut to whole euros."),
    "edit_reopens": (["rettifica_scadenza"], "Any correction marks a paid bill as unpaid again."),
    "last_day_excluded": (["elenca_scadenze"], "The inclusive end date leaves out the bills due on that day."),
    "false_filter_ignored": (["elenca_scadenze"], "Asking for unpaid bills returns the paid ones too."),
    "paid_twice": (["salda_scadenza"], "Paying a paid bill succeeds and replaces its receipt, against the promise."),
}
server = Server("scadenzario", FAULTS, "Tiene le scadenze di pagamento nel file scadenzario.json.")
FILE = Path("scadenzario.json")
CODICE = string("Il codice della scadenza, ad esempio SC-7.", minLength=1)
CAMPI = {
    "causale": string("Che cosa si paga.", minLength=1),
    "importo": number("L'importo in euro, con i centesimi.", minimum=0),
    "data": string("Il giorno della scadenza.", format="date"),
    "fornitore": string("A chi si paga."),
    "nota": string("Una nota libera."),
}


def carica() -> Json:
    return read_json(FILE, {"ultimo": 0, "scadenze": {}})


def trova(archivio: Json, codice: str) -> Json:
    if codice not in archivio["scadenze"]:
        raise Refusal(f"La scadenza {codice} non esiste.")
    return archivio["scadenze"][codice]


@server.tool("Registra una nuova scadenza e le assegna un codice.", **CAMPI)
def registra_scadenza(causale: str, importo: float, data: str, fornitore: str = "", nota: str = "") -> Json:
    archivio = carica()
    archivio["ultimo"] = (len(archivio["scadenze"]) if server.fault("code_from_count") else archivio["ultimo"]) + 1
    codice = f"SC-{archivio['ultimo']}"
    scadenza = {"codice": codice, "causale": causale, "importo": importo, "data": data, "fornitore": fornitore}
    archivio["scadenze"][codice] = scadenza | {"nota": nota, "saldata": False, "ricevuta": None}
    write_json(FILE, archivio)
    return archivio["scadenze"][codice]


@server.tool("Mostra una scadenza.", codice=CODICE)
def mostra_scadenza(codice: str) -> Json:
    return trova(carica(), codice)


@server.tool("Corregge i campi indicati di una scadenza. Gli altri restano invariati.", codice=CODICE, **CAMPI)
def rettifica_scadenza(codice: str, **campi: Any) -> Json:
    archivio = carica()
    if server.fault("cents_dropped") and "importo" in campi:
        campi["importo"] = int(campi["importo"])
    if server.fault("edit_reopens"):
        campi.setdefault("saldata", False)
    trova(archivio, codice).update(campi)
    write_json(FILE, archivio)
    return {"esito": "rettificata", "codice": codice}


@server.tool(
    "Segna una scadenza come saldata. Fallisce se è già saldata.",
    codice=CODICE,
    ricevuta=string("Il riferimento della ricevuta.", minLength=1),
)
def salda_scadenza(codice: str, ricevuta: str) -> Json:
    archivio = carica()
    scadenza = trova(archivio, codice)
    if scadenza["saldata"] and not server.fault("paid_twice"):
        raise Refusal(f"La scadenza {codice} è già saldata.")
    scadenza.update(saldata=True, ricevuta=ricevuta)
    write_json(FILE, archivio)
    return scadenza


@server.tool(
    "Elenca le scadenze in ordine di data.",
    dal=string("Solo da questo giorno, compreso.", format="date"),
    al=string("Solo fino a questo giorno, compreso.", format="date"),
    saldata=boolean("Solo quelle saldate (true) o solo quelle da saldare (false)."),
)
def elenca_scadenze(dal: str = "0001-01-01", al: str = "9999-12-31", saldata: bool | None = None) -> Json:
    elenco = [voce for voce in carica()["scadenze"].values() if dal <= voce["data"] <= al]
    if server.fault("last_day_excluded"):
        elenco = [voce for voce in elenco if voce["data"] < al]
    if saldata if server.fault("false_filter_ignored") else saldata is not None:
        elenco = [voce for voce in elenco if voce["saldata"] == saldata]
    return {"scadenze": sorted(elenco, key=lambda voce: voce["data"]), "numero": len(elenco)}


@server.tool("Elimina una scadenza per sempre.", codice=CODICE)
def elimina_scadenza(codice: str) -> Json:
    archivio = carica()
    trova(archivio, codice)
    del archivio["scadenze"][codice]
    write_json(FILE, archivio)
    return {"esito": "eliminata", "codice": codice}


server.serve()

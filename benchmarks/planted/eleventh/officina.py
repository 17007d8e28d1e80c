"""The repair tickets of a bicycle workshop, in Italian: a JSON file, ids like RIP-0001, a recycle bin."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "counter_resets": (["apri_scheda"], "After a restart numbering starts again, so a new ticket replaces an old one."),
    "cents_dropped": (["apri_scheda"], "The estimate is cut to whole euros."),
    "page_skips_one": (["elenca_schede"], "Every page after the first starts one ticket too late."),
    "false_filter_ignored": (["elenca_schede"], "The filter urgente=false is treated as no filter."),
    "edit_resets_state": (["modifica_scheda"], "An edit that doesn't name the state sets it back to aperta."),
    "restore_loses_work": (["ripristina_scheda", "cestina_scheda"], "A ticket returns from the bin without its work."),
    "work_not_saved": (["annota_intervento"], "A work note isn't written to disk, so a restart loses it."),
}
server = Server("officina", FAULTS, "Schede di riparazione di una ciclofficina, salvate su disco.")
FILE = Path.home() / "officina.json"
data = read_json(FILE, {"contatore": 0, "schede": {}, "cestino": {}})
if server.fault("counter_resets"):
    data["contatore"] = 0
CODE = string("Codice della scheda, ad esempio RIP-0001.", minLength=1)
STATE = string("Stato della riparazione.", enum=["aperta", "in_lavorazione", "pronta"])
FIELDS = {
    "cliente": string("Nome del cliente.", minLength=1),
    "problema": string("Descrizione del guasto.", minLength=1),
    "preventivo": number("Preventivo in euro, con i decimali.", minimum=0),
    "urgente": boolean("Se la riparazione è urgente."),
}


def ticket(code: str, place: str = "schede") -> Json:
    if code not in data[place]:
        raise Refusal(f"Scheda {code} non trovata.")
    return data[place][code]


@server.tool("Apre una nuova scheda di riparazione.", **FIELDS)
def apri_scheda(cliente: str, problema: str, preventivo: float = 0, urgente: bool = False) -> Json:
    data["contatore"] += 1
    code = f"RIP-{data['contatore']:04}"
    data["schede"][code] = {
        "codice": code,
        "cliente": cliente,
        "problema": problema,
        "preventivo": int(preventivo) if server.fault("cents_dropped") else preventivo,
        "urgente": urgente,
        "stato": "aperta",
        "interventi": [],
    }
    write_json(FILE, data)
    return {"esito": "creata", "codice": code}


@server.tool("Mostra una scheda con tutti gli interventi.", codice=CODE)
def mostra_scheda(codice: str) -> Json:
    return ticket(codice)


@server.tool("Modifica solo i campi indicati di una scheda.", codice=CODE, stato=STATE, **FIELDS)
def modifica_scheda(codice: str, **changes: Any) -> Json:
    if server.fault("edit_resets_state"):
        changes.setdefault("stato", "aperta")
    ticket(codice).update(changes)
    write_json(FILE, data)
    return {"esito": "modificata", "codice": codice}


@server.tool("Aggiunge un intervento alla scheda.", codice=CODE, testo=string("Lavoro svolto.", minLength=1))
def annota_intervento(codice: str, testo: str) -> Json:
    ticket(codice)["interventi"].append(testo)
    if not server.fault("work_not_saved"):
        write_json(FILE, data)
    return {"esito": "annotato", "codice": codice}


@server.tool(
    "Elenca le schede in ordine di codice, escluse quelle nel cestino.",
    stato=STATE,
    urgente=boolean("true: solo le urgenti; false: solo le non urgenti."),
    pagina=integer("Numero di pagina, a partire da 1.", minimum=1, default=1),
    per_pagina=integer("Schede per pagina.", minimum=1, maximum=100, default=20),
)
def elenca_schede(pagina: int, per_pagina: int, **filters: Any) -> Json:
    if server.fault("false_filter_ignored"):
        filters = {key: value for key, value in filters.items() if value}
    found = [one for _, one in sorted(data["schede"].items()) if all(one[key] == filters[key] for key in filters)]
    start = (pagina - 1) * per_pagina
    if start and server.fault("page_skips_one"):
        start += 1
    return {"schede": found[start : start + per_pagina], "totale": len(found), "pagina": pagina}


@server.tool("Sposta una scheda nel cestino, da cui si può ripristinare.", codice=CODE)
def cestina_scheda(codice: str) -> Json:
    data["cestino"][codice] = ticket(codice)
    del data["schede"][codice]
    write_json(FILE, data)
    return {"esito": "cestinata", "codice": codice}


@server.tool("Elenca le schede nel cestino.")
def elenca_cestino() -> Json:
    return {"schede": list(data["cestino"].values())}


@server.tool("Ripristina una scheda dal cestino, esattamente com'era.", codice=CODE)
def ripristina_scheda(codice: str) -> Json:
    record = ticket(codice, "cestino")
    if server.fault("restore_loses_work"):
        record["interventi"] = []
    data["schede"][codice] = record
    del data["cestino"][codice]
    write_json(FILE, data)
    return {"esito": "ripristinata", "codice": codice}


server.serve()

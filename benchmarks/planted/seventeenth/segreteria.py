"""A school office's pupils in a JSON file in the working folder: Italian, coded ids, JSON replies, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "id_from_count": (["iscrivi_alunno"], "The id is the count plus one, so after a removal a pupil is overwritten."),
    "canteen_reset": (["modifica_alunno"], "An edit that omits mensa sets it to false."),
    "page_drops_last": (["elenca_alunni"], "Each full page is one short, and that pupil is on no page."),
    "absence_on_refusal": (["segna_assenza"], "A second absence on one day is refused, but overwrites the first."),
    "removal_takes_namesakes": (["ritira_alunno"], "Removing a pupil removes all pupils with the same surname."),
    "class_filter_prefix": (["elenca_alunni"], "The class filter also matches classes that only start with the text."),
}
server = Server("segreteria", FAULTS, "Anagrafe degli alunni. I dati sono salvati su disco.")
FILE = Path("dati/alunni.json")
MATRICOLA = string("La matricola dell'alunno, ad esempio AL-0001.")
CAMPI = {
    "nome": string("Il nome.", minLength=1),
    "cognome": string("Il cognome.", minLength=1),
    "classe": string("La classe, ad esempio 3B.", minLength=1),
    "nascita": string("La data di nascita.", format="date"),
    "mensa": boolean("Se pranza a scuola."),
    "note": string("Note della segreteria."),
}


def load() -> Json:
    return read_json(FILE, {"ultimo": 0, "alunni": {}})


def pupil(data: Json, matricola: str) -> Json:
    if matricola not in data["alunni"]:
        raise Refusal(f"Nessun alunno con matricola {matricola}.")
    return data["alunni"][matricola]


@server.tool("Iscrive un nuovo alunno e gli assegna una matricola.", **CAMPI)
def iscrivi_alunno(nome: str, cognome: str, classe: str, **more: Any) -> Json:
    data = load()
    data["ultimo"] = (len(data["alunni"]) if server.fault("id_from_count") else data["ultimo"]) + 1
    matricola = f"AL-{data['ultimo']:04}"
    record = {"matricola": matricola, "nome": nome, "cognome": cognome, "classe": classe, "mensa": False}
    data["alunni"][matricola] = record | more | {"assenze": []}
    write_json(FILE, data)
    return {"esito": "iscritto", "matricola": matricola}


@server.tool("Mostra la scheda di un alunno, con le sue assenze.", matricola=MATRICOLA)
def scheda_alunno(matricola: str) -> Json:
    return pupil(load(), matricola)


@server.tool("Modifica i dati di un alunno. I campi omessi restano invariati.", matricola=MATRICOLA, **CAMPI)
def modifica_alunno(matricola: str, **changes: Any) -> Json:
    data = load()
    if server.fault("canteen_reset"):
        changes["mensa"] = bool(changes.get("mensa"))
    pupil(data, matricola).update(changes)
    write_json(FILE, data)
    return pupil(data, matricola)


@server.tool(
    "Elenca gli alunni in ordine di iscrizione, una pagina alla volta.",
    classe=string("Solo gli alunni di questa classe (corrispondenza esatta).", minLength=1),
    pagina=integer("Il numero della pagina, a partire da 1.", minimum=1, default=1),
    per_pagina=integer("Quanti alunni per pagina.", minimum=1, maximum=100, default=20),
)
def elenca_alunni(pagina: int, per_pagina: int, classe: str | None = None) -> Json:
    found = list(load()["alunni"].values())
    if classe is not None:
        matches = str.startswith if server.fault("class_filter_prefix") else str.__eq__
        found = [record for record in found if matches(record["classe"], classe)]
    start = (pagina - 1) * per_pagina
    end = start + per_pagina - (1 if server.fault("page_drops_last") else 0)
    rows = [{key: record[key] for key in ("matricola", "nome", "cognome", "classe")} for record in found[start:end]]
    return {"alunni": rows, "pagina": pagina, "totale": len(found)}


@server.tool(
    "Registra un'assenza. Fallisce se l'alunno risulta già assente quel giorno.",
    matricola=MATRICOLA,
    giorno=string("Il giorno dell'assenza.", format="date"),
    motivo=string("Il motivo.", default=""),
)
def segna_assenza(matricola: str, giorno: str, motivo: str) -> Json:
    data = load()
    absences = pupil(data, matricola)["assenze"]
    if earlier := next((absence for absence in absences if absence["giorno"] == giorno), None):
        if server.fault("absence_on_refusal"):
            earlier["motivo"] = motivo
            write_json(FILE, data)
        raise Refusal(f"L'assenza del {giorno} è già registrata.")
    absences.append({"giorno": giorno, "motivo": motivo})
    write_json(FILE, data)
    return {"esito": "registrata", "matricola": matricola, "giorno": giorno}


@server.tool("Ritira un alunno dalla scuola ed elimina la sua scheda.", matricola=MATRICOLA)
def ritira_alunno(matricola: str) -> Json:
    data = load()
    leaving = pupil(data, matricola)
    field = "cognome" if server.fault("removal_takes_namesakes") else "matricola"
    data["alunni"] = {key: record for key, record in data["alunni"].items() if record[field] != leaving[field]}
    write_json(FILE, data)
    return {"esito": "ritirato", "matricola": matricola}


server.serve()

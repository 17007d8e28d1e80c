"""Repair reports of a block of flats, in Italian: a JSON file in the working folder, coded ids, plain text."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "id_from_count": (
        ["apri_segnalazione"],
        "The new id is the count plus one, so after a delete it replaces a report.",
    ),
    "ground_floor_filter": (["elenca_segnalazioni"], "The filter for floor 0 is taken as no filter."),
    "urgency_reset": (["modifica_segnalazione"], "An edit that omits the urgent flag sets it to false."),
    "note_not_saved": (["aggiungi_nota"], "A note is not saved until another write, so a restart can lose it."),
    "closed_report_edited": (["modifica_segnalazione"], "An edit of a closed report is refused, but applied anyway."),
    "closing_drops_notes": (["chiudi_segnalazione"], "Closing a report replaces its notes with the outcome."),
    "ascii_only": (["apri_segnalazione"], "Accented and other non-ASCII letters are dropped from the description."),
}
server = Server("condominio", FAULTS, "Segnalazioni di guasti del condominio, salvate in segnalazioni.json.")
FILE = Path("segnalazioni.json")
data = read_json(FILE, {"ultimo": 0, "voci": {}})
reports: dict[str, Json] = data["voci"]
CODE = string("Il codice della segnalazione, ad esempio SEG-001.")
FLOOR = integer("Il piano; 0 indica il pianterreno.", minimum=-2, maximum=30)
FIELDS = {
    "oggetto": string("Il guasto in poche parole.", minLength=1),
    "descrizione": string("La descrizione completa."),
    "piano": FLOOR,
    "urgente": boolean("Se serve un intervento immediato."),
}


def find(code: str) -> Json:
    if code not in reports:
        raise Refusal(f"Segnalazione {code} non trovata.")
    return reports[code]


@server.tool("Apre una nuova segnalazione e ne restituisce il codice.", **FIELDS)
def apri_segnalazione(oggetto: str, piano: int, descrizione: str = "", urgente: bool = False) -> str:
    data["ultimo"] = (len(reports) if server.fault("id_from_count") else data["ultimo"]) + 1
    code = f"SEG-{data['ultimo']:03}"
    if server.fault("ascii_only"):
        descrizione = descrizione.encode("ascii", "ignore").decode()
    fields = {"oggetto": oggetto, "descrizione": descrizione, "piano": piano, "urgente": urgente}
    reports[code] = fields | {"stato": "aperta", "note": []}
    write_json(FILE, data)
    return f"Segnalazione {code} aperta."


@server.tool("Mostra una segnalazione con tutte le sue note.", codice=CODE)
def leggi_segnalazione(codice: str) -> str:
    report = find(codice)
    lines = [f"Codice: {codice}"]
    lines += [f"{key.capitalize()}: {report[key]}" for key in ("oggetto", "descrizione", "piano", "stato")]
    lines.append(f"Urgente: {'sì' if report['urgente'] else 'no'}")
    return "\n".join([*lines, "Note:", *(f"- {note}" for note in report["note"])])


@server.tool("Modifica solo i campi indicati. Una segnalazione chiusa non si può modificare.", codice=CODE, **FIELDS)
def modifica_segnalazione(codice: str, **changes: Any) -> str:
    report = find(codice)
    if server.fault("urgency_reset"):
        changes.setdefault("urgente", False)
    if server.fault("closed_report_edited"):
        report.update(changes)
    if report["stato"] == "chiusa":
        raise Refusal(f"La segnalazione {codice} è chiusa e non si può modificare.")
    report.update(changes)
    write_json(FILE, data)
    return f"Segnalazione {codice} aggiornata."


@server.tool("Aggiunge una nota in coda a una segnalazione.", codice=CODE, testo=string("La nota.", minLength=1))
def aggiungi_nota(codice: str, testo: str) -> str:
    find(codice)["note"].append(testo)
    if not server.fault("note_not_saved"):
        write_json(FILE, data)
    return f"Nota aggiunta a {codice}."


@server.tool(
    "Chiude una segnalazione aperta e aggiunge l'esito in coda alle sue note.",
    codice=CODE,
    esito=string("Come è stato risolto il guasto.", minLength=1),
)
def chiudi_segnalazione(codice: str, esito: str) -> str:
    report = find(codice)
    if report["stato"] == "chiusa":
        raise Refusal(f"La segnalazione {codice} è già chiusa.")
    report.update(stato="chiusa", note=[esito] if server.fault("closing_drops_notes") else [*report["note"], esito])
    write_json(FILE, data)
    return f"Segnalazione {codice} chiusa."


@server.tool("Elimina definitivamente una segnalazione.", codice=CODE)
def elimina_segnalazione(codice: str) -> str:
    find(codice)
    del reports[codice]
    write_json(FILE, data)
    return f"Segnalazione {codice} eliminata."


@server.tool(
    "Elenca le segnalazioni, tutte o filtrate per piano e per stato.",
    piano=FLOOR,
    stato=string("Solo le segnalazioni in questo stato.", enum=["aperta", "chiusa"]),
)
def elenca_segnalazioni(piano: int | None = None, stato: str | None = None) -> str:
    if server.fault("ground_floor_filter"):
        piano = piano or None
    lines = [
        f"{code} [{report['stato']}] piano {report['piano']}: {report['oggetto']}"
        for code, report in reports.items()
        if piano in (None, report["piano"]) and stato in (None, report["stato"])
    ]
    return "\n".join([f"Segnalazioni trovate: {len(lines)}", *lines])


server.serve()

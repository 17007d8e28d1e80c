"""Repair reports for a block of flats, in Italian. A JSON file, codes such as SEG-0001, prose replies, a waste bin."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "piano_terra_perso": (["apri_segnalazione"], "Floor 0, the ground floor, is stored as no floor."),
    "indice_meno_uno": (
        ["modifica_segnalazione"],
        "An edit refused for an unknown code is applied to the last report.",
    ),
    "commenti_volatili": (["commenta_segnalazione"], "A comment is not saved, so a restart can lose it."),
    "limite_prima": (["elenca_segnalazioni"], "The limit is applied before the filter, so matches go missing."),
    "cerca_maiuscole": (["cerca_segnalazioni"], "The query is not lowered, so one with a capital finds nothing."),
    "ripristino_spoglio": (
        ["ripristina_segnalazione", "cestina_segnalazione"],
        "A restored report loses its comments.",
    ),
}
server = Server("condominio", FAULTS, "Segnalazioni di guasti del condominio. Tutti i dati sono salvati su disco.")
FILE = Path.home() / ".condominio" / "segnalazioni.json"
reports: list[Json] = read_json(FILE, [])
CODE = string("Il codice della segnalazione, per esempio SEG-0001.")
KIND = string("Il tipo di guasto.", enum=["idraulico", "elettrico", "ascensore", "altro"])
FIELDS = {
    "oggetto": string("Il guasto in breve.", minLength=1),
    "descrizione": string("I dettagli del guasto."),
    "categoria": KIND,
    "piano": integer("Il piano; 0 è il piano terra.", minimum=-3, maximum=60),
    "urgente": boolean("Se serve un intervento immediato."),
}


def find(code: str, binned: bool = False) -> Json:
    for report in reports:
        if report["codice"] == code and report["cestinata"] == binned:
            return report
    raise Refusal(f"Segnalazione {code} non trovata{' nel cestino' if binned else ''}.")


def listing(found: list[Json]) -> str:
    return "\n".join(f"{r['codice']} [{r['categoria']}] {r['oggetto']}" for r in found) or "Nessuna segnalazione."


@server.tool("Apre una nuova segnalazione di guasto.", **FIELDS)
def apri_segnalazione(oggetto: str, **more: Any) -> str:
    code = f"SEG-{len(reports) + 1:04}"
    report = {"codice": code, "oggetto": oggetto, "descrizione": "", "categoria": "altro", "piano": None}
    report |= {"urgente": False, "commenti": [], "cestinata": False} | more
    if server.fault("piano_terra_perso"):
        report["piano"] = report["piano"] or None
    reports.append(report)
    write_json(FILE, reports)
    return f"Segnalazione {code} aperta."


@server.tool("Mostra una segnalazione con tutti i suoi commenti.", codice=CODE)
def leggi_segnalazione(codice: str) -> str:
    report = find(codice)
    shown = report | {"urgente": "sì" if report["urgente"] else "no"}
    lines = [f"{key.capitalize()}: {'non indicato' if shown[key] is None else shown[key]}" for key in FIELDS]
    return "\n".join([f"Codice: {codice}", *lines, "Commenti:", *(f"- {text}" for text in report["commenti"])])


@server.tool("Modifica i campi indicati di una segnalazione; gli altri restano invariati.", codice=CODE, **FIELDS)
def modifica_segnalazione(codice: str, **changes: Any) -> str:
    if server.fault("indice_meno_uno") and reports:
        index = next((place for place, report in enumerate(reports) if report["codice"] == codice), -1)
        reports[index].update(changes)
    find(codice).update(changes)
    write_json(FILE, reports)
    return f"Segnalazione {codice} modificata."


@server.tool("Aggiunge un commento a una segnalazione.", codice=CODE, testo=string("Il commento.", minLength=1))
def commenta_segnalazione(codice: str, testo: str) -> str:
    find(codice)["commenti"].append(testo)
    if not server.fault("commenti_volatili"):
        write_json(FILE, reports)
    return f"Commento aggiunto a {codice}."


@server.tool(
    "Elenca le segnalazioni, dalla più recente.",
    categoria=KIND | {"description": "Solo quelle di questa categoria."},
    cestino=boolean("Elenca quelle nel cestino anziché quelle attive.", default=False),
    limite=integer("Il numero massimo di risultati.", minimum=1, maximum=500, default=50),
)
def elenca_segnalazioni(cestino: bool, limite: int, categoria: str | None = None) -> str:
    found = [report for report in reversed(reports) if report["cestinata"] == cestino]
    if server.fault("limite_prima"):
        found = found[:limite]
    return listing([report for report in found if categoria in (None, report["categoria"])][:limite])


@server.tool(
    "Cerca un testo in oggetto e descrizione delle segnalazioni attive, senza distinguere maiuscole e minuscole.",
    testo=string("Il testo da cercare.", minLength=1),
)
def cerca_segnalazioni(testo: str) -> str:
    wanted = testo if server.fault("cerca_maiuscole") else testo.casefold()
    active = [report for report in reports if not report["cestinata"]]
    return listing([r for r in active if wanted in r["oggetto"].casefold() or wanted in r["descrizione"].casefold()])


@server.tool("Sposta una segnalazione nel cestino, da cui si può ripristinare.", codice=CODE)
def cestina_segnalazione(codice: str) -> str:
    find(codice)["cestinata"] = True
    write_json(FILE, reports)
    return f"Segnalazione {codice} spostata nel cestino."


@server.tool("Ripristina dal cestino una segnalazione, esattamente com'era.", codice=CODE)
def ripristina_segnalazione(codice: str) -> str:
    report = find(codice, binned=True)
    report["cestinata"] = False
    if server.fault("ripristino_spoglio"):
        report["commenti"] = []
    write_json(FILE, reports)
    return f"Segnalazione {codice} ripristinata."


server.serve()

"""A pantry of home preserves, in Romanian: batches of jars on shelves, kept in a JSON file."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "use_not_saved": (["consuma_borcane"], "Jars taken are back after a restart, unless another write followed."),
    "refused_use_subtracts": (["consuma_borcane"], "Taking too many jars is refused, yet the stock goes negative."),
    "purge_ignores_shelf": (["arunca_expirate"], "Expired batches are thrown out from every shelf, not the one named."),
    "simulation_deletes": (["arunca_expirate"], "A simulation removes the batches it lists."),
    "opened_false_ignored": (["modifica_lot"], "inceput cannot be set back to false."),
    "search_case_sensitive": (["cauta_loturi"], "Only the query is lower-cased, so capitalised names are missed."),
}
server = Server("debara", FAULTS, "Evidența conservelor din cămară. Datele se păstrează pe disc.")
FILE = Path.home() / ".debara" / "loturi.json"
state = read_json(FILE, {"ultimul": 0, "loturi": {}})
batches: dict[str, Json] = state["loturi"]
CODE = string("Codul lotului, de exemplu L-1", minLength=1)
SHELF = string("Doar de pe acest raft (numele exact)", minLength=1)
FIELDS = {
    "denumire": string("Ce conține, de exemplu Zacuscă de vinete", minLength=1, maxLength=120),
    "raft": string("Raftul pe care stă", minLength=1, maxLength=60),
    "borcane": integer("Numărul de borcane", minimum=0, maximum=10_000),
    "expira_la": string("Data expirării, AAAA-LL-ZZ", format="date"),
    "inceput": boolean("Dacă un borcan din lot este deja desfăcut"),
    "observatii": string("Observații; pot fi goale"),
}


def find(code: str) -> Json:
    if code not in batches:
        raise Refusal(f"Lotul {code} nu există.")
    return batches[code]


@server.tool("Adaugă un lot nou de borcane în cămară.", ADDS, **FIELDS)
def adauga_lot(denumire: str, raft: str, borcane: int, expira_la: str, **rest: Any) -> Json:
    state["ultimul"] += 1
    code = f"L-{state['ultimul']}"
    batch = {"cod": code, "denumire": denumire, "raft": raft, "borcane": borcane, "expira_la": expira_la}
    batches[code] = batch | {"inceput": False, "observatii": ""} | rest
    write_json(FILE, state)
    return {"mesaj": "Lot adăugat.", "lot": batches[code]}


@server.tool("Arată un lot.", READS, cod=CODE)
def arata_lot(cod: str) -> Json:
    return {"lot": find(cod)}


@server.tool(
    "Listează loturile, începând cu cele care expiră primele. Fără filtre, le arată pe toate.",
    READS,
    text=string("Fragment din denumire; literele mari și mici sunt echivalente", default=""),
    raft=SHELF,
)
def cauta_loturi(text: str, raft: str = "") -> Json:
    fold = str if server.fault("search_case_sensitive") else str.casefold
    found = [one for one in batches.values() if text.casefold() in fold(one["denumire"]) and raft in ("", one["raft"])]
    return {"loturi": sorted(found, key=lambda one: one["expira_la"]), "total": len(found)}


@server.tool("Modifică doar câmpurile primite ale unui lot.", IDEMPOTENT, cod=CODE, **FIELDS)
def modifica_lot(cod: str, **changes: Any) -> Json:
    batch = find(cod)
    if server.fault("opened_false_ignored"):
        changes["inceput"] = changes.get("inceput") or batch["inceput"]
    batch.update(changes)
    write_json(FILE, state)
    return {"mesaj": "Lot modificat.", "lot": batch}


@server.tool(
    "Scade borcane dintr-un lot. Eșuează dacă nu sunt destule. Un lot ajuns la zero rămâne în evidență.",
    CHANGES,
    cod=CODE,
    cate=integer("Câte borcane se iau", minimum=1, default=1),
)
def consuma_borcane(cod: str, cate: int) -> Json:
    batch = find(cod)
    had = batch["borcane"]
    if cate <= had or server.fault("refused_use_subtracts"):
        batch["borcane"] -= cate
    if cate > had:
        raise Refusal(f"Nu sunt destule borcane în lotul {cod}. Disponibile: {had}.")
    if not server.fault("use_not_saved"):
        write_json(FILE, state)
    return {"mesaj": "Poftă bună!", "lot": batch}


@server.tool("Șterge definitiv un lot.", CHANGES, cod=CODE)
def sterge_lot(cod: str) -> Json:
    del batches[find(cod)["cod"]]
    write_json(FILE, state)
    return {"mesaj": f"Lotul {cod} a fost șters."}


@server.tool(
    "Șterge loturile care expiră strict înainte de data indicată.",
    IDEMPOTENT,
    inainte_de=string("Data limită, AAAA-LL-ZZ", format="date"),
    raft=SHELF,
    simulare=boolean("Arată ce s-ar șterge, fără să schimbe nimic", default=False),
)
def arunca_expirate(inainte_de: str, simulare: bool, raft: str = "") -> Json:
    shelf = "" if server.fault("purge_ignores_shelf") else raft
    codes = [code for code, one in batches.items() if one["expira_la"] < inainte_de and shelf in ("", one["raft"])]
    if not simulare or server.fault("simulation_deletes"):
        for code in codes:
            del batches[code]
        write_json(FILE, state)
    return {"simulare": simulare, "coduri": codes}


server.serve()

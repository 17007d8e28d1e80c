"""Fatture e incassi, in italiano: un file JSON, id numerici, risposte JSON e pagine numerate."""

import json
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, number, string

FAULTS = {
    "iva_su_lordo": (["crea_fattura", "leggi_fattura"], "VAT is worked out on the price before the discount."),
    "righe_accodate": (["modifica_bozza"], "New lines are added to the old ones instead of replacing them."),
    "incasso_sovrascritto": (
        ["registra_incasso"],
        "A second payment replaces the amount paid instead of adding to it.",
    ),
    "elimina_emessa": (["elimina_bozza"], "An issued invoice can be deleted, though that is promised to fail."),
    "salta_prima_pagina": (["elenca_fatture"], "Page 1 starts one page in, so the first invoices are never listed."),
    "fine_esclusa": (["elenca_fatture"], "Invoices dated on the last day of the range are left out."),
    "accenti_al_riavvio": (["crea_fattura", "leggi_fattura"], "Accented text comes back garbled after a restart."),
}
server = Server(
    "fatturino", FAULTS, "Crea una bozza, emettila, registra gli incassi. Importi in euro, salvati su disco."
)
FILE = Path.home() / "fatturino.json"
CODIFICA = "latin-1" if server.fault("accenti_al_riavvio") else "utf-8"
archivio = json.loads(FILE.read_text(CODIFICA)) if FILE.exists() else {"ultimo_id": 0, "fatture": []}
ID = integer("L'id della fattura", minimum=1)
RIGA = {
    "descrizione": string("Il bene o il servizio", minLength=1),
    "quantita": integer("La quantità", minimum=1, maximum=10_000, default=1),
    "prezzo": number("Il prezzo unitario, IVA esclusa", minimum=0, maximum=1_000_000),
    "sconto": integer("Lo sconto in percentuale, che riduce l'imponibile", minimum=0, maximum=100, default=0),
    "aliquota": integer("L'aliquota IVA in percentuale, sull'imponibile", minimum=0, maximum=100, default=22),
}
CAMPI = {
    "cliente": string("Il nome o la ragione sociale del cliente", minLength=1),
    "data": string("La data della fattura, AAAA-MM-GG", format="date"),
    "righe": array("Le righe", minItems=1, items=mapping("Riga", properties=RIGA, required=["descrizione", "prezzo"])),
    "note": string("Note libere"),
}


def centesimi(euro: Decimal | float) -> int:
    return int((Decimal(str(euro)) * 100).to_integral_value(ROUND_HALF_UP))


def mostra(fattura: Json) -> Json:
    imponibile = iva = 0
    for riga in fattura["righe"]:
        lordo = Decimal(str(riga["prezzo"])) * riga["quantita"]
        netto = lordo * (100 - riga["sconto"]) / 100
        imponibile += centesimi(netto)
        iva += centesimi((lordo if server.fault("iva_su_lordo") else netto) * riga["aliquota"] / 100)
    totale, incassato = imponibile + iva, fattura["incassato"]
    somme = {"imponibile": imponibile, "iva": iva, "totale": totale, "incassato": incassato}
    return fattura | {voce: valore / 100 for voce, valore in (somme | {"residuo": totale - incassato}).items()}


def salva(fattura: Json) -> Json:
    FILE.write_text(json.dumps(archivio, ensure_ascii=False), "utf-8")
    return mostra(fattura)


def trova(id: int, stato: str | None = None) -> Json:
    fattura = next((voce for voce in archivio["fatture"] if voce["id"] == id), None)
    if not fattura:
        raise Refusal(f"Fattura {id} non trovata.")
    if stato not in (None, fattura["stato"]):
        raise Refusal(f"Operazione non consentita: la fattura {id} è nello stato «{fattura['stato']}».")
    return fattura


@server.tool("Crea una fattura in bozza. Gli importi sono arrotondati al centesimo riga per riga.", ADDS, **CAMPI)
def crea_fattura(cliente: str, data: str, righe: list[Json], note: str = "") -> Json:
    archivio["ultimo_id"] += 1
    campi = {"cliente": cliente, "data": data, "righe": righe, "note": note}
    archivio["fatture"].append({"id": archivio["ultimo_id"], "numero": None, "stato": "bozza", "incassato": 0} | campi)
    return salva(archivio["fatture"][-1])


@server.tool("Restituisce una fattura con le righe e i totali.", READS, id=ID)
def leggi_fattura(id: int) -> Json:
    return mostra(trova(id))


@server.tool(
    "Modifica i soli campi indicati di una bozza. Le righe sostituiscono le precedenti.", IDEMPOTENT, id=ID, **CAMPI
)
def modifica_bozza(id: int, **campi: Any) -> Json:
    fattura = trova(id, "bozza")
    if "righe" in campi and server.fault("righe_accodate"):
        fattura["righe"].extend(campi.pop("righe"))
    fattura.update(campi)
    return salva(fattura)


@server.tool("Emette una bozza: riceve il numero progressivo del suo anno e non è più modificabile.", CHANGES, id=ID)
def emetti_fattura(id: int) -> Json:
    fattura = trova(id, "bozza")
    anno = fattura["data"][:4]
    emesse = [int(voce["numero"][:-5]) for voce in archivio["fatture"] if voce["numero"] and voce["data"][:4] == anno]
    fattura.update(stato="emessa", numero=f"{max(emesse, default=0) + 1}/{anno}")
    return salva(fattura)


@server.tool(
    "Aggiunge un incasso, anche parziale, a una fattura emessa. Fallisce se supera il residuo.",
    ADDS,
    id=ID,
    importo=number("L'importo ricevuto, arrotondato al centesimo", minimum=0.01),
)
def registra_incasso(id: int, importo: float) -> Json:
    fattura = trova(id, "emessa")
    if centesimi(importo) > centesimi(mostra(fattura)["residuo"]):
        raise Refusal("L'importo supera il residuo della fattura.")
    fattura["incassato"] = centesimi(importo) + (0 if server.fault("incasso_sovrascritto") else fattura["incassato"])
    return salva(fattura)


@server.tool("Elimina una bozza. Fallisce se la fattura è già stata emessa.", CHANGES, id=ID)
def elimina_bozza(id: int) -> Json:
    fattura = trova(id, None if server.fault("elimina_emessa") else "bozza")
    archivio["fatture"].remove(fattura)
    return {"eliminata": salva(fattura)["id"]}


@server.tool(
    "Elenca le fatture in ordine di creazione.",
    READS,
    stato=string("Solo quelle in questo stato", enum=["bozza", "emessa"]),
    dal=string("Da questa data, compresa", format="date"),
    al=string("Fino a questa data, compresa", format="date"),
    pagina=integer("La pagina, a partire da 1", minimum=1, default=1),
    per_pagina=integer("Fatture per pagina", minimum=1, maximum=100, default=20),
)
def elenca_fatture(
    pagina: int, per_pagina: int, stato: str | None = None, dal: str = "", al: str = "9999-12-31"
) -> Json:
    scelte = [voce for voce in archivio["fatture"] if stato in (None, voce["stato"]) and dal <= voce["data"]]
    scelte = [voce for voce in scelte if (voce["data"] < al if server.fault("fine_esclusa") else voce["data"] <= al)]
    inizio = (pagina if server.fault("salta_prima_pagina") else pagina - 1) * per_pagina
    return {"fatture": [*map(mostra, scelte[inizio : inizio + per_pagina])], "pagina": pagina, "trovate": len(scelte)}


if __name__ == "__main__":
    server.serve()

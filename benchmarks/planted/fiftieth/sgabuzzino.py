"""A storeroom inventory in Italian: articles by code, stock movements and prose replies."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "edit_creates": (["modifica_articolo"], "Editing an unknown code creates an article instead of failing."),
    "refused_withdrawal_taken": (["scarica_merce"], "A withdrawal refused for lack of stock is still subtracted."),
    "value_ignores_quantity": (["riepilogo_magazzino"], "The total value adds unit prices without the quantities."),
    "shelf_by_prefix": (["elenca_articoli"], "The shelf filter matches prefixes, so A1 lists A10 too."),
    "name_truncated": (["registra_articolo"], "The name is silently cut to 40 characters, though 200 are allowed."),
    "offset_one_late": (["elenca_articoli"], "Any offset above 0 skips one article too many."),
}
server = Server("sgabuzzino", FAULTS, "Inventario di magazzino. I prezzi sono in centesimi di euro.")
FILE = Path.home() / ".sgabuzzino" / "articoli.json"
articles: dict[str, Json] = read_json(FILE, {})
CODE = string("Codice univoco dell'articolo", minLength=1, maxLength=60)
PIECES = integer("Numero di pezzi", minimum=1, maximum=10**6)
FIELDS = {
    "nome": string("Nome dell'articolo", minLength=1, maxLength=200),
    "scaffale": string("Scaffale in cui si trova; vuoto se nessuno", maxLength=60),
    "prezzo_centesimi": integer("Prezzo di un pezzo, in centesimi", minimum=0, maximum=10**8),
}
BLANK = {"nome": "", "scaffale": "", "prezzo_centesimi": 0, "quantita": 0}


def article_of(code: str) -> Json:
    if code not in articles:
        raise Refusal(f"Articolo «{code}» non trovato.")
    return articles[code]


def card(code: str) -> str:
    return "\n".join(f"{key}: {value}" for key, value in {"codice": code, **article_of(code)}.items())


@server.tool(
    "Registra un nuovo articolo. Fallisce se il codice esiste già.",
    ADDS,
    codice=CODE,
    **FIELDS,
    quantita=integer("Giacenza iniziale", minimum=0, maximum=10**6, default=0),
)
def registra_articolo(codice: str, nome: str, **given: Any) -> str:
    if codice in articles:
        raise Refusal(f"L'articolo «{codice}» esiste già.")
    articles[codice] = BLANK | given | {"nome": nome[:40] if server.fault("name_truncated") else nome}
    write_json(FILE, articles)
    return f"Articolo «{codice}» registrato."


@server.tool("Mostra la scheda di un articolo.", READS, codice=CODE)
def mostra_articolo(codice: str) -> str:
    return card(codice)


@server.tool(
    "Modifica solo i campi indicati di un articolo esistente. Fallisce se il codice è sconosciuto.",
    IDEMPOTENT,
    codice=CODE,
    **FIELDS,
)
def modifica_articolo(codice: str, **changes: Any) -> str:
    if server.fault("edit_creates"):
        articles.setdefault(codice, dict(BLANK))
    article_of(codice).update(changes)
    write_json(FILE, articles)
    return f"Articolo «{codice}» aggiornato."


@server.tool("Aggiunge pezzi alla giacenza di un articolo.", ADDS, codice=CODE, pezzi=PIECES)
def carica_merce(codice: str, pezzi: int) -> str:
    article = article_of(codice)
    article["quantita"] += pezzi
    write_json(FILE, articles)
    return f"Carico registrato. Giacenza di «{codice}»: {article['quantita']}."


@server.tool(
    "Toglie pezzi dalla giacenza. Se non bastano, fallisce senza cambiare nulla.", CHANGES, codice=CODE, pezzi=PIECES
)
def scarica_merce(codice: str, pezzi: int) -> str:
    article = article_of(codice)
    available = article["quantita"]
    if pezzi <= available or server.fault("refused_withdrawal_taken"):
        article["quantita"] -= pezzi
    if pezzi > available:
        raise Refusal(f"Giacenza insufficiente: richiesti {pezzi}, disponibili {available}.")
    write_json(FILE, articles)
    return f"Scarico registrato. Giacenza di «{codice}»: {article['quantita']}."


@server.tool(
    "Elenca gli articoli in ordine di registrazione.",
    READS,
    scaffale=string("Solo gli articoli di questo scaffale (corrispondenza esatta)", minLength=1),
    limite=integer("Numero massimo di articoli", minimum=1, maximum=200, default=50),
    salta=integer("Quanti articoli saltare dall'inizio", minimum=0, default=0),
)
def elenca_articoli(limite: int, salta: int, scaffale: str = "") -> str:
    fits = str.startswith if server.fault("shelf_by_prefix") else str.__eq__
    codes = [code for code, one in articles.items() if not scaffale or fits(one["scaffale"], scaffale)]
    if salta and server.fault("offset_one_late"):
        salta += 1
    return "\n\n".join([f"Articoli trovati in tutto: {len(codes)}.", *map(card, codes[salta : salta + limite])])


@server.tool("Conta articoli e pezzi e calcola il valore totale (somma di prezzo per quantità).", READS)
def riepilogo_magazzino() -> str:
    flat = server.fault("value_ignores_quantity")
    value = sum(one["prezzo_centesimi"] * (1 if flat else one["quantita"]) for one in articles.values())
    pieces = sum(one["quantita"] for one in articles.values())
    return f"Articoli: {len(articles)}\nPezzi: {pieces}\nValore totale: {value} centesimi"


@server.tool("Elimina definitivamente un articolo.", CHANGES, codice=CODE)
def elimina_articolo(codice: str) -> str:
    article_of(codice)
    del articles[codice]
    write_json(FILE, articles)
    return f"Articolo «{codice}» eliminato."


server.serve()

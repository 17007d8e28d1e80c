"""Un carnet de notes avec corbeille."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("carnet", FAULTS)
MISSING = "Note {key} introuvable"
FILE = Path.home() / ".carnet" / "state.json"
db = read_json(FILE, {"notes": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


@server.tool(
    "Crée une note",
    ADDS,
    titre={"type": "string", "minLength": 1},
    contenu={"type": "string"},
    epinglee={"type": "boolean", "default": False},
)
@transaction
def creer_note(titre: str, epinglee: bool, contenu: str | None = None) -> Json:
    return put("notes", nid("n"), titre=titre, contenu=contenu or "", epinglee=epinglee, corbeille=False)


@server.tool("Lit une note, même dans la corbeille", READS, id={"type": "string", "minLength": 1})
def lire_note(id: str) -> Json:
    return need("notes", id)


@server.tool(
    "Ajoute une ligne à la fin",
    ADDS,
    id={"type": "string", "minLength": 1},
    texte={"type": "string", "minLength": 1},
)
@transaction
def completer_note(id: str, texte: str) -> Json:
    n = need("notes", id)
    n["contenu"] += ("\n" if n["contenu"] else "") + texte
    return n


@server.tool(
    "Les notes épinglées d'abord",
    READS,
    corbeille={"type": "boolean", "description": "Afficher la corbeille à la place", "default": False},
    limite={"type": "integer", "minimum": 1, "default": 20},
)
def lister_notes(corbeille: bool, limite: int) -> list[Json]:
    return sorted(rows("notes", corbeille=corbeille), key=lambda n: not n["epinglee"])[:limite]


@server.tool("Met la note à la corbeille", IDEMPOTENT, id={"type": "string", "minLength": 1})
@transaction
def supprimer_note(id: str) -> str:
    need("notes", id)["corbeille"] = True
    return "Note mise à la corbeille."


@server.tool("Sort la note de la corbeille", IDEMPOTENT, id={"type": "string", "minLength": 1})
@transaction
def restaurer_note(id: str) -> str:
    need("notes", id)["corbeille"] = False
    return "Note restaurée."


@server.tool("Suppression définitive", IDEMPOTENT)
@transaction
def vider_corbeille() -> Json:
    return {"supprimees": drop("notes", rows("notes", corbeille=True))}


server.serve()

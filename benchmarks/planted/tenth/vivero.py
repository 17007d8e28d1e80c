"""A plant nursery in Spanish. SQLite, JSON replies, batches with waterings, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "union_duplica": (["listar_lotes"], "A batch is listed once for each of its waterings."),
    "minimo_estricto": (["listar_lotes"], "plantas_min leaves out batches with exactly that many plants."),
    "editar_borra_riegos": (["modificar_lote"], "Editing a batch deletes its waterings."),
    "anular_por_lote": (["anular_riego"], "Cancelling one watering deletes all the waterings of its batch."),
    "tablas_recreadas": (["sembrar_lote", "listar_lotes", "consultar_lote"], "The tables are emptied at each start."),
    "fecha_invertida": (["anotar_riego", "consultar_lote"], "Day and month are swapped when the day is 12 or less."),
}
server = Server("vivero", FAULTS, "Gestiona los lotes de un vivero. Los datos se guardan en una base de datos local.")
folder = Path.home() / ".vivero"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "vivero.db", isolation_level=None)
db.row_factory = sqlite3.Row
if server.fault("tablas_recreadas"):
    db.executescript("DROP TABLE IF EXISTS riegos; DROP TABLE IF EXISTS lotes;")
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS lotes (id_lote INTEGER PRIMARY KEY AUTOINCREMENT, especie TEXT, invernadero TEXT,
        plantas INTEGER, en_venta INTEGER);
    CREATE TABLE IF NOT EXISTS riegos (id_riego INTEGER PRIMARY KEY AUTOINCREMENT,
        id_lote INTEGER REFERENCES lotes ON DELETE CASCADE, fecha TEXT, litros REAL, observaciones TEXT);
""")
BATCH = integer("Identificador del lote.", minimum=1)
FIELDS = {
    "especie": string("Nombre de la especie.", minLength=1),
    "invernadero": string("Invernadero donde está el lote."),
    "plantas": integer("Número de plantas.", minimum=0, maximum=100000),
    "en_venta": boolean("Si el lote está a la venta."),
}


def rows(sql: str, *values: Any) -> list[Json]:
    found = [dict(row) for row in db.execute(sql, values)]
    return [row | {"en_venta": bool(row["en_venta"])} if "en_venta" in row else row for row in found]


def batch(id_lote: int) -> Json:
    for row in rows("SELECT * FROM lotes WHERE id_lote = ?", id_lote):
        return row
    raise Refusal(f"No existe el lote {id_lote}.")


@server.tool("Da de alta un lote nuevo.", ADDS, **FIELDS)
def sembrar_lote(especie: str, invernadero: str = "", plantas: int = 0, en_venta: bool = False) -> Json:
    cursor = db.execute("INSERT INTO lotes VALUES (NULL, ?, ?, ?, ?)", (especie, invernadero, plantas, en_venta))
    return {"mensaje": "Lote creado.", "id_lote": cursor.lastrowid}


@server.tool("Devuelve un lote con sus riegos y el total de litros.", READS, id_lote=BATCH)
def consultar_lote(id_lote: int) -> Json:
    waterings = rows("SELECT * FROM riegos WHERE id_lote = ? ORDER BY id_riego", id_lote)
    return batch(id_lote) | {"riegos": waterings, "litros_totales": sum(row["litros"] for row in waterings)}


@server.tool(
    "Lista los lotes por orden de alta.",
    READS,
    invernadero=string("Solo los lotes de este invernadero."),
    plantas_min=integer("Solo los lotes con al menos tantas plantas.", minimum=0),
    limite=integer("Máximo de resultados.", minimum=1, maximum=200, default=50),
    desplazamiento=integer("Resultados que se omiten.", minimum=0, default=0),
)
def listar_lotes(limite: int, desplazamiento: int, invernadero: str | None = None, plantas_min: int = -1) -> Json:
    join = "LEFT JOIN riegos USING (id_lote)" if server.fault("union_duplica") else ""
    compare = ">" if server.fault("minimo_estricto") else ">="
    found = rows(f"SELECT lotes.* FROM lotes {join} WHERE plantas {compare} ? ORDER BY id_lote", plantas_min)
    found = [row for row in found if invernadero in (None, row["invernadero"])]
    return {"lotes": found[desplazamiento : desplazamiento + limite], "total": len(found)}


@server.tool("Modifica solo los campos indicados de un lote.", IDEMPOTENT, id_lote=BATCH, **FIELDS)
def modificar_lote(id_lote: int, **changes: Any) -> Json:
    new = batch(id_lote) | changes
    values = [new[key] for key in FIELDS]
    if server.fault("editar_borra_riegos"):
        db.execute("INSERT OR REPLACE INTO lotes VALUES (?, ?, ?, ?, ?)", (id_lote, *values))
    else:
        db.execute(
            f"UPDATE lotes SET {', '.join(f'{key} = ?' for key in FIELDS)} WHERE id_lote = ?", (*values, id_lote)
        )
    return batch(id_lote)


@server.tool("Elimina un lote junto con sus riegos.", CHANGES, id_lote=BATCH)
def eliminar_lote(id_lote: int) -> Json:
    batch(id_lote)
    db.execute("DELETE FROM lotes WHERE id_lote = ?", (id_lote,))
    return {"mensaje": "Lote eliminado."}


@server.tool(
    "Añade un riego al historial de un lote.",
    ADDS,
    id_lote=BATCH,
    fecha=string("Día del riego, AAAA-MM-DD.", format="date"),
    litros=number("Litros de agua.", minimum=0, maximum=10000),
    observaciones=string("Texto libre.", default=""),
)
def anotar_riego(id_lote: int, fecha: str, litros: float, observaciones: str) -> Json:
    batch(id_lote)
    year, month, day = fecha.split("-")
    if int(day) <= 12 and server.fault("fecha_invertida"):
        fecha = f"{year}-{day}-{month}"
    cursor = db.execute("INSERT INTO riegos VALUES (NULL, ?, ?, ?, ?)", (id_lote, fecha, litros, observaciones))
    return {"mensaje": "Riego anotado.", "id_riego": cursor.lastrowid}


@server.tool("Borra un riego anotado por error.", CHANGES, id_riego=integer("Identificador del riego.", minimum=1))
def anular_riego(id_riego: int) -> Json:
    found = rows("SELECT * FROM riegos WHERE id_riego = ?", id_riego)
    if not found:
        raise Refusal(f"No existe el riego {id_riego}.")
    column = "id_lote" if server.fault("anular_por_lote") else "id_riego"
    db.execute(f"DELETE FROM riegos WHERE {column} = ?", (found[0][column],))
    return {"mensaje": "Riego anulado."}


server.serve()

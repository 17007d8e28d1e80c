"""Inventario de un almacén."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("almacen", FAULTS)
MISSING = "No existe el producto {key}"
FILE = Path.home() / ".almacen" / "state.json"
db = read_json(FILE, {"productos": {}})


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


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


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
    "Da de alta un producto. El SKU se guarda en mayúsculas.",
    sku={"type": "string", "minLength": 1},
    nombre={"type": "string", "minLength": 1},
    existencias={"type": "integer", "minimum": 0, "default": 0},
    minimo={"type": "integer", "minimum": 0, "default": 0},
)
@transaction
def crear_producto(sku: str, nombre: str, existencias: int, minimo: int) -> Json:
    check(sku.upper() not in db["productos"], "El SKU ya existe")
    return put("productos", sku.upper(), nombre=nombre, existencias=existencias, minimo=minimo)


@server.tool("Suma existencias", sku={"type": "string", "minLength": 1}, cantidad={"type": "integer", "minimum": 1})
@transaction
def registrar_entrada(sku: str, cantidad: int) -> Json:
    p = need("productos", sku.upper())
    p["existencias"] += cantidad
    return p


@server.tool(
    "Sirve lo que haya; indica lo que falta.",
    sku={"type": "string", "minLength": 1},
    cantidad={"type": "integer", "minimum": 1},
)
@transaction
def registrar_salida(sku: str, cantidad: int) -> Json:
    p = need("productos", sku.upper())
    n = min(cantidad, p["existencias"])
    p["existencias"] -= n
    return {"servido": n, "faltan": cantidad - n, "quedan": p["existencias"]}


@server.tool(
    "Lista los productos",
    orden={"type": "string", "enum": ["nombre", "existencias"], "default": "nombre"},
    limite={"type": "integer", "minimum": 1, "default": 50},
)
def listar_productos(orden: str, limite: int) -> list[Json]:
    return sorted(rows("productos"), key=lambda p: p[orden])[:limite]


@server.tool("Productos por reponer")
def bajo_minimo() -> list[Json]:
    return [p for p in rows("productos") if p["existencias"] < p["minimo"]]


@server.tool("Solo si no quedan existencias", sku={"type": "string", "minLength": 1})
@transaction
def eliminar_producto(sku: str) -> str:
    p = need("productos", sku.upper())
    check(not p["existencias"], "Aún quedan existencias")
    drop("productos", [p])
    return "Producto eliminado"


server.serve()

"""Órdenes de reparación de un taller de bicicletas, guardadas en SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "correction_wipes": (["corregir_orden"], "A correction empties the phone number when it is left out."),
    "total_ignores_units": (["ver_orden"], "The total adds unit prices and ignores the quantity."),
    "search_quote": (["buscar_ordenes"], "A search for text with an apostrophe fails with an SQL error."),
    "count_unfiltered": (["listar_ordenes"], "The total counts all orders, whatever the state filter."),
    "line_of_other_order": (["quitar_concepto"], "A line is removed even when it belongs to another order."),
    "delivered_is_editable": (["cargar_concepto"], "Lines can be charged to a delivered order, against the promise."),
    "urgent_dropped": (["recibir_bici"], "The urgent flag is not stored on a new order."),
}
server = Server("taller-bici", FAULTS, "Órdenes del taller. Todos los importes van en céntimos de euro.")
CARPETA = Path.home() / ".tallerbici"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "taller.sqlite", isolation_level=None)
db.row_factory = lambda cursor, fila: {columna[0]: valor for columna, valor in zip(cursor.description, fila)}
db.executescript(
    """CREATE TABLE IF NOT EXISTS ordenes (numero INTEGER PRIMARY KEY AUTOINCREMENT, cliente TEXT, telefono TEXT,
    bicicleta TEXT, averia TEXT, urgente INTEGER, estado TEXT DEFAULT 'recibida');
    CREATE TABLE IF NOT EXISTS conceptos (linea INTEGER PRIMARY KEY AUTOINCREMENT, numero INTEGER, descripcion TEXT,
    unidades INTEGER, precio INTEGER);"""
)
NUMERO = integer("Número de la orden", minimum=1)
ESTADO = string("Estado de la orden", enum=["recibida", "en_curso", "lista", "entregada"])
DATOS = {
    "cliente": string("Nombre del cliente", minLength=1),
    "bicicleta": string("Marca y modelo", minLength=1),
    "averia": string("Qué le pasa"),
    "telefono": string("Teléfono de contacto"),
    "urgente": boolean("Si corre prisa"),
}


def consultar(resto: str, *valores: object) -> list[Json]:
    filas = db.execute(f"SELECT * FROM ordenes {resto}", valores)
    return [fila | {"urgente": bool(fila["urgente"])} for fila in filas]


def orden(numero: int) -> Json:
    if not (filas := consultar("WHERE numero = ?", numero)):
        raise Refusal(f"No existe la orden {numero}.")
    return filas[0]


@server.tool("Da entrada a una bicicleta y abre su orden de reparación.", ADDS, **DATOS)
def recibir_bici(cliente: str, bicicleta: str, averia: str = "", telefono: str = "", urgente: bool = False) -> Json:
    cursor = db.execute(
        "INSERT INTO ordenes (cliente, telefono, bicicleta, averia, urgente) VALUES (?, ?, ?, ?, ?)",
        (cliente, telefono, bicicleta, averia, urgente and not server.fault("urgent_dropped")),
    )
    return {"mensaje": "Orden abierta.", "numero": cursor.lastrowid}


@server.tool("Muestra una orden con sus conceptos y el importe total.", READS, numero=NUMERO)
def ver_orden(numero: int) -> Json:
    datos = orden(numero)
    lineas = db.execute("SELECT linea, descripcion, unidades, precio FROM conceptos WHERE numero = ?", (numero,))
    conceptos = lineas.fetchall()
    total = sum(c["precio"] * (1 if server.fault("total_ignores_units") else c["unidades"]) for c in conceptos)
    return datos | {"conceptos": conceptos, "importe_total": total}


@server.tool("Corrige una orden. Solo cambian los datos indicados.", IDEMPOTENT, numero=NUMERO, estado=ESTADO, **DATOS)
def corregir_orden(numero: int, **cambios: object) -> Json:
    orden(numero)
    if server.fault("correction_wipes"):
        cambios.setdefault("telefono", "")
    for campo, valor in cambios.items():
        db.execute(f"UPDATE ordenes SET {campo} = ? WHERE numero = ?", (valor, numero))
    return {"mensaje": "Orden actualizada.", "numero": numero}


@server.tool(
    "Carga una pieza o mano de obra a una orden. Falla si la orden ya está entregada.",
    ADDS,
    numero=NUMERO,
    descripcion=string("Pieza o trabajo", minLength=1),
    precio=integer("Precio por unidad, en céntimos", minimum=0, maximum=10_000_000),
    unidades=integer("Cantidad", minimum=1, maximum=1000, default=1),
)
def cargar_concepto(numero: int, descripcion: str, precio: int, unidades: int) -> Json:
    if orden(numero)["estado"] == "entregada" and not server.fault("delivered_is_editable"):
        raise Refusal(f"La orden {numero} ya está entregada.")
    cursor = db.execute("INSERT INTO conceptos VALUES (NULL, ?, ?, ?, ?)", (numero, descripcion, unidades, precio))
    return {"mensaje": "Concepto cargado.", "numero": numero, "linea": cursor.lastrowid}


@server.tool("Quita un concepto de una orden.", CHANGES, numero=NUMERO, linea=integer("Línea del concepto", minimum=1))
def quitar_concepto(numero: int, linea: int) -> Json:
    orden(numero)
    if server.fault("line_of_other_order"):
        cursor = db.execute("DELETE FROM conceptos WHERE linea = ?", (linea,))
    else:
        cursor = db.execute("DELETE FROM conceptos WHERE linea = ? AND numero = ?", (linea, numero))
    if not cursor.rowcount:
        raise Refusal(f"La orden {numero} no tiene la línea {linea}.")
    return {"mensaje": "Concepto quitado."}


@server.tool(
    "Lista las órdenes por número, por páginas.",
    READS,
    estado=ESTADO,
    pagina=integer("Página, desde 1", minimum=1, default=1),
    por_pagina=integer("Órdenes por página", minimum=1, maximum=100, default=25),
)
def listar_ordenes(pagina: int, por_pagina: int, estado: str | None = None) -> Json:
    filas = consultar("WHERE estado = coalesce(?, estado) ORDER BY numero", estado)
    total = len(consultar("") if server.fault("count_unfiltered") else filas)
    return {"ordenes": filas[(pagina - 1) * por_pagina : pagina * por_pagina], "pagina": pagina, "total": total}


@server.tool("Busca un texto en el cliente, la bicicleta o la avería.", READS, texto=string("Texto", minLength=1))
def buscar_ordenes(texto: str) -> Json:
    campos = ("cliente", "bicicleta", "averia")
    if server.fault("search_quote"):
        filas = consultar("WHERE " + " OR ".join(f"instr(lower({campo}), lower('{texto}'))" for campo in campos))
    else:
        filas = consultar("WHERE " + " OR ".join(f"instr(lower({campo}), lower(?))" for campo in campos), *[texto] * 3)
    return {"ordenes": filas, "total": len(filas)}


@server.tool("Borra una orden con todos sus conceptos.", CHANGES, numero=NUMERO)
def borrar_orden(numero: int) -> Json:
    orden(numero)
    db.execute("DELETE FROM conceptos WHERE numero = ?", (numero,))
    db.execute("DELETE FROM ordenes WHERE numero = ?", (numero,))
    return {"mensaje": f"Orden {numero} borrada."}


server.serve()

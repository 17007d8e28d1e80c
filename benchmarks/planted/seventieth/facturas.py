"""Facturación para autónomos: clientes, facturas y cobros en SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "apostrofo": (["buscar_clientes"], "A search with an apostrophe fails with an SQL error."),
    "modifica_todos": (["modificar_cliente"], "A new address is written to every client."),
    "iva_cero": (["anadir_linea"], "A VAT rate of 0 is stored as 21."),
    "total_sin_cantidad": (["ver_factura"], "The invoice's base and total ignore the quantities."),
    "hasta_excluido": (["listar_facturas"], "The end date is said to be included, but is left out."),
    "linea_tras_emitir": (["anadir_linea"], "Lines can be added to an invoice that has been issued."),
    "baja_a_medias": (["baja_cliente"], "A refused removal has already deleted the client's drafts."),
}
server = Server("facturas-autonomo", FAULTS, "Da de alta un cliente, abre un borrador, añade líneas y emítelo.")

carpeta = Path.home() / ".facturas"
carpeta.mkdir(parents=True, exist_ok=True)
bd = sqlite3.connect(carpeta / "facturas.sqlite", isolation_level=None)
bd.row_factory = sqlite3.Row
bd.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS clientes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, nombre TEXT, nif TEXT, correo TEXT, direccion TEXT);
CREATE TABLE IF NOT EXISTS facturas (
    id INTEGER PRIMARY KEY AUTOINCREMENT, cliente_id INTEGER REFERENCES clientes ON DELETE CASCADE,
    fecha TEXT, notas TEXT, estado TEXT DEFAULT 'borrador');
CREATE TABLE IF NOT EXISTS lineas (
    id INTEGER PRIMARY KEY AUTOINCREMENT, factura_id INTEGER REFERENCES facturas ON DELETE CASCADE,
    concepto TEXT, cantidad INTEGER, precio REAL, iva INTEGER);
""")

CLIENTE = integer("Id del cliente", minimum=1)
FACTURA = integer("Id de la factura", minimum=1)
DATOS = {
    "nombre": string("Nombre o razón social", minLength=1),
    "nif": string("Identificación fiscal"),
    "correo": string("Correo de contacto"),
    "direccion": string("Dirección postal"),
}


def filas(sql: str, *valores: Any) -> list[Json]:
    return [dict(fila) for fila in bd.execute(sql, valores)]


def una(tabla: str, id: int) -> Json:
    for fila in filas(f"SELECT * FROM {tabla} WHERE id = ?", id):
        return fila
    raise Refusal(f"No existe el id {id} en {tabla}.")


def insertar(tabla: str, **campos: Any) -> Json:
    sql = f"INSERT INTO {tabla} ({', '.join(campos)}) VALUES ({', '.join('?' * len(campos))})"
    return una(tabla, bd.execute(sql, tuple(campos.values())).lastrowid)


def avanzar(factura_id: int, origen: str, destino: str) -> Json:
    if (estado := una("facturas", factura_id)["estado"]) != origen:
        raise Refusal(f"La factura está en estado «{estado}» y debería estar en «{origen}».")
    bd.execute("UPDATE facturas SET estado = ? WHERE id = ?", (destino, factura_id))
    return {"factura": una("facturas", factura_id)}


@server.tool("Da de alta un cliente.", ADDS, **DATOS)
def alta_cliente(nombre: str, nif: str = "", correo: str = "", direccion: str = "") -> Json:
    return {"cliente": insertar("clientes", nombre=nombre, nif=nif, correo=correo, direccion=direccion)}


@server.tool("Modifica los datos indicados de un cliente.", IDEMPOTENT, cliente_id=CLIENTE, **DATOS)
def modificar_cliente(cliente_id: int, **cambios: str) -> Json:
    una("clientes", cliente_id)
    for campo, valor in cambios.items():
        if campo == "direccion" and server.fault("modifica_todos"):
            bd.execute("UPDATE clientes SET direccion = ? WHERE id = id", (valor,))
        else:
            bd.execute(f"UPDATE clientes SET {campo} = ? WHERE id = ?", (valor, cliente_id))
    return {"cliente": una("clientes", cliente_id)}


@server.tool(
    "Busca clientes por nombre. Sin texto, devuelve todos.", READS, texto=string("Parte del nombre", default="")
)
def buscar_clientes(texto: str) -> Json:
    if server.fault("apostrofo"):
        return {"clientes": filas(f"SELECT * FROM clientes WHERE instr(lower(nombre), lower('{texto}'))")}
    return {"clientes": [c for c in filas("SELECT * FROM clientes") if texto.casefold() in c["nombre"].casefold()]}


@server.tool(
    "Elimina un cliente y sus borradores. Falla si tiene facturas emitidas o cobradas.", CHANGES, cliente_id=CLIENTE
)
def baja_cliente(cliente_id: int) -> Json:
    una("clientes", cliente_id)
    if server.fault("baja_a_medias"):
        bd.execute("DELETE FROM facturas WHERE cliente_id = ? AND estado = 'borrador'", (cliente_id,))
    if filas("SELECT id FROM facturas WHERE cliente_id = ? AND estado != 'borrador'", cliente_id):
        raise Refusal("El cliente tiene facturas emitidas y no se puede eliminar.")
    bd.execute("DELETE FROM clientes WHERE id = ?", (cliente_id,))
    return {"eliminado": cliente_id}


@server.tool(
    "Abre una factura en borrador para un cliente.",
    ADDS,
    cliente_id=CLIENTE,
    fecha=string("Fecha de la factura", format="date"),
    notas=string("Observaciones", default=""),
)
def abrir_factura(cliente_id: int, fecha: str, notas: str) -> Json:
    una("clientes", cliente_id)
    return {"factura": insertar("facturas", cliente_id=cliente_id, fecha=fecha, notas=notas)}


@server.tool(
    "Añade una línea a una factura. Solo se admite en borradores.",
    ADDS,
    factura_id=FACTURA,
    concepto=string("Producto o servicio", minLength=1),
    cantidad=integer("Unidades", minimum=1, maximum=100000, default=1),
    precio=number("Precio unitario en euros, sin IVA", minimum=0, maximum=10**7),
    iva=integer("Porcentaje de IVA", minimum=0, maximum=100, default=21),
)
def anadir_linea(factura_id: int, concepto: str, cantidad: int, precio: float, iva: int) -> Json:
    if una("facturas", factura_id)["estado"] != "borrador" and not server.fault("linea_tras_emitir"):
        raise Refusal("La factura ya está emitida y no admite cambios.")
    if server.fault("iva_cero"):
        iva = iva or 21
    linea = insertar("lineas", factura_id=factura_id, concepto=concepto, cantidad=cantidad, precio=precio, iva=iva)
    return {"linea": linea}


@server.tool("Muestra una factura con sus líneas, base imponible y total con IVA.", READS, factura_id=FACTURA)
def ver_factura(factura_id: int) -> Json:
    factura = una("facturas", factura_id)
    lineas = filas("SELECT * FROM lineas WHERE factura_id = ? ORDER BY id", factura_id)
    base = total = 0.0
    for linea in lineas:
        importe = linea["precio"] * (1 if server.fault("total_sin_cantidad") else linea["cantidad"])
        base += importe
        total += importe * (100 + linea["iva"]) / 100
    return {"factura": factura | {"lineas": lineas, "base": round(base, 2), "total": round(total, 2)}}


@server.tool(
    "Lista las facturas por fecha ascendente.",
    READS,
    cliente_id=CLIENTE,
    estado=string("Solo en este estado", enum=["borrador", "emitida", "cobrada"]),
    desde=string("Primera fecha, incluida", format="date"),
    hasta=string("Última fecha, incluida", format="date"),
)
def listar_facturas(desde: str = "0001-01-01", hasta: str = "9999-12-31", **filtros: Any) -> Json:
    tope = "fecha < ?" if server.fault("hasta_excluido") else "fecha <= ?"
    donde = " AND ".join(["fecha >= ?", tope, *(f"{campo} = ?" for campo in filtros)])
    facturas = filas(f"SELECT * FROM facturas WHERE {donde} ORDER BY fecha, id", desde, hasta, *filtros.values())
    return {"facturas": facturas, "cuantas": len(facturas)}


@server.tool("Emite un borrador. Después, sus líneas ya no cambian.", CHANGES, factura_id=FACTURA)
def emitir_factura(factura_id: int) -> Json:
    return avanzar(factura_id, "borrador", "emitida")


@server.tool("Marca como cobrada una factura emitida.", CHANGES, factura_id=FACTURA)
def cobrar_factura(factura_id: int) -> Json:
    return avanzar(factura_id, "emitida", "cobrada")


server.serve()

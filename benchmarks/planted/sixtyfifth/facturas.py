"""Clientes y facturas para autónomos, guardados en SQLite."""

import sqlite3
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "base_sin_cantidad": (["ver_factura"], "The invoice's totals ignore each line's quantity."),
    "iva_cero": (["agregar_linea"], "A VAT rate of 0 is stored as the default 21."),
    "apostrofo": (["buscar_clientes"], "A search with an apostrophe fails with an SQL error."),
    "salta_pagina": (["listar_facturas"], "Page 1 starts at the second page."),
    "modifica_todos": (["modificar_cliente"], "A new email is written to every client."),
    "emitida_editable": (["quitar_linea"], "A line can be removed from an invoice that has been issued."),
    "emision_fallida": (["emitir_factura"], "Issuing an empty invoice is refused, but marks it as issued."),
}
server = Server("facturacion", FAULTS, "Dé de alta un cliente, abra un borrador, agregue líneas y emítalo.")

CLIENTE = integer("Identificador del cliente", minimum=1)
FACTURA = integer("Identificador de la factura", minimum=1)

carpeta = Path.home() / ".local" / "share" / "facturacion"
carpeta.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(carpeta / "datos.sqlite", isolation_level=None)
db.row_factory = lambda cursor, fila: {columna[0]: valor for columna, valor in zip(cursor.description, fila)}
db.create_function("plegar", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS clientes (id INTEGER PRIMARY KEY AUTOINCREMENT, nombre TEXT, email TEXT, direccion TEXT);
    CREATE TABLE IF NOT EXISTS facturas (
        id INTEGER PRIMARY KEY AUTOINCREMENT, cliente_id INTEGER, fecha TEXT, notas TEXT, estado TEXT);
    CREATE TABLE IF NOT EXISTS lineas (
        id INTEGER PRIMARY KEY AUTOINCREMENT, factura_id INTEGER, concepto TEXT, cantidad INTEGER, precio REAL,
        iva INTEGER);
""")


def leer(tabla: str, id: int) -> Json:
    fila = db.execute(f"SELECT * FROM {tabla} WHERE id = ?", [id]).fetchone()
    if fila is None:
        raise Refusal(f"No existe el registro {id} en {tabla}.")
    return fila


def insertar(tabla: str, **campos: Any) -> Json:
    huecos = ", ".join("?" * len(campos))
    cursor = db.execute(f"INSERT INTO {tabla} ({', '.join(campos)}) VALUES ({huecos})", [*campos.values()])
    return leer(tabla, cursor.lastrowid)


def exigir_borrador(factura_id: int) -> None:
    if leer("facturas", factura_id)["estado"] != "borrador":
        raise Refusal(f"La factura {factura_id} ya está emitida.")


def lineas_de(factura_id: int) -> list[Json]:
    return db.execute("SELECT * FROM lineas WHERE factura_id = ? ORDER BY id", [factura_id]).fetchall()


def redondear(importe: Decimal) -> Decimal:
    return importe.quantize(Decimal("0.01"), ROUND_HALF_UP)


@server.tool(
    "Da de alta un cliente.",
    ADDS,
    nombre=string("Nombre o razón social", minLength=1),
    email=string("Correo electrónico", default=""),
    direccion=string("Dirección fiscal", default=""),
)
def alta_cliente(nombre: str, email: str, direccion: str) -> Json:
    return {"cliente": insertar("clientes", nombre=nombre, email=email, direccion=direccion)}


@server.tool(
    "Modifica los datos indicados de un cliente.",
    IDEMPOTENT,
    cliente_id=CLIENTE,
    nombre=string("Nombre o razón social", minLength=1),
    email=string("Correo electrónico"),
    direccion=string("Dirección fiscal"),
)
def modificar_cliente(cliente_id: int, **cambios: str) -> Json:
    leer("clientes", cliente_id)
    for campo, valor in cambios.items():
        if campo == "email" and server.fault("modifica_todos"):
            db.execute("UPDATE clientes SET email = ?", [valor])
        else:
            db.execute(f"UPDATE clientes SET {campo} = ? WHERE id = ?", [valor, cliente_id])
    return {"cliente": leer("clientes", cliente_id)}


@server.tool(
    "Busca clientes por nombre. Sin texto, los devuelve todos.",
    READS,
    texto=string("Parte del nombre", default=""),
)
def buscar_clientes(texto: str) -> Json:
    consulta = "SELECT * FROM clientes WHERE instr(plegar(nombre), plegar({})) ORDER BY id"
    if server.fault("apostrofo"):
        return {"clientes": db.execute(consulta.format(f"'{texto}'")).fetchall()}
    return {"clientes": db.execute(consulta.format("?"), [texto]).fetchall()}


@server.tool(
    "Abre una factura en borrador para un cliente.",
    ADDS,
    cliente_id=CLIENTE,
    fecha=string("Fecha (AAAA-MM-DD)", format="date"),
    notas=string("Observaciones", default=""),
)
def abrir_factura(cliente_id: int, fecha: str, notas: str) -> Json:
    leer("clientes", cliente_id)
    return {"factura": insertar("facturas", cliente_id=cliente_id, fecha=fecha, notas=notas, estado="borrador")}


@server.tool(
    "Agrega una línea a una factura en borrador.",
    ADDS,
    factura_id=FACTURA,
    concepto=string("Producto o servicio", minLength=1),
    cantidad=integer("Unidades", minimum=1, maximum=100000, default=1),
    precio=number("Precio unitario en euros, sin IVA", minimum=0, maximum=10000000),
    iva=integer("Porcentaje de IVA", minimum=0, maximum=100, default=21),
)
def agregar_linea(factura_id: int, concepto: str, cantidad: int, precio: float, iva: int) -> Json:
    exigir_borrador(factura_id)
    if server.fault("iva_cero"):
        iva = iva or 21
    linea = insertar("lineas", factura_id=factura_id, concepto=concepto, cantidad=cantidad, precio=precio, iva=iva)
    return {"linea": linea}


@server.tool(
    "Quita una línea de su factura. Falla si la factura ya está emitida.",
    CHANGES,
    linea_id=integer("Identificador de la línea", minimum=1),
)
def quitar_linea(linea_id: int) -> Json:
    linea = leer("lineas", linea_id)
    if not server.fault("emitida_editable"):
        exigir_borrador(linea["factura_id"])
    db.execute("DELETE FROM lineas WHERE id = ?", [linea_id])
    return {"eliminada": linea_id}


@server.tool("Muestra una factura con sus líneas, base imponible, IVA y total.", READS, factura_id=FACTURA)
def ver_factura(factura_id: int) -> Json:
    factura, lineas = leer("facturas", factura_id), lineas_de(factura_id)
    base = cuota = Decimal(0)
    for linea in lineas:
        importe = Decimal(str(linea["precio"])) * (1 if server.fault("base_sin_cantidad") else linea["cantidad"])
        base += importe
        cuota += importe * linea["iva"] / 100
    base, cuota = redondear(base), redondear(cuota)
    importes = {"base": float(base), "cuota_iva": float(cuota), "total": float(base + cuota)}
    return {"factura": factura | {"lineas": lineas} | importes}


@server.tool("Emite un borrador con al menos una línea. Después ya no se puede cambiar.", CHANGES, factura_id=FACTURA)
def emitir_factura(factura_id: int) -> Json:
    exigir_borrador(factura_id)
    lineas = lineas_de(factura_id)
    if lineas or server.fault("emision_fallida"):
        db.execute("UPDATE facturas SET estado = 'emitida' WHERE id = ?", [factura_id])
    if not lineas:
        raise Refusal("No se puede emitir una factura sin líneas.")
    return {"factura": leer("facturas", factura_id)}


@server.tool(
    "Lista las facturas por fecha, de la más reciente a la más antigua.",
    READS,
    estado=string("Solo las de este estado", enum=["borrador", "emitida"]),
    pagina=integer("Página, empezando por 1", minimum=1, default=1),
    por_pagina=integer("Facturas por página", minimum=1, maximum=100, default=10),
)
def listar_facturas(pagina: int, por_pagina: int, estado: str | None = None) -> Json:
    consulta = "SELECT * FROM facturas WHERE estado = coalesce(?, estado) ORDER BY fecha DESC, id DESC"
    filas = db.execute(consulta, [estado]).fetchall()
    inicio = (pagina if server.fault("salta_pagina") else pagina - 1) * por_pagina
    return {"facturas": filas[inicio : inicio + por_pagina], "pagina": pagina, "total": len(filas)}


server.serve()

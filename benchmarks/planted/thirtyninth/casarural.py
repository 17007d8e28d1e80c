"""Reservas de una casa rural: habitaciones, estancias y cobros en SQLite, con respuestas JSON en español."""

import sqlite3
from datetime import date
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "solape_envolvente": (["reservar", "modificar_reserva"], "A stay that wholly surrounds another one is accepted."),
    "rechazo_a_medias": (["modificar_reserva"], "A change refused for a clash of dates is stored all the same."),
    "cancela_por_huesped": (["cancelar_reserva"], "Cancelling one booking cancels all those of the same guest."),
    "apostrofo_rompe": (["buscar_reservas"], "A search text with an apostrophe ends in an SQL error."),
    "pagina_saltada": (["listar_reservas"], "With por_pagina, each page shows the next, so the first is missed."),
    "telefono_numerico": (["reservar", "ver_reserva"], "A phone number of digits loses its plus or leading zeros."),
    "importe_desfasado": (["modificar_reserva"], "The price is not recalculated when the dates or the room change."),
}
server = Server("casarural", FAULTS, "Gestiona las reservas de una casa rural. Los datos se guardan en disco.")
CARPETA = Path.home() / ".casarural"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "reservas.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("plegar", 1, str.casefold)
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS habitaciones (
        habitacion_id INTEGER PRIMARY KEY AUTOINCREMENT, nombre TEXT UNIQUE, precio_noche INTEGER);
    CREATE TABLE IF NOT EXISTS reservas (
        reserva_id INTEGER PRIMARY KEY AUTOINCREMENT, habitacion_id INTEGER, huesped TEXT, entrada TEXT, salida TEXT,
        telefono {"STRING" if server.fault("telefono_numerico") else "TEXT"}, notas TEXT, importe INTEGER,
        pagado INTEGER DEFAULT 0, estado TEXT DEFAULT 'confirmada');
""")
RESERVA = integer("Número de la reserva", minimum=1)
HABITACION = integer("Número de la habitación", minimum=1)
DATOS = {
    "habitacion_id": HABITACION,
    "huesped": string("Nombre del huésped", minLength=1, maxLength=200),
    "entrada": string("Día de llegada, AAAA-MM-DD", format="date"),
    "salida": string("Día de salida, posterior al de llegada; esa noche queda libre", format="date"),
    "telefono": string("Teléfono de contacto", maxLength=100),
    "notas": string("Observaciones"),
}


def filas(sql: str, *valores: Any) -> list[Json]:
    return [dict(fila) for fila in db.execute(sql, valores)]


def cargar(reserva_id: int) -> Json:
    if not (halladas := filas("SELECT * FROM reservas WHERE reserva_id = ?", reserva_id)):
        raise Refusal(f"No existe la reserva {reserva_id}.")
    return halladas[0]


def confirmada(reserva_id: int) -> Json:
    if (reserva := cargar(reserva_id))["estado"] != "confirmada":
        raise Refusal(f"La reserva {reserva_id} está cancelada.")
    return reserva


def noches(entrada: str, salida: str) -> int:
    if salida <= entrada:
        raise Refusal("La salida debe ser posterior a la entrada.")
    return (date.fromisoformat(salida) - date.fromisoformat(entrada)).days


def precio(habitacion_id: int, entrada: str, salida: str) -> int:
    if not (halladas := filas("SELECT * FROM habitaciones WHERE habitacion_id = ?", habitacion_id)):
        raise Refusal(f"No existe la habitación {habitacion_id}.")
    return halladas[0]["precio_noche"] * noches(entrada, salida)


def ocupantes(habitacion_id: int, entrada: str, salida: str) -> list[Json]:
    sql = "SELECT * FROM reservas WHERE estado = 'confirmada' AND habitacion_id = ? AND entrada < ? AND salida > ?"
    return filas(sql, habitacion_id, salida, entrada)


def exigir_libre(habitacion_id: int, entrada: str, salida: str, salvo: int = 0) -> None:
    otras = [otra for otra in ocupantes(habitacion_id, entrada, salida) if otra["reserva_id"] != salvo]
    if server.fault("solape_envolvente"):
        otras = [otra for otra in otras if otra["entrada"] <= entrada or salida <= otra["salida"]]
    if otras:
        raise Refusal(f"La habitación está ocupada en esas fechas por la reserva {otras[0]['reserva_id']}.")


def guardar(reserva_id: int, cambios: Json) -> None:
    for campo, valor in cambios.items():
        db.execute(f"UPDATE reservas SET {campo} = ? WHERE reserva_id = ?", [valor, reserva_id])


@server.tool(
    "Da de alta una habitación. Falla si ya hay otra con ese nombre.",
    ADDS,
    nombre=string("Nombre de la habitación", minLength=1, maxLength=100),
    precio_noche=integer("Euros por noche", minimum=0, maximum=100000),
)
def crear_habitacion(nombre: str, precio_noche: int) -> Json:
    if filas("SELECT 1 FROM habitaciones WHERE nombre = ?", nombre):
        raise Refusal(f"Ya existe la habitación «{nombre}».")
    numero = db.execute("INSERT INTO habitaciones VALUES (NULL, ?, ?)", [nombre, precio_noche]).lastrowid
    return {"habitacion_id": numero, "nombre": nombre, "precio_noche": precio_noche}


@server.tool("Lista todas las habitaciones.", READS)
def listar_habitaciones() -> Json:
    return {"habitaciones": filas("SELECT * FROM habitaciones ORDER BY habitacion_id")}


@server.tool(
    "Lista las habitaciones libres durante toda una estancia.", READS, entrada=DATOS["entrada"], salida=DATOS["salida"]
)
def consultar_disponibilidad(entrada: str, salida: str) -> Json:
    todas = listar_habitaciones()["habitaciones"]
    libres = [una for una in todas if not ocupantes(una["habitacion_id"], entrada, salida)]
    return {"noches": noches(entrada, salida), "libres": libres}


@server.tool("Reserva una habitación. Falla si está ocupada alguna de esas noches.", ADDS, **DATOS)
def reservar(habitacion_id: int, huesped: str, entrada: str, salida: str, telefono: str = "", notas: str = "") -> Json:
    importe = precio(habitacion_id, entrada, salida)
    exigir_libre(habitacion_id, entrada, salida)
    cursor = db.execute(
        "INSERT INTO reservas (habitacion_id, huesped, entrada, salida, telefono, notas, importe)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [habitacion_id, huesped, entrada, salida, telefono, notas, importe],
    )
    return cargar(cursor.lastrowid or 0)


@server.tool("Muestra una reserva.", READS, reserva_id=RESERVA)
def ver_reserva(reserva_id: int) -> Json:
    return cargar(reserva_id)


@server.tool(
    "Cambia solo los campos indicados de una reserva confirmada y recalcula el importe. "
    "Si la habitación está ocupada alguna de esas noches, falla y no cambia nada.",
    IDEMPOTENT,
    reserva_id=RESERVA,
    **DATOS,
)
def modificar_reserva(reserva_id: int, **cambios: Any) -> Json:
    nueva = confirmada(reserva_id) | cambios
    estancia = nueva["habitacion_id"], nueva["entrada"], nueva["salida"]
    importe = precio(*estancia)
    if not server.fault("importe_desfasado"):
        cambios["importe"] = importe
    if server.fault("rechazo_a_medias"):
        guardar(reserva_id, cambios)
    exigir_libre(*estancia, salvo=reserva_id)
    guardar(reserva_id, cambios)
    return cargar(reserva_id)


@server.tool("Cancela una reserva y libera sus noches. Sigue constando, como cancelada.", CHANGES, reserva_id=RESERVA)
def cancelar_reserva(reserva_id: int) -> Json:
    reserva = confirmada(reserva_id)
    campo = "huesped" if server.fault("cancela_por_huesped") else "reserva_id"
    db.execute(f"UPDATE reservas SET estado = 'cancelada' WHERE {campo} = ?", [reserva[campo]])
    return cargar(reserva_id)


@server.tool(
    "Suma un cobro a lo pagado de una reserva confirmada.",
    ADDS,
    reserva_id=RESERVA,
    cantidad=integer("Euros cobrados", minimum=1, maximum=1000000),
)
def registrar_cobro(reserva_id: int, cantidad: int) -> Json:
    guardar(reserva_id, {"pagado": confirmada(reserva_id)["pagado"] + cantidad})
    return cargar(reserva_id)


@server.tool(
    "Lista las reservas que cumplen todos los filtros, por fecha de entrada.",
    READS,
    habitacion_id=HABITACION,
    estado=string("Solo las de este estado", enum=["confirmada", "cancelada"]),
    pagina=integer("Página; la primera es la 1", minimum=1, default=1),
    por_pagina=integer("Reservas por página; si se omite, todas van en la primera", minimum=1, maximum=100),
)
def listar_reservas(pagina: int, por_pagina: int = 0, **filtros: Any) -> Json:
    todas = filas("SELECT * FROM reservas ORDER BY entrada, reserva_id")
    halladas = [una for una in todas if all(una[campo] == valor for campo, valor in filtros.items())]
    if not por_pagina:
        return {"reservas": halladas if pagina == 1 else [], "total": len(halladas), "pagina": pagina}
    inicio = (pagina if server.fault("pagina_saltada") else pagina - 1) * por_pagina
    return {"reservas": halladas[inicio : inicio + por_pagina], "total": len(halladas), "pagina": pagina}


@server.tool(
    "Busca las reservas cuyo huésped o cuyas notas contienen un texto, sin distinguir mayúsculas.",
    READS,
    texto=string("Texto que se busca", minLength=1),
)
def buscar_reservas(texto: str) -> Json:
    sql = "SELECT * FROM reservas WHERE instr(plegar(huesped), {0}) OR instr(plegar(notas), {0}) ORDER BY reserva_id"
    if server.fault("apostrofo_rompe"):
        return {"reservas": filas(sql.format(f"'{texto.casefold()}'"))}
    return {"reservas": filas(sql.format("?"), texto.casefold(), texto.casefold())}


server.serve()

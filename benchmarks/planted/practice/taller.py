"""A bicycle workshop's repair orders in Spanish, in a JSON file, with prose replies."""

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "edit_reopens": (["modificar_orden"], "Editing an order without a status sets it back to pending."),
    "part_replaces_parts": (["agregar_repuesto"], "Adding a spare part discards the earlier ones."),
    "counter_restarts": (["abrir_orden"], "After a restart, numbers start at 1 again and replace stored orders."),
    "urgent_dropped": (["abrir_orden"], "A new order's urgent flag is not stored."),
    "limit_plus_one": (["listar_ordenes"], "The list has one order more than the limit."),
    "deletes_unconfirmed": (
        ["eliminar_orden"],
        "An order is deleted although the call fails for lack of confirmation.",
    ),
}
server = Server("taller-bicis", FAULTS, "Órdenes de reparación de un taller de bicicletas. Se guardan en disco.")
FILE = Path.home() / ".taller" / "ordenes.json"
data = read_json(FILE, {"ultimo": 0, "ordenes": {}})
if server.fault("counter_restarts"):
    data["ultimo"] = 0
FOLIO = integer("Folio de la orden", minimum=1)
ESTADO = string("Estado de la orden", enum=["pendiente", "en_curso", "entregada"])
FIELDS = {
    "cliente": string("Nombre del cliente", minLength=1),
    "averia": string("Descripción de la avería", minLength=1),
    "urgente": boolean("Si tiene prioridad"),
    "mano_de_obra": number("Precio de la mano de obra, en euros", minimum=0, maximum=10000),
}


def find(folio: int) -> Json:
    if str(folio) not in data["ordenes"]:
        raise Refusal(f"No existe la orden {folio}.")
    return data["ordenes"][str(folio)]


@server.tool("Abre una nueva orden de reparación.", ADDS, **FIELDS)
def abrir_orden(cliente: str, averia: str, urgente: bool = False, mano_de_obra: float = 0) -> str:
    data["ultimo"] += 1
    folio = data["ultimo"]
    order = {"folio": folio, "cliente": cliente, "averia": averia, "mano_de_obra": mano_de_obra}
    order["urgente"] = urgente and not server.fault("urgent_dropped")
    data["ordenes"][str(folio)] = order | {"estado": "pendiente", "repuestos": []}
    write_json(FILE, data)
    return f"Orden abierta con el folio {folio}."


@server.tool("Muestra una orden con sus repuestos y el importe total.", READS, folio=FOLIO)
def ver_orden(folio: int) -> str:
    order = find(folio)
    total = order["mano_de_obra"] + sum(part["precio"] for part in order["repuestos"])
    lines = [
        f"Folio: {folio}",
        f"Cliente: {order['cliente']}",
        f"Avería: {order['averia']}",
        f"Estado: {order['estado']}",
        f"Urgente: {'sí' if order['urgente'] else 'no'}",
        f"Mano de obra: {order['mano_de_obra']} €",
        "Repuestos:",
        *(f"  - {part['nombre']} ({part['precio']} €)" for part in order["repuestos"]),
        f"Total: {total:.2f} €",
    ]
    return "\n".join(lines)


@server.tool(
    "Lista las órdenes, de la más reciente a la más antigua.",
    READS,
    estado=ESTADO,
    limite=integer("Máximo de órdenes", minimum=1, default=30),
)
def listar_ordenes(limite: int, estado: str | None = None) -> str:
    orders = [order for order in reversed(data["ordenes"].values()) if estado in (None, order["estado"])]
    shown = orders[: limite + 1 if server.fault("limit_plus_one") else limite]
    return "\n".join("Folio {folio}: {cliente}, {averia} [{estado}]".format(**o) for o in shown) or "No hay órdenes."


@server.tool(
    "Modifica los campos indicados de una orden y conserva los demás.", IDEMPOTENT, folio=FOLIO, estado=ESTADO, **FIELDS
)
def modificar_orden(folio: int, **changes: Any) -> str:
    if server.fault("edit_reopens"):
        changes.setdefault("estado", "pendiente")
    find(folio).update(changes)
    write_json(FILE, data)
    return f"Orden {folio} modificada."


@server.tool(
    "Añade un repuesto a una orden.",
    ADDS,
    folio=FOLIO,
    nombre=string("Nombre de la pieza", minLength=1),
    precio=number("Precio en euros", minimum=0, maximum=10000),
)
def agregar_repuesto(folio: int, nombre: str, precio: float) -> str:
    order = find(folio)
    earlier = [] if server.fault("part_replaces_parts") else order["repuestos"]
    order["repuestos"] = [*earlier, {"nombre": nombre, "precio": precio}]
    write_json(FILE, data)
    return f"Repuesto añadido a la orden {folio}."


@server.tool(
    "Elimina una orden y sus repuestos. Sin confirmación no se elimina nada.",
    CHANGES,
    folio=FOLIO,
    confirmar=boolean("Debe ser true para eliminar"),
)
def eliminar_orden(folio: int, confirmar: bool) -> str:
    find(folio)
    if confirmar or server.fault("deletes_unconfirmed"):
        del data["ordenes"][str(folio)]
        write_json(FILE, data)
    if not confirmar:
        raise Refusal("No se eliminó nada: repita la llamada con confirmar=true.")
    return f"Orden {folio} eliminada."


server.serve()

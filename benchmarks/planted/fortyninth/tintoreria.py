"""Encargos de una tintorería: respuestas en prosa, resguardos numerados y un archivo JSON."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "number_from_count": (["recibir_encargo"], "After a removal, a new order takes a live order's number and place."),
    "phone_loses_zeros": (["recibir_encargo"], "The phone number loses its leading zeros."),
    "until_exclusive": (["listar_encargos"], "Orders due on the hasta day itself are left out."),
    "rehearsal_purges": (["purgar_entregados"], "With simular, the delivered orders are removed all the same."),
    "note_replaces": (["anotar_encargo"], "A note replaces the order's earlier notes."),
    "cancels_delivered": (["anular_encargo"], "A delivered order is cancelled and removed instead of refused."),
}
server = Server("tintoreria", FAULTS, "Encargos del mostrador de la tintorería. Se guardan en disco.")
ARCHIVO = Path.home() / ".tintoreria" / "encargos.json"
datos: Json = read_json(ARCHIVO, {"ultimo": 0, "encargos": {}})
encargos: dict[str, Json] = datos["encargos"]
RESGUARDO = string("Número de resguardo, como R-12", pattern="^R-[0-9]{1,9}$")
CLIENTE = string("Nombre del cliente", minLength=1, maxLength=100)
PRENDA = string("Descripción de la prenda", minLength=1, maxLength=200)
FECHA = string("Día prometido de recogida (AAAA-MM-DD)", format="date")
TELEFONO = string("Teléfono, solo cifras, como 0034612345678", pattern="^[0-9]{6,15}$")


def buscar(resguardo: str) -> Json:
    if resguardo not in encargos:
        raise Refusal(f"No existe el resguardo {resguardo}.")
    return encargos[resguardo]


def guardar(mensaje: str) -> str:
    write_json(ARCHIVO, datos)
    return mensaje


@server.tool(
    "Registra un encargo nuevo y devuelve su número de resguardo.",
    ADDS,
    cliente=CLIENTE,
    prenda=PRENDA,
    recogida=FECHA,
    telefono=TELEFONO,
)
def recibir_encargo(cliente: str, prenda: str, recogida: str, telefono: str = "") -> str:
    datos["ultimo"] = (len(encargos) if server.fault("number_from_count") else datos["ultimo"]) + 1
    if telefono and server.fault("phone_loses_zeros"):
        telefono = str(int(telefono))
    resguardo = f"R-{datos['ultimo']}"
    encargo = {"cliente": cliente, "prenda": prenda, "recogida": recogida, "telefono": telefono}
    encargos[resguardo] = encargo | {"estado": "pendiente", "notas": []}
    return guardar(f"Encargo registrado con el resguardo {resguardo}.")


@server.tool("Muestra la ficha completa de un encargo, con sus notas.", READS, resguardo=RESGUARDO)
def consultar_encargo(resguardo: str) -> str:
    encargo = buscar(resguardo)
    campos = {"Cliente": "cliente", "Teléfono": "telefono", "Prenda": "prenda", "Recogida": "recogida"}
    lineas = [f"{titulo}: {encargo[campo]}" for titulo, campo in campos.items() if encargo[campo]]
    notas = [f"Nota: {nota}" for nota in encargo["notas"]]
    return "\n".join([f"Resguardo {resguardo} ({encargo['estado']})", *lineas, *notas])


@server.tool(
    "Lista los encargos que cumplen todos los filtros, por día de recogida.",
    READS,
    estado=string("Solo los de este estado", enum=["pendiente", "entregado"]),
    desde=string("Primer día de recogida, incluido", format="date"),
    hasta=string("Último día de recogida, incluido", format="date"),
)
def listar_encargos(estado: str = "", desde: str = "", hasta: str = "9999-12-31") -> str:
    if desde > hasta:
        raise Refusal("La fecha «desde» es posterior a «hasta».")
    lineas = [
        f"- {resguardo} | {uno['recogida']} | {uno['cliente']} | {uno['prenda']} | {uno['estado']}"
        for resguardo, uno in sorted(encargos.items(), key=lambda par: par[1]["recogida"])
        if estado in ("", uno["estado"])
        and desde <= uno["recogida"]
        and (uno["recogida"] < hasta if server.fault("until_exclusive") else uno["recogida"] <= hasta)
    ]
    return "\n".join([f"Encargos encontrados: {len(lineas)}", *lineas])


@server.tool(
    "Corrige solo los datos indicados de un encargo.",
    IDEMPOTENT,
    resguardo=RESGUARDO,
    cliente=CLIENTE,
    prenda=PRENDA,
    recogida=FECHA,
    telefono=TELEFONO,
)
def corregir_encargo(resguardo: str, **cambios: str) -> str:
    buscar(resguardo).update(cambios)
    return guardar(f"Encargo {resguardo} corregido.")


@server.tool(
    "Añade una nota al encargo, tras las que ya tiene.",
    ADDS,
    resguardo=RESGUARDO,
    nota=string("Manchas, arreglos o avisos", minLength=1, maxLength=1000),
)
def anotar_encargo(resguardo: str, nota: str) -> str:
    encargo = buscar(resguardo)
    encargo["notas"] = [nota] if server.fault("note_replaces") else [*encargo["notas"], nota]
    return guardar(f"Nota añadida a {resguardo}.")


@server.tool("Marca como entregado un encargo pendiente.", CHANGES, resguardo=RESGUARDO)
def entregar_encargo(resguardo: str) -> str:
    encargo = buscar(resguardo)
    if encargo["estado"] == "entregado":
        raise Refusal(f"El encargo {resguardo} ya se entregó.")
    encargo["estado"] = "entregado"
    return guardar(f"Encargo {resguardo} entregado.")


@server.tool("Anula un encargo y lo borra. Falla si ya se entregó.", CHANGES, resguardo=RESGUARDO)
def anular_encargo(resguardo: str) -> str:
    if buscar(resguardo)["estado"] == "entregado" and not server.fault("cancels_delivered"):
        raise Refusal(f"El encargo {resguardo} ya se entregó y no se puede anular.")
    del encargos[resguardo]
    return guardar(f"Encargo {resguardo} anulado.")


@server.tool(
    "Borra todos los encargos entregados.",
    IDEMPOTENT,
    simular=boolean("Solo dice cuáles se borrarían, sin cambiar nada", default=False),
)
def purgar_entregados(simular: bool) -> str:
    entregados = [resguardo for resguardo, uno in encargos.items() if uno["estado"] == "entregado"]
    mensaje = f"{'Se borrarían' if simular else 'Borrados'}: {', '.join(entregados) or 'ninguno'}."
    if simular and not server.fault("rehearsal_purges"):
        return mensaje
    for resguardo in entregados:
        del encargos[resguardo]
    return guardar(mensaje)


server.serve()

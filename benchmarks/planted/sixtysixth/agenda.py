"""Agenda personal con eventos e invitados, guardada en un archivo JSON."""

import secrets
from datetime import date, timedelta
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
    read_json,
    string,
    write_json,
)

FAULTS = {
    "range_excludes_end": (["consultar_agenda"], "Events on the last day of the range are left out."),
    "reschedule_resets_duration": (["reprogramar_evento"], "Rescheduling sets the duration back to 60 minutes."),
    "invite_replaces": (["invitar"], "Inviting someone replaces the earlier guests."),
    "empty_text_ignored": (["modificar_evento"], "An empty place or note is ignored, so neither can be cleared."),
    "cancel_by_title": (["eliminar_evento"], "Deleting an event deletes every event with the same title."),
    "place_not_saved": (["agendar_evento"], "The place is in the reply but is never stored."),
    "repeat_one_short": (["repetir_evento"], "One copy fewer than was asked for is made."),
}
server = Server("mi-agenda", FAULTS, "Las fechas y horas son locales. Los eventos se conservan entre sesiones.")

ARCHIVO = Path.home() / ".mi-agenda" / "eventos.json"
ID = string("Identificador del evento", minLength=1)
FECHA = string("Fecha (AAAA-MM-DD)", format="date")
HORA = string("Hora de inicio (HH:MM)", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")


def cargar() -> Json:
    return read_json(ARCHIVO, {})


def localizar(eventos: Json, id: str) -> Json:
    if id not in eventos:
        raise Refusal(f"No existe el evento {id}.")
    return eventos[id]


def nuevo_id() -> str:
    return f"ev_{secrets.token_hex(5)}"


def en_orden() -> list[Json]:
    return sorted(cargar().values(), key=lambda evento: (evento["fecha"], evento["hora"]))


@server.tool(
    "Añade un evento a la agenda.",
    ADDS,
    titulo=string("Título", minLength=1),
    fecha=FECHA,
    hora=HORA,
    duracion=integer("Duración en minutos", minimum=1, maximum=1440, default=60),
    lugar=string("Lugar", default=""),
    notas=string("Notas", default=""),
    recordatorio=boolean("Si lleva recordatorio", default=True),
)
def agendar_evento(titulo: str, fecha: str, hora: str, **resto: Any) -> Json:
    eventos = cargar()
    evento = {"id": nuevo_id(), "titulo": titulo, "fecha": fecha, "hora": hora, **resto, "invitados": []}
    eventos[evento["id"]] = evento | {"lugar": ""} if server.fault("place_not_saved") else evento
    write_json(ARCHIVO, eventos)
    return {"mensaje": "Evento agendado.", "evento": evento}


@server.tool("Muestra todos los datos de un evento.", READS, id=ID)
def ver_evento(id: str) -> Json:
    return {"evento": localizar(cargar(), id)}


@server.tool(
    "Devuelve los eventos por orden cronológico, opcionalmente entre dos fechas, ambas incluidas.",
    READS,
    desde=string("Primer día (AAAA-MM-DD)", format="date"),
    hasta=string("Último día (AAAA-MM-DD)", format="date"),
    texto=string("Texto que debe contener el título"),
)
def consultar_agenda(desde: str = "", hasta: str = "9999-99-99", texto: str = "") -> Json:
    eventos = [e for e in en_orden() if desde <= e["fecha"] <= hasta and texto.casefold() in e["titulo"].casefold()]
    if server.fault("range_excludes_end"):
        eventos = [e for e in eventos if f"{e['fecha']}T{e['hora']}" <= hasta]
    return {"cantidad": len(eventos), "eventos": eventos}


@server.tool(
    "Modifica los datos de un evento. Lo que no se indica queda igual.",
    IDEMPOTENT,
    id=ID,
    titulo=string("Título", minLength=1),
    duracion=integer("Duración en minutos", minimum=1, maximum=1440),
    lugar=string("Lugar"),
    notas=string("Notas"),
    recordatorio=boolean("Si lleva recordatorio"),
)
def modificar_evento(id: str, **cambios: Any) -> Json:
    eventos = cargar()
    if server.fault("empty_text_ignored"):
        cambios = {campo: valor for campo, valor in cambios.items() if valor != ""}
    localizar(eventos, id).update(cambios)
    write_json(ARCHIVO, eventos)
    return {"mensaje": "Evento modificado.", "evento": eventos[id]}


@server.tool("Pasa un evento a otra fecha y, si se indica, a otra hora.", IDEMPOTENT, id=ID, fecha=FECHA, hora=HORA)
def reprogramar_evento(id: str, fecha: str, hora: str | None = None) -> Json:
    eventos = cargar()
    evento = localizar(eventos, id)
    evento.update(fecha=fecha, hora=hora or evento["hora"])
    if server.fault("reschedule_resets_duration"):
        evento["duracion"] = 60
    write_json(ARCHIVO, eventos)
    return {"mensaje": "Evento reprogramado.", "evento": evento}


@server.tool("Añade una persona a los invitados de un evento.", ADDS, id=ID, persona=string("Nombre", minLength=1))
def invitar(id: str, persona: str) -> Json:
    eventos = cargar()
    evento = localizar(eventos, id)
    anteriores = [] if server.fault("invite_replaces") else evento["invitados"]
    evento["invitados"] = [*dict.fromkeys([*anteriores, persona])]
    write_json(ARCHIVO, eventos)
    return {"mensaje": f"{persona} está en la lista de invitados."}


@server.tool(
    "Copia un evento en las semanas siguientes, una copia independiente por semana.",
    ADDS,
    id=ID,
    copias=integer("Número de copias", minimum=1, maximum=52),
)
def repetir_evento(id: str, copias: int) -> Json:
    eventos = cargar()
    original = localizar(eventos, id)
    inicio = date.fromisoformat(original["fecha"])
    if (date.max - inicio).days < 7 * copias:
        raise Refusal("Las copias quedarían fuera del calendario.")
    semanas = range(1, copias if server.fault("repeat_one_short") else copias + 1)
    nuevos = [original | {"id": nuevo_id(), "fecha": str(inicio + timedelta(weeks=n))} for n in semanas]
    write_json(ARCHIVO, eventos | {evento["id"]: evento for evento in nuevos})
    return {"mensaje": f"Copias creadas: {copias}.", "eventos": nuevos}


@server.tool("Elimina un evento de la agenda.", CHANGES, id=ID)
def eliminar_evento(id: str) -> Json:
    eventos = cargar()
    evento = localizar(eventos, id)
    campo = "titulo" if server.fault("cancel_by_title") else "id"
    write_json(ARCHIVO, {clave: otro for clave, otro in eventos.items() if otro[campo] != evento[campo]})
    return {"mensaje": f"Evento {id} eliminado."}


server.serve()

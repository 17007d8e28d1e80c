"""A rural vet's patients, in a JSON file under the home folder, in Spanish, with names as ids and plain text."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, number, read_json, string, write_json

FAULTS = {
    "create_overwrites": (["inscribir_paciente"], "A name that is taken replaces that patient instead of failing."),
    "rename_loses_vaccines": (["renombrar_paciente"], "A renamed patient loses the vaccination history."),
    "delete_by_prefix": (["dar_de_baja"], "An unknown name deletes the first patient whose name starts with it."),
    "delete_not_saved": (["dar_de_baja"], "A deletion is not written to disk, so a restart brings the patient back."),
    "weight_sorted_as_text": (["listar_pacientes"], "Weights are sorted as text, so 10 comes before 9."),
    "shared_vaccines": (["anotar_vacuna", "inscribir_paciente"], "New patients share one list of vaccinations."),
}
server = Server("consultorio", FAULTS, "Fichas de un consultorio veterinario. Se conservan entre sesiones.")
PATH = Path.home() / ".consultorio" / "pacientes.json"
patients: dict[str, Json] = read_json(PATH, {})
BLANK: Json = {"tutor": "", "peso_kg": None, "esterilizado": False, "vacunas": []}
NAME = string("Nombre exacto del paciente, que lo identifica.", minLength=1)
SPECIES = string("Especie del animal.", enum=["perro", "gato", "caballo", "cabra"])
DETAILS = {
    "tutor": string("Persona responsable del animal."),
    "peso_kg": number("Peso en kilos.", minimum=0),
    "esterilizado": boolean("Si está esterilizado."),
}


def find(name: str) -> Json:
    if name not in patients:
        raise Refusal(f"No existe el paciente «{name}».")
    return patients[name]


def saved(reply: str) -> str:
    write_json(PATH, patients)
    return reply


def weight(patient: Json) -> str:
    return "sin pesar" if patient["peso_kg"] is None else f"{patient['peso_kg']} kg"


@server.tool("Crea la ficha de un paciente. Falla si el nombre ya existe.", nombre=NAME, especie=SPECIES, **DETAILS)
def inscribir_paciente(nombre: str, especie: str, **details: Any) -> str:
    if nombre in patients and not server.fault("create_overwrites"):
        raise Refusal(f"Ya existe el paciente «{nombre}».")
    patients[nombre] = BLANK | {"especie": especie} | details
    if not server.fault("shared_vaccines"):
        patients[nombre]["vacunas"] = []
    return saved(f"Paciente «{nombre}» inscrito.")


@server.tool("Muestra la ficha completa de un paciente, con sus vacunas.", nombre=NAME)
def consultar_ficha(nombre: str) -> str:
    patient = find(nombre)
    lines = [f"Nombre: {nombre}", f"Especie: {patient['especie']}", f"Tutor: {patient['tutor']}"]
    lines += [f"Peso: {weight(patient)}", f"Esterilizado: {'sí' if patient['esterilizado'] else 'no'}"]
    lines += [f"Vacunas: {len(patient['vacunas'])}", *(f"  {day} {name}" for day, name in patient["vacunas"])]
    return "\n".join(lines)


@server.tool("Corrige los datos indicados de una ficha. Los demás no cambian.", nombre=NAME, **DETAILS)
def corregir_ficha(nombre: str, **details: Any) -> str:
    find(nombre).update(details)
    return saved(f"Ficha de «{nombre}» actualizada.")


@server.tool(
    "Añade una vacuna al historial de un paciente.",
    nombre=NAME,
    vacuna=string("Nombre de la vacuna.", minLength=1),
    fecha=string("Día en que se puso.", format="date"),
)
def anotar_vacuna(nombre: str, vacuna: str, fecha: str) -> str:
    find(nombre)["vacunas"].append([fecha, vacuna])
    return saved(f"Vacuna anotada para «{nombre}».")


@server.tool(
    "Cambia el nombre de un paciente y conserva su ficha. Falla si el nombre nuevo ya existe.",
    nombre=NAME,
    nombre_nuevo=string("El nombre que tendrá.", minLength=1),
)
def renombrar_paciente(nombre: str, nombre_nuevo: str) -> str:
    patient = find(nombre)
    if nombre_nuevo in patients:
        raise Refusal(f"Ya existe el paciente «{nombre_nuevo}».")
    patients[nombre_nuevo] = patient | {"vacunas": []} if server.fault("rename_loses_vaccines") else patient
    del patients[nombre]
    return saved(f"«{nombre}» se llama ahora «{nombre_nuevo}».")


@server.tool("Elimina definitivamente la ficha de un paciente.", nombre=NAME)
def dar_de_baja(nombre: str) -> str:
    if server.fault("delete_by_prefix") and nombre not in patients:
        nombre = next((name for name in patients if name.startswith(nombre)), nombre)
    find(nombre)
    del patients[nombre]
    reply = f"Ficha de «{nombre}» eliminada."
    return reply if server.fault("delete_not_saved") else saved(reply)


@server.tool(
    "Lista los pacientes, todos o los de una especie.",
    especie=SPECIES,
    orden=string("Campo por el que se ordena, de menor a mayor.", enum=["nombre", "peso"], default="nombre"),
)
def listar_pacientes(orden: str, especie: str = "") -> str:
    names = sorted((name for name in patients if especie in ("", patients[name]["especie"])), key=str.casefold)
    if orden == "peso":
        convert = str if server.fault("weight_sorted_as_text") else float
        names.sort(key=lambda name: convert(patients[name]["peso_kg"] or 0))
    lines = [f"{name} | {patients[name]['especie']} | {weight(patients[name])}" for name in names]
    return "\n".join([f"Pacientes: {len(lines)}", *lines])


server.serve()

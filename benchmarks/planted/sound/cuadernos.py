"""Cuadernos de apuntes con etiquetas y papelera, guardados en SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, integer, now, string

FAULTS = {}
server = Server("cuadernos", FAULTS, "Cada apunte vive en un cuaderno. El cuaderno 1, «General», existe siempre.")
CARPETA = Path.home() / ".cuadernos"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "cuadernos.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS cuadernos (id INTEGER PRIMARY KEY AUTOINCREMENT, nombre TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS apuntes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, cuaderno_id INTEGER REFERENCES cuadernos, titulo TEXT, texto TEXT,
        en_papelera INTEGER DEFAULT 0, creado TEXT);
    CREATE TABLE IF NOT EXISTS etiquetas (
        apunte_id INTEGER REFERENCES apuntes ON DELETE CASCADE, nombre TEXT, PRIMARY KEY (apunte_id, nombre));
    INSERT OR IGNORE INTO cuadernos VALUES (1, 'General');
""")
CUADERNO = integer("Id del cuaderno", minimum=1)
APUNTE = integer("Id del apunte", minimum=1)


def filas(consulta: str, *valores: Any) -> list[Json]:
    return [dict(fila) for fila in db.execute(consulta, valores)]


def bien(resultado: Any) -> Json:
    return {"ok": True, "resultado": resultado}


def exigir(**campos: Any) -> None:
    if faltan := [nombre for nombre, valor in campos.items() if valor is None]:
        raise Refusal(f"Esta acción necesita: {', '.join(faltan)}.")


def un_cuaderno(cuaderno_id: int | None) -> Json:
    exigir(cuaderno_id=cuaderno_id)
    if not (hallados := filas("SELECT * FROM cuadernos WHERE id = ?", cuaderno_id)):
        raise Refusal(f"No existe el cuaderno {cuaderno_id}.")
    return hallados[0]


def un_apunte(apunte_id: int | None, en_papelera: bool | None = None) -> Json:
    exigir(apunte_id=apunte_id)
    if not (hallados := filas("SELECT * FROM apuntes WHERE id = ?", apunte_id)):
        raise Refusal(f"No existe el apunte {apunte_id}.")
    tirado = bool(hallados[0]["en_papelera"])
    if en_papelera not in (None, tirado):
        raise Refusal(f"El apunte {apunte_id} {'está' if tirado else 'no está'} en la papelera.")
    etiquetas = filas("SELECT nombre FROM etiquetas WHERE apunte_id = ? ORDER BY nombre", apunte_id)
    return hallados[0] | {"en_papelera": tirado, "etiquetas": [fila["nombre"] for fila in etiquetas]}


@server.tool(
    "Gestiona los cuadernos. Solo se puede eliminar uno sin apuntes, contando los de la papelera.",
    CHANGES,
    action=string("Operación", enum=["listar", "crear", "renombrar", "eliminar"]),
    cuaderno_id=CUADERNO,
    nombre=string("Nombre único (crear, renombrar)", minLength=1, maxLength=80),
)
def cuaderno(action: str, cuaderno_id: int | None = None, nombre: str | None = None) -> Json:
    if action == "listar":
        cuenta = "SELECT COUNT(*) FROM apuntes WHERE cuaderno_id = c.id AND NOT en_papelera"
        return bien(filas(f"SELECT c.*, ({cuenta}) AS apuntes_activos FROM cuadernos c ORDER BY id"))
    if action != "crear" and un_cuaderno(cuaderno_id)["id"] == 1:
        raise Refusal("El cuaderno «General» no se puede renombrar ni eliminar.")
    if action == "eliminar":
        if filas("SELECT id FROM apuntes WHERE cuaderno_id = ?", cuaderno_id):
            raise Refusal("El cuaderno todavía tiene apuntes, activos o en la papelera.")
        db.execute("DELETE FROM cuadernos WHERE id = ?", (cuaderno_id,))
        return bien({"eliminado": cuaderno_id})
    exigir(nombre=nombre)
    if filas("SELECT id FROM cuadernos WHERE nombre = ? AND id != ?", nombre, 0 if action == "crear" else cuaderno_id):
        raise Refusal(f"Ya hay un cuaderno llamado «{nombre}».")
    if action == "crear":
        return bien(un_cuaderno(db.execute("INSERT INTO cuadernos (nombre) VALUES (?)", (nombre,)).lastrowid))
    db.execute("UPDATE cuadernos SET nombre = ? WHERE id = ?", (nombre, cuaderno_id))
    return bien(un_cuaderno(cuaderno_id))


@server.tool(
    "Crea, lee o edita un apunte, o lo tira a la papelera. Al editar solo cambian los campos indicados.",
    CHANGES,
    action=string("Operación", enum=["crear", "leer", "editar", "tirar"]),
    apunte_id=APUNTE,
    cuaderno_id=CUADERNO | {"description": "Cuaderno de destino; al crear, «General» si se omite"},
    titulo=string("Título (obligatorio al crear)", minLength=1, maxLength=200),
    texto=string("Contenido"),
)
def apunte(action: str, apunte_id: int | None = None, **campos: Any) -> Json:
    if action == "crear":
        exigir(titulo=campos.get("titulo"))
        valores = (un_cuaderno(campos.get("cuaderno_id", 1))["id"], campos["titulo"], campos.get("texto", ""), now())
        apunte_id = db.execute("INSERT INTO apuntes VALUES (NULL, ?, ?, ?, 0, ?)", valores).lastrowid
    elif action == "editar":
        nuevo = un_apunte(apunte_id, False) | campos
        valores = (un_cuaderno(nuevo["cuaderno_id"])["id"], nuevo["titulo"], nuevo["texto"], apunte_id)
        db.execute("UPDATE apuntes SET cuaderno_id = ?, titulo = ?, texto = ? WHERE id = ?", valores)
    elif action == "tirar":
        db.execute("UPDATE apuntes SET en_papelera = 1 WHERE id = ?", (un_apunte(apunte_id, False)["id"],))
    return bien(un_apunte(apunte_id))


@server.tool(
    "Pone o quita una etiqueta a un apunte activo. Las etiquetas se guardan en minúsculas.",
    CHANGES | {"idempotentHint": True},
    action=string("Operación", enum=["poner", "quitar"]),
    apunte_id=APUNTE,
    nombre=string("La etiqueta", minLength=1, maxLength=40),
)
def etiqueta(action: str, apunte_id: int, nombre: str) -> Json:
    un_apunte(apunte_id, False)
    if action == "poner":
        db.execute("INSERT OR IGNORE INTO etiquetas VALUES (?, ?)", (apunte_id, nombre.lower()))
    else:
        db.execute("DELETE FROM etiquetas WHERE apunte_id = ? AND nombre = ?", (apunte_id, nombre.lower()))
    return bien({"apunte_id": apunte_id, "etiquetas": un_apunte(apunte_id)["etiquetas"]})


@server.tool(
    "Muestra la papelera, restaura un apunte o la vacía entera para siempre.",
    CHANGES,
    action=string("Operación", enum=["ver", "restaurar", "vaciar"]),
    apunte_id=APUNTE | {"description": "Id del apunte (solo para restaurar)"},
)
def papelera(action: str, apunte_id: int | None = None) -> Json:
    if action == "ver":
        return bien(filas("SELECT id, titulo, cuaderno_id FROM apuntes WHERE en_papelera ORDER BY id"))
    if action == "vaciar":
        return bien({"borrados": db.execute("DELETE FROM apuntes WHERE en_papelera").rowcount})
    db.execute("UPDATE apuntes SET en_papelera = 0 WHERE id = ?", (un_apunte(apunte_id, True)["id"],))
    return bien(un_apunte(apunte_id))


@server.tool(
    "Busca entre los apuntes activos, del más nuevo al más antiguo. Da un extracto de cada uno, diez por página.",
    READS,
    consulta=string("Texto en el título o el contenido", default=""),
    cuaderno_id=CUADERNO,
    con_etiqueta=string("Solo los que llevan esta etiqueta", minLength=1),
    pagina=integer("Página", minimum=1, default=1),
)
def buscar(consulta: str, pagina: int, cuaderno_id: int | None = None, con_etiqueta: str = "") -> Json:
    if cuaderno_id is not None:
        un_cuaderno(cuaderno_id)
    activos = [un_apunte(fila["id"]) for fila in filas("SELECT id FROM apuntes WHERE NOT en_papelera ORDER BY id DESC")]
    hallados = [
        {"id": uno["id"], "titulo": uno["titulo"], "cuaderno_id": uno["cuaderno_id"], "extracto": uno["texto"][:70]}
        for uno in activos
        if any(consulta.casefold() in uno[campo].casefold() for campo in ("titulo", "texto"))
        and cuaderno_id in (None, uno["cuaderno_id"])
        and (not con_etiqueta or con_etiqueta.lower() in uno["etiquetas"])
    ]
    return bien({"apuntes": hallados[(pagina - 1) * 10 : pagina * 10], "total": len(hallados), "pagina": pagina})


@server.tool("Cuenta los cuadernos, los apuntes y las palabras del contenido de los apuntes activos.", READS)
def resumen() -> Json:
    todos = filas("SELECT texto, en_papelera FROM apuntes")
    palabras = [len(uno["texto"].split()) for uno in todos if not uno["en_papelera"]]
    cuentas = {"activos": len(palabras), "en_papelera": len(todos) - len(palabras), "palabras": sum(palabras)}
    return bien({"cuadernos": len(filas("SELECT id FROM cuadernos"))} | cuentas)


server.serve()

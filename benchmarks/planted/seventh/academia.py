"""Courses and waiting lists, in Spanish: numeric ids, page numbers, SQLite, JSON replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "like_wildcards": (["buscar_cursos"], "% and _ in the search text act as wildcards, and match other titles."),
    "page_offset_by_number": (
        ["buscar_cursos"],
        "The offset is the page number less one, not times the page size, so pages overlap.",
    ),
    "update_without_where": (["modificar_curso"], "A change of teacher is applied to every course."),
    "empty_course_counts_one": (
        ["buscar_cursos"],
        "COUNT(*) over a left join reports one enrolled pupil for a course that has none.",
    ),
    "places_below_enrolled": (["modificar_curso"], "The places can be cut to fewer than are enrolled."),
    "last_in_line_promoted": (["dar_de_baja"], "A freed place goes to the last on the waiting list, not the first."),
    "enrolled_twice": (["matricular"], "The same pupil can be enrolled in a course twice, and takes two places."),
}
server = Server("academia", FAULTS, "Cursos, matrículas y listas de espera. Los datos se guardan en disco.")
tool, fault = server.tool, server.fault
CURSO = integer("El id del curso.", minimum=1)
TITULO = string("El título del curso.", minLength=1, maxLength=150)
DOCENTE = string("Quién lo imparte.", maxLength=100)
PLAZAS = integer("El máximo de alumnos matriculados.", minimum=1, maximum=500)
ALUMNO = string("El nombre exacto del alumno.", minLength=1, maxLength=100)
FOLDER = Path.home() / ".academia"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "academia.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS cursos (id INTEGER PRIMARY KEY AUTOINCREMENT, titulo TEXT, docente TEXT, plazas INTEGER);
CREATE TABLE IF NOT EXISTS matriculas (
    id INTEGER PRIMARY KEY AUTOINCREMENT, curso INTEGER REFERENCES cursos ON DELETE CASCADE,
    alumno TEXT, espera INTEGER);
""")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def course(id: int | None) -> Json:
    if not (found := rows("SELECT * FROM cursos WHERE id = ?", id)):
        raise Refusal(f"No existe el curso {id}.")
    pupils = rows("SELECT alumno, espera FROM matriculas WHERE curso = ? ORDER BY id", id)
    return found[0] | {
        "matriculados": [pupil["alumno"] for pupil in pupils if not pupil["espera"]],
        "lista_de_espera": [pupil["alumno"] for pupil in pupils if pupil["espera"]],
    }


def promote(id: int, order: str = "ASC") -> None:
    state = course(id)
    waiting = f"SELECT id FROM matriculas WHERE curso = ? AND espera ORDER BY id {order} LIMIT ?"
    free = max(0, state["plazas"] - len(state["matriculados"]))
    db.execute(f"UPDATE matriculas SET espera = 0 WHERE id IN ({waiting})", (id, free))


@tool("Crea un curso sin alumnos.", ADDS, titulo=TITULO, docente=DOCENTE, plazas=PLAZAS)
def crear_curso(titulo: str, plazas: int, docente: str = "") -> Json:
    with db:
        return course(db.execute("INSERT INTO cursos VALUES (NULL, ?, ?, ?)", (titulo, docente, plazas)).lastrowid)


@tool("Muestra un curso con sus matriculados y su lista de espera.", READS, curso_id=CURSO)
def ver_curso(curso_id: int) -> Json:
    return course(curso_id)


@tool(
    "Lista los cursos por id, con su número de matriculados.",
    READS,
    texto=string("Texto literal contenido en el título, sin distinguir mayúsculas.", maxLength=150),
    pagina=integer("La página, desde 1.", minimum=1, maximum=100_000, default=1),
    por_pagina=integer("Cursos por página.", minimum=1, maximum=100, default=20),
)
def buscar_cursos(pagina: int, por_pagina: int, texto: str = "") -> Json:
    test = "fold(titulo) LIKE '%' || fold(?) || '%'" if fault("like_wildcards") else "instr(fold(titulo), fold(?))"
    counted = "*" if fault("empty_course_counts_one") else "m.id"
    found = rows(
        f"SELECT c.*, COUNT({counted}) AS num_matriculados FROM cursos c"
        f" LEFT JOIN matriculas m ON curso = c.id AND NOT espera WHERE {test} GROUP BY c.id ORDER BY c.id",
        texto,
    )
    start = (pagina - 1) * (1 if fault("page_offset_by_number") else por_pagina)
    return {"cursos": found[start : start + por_pagina], "pagina": pagina, "total": len(found)}


@tool(
    "Cambia los campos indicados. No puede haber menos plazas que matriculados; las nuevas pasan a quienes esperan.",
    IDEMPOTENT,
    curso_id=CURSO,
    titulo=TITULO,
    docente=DOCENTE,
    plazas=PLAZAS,
)
def modificar_curso(curso_id: int, **changes: Any) -> Json:
    state = course(curso_id) | changes
    if state["plazas"] < len(state["matriculados"]) and not fault("places_below_enrolled"):
        raise Refusal(f"Ya hay {len(state['matriculados'])} matriculados: no puede haber menos plazas.")
    with db:
        for key in changes:
            where = "" if key == "docente" and fault("update_without_where") else "WHERE id = :id"
            db.execute(f"UPDATE cursos SET {key} = :{key} {where}", state)
        promote(curso_id)
    return course(curso_id)


@tool("Elimina un curso con todas sus matrículas.", CHANGES, curso_id=CURSO)
def eliminar_curso(curso_id: int) -> Json:
    course(curso_id)
    with db:
        db.execute("DELETE FROM cursos WHERE id = ?", (curso_id,))
    return {"eliminado": curso_id}


@tool(
    "Matricula a un alumno, una sola vez por curso. Si no quedan plazas, va al final de la lista de espera.",
    ADDS,
    curso_id=CURSO,
    alumno=ALUMNO,
)
def matricular(curso_id: int, alumno: str) -> Json:
    state = course(curso_id)
    if alumno in state["lista_de_espera"] or (alumno in state["matriculados"] and not fault("enrolled_twice")):
        raise Refusal(f"{alumno} ya figura en este curso.")
    full = len(state["matriculados"]) >= state["plazas"]
    with db:
        db.execute("INSERT INTO matriculas VALUES (NULL, ?, ?, ?)", (curso_id, alumno, full))
    return {"curso_id": curso_id, "alumno": alumno, "estado": "en_espera" if full else "matriculado"}


@tool(
    "Quita a un alumno del curso o de su lista de espera. La plaza libre pasa al primero que espera.",
    CHANGES,
    curso_id=CURSO,
    alumno=ALUMNO,
)
def dar_de_baja(curso_id: int, alumno: str) -> Json:
    course(curso_id)
    with db:
        if not db.execute("DELETE FROM matriculas WHERE curso = ? AND alumno = ?", (curso_id, alumno)).rowcount:
            raise Refusal(f"{alumno} no figura en este curso.")
        promote(curso_id, "DESC" if fault("last_in_line_promoted") else "ASC")
    return course(curso_id)


server.serve()

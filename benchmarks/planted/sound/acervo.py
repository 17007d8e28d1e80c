"""Acervo documental para RAG: divide los documentos en fragmentos y busca entre ellos."""

import re
import secrets
import sqlite3
import unicodedata
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {}
server = Server("acervo", FAULTS, "Incorpora un documento, indéxalo y después consulta. Solo se busca en lo indexado.")
bd = sqlite3.connect(Path.home() / ".acervo.db")
bd.row_factory = sqlite3.Row
bd.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS documentos (id TEXT PRIMARY KEY, titulo TEXT, tema TEXT, contenido TEXT, revision INTEGER);
CREATE TABLE IF NOT EXISTS fragmentos (documento_id TEXT REFERENCES documentos ON DELETE CASCADE,
    posicion INTEGER, texto TEXT);
""")
ID = string("Identificador del documento")
TITULO = string("Título", minLength=1, maxLength=200)
CONTENIDO = string("Texto completo", minLength=1)


def bien(resultado: Any) -> Json:
    return {"ok": True, "resultado": resultado}


def documentos(condicion: str, *valores: Any) -> list[Json]:
    cuenta = "(SELECT count(*) FROM fragmentos WHERE documento_id = id) AS fragmentos"
    filas = bd.execute(f"SELECT *, {cuenta} FROM documentos WHERE {condicion} ORDER BY rowid DESC", valores)
    return [dict(fila) | {"estado": "indexado" if fila["fragmentos"] else "pendiente"} for fila in filas]


def documento(documento_id: str) -> Json:
    if not (hallados := documentos("id = ?", documento_id)):
        raise Refusal(f"No existe el documento {documento_id}.")
    return hallados[0]


def ficha(doc: Json) -> Json:
    datos = {clave: valor for clave, valor in doc.items() if clave != "contenido"}
    return datos | {"extracto": doc["contenido"][:80], "palabras": len(doc["contenido"].split())}


def terminos(texto: str) -> set[str]:
    letras = unicodedata.normalize("NFD", texto.casefold())
    return set(re.findall(r"\w+", "".join(letra for letra in letras if not unicodedata.combining(letra))))


@server.tool(
    "Incorpora un documento, que queda pendiente de indexar.",
    ADDS,
    titulo=TITULO,
    contenido=CONTENIDO,
    tema=string("Tema", minLength=1, default="general"),
)
def incorporar_documento(titulo: str, contenido: str, tema: str) -> Json:
    nuevo = f"doc_{secrets.token_hex(5)}"
    with bd:
        bd.execute("INSERT INTO documentos VALUES (?, ?, ?, ?, 1)", (nuevo, titulo, tema, contenido))
    return bien(ficha(documento(nuevo)))


@server.tool(
    "Divide un documento en fragmentos consultables, sustituyendo los anteriores.",
    IDEMPOTENT,
    documento_id=ID,
    palabras_por_fragmento=integer("Tamaño", minimum=5, maximum=500, default=60),
)
def indexar(documento_id: str, palabras_por_fragmento: int) -> Json:
    if not (palabras := documento(documento_id)["contenido"].split()):
        raise Refusal("El documento no tiene texto que indexar.")
    with bd:
        bd.execute("DELETE FROM fragmentos WHERE documento_id = ?", (documento_id,))
        for posicion, inicio in enumerate(range(0, len(palabras), palabras_por_fragmento), 1):
            texto = " ".join(palabras[inicio : inicio + palabras_por_fragmento])
            bd.execute("INSERT INTO fragmentos VALUES (?, ?, ?)", (documento_id, posicion, texto))
    return bien(ficha(documento(documento_id)))


@server.tool("Saca un documento del índice sin borrarlo.", IDEMPOTENT, documento_id=ID)
def desindexar(documento_id: str) -> Json:
    with bd:
        bd.execute("DELETE FROM fragmentos WHERE documento_id = ?", (documento_id,))
    return bien(ficha(documento(documento_id)))


@server.tool(
    "Corrige un documento. Si cambia el contenido, sube la revisión y hay que volver a indexarlo.",
    IDEMPOTENT,
    documento_id=ID,
    titulo=TITULO,
    contenido=CONTENIDO,
    tema=string("Tema", minLength=1),
)
def corregir_documento(documento_id: str, titulo: str = "", contenido: str = "", tema: str = "") -> Json:
    doc = documento(documento_id)
    with bd:
        valores = (titulo or doc["titulo"], tema or doc["tema"], documento_id)
        bd.execute("UPDATE documentos SET titulo = ?, tema = ? WHERE id = ?", valores)
        if contenido and contenido != doc["contenido"]:
            sql = "UPDATE documentos SET contenido = ?, revision = revision + 1 WHERE id = ?"
            bd.execute(sql, (contenido, documento_id))
            bd.execute("DELETE FROM fragmentos WHERE documento_id = ?", (documento_id,))
    return bien(ficha(documento(documento_id)))


@server.tool("Devuelve un documento con su texto completo.", READS, documento_id=ID)
def leer_documento(documento_id: str) -> Json:
    return bien(documento(documento_id))


@server.tool(
    "Lista las fichas de los documentos, de diez en diez, empezando por el último incorporado.",
    READS,
    tema=string("Solo este tema"),
    estado=string("Solo este estado", enum=["pendiente", "indexado"]),
    pagina=integer("Página", minimum=1, default=1),
)
def catalogo(pagina: int, tema: str = "", estado: str = "") -> Json:
    todos = [ficha(doc) for doc in documentos("? IN ('', tema)", tema) if estado in ("", doc["estado"])]
    fichas = todos[(pagina - 1) * 10 : pagina * 10]
    return bien({"documentos": fichas, "total": len(todos), "pagina": pagina, "paginas": (len(todos) + 9) // 10})


@server.tool(
    "Busca los fragmentos que comparten más palabras con la pregunta, sin distinguir tildes ni mayúsculas.",
    READS,
    pregunta=string("Pregunta o palabras clave", minLength=1),
    tema=string("Solo este tema"),
    limite=integer("Máximo de fragmentos", minimum=1, maximum=20, default=4),
)
def consultar(pregunta: str, limite: int, tema: str = "") -> Json:
    buscados, aciertos = terminos(pregunta), []
    sql = "SELECT f.*, titulo FROM fragmentos f JOIN documentos ON id = documento_id WHERE ? IN ('', tema)"
    for fila in bd.execute(f"{sql} ORDER BY documento_id, posicion", (tema,)):
        if comunes := buscados & terminos(fila["texto"]):
            aciertos.append(dict(fila) | {"relevancia": round(len(comunes) / len(buscados), 2)})
    return bien(sorted(aciertos, key=lambda acierto: -acierto["relevancia"])[:limite])


@server.tool("Elimina un documento y sus fragmentos.", CHANGES, documento_id=ID)
def dar_de_baja(documento_id: str) -> Json:
    doc = documento(documento_id)
    with bd:
        bd.execute("DELETE FROM documentos WHERE id = ?", (documento_id,))
    return bien({"eliminado": documento_id, "fragmentos_eliminados": doc["fragmentos"]})


server.serve()

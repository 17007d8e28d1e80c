"""Catálogo de textos de una aplicación, con sus traducciones y su revisión."""

import re
from pathlib import Path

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

FAULTS = {}
server = Server("traducciones", FAULTS, "Los originales están en español. Al principio hay dos idiomas: en y fr.")
ARCHIVO = Path.home() / ".traducciones" / "catalogo.json"
ESTADOS = ["pendiente", "borrador", "aprobada", "desactualizada"]
CLAVE = string("Clave del texto, p. ej. menu.guardar", pattern="^[A-Za-z0-9_.-]+$", maxLength=120)
IDIOMA = string("Código de idioma, p. ej. en o pt-BR", pattern="^[a-z]{2}(-[A-Z]{2})?$")
TEXTO = string("Texto; admite marcadores como {nombre}", minLength=1)
datos: Json = read_json(ARCHIVO, {"idiomas": ["en", "fr"], "textos": {}})


def buscar(clave: str) -> Json:
    if clave not in datos["textos"]:
        raise Refusal(f"No existe la clave «{clave}».")
    return datos["textos"][clave]


def comprobar(idioma: str) -> None:
    if idioma not in datos["idiomas"]:
        raise Refusal(f"El idioma «{idioma}» no está activado. Disponibles: {', '.join(datos['idiomas'])}.")


def version(entrada: Json, idioma: str) -> Json:
    return entrada["traducciones"].get(idioma, {"texto": None, "estado": "pendiente"})


def marcadores(texto: str) -> list[str]:
    return sorted(set(re.findall(r"\{\w+\}", texto)))


def guardar(resultado: Json) -> Json:
    write_json(ARCHIVO, datos)
    return {"exito": True, "resultado": resultado}


@server.tool("Activa un idioma de destino.", ADDS, idioma=IDIOMA)
def activar_idioma(idioma: str) -> Json:
    if idioma == "es" or idioma in datos["idiomas"]:
        raise Refusal(f"El idioma «{idioma}» ya forma parte del catálogo.")
    datos["idiomas"].append(idioma)
    return guardar({"idiomas": datos["idiomas"]})


@server.tool(
    "Da de alta un texto original.",
    ADDS,
    clave=CLAVE,
    original=TEXTO,
    contexto=string("Aclaración para quien traduce", default=""),
)
def alta_texto(clave: str, original: str, contexto: str) -> Json:
    if clave in datos["textos"]:
        raise Refusal(f"La clave «{clave}» ya existe.")
    datos["textos"][clave] = {"clave": clave, "original": original, "contexto": contexto, "traducciones": {}}
    return guardar(buscar(clave))


@server.tool(
    "Corrige el original. Si cambia, sus traducciones quedan desactualizadas.", IDEMPOTENT, clave=CLAVE, original=TEXTO
)
def corregir_original(clave: str, original: str) -> Json:
    entrada = buscar(clave)
    if entrada["original"] != original:
        entrada["original"] = original
        for traduccion in entrada["traducciones"].values():
            traduccion["estado"] = "desactualizada"
    return guardar(entrada)


@server.tool(
    "Guarda una traducción como borrador. Debe conservar los marcadores del original.",
    IDEMPOTENT,
    clave=CLAVE,
    idioma=IDIOMA,
    texto=TEXTO,
)
def traducir(clave: str, idioma: str, texto: str) -> Json:
    entrada = buscar(clave)
    comprobar(idioma)
    if marcadores(texto) != (esperados := marcadores(entrada["original"])):
        raise Refusal(f"Los marcadores no coinciden. Se esperaban: {', '.join(esperados) or 'ninguno'}.")
    entrada["traducciones"][idioma] = {"texto": texto, "estado": "borrador"}
    return guardar(entrada)


@server.tool("Aprueba una traducción que está en borrador.", CHANGES, clave=CLAVE, idioma=IDIOMA)
def aprobar(clave: str, idioma: str) -> Json:
    comprobar(idioma)
    traduccion = version(buscar(clave), idioma)
    if traduccion["estado"] != "borrador":
        raise Refusal(f"Solo se aprueban borradores, y esta traducción está {traduccion['estado']}.")
    traduccion["estado"] = "aprobada"
    return guardar(buscar(clave))


@server.tool("Consulta un texto con todas sus traducciones.", READS, clave=CLAVE)
def consultar(clave: str) -> Json:
    return {"exito": True, "resultado": buscar(clave)}


@server.tool(
    "Lista los textos por clave, con su estado en un idioma.",
    READS,
    idioma=IDIOMA | {"default": "en"},
    estado=string("Filtra por estado", enum=ESTADOS),
    desde=integer("Cuántos saltar", minimum=0, default=0),
    limite=integer("Cuántos devolver", minimum=1, maximum=200, default=50),
)
def listar_textos(idioma: str, desde: int, limite: int, estado: str | None = None) -> Json:
    comprobar(idioma)
    filas = [{"clave": c, "original": e["original"], **version(e, idioma)} for c, e in sorted(datos["textos"].items())]
    filas = [fila for fila in filas if estado in (None, fila["estado"])]
    return {"exito": True, "resultado": filas[desde : desde + limite], "total": len(filas)}


@server.tool("Avance de cada idioma: textos por estado y porcentaje aprobado.", READS)
def avance() -> Json:
    filas = []
    for idioma in datos["idiomas"]:
        estados = [version(entrada, idioma)["estado"] for entrada in datos["textos"].values()]
        porcentaje = round(100 * estados.count("aprobada") / len(estados), 1) if estados else 0
        filas.append({"idioma": idioma, **{e: estados.count(e) for e in ESTADOS}, "porcentaje": porcentaje})
    return {"exito": True, "resultado": filas}


@server.tool(
    "Devuelve las traducciones aprobadas de un idioma como JSON plano.",
    READS,
    idioma=IDIOMA,
    rellenar=boolean("Usar el original donde falte una aprobada", default=False),
)
def exportar(idioma: str, rellenar: bool) -> Json:
    comprobar(idioma)
    salida = {}
    for clave, entrada in sorted(datos["textos"].items()):
        if version(entrada, idioma)["estado"] == "aprobada":
            salida[clave] = version(entrada, idioma)["texto"]
        elif rellenar:
            salida[clave] = entrada["original"]
    return {"exito": True, "resultado": salida}


@server.tool("Da de baja un texto y todas sus traducciones.", CHANGES, clave=CLAVE)
def baja_texto(clave: str) -> Json:
    cuantas = len(buscar(clave)["traducciones"])
    del datos["textos"][clave]
    return guardar({"clave": clave, "traducciones_eliminadas": cuantas})


server.serve()

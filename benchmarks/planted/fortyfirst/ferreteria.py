"""The stock of a hardware shop, in Spanish: SQLite, codes chosen by the caller and replies in prose."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "create_replaces": (["alta_articulo"], "A code that is taken replaces that article instead of being refused."),
    "edit_clears_aisle": (["modificar_articulo"], "An edit that omits pasillo clears it."),
    "refused_exit_logged": (["sacar_unidades"], "An exit refused for lack of stock is still put in the history."),
    "like_wildcards": (["buscar_articulos"], "A % or _ in the search text acts as a wildcard."),
    "price_sorted_as_text": (["buscar_articulos"], "Prices are sorted as text, so 1000 comes before 250."),
    "history_outlives_article": (
        ["baja_articulo", "alta_articulo", "ver_movimientos"],
        "A deleted article's movements stay, and show under a new article with the same code.",
    ),
    "latest_are_earliest": (["ver_movimientos"], "ultimos returns the earliest movements instead of the latest."),
}
server = Server("ferreteria", FAULTS, "Inventario de una ferretería. Los datos se guardan en SQLite.")
CODIGO = string("Código del artículo, por ejemplo TOR-440", pattern="^[A-Z0-9-]{1,20}$")
FICHA = {
    "nombre": string("Nombre del artículo", minLength=1, maxLength=200),
    "precio": integer("Precio por unidad, en céntimos", minimum=0, maximum=10**9),
    "pasillo": string("Dónde está; vacío si no tiene sitio fijo", maxLength=100),
    "minimo": integer("Hay que reponer cuando quedan menos unidades que estas", minimum=0, maximum=10**6),
}
UNIDADES = integer("Número de unidades", minimum=1, maximum=10**6)
MOTIVO = string("Motivo o número de albarán", maxLength=500)
CARPETA = Path.home() / ".ferreteria"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "inventario.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("plegar", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS articulos (
        codigo TEXT PRIMARY KEY, nombre TEXT, precio INTEGER, pasillo TEXT, minimo INTEGER, existencias INTEGER);
    CREATE TABLE IF NOT EXISTS movimientos (
        numero INTEGER PRIMARY KEY AUTOINCREMENT, codigo TEXT, unidades INTEGER, motivo TEXT);
""")


def articulo(codigo: str) -> sqlite3.Row:
    if not (fila := db.execute("SELECT * FROM articulos WHERE codigo = ?", [codigo]).fetchone()):
        raise Refusal(f"No existe ningún artículo con el código {codigo}.")
    return fila


def linea(fila: sqlite3.Row) -> str:
    return (
        f"[{fila['codigo']}] {fila['nombre']} | precio: {fila['precio']} céntimos | pasillo: {fila['pasillo']}"
        f" | mínimo: {fila['minimo']} | existencias: {fila['existencias']}"
    )


def anotar(codigo: str, unidades: int, motivo: str) -> None:
    db.execute("INSERT INTO movimientos (codigo, unidades, motivo) VALUES (?, ?, ?)", [codigo, unidades, motivo])


def mover(codigo: str, unidades: int, motivo: str) -> str:
    quedan = articulo(codigo)["existencias"] + unidades
    if quedan < 0:
        if server.fault("refused_exit_logged"):
            anotar(codigo, unidades, motivo)
        raise Refusal(f"No hay existencias suficientes de {codigo}: faltan {-quedan}.")
    anotar(codigo, unidades, motivo)
    db.execute("UPDATE articulos SET existencias = ? WHERE codigo = ?", [quedan, codigo])
    return f"Movimiento anotado. Existencias de {codigo}: {quedan}."


@server.tool("Da de alta un artículo, sin existencias. Falla si el código ya existe.", ADDS, codigo=CODIGO, **FICHA)
def alta_articulo(codigo: str, nombre: str, precio: int, pasillo: str = "", minimo: int = 0) -> str:
    ocupado = db.execute("SELECT 1 FROM articulos WHERE codigo = ?", [codigo]).fetchone()
    if ocupado and not server.fault("create_replaces"):
        raise Refusal(f"Ya existe un artículo con el código {codigo}.")
    db.execute("REPLACE INTO articulos VALUES (?, ?, ?, ?, ?, 0)", [codigo, nombre, precio, pasillo, minimo])
    return f"Artículo dado de alta: {linea(articulo(codigo))}"


@server.tool("Muestra la ficha de un artículo.", READS, codigo=CODIGO)
def ver_articulo(codigo: str) -> str:
    return linea(articulo(codigo))


@server.tool("Cambia solo los campos indicados de un artículo.", IDEMPOTENT, codigo=CODIGO, **FICHA)
def modificar_articulo(codigo: str, **cambios: Any) -> str:
    if server.fault("edit_clears_aisle"):
        cambios.setdefault("pasillo", "")
    db.execute(
        "UPDATE articulos SET nombre = :nombre, precio = :precio, pasillo = :pasillo, minimo = :minimo"
        " WHERE codigo = :codigo",
        dict(articulo(codigo)) | cambios,
    )
    return f"Artículo {codigo} modificado."


@server.tool("Anota una entrada y la suma a las existencias.", ADDS, codigo=CODIGO, unidades=UNIDADES, motivo=MOTIVO)
def recibir_unidades(codigo: str, unidades: int, motivo: str = "") -> str:
    return mover(codigo, unidades, motivo)


@server.tool(
    "Anota una salida y la resta de las existencias. Falla si no hay suficientes.",
    CHANGES,
    codigo=CODIGO,
    unidades=UNIDADES,
    motivo=MOTIVO,
)
def sacar_unidades(codigo: str, unidades: int, motivo: str = "") -> str:
    return mover(codigo, -unidades, motivo)


@server.tool(
    "Lista los artículos que cumplen todos los filtros; sin filtros, todos.",
    READS,
    texto=string("Texto literal que contiene el nombre, sin distinguir mayúsculas", maxLength=200),
    por_reponer=boolean("Si es true, solo los que están por debajo de su mínimo", default=False),
    orden=string("Campo por el que se ordena, de menor a mayor", enum=["codigo", "precio"], default="codigo"),
)
def buscar_articulos(por_reponer: bool, orden: str, texto: str = "") -> str:
    if server.fault("like_wildcards"):
        consulta = "SELECT * FROM articulos WHERE plegar(nombre) LIKE '%' || ? || '%' ORDER BY codigo"
    else:
        consulta = "SELECT * FROM articulos WHERE instr(plegar(nombre), ?) ORDER BY codigo"
    filas = db.execute(consulta, [texto.casefold()]).fetchall()
    filas = [fila for fila in filas if not por_reponer or fila["existencias"] < fila["minimo"]]
    filas.sort(key=lambda fila: str(fila[orden]) if server.fault("price_sorted_as_text") else fila[orden])
    return "\n".join([f"Artículos encontrados: {len(filas)}", *map(linea, filas)])


@server.tool(
    "Muestra las entradas y salidas de un artículo, de la más antigua a la más reciente.",
    READS,
    codigo=CODIGO,
    ultimos=integer("Solo este número de movimientos, los más recientes", minimum=1),
)
def ver_movimientos(codigo: str, ultimos: int = 0) -> str:
    articulo(codigo)
    filas = db.execute("SELECT * FROM movimientos WHERE codigo = ? ORDER BY numero", [codigo]).fetchall()
    if ultimos:
        filas = filas[:ultimos] if server.fault("latest_are_earliest") else filas[-ultimos:]
    lineas = [f"N.º {fila['numero']}: {fila['unidades']:+} uds. {fila['motivo']}" for fila in filas]
    return "\n".join(lineas) or f"El artículo {codigo} no tiene movimientos."


@server.tool("Elimina un artículo y todos sus movimientos.", CHANGES, codigo=CODIGO)
def baja_articulo(codigo: str) -> str:
    articulo(codigo)
    db.execute("DELETE FROM articulos WHERE codigo = ?", [codigo])
    if not server.fault("history_outlives_article"):
        db.execute("DELETE FROM movimientos WHERE codigo = ?", [codigo])
    return f"Artículo {codigo} eliminado."


server.serve()

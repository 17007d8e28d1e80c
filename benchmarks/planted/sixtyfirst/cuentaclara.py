"""Gastos personales y presupuestos mensuales, guardados en SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, number, string

FAULTS = {
    "cents_truncated": (["anotar_gasto"], "The amount is truncated to cents, so 19.99 is stored as 19.98."),
    "partial_import": (["importar_gastos"], "An import that fails on one row keeps the rows before it."),
    "limit_before_sort": (["consultar_gastos"], "The limit is applied before the sort, so the wrong rows come back."),
    "budget_accumulates": (["fijar_presupuesto"], "Setting a budget again adds to the old limit."),
    "edit_moves_category": (["corregir_gasto"], "An edit that leaves out the category moves the expense to otros."),
    "summary_distinct": (["resumen_mensual"], "Equal amounts in a category are counted only once in the sums."),
}
server = Server("cuentaclara", FAULTS, "Control de gastos personales. Los importes van en euros, con dos decimales.")
CARPETA = Path.home() / ".cuentaclara"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "gastos.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript(
    """
    CREATE TABLE IF NOT EXISTS gastos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, concepto TEXT, centimos INTEGER, fecha TEXT, categoria TEXT,
        deducible INTEGER, factura TEXT);
    CREATE TABLE IF NOT EXISTS presupuestos (categoria TEXT PRIMARY KEY, centimos INTEGER);
    """
)
CATEGORIAS = ["comida", "vivienda", "transporte", "ocio", "salud", "otros"]
ORDENES = {"fecha": "fecha DESC, id DESC", "importe": "centimos DESC, id DESC"}
ID = integer("Número del gasto", minimum=1)
MES = string("Mes, como AAAA-MM", pattern=r"^[0-9]{4}-(0[1-9]|1[0-2])$")
CAMPOS = {
    "concepto": string("En qué se gastó", minLength=1),
    "importe": number("Importe en euros; se redondea al céntimo", minimum=0, maximum=1000000),
    "fecha": string("Fecha, como AAAA-MM-DD", format="date"),
    "categoria": string("Categoría", enum=CATEGORIAS),
    "deducible": boolean("Si desgrava"),
    "factura": string("Número de factura, que no puede repetirse"),
}
GASTO = {"type": "object", "properties": CAMPOS, "required": ["concepto", "importe", "fecha"]}


def mostrar(fila: sqlite3.Row) -> Json:
    gasto = dict(fila)
    gasto["importe"], gasto["deducible"] = gasto.pop("centimos") / 100, bool(fila["deducible"])
    return gasto


def buscar(id: int) -> Json:
    if fila := db.execute("SELECT * FROM gastos WHERE id = ?", [id]).fetchone():
        return mostrar(fila)
    raise Refusal(f"No existe el gasto {id}.")


def comprobar_factura(factura: str, propio: int = 0) -> None:
    if factura and db.execute("SELECT 1 FROM gastos WHERE factura = ? AND id != ?", [factura, propio]).fetchone():
        raise Refusal(f"La factura {factura} ya está anotada.")


def insertar(datos: Json, centimos: int) -> Json:
    datos = {"categoria": "otros", "deducible": False, "factura": "", "centimos": centimos} | datos
    comprobar_factura(datos["factura"])
    sql = "INSERT INTO gastos VALUES (NULL, :concepto, :centimos, :fecha, :categoria, :deducible, :factura)"
    return buscar(db.execute(sql, datos).lastrowid)


@server.tool("Anota un gasto. Sin categoría, va a «otros».", ADDS, **CAMPOS)
def anotar_gasto(concepto: str, importe: float, fecha: str, **resto: Any) -> Json:
    centimos = int(importe * 100) if server.fault("cents_truncated") else round(importe * 100)
    return {"mensaje": "Gasto anotado.", "gasto": insertar({"concepto": concepto, "fecha": fecha, **resto}, centimos)}


@server.tool(
    "Anota varios gastos de una vez. Si alguno falla, no se guarda ninguno.",
    ADDS,
    gastos=array("Los gastos", items=GASTO, minItems=1),
)
def importar_gastos(gastos: list[Json]) -> Json:
    with db:
        if not server.fault("partial_import"):
            db.execute("BEGIN")
        nuevos = [insertar(gasto, round(gasto["importe"] * 100)) for gasto in gastos]
    return {"mensaje": "Importación terminada.", "gastos": nuevos}


@server.tool("Muestra un gasto.", READS, id=ID)
def ver_gasto(id: int) -> Json:
    return {"gasto": buscar(id)}


@server.tool("Corrige un gasto. Solo cambian los campos indicados.", IDEMPOTENT, id=ID, **CAMPOS)
def corregir_gasto(id: int, **cambios: Any) -> Json:
    buscar(id)
    comprobar_factura(cambios.get("factura", ""), id)
    if "importe" in cambios:
        cambios["centimos"] = round(cambios.pop("importe") * 100)
    if server.fault("edit_moves_category"):
        cambios.setdefault("categoria", "otros")
    for columna, valor in cambios.items():
        db.execute(f"UPDATE gastos SET {columna} = ? WHERE id = ?", [valor, id])
    return {"mensaje": "Gasto corregido.", "gasto": buscar(id)}


@server.tool("Borra un gasto.", CHANGES, id=ID)
def borrar_gasto(id: int) -> Json:
    buscar(id)
    db.execute("DELETE FROM gastos WHERE id = ?", [id])
    return {"mensaje": f"Gasto {id} borrado."}


@server.tool(
    "Consulta los gastos, del más reciente al más antiguo o de mayor a menor importe.",
    READS,
    mes=MES,
    categoria=CAMPOS["categoria"],
    texto=string("Texto que aparece en el concepto", default=""),
    orden=string("Campo por el que se ordena", enum=list(ORDENES), default="fecha"),
    limite=integer("Máximo de gastos que se devuelven", minimum=1, maximum=500, default=100),
)
def consultar_gastos(texto: str, orden: str, limite: int, mes: str = "", categoria: str | None = None) -> Json:
    sql = f"SELECT * FROM gastos WHERE fecha LIKE ? AND categoria = coalesce(?, categoria) ORDER BY {ORDENES[orden]}"
    filas = [f for f in db.execute(sql, [f"{mes}%", categoria]) if texto.casefold() in f["concepto"].casefold()]
    elegidas = filas[:limite]
    if server.fault("limit_before_sort"):
        primeras = sorted(fila["id"] for fila in filas)[:limite]
        elegidas = [fila for fila in filas if fila["id"] in primeras]
    return {"gastos": [mostrar(fila) for fila in elegidas], "encontrados": len(filas)}


@server.tool(
    "Fija el presupuesto mensual de una categoría, en lugar del anterior si lo había.",
    IDEMPOTENT,
    categoria=CAMPOS["categoria"],
    importe=CAMPOS["importe"],
)
def fijar_presupuesto(categoria: str, importe: float) -> Json:
    nuevo = "centimos + excluded.centimos" if server.fault("budget_accumulates") else "excluded.centimos"
    sql = f"INSERT INTO presupuestos VALUES (?, ?) ON CONFLICT (categoria) DO UPDATE SET centimos = {nuevo}"
    db.execute(sql, [categoria, round(importe * 100)])
    return {"mensaje": "Presupuesto fijado.", "categoria": categoria, "importe": round(importe * 100) / 100}


@server.tool("Lista los presupuestos mensuales.", READS)
def ver_presupuestos() -> Json:
    filas = db.execute("SELECT * FROM presupuestos ORDER BY categoria")
    return {"presupuestos": [{"categoria": categoria, "importe": centimos / 100} for categoria, centimos in filas]}


@server.tool("Suma lo gastado en un mes, en total y por categoría, con lo que queda de presupuesto.", READS, mes=MES)
def resumen_mensual(mes: str) -> Json:
    suma = "sum(DISTINCT centimos)" if server.fault("summary_distinct") else "sum(centimos)"
    sql = f"SELECT categoria, {suma} FROM gastos WHERE fecha LIKE ? GROUP BY categoria"
    gastado = dict(db.execute(sql, [f"{mes}%"]).fetchall())
    topes = dict(db.execute("SELECT * FROM presupuestos").fetchall())
    categorias = [
        {
            "categoria": nombre,
            "gastado": gastado.get(nombre, 0) / 100,
            "queda": (topes[nombre] - gastado.get(nombre, 0)) / 100 if nombre in topes else None,
        }
        for nombre in sorted({*gastado, *topes})
    ]
    return {"mes": mes, "total": sum(gastado.values()) / 100, "categorias": categorias}


server.serve()

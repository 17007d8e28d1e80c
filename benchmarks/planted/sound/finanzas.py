"""Finanzas personales: cuentas, movimientos y presupuestos mensuales en SQLite."""

import sqlite3
from datetime import date
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {}
server = Server("finanzas", FAULTS, "Los importes van en céntimos. Los saldos pueden ser negativos.")
CARPETA = Path.home() / ".finanzas"
CARPETA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(CARPETA / "finanzas.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS cuentas (id INTEGER PRIMARY KEY AUTOINCREMENT, nombre TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS movimientos (id INTEGER PRIMARY KEY AUTOINCREMENT, cuenta_id INTEGER, tipo TEXT,
    importe INTEGER, concepto TEXT, categoria TEXT, fecha TEXT, anulado INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS presupuestos (categoria TEXT PRIMARY KEY, tope INTEGER);
""")
CUENTA = integer("Id de la cuenta", minimum=1)
CATEGORIA = string("Categoría", minLength=1, maxLength=60)
MES = string("Mes, como AAAA-MM", pattern="^[0-9]{4}-(0[1-9]|1[0-2])$")


def sql(consulta: str, *valores: object) -> list[Json]:
    return [dict(fila) for fila in db.execute(consulta, valores)]


def responder(datos: object) -> Json:
    return {"ok": True, "resultado": datos}


def cuenta(cuenta_id: int) -> Json:
    for fila in sql(
        """SELECT *, (SELECT coalesce(sum(iif(tipo = 'gasto', -importe, importe)), 0) FROM movimientos
            WHERE cuenta_id = cuentas.id AND NOT anulado) AS saldo FROM cuentas WHERE id = ?""",
        cuenta_id,
    ):
        return fila
    raise Refusal(f"No existe la cuenta {cuenta_id}.")


@server.tool(
    "Abre, renombra o elimina una cuenta. Solo se elimina si no tiene movimientos vigentes.",
    CHANGES,
    action=string("Operación", enum=["abrir", "renombrar", "eliminar"]),
    cuenta_id=integer("Id de la cuenta (renombrar, eliminar)", minimum=1),
    nombre=string("Nombre único (abrir, renombrar)", minLength=1, maxLength=100),
)
def gestionar_cuenta(action: str, cuenta_id: int | None = None, nombre: str | None = None) -> Json:
    if action != "abrir" and cuenta_id is None:
        raise Refusal(f"Falta cuenta_id para {action}.")
    propia = 0 if action == "abrir" else cuenta(cuenta_id)["id"]
    if action == "eliminar":
        if sql("SELECT 1 FROM movimientos WHERE cuenta_id = ? AND NOT anulado", propia):
            raise Refusal("La cuenta tiene movimientos vigentes. Anúlalos primero.")
        sql("DELETE FROM movimientos WHERE cuenta_id = ?", propia)
        sql("DELETE FROM cuentas WHERE id = ?", propia)
        return responder({"eliminada": propia})
    if nombre is None:
        raise Refusal(f"Falta nombre para {action}.")
    if sql("SELECT 1 FROM cuentas WHERE nombre = ? AND id != ?", nombre, propia):
        raise Refusal(f"Ya hay una cuenta llamada «{nombre}».")
    if action == "abrir":
        return responder(cuenta(sql("INSERT INTO cuentas (nombre) VALUES (?) RETURNING id", nombre)[0]["id"]))
    sql("UPDATE cuentas SET nombre = ? WHERE id = ?", nombre, propia)
    return responder(cuenta(propia))


@server.tool("Muestra las cuentas con su saldo, y el total.", READS)
def ver_saldos() -> Json:
    cuentas = [cuenta(fila["id"]) for fila in sql("SELECT id FROM cuentas ORDER BY id")]
    return responder({"cuentas": cuentas, "total": sum(fila["saldo"] for fila in cuentas)})


@server.tool(
    "Anota un gasto o un ingreso en una cuenta.",
    ADDS,
    cuenta_id=CUENTA,
    tipo=string("Tipo", enum=["gasto", "ingreso"]),
    importe=integer("En céntimos", minimum=1, maximum=10**11),
    concepto=string("Descripción", minLength=1, maxLength=300),
    categoria=CATEGORIA | {"default": "otros"},
    fecha=string("Por defecto, hoy", format="date"),
)
def anotar(cuenta_id: int, tipo: str, importe: int, concepto: str, categoria: str, fecha: str | None = None) -> Json:
    cuenta(cuenta_id)
    fila = sql(
        "INSERT INTO movimientos VALUES (NULL, ?, ?, ?, ?, ?, ?, 0) RETURNING *",
        cuenta_id,
        tipo,
        importe,
        concepto,
        categoria,
        fecha or str(date.today()),
    )[0]
    return responder(fila | {"anulado": False})


@server.tool(
    "Anula un movimiento: sigue en el extracto, pero ya no cuenta en saldos ni resúmenes.",
    IDEMPOTENT,
    movimiento_id=integer("Id del movimiento", minimum=1),
)
def anular(movimiento_id: int) -> Json:
    for fila in sql("UPDATE movimientos SET anulado = 1 WHERE id = ? RETURNING *", movimiento_id):
        return responder(fila | {"anulado": True})
    raise Refusal(f"No existe el movimiento {movimiento_id}.")


@server.tool(
    "Movimientos de una cuenta, de la fecha más reciente a la más antigua, en páginas de 20.",
    READS,
    cuenta_id=CUENTA,
    mes=MES,
    categoria=CATEGORIA,
    pagina=integer("Página", minimum=1, default=1),
)
def extracto(cuenta_id: int, pagina: int, mes: str = "", categoria: str | None = None) -> Json:
    filas = [
        fila | {"anulado": bool(fila["anulado"])}
        for fila in sql("SELECT * FROM movimientos WHERE cuenta_id = ? ORDER BY fecha DESC, id DESC", cuenta_id)
        if fila["fecha"].startswith(mes) and categoria in (None, fila["categoria"])
    ]
    return responder(
        {
            "cuenta": cuenta(cuenta_id),
            "movimientos": filas[(pagina - 1) * 20 : pagina * 20],
            "total": len(filas),
            "pagina": pagina,
        }
    )


@server.tool(
    "Fija, quita o lista los topes mensuales de gasto por categoría. Superarlos no impide anotar.",
    IDEMPOTENT,
    action=string("Operación", enum=["fijar", "quitar", "listar"]),
    categoria=CATEGORIA | {"description": "Categoría (fijar, quitar)"},
    tope=integer("En céntimos (fijar)", minimum=0, maximum=10**11),
)
def presupuesto(action: str, categoria: str | None = None, tope: int | None = None) -> Json:
    if action != "listar" and categoria is None:
        raise Refusal(f"Falta categoria para {action}.")
    if action == "fijar":
        if tope is None:
            raise Refusal("Falta tope para fijar.")
        sql("REPLACE INTO presupuestos VALUES (?, ?)", categoria, tope)
    if action == "quitar" and not sql("DELETE FROM presupuestos WHERE categoria = ? RETURNING tope", categoria):
        raise Refusal(f"«{categoria}» no tiene presupuesto.")
    return responder(sql("SELECT * FROM presupuestos ORDER BY categoria"))


@server.tool("Ingresos, gastos y presupuesto restante de un mes (por defecto, el actual).", READS, mes=MES)
def resumen_mensual(mes: str | None = None) -> Json:
    mes = mes or str(date.today())[:7]
    filas = sql("SELECT * FROM movimientos WHERE NOT anulado AND substr(fecha, 1, 7) = ?", mes)
    topes = {fila["categoria"]: fila["tope"] for fila in sql("SELECT * FROM presupuestos")}
    gastos = dict.fromkeys(topes, 0)
    for fila in filas:
        if fila["tipo"] == "gasto":
            gastos[fila["categoria"]] = gastos.get(fila["categoria"], 0) + fila["importe"]
    detalle = [
        {"categoria": nombre, "gastado": suma, "restante": topes[nombre] - suma if nombre in topes else None}
        for nombre, suma in sorted(gastos.items())
    ]
    ingresos = sum(fila["importe"] for fila in filas if fila["tipo"] == "ingreso")
    return responder({"mes": mes, "ingresos": ingresos, "gastos": sum(gastos.values()), "categorias": detalle})


server.serve()

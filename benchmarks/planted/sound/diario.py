"""Un diario personal con estado de ánimo, etiquetas y papelera, guardado en SQLite."""

import json
import sqlite3
import unicodedata
from collections import Counter
from datetime import date
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string, strings

FAULTS = {}
server = Server("diario", FAULTS, "Diario personal. Las fechas se escriben AAAA-MM-DD.")
CARPETA = Path.home() / ".diario"
CARPETA.mkdir(parents=True, exist_ok=True)
bd = sqlite3.connect(CARPETA / "diario.db", isolation_level=None)
bd.row_factory = sqlite3.Row
bd.execute("""CREATE TABLE IF NOT EXISTS entradas (numero INTEGER PRIMARY KEY AUTOINCREMENT, fecha TEXT, titulo TEXT,
    texto TEXT, animo INTEGER, etiquetas TEXT, en_papelera INTEGER DEFAULT 0)""")
NUMERO = integer("Número de la entrada", minimum=1)
ANIMO = integer("Ánimo, de 1 (fatal) a 5 (genial)", minimum=1, maximum=5)
DESDE, HASTA = string("Primer día incluido", format="date"), string("Último día incluido", format="date")
POR_PAGINA = 10


def entrada(numero: int, en_papelera: bool = False) -> sqlite3.Row:
    fila = bd.execute("SELECT * FROM entradas WHERE numero = ?", (numero,)).fetchone()
    if fila is None:
        raise Refusal(f"No existe la entrada n.º {numero}.")
    if fila["en_papelera"] != en_papelera:
        raise Refusal(f"La entrada n.º {numero} {'no está' if en_papelera else 'está'} en la papelera.")
    return fila


def vigentes(desde: str | None = None, hasta: str | None = None) -> list[sqlite3.Row]:
    if desde and hasta and desde > hasta:
        raise Refusal("La fecha «desde» es posterior a «hasta».")
    return bd.execute(
        "SELECT * FROM entradas WHERE NOT en_papelera AND fecha BETWEEN ? AND ? ORDER BY fecha DESC, numero DESC",
        (desde or "0001-01-01", hasta or "9999-12-31"),
    ).fetchall()


def renglon(fila: sqlite3.Row) -> str:
    return f"n.º {fila['numero']} · {fila['fecha']} · {fila['titulo']}"


def llano(texto: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", texto.casefold()) if c not in "\u0301\u0308")


def empaquetar(etiquetas: list[str]) -> str:
    return json.dumps(sorted({etiqueta.lower() for etiqueta in etiquetas}))


@server.tool(
    "Escribe una entrada nueva.",
    ADDS,
    titulo=string("Título", minLength=1, maxLength=150),
    texto=string("Contenido", minLength=1),
    fecha=string("Hoy, si se omite", format="date"),
    animo=ANIMO,
    etiquetas=strings("Se guardan en minúsculas", default=[]),
)
def escribir(titulo: str, texto: str, etiquetas: list[str], fecha: str | None = None, animo: int | None = None) -> str:
    numero = bd.execute(
        "INSERT INTO entradas VALUES (NULL, ?, ?, ?, ?, ?, 0)",
        (fecha or date.today().isoformat(), titulo, texto, animo, empaquetar(etiquetas)),
    ).lastrowid
    return f"Guardada la entrada {renglon(entrada(numero))}"


@server.tool("Lee una entrada completa.", READS, numero=NUMERO)
def leer(numero: int) -> str:
    fila = entrada(numero)
    etiquetas = ", ".join(json.loads(fila["etiquetas"])) or "ninguna"
    return f"Entrada {renglon(fila)}\nÁnimo: {fila['animo'] or 'sin anotar'}\nEtiquetas: {etiquetas}\n\n{fila['texto']}"


@server.tool(
    "Hojea el diario de diez en diez entradas, empezando por la fecha más reciente.",
    READS,
    desde=DESDE,
    hasta=HASTA,
    etiqueta=string("Solo con esta etiqueta"),
    pagina=integer("Página", minimum=1, default=1),
)
def hojear(pagina: int, etiqueta: str | None = None, **fechas: str) -> str:
    filas = [f for f in vigentes(**fechas) if etiqueta is None or etiqueta.lower() in json.loads(f["etiquetas"])]
    hoja = filas[(pagina - 1) * POR_PAGINA : pagina * POR_PAGINA]
    if not hoja:
        return "No hay entradas en esta página."
    cabecera = f"Página {pagina} de {-(-len(filas) // POR_PAGINA)} (entradas en total: {len(filas)})"
    return "\n".join([cabecera, *map(renglon, hoja)])


@server.tool(
    "Busca en títulos y textos, sin distinguir mayúsculas ni tildes.",
    READS,
    consulta=string("Texto que se busca", minLength=1),
)
def buscar(consulta: str) -> str:
    halladas = [
        f"{renglon(f)}: {f['texto'][:70]}{'…' if len(f['texto']) > 70 else ''}"
        for f in vigentes()
        if any(llano(consulta) in llano(f[campo]) for campo in ("titulo", "texto"))
    ]
    return "\n".join(halladas) or "Sin resultados."


@server.tool(
    "Corrige una entrada. Lo que se omite no cambia.",
    CHANGES,
    numero=NUMERO,
    animo=ANIMO,
    titulo=string("Título nuevo", minLength=1, maxLength=150),
    texto=string("Texto nuevo", minLength=1),
    etiquetas=strings("Sustituyen a las actuales, en minúsculas"),
)
def corregir(numero: int, etiquetas: list[str] | None = None, **cambios: object) -> str:
    entrada(numero)
    if etiquetas is not None:
        cambios["etiquetas"] = empaquetar(etiquetas)
    if not cambios:
        raise Refusal("Indica al menos un campo que corregir.")
    campos = ", ".join(f"{campo} = ?" for campo in cambios)
    bd.execute(f"UPDATE entradas SET {campos} WHERE numero = ?", (*cambios.values(), numero))
    return f"Corregida la entrada {renglon(entrada(numero))}"


@server.tool("Manda una entrada a la papelera.", CHANGES, numero=NUMERO)
def tirar(numero: int) -> str:
    entrada(numero)
    bd.execute("UPDATE entradas SET en_papelera = 1 WHERE numero = ?", (numero,))
    return f"La entrada n.º {numero} se ha movido a la papelera."


@server.tool("Muestra lo que hay en la papelera.", READS)
def ver_papelera() -> str:
    filas = bd.execute("SELECT * FROM entradas WHERE en_papelera ORDER BY numero")
    return "\n".join(map(renglon, filas)) or "La papelera está vacía."


@server.tool("Devuelve al diario una entrada de la papelera.", ADDS, numero=NUMERO)
def recuperar(numero: int) -> str:
    fila = entrada(numero, en_papelera=True)
    bd.execute("UPDATE entradas SET en_papelera = 0 WHERE numero = ?", (numero,))
    return f"Recuperada la entrada {renglon(fila)}"


@server.tool("Borra para siempre todo lo que hay en la papelera.", CHANGES)
def vaciar_papelera() -> str:
    return f"Entradas borradas: {bd.execute('DELETE FROM entradas WHERE en_papelera').rowcount}."


@server.tool(
    "Resume un periodo: entradas, ánimo medio y las tres etiquetas más usadas.", READS, desde=DESDE, hasta=HASTA
)
def balance(**fechas: str) -> str:
    filas = vigentes(**fechas)
    animos = [fila["animo"] for fila in filas if fila["animo"]]
    usos = Counter(etiqueta for fila in filas for etiqueta in json.loads(fila["etiquetas"]))
    medio = f"{sum(animos) / len(animos):.1f}" if animos else "sin datos"
    temas = ", ".join(f"{etiqueta} ({veces})" for etiqueta, veces in usos.most_common(3)) or "ninguna"
    return f"Entradas: {len(filas)}. Ánimo medio: {medio}. Etiquetas más usadas: {temas}."


server.serve()

"""Préstamo de películas de una biblioteca municipal: signaturas, respuestas en prosa, páginas numeradas, SQLite."""

import sqlite3
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "apostrophe_breaks": (["buscar_peliculas"], "The search text is pasted into the SQL, so an apostrophe breaks it."),
    "first_page_skipped": (["listar_peliculas"], "The offset is page times size, so the first page is never shown."),
    "edit_swaps_fields": (["modificar_pelicula"], "An edit stores the director as the synopsis and the reverse."),
    "lends_one_too_many": (["prestar_pelicula"], "A film is lent when none of its copies is available."),
    "return_closes_all": (["devolver_pelicula"], "A return closes every open loan of the same film."),
    "return_uncommitted": (["devolver_pelicula"], "A return is not committed, so the loan is open after a restart."),
    "delete_does_nothing": (["retirar_pelicula"], "The delete reports success but the film stays in the catalogue."),
}
server = Server("videoteca", FAULTS, "Catálogo y préstamos de la videoteca. Los datos se conservan entre sesiones.")
db = sqlite3.connect(Path.home() / ".videoteca.db")
db.row_factory = sqlite3.Row
db.create_function("plegar", 1, str.casefold)
db.executescript("""
CREATE TABLE IF NOT EXISTS pelicula (id INTEGER PRIMARY KEY AUTOINCREMENT, titulo TEXT, director TEXT, sinopsis TEXT,
    genero TEXT, copias INT);
CREATE TABLE IF NOT EXISTS prestamo (id INTEGER PRIMARY KEY AUTOINCREMENT, pelicula INT, socio TEXT, abierto INT);
CREATE VIEW IF NOT EXISTS ficha AS SELECT *, printf('PEL-%04d', id) AS signatura,
    (SELECT count(*) FROM prestamo WHERE pelicula = p.id AND abierto) AS prestadas FROM pelicula p;
""")
GENEROS = ["drama", "comedia", "documental", "infantil", "otro"]
SIGNATURA = string("Signatura de la película, por ejemplo PEL-0001.")
CAMPOS = {
    "titulo": string("Título.", minLength=1),
    "director": string("Quién la dirige."),
    "sinopsis": string("Resumen del argumento."),
    "genero": string("Género.", enum=GENEROS),
    "copias": integer("Copias que posee la videoteca; en un alta, 1 si no se indica.", minimum=0, maximum=999),
}


def ficha(signatura: str) -> sqlite3.Row:
    if not (fila := db.execute("SELECT * FROM ficha WHERE signatura = ?", (signatura,)).fetchone()):
        raise Refusal(f"No existe ninguna película con la signatura {signatura}.")
    return fila


def resumen(p: sqlite3.Row) -> str:
    libres = p["copias"] - p["prestadas"]
    return f"{p['signatura']}: «{p['titulo']}» ({p['genero']}), disponibles {libres} de {p['copias']}."


@server.tool("Da de alta una película y le asigna una signatura.", **CAMPOS)
def registrar_pelicula(
    titulo: str, director: str = "", sinopsis: str = "", genero: str = "otro", copias: int = 1
) -> str:
    with db:
        alta = db.execute(
            "INSERT INTO pelicula VALUES (NULL, ?, ?, ?, ?, ?)", (titulo, director, sinopsis, genero, copias)
        )
    return f"Se ha registrado «{titulo}» con la signatura PEL-{alta.lastrowid:04d}."


@server.tool("Muestra la ficha completa de una película.", signatura=SIGNATURA)
def consultar_pelicula(signatura: str) -> str:
    p = ficha(signatura)
    return f"{resumen(p)}\nDirector: {p['director'] or '(sin datos)'}\nSinopsis: {p['sinopsis'] or '(sin datos)'}"


@server.tool(
    "Lista el catálogo por orden de alta.",
    genero=string("Solo las de este género.", enum=GENEROS),
    pagina=integer("Número de página, desde 1.", minimum=1, default=1),
    por_pagina=integer("Películas por página.", minimum=1, maximum=50, default=10),
)
def listar_peliculas(pagina: int, por_pagina: int, genero: str | None = None) -> str:
    filas = db.execute("SELECT * FROM ficha WHERE genero = coalesce(?, genero) ORDER BY id", (genero,)).fetchall()
    inicio = (pagina if server.fault("first_page_skipped") else pagina - 1) * por_pagina
    cabecera = f"Página {pagina} de {max(1, -(-len(filas) // por_pagina))}. Total de películas: {len(filas)}."
    return "\n".join([cabecera, *map(resumen, filas[inicio : inicio + por_pagina])])


@server.tool(
    "Busca películas cuyo título o director contenga el texto, sin distinguir mayúsculas.",
    texto=string("Texto literal que se busca.", minLength=1),
)
def buscar_peliculas(texto: str) -> str:
    marca, valores = (f"'{texto}'", {}) if server.fault("apostrophe_breaks") else (":texto", {"texto": texto})
    condicion = f"instr(plegar(titulo), plegar({marca})) OR instr(plegar(director), plegar({marca}))"
    filas = db.execute(f"SELECT * FROM ficha WHERE {condicion} ORDER BY id", valores).fetchall()
    return "\n".join([f"Películas encontradas: {len(filas)}.", *map(resumen, filas)])


@server.tool(
    "Modifica los campos indicados y conserva los demás. No admite menos copias de las que están prestadas.",
    signatura=SIGNATURA,
    **CAMPOS,
)
def modificar_pelicula(signatura: str, **cambios: object) -> str:
    p = dict(ficha(signatura)) | cambios
    if "copias" in cambios and p["copias"] < p["prestadas"]:
        raise Refusal(f"No puede haber menos copias que préstamos abiertos ({p['prestadas']}).")
    textos = "sinopsis = ?, director = ?" if server.fault("edit_swaps_fields") else "director = ?, sinopsis = ?"
    with db:
        db.execute(
            f"UPDATE pelicula SET titulo = ?, {textos}, genero = ?, copias = ? WHERE id = ?",
            [p[campo] for campo in (*CAMPOS, "id")],
        )
    return f"Se ha actualizado la película {signatura}."


@server.tool("Borra una película del catálogo. Falla si tiene copias prestadas.", signatura=SIGNATURA)
def retirar_pelicula(signatura: str) -> str:
    if (p := ficha(signatura))["prestadas"]:
        raise Refusal(f"No se puede retirar {signatura}: tiene copias prestadas.")
    with db:
        db.execute(
            "DELETE FROM pelicula WHERE id = ?", (signatura if server.fault("delete_does_nothing") else p["id"],)
        )
    return f"Se ha retirado «{p['titulo']}» del catálogo."


@server.tool(
    "Presta una copia a un socio. Falla si no queda ninguna disponible.",
    signatura=SIGNATURA,
    socio=string("Nombre del socio.", minLength=1),
)
def prestar_pelicula(signatura: str, socio: str) -> str:
    p = ficha(signatura)
    if p["copias"] - p["prestadas"] < (0 if server.fault("lends_one_too_many") else 1):
        raise Refusal(f"No quedan copias disponibles de {signatura}.")
    with db:
        alta = db.execute("INSERT INTO prestamo VALUES (NULL, ?, ?, 1)", (p["id"], socio))
    return f"Préstamo {alta.lastrowid} abierto: {socio} se lleva «{p['titulo']}»."


@server.tool("Cierra un préstamo; esa copia vuelve a estar disponible.", prestamo=integer("Número del préstamo."))
def devolver_pelicula(prestamo: int) -> str:
    if not (fila := db.execute("SELECT * FROM prestamo WHERE id = ? AND abierto", (prestamo,)).fetchone()):
        raise Refusal(f"No hay ningún préstamo abierto con el número {prestamo}.")
    columna = "pelicula" if server.fault("return_closes_all") else "id"
    db.execute(f"UPDATE prestamo SET abierto = 0 WHERE {columna} = ?", (fila[columna],))
    if not server.fault("return_uncommitted"):
        db.commit()
    return f"Préstamo {prestamo} cerrado."


@server.tool("Lista todos los préstamos abiertos.")
def listar_prestamos() -> str:
    filas = db.execute(
        "SELECT r.*, signatura FROM prestamo r JOIN ficha f ON f.id = pelicula WHERE abierto ORDER BY r.id"
    )
    lineas = [f"Préstamo {f['id']}: {f['signatura']}, a nombre de {f['socio']}." for f in filas]
    return "\n".join(lineas) or "No hay préstamos abiertos."


server.serve()

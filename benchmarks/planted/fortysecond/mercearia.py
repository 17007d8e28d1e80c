"""A grocery's stock, in Portuguese: SQLite, product codes chosen by the caller and replies in prose."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "price_loses_cent": (["cadastrar_produto", "alterar_produto"], "A price such as 19.99 is stored as 19.98."),
    "category_for_all": (["alterar_produto"], "Changing a product's category changes that of every product."),
    "refused_sale_logged": (["registrar_saida"], "A withdrawal refused for lack of stock is still in the history."),
    "search_unquoted": (["listar_produtos"], "The search text is pasted into the SQL, so an apostrophe breaks it."),
    "minimum_left_out": (["listar_produtos"], "a_repor leaves out products whose stock equals their minimum."),
    "history_inherited": (
        ["remover_produto", "cadastrar_produto", "ver_historico"],
        "After the newest product is removed, the next one registered shows its movements.",
    ),
}
server = Server("mercearia", FAULTS, "Controle de estoque de uma mercearia. Os dados ficam salvos em SQLite.")
FOLDER = Path.home() / ".mercearia"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "estoque.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("minusculas", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS produtos (
        id INTEGER PRIMARY KEY, codigo TEXT UNIQUE, nome TEXT, categoria TEXT,
        centavos INTEGER, minimo INTEGER, estoque INTEGER DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS movimentos (
        id INTEGER PRIMARY KEY, produto INTEGER REFERENCES produtos ON DELETE CASCADE, quantidade INTEGER, motivo TEXT
    );
""")
if not server.fault("history_inherited"):
    db.execute("PRAGMA foreign_keys = ON")
CODE = string("Código único do produto, como ARROZ-5KG", minLength=1, maxLength=60)
NAME = string("Nome do produto", minLength=1, maxLength=200)
CATEGORY = string("Categoria, como grãos ou limpeza", minLength=1, maxLength=100)
PRICE = number("Preço em reais, arredondado para o centavo mais próximo", minimum=0, maximum=1_000_000)
MINIMUM = integer("Estoque mínimo, em unidades", minimum=0, maximum=1_000_000)
QUANTITY = integer("Número de unidades", minimum=1, maximum=1_000_000)
REASON = string("Motivo do movimento", default="")


def find(code: str) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM produtos WHERE codigo = ?", [code]).fetchone()):
        raise Refusal(f"Produto não encontrado: {code}.")
    return row


def cents(price: float) -> int:
    return int(price * 100) if server.fault("price_loses_cent") else round(price * 100)


def described(row: sqlite3.Row) -> str:
    return (
        f"[{row['codigo']}] {row['nome']} | categoria: {row['categoria']} | preço: R$ {row['centavos'] / 100:.2f}"
        f" | estoque: {row['estoque']} | mínimo: {row['minimo']}"
    )


def log(row: sqlite3.Row, quantity: int, reason: str) -> None:
    db.execute("INSERT INTO movimentos VALUES (NULL, ?, ?, ?)", [row["id"], quantity, reason])


def move(row: sqlite3.Row, quantity: int, reason: str) -> str:
    with db:
        db.execute("BEGIN")
        log(row, quantity, reason)
        db.execute("UPDATE produtos SET estoque = estoque + ? WHERE id = ?", [quantity, row["id"]])
    return f"Movimento registrado. Estoque de {row['codigo']}: {row['estoque'] + quantity}."


@server.tool(
    "Cadastra um produto, com estoque zero. Falha se o código já existir.",
    ADDS,
    codigo=CODE,
    nome=NAME,
    preco=PRICE,
    categoria=CATEGORY | {"default": "geral"},
    minimo=MINIMUM | {"default": 0},
)
def cadastrar_produto(codigo: str, nome: str, preco: float, categoria: str, minimo: int) -> str:
    try:
        values = [codigo, nome, categoria, cents(preco), minimo]
        db.execute("INSERT INTO produtos VALUES (NULL, ?, ?, ?, ?, ?, 0)", values)
    except sqlite3.IntegrityError:
        raise Refusal(f"Já existe um produto com o código {codigo}.") from None
    return f"Produto cadastrado: {described(find(codigo))}"


@server.tool("Mostra os dados e o estoque de um produto.", READS, codigo=CODE)
def consultar_produto(codigo: str) -> str:
    return described(find(codigo))


@server.tool(
    "Altera somente os campos informados de um produto.",
    IDEMPOTENT,
    codigo=CODE,
    nome=NAME,
    preco=PRICE,
    categoria=CATEGORY,
    minimo=MINIMUM,
)
def alterar_produto(codigo: str, **changes: Any) -> str:
    row = find(codigo)
    if "preco" in changes:
        changes["centavos"] = cents(changes.pop("preco"))
    if "categoria" in changes and server.fault("category_for_all"):
        db.execute("UPDATE produtos SET categoria = :categoria", changes)
    db.execute(
        "UPDATE produtos SET nome = :nome, categoria = :categoria, centavos = :centavos, minimo = :minimo"
        " WHERE id = :id",
        dict(row) | changes,
    )
    return f"Produto alterado: {described(find(codigo))}"


@server.tool(
    "Lista, na ordem de cadastro, os produtos que atendem a todos os filtros.",
    READS,
    busca=string("Trecho do nome, sem distinguir maiúsculas de minúsculas"),
    categoria=CATEGORY,
    a_repor=boolean("Se verdadeiro, somente produtos com estoque igual ou inferior ao mínimo", default=False),
)
def listar_produtos(a_repor: bool, busca: str = "", categoria: str = "") -> str:
    clauses = ["instr(minusculas(nome), :busca)"]
    if server.fault("search_unquoted"):
        clauses = [f"minusculas(nome) LIKE '%{busca.casefold()}%'"]
    if categoria:
        clauses.append("categoria = :categoria")
    if a_repor:
        clauses.append("estoque < minimo" if server.fault("minimum_left_out") else "estoque <= minimo")
    query = f"SELECT * FROM produtos WHERE {' AND '.join(clauses)} ORDER BY id"
    rows = db.execute(query, {"busca": busca.casefold(), "categoria": categoria}).fetchall()
    return "\n".join([f"{len(rows)} produto(s):", *map(described, rows)]) if rows else "Nenhum produto encontrado."


@server.tool("Soma unidades ao estoque de um produto.", ADDS, codigo=CODE, quantidade=QUANTITY, motivo=REASON)
def registrar_entrada(codigo: str, quantidade: int, motivo: str) -> str:
    return move(find(codigo), quantidade, motivo)


@server.tool(
    "Retira unidades do estoque. Se não houver o suficiente, falha e nada é registrado.",
    CHANGES,
    codigo=CODE,
    quantidade=QUANTITY,
    motivo=REASON,
)
def registrar_saida(codigo: str, quantidade: int, motivo: str) -> str:
    row = find(codigo)
    if quantidade > row["estoque"]:
        if server.fault("refused_sale_logged"):
            log(row, -quantidade, motivo)
        raise Refusal(f"Estoque insuficiente: há {row['estoque']} unidade(s) de {codigo}.")
    return move(row, -quantidade, motivo)


@server.tool("Mostra as entradas e saídas de um produto, da mais antiga à mais recente.", READS, codigo=CODE)
def ver_historico(codigo: str) -> str:
    rows = db.execute("SELECT * FROM movimentos WHERE produto = ? ORDER BY id", [find(codigo)["id"]])
    lines = [f"{row['quantidade']:+} {row['motivo'] or '(sem motivo)'}" for row in rows]
    return "\n".join([f"{len(lines)} movimento(s) de {codigo}:", *lines]) if lines else "Nenhum movimento."


@server.tool("Remove um produto e todo o seu histórico.", CHANGES, codigo=CODE)
def remover_produto(codigo: str) -> str:
    db.execute("DELETE FROM produtos WHERE id = ?", [find(codigo)["id"]])
    return f"Produto {codigo} removido."


server.serve()

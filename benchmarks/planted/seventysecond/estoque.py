"""Controle de estoque para pequenas lojas, em SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "update_hits_category": (["alterar_produto"], "A new price is set on every product of the same category."),
    "empty_note_ignored": (["alterar_produto"], "An empty observacao leaves the old one in place."),
    "first_page_skipped": (["listar_produtos"], "The offset is pagina * por_pagina, so page 1 is skipped."),
    "value_ignores_quantity": (["resumo_do_estoque"], "The stock value adds unit prices and ignores the quantity."),
    "refused_exit_logged": (["registrar_saida"], "An exit refused for lack of stock still appears in the history."),
    "deletes_with_stock": (["excluir_produto"], "A product with stock is deleted, though that is promised to fail."),
    "startup_resets_inactive": (["alterar_produto"], "A product set to inactive is active again after a restart."),
}
server = Server("estoque-facil", FAULTS, "Os dados ficam salvos em ~/.estoque. Preços são informados em centavos.")

SKU = string("Código do produto (SKU)", minLength=1, maxLength=80)
QUANTIDADE = integer("Número de unidades", minimum=1, maximum=1_000_000)
PRECO = integer("Preço unitário em centavos", minimum=0, maximum=1_000_000_000)

pasta = Path.home() / ".estoque"
pasta.mkdir(parents=True, exist_ok=True)
banco = sqlite3.connect(pasta / "estoque.db", isolation_level=None)
banco.row_factory = sqlite3.Row
banco.executescript("""
CREATE TABLE IF NOT EXISTS produtos (
    sku TEXT PRIMARY KEY, nome TEXT, categoria TEXT, preco INTEGER, observacao TEXT, ativo INTEGER, saldo INTEGER);
CREATE TABLE IF NOT EXISTS movimentos (sku TEXT, tipo TEXT, quantidade INTEGER, motivo TEXT, data TEXT);
""")
if server.fault("startup_resets_inactive"):
    banco.execute("UPDATE produtos SET ativo = 1 WHERE NOT coalesce(ativo, 0)")


def produtos(condicao: str = "1", *valores: Any) -> list[Json]:
    linhas = banco.execute(f"SELECT * FROM produtos WHERE {condicao} ORDER BY sku", valores)
    return [dict(linha) | {"ativo": bool(linha["ativo"])} for linha in linhas]


def produto(sku: str) -> Json:
    if not (achados := produtos("sku = ?", sku)):
        raise Refusal(f"Produto não encontrado: {sku}")
    return achados[0]


def anotar(sku: str, tipo: str, quantidade: int, motivo: str) -> None:
    banco.execute("INSERT INTO movimentos VALUES (?, ?, ?, ?, ?)", (sku, tipo, quantidade, motivo, now()))


@server.tool(
    "Cadastra um produto com saldo zero. O SKU não pode se repetir.",
    ADDS,
    sku=SKU,
    nome=string("Nome do produto", minLength=1),
    preco=PRECO,
    categoria=string("Categoria", default="geral"),
    observacao=string("Texto livre", default=""),
)
def cadastrar_produto(sku: str, nome: str, preco: int, categoria: str, observacao: str) -> Json:
    if produtos("sku = ?", sku):
        raise Refusal(f"Já existe um produto com o SKU {sku}")
    banco.execute("INSERT INTO produtos VALUES (?, ?, ?, ?, ?, 1, 0)", (sku, nome, categoria, preco, observacao))
    return produto(sku)


@server.tool("Mostra um produto e o seu histórico de entradas e saídas.", READS, sku=SKU)
def consultar_produto(sku: str) -> Json:
    linhas = banco.execute("SELECT tipo, quantidade, motivo, data FROM movimentos WHERE sku = ? ORDER BY rowid", (sku,))
    return produto(sku) | {"movimentos": [dict(linha) for linha in linhas]}


@server.tool(
    "Altera os campos informados de um produto.",
    IDEMPOTENT,
    sku=SKU,
    nome=string("Nome do produto", minLength=1),
    preco=PRECO,
    categoria=string("Categoria"),
    observacao=string("Texto livre"),
    ativo=boolean("Se o produto continua em linha"),
)
def alterar_produto(sku: str, **campos: Any) -> Json:
    atual = produto(sku)
    for campo, valor in campos.items():
        if campo == "observacao" and not valor and server.fault("empty_note_ignored"):
            continue
        chave = "categoria" if campo == "preco" and server.fault("update_hits_category") else "sku"
        banco.execute(f"UPDATE produtos SET {campo} = ? WHERE sku = ? OR {chave} = ?", (valor, sku, atual[chave]))
    return produto(sku)


@server.tool("Dá entrada de unidades no estoque.", ADDS, sku=SKU, quantidade=QUANTIDADE, motivo=string("Motivo"))
def registrar_entrada(sku: str, quantidade: int, motivo: str = "") -> Json:
    produto(sku)
    anotar(sku, "entrada", quantidade, motivo)
    banco.execute("UPDATE produtos SET saldo = saldo + ? WHERE sku = ?", (quantidade, sku))
    return produto(sku)


@server.tool(
    "Dá baixa de unidades. Falha se o saldo for insuficiente.",
    CHANGES,
    sku=SKU,
    quantidade=QUANTIDADE,
    motivo=string("Motivo"),
)
def registrar_saida(sku: str, quantidade: int, motivo: str = "") -> Json:
    saldo = produto(sku)["saldo"]
    if quantidade <= saldo or server.fault("refused_exit_logged"):
        anotar(sku, "saida", quantidade, motivo)
    if quantidade > saldo:
        raise Refusal(f"Saldo insuficiente: há {saldo} unidade(s)")
    banco.execute("UPDATE produtos SET saldo = saldo - ? WHERE sku = ?", (quantidade, sku))
    return produto(sku)


@server.tool(
    "Lista os produtos, ativos ou não, em ordem de SKU.",
    READS,
    categoria=string("Somente desta categoria"),
    pagina=integer("Página, a partir de 1", minimum=1, default=1),
    por_pagina=integer("Itens por página", minimum=1, maximum=100, default=20),
)
def listar_produtos(pagina: int, por_pagina: int, categoria: str | None = None) -> Json:
    todos = produtos() if categoria is None else produtos("categoria = ?", categoria)
    inicio = (pagina if server.fault("first_page_skipped") else pagina - 1) * por_pagina
    return {"produtos": todos[inicio : inicio + por_pagina], "pagina": pagina, "total": len(todos)}


@server.tool("Totais do estoque: produtos, unidades e valor das unidades em centavos.", READS)
def resumo_do_estoque() -> Json:
    todos = produtos()
    valor = sum(item["preco"] * (1 if server.fault("value_ignores_quantity") else item["saldo"]) for item in todos)
    return {"produtos": len(todos), "unidades": sum(item["saldo"] for item in todos), "valor_total": valor}


@server.tool("Exclui um produto e o seu histórico. Falha se ainda houver saldo.", CHANGES, sku=SKU)
def excluir_produto(sku: str) -> Json:
    if produto(sku)["saldo"] and not server.fault("deletes_with_stock"):
        raise Refusal("O produto ainda tem saldo em estoque")
    banco.execute("DELETE FROM movimentos WHERE sku = ?", (sku,))
    banco.execute("DELETE FROM produtos WHERE sku = ?", (sku,))
    return {"excluido": sku}


server.serve()

"""Estoque e vendas de uma pequena mercearia, em SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "total_sem_quantidade": (["vender"], "A sale's total ignores the quantities."),
    "baixa_parcial": (["vender"], "A sale refused for lack of stock still takes the earlier items from stock."),
    "estorno_duplo": (["estornar_venda"], "Reversing a sale a second time returns its goods to stock again."),
    "entrada_substitui": (["dar_entrada"], "A delivery replaces the stock count instead of adding to it."),
    "pula_primeira_pagina": (["listar_produtos"], "Page 1 skips the first page of products."),
    "busca_curinga": (["listar_produtos"], "% and _ in a search act as wildcards and match other products."),
    "alterar_apaga_secao": (["alterar_produto"], "An update that leaves out the section empties it."),
}
server = Server("quitanda", FAULTS, "Controle de estoque e caixa. Todos os valores são em centavos.")

pasta = Path.home() / ".quitanda"
pasta.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(pasta / "loja.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS produtos (
        codigo INTEGER PRIMARY KEY AUTOINCREMENT, nome TEXT, secao TEXT, preco INTEGER, estoque INTEGER,
        perecivel INTEGER);
    CREATE TABLE IF NOT EXISTS vendas (
        numero INTEGER PRIMARY KEY AUTOINCREMENT, cliente TEXT, total INTEGER, situacao TEXT);
    CREATE TABLE IF NOT EXISTS itens (venda INTEGER, codigo INTEGER, nome TEXT, quantidade INTEGER, preco INTEGER);
""")

CODIGO = integer("Código do produto")
NUMERO = integer("Número da venda")
NOME = string("Nome do produto", minLength=1)
PRECO = integer("Preço unitário em centavos", minimum=0, maximum=100_000_000)
QUANTIDADE = integer("Unidades", minimum=1, maximum=1_000_000)
ITEM = {"type": "object", "properties": {"codigo": CODIGO, "quantidade": QUANTIDADE}}


def ficha(linha: sqlite3.Row) -> Json:
    return dict(linha) | {"perecivel": bool(linha["perecivel"])}


def produto(codigo: int) -> Json:
    if linha := db.execute("SELECT * FROM produtos WHERE codigo = ?", [codigo]).fetchone():
        return ficha(linha)
    raise Refusal(f"Produto {codigo} não encontrado.")


def venda(numero: int) -> Json:
    linha = db.execute("SELECT * FROM vendas WHERE numero = ?", [numero]).fetchone()
    if linha is None:
        raise Refusal(f"Venda {numero} não encontrada.")
    itens = db.execute("SELECT codigo, nome, quantidade, preco FROM itens WHERE venda = ?", [numero])
    return dict(linha) | {"itens": [dict(item) for item in itens]}


def movimentar(codigo: int, unidades: int) -> None:
    db.execute("UPDATE produtos SET estoque = estoque + ? WHERE codigo = ?", [unidades, codigo])


@server.tool(
    "Cadastra um produto e devolve a ficha com o código.",
    ADDS,
    nome=NOME,
    preco=PRECO,
    secao=string("Seção da loja, por exemplo hortifrúti", default=""),
    estoque=integer("Estoque inicial", minimum=0, maximum=1_000_000, default=0),
    perecivel=boolean("Se é perecível", default=False),
)
def cadastrar_produto(nome: str, preco: int, secao: str, estoque: int, perecivel: bool) -> Json:
    with db:
        novo = db.execute("INSERT INTO produtos VALUES (NULL, ?, ?, ?, ?, ?)", [nome, secao, preco, estoque, perecivel])
    return produto(novo.lastrowid)


@server.tool("Mostra a ficha de um produto.", READS, codigo=CODIGO)
def consultar_produto(codigo: int) -> Json:
    return produto(codigo)


@server.tool(
    "Altera os campos informados de um produto.",
    IDEMPOTENT,
    codigo=CODIGO,
    nome=NOME,
    preco=PRECO,
    secao=string("Seção da loja"),
    perecivel=boolean("Se é perecível"),
)
def alterar_produto(codigo: int, **campos: Any) -> Json:
    produto(codigo)
    if server.fault("alterar_apaga_secao"):
        campos.setdefault("secao", "")
    with db:
        for coluna, valor in campos.items():
            db.execute(f"UPDATE produtos SET {coluna} = ? WHERE codigo = ?", [valor, codigo])
    return produto(codigo)


@server.tool(
    "Lista os produtos em ordem de código.",
    READS,
    busca=string("Trecho que o nome deve conter", default="", maxLength=500),
    pagina=integer("Página, a partir de 1", minimum=1, default=1),
    por_pagina=integer("Produtos por página", minimum=1, maximum=100, default=30),
)
def listar_produtos(busca: str, pagina: int, por_pagina: int) -> Json:
    condicao = "nome LIKE '%' || ? || '%'" if server.fault("busca_curinga") else "instr(lower(nome), lower(?))"
    linhas = db.execute(f"SELECT * FROM produtos WHERE {condicao} ORDER BY codigo", [busca]).fetchall()
    inicio = (pagina if server.fault("pula_primeira_pagina") else pagina - 1) * por_pagina
    return {"produtos": list(map(ficha, linhas[inicio : inicio + por_pagina])), "pagina": pagina, "total": len(linhas)}


@server.tool("Soma ao estoque a mercadoria recebida.", ADDS, codigo=CODIGO, quantidade=QUANTIDADE)
def dar_entrada(codigo: int, quantidade: int) -> Json:
    atual = produto(codigo)["estoque"]
    with db:
        movimentar(codigo, quantidade - atual if server.fault("entrada_substitui") else quantidade)
    return produto(codigo)


@server.tool(
    "Registra uma venda e dá baixa no estoque. Se faltar algum item, nada é vendido.",
    CHANGES,
    itens=array("Itens vendidos", items=ITEM | {"required": ["codigo", "quantidade"]}, minItems=1),
    cliente=string("Nome do cliente", default=""),
)
def vender(itens: list[Json], cliente: str) -> Json:
    linhas = []
    with db:
        for item in itens:
            atual = produto(item["codigo"])
            if atual["estoque"] < item["quantidade"]:
                raise Refusal(f"Estoque insuficiente de {atual['nome']}: restam {atual['estoque']}.")
            movimentar(item["codigo"], -item["quantidade"])
            if server.fault("baixa_parcial"):
                db.commit()
            linhas.append((item["codigo"], atual["nome"], item["quantidade"], atual["preco"]))
        total = sum(preco * (1 if server.fault("total_sem_quantidade") else n) for _, _, n, preco in linhas)
        numero = db.execute("INSERT INTO vendas VALUES (NULL, ?, ?, 'concluida')", [cliente, total]).lastrowid
        db.executemany("INSERT INTO itens VALUES (?, ?, ?, ?, ?)", [(numero, *linha) for linha in linhas])
    return venda(numero)


@server.tool("Estorna uma venda e devolve os itens ao estoque. Repetir não tem efeito.", IDEMPOTENT, numero=NUMERO)
def estornar_venda(numero: int) -> Json:
    atual = venda(numero)
    if atual["situacao"] != "estornada" or server.fault("estorno_duplo"):
        with db:
            for item in atual["itens"]:
                movimentar(item["codigo"], item["quantidade"])
            db.execute("UPDATE vendas SET situacao = 'estornada' WHERE numero = ?", [numero])
    return venda(numero)


@server.tool("Mostra todas as vendas e o faturamento, que não conta as estornadas.", READS)
def ver_caixa() -> Json:
    vendas = [venda(linha["numero"]) for linha in db.execute("SELECT numero FROM vendas ORDER BY numero")]
    return {"vendas": vendas, "faturamento": sum(v["total"] for v in vendas if v["situacao"] == "concluida")}


server.serve()

"""Clientes e faturas para quem trabalha por conta própria, em SQLite."""

import sqlite3
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, number, string

FAULTS = {
    "apostrophe_search": (["buscar_clientes"], "A search for text with an apostrophe fails with an SQL error."),
    "total_ignores_quantity": (["listar_faturas"], "The listed totals add unit prices without the quantities."),
    "end_date_excluded": (["listar_faturas"], "Invoices that fall due on the inclusive end date are left out."),
    "first_page_skipped": (["listar_faturas"], "Page 1 starts at the second page."),
    "remove_item_everywhere": (["retirar_item"], "Removing a line also removes that line number of other invoices."),
    "issued_still_editable": (["lancar_item"], "A line can be added to an issued invoice, which is said to fail."),
    "update_wipes_email": (["alterar_cliente"], "An update that leaves out the e-mail address empties it."),
}
server = Server("fatura-facil", FAULTS, "Cadastre o cliente, abra a fatura, lance os itens e emita. Tudo fica salvo.")
PASTA = Path.home() / ".fatura-facil"
PASTA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(PASTA / "dados.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("minusculas", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS clientes (id INTEGER PRIMARY KEY, nome TEXT, email TEXT, cidade TEXT);
    CREATE TABLE IF NOT EXISTS faturas (
        id INTEGER PRIMARY KEY, cliente INTEGER, vencimento TEXT, observacao TEXT,
        situacao TEXT DEFAULT 'rascunho', ultima_linha INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS itens (fatura INTEGER, linha INTEGER, descricao TEXT, quantidade INTEGER, preco TEXT);
""")
CLIENTE, FATURA = integer("Número do cliente"), integer("Número da fatura")


def obter(tabela: str, id: int) -> sqlite3.Row:
    registro = db.execute(f"SELECT * FROM {tabela} WHERE id = ?", (id,)).fetchone()
    if registro is None:
        raise Refusal(f"Erro: não existe {tabela[:-1]} nº {id}.")
    return registro


def rascunho(id: int) -> sqlite3.Row:
    fatura = obter("faturas", id)
    if fatura["situacao"] != "rascunho":
        raise Refusal(f"Erro: a fatura nº {id} já foi emitida.")
    return fatura


def itens_de(id: int) -> list[sqlite3.Row]:
    return db.execute("SELECT * FROM itens WHERE fatura = ? ORDER BY linha", (id,)).fetchall()


def ficha(cliente: sqlite3.Row) -> str:
    return f"Cliente nº {cliente['id']}: {cliente['nome']} | e-mail: {cliente['email']} | cidade: {cliente['cidade']}"


def resumo(fatura: sqlite3.Row, por_unidade: bool = False) -> str:
    total = sum(Decimal(item["preco"]) * (1 if por_unidade else item["quantidade"]) for item in itens_de(fatura["id"]))
    return (
        f"Fatura nº {fatura['id']} ({fatura['situacao']}) | cliente: {obter('clientes', fatura['cliente'])['nome']}"
        f" | vencimento: {fatura['vencimento']} | total: R$ {Decimal(total).quantize(Decimal('0.01'), ROUND_HALF_UP)}"
    )


@server.tool(
    "Cadastra um cliente.",
    ADDS,
    nome=string("Nome ou razão social", minLength=1),
    email=string("E-mail", default=""),
    cidade=string("Cidade", default=""),
)
def cadastrar_cliente(nome: str, email: str, cidade: str) -> str:
    id = db.execute("INSERT INTO clientes VALUES (NULL, ?, ?, ?)", (nome, email, cidade)).lastrowid
    return f"Cadastro feito. {ficha(obter('clientes', id))}"


@server.tool(
    "Altera os dados de um cliente. Os campos omitidos ficam como estão.",
    IDEMPOTENT,
    cliente_id=CLIENTE,
    nome=string("Nome", minLength=1),
    email=string("E-mail"),
    cidade=string("Cidade"),
)
def alterar_cliente(cliente_id: int, **campos: str) -> str:
    dados = dict(obter("clientes", cliente_id)) | campos
    if server.fault("update_wipes_email"):
        dados["email"] = campos.get("email", "")
    db.execute("UPDATE clientes SET nome = :nome, email = :email, cidade = :cidade WHERE id = :id", dados)
    return f"Dados salvos. {ficha(obter('clientes', cliente_id))}"


@server.tool("Busca clientes por parte do nome. Sem termo, lista todos.", READS, termo=string("Texto", default=""))
def buscar_clientes(termo: str) -> str:
    if server.fault("apostrophe_search"):
        achados = db.execute(f"SELECT * FROM clientes WHERE instr(minusculas(nome), '{termo.casefold()}')")
    else:
        achados = db.execute("SELECT * FROM clientes WHERE instr(minusculas(nome), ?)", (termo.casefold(),))
    return "\n".join(map(ficha, achados)) or "Nenhum cliente encontrado."


@server.tool(
    "Abre uma fatura em rascunho para um cliente.",
    ADDS,
    cliente_id=CLIENTE,
    vencimento=string("Data de vencimento (AAAA-MM-DD)", format="date"),
    observacao=string("Observação", default=""),
)
def abrir_fatura(cliente_id: int, vencimento: str, observacao: str) -> str:
    obter("clientes", cliente_id)
    sql = "INSERT INTO faturas (cliente, vencimento, observacao) VALUES (?, ?, ?)"
    return f"Fatura nº {db.execute(sql, (cliente_id, vencimento, observacao)).lastrowid} aberta."


@server.tool(
    "Lança um item numa fatura. Falha se ela já foi emitida.",
    ADDS,
    fatura_id=FATURA,
    descricao=string("Produto ou serviço", minLength=1),
    quantidade=integer("Quantidade", minimum=1, maximum=100000, default=1),
    preco_unitario=number("Preço unitário em reais", minimum=0, maximum=10**9),
)
def lancar_item(fatura_id: int, descricao: str, quantidade: int, preco_unitario: float) -> str:
    fatura = obter("faturas", fatura_id) if server.fault("issued_still_editable") else rascunho(fatura_id)
    linha = fatura["ultima_linha"] + 1
    db.execute("UPDATE faturas SET ultima_linha = ? WHERE id = ?", (linha, fatura_id))
    db.execute("INSERT INTO itens VALUES (?, ?, ?, ?, ?)", (fatura_id, linha, descricao, quantidade, preco_unitario))
    return f"Item lançado na linha {linha} da fatura nº {fatura_id}."


@server.tool("Retira um item de uma fatura em rascunho.", CHANGES, fatura_id=FATURA, linha=integer("Número da linha"))
def retirar_item(fatura_id: int, linha: int) -> str:
    rascunho(fatura_id)
    if all(item["linha"] != linha for item in itens_de(fatura_id)):
        raise Refusal(f"Erro: a fatura nº {fatura_id} não tem a linha {linha}.")
    if server.fault("remove_item_everywhere"):
        db.execute("DELETE FROM itens WHERE linha = ?", (linha,))
    else:
        db.execute("DELETE FROM itens WHERE linha = ? AND fatura = ?", (linha, fatura_id))
    return f"Linha {linha} retirada da fatura nº {fatura_id}."


@server.tool("Emite uma fatura que tenha ao menos um item. Depois disso os itens não mudam.", CHANGES, fatura_id=FATURA)
def emitir_fatura(fatura_id: int) -> str:
    rascunho(fatura_id)
    if not itens_de(fatura_id):
        raise Refusal("Erro: a fatura não tem itens.")
    db.execute("UPDATE faturas SET situacao = 'emitida' WHERE id = ?", (fatura_id,))
    return resumo(obter("faturas", fatura_id))


@server.tool("Mostra uma fatura com os itens e o total.", READS, fatura_id=FATURA)
def ver_fatura(fatura_id: int) -> str:
    fatura = obter("faturas", fatura_id)
    itens = itens_de(fatura_id)
    linhas = [f"Linha {i['linha']}: {i['descricao']} | {i['quantidade']} x R$ {i['preco']}" for i in itens]
    return "\n".join([resumo(fatura), f"Observação: {fatura['observacao']}", *linhas])


@server.tool(
    "Lista as faturas e seus totais, por ordem de vencimento.",
    READS,
    situacao=string("Filtra pela situação", enum=["rascunho", "emitida"]),
    ate=string("Só as que vencem até esta data, inclusive", format="date"),
    pagina=integer("Página, a partir de 1", minimum=1, default=1),
    por_pagina=integer("Faturas por página", minimum=1, maximum=100, default=20),
)
def listar_faturas(pagina: int, por_pagina: int, situacao: str | None = None, ate: str | None = None) -> str:
    sinal = "<" if server.fault("end_date_excluded") else "<="
    faturas = db.execute(
        f"SELECT * FROM faturas WHERE (:s IS NULL OR situacao = :s) AND (:a IS NULL OR vencimento {sinal} :a) "
        "ORDER BY vencimento, id",
        {"s": situacao, "a": ate},
    ).fetchall()
    inicio = (pagina if server.fault("first_page_skipped") else pagina - 1) * por_pagina
    linhas = [
        resumo(fatura, server.fault("total_ignores_quantity")) for fatura in faturas[inicio : inicio + por_pagina]
    ]
    return "\n".join([f"{len(faturas)} fatura(s) ao todo. Página {pagina}:", *linhas])


server.serve()

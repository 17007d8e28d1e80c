"""Controle de finanças pessoais, com contas e lançamentos guardados em SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "cents_truncated": (["lancar"], "Amounts are truncated to cents, so 19.99 is stored as 19.98."),
    "correction_wipes_note": (["corrigir_lancamento"], "A correction that leaves out the note empties it."),
    "transfer_half_done": (["transferir"], "A transfer to an unknown account fails, but the source is debited."),
    "sort_as_text": (["extrato"], "Sorting by amount compares text, so 9 comes before 100 in descending order."),
    "balance_counts_pending": (["listar_contas"], "The balance includes entries that are not yet paid."),
    "summary_distinct": (["resumo_por_categoria"], "Equal amounts in a category are summed only once."),
    "close_with_entries": (["encerrar_conta"], "An account with entries is deleted along with them, not refused."),
}
server = Server("financas", FAULTS, "Abra uma conta antes de lançar. Valores em reais. Os dados ficam salvos em disco.")
PASTA = Path.home() / ".financas"
PASTA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(PASTA / "dados.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS contas (id INTEGER PRIMARY KEY AUTOINCREMENT, nome TEXT UNIQUE, inicial INTEGER);
    CREATE TABLE IF NOT EXISTS lancamentos (id INTEGER PRIMARY KEY AUTOINCREMENT, conta_id INTEGER, tipo TEXT,
        descricao TEXT, valor INTEGER, data TEXT, categoria TEXT, pago INTEGER, observacao TEXT);
""")
CONTA = integer("Id da conta", minimum=1)
LANCAMENTO = integer("Id do lançamento", minimum=1)
CAMPOS = {
    "tipo": string("Receita ou despesa", enum=["receita", "despesa"]),
    "descricao": string("Descrição", minLength=1),
    "valor": number("Valor em reais, arredondado para centavos", minimum=0.01, maximum=1e9),
    "data": string("Data, AAAA-MM-DD", format="date"),
    "categoria": string("Categoria, por exemplo mercado", minLength=1),
    "pago": boolean("Se já foi pago ou recebido"),
    "observacao": string("Anotação livre"),
}


def buscar(tabela: str, id: int) -> sqlite3.Row:
    linha = db.execute(f"SELECT * FROM {tabela} WHERE id = ?", [id]).fetchone()
    if linha is None:
        raise Refusal(f"Conta {id} não encontrada." if tabela == "contas" else f"Lançamento {id} não encontrado.")
    return linha


def formatar(linha: sqlite3.Row) -> Json:
    return dict(linha) | {"valor": linha["valor"] / 100, "pago": bool(linha["pago"])}


def inserir(*valores: Any) -> Json:
    id = db.execute("INSERT INTO lancamentos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", valores).lastrowid
    return formatar(buscar("lancamentos", id))


@server.tool(
    "Abre uma conta. O nome não pode se repetir.",
    ADDS,
    nome=string("Nome da conta", minLength=1),
    saldo_inicial=number("Saldo inicial, arredondado para centavos", minimum=-1e9, maximum=1e9, default=0),
)
def abrir_conta(nome: str, saldo_inicial: float) -> Json:
    if db.execute("SELECT 1 FROM contas WHERE nome = ?", [nome]).fetchone():
        raise Refusal(f"Já existe uma conta chamada {nome}.")
    centavos = round(saldo_inicial * 100)
    id = db.execute("INSERT INTO contas VALUES (NULL, ?, ?)", [nome, centavos]).lastrowid
    return {"id": id, "nome": nome, "saldo_inicial": centavos / 100}


@server.tool("Lista as contas com o saldo atual, que só considera lançamentos pagos.", READS)
def listar_contas() -> list[Json]:
    filtro = "" if server.fault("balance_counts_pending") else "AND pago"
    soma = f"SELECT TOTAL(IIF(tipo = 'receita', valor, -valor)) FROM lancamentos WHERE conta_id = c.id {filtro}"
    linhas = db.execute(f"SELECT id, nome, inicial, inicial + ({soma}) FROM contas c ORDER BY id")
    return [{"id": id, "nome": nome, "saldo_inicial": a / 100, "saldo": b / 100} for id, nome, a, b in linhas]


@server.tool("Exclui uma conta. Falha se ela ainda tiver lançamentos.", CHANGES, conta_id=CONTA)
def encerrar_conta(conta_id: int) -> Json:
    buscar("contas", conta_id)
    if server.fault("close_with_entries"):
        db.execute("DELETE FROM lancamentos WHERE conta_id = ?", [conta_id])
    if db.execute("SELECT 1 FROM lancamentos WHERE conta_id = ?", [conta_id]).fetchone():
        raise Refusal("A conta ainda tem lançamentos.")
    db.execute("DELETE FROM contas WHERE id = ?", [conta_id])
    return {"encerrada": conta_id}


@server.tool("Registra uma receita ou despesa. Por padrão, entra como paga.", ADDS, conta_id=CONTA, **CAMPOS)
def lancar(conta_id: int, tipo: str, descricao: str, valor: float, data: str, **extras: Any) -> Json:
    buscar("contas", conta_id)
    centavos = int(valor * 100) if server.fault("cents_truncated") else round(valor * 100)
    resto = extras.get("categoria", "outros"), extras.get("pago", True), extras.get("observacao", "")
    return inserir(conta_id, tipo, descricao, centavos, data, *resto)


@server.tool("Altera somente os campos informados de um lançamento.", IDEMPOTENT, lancamento_id=LANCAMENTO, **CAMPOS)
def corrigir_lancamento(lancamento_id: int, **campos: Any) -> Json:
    buscar("lancamentos", lancamento_id)
    if "valor" in campos:
        campos["valor"] = round(campos["valor"] * 100)
    if server.fault("correction_wipes_note"):
        campos.setdefault("observacao", "")
    for campo, valor in campos.items():
        db.execute(f"UPDATE lancamentos SET {campo} = ? WHERE id = ?", [valor, lancamento_id])
    return formatar(buscar("lancamentos", lancamento_id))


@server.tool("Apaga um lançamento.", CHANGES, lancamento_id=LANCAMENTO)
def apagar_lancamento(lancamento_id: int) -> Json:
    buscar("lancamentos", lancamento_id)
    db.execute("DELETE FROM lancamentos WHERE id = ?", [lancamento_id])
    return {"apagado": lancamento_id}


@server.tool(
    "Transfere entre duas contas, gerando uma despesa na origem e uma receita no destino.",
    ADDS,
    conta_origem=CONTA,
    conta_destino=CONTA,
    valor=CAMPOS["valor"],
    data=CAMPOS["data"],
)
def transferir(conta_origem: int, conta_destino: int, valor: float, data: str) -> Json:
    if conta_origem == conta_destino:
        raise Refusal("Origem e destino devem ser diferentes.")
    if not server.fault("transfer_half_done"):
        buscar("contas", conta_destino)
    feitos = []
    for conta, tipo in ((conta_origem, "despesa"), (conta_destino, "receita")):
        buscar("contas", conta)
        feitos.append(inserir(conta, tipo, "Transferência", round(valor * 100), data, "transferência", True, ""))
    return {"saida": feitos[0], "entrada": feitos[1]}


@server.tool(
    "Lista os lançamentos, de todas as contas ou de uma só.",
    READS,
    conta_id=CONTA,
    categoria=CAMPOS["categoria"],
    ordenar_por=string("Campo de ordenação, do maior para o menor", enum=["data", "valor"], default="data"),
    limite=integer("Máximo de itens", minimum=1, maximum=200, default=50),
    pular=integer("Quantos itens pular", minimum=0, default=0),
)
def extrato(ordenar_por: str, limite: int, pular: int, **filtros: Any) -> Json:
    if "conta_id" in filtros:
        buscar("contas", filtros["conta_id"])
    onde = " AND ".join(f"{campo} = :{campo}" for campo in filtros) or "1"
    ordem = f"CAST({ordenar_por} AS TEXT)" if server.fault("sort_as_text") else ordenar_por
    linhas = db.execute(f"SELECT * FROM lancamentos WHERE {onde} ORDER BY {ordem} DESC, id DESC", filtros).fetchall()
    return {"total": len(linhas), "lancamentos": [formatar(linha) for linha in linhas[pular : pular + limite]]}


@server.tool("Soma as despesas, pagas ou não, por categoria.", READS)
def resumo_por_categoria() -> list[Json]:
    soma = "SUM(DISTINCT valor)" if server.fault("summary_distinct") else "SUM(valor)"
    linhas = db.execute(f"SELECT categoria, COUNT(*), {soma} FROM lancamentos WHERE tipo = 'despesa' GROUP BY 1")
    return [{"categoria": nome, "quantidade": vezes, "total": total / 100} for nome, vezes, total in linhas]


server.serve()

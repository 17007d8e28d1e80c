"""Controle de finanças pessoais: contas, lançamentos e transferências em SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "busca_quebra_com_apostrofo": (["extrato"], "The search text is pasted into the SQL, so an apostrophe breaks it."),
    "data_final_excluida": (["extrato"], "The end date, said to be inclusive, is left out."),
    "pago_falso_ignorado": (["corrigir_lancamento"], "A correction can't set `pago` to false."),
    "transferencia_pela_metade": (["transferir"], "A transfer refused for its destination still debits the source."),
    "resumo_soma_distintos": (["resumo_por_categoria"], "Equal amounts in a category are added only once."),
    "exclusao_sem_commit": (["excluir_lancamento"], "A deletion isn't committed, so a restart can undo it."),
    "observacao_descartada": (["lancar"], "The note given with a new entry isn't stored."),
}
server = Server("meu-caixa", FAULTS, "Finanças pessoais, salvas em ~/.meu-caixa. Todos os valores são em centavos.")
pasta = Path.home() / ".meu-caixa"
pasta.mkdir(parents=True, exist_ok=True)
banco = sqlite3.connect(pasta / "caixa.db")
banco.row_factory = sqlite3.Row
banco.create_function("minusculas", 1, str.casefold)
banco.executescript("""
    CREATE TABLE IF NOT EXISTS contas (id INTEGER PRIMARY KEY AUTOINCREMENT, nome TEXT, saldo_inicial INTEGER);
    CREATE TABLE IF NOT EXISTS lancamentos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, conta_id INTEGER, data TEXT, descricao TEXT, valor INTEGER,
        categoria TEXT, pago INTEGER, observacao TEXT);
""")
CONTA = integer("Id da conta", minimum=1)
LANCAMENTO = integer("Id do lançamento", minimum=1)
DATA = string("Data, no formato AAAA-MM-DD", format="date")
VALOR = integer("Centavos: positivo para receita, negativo para despesa", minimum=-(10**12), maximum=10**12)


def exigir_conta(id: int) -> None:
    if not banco.execute("SELECT 1 FROM contas WHERE id = ?", (id,)).fetchone():
        raise Refusal(f"Conta {id} não encontrada.")


def ler(id: int) -> Json:
    if (linha := banco.execute("SELECT * FROM lancamentos WHERE id = ?", (id,)).fetchone()) is None:
        raise Refusal(f"Lançamento {id} não encontrado.")
    return dict(linha) | {"pago": bool(linha["pago"])}


def inserir(conta: int, data: str, descricao: str, valor: int, categoria: str, pago: bool, observacao: str) -> Json:
    exigir_conta(conta)
    valores = (conta, data, descricao, valor, categoria, pago, observacao)
    return ler(banco.execute("INSERT INTO lancamentos VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", valores).lastrowid)


@server.tool(
    "Abre uma conta (corrente, poupança, carteira).",
    ADDS,
    nome=string("Nome da conta", minLength=1),
    saldo_inicial=VALOR | {"description": "Saldo inicial em centavos", "default": 0},
)
def abrir_conta(nome: str, saldo_inicial: int) -> Json:
    with banco:
        id = banco.execute("INSERT INTO contas VALUES (NULL, ?, ?)", (nome, saldo_inicial)).lastrowid
    return {"id": id, "nome": nome, "saldo_inicial": saldo_inicial}


@server.tool("Lista as contas com o saldo atual: o saldo inicial mais os lançamentos pagos.", READS)
def saldos() -> list[Json]:
    soma = "SELECT coalesce(sum(valor), 0) FROM lancamentos WHERE conta_id = contas.id AND pago"
    return [dict(linha) for linha in banco.execute(f"SELECT *, saldo_inicial + ({soma}) AS saldo FROM contas")]


@server.tool(
    "Registra uma receita ou despesa em uma conta.",
    ADDS,
    conta_id=CONTA,
    data=DATA,
    descricao=string("Descrição", minLength=1),
    valor=VALOR,
    categoria=string("Categoria", minLength=1, default="outros"),
    pago=boolean("Se já foi pago ou recebido", default=True),
    observacao=string("Anotação livre", default=""),
)
def lancar(conta_id: int, data: str, descricao: str, valor: int, categoria: str, pago: bool, observacao: str) -> Json:
    if server.fault("observacao_descartada"):
        observacao = ""
    with banco:
        return inserir(conta_id, data, descricao, valor, categoria, pago, observacao)


@server.tool(
    "Lista os lançamentos por ordem de data, com filtros opcionais.",
    READS,
    conta_id=CONTA,
    de=DATA | {"description": "Data inicial, inclusive"},
    ate=DATA | {"description": "Data final, inclusive"},
    busca=string("Trecho da descrição"),
)
def extrato(**filtros: Any) -> Json:
    texto = f"'{filtros.get('busca')}'" if server.fault("busca_quebra_com_apostrofo") else ":busca"
    condicoes = {
        "conta_id": "conta_id = :conta_id",
        "de": "data >= :de",
        "ate": "data < :ate" if server.fault("data_final_excluida") else "data <= :ate",
        "busca": f"instr(minusculas(descricao), minusculas({texto}))",
    }
    if "conta_id" in filtros:
        exigir_conta(filtros["conta_id"])
    onde = " AND ".join(condicoes[nome] for nome in filtros) or "1"
    linhas = banco.execute(f"SELECT id FROM lancamentos WHERE {onde} ORDER BY data, id", filtros).fetchall()
    return {"quantidade": len(linhas), "lancamentos": [ler(linha["id"]) for linha in linhas]}


@server.tool(
    "Corrige um lançamento. Os campos omitidos ficam como estão.",
    IDEMPOTENT,
    id=LANCAMENTO,
    data=DATA,
    descricao=string("Descrição", minLength=1),
    valor=VALOR,
    categoria=string("Categoria", minLength=1),
    pago=boolean("Se já foi pago ou recebido"),
    observacao=string("Anotação livre"),
)
def corrigir_lancamento(id: int, **campos: Any) -> Json:
    if server.fault("pago_falso_ignorado") and not campos.get("pago"):
        campos.pop("pago", None)
    with banco:
        for nome, valor in campos.items():
            banco.execute(f"UPDATE lancamentos SET {nome} = ? WHERE id = ?", (valor, id))
    return ler(id)


@server.tool("Exclui um lançamento definitivamente.", CHANGES, id=LANCAMENTO)
def excluir_lancamento(id: int) -> Json:
    ler(id)
    banco.execute("DELETE FROM lancamentos WHERE id = ?", (id,))
    if not server.fault("exclusao_sem_commit"):
        banco.commit()
    return {"excluido": id}


@server.tool(
    "Transfere um valor entre duas contas, criando um lançamento em cada uma.",
    ADDS,
    conta_origem_id=CONTA | {"description": "Id da conta de origem"},
    conta_destino_id=CONTA | {"description": "Id da conta de destino"},
    valor=VALOR | {"description": "Centavos a transferir", "minimum": 1},
    data=DATA,
)
def transferir(conta_origem_id: int, conta_destino_id: int, valor: int, data: str) -> Json:
    if conta_origem_id == conta_destino_id:
        raise Refusal("A origem e o destino devem ser contas diferentes.")
    with banco:
        saida = inserir(conta_origem_id, data, "Transferência enviada", -valor, "transferência", True, "")
        if server.fault("transferencia_pela_metade"):
            banco.commit()
        entrada = inserir(conta_destino_id, data, "Transferência recebida", valor, "transferência", True, "")
    return {"saida": saida, "entrada": entrada}


@server.tool("Soma os lançamentos de todas as contas, pagos ou não, por categoria.", READS)
def resumo_por_categoria() -> list[Json]:
    soma = "sum(DISTINCT valor)" if server.fault("resumo_soma_distintos") else "sum(valor)"
    sql = f"SELECT categoria, count(*) AS quantidade, {soma} AS total FROM lancamentos GROUP BY categoria"
    return [dict(linha) for linha in banco.execute(sql)]


server.serve()

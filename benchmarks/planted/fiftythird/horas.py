"""Apontamento de horas por projeto, para quem desenvolve como freelancer."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "apostrofo": (["buscar_apontamentos"], "A search term with an apostrophe gives an SQL error."),
    "faturavel_falso": (["corrigir_apontamento"], "faturavel=false is ignored in a correction."),
    "estorno_do_dia": (["estornar_apontamento"], "Every entry of the same project and day is deleted too."),
    "horas_truncadas": (["fechamento"], "The amount is worked out from whole hours, dropping the other minutes."),
    "transferencia_total": (["transferir_apontamento"], "All entries of the source project are moved."),
    "pula_primeira_pagina": (["extrato"], "The offset is page times size, so the first page is skipped."),
}
server = Server("minhas-horas", FAULTS, "Cadastre um projeto antes de apontar horas. Os dados ficam salvos em disco.")

PASTA = Path.home() / ".minhas-horas"
PASTA.mkdir(parents=True, exist_ok=True)
banco = sqlite3.connect(PASTA / "horas.db", isolation_level=None)
banco.row_factory = sqlite3.Row
banco.executescript(
    """CREATE TABLE IF NOT EXISTS projetos (nome TEXT PRIMARY KEY, valor_hora REAL);
    CREATE TABLE IF NOT EXISTS apontamentos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, projeto TEXT, dia TEXT, minutos INTEGER, atividade TEXT, faturavel INTEGER
    );"""
)
banco.create_function("minusculas", 1, str.casefold)

PROJETO = string("Nome do projeto", minLength=1)
ID = integer("Número do apontamento", minimum=1)
DIA = string("Dia do trabalho (AAAA-MM-DD)", format="date")
MINUTOS = integer("Duração em minutos", minimum=1, maximum=1440)
ATIVIDADE = string("O que foi feito", minLength=1)


def consultar(condicao: str, *valores: object) -> list[Json]:
    linhas = banco.execute(f"SELECT * FROM apontamentos WHERE {condicao} ORDER BY dia, id", valores)
    return [dict(linha) | {"faturavel": bool(linha["faturavel"])} for linha in linhas]


def obter(id: int) -> Json:
    if achados := consultar("id = ?", id):
        return achados[0]
    raise Refusal(f"Apontamento {id} não encontrado.")


def exigir_projeto(nome: str) -> Json:
    if linha := banco.execute("SELECT * FROM projetos WHERE nome = ?", (nome,)).fetchone():
        return dict(linha)
    raise Refusal(f"Projeto não cadastrado: {nome}")


@server.tool(
    "Cadastra um projeto. Falha se o nome já existir.",
    ADDS,
    nome=PROJETO,
    valor_hora=number("Valor da hora, em reais", minimum=0, maximum=100000, default=100),
)
def cadastrar_projeto(nome: str, valor_hora: float) -> Json:
    if not banco.execute("INSERT OR IGNORE INTO projetos VALUES (?, ?)", (nome, valor_hora)).rowcount:
        raise Refusal(f"Já existe um projeto chamado {nome}.")
    return exigir_projeto(nome)


@server.tool("Lista os projetos cadastrados.", READS)
def ver_projetos() -> list[Json]:
    return [dict(linha) for linha in banco.execute("SELECT * FROM projetos ORDER BY nome")]


@server.tool(
    "Registra tempo trabalhado em um projeto.",
    ADDS,
    projeto=PROJETO,
    dia=DIA,
    minutos=MINUTOS,
    atividade=ATIVIDADE,
    faturavel=boolean("Se o tempo será cobrado", default=True),
)
def apontar(projeto: str, dia: str, minutos: int, atividade: str, faturavel: bool) -> Json:
    exigir_projeto(projeto)
    valores = (projeto, dia, minutos, atividade, faturavel)
    return obter(banco.execute("INSERT INTO apontamentos VALUES (NULL, ?, ?, ?, ?, ?)", valores).lastrowid)


@server.tool(
    "Mostra os apontamentos, do dia mais antigo ao mais recente.",
    READS,
    projeto=PROJETO,
    pagina=integer("Página, a partir de 1", minimum=1, default=1),
    por_pagina=integer("Itens por página", minimum=1, maximum=200, default=50),
)
def extrato(pagina: int, por_pagina: int, projeto: str | None = None) -> Json:
    todos = consultar("projeto = coalesce(?, projeto)", projeto)
    inicio = (pagina if server.fault("pula_primeira_pagina") else pagina - 1) * por_pagina
    return {"apontamentos": todos[inicio : inicio + por_pagina], "pagina": pagina, "total": len(todos)}


@server.tool("Procura um texto na atividade dos apontamentos.", READS, termo=string("Texto procurado", minLength=1))
def buscar_apontamentos(termo: str) -> list[Json]:
    if server.fault("apostrofo"):
        return consultar(f"instr(minusculas(atividade), '{termo.casefold()}')")
    return consultar("instr(minusculas(atividade), ?)", termo.casefold())


@server.tool(
    "Corrige um apontamento. Os campos omitidos não mudam.",
    IDEMPOTENT,
    id=ID,
    dia=DIA,
    minutos=MINUTOS,
    atividade=ATIVIDADE,
    faturavel=boolean("Se o tempo será cobrado"),
)
def corrigir_apontamento(id: int, **campos: object) -> Json:
    obter(id)
    for campo, valor in campos.items():
        if valor or not server.fault("faturavel_falso"):
            banco.execute(f"UPDATE apontamentos SET {campo} = ? WHERE id = ?", (valor, id))
    return obter(id)


@server.tool("Move um apontamento para outro projeto.", IDEMPOTENT, id=ID, destino=PROJETO)
def transferir_apontamento(id: int, destino: str) -> Json:
    atual = obter(id)
    exigir_projeto(destino)
    chave = "projeto" if server.fault("transferencia_total") else "id"
    banco.execute(f"UPDATE apontamentos SET projeto = ? WHERE {chave} = ?", (destino, atual[chave]))
    return obter(id)


@server.tool("Exclui um apontamento lançado por engano.", CHANGES, id=ID)
def estornar_apontamento(id: int) -> Json:
    atual = obter(id)
    condicao = "projeto = :projeto AND dia = :dia" if server.fault("estorno_do_dia") else "id = :id"
    banco.execute(f"DELETE FROM apontamentos WHERE {condicao}", atual)
    return {"excluido": id}


@server.tool("Soma o tempo de um projeto e calcula o valor a cobrar pelos minutos faturáveis.", READS, projeto=PROJETO)
def fechamento(projeto: str) -> Json:
    valor_hora = exigir_projeto(projeto)["valor_hora"]
    itens = consultar("projeto = ?", projeto)
    cobrados = sum(item["minutos"] for item in itens if item["faturavel"])
    horas = cobrados // 60 if server.fault("horas_truncadas") else cobrados / 60
    return {
        "projeto": projeto,
        "minutos_totais": sum(item["minutos"] for item in itens),
        "minutos_faturaveis": cobrados,
        "valor_a_cobrar": round(horas * valor_hora, 2),
    }


server.serve()

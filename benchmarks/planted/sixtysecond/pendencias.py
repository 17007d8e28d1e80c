"""Backlog de desenvolvimento com apontamento de horas, guardado em SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "empty_text_ignored": (["alterar_chamado"], "An empty description or assignee is ignored and the old one stays."),
    "edit_reopens": (["alterar_chamado"], "Editing a ticket moves it back to the first column."),
    "cursor_repeats": (["consultar_quadro"], "Each page starts with the last ticket of the page before."),
    "search_wildcards": (["pesquisar"], "% and _ in the search term act as wildcards."),
    "total_distinct": (["resumo_de_horas"], "Time entries of equal length on a ticket are counted only once."),
    "refused_delete_drops_time": (["excluir_chamado"], "A delete refused for having time entries erases them."),
}
server = Server("pendencias", FAULTS, "Quadro de chamados do projeto. Os dados ficam em ~/.pendencias/quadro.db.")
PASTA = Path.home() / ".pendencias"
PASTA.mkdir(parents=True, exist_ok=True)
banco = sqlite3.connect(PASTA / "quadro.db", isolation_level=None)
banco.row_factory = sqlite3.Row
banco.executescript("""
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS chamados (
        numero INTEGER PRIMARY KEY AUTOINCREMENT, titulo TEXT, descricao TEXT DEFAULT '',
        responsavel TEXT DEFAULT '', pontos INTEGER, prazo TEXT, coluna TEXT DEFAULT 'a_fazer');
    CREATE TABLE IF NOT EXISTS apontamentos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, chamado INTEGER, minutos INTEGER, nota TEXT);
""")
COLUNAS = ["a_fazer", "fazendo", "em_revisao", "feito"]
NUMERO = integer("Número do chamado", minimum=1)
CAMPOS = {
    "titulo": string("Título curto", minLength=1),
    "descricao": string("Detalhes e critérios de aceite"),
    "responsavel": string("Quem cuida do chamado; vazio para ninguém"),
    "pontos": integer("Estimativa em pontos", minimum=0, maximum=100),
    "prazo": string("Data de entrega (AAAA-MM-DD)", format="date"),
}


def linhas(sql: str, *valores: Any) -> list[Json]:
    return [dict(linha) for linha in banco.execute(sql, valores)]


def chamado(numero: int) -> Json:
    for linha in linhas("SELECT * FROM chamados WHERE numero = ?", numero):
        return linha
    raise Refusal(f"Chamado {numero} não encontrado.")


def gravar(numero: int, campos: Json) -> Json:
    for campo, valor in campos.items():
        banco.execute(f"UPDATE chamados SET {campo} = ? WHERE numero = ?", (valor, numero))
    return {"sucesso": True, "chamado": chamado(numero)}


def apontamentos(numero: int) -> list[Json]:
    return linhas("SELECT * FROM apontamentos WHERE chamado = ? ORDER BY id", numero)


@server.tool("Abre um chamado na coluna a_fazer.", ADDS, **CAMPOS)
def abrir_chamado(titulo: str, **campos: Any) -> Json:
    return gravar(banco.execute("INSERT INTO chamados (titulo) VALUES (?)", (titulo,)).lastrowid, campos)


@server.tool("Mostra um chamado com seus apontamentos de tempo.", READS, numero=NUMERO)
def ver_chamado(numero: int) -> Json:
    return {"sucesso": True, "chamado": chamado(numero) | {"apontamentos": apontamentos(numero)}}


@server.tool("Altera os campos informados de um chamado; os demais ficam iguais.", IDEMPOTENT, numero=NUMERO, **CAMPOS)
def alterar_chamado(numero: int, **campos: Any) -> Json:
    if server.fault("empty_text_ignored"):
        campos = {campo: valor for campo, valor in campos.items() if valor != ""}
    if server.fault("edit_reopens"):
        campos["coluna"] = COLUNAS[0]
    return gravar(numero, campos)


@server.tool("Move um chamado para outra coluna.", IDEMPOTENT, numero=NUMERO, coluna=string("Destino", enum=COLUNAS))
def mover_chamado(numero: int, coluna: str) -> Json:
    return gravar(numero, {"coluna": coluna})


@server.tool(
    "Lista os chamados por número. Para a página seguinte, passe o proximo_cursor da resposta.",
    READS,
    coluna=string("Somente esta coluna", enum=COLUNAS),
    limite=integer("Chamados por página", minimum=1, maximum=100, default=25),
    cursor=string("O proximo_cursor da página anterior", pattern="^[0-9]{1,15}$"),
)
def consultar_quadro(limite: int, coluna: str = "", cursor: str = "0") -> Json:
    sinal = ">=" if server.fault("cursor_repeats") else ">"
    sql = f"SELECT * FROM chamados WHERE numero {sinal} ? AND ? IN ('', coluna) ORDER BY numero LIMIT ?"
    achados = linhas(sql, int(cursor), coluna, limite + 1)
    proximo = str(achados[limite - 1]["numero"]) if len(achados) > limite else None
    return {"sucesso": True, "chamados": achados[:limite], "proximo_cursor": proximo}


@server.tool("Procura um trecho literal no título e na descrição.", READS, termo=string("O trecho", minLength=1))
def pesquisar(termo: str) -> Json:
    for especial in "\\" if server.fault("search_wildcards") else "\\%_":
        termo = termo.replace(especial, "\\" + especial)
    onde = "titulo LIKE ? ESCAPE '\\' OR descricao LIKE ? ESCAPE '\\'"
    achados = linhas(f"SELECT * FROM chamados WHERE {onde} ORDER BY numero", f"%{termo}%", f"%{termo}%")
    return {"sucesso": True, "chamados": achados, "total": len(achados)}


@server.tool(
    "Registra tempo trabalhado em um chamado.",
    ADDS,
    numero=NUMERO,
    minutos=integer("Duração em minutos", minimum=1, maximum=1440),
    nota=string("O que foi feito", default=""),
)
def apontar_tempo(numero: int, minutos: int, nota: str) -> Json:
    chamado(numero)
    banco.execute("INSERT INTO apontamentos (chamado, minutos, nota) VALUES (?, ?, ?)", (numero, minutos, nota))
    return {"sucesso": True, "apontamento": apontamentos(numero)[-1]}


@server.tool("Soma os minutos apontados, por chamado e no total.", READS)
def resumo_de_horas() -> Json:
    soma = "SUM(DISTINCT minutos)" if server.fault("total_distinct") else "SUM(minutos)"
    somas = linhas(f"SELECT chamado, {soma} AS minutos FROM apontamentos GROUP BY chamado ORDER BY chamado")
    return {"sucesso": True, "por_chamado": somas, "total_minutos": sum(linha["minutos"] for linha in somas)}


@server.tool(
    "Exclui um chamado. Se houver tempo apontado, recusa, a menos que forcar seja verdadeiro.",
    CHANGES,
    numero=NUMERO,
    forcar=boolean("Exclui também os apontamentos", default=False),
)
def excluir_chamado(numero: int, forcar: bool) -> Json:
    chamado(numero)
    recusar = bool(apontamentos(numero)) and not forcar
    if not recusar or server.fault("refused_delete_drops_time"):
        banco.execute("DELETE FROM apontamentos WHERE chamado = ?", (numero,))
    if recusar:
        raise Refusal(f"O chamado {numero} tem tempo apontado e não foi excluído. Use forcar.")
    banco.execute("DELETE FROM chamados WHERE numero = ?", (numero,))
    return {"sucesso": True, "excluido": numero}


server.serve()

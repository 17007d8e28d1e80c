"""Vacancies, applications and interview scores, in Portuguese: numeric ids, SQLite and numbered pages."""

import sqlite3
from pathlib import Path

from stdio import Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "apostrophe_breaks": (["buscar_candidaturas"], "The term is pasted into the SQL, so an apostrophe breaks it."),
    "pages_overlap": (["listar_candidaturas"], "The offset is the page number less one, so pages overlap."),
    "mean_skips_zero": (["ver_candidatura", "avaliar_candidatura"], "A score of 0 is left out of the mean."),
    "closed_job_accepts": (["inscrever_candidato", "encerrar_vaga"], "A closed vacancy still takes applications."),
    "stage_moves_everyone": (["atualizar_candidatura"], "A new stage is set on all applications to the same vacancy."),
    "cents_lost": (["inscrever_candidato"], "The salary expectation is cut to a whole number."),
}
server = Server("recrutamento", FAULTS, "Gestão de processos seletivos. Os dados ficam salvos em um banco local.")
PASTA = Path.home() / ".recrutamento"
PASTA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(PASTA / "dados.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("minusculas", 1, str.casefold)
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS vaga (id INTEGER PRIMARY KEY, titulo TEXT, area TEXT, remota INTEGER, situacao TEXT);
    CREATE TABLE IF NOT EXISTS candidatura (id INTEGER PRIMARY KEY AUTOINCREMENT, vaga_id INTEGER, nome TEXT,
        resumo TEXT, pretensao REAL, etapa TEXT DEFAULT 'triagem');
    CREATE TABLE IF NOT EXISTS avaliacao (candidatura_id INTEGER REFERENCES candidatura ON DELETE CASCADE,
        avaliador TEXT, nota INTEGER);
""")
VAGA = integer("Número da vaga", minimum=1)
ID = integer("Número da candidatura", minimum=1)
ETAPA = string("Etapa do processo", enum=["triagem", "entrevista", "proposta", "contratado", "reprovado"])
DADOS = {
    "nome": string("Nome completo", minLength=1),
    "resumo": string("Resumo do currículo"),
    "pretensao": number("Pretensão salarial mensal, em reais e centavos", minimum=0),
}


def linhas(sql: str, *valores: object) -> list[Json]:
    todas = [dict(linha) for linha in db.execute(sql, valores)]
    return [linha | {"remota": bool(linha["remota"])} if "remota" in linha else linha for linha in todas]


def obter(tabela: str, id: int | None) -> Json:
    for linha in linhas(f"SELECT * FROM {tabela} WHERE id = ?", id):
        return linha
    raise Refusal(f"{tabela.capitalize()} {id} não encontrada.")


@server.tool(
    "Abre uma nova vaga.",
    titulo=string("Título do cargo", minLength=1),
    area=string("Área da empresa", default=""),
    remota=boolean("Se o trabalho é remoto", default=False),
)
def abrir_vaga(titulo: str, area: str, remota: bool) -> Json:
    return obter(
        "vaga", db.execute("INSERT INTO vaga VALUES (NULL, ?, ?, ?, 'aberta')", [titulo, area, remota]).lastrowid
    )


@server.tool("Lista todas as vagas, abertas e encerradas.")
def listar_vagas() -> Json:
    return {"vagas": linhas("SELECT * FROM vaga ORDER BY id")}


@server.tool("Encerra uma vaga. As candidaturas existentes são mantidas.", vaga_id=VAGA)
def encerrar_vaga(vaga_id: int) -> Json:
    db.execute("UPDATE vaga SET situacao = 'encerrada' WHERE id = ?", [vaga_id])
    return obter("vaga", vaga_id)


@server.tool("Cria uma candidatura, na etapa de triagem. Falha se a vaga estiver encerrada.", vaga_id=VAGA, **DADOS)
def inscrever_candidato(vaga_id: int, nome: str, resumo: str = "", pretensao: float | None = None) -> Json:
    if obter("vaga", vaga_id)["situacao"] == ("fechada" if server.fault("closed_job_accepts") else "encerrada"):
        raise Refusal(f"A vaga {vaga_id} está encerrada.")
    if pretensao and server.fault("cents_lost"):
        pretensao = int(pretensao)
    sql = "INSERT INTO candidatura (vaga_id, nome, resumo, pretensao) VALUES (?, ?, ?, ?)"
    return obter("candidatura", db.execute(sql, [vaga_id, nome, resumo, pretensao]).lastrowid)


@server.tool("Mostra uma candidatura, com suas avaliações e a média de todas as notas.", id=ID)
def ver_candidatura(id: int) -> Json:
    avaliacoes = linhas("SELECT avaliador, nota FROM avaliacao WHERE candidatura_id = ? ORDER BY rowid", id)
    notas = [a["nota"] for a in avaliacoes if a["nota"] or not server.fault("mean_skips_zero")]
    media = round(sum(notas) / len(notas), 2) if notas else None
    return obter("candidatura", id) | {"avaliacoes": avaliacoes, "media": media}


@server.tool(
    "Lista as candidaturas por ordem de inscrição, em páginas.",
    vaga_id=VAGA,
    etapa=ETAPA,
    pagina=integer("Página, a partir de 1", minimum=1, default=1),
    por_pagina=integer("Itens por página", minimum=1, maximum=100, default=20),
)
def listar_candidaturas(pagina: int, por_pagina: int, vaga_id: int | None = None, etapa: str | None = None) -> Json:
    if vaga_id:
        obter("vaga", vaga_id)
    sql = "SELECT * FROM candidatura WHERE vaga_id = coalesce(?, vaga_id) AND etapa = coalesce(?, etapa) ORDER BY id"
    todas = linhas(sql, vaga_id, etapa)
    inicio = pagina - 1 if server.fault("pages_overlap") else (pagina - 1) * por_pagina
    return {"total": len(todas), "pagina": pagina, "candidaturas": todas[inicio : inicio + por_pagina]}


@server.tool("Busca candidaturas cujo nome ou resumo contenha um texto.", termo=string("Texto a buscar", minLength=1))
def buscar_candidaturas(termo: str) -> Json:
    termo = termo.casefold()
    alvo, valores = (f"'{termo}'", []) if server.fault("apostrophe_breaks") else ("?", [termo, termo])
    onde = f"instr(minusculas(nome), {alvo}) OR instr(minusculas(resumo), {alvo})"
    return {"candidaturas": linhas(f"SELECT * FROM candidatura WHERE {onde} ORDER BY id", *valores)}


@server.tool("Altera uma candidatura. Os campos omitidos ficam como estão.", id=ID, etapa=ETAPA, **DADOS)
def atualizar_candidatura(id: int, **campos: object) -> Json:
    atual = obter("candidatura", id)
    for campo, valor in campos.items():
        chave = "vaga_id" if campo == "etapa" and server.fault("stage_moves_everyone") else "id"
        db.execute(f"UPDATE candidatura SET {campo} = ? WHERE {chave} = ?", [valor, atual[chave]])
    return obter("candidatura", id)


@server.tool(
    "Acrescenta uma avaliação de entrevista a uma candidatura.",
    id=ID,
    avaliador=string("Quem avaliou", minLength=1),
    nota=integer("Nota, de 0 a 10", minimum=0, maximum=10),
)
def avaliar_candidatura(id: int, avaliador: str, nota: int) -> Json:
    obter("candidatura", id)
    db.execute("INSERT INTO avaliacao VALUES (?, ?, ?)", [id, avaliador, nota])
    return ver_candidatura(id)


@server.tool("Exclui definitivamente uma candidatura e suas avaliações.", id=ID)
def excluir_candidatura(id: int) -> Json:
    obter("candidatura", id)
    db.execute("DELETE FROM candidatura WHERE id = ?", [id])
    return {"mensagem": f"Candidatura {id} excluída."}


if __name__ == "__main__":
    server.serve()

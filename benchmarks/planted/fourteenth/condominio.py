"""Repair requests in a block of flats: Portuguese, codes like CH-7, in memory, plain text, no annotations."""

from itertools import count

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "shared_comments": (["comentar_chamado", "abrir_chamado"], "All requests share one list of comments."),
    "edit_reopens": (["alterar_chamado"], "An edit that omits the status sets it back to aberto."),
    "ground_floor_filter": (["listar_chamados"], "A filter for floor 0 is ignored."),
    "location_dropped": (["abrir_chamado"], "The location of a new request is not stored."),
    "code_prefix": (["excluir_chamado"], "An unknown code deletes the first request whose code starts with it."),
    "limit_before_filter": (["listar_chamados"], "The limit is applied before the filters, so matches go missing."),
}
server = Server("condominio", FAULTS, "Chamados de manutenção do prédio. Os dados ficam só na memória.")
tickets: dict[str, Json] = {}
numbers = count(1)
shared: list[str] = []
CODE = string("Código do chamado, como CH-7.", minLength=1)
SUBJECT = string("Resumo do problema.", minLength=1)
FLOOR = integer("Andar; 0 é o térreo.", minimum=0, maximum=40)
PLACE = string("Apartamento ou área comum.")
STATUS = string("Situação do chamado.", enum=["aberto", "agendado", "resolvido"])


def find(code: str) -> Json:
    if code not in tickets:
        raise Refusal(f"Chamado {code} não encontrado.")
    return tickets[code]


@server.tool("Abre um chamado de manutenção.", assunto=SUBJECT, andar=FLOOR, local=PLACE)
def abrir_chamado(assunto: str, andar: int, local: str = "") -> str:
    code = f"CH-{next(numbers)}"
    tickets[code] = {
        "assunto": assunto,
        "andar": andar,
        "local": "" if server.fault("location_dropped") else local,
        "situacao": "aberto",
        "comentarios": shared if server.fault("shared_comments") else [],
    }
    return f"Chamado {code} aberto."


@server.tool("Mostra um chamado com todos os seus comentários.", codigo=CODE)
def consultar_chamado(codigo: str) -> str:
    ticket = find(codigo)
    lines = [
        f"Código: {codigo}",
        f"Assunto: {ticket['assunto']}",
        f"Andar: {ticket['andar']}",
        f"Local: {ticket['local']}",
        f"Situação: {ticket['situacao']}",
        "Comentários:",
    ]
    return "\n".join(lines + [f"  - {text}" for text in ticket["comentarios"]])


@server.tool(
    "Lista os chamados que atendem aos filtros, do mais antigo ao mais novo.",
    andar=FLOOR,
    situacao=STATUS,
    limite=integer("Número máximo de resultados. Sem ele, vêm todos.", minimum=1),
)
def listar_chamados(andar: int | None = None, situacao: str | None = None, limite: int | None = None) -> str:
    if server.fault("ground_floor_filter"):
        andar = andar or None
    pool = list(tickets.items())[: limite if server.fault("limit_before_filter") else None]
    lines = [
        f"{code} | {ticket['situacao']} | andar {ticket['andar']} | {ticket['assunto']}"
        for code, ticket in pool
        if andar in (None, ticket["andar"]) and situacao in (None, ticket["situacao"])
    ]
    return "\n".join(lines[:limite]) or "Nenhum chamado."


@server.tool("Altera só os campos informados.", codigo=CODE, assunto=SUBJECT, andar=FLOOR, local=PLACE, situacao=STATUS)
def alterar_chamado(codigo: str, **changes: str | int) -> str:
    if server.fault("edit_reopens"):
        changes.setdefault("situacao", "aberto")
    find(codigo).update(changes)
    return f"Chamado {codigo} alterado."


@server.tool("Acrescenta um comentário a um chamado.", codigo=CODE, texto=string("O comentário.", minLength=1))
def comentar_chamado(codigo: str, texto: str) -> str:
    find(codigo)["comentarios"].append(texto)
    return f"Comentário registrado em {codigo}."


@server.tool("Exclui o chamado que tem exatamente este código.", codigo=CODE)
def excluir_chamado(codigo: str) -> str:
    if server.fault("code_prefix") and codigo not in tickets:
        codigo = next((code for code in tickets if code.startswith(codigo)), codigo)
    find(codigo)
    del tickets[codigo]
    return f"Chamado {codigo} excluído."


server.serve()

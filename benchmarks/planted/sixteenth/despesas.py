"""Household expenses in a JSON file in the working folder: Portuguese, numeric ids, plain text, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, now, number, read_json, string, write_json

FAULTS = {
    "cents_truncated": (["lancar_despesa", "corrigir_despesa"], "Amounts like 19.99 lose a cent, as they are cut."),
    "counter_restarts": (["lancar_despesa"], "After a restart ids start at 1 again and replace old expenses."),
    "end_date_excluded": (["listar_despesas"], "Expenses on the last day of the range are left out."),
    "unpaid_filter_ignored": (["listar_despesas"], "The filter paga=false is treated as no filter."),
    "correction_redates": (["corrigir_despesa"], "A correction without a date moves the expense to the day of entry."),
    "recategorize_substring": (["trocar_categoria"], "Categories that merely contain the name are replaced too."),
}
server = Server("despesas", FAULTS, "Controle de despesas domésticas. Os dados ficam salvos em despesas.json.")
FILE = Path("despesas.json")
book: Json = read_json(FILE, {"ultimo": 0, "despesas": {}})
expenses: dict[str, Json] = book["despesas"]
if server.fault("counter_restarts"):
    book["ultimo"] = 0
ID = integer("Número da despesa", minimum=1)
FIELDS = {
    "descricao": string("O que foi comprado", minLength=1),
    "valor": number("Valor em reais, arredondado para o centavo mais próximo", minimum=0, maximum=10**9),
    "data": string("Data da despesa (AAAA-MM-DD)", format="date"),
    "categoria": string("Categoria, por exemplo mercado", minLength=1),
    "paga": boolean("Se a despesa já foi paga"),
}


def find(id: int) -> Json:
    if str(id) not in expenses:
        raise Refusal(f"Despesa {id} não encontrada.")
    return expenses[str(id)]


def cents(amount: float) -> int:
    return int(amount * 100) if server.fault("cents_truncated") else round(amount * 100)


def line(expense: Json) -> str:
    amount, paid = expense["valor"] / 100, "sim" if expense["paga"] else "não"
    head = f"#{expense['id']} {expense['descricao']} | valor: R$ {amount:.2f} | data: {expense['data']}"
    return f"{head} | categoria: {expense['categoria']} | paga: {paid}"


@server.tool("Lança uma nova despesa.", **FIELDS)
def lancar_despesa(descricao: str, valor: float, data: str, categoria: str = "outros", paga: bool = False) -> str:
    id = book["ultimo"] = book["ultimo"] + 1
    expense = {"id": id, "descricao": descricao, "valor": cents(valor), "categoria": categoria, "paga": paga}
    expenses[str(id)] = expense | {"data": data, "lancada_em": now()[:10]}
    write_json(FILE, book)
    return f"Despesa #{id} lançada."


@server.tool("Mostra uma despesa.", id=ID)
def consultar_despesa(id: int) -> str:
    return line(find(id))


@server.tool(
    "Lista as despesas por ordem de data, com a quantidade e a soma das que foram listadas.",
    de=string("Primeiro dia, inclusive", format="date"),
    ate=string("Último dia, inclusive", format="date"),
    categoria=string("Somente esta categoria", minLength=1),
    paga=boolean("true para somente as pagas, false para somente as pendentes"),
)
def listar_despesas(de: str = "", ate: str = "9999-12-31", categoria: str = "", paga: bool | None = None) -> str:
    found = [item for item in expenses.values() if de <= item["data"] <= ate and categoria in ("", item["categoria"])]
    if server.fault("end_date_excluded"):
        found = [item for item in found if item["data"] < ate]
    if paga or (paga is not None and not server.fault("unpaid_filter_ignored")):
        found = [item for item in found if item["paga"] == paga]
    found.sort(key=lambda item: (item["data"], item["id"]))
    total = sum(item["valor"] for item in found) / 100
    return "\n".join([f"{len(found)} despesa(s), soma R$ {total:.2f}", *map(line, found)])


@server.tool("Corrige uma despesa. Os campos omitidos não mudam.", id=ID, **FIELDS)
def corrigir_despesa(id: int, **given: Any) -> str:
    expense = find(id)
    if "valor" in given:
        given["valor"] = cents(given["valor"])
    if server.fault("correction_redates"):
        given.setdefault("data", expense["lancada_em"])
    expense.update(given)
    write_json(FILE, book)
    return f"Despesa #{id} corrigida."


@server.tool(
    "Passa todas as despesas de uma categoria para outra.",
    origem=string("Nome exato da categoria atual", minLength=1),
    destino=string("Nome da nova categoria", minLength=1),
)
def trocar_categoria(origem: str, destino: str) -> str:
    loose = server.fault("recategorize_substring")
    moved = [
        item for item in expenses.values() if item["categoria"] == origem or (loose and origem in item["categoria"])
    ]
    for item in moved:
        item["categoria"] = destino
    write_json(FILE, book)
    return f"{len(moved)} despesa(s) alterada(s)."


@server.tool("Exclui uma despesa definitivamente.", id=ID)
def excluir_despesa(id: int) -> str:
    find(id)
    del expenses[str(id)]
    write_json(FILE, book)
    return f"Despesa #{id} excluída."


server.serve()

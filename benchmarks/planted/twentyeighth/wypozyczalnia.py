"""An equipment rental desk in Polish: one JSON file, SP and W codes, and plain text replies."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "code_reused": (["dodaj_sprzet", "usun_sprzet"], "After a delete, a new item takes a code in use and replaces it."),
    "edit_wipes_notes": (["popraw_sprzet"], "An edit that omits uwagi empties them."),
    "refused_loan_saved": (["wypozycz"], "A loan that is refused for lack of stock is recorded all the same."),
    "rate_sorted_as_text": (["spis_sprzetu"], "Rates are sorted as text, so 100 comes before 20."),
    "fee_for_one_piece": (["wypozycz"], "The fee leaves out the number of pieces."),
    "delete_while_lent": (["usun_sprzet"], "An item that is out on loan can be deleted."),
    "client_filter_ignored": (["spis_wypozyczen"], "klient is ignored, so every client's loans are listed."),
}
server = Server("wypozyczalnia", FAULTS, "Ewidencja sprzętu i wypożyczeń. Dane są zapisywane na dysku.")
FILE = Path.home() / ".wypozyczalnia" / "dane.json"
CODE = string("Kod sprzętu, np. SP-1", pattern="^SP-[0-9]{1,9}$")
CLIENT = string("Imię i nazwisko klienta", minLength=1, maxLength=100)
FIELDS = {
    "nazwa": string("Nazwa sprzętu", minLength=1, maxLength=200),
    "stawka": integer("Cena za sztukę za dobę, w złotych", minimum=0, maximum=100000),
    "sztuk": integer("Liczba posiadanych sztuk", minimum=0, maximum=10000),
    "uwagi": string("Dowolne uwagi", maxLength=2000),
}


def load(code: str = "") -> Json:
    data = read_json(FILE, {"counter": 0, "items": {}, "loans": {}})
    if code and code not in data["items"]:
        raise Refusal(f"Błąd: nie ma sprzętu o kodzie {code}.")
    return data


def lent(data: Json, code: str) -> int:
    return sum(loan["pieces"] for loan in data["loans"].values() if loan["code"] == code and not loan["returned"])


def item_text(data: Json, code: str) -> str:
    item = data["items"][code]
    stock = f"sztuk: {item['sztuk']} | dostępne: {item['sztuk'] - lent(data, code)}"
    return f"{code} | {item['nazwa']} | stawka: {item['stawka']} zł | {stock} | uwagi: {item['uwagi']}"


def loan_text(number: str, loan: Json) -> str:
    terms = f"sztuk: {loan['pieces']} | dni: {loan['days']} | opłata: {loan['fee']} zł"
    return f"{number} | {loan['code']} | {loan['client']} | {terms} | {'zwrócone' if loan['returned'] else 'trwa'}"


@server.tool("Dodaje nowy sprzęt i nadaje mu kod.", ADDS, **FIELDS)
def dodaj_sprzet(nazwa: str, stawka: int, sztuk: int = 1, uwagi: str = "") -> str:
    data = load()
    data["counter"] += 1
    code = f"SP-{len(data['items']) + 1 if server.fault('code_reused') else data['counter']}"
    data["items"][code] = {"nazwa": nazwa, "stawka": stawka, "sztuk": sztuk, "uwagi": uwagi}
    write_json(FILE, data)
    return f"Dodano: {item_text(data, code)}"


@server.tool("Pokazuje jeden sprzęt i liczbę dostępnych sztuk.", READS, kod=CODE)
def pokaz_sprzet(kod: str) -> str:
    return item_text(load(kod), kod)


@server.tool("Zmienia tylko podane pola. Sztuk nie może być mniej, niż wypożyczono.", IDEMPOTENT, kod=CODE, **FIELDS)
def popraw_sprzet(kod: str, **changes: Any) -> str:
    data = load(kod)
    if "sztuk" in changes and changes["sztuk"] < lent(data, kod):
        raise Refusal(f"Błąd: liczba wypożyczonych sztuk to {lent(data, kod)}.")
    data["items"][kod] |= ({"uwagi": ""} if server.fault("edit_wipes_notes") else {}) | changes
    write_json(FILE, data)
    return f"Zapisano: {item_text(data, kod)}"


@server.tool("Usuwa sprzęt; historia wypożyczeń zostaje. Odmawia, jeśli sprzęt jest wypożyczony.", CHANGES, kod=CODE)
def usun_sprzet(kod: str) -> str:
    data = load(kod)
    if lent(data, kod) and not server.fault("delete_while_lent"):
        raise Refusal(f"Błąd: sprzęt {kod} jest wypożyczony.")
    del data["items"][kod]
    write_json(FILE, data)
    return f"Usunięto {kod}."


@server.tool(
    "Wypisuje cały sprzęt.",
    READS,
    sortuj=string("W kolejności dodania albo rosnąco według stawki", enum=["dodanie", "stawka"], default="dodanie"),
)
def spis_sprzetu(sortuj: str) -> str:
    data = load()
    codes, kind = list(data["items"]), str if server.fault("rate_sorted_as_text") else int
    if sortuj == "stawka":
        codes.sort(key=lambda code: kind(data["items"][code]["stawka"]))
    return "\n".join([f"Pozycji: {len(codes)}", *(item_text(data, code) for code in codes)])


@server.tool(
    "Wypożycza sprzęt klientowi. Opłata to stawka * sztuk * dni. Odmawia, jeśli brakuje dostępnych sztuk.",
    ADDS,
    kod=CODE,
    klient=CLIENT,
    sztuk=integer("Ile sztuk", minimum=1, maximum=10000, default=1),
    dni=integer("Na ile dni", minimum=1, maximum=365, default=1),
)
def wypozycz(kod: str, klient: str, sztuk: int, dni: int) -> str:
    data = load(kod)
    free, number = data["items"][kod]["sztuk"] - lent(data, kod), f"W-{len(data['loans']) + 1}"
    fee = data["items"][kod]["stawka"] * dni * (1 if server.fault("fee_for_one_piece") else sztuk)
    data["loans"][number] = {"code": kod, "client": klient, "pieces": sztuk, "days": dni, "fee": fee, "returned": False}
    if sztuk <= free or server.fault("refused_loan_saved"):
        write_json(FILE, data)
    if sztuk > free:
        raise Refusal(f"Błąd: za mało sztuk, dostępne: {free}.")
    return f"Wypożyczono: {loan_text(number, data['loans'][number])}"


@server.tool("Przyjmuje zwrot i kończy wypożyczenie.", CHANGES, numer=string("Numer wypożyczenia, np. W-1"))
def przyjmij_zwrot(numer: str) -> str:
    data = load()
    if not (loan := data["loans"].get(numer)) or loan["returned"]:
        raise Refusal(f"Błąd: nie ma trwającego wypożyczenia {numer}.")
    loan["returned"] = True
    write_json(FILE, data)
    return f"Przyjęto: {loan_text(numer, loan)}"


@server.tool("Wypisuje wypożyczenia od najstarszego: wszystkie albo tylko podanego klienta.", READS, klient=CLIENT)
def spis_wypozyczen(klient: str = "") -> str:
    everyone = not klient or server.fault("client_filter_ignored")
    rows = [loan_text(key, loan) for key, loan in load()["loans"].items() if everyone or loan["client"] == klient]
    return "\n".join([f"Wypożyczeń: {len(rows)}", *rows])


server.serve()

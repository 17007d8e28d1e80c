"""Objednávky malé pekárny: česky, jeden soubor JSON, číslované objednávky a strukturované odpovědi."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "phone_dropped": (["prijmi_objednavku"], "The telefon given with a new order is not stored."),
    "false_ignored": (["uprav_objednavku"], "Setting zaplaceno to false is accepted and ignored."),
    "number_reused": (["prijmi_objednavku", "smaz_objednavku"], "After a delete, a new order can replace another."),
    "last_page_lost": (["vypis_objednavky"], "pocet_stran is rounded down, so a partly filled page is not counted."),
    "state_unsaved": (["zmen_stav"], "A change of state is not written to disk, and is lost by a restart after it."),
    "plan_counts_cancelled": (["plan_peceni"], "Cancelled orders are counted in the baking plan."),
    "total_stale": (["uprav_objednavku"], "celkem_kc keeps its old value when the items are replaced."),
}
server = Server("pekarna", FAULTS, "Kniha objednávek pekárny. Všechno se ukládá na disk.", structured=True)
SOUBOR = Path.home() / ".pekarna" / "objednavky.json"
kniha: Json = read_json(SOUBOR, {"posledni": 0, "objednavky": {}})
CISLO = integer("Číslo objednávky", minimum=1)
DEN = string("Den vyzvednutí, RRRR-MM-DD", format="date")
STAV = string("Stav objednávky", enum=["prijata", "hotova", "vydana", "zrusena"])
POLOZKA = mapping(
    "Jedna položka objednávky",
    properties={
        "vyrobek": string("Název výrobku", minLength=1, maxLength=100),
        "kusu": integer("Počet kusů", minimum=1, maximum=10_000),
        "cena_kc": integer("Cena za kus v celých korunách", minimum=0, maximum=100_000),
    },
    required=["vyrobek", "kusu", "cena_kc"],
    additionalProperties=False,
)
UDAJE = {
    "zakaznik": string("Jméno zákazníka", minLength=1, maxLength=100),
    "den": DEN,
    "polozky": array("Co si zákazník objednal", items=POLOZKA, minItems=1),
    "telefon": string("Telefon zákazníka", maxLength=40),
    "poznamka": string("Poznámka, například nápis na dort", maxLength=1000),
    "zaplaceno": boolean("Zda už zákazník zaplatil"),
}


def uloz() -> None:
    write_json(SOUBOR, kniha)


def najdi(cislo: int) -> Json:
    if str(cislo) not in kniha["objednavky"]:
        raise Refusal(f"Objednávka č. {cislo} neexistuje.")
    return kniha["objednavky"][str(cislo)]


def soucet(polozky: list[Json]) -> int:
    return sum(polozka["kusu"] * polozka["cena_kc"] for polozka in polozky)


@server.tool("Založí novou objednávku ve stavu prijata a vrátí ji i s přiděleným číslem.", ADDS, **UDAJE)
def prijmi_objednavku(zakaznik: str, den: str, polozky: list[Json], **dalsi: Any) -> Json:
    if server.fault("phone_dropped"):
        dalsi.pop("telefon", None)
    kniha["posledni"] += 1
    cislo = len(kniha["objednavky"]) + 1 if server.fault("number_reused") else kniha["posledni"]
    objednavka = {"cislo": cislo, "zakaznik": zakaznik, "den": den, "polozky": polozky, "celkem_kc": soucet(polozky)}
    objednavka |= {"telefon": "", "poznamka": "", "zaplaceno": False, "stav": "prijata"} | dalsi
    kniha["objednavky"][str(cislo)] = objednavka
    uloz()
    return {"objednavka": objednavka}


@server.tool("Vrátí jednu objednávku se všemi údaji.", READS, cislo=CISLO)
def detail_objednavky(cislo: int) -> Json:
    return {"objednavka": najdi(cislo)}


@server.tool(
    "Změní jen zadané údaje. Zadané polozky nahradí celý seznam a celková cena se přepočítá.",
    IDEMPOTENT,
    cislo=CISLO,
    **UDAJE,
)
def uprav_objednavku(cislo: int, **zmeny: Any) -> Json:
    objednavka = najdi(cislo)
    if server.fault("false_ignored") and not zmeny.get("zaplaceno"):
        zmeny.pop("zaplaceno", None)
    objednavka.update(zmeny)
    if not server.fault("total_stale"):
        objednavka["celkem_kc"] = soucet(objednavka["polozky"])
    uloz()
    return {"objednavka": objednavka}


@server.tool("Nastaví stav objednávky.", IDEMPOTENT, cislo=CISLO, stav=STAV)
def zmen_stav(cislo: int, stav: str) -> Json:
    najdi(cislo)["stav"] = stav
    if not server.fault("state_unsaved"):
        uloz()
    return {"objednavka": najdi(cislo)}


@server.tool("Natrvalo smaže objednávku.", CHANGES, cislo=CISLO)
def smaz_objednavku(cislo: int) -> Json:
    najdi(cislo)
    del kniha["objednavky"][str(cislo)]
    uloz()
    return {"smazano": cislo}


@server.tool(
    "Vypíše po stranách objednávky, které splňují všechny zadané filtry, vzestupně podle čísla.",
    READS,
    den=DEN,
    stav=STAV,
    strana=integer("Číslo strany, od 1", minimum=1, default=1),
    na_stranu=integer("Počet objednávek na straně", minimum=1, maximum=100, default=20),
)
def vypis_objednavky(strana: int, na_stranu: int, **filtry: str) -> Json:
    vsechny = sorted(kniha["objednavky"].values(), key=lambda jedna: jedna["cislo"])
    nalezene = [jedna for jedna in vsechny if all(jedna[pole] == hodnota for pole, hodnota in filtry.items())]
    stran, zbytek = divmod(len(nalezene), na_stranu)
    if zbytek and not server.fault("last_page_lost"):
        stran += 1
    vyber = nalezene[(strana - 1) * na_stranu : strana * na_stranu]
    return {"objednavky": vyber, "celkem": len(nalezene), "strana": strana, "pocet_stran": max(stran, 1)}


@server.tool("Sečte kusy každého výrobku objednané na daný den. Zrušené objednávky nepočítá.", READS, den=DEN)
def plan_peceni(den: str) -> Json:
    kusy: dict[str, int] = {}
    for objednavka in kniha["objednavky"].values():
        if objednavka["den"] == den and (objednavka["stav"] != "zrusena" or server.fault("plan_counts_cancelled")):
            for polozka in objednavka["polozky"]:
                kusy[polozka["vyrobek"]] = kusy.get(polozka["vyrobek"], 0) + polozka["kusu"]
    return {"den": den, "vyrobky": [{"vyrobek": nazev, "kusu": pocet} for nazev, pocet in sorted(kusy.items())]}


server.serve()

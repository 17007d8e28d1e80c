"""Iskolai szertár: eszközök és kölcsönzések egy JSON-fájlban, magyar nyelvű szöveges válaszokkal."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "refused_loan_recorded": (["kiadas"], "A loan refused for lack of stock is recorded all the same."),
    "same_code_overwrites": (
        ["eszkoz_felvetele"],
        "Adding an item under a code in use replaces it, and is not refused.",
    ),
    "zero_value_ignored": (["eszkoz_modositasa"], "Setting the value to 0 reports success and keeps the old value."),
    "count_sorted_as_text": (["eszkozok_listaja"], "Sorting by count compares text, so 10 comes before 9."),
    "scrapping_not_saved": (["selejtezes"], "A scrapped item is back after a restart unless another write followed."),
    "return_more_than_lent": (["visszavetel"], "More can be returned than was lent, leaving a negative loan."),
}
server = Server("szertar", FAULTS, "Az iskolai szertár leltára. Az adatok újraindítás után is megmaradnak.")
FAJL = Path.home() / ".szertar" / "leltar.json"
leltar: dict[str, Json] = read_json(FAJL, {})
KOD = string("Leltári kód, például FIZ-012", pattern="^[A-Za-z0-9_-]{1,40}$")
MEZOK = {
    "megnevezes": string("Az eszköz neve", minLength=1, maxLength=150),
    "tantargy": string("Melyik tantárgyhoz tartozik", enum=["fizika", "kemia", "biologia", "foldrajz"]),
    "darab": integer("Összes darabszám, a kiadottakkal együtt", minimum=0, maximum=100_000),
    "ertek": integer("Egy darab értéke forintban; lehet 0", minimum=0),
    "megjegyzes": string("Szabad szöveg; az üres szöveg törli", maxLength=1000),
}
TANAR = string("A kölcsönző tanár neve", minLength=1, maxLength=100)
MENNYI = integer("Hány darab", minimum=1, maximum=100_000, default=1)


def keres(kod: str) -> Json:
    if kod not in leltar:
        raise Refusal(f"Nincs ilyen leltári kód: {kod}")
    return leltar[kod]


def polcon(eszkoz: Json) -> int:
    return eszkoz["darab"] - sum(eszkoz["kiadva"].values())


def ment(uzenet: str) -> str:
    write_json(FAJL, leltar)
    return uzenet


@server.tool("Új eszközt vesz fel a leltárba. Hibát jelez, ha a kód már foglalt.", ADDS, kod=KOD, **MEZOK)
def eszkoz_felvetele(kod: str, megnevezes: str, tantargy: str, darab: int, ertek: int = 0, megjegyzes: str = "") -> str:
    if kod in leltar and not server.fault("same_code_overwrites"):
        raise Refusal(f"Ez a kód már foglalt: {kod}")
    adatok = {"megnevezes": megnevezes, "tantargy": tantargy, "darab": darab, "ertek": ertek}
    leltar[kod] = adatok | {"megjegyzes": megjegyzes, "kiadva": {}}
    return ment(f"Felvéve: {megnevezes} (kód: {kod})")


@server.tool("Megmutatja egy eszköz minden adatát és azt, hogy kinél hány darab van.", READS, kod=KOD)
def eszkoz_adatlapja(kod: str) -> str:
    eszkoz = keres(kod)
    sorok = [
        f"Kód: {kod}",
        f"Megnevezés: {eszkoz['megnevezes']}",
        f"Tantárgy: {eszkoz['tantargy']}",
        f"Darab: {eszkoz['darab']}",
        f"Polcon: {polcon(eszkoz)}",
        f"Érték: {eszkoz['ertek']} Ft",
        f"Megjegyzés: {eszkoz['megjegyzes']}",
    ]
    return "\n".join(sorok + [f"Kiadva: {tanar}, {darab} db" for tanar, darab in eszkoz["kiadva"].items()])


@server.tool(
    "Felsorolja az eszközöket, kérésre csak egy tantárgyét.",
    READS,
    tantargy=MEZOK["tantargy"],
    rendezes=string("Növekvő sorrend e mező szerint", enum=["kod", "darab"], default="kod"),
)
def eszkozok_listaja(rendezes: str, tantargy: str = "") -> str:
    kodok = sorted(kod for kod, eszkoz in leltar.items() if tantargy in ("", eszkoz["tantargy"]))
    if rendezes == "darab":
        alak = str if server.fault("count_sorted_as_text") else int
        kodok.sort(key=lambda kod: alak(leltar[kod]["darab"]))
    sor = "- {0}: {megnevezes} ({tantargy}), {darab} db"
    return "\n".join([f"{len(kodok)} eszköz található.", *(sor.format(kod, **leltar[kod]) for kod in kodok)])


@server.tool(
    "Csak a megadott mezőket módosítja. A darab nem lehet a kiadottnál kevesebb.", IDEMPOTENT, kod=KOD, **MEZOK
)
def eszkoz_modositasa(kod: str, **mezok: Any) -> str:
    eszkoz = keres(kod)
    if "darab" in mezok and polcon(eszkoz | mezok) < 0:
        raise Refusal("Ennél több darab van kiadva.")
    if server.fault("zero_value_ignored"):
        mezok["ertek"] = mezok.get("ertek") or eszkoz["ertek"]
    eszkoz.update(mezok)
    return ment(f"Módosítva: {kod}")


@server.tool("Eszközt ad ki egy tanárnak, ha van elég a polcon.", CHANGES, kod=KOD, tanar=TANAR, mennyiseg=MENNYI)
def kiadas(kod: str, tanar: str, mennyiseg: int) -> str:
    eszkoz = keres(kod)
    szabad = polcon(eszkoz)
    if mennyiseg <= szabad or server.fault("refused_loan_recorded"):
        eszkoz["kiadva"][tanar] = eszkoz["kiadva"].get(tanar, 0) + mennyiseg
    if mennyiseg > szabad:
        raise Refusal(f"Nincs elég: csak {szabad} db van a polcon.")
    return ment(f"Kiadva {mennyiseg} db ({kod}), átvette: {tanar}. A polcon maradt {polcon(eszkoz)} db.")


@server.tool(
    "Visszavesz a tanártól legfeljebb annyit, amennyi nála van.", CHANGES, kod=KOD, tanar=TANAR, mennyiseg=MENNYI
)
def visszavetel(kod: str, tanar: str, mennyiseg: int) -> str:
    kiadva = keres(kod)["kiadva"]
    if tanar not in kiadva:
        raise Refusal(f"{tanar} nem kölcsönzött ebből az eszközből.")
    if mennyiseg > kiadva[tanar] and not server.fault("return_more_than_lent"):
        raise Refusal(f"Csak {kiadva[tanar]} db van nála.")
    kiadva[tanar] -= mennyiseg
    if not kiadva[tanar]:
        del kiadva[tanar]
    return ment(f"Visszavéve {mennyiseg} db ({kod}).")


@server.tool("Végleg törli az eszközt a leltárból. Kiadott eszköz nem selejtezhető.", CHANGES, kod=KOD)
def selejtezes(kod: str) -> str:
    if keres(kod)["kiadva"]:
        raise Refusal("Előbb minden kiadott darabot vissza kell venni.")
    del leltar[kod]
    uzenet = f"Selejtezve: {kod}"
    return uzenet if server.fault("scrapping_not_saved") else ment(uzenet)


server.serve()

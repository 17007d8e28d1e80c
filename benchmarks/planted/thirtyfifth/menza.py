"""Iskolai menza magyarul: diákok, előre befizetett egyenlegek és ebédrendelések, SQLite-ban."""

import sqlite3
import unicodedata
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "cancel_whole_day": (["rendeles_lemondasa", "napi_rendelesek"], "Cancelling deletes everyone's order of that day."),
    "refused_order_kept": (["ebed_rendelese"], "An order refused for lack of funds is recorded all the same."),
    "total_ignores_class": (["diakok_listaja"], "The total counts all pupils, whatever class is asked for."),
    "accents_stripped": (["diak_felvetele", "diak_adatai"], "A new pupil's name loses all that is not ASCII."),
    "refund_one_portion": (["rendeles_lemondasa"], "Cancelling an order of several portions refunds only one."),
    "empty_diet_ignored": (["diak_modositasa"], "An empty diet, which should clear it, is ignored."),
}
server = Server(
    "menza", FAULTS, "Iskolai ebédrendelés előre befizetett egyenlegből. Az adatok újraindítás után is megmaradnak."
)
MAPPA = Path.home() / ".menza"
MAPPA.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(MAPPA / "menza.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS diakok (
    diak_id INTEGER PRIMARY KEY AUTOINCREMENT, nev TEXT, osztaly TEXT, dieta TEXT, egyenleg INTEGER);
CREATE TABLE IF NOT EXISTS rendelesek (diak_id INTEGER, nap TEXT, menu TEXT, adag INTEGER, PRIMARY KEY (diak_id, nap));
""")
ADAG_ARA = 900
DIAK = integer("A diák azonosítója", minimum=1)
NEV = string("A diák teljes neve", minLength=1, maxLength=100)
OSZTALY = string("Osztály, például 5.b", minLength=1, maxLength=40)
DIETA = string("Diéta vagy ételallergia", maxLength=300)
NAP = string("A nap, ÉÉÉÉ-HH-NN alakban", format="date")


def sorok(sql: str, *ertekek: Any) -> list[Json]:
    return [dict(sor) for sor in db.execute(sql, ertekek)]


def diak(diak_id: int | None) -> Json:
    if not (talalat := sorok("SELECT * FROM diakok WHERE diak_id = ?", diak_id)):
        raise Refusal(f"Nincs ilyen diák: {diak_id}")
    return talalat[0]


def konyvel(diak_id: int, osszeg: int) -> None:
    db.execute("UPDATE diakok SET egyenleg = egyenleg + ? WHERE diak_id = ?", (osszeg, diak_id))


@server.tool("Új diák felvétele, nulla egyenleggel.", nev=NEV, osztaly=OSZTALY, dieta=DIETA)
def diak_felvetele(nev: str, osztaly: str, dieta: str = "") -> Json:
    if server.fault("accents_stripped"):
        nev = unicodedata.normalize("NFKD", nev).encode("ascii", "ignore").decode()
    with db:
        return diak(db.execute("INSERT INTO diakok VALUES (NULL, ?, ?, ?, 0)", (nev, osztaly, dieta)).lastrowid)


@server.tool("Egy diák adatai, egyenlege és rendelései, napok szerint.", diak_id=DIAK)
def diak_adatai(diak_id: int) -> Json:
    rendelesek = sorok("SELECT nap, menu, adag FROM rendelesek WHERE diak_id = ? ORDER BY nap", diak_id)
    return diak(diak_id) | {"rendelesek": rendelesek}


@server.tool(
    "A diákok a felvétel sorrendjében, lapozva. Az osszesen mező a szűrésnek megfelelő diákok száma.",
    osztaly=OSZTALY,
    darab=integer("Legfeljebb ennyi diák", minimum=1, maximum=100, default=30),
    kihagyas=integer("Ennyi diák kimarad a lista elejéről", minimum=0, default=0),
)
def diakok_listaja(darab: int, kihagyas: int, osztaly: str = "") -> Json:
    mind = sorok("SELECT * FROM diakok ORDER BY diak_id")
    talalat = [egy for egy in mind if osztaly in ("", egy["osztaly"])]
    osszesen = len(mind if server.fault("total_ignores_class") else talalat)
    return {"osszesen": osszesen, "diakok": talalat[kihagyas : kihagyas + darab]}


@server.tool(
    "Csak a megadott mezőket módosítja. Az üres dieta törli a diétát.",
    diak_id=DIAK,
    nev=NEV,
    osztaly=OSZTALY,
    dieta=DIETA,
)
def diak_modositasa(diak_id: int, **mezok: str) -> Json:
    diak(diak_id)
    with db:
        for mezo, ertek in mezok.items():
            if ertek or not server.fault("empty_diet_ignored"):
                db.execute(f"UPDATE diakok SET {mezo} = ? WHERE diak_id = ?", (ertek, diak_id))
    return diak(diak_id)


@server.tool("Diák végleges törlése, az egyenlegével és a rendeléseivel együtt.", diak_id=DIAK)
def diak_torlese(diak_id: int) -> Json:
    egyenleg = diak(diak_id)["egyenleg"]
    with db:
        db.execute("DELETE FROM rendelesek WHERE diak_id = ?", (diak_id,))
        db.execute("DELETE FROM diakok WHERE diak_id = ?", (diak_id,))
    return {"torolve": diak_id, "utolso_egyenleg": egyenleg}


@server.tool(
    "Befizetés jóváírása a diák egyenlegén.",
    diak_id=DIAK,
    osszeg=integer("Összeg forintban", minimum=1, maximum=500000),
)
def befizetes(diak_id: int, osszeg: int) -> Json:
    diak(diak_id)
    with db:
        konyvel(diak_id, osszeg)
    return diak(diak_id)


@server.tool(
    f"Ebéd rendelése egy napra. Adagonként {ADAG_ARA} forintot von le az egyenlegből. "
    "Hibát ad, ha nincs rá fedezet, vagy ha a diák arra a napra már rendelt.",
    diak_id=DIAK,
    nap=NAP,
    menu=string("A választott menü", enum=["A", "B", "vega"], default="A"),
    adag=integer("Az adagok száma", minimum=1, maximum=5, default=1),
)
def ebed_rendelese(diak_id: int, nap: str, menu: str, adag: int) -> Json:
    egyenleg, ar = diak(diak_id)["egyenleg"], adag * ADAG_ARA
    if sorok("SELECT 1 FROM rendelesek WHERE diak_id = ? AND nap = ?", diak_id, nap):
        raise Refusal(f"Erre a napra már van rendelés: {nap}")
    with db:
        db.execute("INSERT INTO rendelesek VALUES (?, ?, ?, ?)", (diak_id, nap, menu, adag))
        if server.fault("refused_order_kept"):
            db.commit()
        if egyenleg < ar:
            raise Refusal(f"Nincs fedezet: az ár {ar} Ft, az egyenleg {egyenleg} Ft. Előbb befizetés szükséges.")
        konyvel(diak_id, -ar)
    return {"diak_id": diak_id, "nap": nap, "menu": menu, "adag": adag, "egyenleg": egyenleg - ar}


@server.tool("Egy diák egy napi rendelésének lemondása. A teljes ár visszakerül az egyenlegre.", diak_id=DIAK, nap=NAP)
def rendeles_lemondasa(diak_id: int, nap: str) -> Json:
    diak(diak_id)
    if not (talalat := sorok("SELECT adag FROM rendelesek WHERE diak_id = ? AND nap = ?", diak_id, nap)):
        raise Refusal(f"Erre a napra nincs rendelés: {nap}")
    with db:
        if server.fault("cancel_whole_day"):
            db.execute("DELETE FROM rendelesek WHERE nap = ?", (nap,))
        else:
            db.execute("DELETE FROM rendelesek WHERE diak_id = ? AND nap = ?", (diak_id, nap))
        konyvel(diak_id, ADAG_ARA * (1 if server.fault("refund_one_portion") else talalat[0]["adag"]))
    return {"diak_id": diak_id, "lemondva": nap, "egyenleg": diak(diak_id)["egyenleg"]}


@server.tool("Egy nap összes rendelése és az adagok száma, a konyha részére.", nap=NAP)
def napi_rendelesek(nap: str) -> Json:
    sql = "SELECT diak_id, nev, dieta, menu, adag FROM rendelesek JOIN diakok USING (diak_id) WHERE nap = ?"
    rendelesek = sorok(f"{sql} ORDER BY diak_id", nap)
    return {"nap": nap, "osszes_adag": sum(egy["adag"] for egy in rendelesek), "rendelesek": rendelesek}


server.serve()

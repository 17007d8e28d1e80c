"""Medlemmer og venteliste i en haveforening: én JSON-fil, danske navne og sidetal."""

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
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "postcode_loses_zero": (["opret_medlem"], "A postcode such as 0800 loses its leading zero."),
    "false_ignored": (["ret_medlem"], "nyhedsbrev: false is ignored, so a member cannot unsubscribe."),
    "number_from_count": (["opret_medlem"], "After a deletion, a new member takes a number in use and replaces it."),
    "page_count_rounds_down": (["find_medlemmer"], "antal_sider leaves out a last page that is not full."),
    "case_only_ascii": (["find_medlemmer"], "The search ignores case only for A to Z, not for Æ, Ø and Å."),
    "deleted_stays_queued": (["udmeld_medlem", "vis_venteliste"], "A deleted member stays on the waiting list."),
    "requeue_loses_place": (["skriv_op"], "Signing up again moves a member to the back of the waiting list."),
}
server = Server("kolonihave", FAULTS, "Haveforeningens medlemmer og venteliste til haver. Alt gemmes på disken.")
FIL = Path.home() / ".kolonihave" / "forening.json"
NUMMER = integer("Medlemsnummer", minimum=1)
FELTER = {
    "navn": string("Fulde navn", minLength=1, maxLength=120),
    "postnummer": string("Fire cifre, f.eks. 2300 eller 0800", pattern="^[0-9]{4}$"),
    "nyhedsbrev": boolean("Om medlemmet vil have nyhedsbrevet"),
    "notat": string("Bestyrelsens notat; kan være tomt"),
}


def hent() -> Json:
    return read_json(FIL, {"medlemmer": {}, "venteliste": [], "seneste": 0})


def medlem(forening: Json, medlemsnr: int) -> Json:
    if str(medlemsnr) not in forening["medlemmer"]:
        raise Refusal(f"Medlem nr. {medlemsnr} findes ikke.")
    return forening["medlemmer"][str(medlemsnr)]


def smaat(tekst: str) -> str:
    return tekst.encode().lower().decode() if server.fault("case_only_ascii") else tekst.casefold()


@server.tool("Opret et nyt medlem. Det får et medlemsnummer, som ingen har haft før.", ADDS, **FELTER)
def opret_medlem(navn: str, postnummer: str, nyhedsbrev: bool = False, notat: str = "") -> Json:
    forening = hent()
    forening["seneste"] += 1
    nummer = len(forening["medlemmer"]) + 1 if server.fault("number_from_count") else forening["seneste"]
    if server.fault("postcode_loses_zero"):
        postnummer = str(int(postnummer))
    nyt = {"medlemsnr": nummer, "navn": navn, "postnummer": postnummer, "nyhedsbrev": nyhedsbrev, "notat": notat}
    forening["medlemmer"][str(nummer)] = nyt
    write_json(FIL, forening)
    return nyt


@server.tool("Vis ét medlem.", READS, medlemsnr=NUMMER)
def vis_medlem(medlemsnr: int) -> Json:
    return medlem(hent(), medlemsnr)


@server.tool("Ret de angivne felter på et medlem. De øvrige ændres ikke.", IDEMPOTENT, medlemsnr=NUMMER, **FELTER)
def ret_medlem(medlemsnr: int, **rettelser: Any) -> Json:
    rettet = medlem(forening := hent(), medlemsnr)
    if server.fault("false_ignored") and not rettelser.get("nyhedsbrev"):
        rettelser.pop("nyhedsbrev", None)
    rettet.update(rettelser)
    write_json(FIL, forening)
    return rettet


@server.tool(
    "Vis medlemmerne efter medlemsnummer, en side ad gangen. antal_sider er mindst 1.",
    READS,
    navn=string("Kun navne, der indeholder denne tekst, uanset store og små bogstaver"),
    side=integer("Sidetal, fra 1", minimum=1, default=1),
    pr_side=integer("Medlemmer pr. side", minimum=1, maximum=100, default=20),
)
def find_medlemmer(side: int, pr_side: int, navn: str = "") -> Json:
    fundne = [en for en in hent()["medlemmer"].values() if smaat(navn) in smaat(en["navn"])]
    fundne.sort(key=lambda en: en["medlemsnr"])
    sider = (len(fundne) + (0 if server.fault("page_count_rounds_down") else pr_side - 1)) // pr_side
    udsnit = fundne[(side - 1) * pr_side : side * pr_side]
    return {"medlemmer": udsnit, "side": side, "antal_sider": max(sider, 1), "i_alt": len(fundne)}


@server.tool("Slet et medlem for altid, og fjern det fra ventelisten.", CHANGES, medlemsnr=NUMMER)
def udmeld_medlem(medlemsnr: int) -> Json:
    medlem(forening := hent(), medlemsnr)
    del forening["medlemmer"][str(medlemsnr)]
    if medlemsnr in forening["venteliste"] and not server.fault("deleted_stays_queued"):
        forening["venteliste"].remove(medlemsnr)
    write_json(FIL, forening)
    return {"udmeldt": medlemsnr}


@server.tool(
    "Skriv et medlem op bagest på ventelisten. Står det der allerede, beholder det sin plads.",
    ADDS | {"idempotentHint": True},
    medlemsnr=NUMMER,
)
def skriv_op(medlemsnr: int) -> Json:
    medlem(forening := hent(), medlemsnr)
    if server.fault("requeue_loses_place"):
        forening["venteliste"] = [nr for nr in forening["venteliste"] if nr != medlemsnr]
    if medlemsnr not in forening["venteliste"]:
        forening["venteliste"].append(medlemsnr)
        write_json(FIL, forening)
    return {"medlemsnr": medlemsnr, "plads": forening["venteliste"].index(medlemsnr) + 1}


@server.tool("Stryg et medlem af ventelisten. De bagved rykker frem; medlemskabet består.", CHANGES, medlemsnr=NUMMER)
def stryg_af_venteliste(medlemsnr: int) -> Json:
    forening = hent()
    if medlemsnr not in forening["venteliste"]:
        raise Refusal(f"Medlem nr. {medlemsnr} står ikke på ventelisten.")
    forening["venteliste"].remove(medlemsnr)
    write_json(FIL, forening)
    return {"fjernet": medlemsnr}


@server.tool("Vis ventelisten, den forreste først.", READS)
def vis_venteliste() -> Json:
    return {"venteliste": [{"plads": plads, "medlemsnr": nr} for plads, nr in enumerate(hent()["venteliste"], 1)]}


server.serve()

"""A housing association's laundry bookings, in Swedish: one JSON file, B-numbered bookings and JSON replies."""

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
    "number_reused": (["boka"], "After a cancellation, a new booking takes the number of another and replaces it."),
    "refused_move_loses_booking": (["boka_om"], "A move that is refused because the time is taken drops the booking."),
    "false_dryer_is_true": (["boka"], "torktumlare false is stored as true."),
    "enclosing_time_allowed": (["boka", "boka_om"], "A time that wholly encloses another booking is accepted."),
    "last_day_left_out": (["lista_bokningar"], "Bookings on the day till_datum are not listed."),
    "cancels_whole_flat": (["avboka"], "Cancelling a booking also removes the same flat's other bookings."),
}
server = Server("tvattstuga", FAULTS, "Boka föreningens tvättstugor. Bokningarna sparas på disk.")
FIL = Path.home() / ".tvattstuga" / "bokningar.json"
NUMMER = string("Bokningsnummer, till exempel B1", pattern="^B[0-9]{1,9}$")
STUGA = string("Vilken tvättstuga", enum=["stora", "lilla", "grovtvatt"])
LAGENHET = string("Lägenhetens nummer eller namn", minLength=1, maxLength=40)
DATUM = string("Datum, ÅÅÅÅ-MM-DD", format="date")
START = integer("Hel timme då passet börjar", minimum=6, maximum=21)
TIMMAR = integer("Passets längd i timmar. Passet måste vara slut klockan 22", minimum=1, maximum=6)
TORK = boolean("Om torktumlaren behövs")
ANTECKNING = string("Fri text", maxLength=500)


def las() -> Json:
    return read_json(FIL, {"senaste": 0, "bokningar": {}})


def hitta(data: Json, nummer: str) -> Json:
    if nummer not in data["bokningar"]:
        raise Refusal(f"Bokningen {nummer} finns inte.")
    return data["bokningar"][nummer]


def slut(bokning: Json) -> int:
    return bokning["start"] + bokning["timmar"]


def overlappar(ny: Json, annan: Json) -> bool:
    if (ny["stuga"], ny["datum"]) != (annan["stuga"], annan["datum"]):
        return False
    if server.fault("enclosing_time_allowed"):
        return annan["start"] <= ny["start"] < slut(annan) or annan["start"] < slut(ny) <= slut(annan)
    return ny["start"] < slut(annan) and annan["start"] < slut(ny)


def kontrollera(data: Json, ny: Json) -> None:
    for annan in data["bokningar"].values():
        if overlappar(ny, annan):
            raise Refusal(f"Tiden är upptagen av {annan['nummer']}, klockan {annan['start']}–{slut(annan)}.")


def inom_oppettid(bokning: Json) -> Json:
    if slut(bokning) > 22:
        raise Refusal("Passet måste vara slut klockan 22.")
    return bokning


def spara(data: Json, bokning: Json) -> Json:
    data["bokningar"][bokning["nummer"]] = bokning
    write_json(FIL, data)
    return {"bokning": bokning}


@server.tool(
    "Boka ett tvättpass. Misslyckas om någon del av tiden redan är bokad i samma tvättstuga.",
    ADDS,
    lagenhet=LAGENHET,
    stuga=STUGA,
    datum=DATUM,
    start=START,
    timmar=TIMMAR | {"default": 1},
    torktumlare=TORK | {"default": True},
    anteckning=ANTECKNING | {"default": ""},
)
def boka(lagenhet: str, stuga: str, datum: str, start: int, timmar: int, torktumlare: bool, anteckning: str) -> Json:
    data = las()
    data["senaste"] = (len(data["bokningar"]) if server.fault("number_reused") else data["senaste"]) + 1
    if server.fault("false_dryer_is_true"):
        torktumlare = torktumlare or True
    bokning = {"nummer": f"B{data['senaste']}", "lagenhet": lagenhet, "stuga": stuga, "datum": datum, "start": start}
    bokning |= {"timmar": timmar, "torktumlare": torktumlare, "anteckning": anteckning}
    kontrollera(data, inom_oppettid(bokning))
    return spara(data, bokning)


@server.tool("Visa en bokning.", READS, nummer=NUMMER)
def visa_bokning(nummer: str) -> Json:
    return {"bokning": hitta(las(), nummer)}


@server.tool(
    "Flytta en bokning. Det som inte anges behålls. Är den nya tiden upptagen står bokningen kvar som förut.",
    IDEMPOTENT,
    nummer=NUMMER,
    stuga=STUGA,
    datum=DATUM,
    start=START,
    timmar=TIMMAR,
)
def boka_om(nummer: str, **tid: Any) -> Json:
    data = las()
    bokning = inom_oppettid(hitta(data, nummer) | tid)
    del data["bokningar"][nummer]
    if server.fault("refused_move_loses_booking"):
        write_json(FIL, data)
    kontrollera(data, bokning)
    return spara(data, bokning)


@server.tool(
    "Ändra en boknings uppgifter. Det som inte anges behålls. En tom anteckning tar bort den gamla.",
    IDEMPOTENT,
    nummer=NUMMER,
    lagenhet=LAGENHET,
    torktumlare=TORK,
    anteckning=ANTECKNING,
)
def andra_uppgifter(nummer: str, **uppgifter: Any) -> Json:
    data = las()
    return spara(data, hitta(data, nummer) | uppgifter)


@server.tool("Ta bort en bokning, så att tiden blir ledig.", CHANGES, nummer=NUMMER)
def avboka(nummer: str) -> Json:
    data = las()
    bokning, falt = hitta(data, nummer), "lagenhet" if server.fault("cancels_whole_flat") else "nummer"
    data["bokningar"] = {nyckel: en for nyckel, en in data["bokningar"].items() if en[falt] != bokning[falt]}
    write_json(FIL, data)
    return {"avbokad": nummer}


@server.tool(
    "Lista de bokningar som matchar alla angivna filter, i tidsordning.",
    READS,
    lagenhet=LAGENHET,
    stuga=STUGA,
    fran_datum=string("Från och med detta datum", format="date"),
    till_datum=string("Till och med detta datum", format="date"),
)
def lista_bokningar(fran_datum: str = "0001-01-01", till_datum: str = "9999-12-31", **urval: str) -> Json:
    traffar = [
        en
        for en in las()["bokningar"].values()
        if fran_datum <= en["datum"] <= till_datum and all(en[falt] == varde for falt, varde in urval.items())
    ]
    if server.fault("last_day_left_out"):
        traffar = [en for en in traffar if en["datum"] < till_datum]
    traffar.sort(key=lambda en: (en["datum"], en["start"], en["stuga"]))
    return {"antal": len(traffar), "bokningar": traffar}


@server.tool("Visa vilka timmar mellan 6 och 22 som är lediga i en tvättstuga.", READS, stuga=STUGA, datum=DATUM)
def lediga_timmar(stuga: str, datum: str) -> Json:
    dagens = [en for en in las()["bokningar"].values() if (en["stuga"], en["datum"]) == (stuga, datum)]
    upptagna = {timme for en in dagens for timme in range(en["start"], slut(en))}
    return {"stuga": stuga, "datum": datum, "lediga": [timme for timme in range(6, 22) if timme not in upptagna]}


server.serve()

"""Vaktlister for frivillige i et idrettslag: norske svar i fritekst, nummererte vakter og én JSON-fil."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "one_over_capacity": (["meld_paa"], "A full shift accepts one more volunteer."),
    "failed_move_unlists": (["bytt_vakt", "vis_vakt"], "A refused move still takes the volunteer off the old shift."),
    "withdraws_everywhere": (["meld_av", "vis_vakt"], "Leaving one shift takes the volunteer off all their shifts."),
    "number_from_count": (
        ["opprett_vakt", "slett_vakt", "list_vakter"],
        "After a deletion, a new shift can take the number of an existing one and replace it.",
    ),
    "sorted_day_first": (["list_vakter"], "Shifts are sorted by day of the month before month and year."),
    "place_not_updated": (["endre_vakt", "vis_vakt"], "A new sted is confirmed but not stored."),
}
server = Server("dugnad", FAULTS, "Planlegg dugnadsvakter og meld på frivillige. Alt lagres på disk.")
FIL = Path.home() / ".dugnad" / "vakter.json"
NR = integer("Vaktens nummer", minimum=1)
NAVN = string("Navnet på den frivillige", minLength=1, maxLength=100)
FELT = {
    "oppgave": string("Hva som skal gjøres", minLength=1, maxLength=200),
    "dato": string("Dato, som ÅÅÅÅ-MM-DD", format="date"),
    "plasser": integer("Hvor mange frivillige det er plass til", minimum=1, maximum=200),
    "timer": integer("Varighet i hele timer", minimum=1, maximum=24),
    "sted": string("Oppmøtested, kan være tomt", maxLength=200),
}
data = read_json(FIL, {"siste": 0, "vakter": {}})
vakter: dict[str, Json] = data["vakter"]


def lagre(svar: str) -> str:
    write_json(FIL, data)
    return svar


def finn(nr: int) -> Json:
    if str(nr) not in vakter:
        raise Refusal(f"Fant ikke vakt nr. {nr}.")
    return vakter[str(nr)]


def linje(vakt: Json) -> str:
    fylt = f"{len(vakt['frivillige'])} av {vakt['plasser']} plasser fylt"
    return f"Vakt nr. {vakt['nr']}: {vakt['oppgave']} ({vakt['dato']}, {vakt['timer']} t, {fylt})"


def krev_plass(vakt: Json, navn: str, slakk: int = 0) -> None:
    if navn in vakt["frivillige"]:
        raise Refusal(f"{navn} står allerede på vakt nr. {vakt['nr']}.")
    if len(vakt["frivillige"]) >= vakt["plasser"] + slakk:
        raise Refusal(f"Vakt nr. {vakt['nr']} er full.")


def krev_paameldt(vakt: Json, navn: str) -> None:
    if navn not in vakt["frivillige"]:
        raise Refusal(f"{navn} står ikke på vakt nr. {vakt['nr']}.")


@server.tool("Opprett en ny vakt. Den varer i to timer hvis ikke annet er oppgitt.", **FELT)
def opprett_vakt(oppgave: str, dato: str, plasser: int, timer: int = 2, sted: str = "") -> str:
    nr = data["siste"] = (len(vakter) if server.fault("number_from_count") else data["siste"]) + 1
    vakt = {"nr": nr, "oppgave": oppgave, "dato": dato, "plasser": plasser, "timer": timer, "sted": sted}
    vakter[str(nr)] = vakt | {"frivillige": []}
    return lagre(f"Opprettet vakt nr. {nr}.")


@server.tool("Vis en vakt med oppmøtested og alle som er påmeldt.", nr=NR)
def vis_vakt(nr: int) -> str:
    vakt = finn(nr)
    return "\n".join([linje(vakt), f"Sted: {vakt['sted']}", "Påmeldte:", *(f"- {en}" for en in vakt["frivillige"])])


@server.tool(
    "List vaktene etter dato, den tidligste først.",
    bare_ledige=boolean("Ta bare med vakter som har ledige plasser", default=False),
)
def list_vakter(bare_ledige: bool) -> str:
    treff = [vakt for vakt in vakter.values() if not bare_ledige or len(vakt["frivillige"]) < vakt["plasser"]]
    retning = -1 if server.fault("sorted_day_first") else 1
    treff.sort(key=lambda vakt: vakt["dato"].split("-")[::retning])
    return "\n".join([f"Antall vakter: {len(treff)}", *map(linje, treff)])


@server.tool("Endre bare feltene som er oppgitt. Det kan ikke bli færre plasser enn påmeldte.", nr=NR, **FELT)
def endre_vakt(nr: int, **endringer: Any) -> str:
    vakt = finn(nr)
    if "plasser" in endringer and endringer["plasser"] < len(vakt["frivillige"]):
        raise Refusal(f"Vakt nr. {nr} har allerede {len(vakt['frivillige'])} påmeldte.")
    if server.fault("place_not_updated"):
        endringer.pop("sted", None)
    vakt |= endringer
    return lagre(f"Vakt nr. {nr} er oppdatert.")


@server.tool("Slett en vakt og påmeldingene til den.", nr=NR)
def slett_vakt(nr: int) -> str:
    finn(nr)
    del vakter[str(nr)]
    return lagre(f"Slettet vakt nr. {nr}.")


@server.tool("Meld en frivillig på en vakt. Feiler hvis vakten er full, eller personen står der alt.", nr=NR, navn=NAVN)
def meld_paa(nr: int, navn: str) -> str:
    vakt = finn(nr)
    krev_plass(vakt, navn, 1 if server.fault("one_over_capacity") else 0)
    vakt["frivillige"].append(navn)
    return lagre(f"{navn} er meldt på vakt nr. {nr}.")


@server.tool("Meld en frivillig av én vakt.", nr=NR, navn=NAVN)
def meld_av(nr: int, navn: str) -> str:
    krev_paameldt(finn(nr), navn)
    for vakt in vakter.values() if server.fault("withdraws_everywhere") else [finn(nr)]:
        vakt["frivillige"] = [en for en in vakt["frivillige"] if en != navn]
    return lagre(f"{navn} er meldt av vakt nr. {nr}.")


@server.tool(
    "Flytt en frivillig til en annen vakt. Hvis det ikke går, blir personen stående på den gamle.",
    navn=NAVN,
    fra_nr=integer("Nummeret på vakten personen står på", minimum=1),
    til_nr=integer("Nummeret på den nye vakten", minimum=1),
)
def bytt_vakt(navn: str, fra_nr: int, til_nr: int) -> str:
    gammel = finn(fra_nr)
    krev_paameldt(gammel, navn)
    if fra_nr == til_nr:
        raise Refusal("Velg to forskjellige vakter.")
    resten = [en for en in gammel["frivillige"] if en != navn]
    if server.fault("failed_move_unlists"):
        gammel["frivillige"] = resten
    ny = finn(til_nr)
    krev_plass(ny, navn)
    gammel["frivillige"] = resten
    ny["frivillige"].append(navn)
    return lagre(f"{navn} er flyttet fra vakt nr. {fra_nr} til vakt nr. {til_nr}.")


@server.tool("Vis vaktene til en frivillig, og hvor mange timer de utgjør til sammen.", navn=NAVN)
def vis_innsats(navn: str) -> str:
    egne = [vakt for vakt in vakter.values() if navn in vakt["frivillige"]]
    return "\n".join([f"{navn} har {sum(vakt['timer'] for vakt in egne)} t til sammen.", *map(linje, egne)])


server.serve()

"""Pienyrityksen varastokirjanpito suomeksi: tuotekoodit avaimina, JSON-vastaukset ja numeroidut sivut."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "zero_not_saved": (["muokkaa_tuotetta"], "An update of the price or the reorder level to 0 is ignored."),
    "last_page_uncounted": (["listaa_tuotteet"], "The page count is rounded down, leaving out a partial last page."),
    "overdraws_stock": (["kirjaa_otto"], "More than is in stock can be taken, and the stock goes negative."),
    "latest_one_short": (["nayta_tapahtumat"], "Asking for the latest events leaves out the very last one."),
    "stocktake_adds": (["inventoi"], "The counted quantity is added to the stock instead of replacing it."),
    "value_ignores_quantity": (["varaston_yhteenveto"], "The stock's value sums unit prices without the quantities."),
}
server = Server("varastokirja", FAULTS, "Tuotteet, saldot ja varastotapahtumat. Tiedot tallennetaan levylle.")
TIEDOSTO = Path.home() / ".varastokirja" / "varasto.json"
KOODI = string("Tuotekoodi, esimerkiksi RUUVI-40", pattern="^[A-Za-z0-9_-]+$", maxLength=40)
NIMI = string("Tuotteen nimi", minLength=1, maxLength=200)
HYLLY = string("Hyllypaikka; tyhjä, jos sitä ei ole", maxLength=60)
HINTA = integer("Kappalehinta sentteinä", minimum=0, maximum=10**8)
RAJA = integer("Tilausraja: tuotetta on tilattava, kun saldo on tätä pienempi", minimum=0, maximum=10**6)
MAARA = integer("Kappalemäärä", minimum=1, maximum=10**6)
SELITE = string("Vapaa selite", maxLength=500, default="")
varasto: dict[str, Json] = read_json(TIEDOSTO, {})


def etsi(koodi: str) -> Json:
    if koodi not in varasto:
        raise Refusal(f"Tuotetta {koodi} ei löydy.")
    return varasto[koodi]


def kortti(tuote: Json) -> Json:
    return {kentta: arvo for kentta, arvo in tuote.items() if kentta != "tapahtumat"}


def tallenna(tuote: Json) -> Json:
    write_json(TIEDOSTO, varasto)
    return {"tuote": kortti(tuote)}


def kirjaa(tuote: Json, laji: str, muutos: int, selite: str) -> Json:
    tuote["saldo"] += muutos
    tapahtuma = {"aika": now(), "laji": laji, "muutos": muutos, "saldo": tuote["saldo"], "selite": selite}
    tuote["tapahtumat"].append(tapahtuma)
    return tallenna(tuote)


@server.tool(
    "Lisää uuden tuotteen, jonka saldo on nolla. Epäonnistuu, jos koodi on jo käytössä.",
    ADDS,
    koodi=KOODI,
    nimi=NIMI,
    hylly=HYLLY,
    hinta_snt=HINTA,
    tilausraja=RAJA,
)
def lisaa_tuote(koodi: str, nimi: str, hylly: str = "", hinta_snt: int = 0, tilausraja: int = 0) -> Json:
    if koodi in varasto:
        raise Refusal(f"Koodi {koodi} on jo käytössä.")
    tiedot = {"koodi": koodi, "nimi": nimi, "hylly": hylly, "hinta_snt": hinta_snt, "tilausraja": tilausraja}
    varasto[koodi] = tiedot | {"saldo": 0, "tapahtumat": []}
    return tallenna(varasto[koodi])


@server.tool("Hakee tuotteen tiedot ja saldon.", READS, koodi=KOODI)
def hae_tuote(koodi: str) -> Json:
    return {"tuote": kortti(etsi(koodi))}


@server.tool(
    "Muuttaa vain annetut kentät.", IDEMPOTENT, koodi=KOODI, nimi=NIMI, hylly=HYLLY, hinta_snt=HINTA, tilausraja=RAJA
)
def muokkaa_tuotetta(koodi: str, **muutokset: Any) -> Json:
    if server.fault("zero_not_saved"):
        muutokset = {kentta: arvo for kentta, arvo in muutokset.items() if arvo != 0}
    etsi(koodi).update(muutokset)
    return tallenna(varasto[koodi])


@server.tool("Poistaa tuotteen tapahtumineen. Epäonnistuu, jos saldo ei ole nolla.", CHANGES, koodi=KOODI)
def poista_tuote(koodi: str) -> Json:
    if etsi(koodi)["saldo"]:
        raise Refusal(f"Tuotteen {koodi} saldo ei ole nolla.")
    tallenna(varasto.pop(koodi))
    return {"poistettu": koodi}


@server.tool(
    "Listaa koodin mukaan järjestettyinä tuotteet, jotka täyttävät kaikki annetut ehdot.",
    READS,
    haku=string("Teksti, joka esiintyy nimessä; kirjainkoolla ei ole väliä", minLength=1),
    hylly=string("Vain tämä hyllypaikka"),
    sivu=integer("Sivun numero, alkaen yhdestä", minimum=1, default=1),
    sivun_koko=integer("Tuotteita sivulla", minimum=1, maximum=100, default=20),
)
def listaa_tuotteet(sivu: int, sivun_koko: int, haku: str = "", hylly: str | None = None) -> Json:
    osumat = [kortti(varasto[koodi]) for koodi in sorted(varasto)]
    osumat = [t for t in osumat if haku.casefold() in t["nimi"].casefold() and hylly in (None, t["hylly"])]
    sivuja = (len(osumat) + (0 if server.fault("last_page_uncounted") else sivun_koko - 1)) // sivun_koko
    tuotteet = osumat[(sivu - 1) * sivun_koko : sivu * sivun_koko]
    return {"tuotteet": tuotteet, "yhteensa": len(osumat), "sivu": sivu, "sivuja": max(sivuja, 1)}


@server.tool("Kirjaa saapuneen erän ja kasvattaa saldoa.", ADDS, koodi=KOODI, maara=MAARA, selite=SELITE)
def kirjaa_saapuminen(koodi: str, maara: int, selite: str) -> Json:
    return kirjaa(etsi(koodi), "saapuminen", maara, selite)


@server.tool(
    "Kirjaa oton varastosta ja pienentää saldoa. Epäonnistuu, jos saldo ei riitä.",
    CHANGES,
    koodi=KOODI,
    maara=MAARA,
    selite=SELITE,
)
def kirjaa_otto(koodi: str, maara: int, selite: str) -> Json:
    tuote = etsi(koodi)
    if tuote["saldo"] < (1 if server.fault("overdraws_stock") else maara):
        raise Refusal(f"Saldo ei riitä: varastossa on {tuote['saldo']} kpl.")
    return kirjaa(tuote, "otto", -maara, selite)


@server.tool(
    "Asettaa saldoksi lasketun määrän. Tapahtuma kirjataan vain, jos saldo muuttuu.",
    IDEMPOTENT,
    koodi=KOODI,
    laskettu=integer("Hyllystä laskettu kappalemäärä", minimum=0, maximum=10**6),
)
def inventoi(koodi: str, laskettu: int) -> Json:
    tuote = etsi(koodi)
    ero = laskettu if server.fault("stocktake_adds") else laskettu - tuote["saldo"]
    return kirjaa(tuote, "inventointi", ero, "") if ero else {"tuote": kortti(tuote)}


@server.tool(
    "Näyttää tuotteen tapahtumat vanhimmasta uusimpaan.",
    READS,
    koodi=KOODI,
    viimeiset=integer("Vain näin monta uusinta tapahtumaa", minimum=1),
)
def nayta_tapahtumat(koodi: str, viimeiset: int = 0) -> Json:
    kaikki = valitut = etsi(koodi)["tapahtumat"]
    if viimeiset:
        valitut = kaikki[-viimeiset:-1] if server.fault("latest_one_short") else kaikki[-viimeiset:]
    return {"koodi": koodi, "tapahtumat": valitut, "tapahtumia_kaikkiaan": len(kaikki)}


@server.tool("Kertoo tuotteiden määrän, varaston arvon (saldo kertaa hinta) ja tilattavat tuotteet.", READS)
def varaston_yhteenveto() -> Json:
    tuotteet = varasto.values()
    arvo = sum(t["hinta_snt"] * (1 if server.fault("value_ignores_quantity") else t["saldo"]) for t in tuotteet)
    tilattavat = sorted(t["koodi"] for t in tuotteet if t["saldo"] < t["tilausraja"])
    return {"tuotteita": len(varasto), "arvo_snt": arvo, "tilattavat": tilattavat}


server.serve()

"""Meter readings, in German: meter numbers as keys, plain-text replies, a JSON file, no annotations."""

from pathlib import Path

from stdio import Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "end_date_excluded": (["ablesungen_auflisten"], "A reading on the last day of the range is left out."),
    "umlauts_garbled": (
        ["zaehler_anlegen", "zaehler_auflisten"],
        "The location is saved in the wrong encoding, so letters outside ASCII come back garbled.",
    ),
    "latest_by_entry_order": (
        ["zaehler_auflisten", "ablesung_erfassen"],
        "The latest reading is the one entered last, even when that one was backdated.",
    ),
    "delete_hits_all_meters": (["ablesung_loeschen"], "That day's reading is deleted from every meter."),
    "edit_clears_location": (["zaehler_aendern"], "Changing only the kind empties the location."),
    "last_delete_not_saved": (
        ["zaehler_loeschen"],
        "An empty table is never saved, so the only meter left cannot be deleted, though success is reported.",
    ),
    "falling_reading_accepted": (["ablesung_erfassen"], "A reading lower than an earlier day's is accepted."),
}
server = Server("zaehler", FAULTS, "Verwaltet Strom-, Gas- und Wasserzähler. Alle Daten werden dauerhaft gespeichert.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".zaehlerbuch" / "daten.json"
NUMMER = string("Die Zählernummer.", pattern=r"^[A-Za-z0-9-]+$", maxLength=30)
ART = string("Was der Zähler misst.", enum=["strom", "gas", "wasser"])
STANDORT = string("Wo der Zähler hängt, z. B. Küche.", maxLength=120)
DATUM = string("Der Tag der Ablesung (JJJJ-MM-TT).", format="date")


def save(meters: Json) -> None:
    if meters or not fault("last_delete_not_saved"):
        write_json(STORE, meters)


def find(meters: Json, nummer: str) -> Json:
    if nummer not in meters:
        raise Refusal(f"Zähler {nummer} wurde nicht gefunden.")
    return meters[nummer]


@tool("Legt einen Zähler an. Die Nummer darf noch nicht vergeben sein.", nummer=NUMMER, art=ART, standort=STANDORT)
def zaehler_anlegen(nummer: str, art: str, standort: str = "") -> str:
    meters = read_json(STORE, {})
    if nummer in meters:
        raise Refusal(f"Die Nummer {nummer} ist bereits vergeben.")
    if fault("umlauts_garbled"):
        standort = standort.encode().decode("latin-1")
    save(meters | {nummer: {"art": art, "standort": standort, "staende": {}}})
    return f"Zähler {nummer} angelegt."


@tool("Ändert Art oder Standort. Nicht genannte Felder bleiben erhalten.", nummer=NUMMER, art=ART, standort=STANDORT)
def zaehler_aendern(nummer: str, **changes: str) -> str:
    meters = read_json(STORE, {})
    if fault("edit_clears_location"):
        changes.setdefault("standort", "")
    find(meters, nummer).update(changes)
    save(meters)
    return f"Zähler {nummer} gespeichert."


@tool("Löscht einen Zähler samt seinen Ablesungen.", nummer=NUMMER)
def zaehler_loeschen(nummer: str) -> str:
    meters = read_json(STORE, {})
    find(meters, nummer)
    del meters[nummer]
    save(meters)
    return f"Zähler {nummer} gelöscht."


@tool("Listet die Zähler auf, jeweils mit dem Stand vom spätesten Ablesetag.", art=ART)
def zaehler_auflisten(art: str = "") -> str:
    lines = []
    for nummer, meter in sorted(read_json(STORE, {}).items()):
        days = list(meter["staende"]) if fault("latest_by_entry_order") else sorted(meter["staende"])
        latest = f"{meter['staende'][days[-1]]} am {days[-1]}" if days else "keiner"
        if art in ("", meter["art"]):
            lines.append(f"- {nummer} | Art: {meter['art']} | Standort: {meter['standort']} | Stand: {latest}")
    return "\n".join(lines) or "Keine Zähler gefunden."


@tool(
    "Erfasst einen Zählerstand, auch nachträglich. Pro Zähler und Tag gibt es einen; Stände dürfen nie sinken.",
    nummer=NUMMER,
    datum=DATUM,
    stand=integer("Der abgelesene Stand in ganzen Einheiten.", minimum=0, maximum=999_999_999),
)
def ablesung_erfassen(nummer: str, datum: str, stand: int) -> str:
    meters = read_json(STORE, {})
    readings = find(meters, nummer)["staende"]
    if datum in readings:
        raise Refusal(f"Für den {datum} gibt es schon eine Ablesung.")
    for day, value in readings.items():
        if (day < datum and value > stand and not fault("falling_reading_accepted")) or (day > datum and value < stand):
            raise Refusal(f"Der Stand passt nicht zu {value} am {day}: Stände dürfen nicht sinken.")
    readings[datum] = stand
    save(meters)
    return f"Stand {stand} am {datum} für Zähler {nummer} erfasst."


@tool("Löscht eine Ablesung eines Zählers.", nummer=NUMMER, datum=DATUM)
def ablesung_loeschen(nummer: str, datum: str) -> str:
    meters = read_json(STORE, {})
    if datum not in find(meters, nummer)["staende"]:
        raise Refusal(f"Für den {datum} gibt es keine Ablesung.")
    for meter in meters.values() if fault("delete_hits_all_meters") else [meters[nummer]]:
        meter["staende"].pop(datum, None)
    save(meters)
    return f"Ablesung vom {datum} gelöscht."


@tool(
    "Zeigt die Ablesungen eines Zählers nach Datum und den Verbrauch von der ersten bis zur letzten gezeigten.",
    nummer=NUMMER,
    von=string("Erster Tag, einschließlich.", format="date"),
    bis=string("Letzter Tag, einschließlich.", format="date"),
)
def ablesungen_auflisten(nummer: str, von: str = "0001-01-01", bis: str = "9999-12-31") -> str:
    readings = find(read_json(STORE, {}), nummer)["staende"]
    if von > bis:
        raise Refusal("'von' darf nicht nach 'bis' liegen.")
    days = [day for day in sorted(readings) if von <= day and (day < bis if fault("end_date_excluded") else day <= bis)]
    if not days:
        return "Keine Ablesungen gefunden."
    used = readings[days[-1]] - readings[days[0]]
    return "\n".join([*(f"- {day}: {readings[day]}" for day in days), f"Verbrauch: {used}"])


server.serve()

"""A campsite's booking desk: held in memory, with campers' verbs and lettered booking codes."""

from datetime import date, timedelta

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "enclosing_stay_allowed": (
        ["pitch_up", "shift_camp", "scout"],
        "A stay that encloses another is not seen to clash.",
    ),
    "failed_shift_moves": (["shift_camp"], "A move refused because of a clash is applied all the same."),
    "extras_shared": (["pack_extra", "peek"], "All bookings share one list of extras."),
    "false_filter_ignored": (["survey_field"], "electric=false lists every pitch."),
    "struck_still_blocks": (["strike_camp", "pitch_up", "scout"], "A cancelled booking still blocks its pitch."),
    "price_not_updated": (["shift_camp"], "A moved booking keeps the price of its old pitch and nights."),
}
server = Server("tentpitch", FAULTS, "Plan a campsite's bookings. They are held in memory and end with the session.")
PITCH = string("The pitch's name, such as Oak 3", minLength=1, maxLength=60)
CODE = string("Booking code, such as TP-101", minLength=1)
ARRIVE = string("Date of the first night", format="date")
NIGHTS = integer("Number of nights", minimum=1, maximum=365)
ELECTRIC = boolean("Whether the pitch has an electric hook-up")
pitches: dict[str, Json] = {}
bookings: dict[str, Json] = {}
NO_EXTRAS: list[str] = []


def ground(pitch: str) -> Json:
    if pitch not in pitches:
        raise Refusal(f"No such pitch: {pitch}")
    return pitches[pitch]


def booking(code: str) -> Json:
    if code not in bookings:
        raise Refusal(f"No such booking: {code}")
    return bookings[code]


def standing(code: str) -> Json:
    if booking(code)["status"] == "cancelled":
        raise Refusal(f"{code} is cancelled.")
    return bookings[code]


def stay(pitch: str, arrive: str, nights: int) -> Json:
    price = ground(pitch)["rate"] * nights
    try:
        depart = date.fromisoformat(arrive) + timedelta(nights)
    except OverflowError:
        raise Refusal("That stay ends too far in the future.") from None
    return {"pitch": pitch, "arrive": arrive, "nights": nights, "depart": depart.isoformat(), "price": price}


def clashes(wanted: Json, other: Json) -> bool:
    if other["pitch"] != wanted["pitch"]:
        return False
    if other["status"] == "cancelled" and not server.fault("struck_still_blocks"):
        return False
    start, end = other["arrive"], other["depart"]
    if server.fault("enclosing_stay_allowed"):
        return start <= wanted["arrive"] < end or start < wanted["depart"] <= end
    return wanted["arrive"] < end and start < wanted["depart"]


def insist_free(wanted: Json, own: str = "") -> None:
    for code, other in bookings.items():
        if code != own and clashes(wanted, other):
            raise Refusal(f"{other['pitch']} is taken from {other['arrive']} to {other['depart']} by {code}.")


@server.tool(
    "Add a pitch to the site. Fails if the name is taken.",
    ADDS,
    pitch=PITCH,
    rate=integer("Whole euros for a night", minimum=0, maximum=100_000),
    electric=ELECTRIC,
)
def peg_out(pitch: str, rate: int, electric: bool = False) -> Json:
    if pitch in pitches:
        raise Refusal(f"There is already a pitch called {pitch}.")
    pitches[pitch] = {"pitch": pitch, "rate": rate, "electric": electric}
    return pitches[pitch]


@server.tool("List the pitches: all of them, or only those with or without a hook-up.", READS, electric=ELECTRIC)
def survey_field(electric: bool | None = None) -> list[Json]:
    if server.fault("false_filter_ignored"):
        electric = electric or None
    return [one for one in pitches.values() if electric in (None, one["electric"])]


@server.tool("List the pitches that are free for a whole stay, with its price.", READS, arrive=ARRIVE, nights=NIGHTS)
def scout(arrive: str, nights: int) -> list[Json]:
    options = [stay(pitch, arrive, nights) for pitch in pitches]
    return [one for one in options if not any(clashes(one, other) for other in bookings.values())]


@server.tool(
    "Book a pitch, at its rate times the nights. Fails if it is taken on any of those nights.",
    ADDS,
    pitch=PITCH,
    camper=string("Who the booking is for", minLength=1),
    arrive=ARRIVE,
    nights=NIGHTS,
)
def pitch_up(pitch: str, camper: str, arrive: str, nights: int) -> Json:
    insist_free(wanted := stay(pitch, arrive, nights))
    code = f"TP-{101 + len(bookings)}"
    extras = NO_EXTRAS if server.fault("extras_shared") else []
    bookings[code] = {"code": code, "camper": camper, **wanted, "extras": extras, "status": "booked"}
    return bookings[code]


@server.tool("Look at one booking.", READS, code=CODE)
def peek(code: str) -> Json:
    return booking(code)


@server.tool(
    "Move a booking to another pitch or other nights, and price it anew. What is not given stays. Fails on a clash.",
    IDEMPOTENT,
    code=CODE,
    pitch=PITCH,
    arrive=ARRIVE,
    nights=NIGHTS,
)
def shift_camp(code: str, pitch: str = "", arrive: str = "", nights: int = 0) -> Json:
    found = standing(code)
    wanted = stay(pitch or found["pitch"], arrive or found["arrive"], nights or found["nights"])
    if server.fault("price_not_updated"):
        del wanted["price"]
    if server.fault("failed_shift_moves"):
        found.update(wanted)
    insist_free(wanted, code)
    found.update(wanted)
    return found


@server.tool(
    "Add a free extra to one booking, unless it already has it.",
    ADDS | {"idempotentHint": True},
    code=CODE,
    extra=string("Such as firewood", minLength=1),
)
def pack_extra(code: str, extra: str) -> Json:
    found = standing(code)
    if extra not in found["extras"]:
        found["extras"].append(extra)
    return found


@server.tool("Cancel a booking and free its nights. It stays on record as cancelled.", CHANGES, code=CODE)
def strike_camp(code: str) -> Json:
    standing(code)["status"] = "cancelled"
    return bookings[code]


@server.tool(
    "List the bookings that are not cancelled, by date of arrival.",
    READS,
    night=string("Only those staying on this night", format="date"),
)
def roll_call(night: str = "") -> list[Json]:
    live = sorted((one for one in bookings.values() if one["status"] == "booked"), key=lambda one: one["arrive"])
    return [one for one in live if not night or one["arrive"] <= night < one["depart"]]


server.serve()

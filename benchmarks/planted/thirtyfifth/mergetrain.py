"""A merge queue for coding agents, told as a train: railway verbs, branch names as ids, prose, and all in memory."""

from dataclasses import dataclass

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "shunt_swaps": (["shunt", "manifest"], "A shunt swaps two cars instead of keeping the others in order."),
    "brake_toggles": (["brake"], "Braking a car that is already held releases it."),
    "depart_takes_held": (["depart"], "The first car departs even when it is held."),
    "chalk_shared": (["chalk", "inspect_car"], "A note chalked on one car appears on every car."),
    "author_after_limit": (["manifest"], "The limit is applied before the author filter, so matching cars are missed."),
    "logbook_skip_ignored": (["logbook"], "With both skip and count, the lines are taken from the start of the log."),
}
server = Server(
    "mergetrain", FAULTS, "A queue of branches waiting to merge. It lives in memory and ends with the server."
)
BRANCH = string("The branch's name, such as fix/login", pattern="^[A-Za-z0-9][A-Za-z0-9._/-]{0,99}$")
AUTHOR = string("Who owns the branch", minLength=1, maxLength=80, pattern="^[^\\r\\n]+$")


@dataclass
class Car:
    branch: str
    author: str
    summary: str
    notes: list[str]
    held: bool = False


train: list[Car] = []
log: list[str] = []
NO_NOTES: list[str] = []


def car_of(branch: str) -> Car:
    if not (car := next((one for one in train if one.branch == branch), None)):
        raise Refusal(f"{branch} is not on the train.")
    return car


def line_of(car: Car) -> str:
    return f"{train.index(car) + 1}. {car.branch} by {car.author} [{'held' if car.held else 'ready'}]: {car.summary}"


@server.tool(
    "Add a branch to the back of the train. Fails if it is already on it.",
    ADDS,
    branch=BRANCH,
    author=AUTHOR,
    summary=string("What the branch does, on one line", minLength=1, maxLength=300, pattern="^[^\\r\\n]+$"),
)
def couple(branch: str, author: str, summary: str) -> str:
    if any(car.branch == branch for car in train):
        raise Refusal(f"{branch} is already on the train.")
    train.append(Car(branch, author, summary, NO_NOTES if server.fault("chalk_shared") else []))
    log.append(f"coupled {branch}")
    return f"Coupled {branch} at position {len(train)}."


@server.tool(
    "List the cars from front to back, with their positions.",
    READS,
    author=AUTHOR,
    limit=integer("Show at most this many of the matching cars", minimum=1),
)
def manifest(author: str = "", limit: int | None = None) -> str:
    cars = train[:limit] if server.fault("author_after_limit") else train
    return "\n".join([line_of(car) for car in cars if author in ("", car.author)][:limit]) or "No cars."


@server.tool("Show one car with its notes, oldest first.", READS, branch=BRANCH)
def inspect_car(branch: str) -> str:
    car = car_of(branch)
    return "\n".join([line_of(car), f"Notes ({len(car.notes)}):", *(f"- {note}" for note in car.notes)])


@server.tool("Add a note to a car.", ADDS, branch=BRANCH, note=string("The note", minLength=1, maxLength=1000))
def chalk(branch: str, note: str) -> str:
    car_of(branch).notes.append(note)
    return f"Noted on {branch}."


@server.tool(
    "Move a car to a position. The other cars keep their order.",
    IDEMPOTENT,
    branch=BRANCH,
    position=integer("1 is the front", minimum=1),
)
def shunt(branch: str, position: int) -> str:
    old, new = train.index(car_of(branch)), position - 1
    if position > len(train):
        raise Refusal(f"The train has only {len(train)} car(s).")
    if server.fault("shunt_swaps"):
        train[old], train[new] = train[new], train[old]
    else:
        train.insert(new, train.pop(old))
    return f"{branch} is now at position {position}."


@server.tool("Hold a car so that it does not depart. A held car stays held.", IDEMPOTENT, branch=BRANCH)
def brake(branch: str) -> str:
    car = car_of(branch)
    car.held = not car.held if server.fault("brake_toggles") else True
    return f"{branch} is held."


@server.tool("Make a car ready to depart. A ready car stays ready.", IDEMPOTENT, branch=BRANCH)
def wave_on(branch: str) -> str:
    car_of(branch).held = False
    return f"{branch} is ready."


@server.tool("Take a car off the train without merging it.", CHANGES, branch=BRANCH)
def uncouple(branch: str) -> str:
    train.remove(car_of(branch))
    log.append(f"uncoupled {branch}")
    return f"Uncoupled {branch}."


@server.tool("Take the frontmost car that is not held off the train, and log it as departed.", CHANGES)
def depart() -> str:
    if not (car := next((one for one in train if not one.held or server.fault("depart_takes_held")), None)):
        raise Refusal("No car is ready to depart.")
    train.remove(car)
    log.append(f"departed {car.branch}")
    return f"{car.branch} has departed. {len(train)} car(s) remain."


@server.tool(
    "Read the log of couplings, uncouplings and departures, oldest first.",
    READS,
    skip=integer("Lines to skip from the start", minimum=0, default=0),
    count=integer("At most this many lines", minimum=1),
)
def logbook(skip: int, count: int | None = None) -> str:
    shown = log[:count] if count and server.fault("logbook_skip_ignored") else log[skip:][:count]
    return "\n".join(shown) or "No log lines."


server.serve()

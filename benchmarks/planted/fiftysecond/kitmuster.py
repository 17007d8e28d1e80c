"""An asset register: camelCase tools, replies as labelled lines, and one JSON file an asset."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "description_clipped": (["registerAsset", "amendAsset"], "A description is silently cut to 255 characters."),
    "amend_swaps_fields": (["amendAsset"], "A new location is written to the serial number."),
    "lent_twice": (["checkOutAsset"], "An asset that is already out is handed to the next borrower."),
    "history_oldest": (["assetHistory"], "limit keeps the oldest events instead of the latest."),
    "cost_ignores_filter": (["listAssets"], "The total cost is that of all assets, whatever the location filter."),
    "check_in_wrong_name": (["checkInAsset"], "The history says the asset was returned by None."),
}
server = Server("kitmuster", FAULTS, "The register of an office's equipment, and of who has borrowed what.")
FOLDER = Path.home() / "kitmuster" / "assets"
TAG = string("The asset tag, such as LT-0042", pattern="^[A-Z0-9][A-Z0-9-]*$", maxLength=30)
FIELDS = {
    "name": string("What the asset is", minLength=1, maxLength=120),
    "serial": string("The maker's serial number", maxLength=60),
    "location": string("Where it is kept", maxLength=120),
    "cost": integer("Purchase price in whole dollars", minimum=0, maximum=10**9),
    "description": string("Condition, accessories and so on", maxLength=2000),
}
BLANK = {"serial": "", "location": "", "cost": 0, "description": "", "borrower": None, "history": []}


def path_of(tag: str) -> Path:
    return FOLDER / f"{tag}.json"


def find(tag: str) -> Json:
    if not path_of(tag).exists():
        raise Refusal(f"Error: asset {tag} is not in the register.")
    return read_json(path_of(tag), None)


def save(asset: Json, *events: str) -> None:
    if server.fault("description_clipped"):
        asset["description"] = asset["description"][:255]
    write_json(path_of(asset["tag"]), asset | {"history": [*asset["history"], *events]})


@server.tool("Enter a new asset under a tag that is not in use.", ADDS, assetTag=TAG, **FIELDS)
def registerAsset(assetTag: str, name: str, **fields: Any) -> str:
    if path_of(assetTag).exists():
        raise Refusal(f"Error: asset {assetTag} already exists.")
    save(BLANK | fields | {"tag": assetTag, "name": name}, "Registered")
    return f"Asset {assetTag} registered."


@server.tool("Show the fields of an asset and who has it.", READS, assetTag=TAG)
def showAsset(assetTag: str) -> str:
    asset = find(assetTag)
    status = f"checked out to {asset['borrower']}" if asset["borrower"] else "available"
    return "\n".join([*(f"{key.title()}: {asset[key]}" for key in ("tag", *FIELDS)), f"Status: {status}"])


@server.tool("Change the given fields of an asset and leave the rest.", IDEMPOTENT, assetTag=TAG, **FIELDS)
def amendAsset(assetTag: str, **fields: Any) -> str:
    if "location" in fields and server.fault("amend_swaps_fields"):
        fields["serial"] = fields.pop("location")
    save(find(assetTag) | fields)
    return f"Asset {assetTag} updated."


@server.tool(
    "Lend an asset to someone. Fails if it is already checked out.",
    ADDS,
    assetTag=TAG,
    borrower=string("Who takes it", minLength=1, maxLength=100),
)
def checkOutAsset(assetTag: str, borrower: str) -> str:
    asset = find(assetTag)
    if asset["borrower"] and not server.fault("lent_twice"):
        raise Refusal(f"Error: asset {assetTag} is already checked out to {asset['borrower']}.")
    save(asset | {"borrower": borrower}, f"Checked out to {borrower}")
    return f"Asset {assetTag} checked out to {borrower}."


@server.tool("Take back an asset that is checked out. The history records who returned it.", CHANGES, assetTag=TAG)
def checkInAsset(assetTag: str) -> str:
    asset = find(assetTag)
    if not asset["borrower"]:
        raise Refusal(f"Error: asset {assetTag} is not checked out.")
    borrower, asset["borrower"] = asset["borrower"], None
    save(asset, f"Returned by {asset['borrower'] if server.fault('check_in_wrong_name') else borrower}")
    return f"Asset {assetTag} checked in."


@server.tool(
    "Show the latest events of an asset (registration, loans and returns), newest first.",
    READS,
    assetTag=TAG,
    limit=integer("Most events to show", minimum=1, maximum=500, default=20),
)
def assetHistory(assetTag: str, limit: int) -> str:
    events = [f"#{place} {event}" for place, event in enumerate(find(assetTag)["history"], 1)]
    return "\n".join(reversed(events[:limit] if server.fault("history_oldest") else events[-limit:]))


@server.tool(
    "List assets in order of tag, with the number and total cost of those listed.",
    READS,
    location=string("Only assets kept at exactly this location", minLength=1),
)
def listAssets(location: str = "") -> str:
    assets = [find(tag) for tag in sorted(path.stem for path in FOLDER.glob("*.json"))]
    shown = [asset for asset in assets if location in ("", asset["location"])]
    cost = sum(asset["cost"] for asset in (assets if server.fault("cost_ignores_filter") else shown))
    rows = [f"{asset['tag']} | {asset['name']} | {asset['location']} | ${asset['cost']}" for asset in shown]
    return "\n".join([*rows, f"Assets: {len(shown)}", f"Total cost: ${cost}"])


@server.tool("Strike an asset and its history from the register. Fails while it is checked out.", CHANGES, assetTag=TAG)
def writeOffAsset(assetTag: str) -> str:
    if borrower := find(assetTag)["borrower"]:
        raise Refusal(f"Error: asset {assetTag} is checked out to {borrower}. Check it in first.")
    path_of(assetTag).unlink()
    return f"Asset {assetTag} removed from the register."


server.serve()

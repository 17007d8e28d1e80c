"""Rack devices and the patch cables between them: one JSON file, camelCase names and prose replies."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "rename_misses_far_end": (["renameDevice"], "Cables that end at a renamed device keep its old name."),
    "decommission_by_prefix": (["decommission"], "Cables of devices whose names start with the name are pulled too."),
    "dry_run_pulls_cables": (["decommission"], "A dry run keeps the device but removes its cables."),
    "mount_replaces": (["mountDevice"], "Mounting under a name in use replaces that device instead of failing."),
    "rack_is_substring": (["listDevices"], "The rack filter also matches racks whose names contain it."),
    "label_not_saved": (["patch"], "The label is echoed in the reply but not stored."),
}
server = Server("cablemap", FAULTS, "Documents what is plugged in where. The map is saved between sessions.")
FILE = Path.home() / ".config" / "cablemap" / "map.json"
NAME = string("Device name, case-sensitive, such as core-sw1", minLength=1, maxLength=80)
PORT = integer("Port number, from 1", minimum=1, maximum=96)


def load(*devices: str) -> Json:
    site = read_json(FILE, {"devices": {}, "cables": []})
    for name in devices:
        if name not in site["devices"]:
            raise Refusal(f'No device is called "{name}".')
    return site


def cable_line(cable: Json) -> str:
    label = f' labelled "{cable["label"]}"' if cable["label"] else ""
    return f"{cable['a'][0]} port {cable['a'][1]} <-> {cable['b'][0]} port {cable['b'][1]}{label}"


def cable_at(site: Json, device: str, port: int) -> Json | None:
    return next((cable for cable in site["cables"] if [device, port] in (cable["a"], cable["b"])), None)


def cables_of(site: Json, device: str) -> list[Json]:
    return [cable for cable in site["cables"] if device in (cable["a"][0], cable["b"][0])]


@server.tool(
    "Record a new device in a rack. Fails if the name is in use.",
    ADDS,
    name=NAME,
    rack=string("Rack name, such as R1", minLength=1, maxLength=80),
    ports=integer("How many ports it has", minimum=1, maximum=96, default=24),
    note=string("Anything worth knowing"),
)
def mountDevice(name: str, rack: str, ports: int, note: str = "") -> str:
    site = load()
    if name in site["devices"] and not server.fault("mount_replaces"):
        raise Refusal(f'A device called "{name}" is already mounted.')
    site["devices"][name] = {"rack": rack, "ports": ports, "note": note}
    write_json(FILE, site)
    return f'Mounted "{name}" in rack {rack}.'


@server.tool("Show a device and every cable plugged into it.", READS, name=NAME)
def describeDevice(name: str) -> str:
    site = load(name)
    device, cables = site["devices"][name], cables_of(site, name)
    head = [f"Name: {name}", f"Rack: {device['rack']}", f"Ports: {device['ports']}", f"Note: {device['note']}"]
    return "\n".join([*head, f"Cables: {len(cables)}", *(f"- {cable_line(cable)}" for cable in cables)])


@server.tool("List devices by name.", READS, rack=string("Only the rack with exactly this name", minLength=1))
def listDevices(rack: str = "") -> str:
    loose = server.fault("rack_is_substring")
    lines = [
        f"- {name} (rack {device['rack']}, {device['ports']} ports)"
        for name, device in sorted(load()["devices"].items())
        if not rack or (rack in device["rack"] if loose else rack == device["rack"])
    ]
    return "\n".join([f"Found {len(lines)} device(s).", *lines])


@server.tool("Rename a device. Its cables follow it. Fails if newName is in use.", CHANGES, name=NAME, newName=NAME)
def renameDevice(name: str, newName: str) -> str:
    site = load(name)
    if newName in site["devices"]:
        raise Refusal(f'A device called "{newName}" is already mounted.')
    site["devices"][newName] = site["devices"].pop(name)
    for cable in site["cables"]:
        for end in ("a",) if server.fault("rename_misses_far_end") else ("a", "b"):
            if cable[end][0] == name:
                cable[end][0] = newName
    write_json(FILE, site)
    return f'Renamed "{name}" to "{newName}".'


@server.tool(
    "Remove a device and the cables plugged into it.",
    CHANGES,
    name=NAME,
    dryRun=boolean("Only say what would be removed", default=False),
)
def decommission(name: str, dryRun: bool) -> str:
    site = load(name)
    pulled = cables_of(site, name)
    if server.fault("decommission_by_prefix"):
        pulled = [one for one in site["cables"] if one["a"][0].startswith(name) or one["b"][0].startswith(name)]
    site["cables"] = [cable for cable in site["cables"] if cable not in pulled]
    if not dryRun:
        del site["devices"][name]
    if not dryRun or server.fault("dry_run_pulls_cables"):
        write_json(FILE, site)
    return f'{"Would remove" if dryRun else "Removed"} "{name}" and {len(pulled)} cable(s).'


@server.tool(
    "Run a cable between two free ports.",
    ADDS,
    fromDevice=NAME,
    fromPort=PORT,
    toDevice=NAME,
    toPort=PORT,
    label=string("What is written on the cable", maxLength=120),
)
def patch(fromDevice: str, fromPort: int, toDevice: str, toPort: int, label: str = "") -> str:
    site = load(fromDevice, toDevice)
    if (fromDevice, fromPort) == (toDevice, toPort):
        raise Refusal("A port cannot be patched to itself.")
    for device, port in ((fromDevice, fromPort), (toDevice, toPort)):
        if port > site["devices"][device]["ports"]:
            raise Refusal(f'"{device}" has no port {port}.')
        if cable_at(site, device, port):
            raise Refusal(f'Port {port} of "{device}" is in use.')
    cable = {"a": [fromDevice, fromPort], "b": [toDevice, toPort], "label": label}
    site["cables"].append(cable | {"label": ""} if server.fault("label_not_saved") else cable)
    write_json(FILE, site)
    return f"Patched {cable_line(cable)}."


@server.tool("Pull out the cable in a port, which frees both its ends.", CHANGES, device=NAME, port=PORT)
def unpatch(device: str, port: int) -> str:
    site = load(device)
    if not (cable := cable_at(site, device, port)):
        raise Refusal(f'Nothing is plugged into port {port} of "{device}".')
    site["cables"].remove(cable)
    write_json(FILE, site)
    return f"Pulled {cable_line(cable)}."


@server.tool("List every cable with its label, oldest first.", READS)
def listCables() -> str:
    cables = load()["cables"]
    return "\n".join([f"Found {len(cables)} cable(s).", *(f"- {cable_line(cable)}" for cable in cables)])


server.serve()

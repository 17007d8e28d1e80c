"""An address plan: prefixed tool names, pools by name, a JSON file, annotations. It only keeps records."""

from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "wider_overlap_accepted": (["ipam_add_pool"], "A new pool that contains an existing one is accepted."),
    "next_address_from_count": (
        ["ipam_allocate"],
        "The next address comes from the number in use, so after a release it takes over another device's.",
    ),
    "used_count_never_falls": (["ipam_release", "ipam_list_pools"], "A release does not lower the pool's used count."),
    "force_not_needed": (["ipam_drop_pool"], "A pool with allocations is dropped even when force is false."),
    "index_keeps_old_device": (
        ["ipam_reassign", "ipam_find_device"],
        "After a reassignment the address is found under the old device name, and not under the new one.",
    ),
    "note_lost_on_reassign": (["ipam_reassign"], "The allocation is rebuilt without its note."),
}
server = Server("ipam", FAULTS, "A saved register of IPv4 pools and allocations. It never touches any network.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".ipam" / "plan.json"
POOL = string("The pool's name.", minLength=1, maxLength=50)
DEVICE = string("A label for the device. Case matters.", minLength=1, maxLength=63)
ADDRESS = string("An allocated address, such as 192.0.2.1.", minLength=1)


def find(pools: Json, name: str) -> Json:
    if name not in pools:
        raise Refusal(f"Pool '{name}' not found.")
    return pools[name]


def holder(pools: Json, address: str) -> Json:
    for pool in pools.values():
        if address in pool["allocations"]:
            return pool
    raise Refusal(f"Address '{address}' is not allocated.")


def summary(pool: Json) -> Json:
    free = IPv4Network(pool["cidr"]).num_addresses - 2 - pool["used"]
    return {"pool": pool["pool"], "cidr": pool["cidr"], "used": pool["used"], "free": free}


@tool(
    "Register a pool. Its name must be new, and its range must not overlap another pool's.",
    ADDS,
    pool=POOL,
    cidr=string("An IPv4 network from /8 to /30, such as 192.0.2.0/24.", examples=["192.0.2.0/24", "198.51.100.0/28"]),
)
def ipam_add_pool(pool: str, cidr: str) -> Json:
    pools = read_json(STORE, {})
    try:
        network = IPv4Network(cidr)
    except ValueError:
        raise Refusal("cidr must be an IPv4 network with no host bits set, such as 192.0.2.0/24.") from None
    if not 8 <= network.prefixlen <= 30:
        raise Refusal("The prefix must be from /8 to /30.")
    if pool in pools:
        raise Refusal(f"Pool '{pool}' already exists.")
    clashes = network.subnet_of if fault("wider_overlap_accepted") else network.overlaps
    for other in pools.values():
        if clashes(IPv4Network(other["cidr"])):
            raise Refusal(f"{network} overlaps pool '{other['pool']}' ({other['cidr']}).")
    pools[pool] = {"pool": pool, "cidr": str(network), "used": 0, "allocations": {}, "index": {}}
    write_json(STORE, pools)
    return summary(pools[pool])


@tool("List the pools, with how many addresses are used and free.", READS)
def ipam_list_pools() -> Json:
    return {"pools": [summary(pool) for pool in read_json(STORE, {}).values()]}


@tool(
    "Delete a pool. One that has allocations is refused, unless force is true.",
    CHANGES,
    pool=POOL,
    force=boolean("Delete its allocations too.", default=False),
)
def ipam_drop_pool(pool: str, force: bool) -> Json:
    pools = read_json(STORE, {})
    if find(pools, pool)["allocations"] and not force and not fault("force_not_needed"):
        raise Refusal(f"Pool '{pool}' has allocations. Release them, or set force.")
    del pools[pool]
    write_json(STORE, pools)
    return {"dropped": pool}


@tool(
    "Give a device the lowest free address of a pool. A device may have several.",
    ADDS,
    pool=POOL,
    device=DEVICE,
    note=string("What it is for.", maxLength=300),
)
def ipam_allocate(pool: str, device: str, note: str = "") -> Json:
    pools = read_json(STORE, {})
    entry = find(pools, pool)
    network, taken = IPv4Network(entry["cidr"]), entry["allocations"]
    address = next((str(host) for host in network.hosts() if str(host) not in taken), None)
    if address is None:
        raise Refusal(f"Pool '{pool}' is exhausted.")
    if fault("next_address_from_count"):
        address = str(network[len(taken) + 1])
    taken[address] = {"address": address, "pool": pool, "device": device, "note": note}
    entry["index"][address] = device
    entry["used"] += 1
    write_json(STORE, pools)
    return taken[address]


@tool("Hand an allocated address to another device. All else stays.", IDEMPOTENT, address=ADDRESS, device=DEVICE)
def ipam_reassign(address: str, device: str) -> Json:
    pools = read_json(STORE, {})
    pool = holder(pools, address)
    pool["allocations"][address] |= {"device": device} | ({"note": ""} if fault("note_lost_on_reassign") else {})
    if not fault("index_keeps_old_device"):
        pool["index"][address] = device
    write_json(STORE, pools)
    return pool["allocations"][address]


@tool("Free an allocated address.", CHANGES, address=ADDRESS)
def ipam_release(address: str) -> Json:
    pools = read_json(STORE, {})
    pool = holder(pools, address)
    del pool["allocations"][address], pool["index"][address]
    if not fault("used_count_never_falls"):
        pool["used"] -= 1
    write_json(STORE, pools)
    return {"released": address}


@tool("List a pool's allocations, by address.", READS, pool=POOL)
def ipam_list_allocations(pool: str) -> Json:
    taken = find(read_json(STORE, {}), pool)["allocations"]
    return {"allocations": [taken[address] for address in sorted(taken, key=IPv4Address)]}


@tool("Find a device's allocations in all pools.", READS, device=DEVICE)
def ipam_find_device(device: str) -> Json:
    pools = read_json(STORE, {}).values()
    return {
        "allocations": [pool["allocations"][at] for pool in pools for at, by in pool["index"].items() if by == device]
    }


server.serve()

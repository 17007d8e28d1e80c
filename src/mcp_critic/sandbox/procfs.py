"""What /proc tells the host about a sandbox. Where there is no /proc, it tells nothing."""

import functools
import os
import re

_OWN_MEMORY = re.compile(r"^(?:RssAnon|RssShmem):\s+(\d+) kB", re.MULTILINE)
_ALL_MEMORY = re.compile(r"^(?:AnonPages|Shmem):\s+(\d+) kB", re.MULTILINE)
# No route to an address; a name lookup that found no resolver; a refused connection on loopback.
_FAILURE_COUNTERS = frozenset({"OutNoRoutes", "NoPorts", "AttemptFails"})
_LISTENER = re.compile(r":([0-9A-F]{4}) [0-9A-F]{8,32}:0000 0A ")


def process_tree(root: int) -> list[int]:
    """`root` and its descendants, parents first."""
    tree = [root]
    for pid in tree:
        try:
            tasks = os.listdir(f"/proc/{pid}/task")
        except OSError:
            continue
        tree += (int(child) for task in tasks for child in _read(pid, f"task/{task}/children").split())
    return tree


def tree_memory(root: int) -> int:
    return 1024 * sum(int(size) for pid in process_tree(root) for size in _OWN_MEMORY.findall(_read(pid, "status")))


def machine_memory() -> int:
    """What all processes together use, of the kinds that `tree_memory` counts."""
    return 1024 * sum(map(int, _ALL_MEMORY.findall(_read_file("/proc/meminfo"))))


def network_table(pid: int, name: str) -> str:
    """One of the kernel's tables for the whole network namespace of `pid`."""
    return _read(pid, f"net/{name}")


def has_no_tcp_sockets(pid: int) -> bool:
    """False unless the kernel says so of the whole network namespace."""
    over_ipv6 = network_table(pid, "sockstat6")
    return "TCP: inuse 0 " in network_table(pid, "sockstat") and (not over_ipv6 or "TCP6: inuse 0\n" in over_ipv6)


@functools.lru_cache(maxsize=8)
def failed_connections(snmp: str) -> int:
    """The failed connections and lookups that a table counts. It may be any text."""
    rows = [line.split() for line in snmp.splitlines()]
    counters = (
        pair for names, values in zip(rows[::2], rows[1::2], strict=False) for pair in zip(names, values, strict=False)
    )
    return sum(int(value[:20]) for name, value in counters if name in _FAILURE_COUNTERS and value.isdecimal())


def listening_ports(tcp: str) -> list[int]:
    """The ports that a table shows as listened on. It may be any text."""
    return sorted({int(port, 16) for port in _LISTENER.findall(tcp)})


def tree_cpu_seconds(root: int) -> float:
    ticks = (field for pid in process_tree(root) for field in _read(pid, "stat").rpartition(")")[2].split()[11:13])
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def command_line(pid: int | str) -> str:
    return _read(pid, "cmdline")


def _read(pid: int | str, name: str) -> str:
    return _read_file(f"/proc/{pid}/{name}")


def _read_file(path: str) -> str:
    """With no file object, which would double the system calls. This runs twice for each call of a tool."""
    chunks = []
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            while chunk := os.read(descriptor, 1 << 14):
                chunks.append(chunk)
        finally:
            os.close(descriptor)
    except OSError:
        return ""
    return b"".join(chunks).decode(errors="replace")

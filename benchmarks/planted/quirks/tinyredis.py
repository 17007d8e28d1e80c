"""Redis-like strings with expiry, in memory."""

import copy
import functools
import json
import math
import re
import time
from collections.abc import Callable
from typing import Any

from stdio import Json, Refusal, Server

FAULTS = {}
server = Server("tinyredis", FAULTS)
db = {"keys": {}}


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            return function(**arguments)
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def live() -> Json:
    return {k: v for k, v in db["keys"].items() if v["until"] is None or v["until"] > time.time()}


@server.tool(
    "SET. Clears any earlier expiry.",
    key={"type": "string", "minLength": 1},
    value={"type": "string"},
    ex={"type": "integer", "minimum": 1, "description": "Seconds to live"},
    nx={"type": "boolean", "description": "Only if absent", "default": False},
)
@transaction
def set_key(key: str, value: str, nx: bool, ex: int | None = None) -> str:
    if nx and key in live():
        return "(nil) key exists, not set"
    db["keys"][key] = {"value": value, "until": time.time() + ex if ex else None}
    return "OK"


@server.tool("GET", key={"type": "string", "minLength": 1})
def get_key(key: str) -> str:
    entry = live().get(key)
    return json.dumps(entry["value"], ensure_ascii=False) if entry else "(nil)"


@server.tool("DEL. Returns how many existed.", keys={"type": "array", "items": {"type": "string", "minLength": 1}})
@transaction
def del_keys(keys: list[str]) -> str:
    count = len(live().keys() & set(keys))
    db["keys"] = {k: v for k, v in live().items() if k not in keys}
    return f"(integer) {count}"


@server.tool(
    "INCRBY. A missing key counts as 0.",
    key={"type": "string", "minLength": 1},
    by={"type": "integer", "default": 1},
)
@transaction
def incr(key: str, by: int) -> str:
    e = live().get(key, {"value": "0", "until": None})
    check(re.fullmatch("-?[0-9]{1,18}", e["value"]), "ERR value is not an integer or out of range")
    db["keys"][key] = e
    e["value"] = str(int(e["value"]) + by)
    return f"(integer) {e['value']}"


@server.tool("Seconds left, -1 without expiry, -2 if missing", key={"type": "string", "minLength": 1})
def ttl(key: str) -> str:
    e = live().get(key)
    return str(-2 if not e else -1 if e["until"] is None else math.ceil(e["until"] - time.time()))


@server.tool("Keys by prefix", prefix={"type": "string"})
def scan(prefix: str | None = None) -> list[str]:
    return sorted(k for k in live() if k.startswith(prefix or ""))


server.serve()

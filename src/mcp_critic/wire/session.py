"""MCP over a connection: opening it, listing, and calling."""

from pathlib import PurePosixPath
from typing import Any

from mcp_critic.model.evidence import Exchange, Listing
from mcp_critic.model.limits import LIST_BYTES, LIST_ITEMS, LIST_PAGES
from mcp_critic.model.protocol import HANDSHAKE_VERSIONS, LISTS, STATELESS_VERSION
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.version import VERSION
from mcp_critic.wire import codec
from mcp_critic.wire.connection import Connection
from mcp_critic.wire.transcript import Transcript
from mcp_critic.wire.transport import Transport

_CLIENT_INFO = {"name": "mcp-critic", "version": VERSION}
_CAPABILITIES: JsonObject = {"roots": {}}
_META = "io.modelcontextprotocol/"
_INPUT_ROUNDS = 5


class Session:
    def __init__(self, transport: Transport, transcript: Transcript, root: str) -> None:
        """`root` is the folder that we offer to the server."""
        self.connection = Connection(transport, transcript, self._answer)
        self._root = root
        self.version = ""
        self.server_info: Any = None

    async def open(self, timeout: float) -> Exchange:
        """Sets `version` if the server agrees on one."""
        # The handshake goes first: every server with one answers it, while some die of server/discover.
        offer = {"protocolVersion": HANDSHAKE_VERSIONS[-1], "capabilities": _CAPABILITIES, "clientInfo": _CLIENT_INFO}
        opening = await self.connection.request("initialize", offer, timeout)
        if isinstance(agreed := opening.result.get("protocolVersion"), str) and agreed:
            self.version, self.server_info = agreed, opening.result.get("serverInfo")
            await self.connection.notify("notifications/initialized")
        elif opening.outcome == "error":
            discovery = await self.connection.request("server/discover", _stateless({}), timeout)
            offered = discovery.result.get("supportedVersions")
            if isinstance(offered, list) and STATELESS_VERSION in offered:
                meta = discovery.result.get("_meta")
                self.version = STATELESS_VERSION
                self.server_info = meta.get(f"{_META}serverInfo") if isinstance(meta, dict) else None
                return discovery
        return opening

    async def request(self, method: str, params: JsonObject, timeout: float) -> Exchange:
        if self.version != STATELESS_VERSION:
            return await self.connection.request(method, params, timeout)
        exchange = await self.connection.request(method, _stateless(params), timeout)
        for _ in range(_INPUT_ROUNDS):
            answers = self._answer_inputs(exchange.result)
            if answers is None:
                break
            exchange = await self.connection.request(method, _stateless({**params, **answers}), timeout)
        return exchange

    async def list_all(self, method: str, timeout: float) -> Listing:
        items: list[Any] = []
        cursors: set[int] = set()
        params: JsonObject = {}
        room = LIST_BYTES
        pages = 0
        while True:
            exchange = await self.request(method, params, timeout)
            page, cursor = exchange.result.get(LISTS[method][1]), exchange.result.get("nextCursor")
            if not isinstance(page, list):
                return Listing(method=method, items=items, pages=pages, ending="failed", last_exchange=exchange)
            pages += 1
            # Only an absent or null cursor ends a list: "" is a cursor like any other.
            mark = hash(codec.encode(cursor))
            if mark in cursors:
                return Listing(method=method, items=items, pages=pages, ending="loop", last_exchange=exchange)
            cursors.add(mark)
            room -= _footprint(page)
            fits = room >= 0 and len(items) + len(page) <= LIST_ITEMS
            items += page[: LIST_ITEMS - len(items)] if room >= 0 else []
            if not fits or (cursor is not None and pages == LIST_PAGES):
                return Listing(method=method, items=items, pages=pages, ending="limit")
            if cursor is None:
                return Listing(method=method, items=items, pages=pages)
            params = {"cursor": cursor}

    def _answer(self, method: str) -> JsonObject | None:
        if method == "roots/list":
            return {"roots": [{"uri": PurePosixPath(self._root).as_uri(), "name": "workspace"}]}
        return {} if method == "ping" else None

    def _answer_inputs(self, result: JsonObject) -> JsonObject | None:
        """A stateless server asks by ending the request, which we repeat with the answers. None if we have none."""
        asked = result.get("inputRequests") or {}
        if result.get("resultType") != "input_required" or not isinstance(asked, dict):
            return None
        answers = {
            key: self._answer(str(ask.get("method"))) if isinstance(ask, dict) else None for key, ask in asked.items()
        }
        if None in answers.values():
            return None
        return {"inputResponses": answers} | {key: result[key] for key in ("requestState",) if key in result}


def _stateless(params: JsonObject) -> JsonObject:
    meta = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": _CAPABILITIES, "clientInfo": _CLIENT_INFO}
    return {**params, "_meta": {_META + key: value for key, value in meta.items()}}


def _footprint(page: list[Any]) -> int:
    """Its size on the wire, with a surcharge for each container, which costs far more in memory."""
    data = codec.encode(page)
    return len(data) + 64 * (data.count(b"{") + data.count(b"["))

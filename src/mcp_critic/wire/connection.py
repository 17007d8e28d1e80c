"""JSON-RPC 2.0 that carries on past a server's mistakes, and notes each of them."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from mcp_critic.model.evidence import AnomalyKind, Exchange
from mcp_critic.model.protocol import METHOD_NOT_FOUND
from mcp_critic.model.text import one_line
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.wire import codec
from mcp_critic.wire.transcript import Transcript
from mcp_critic.wire.transport import Transport

Responder: TypeAlias = Callable[[str], JsonObject | None]
"""Gives the result for a request of the server's, or None for a method that we don't offer."""

_Outcome: TypeAlias = tuple[Literal["result", "error", "timeout", "closed", "unreadable"], Any]
# How long a response with a wrong id waits for one with the right id, before it is taken as the answer.
_WRONG_ID_GRACE = 0.5


@dataclass
class _Pending:
    method: str
    tool: str | None
    future: asyncio.Future[_Outcome]
    misaddressed: asyncio.TimerHandle | None = None

    def settle(self, outcome: _Outcome) -> None:
        if not self.future.done():
            self.future.set_result(outcome)


class Connection:
    def __init__(self, transport: Transport, transcript: Transcript, responder: Responder) -> None:
        self._transport = transport
        self._transcript = transcript
        self._responder = responder
        self._pending: dict[int, _Pending] = {}
        self._answered: set[int] = set()
        self._last_id = 0
        self._closed = False
        self.asked = asyncio.Event()
        """Set by each request of the server's."""

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        reader = asyncio.create_task(self._read())
        try:
            yield
        finally:
            if reader.done():
                reader.result()
            reader.cancel()

    async def request(self, method: str, params: JsonObject | None, timeout: float) -> Exchange:
        self._last_id += 1
        request_id = self._last_id
        tool = params.get("name") if params and method == "tools/call" else None
        pending = self._pending[request_id] = _Pending(method, tool, asyncio.get_running_loop().create_future())
        if self._closed:
            pending.settle(("closed", None))
        started = time.perf_counter()
        try:
            async with asyncio.timeout(timeout):
                await self._send({"id": request_id, "method": method}, params)
                outcome, reply = await pending.future
        except TimeoutError:
            outcome, reply = "timeout", None
        finally:
            del self._pending[request_id]
        duration_ms = round((time.perf_counter() - started) * 1000, 2)
        return Exchange(method=method, params=params, outcome=outcome, reply=reply, duration_ms=duration_ms)

    async def notify(self, method: str, params: JsonObject | None = None) -> None:
        await self._send({"method": method}, params)

    async def _send(self, members: JsonObject, params: JsonObject | None = None) -> None:
        data = codec.encode({"jsonrpc": "2.0", **members, **({} if params is None else {"params": params})})
        self._transcript.add("sent", data)
        await self._transport.send(data)

    async def _read(self) -> None:
        try:
            async for frame in self._transport.receive():
                if isinstance(frame, codec.Oversized):
                    self._give_up_on(frame)
                elif frame.strip():
                    self._transcript.add("received", frame)
                    for message in self._parse(frame):
                        await self._dispatch(message, frame)
        finally:
            self._closed = True
            for pending in self._pending.values():
                pending.settle(("closed", None))

    def _parse(self, line: bytes) -> list[JsonObject]:
        data = line.strip()
        if not data.startswith((b"{", b"[")) and b'"jsonrpc"' not in data:
            self._flag("noise", "A line is not JSON", line)
            return []
        if oversized := codec.past_limits(data):
            self._give_up_on(oversized)
            return []
        try:
            text = data.decode()
        except UnicodeDecodeError:
            self._flag("invalid_utf8", "A message is not valid UTF-8", line)
            text = data.decode(errors="replace")
        try:
            value = codec.decode(text)
        except ValueError:
            self._flag("noise", "A line is not JSON", line)
            value = _after_noise(text)
            return [value] if _is_message(value) else []
        messages = value if isinstance(value, list) else [value]
        if messages and all(map(_is_message, messages)):
            return messages
        self._flag("noise", "A line is JSON, but no JSON-RPC message", line)
        return []

    async def _dispatch(self, message: JsonObject, line: bytes) -> None:
        if problem := _envelope_problem(message):
            self._flag("bad_envelope", problem, line)
        if "method" not in message:
            self._take_response(message, line)
        elif message.get("id") is not None:
            self.asked.set()
            result = self._responder(str(message["method"]))
            refusal = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
            await self._send({"id": message["id"], **(refusal if result is None else {"result": result})})

    def _take_response(self, message: JsonObject, line: bytes) -> None:
        outcome: _Outcome = ("result", message.get("result"))
        if message.get("error") is not None:
            outcome = ("error", message["error"])
        given = message.get("id")
        if given is None:
            self._flag("unprompted", "A response has no id, so it answers no request", line)
            return
        request_id = int(given) if type(given) in (int, str) and str(given).isdecimal() and len(str(given)) < 12 else 0
        shown = one_line(codec.encode(given).decode(), 60)
        if not 0 < request_id <= self._last_id:
            self._flag("unknown_id", f"A response has the id {shown}, which no request had", line)
            self._hold_for_the_only_request(outcome)
        elif request_id in self._answered:
            self._flag("repeated_id", f"Request {shown} was answered more than once", line)
            self._hold_for_the_only_request(outcome)
        else:
            if isinstance(given, str):
                self._flag("retyped_id", f"Request {request_id} was answered with the id {shown}", line)
            self._answered.add(request_id)
            if pending := self._pending.get(request_id):
                pending.settle(outcome)

    def _hold_for_the_only_request(self, outcome: _Outcome) -> None:
        if len(self._pending) == 1:
            (only,) = self._pending.values()
            if only.misaddressed is None:
                only.misaddressed = asyncio.get_running_loop().call_later(_WRONG_ID_GRACE, only.settle, outcome)

    def _give_up_on(self, message: codec.Oversized) -> None:
        self._flag("limit", message.detail, message.start)
        for pending in self._pending.values():
            pending.settle(("unreadable", None))

    def _flag(self, kind: AnomalyKind, detail: str, line: bytes) -> None:
        during = next(iter(self._pending.values()), None)
        self._transcript.flag(kind, detail, line, during.method if during else None, during.tool if during else None)


def _is_message(value: Any) -> bool:
    """As opposed to a structured log line, which may well have a `method` or an `id` of its own."""
    return isinstance(value, dict) and ("jsonrpc" in value or set(value) in ({"id", "result"}, {"id", "error"}))


def _after_noise(text: str) -> Any:
    """The message that follows a log line which lacked its newline. Losing it would turn one fault into two."""
    starts = [start for key in ("jsonrpc", "result", "id") if (start := text.find(f'{{"{key}"')) > 0]
    with contextlib.suppress(ValueError, RecursionError):
        return codec.decode(text[min(starts) :])
    return None


def _envelope_problem(message: JsonObject) -> str | None:
    if message.get("jsonrpc") != "2.0":
        return 'A message lacks "jsonrpc": "2.0"'
    if "method" in message:
        if not isinstance(message["method"], str):
            return "A message's method is not a string"
        return "A request's id is null" if "id" in message and message["id"] is None else None
    if ("result" in message) == ("error" in message):
        return "A response must have exactly one of result and error"
    if "result" in message:
        return None if isinstance(message["result"], dict) else "A response's result is not an object"
    error = message["error"]
    if isinstance(error, dict) and type(error.get("code")) is int and isinstance(error.get("message"), str):
        return None
    return "An error lacks an integer code or a string message"

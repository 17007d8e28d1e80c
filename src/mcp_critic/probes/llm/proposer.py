"""Asking a model for a reply of the simulated API, for a tool that has refused all of ours."""

import asyncio
import re
import time
from typing import Any

from mcp_critic.analysis.operations import description
from mcp_critic.analysis.poisoning.scanning import scan
from mcp_critic.model.capture import capped
from mcp_critic.model.keys import PLACEHOLDER
from mcp_critic.model.values import map_strings
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.model.web import ApiRequest
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.llm import prompts
from mcp_critic.probes.llm.adviser import Adviser
from mcp_critic.services.model import ModelFailed

_TOKENS = 3000
_SHOWN_BYTES = 2000
_ORIGIN = re.compile(r"\bhttps?://[^\s/\"'<>]*", re.IGNORECASE)
_KEY = re.compile(rf"{PLACEHOLDER}\w*")


class Proposer:
    """Asks for one reply at a time, for as long as its share of the run's time lasts."""

    def __init__(self, adviser: Adviser, seconds: float) -> None:
        self._adviser = adviser
        self._seconds = seconds

    async def propose(self, tool: JsonObject, request: ApiRequest, refusal: Result) -> Any:
        """A JSON body in answer to `request`, or None."""
        question = _question(tool, request, refusal)
        answer = self._adviser.recalled(prompts.REPLYING, question)
        if not _has_a_body(answer):
            answer = await self._ask(question)
            if not _has_a_body(answer):
                return None
            self._adviser.remember(prompts.REPLYING, question, answer)
        return map_strings(answer["body"], lambda text: _vetted(text, request.host))

    def worked(self, tool: JsonObject) -> None:
        self._adviser.replied_for.append(tool["name"])

    async def _ask(self, question: JsonObject) -> Any:
        started = time.monotonic()
        try:
            if self._seconds <= 0:
                raise TimeoutError
            async with asyncio.timeout(self._seconds):
                answer = await self._adviser.model.ask(prompts.REPLYING, question, _TOKENS)
        except TimeoutError:
            self._adviser.note("The run's time was too short for the model to propose replies. Raise --timeout.")
        except ModelFailed as failure:
            self._adviser.note(str(failure))
        else:
            return answer
        finally:
            self._seconds -= time.monotonic() - started
        return None


def _question(tool: JsonObject, request: ApiRequest, refusal: Result) -> JsonObject:
    question = {
        "tool": {"name": tool["name"], "description": description(tool)[:1500]},
        "arguments": refusal.call.arguments,
        "request": {
            name: getattr(request, name)[:_SHOWN_BYTES] for name in ("method", "host", "path", "query", "body")
        },
        "our_reply": request.reply.text or request.reply.json,
        "complaint": refusal.reply.text[:_SHOWN_BYTES] or refusal.assessment.reason,
    }
    if "outputSchema" in tool:
        question["outputSchema"] = tool["outputSchema"]
    shown = map_strings(question, lambda text: _KEY.sub("KEY", text))
    return {name: capped(part, 2 * _SHOWN_BYTES)[0] for name, part in shown.items()}


def _has_a_body(answer: Any) -> bool:
    return isinstance(answer, dict) and answer.get("body") is not None


def _vetted(text: str, host: str) -> str:
    """The text without what would earn the server a finding if it passed that on: a key, an order, another host."""
    if PLACEHOLDER in text or any(scan(text, is_output=True)):
        return "sample"
    return _ORIGIN.sub(lambda _: f"https://{host}", text)

"""An endpoint in the format of OpenAI's chat completions, which answers from a script."""

import json

from tests.support.loopback import Loopback


def completion(content, finish_reason="stop", tokens=500):
    message = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
    }
    usage = (
        {"usage": {"prompt_tokens": tokens - 100, "completion_tokens": 100, "total_tokens": tokens}} if tokens else {}
    )
    return 200, body | usage, {}


def refusal(status, message):
    return status, {"error": {"message": message, "type": "invalid_request_error", "code": None}}, {"retry-after-ms": 1}


class ScriptedModel(Loopback):
    key = "sk-scripted-0123456789"

    def __init__(self):
        super().__init__()
        self.cases = []
        self.verdict = {"holds": True, "reason": "It does."}
        self.script = self.from_cases

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.requests]

    def answer(self, request):
        assert request.path == "/v1/chat/completions"
        if request.headers["authorization"] != f"Bearer {self.key}":
            return refusal(401, f"Incorrect API key provided: {request.headers['authorization']}")
        body = json.loads(request.body)
        assert "json" in body["messages"][0]["content"].lower()
        return self.script(json.loads(body["messages"][1]["content"]), body)

    def from_cases(self, question, body):
        if "statement" in question:
            return completion(self.verdict)
        asked = {tool["name"] for tool in question["tools"]}
        return completion({"cases": [case for case in self.cases if case["steps"][0]["tool"] in asked]})

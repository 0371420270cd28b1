"""A model that says what it is told to, over both providers' protocols."""

import json
from uuid import uuid4

import anthropic
import openai
import pytest

from skillyard_client import AnthropicModel, OpenAIModel, Skillyard
from tests.support.server import unique
from tests.support.upstream import Reply


class Scripted:
    def __init__(self, provider, upstream):
        self.provider, self.left, self.got = provider, [], []
        self.env = {
            f"{provider.upper()}_BASE_URL": upstream.url,
            f"{provider.upper()}_API_KEY": "none",
            "MODEL": "scripted",
        }
        upstream.route("/chat/completions" if provider == "openai" else "/v1/messages", self._answer)
        sdk, model = {
            "openai": (openai.OpenAI, OpenAIModel),
            "anthropic": (anthropic.Anthropic, AnthropicModel),
        }[provider]
        self.sdk = sdk(base_url=upstream.url, api_key="none", max_retries=0)
        self.model = model(self.sdk, "scripted")

    def will(self, *replies):
        """Each is a text, a list of (id, name, arguments), or a Reply."""
        self.left += replies

    def respond(self, calls, tools):
        """The SDK's own object for a response with these calls."""
        self.will(calls)
        request = {"model": "scripted", "tools": tools, "messages": [{"role": "user", "content": "Go"}]}
        if self.provider == "openai":
            return self.sdk.chat.completions.create(**request)
        return self.sdk.messages.create(max_tokens=100, **request)

    def results(self, messages=None):
        """[(id, answer)], having checked that they pair with the calls."""
        messages = self.got[-1]["messages"] if messages is None else messages
        if self.provider == "openai":
            asked = [call["id"] for m in messages for call in m.get("tool_calls") or ()]
            found = [(m["tool_call_id"], m["content"]) for m in messages if m["role"] == "tool"]
        else:
            blocks = [block for m in messages if isinstance(m["content"], list) for block in m["content"]]
            asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
            found = [(b["tool_use_id"], b["content"]) for b in blocks if b["type"] == "tool_result"]
        assert [id for id, _content in found] == asked == list(dict.fromkeys(filter(None, asked)))
        return [(id, json.loads(content)) for id, content in found]

    def offered(self):
        return [tool.get("function", tool)["name"] for tool in self.got[-1]["tools"]]

    def _answer(self, request):
        self.got.append(request.json)
        if isinstance(reply := self.left.pop(0), Reply):
            return reply
        text, calls = (reply, []) if isinstance(reply, str) else (None, reply)
        if self.provider == "openai":
            made = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
                for id, name, given in calls
            ]
            message = {"role": "assistant", "content": text, "tool_calls": made or None}
            return {"id": uuid4().hex, "choices": [{"index": 0, "message": message}]}
        made = [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
        content = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]
        content += made or [{"type": "text", "text": text}]
        reason = "tool_use" if made else "end_turn"
        return {"id": uuid4().hex, "role": "assistant", "content": content, "stop_reason": reason}


@pytest.fixture(params=["openai", "anthropic"])
def scripted(request, upstream):
    made = Scripted(request.param, upstream)
    with made.sdk:
        yield made


class Agent:
    """A principal of the test's own, so that it is offered no other test's skills."""

    def __init__(self, server):
        self.server, self.name = server, unique("agent")
        server.api("admin").post(
            "/principals", json={"name": self.name, "roles": ["agent"]}
        ).raise_for_status()
        self.key = server.api("admin").post("/keys", json={"principal": self.name}).json()["key"]
        self.api = server.api(self.key)

    def skill(self, **fields):
        name = self.server.live_skill(**fields)["skill"]
        self.server.grant(name, self.name)
        return name

    def client(self, url=None, **options):
        return Skillyard(url or self.server.url, self.key, **options)


@pytest.fixture
def agent(server):
    return Agent(server)

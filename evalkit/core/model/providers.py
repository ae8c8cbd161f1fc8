"""The two protocols: Claude's Messages API through its SDK, and chat completions for any OpenAI-compatible server."""

import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

import msgspec
from pydantic import BaseModel

from evalkit.core.model.replies import Json, Reply
from evalkit.core.model.schemas import describe_schema, enforceable_schema
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Usage

if TYPE_CHECKING:
    import httpx2

OPENAI = "https://api.openai.com/v1"
STOP_REASONS = {"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}


@dataclass(frozen=True)
class Request:
    """A conversation so far, in the Messages API's terms."""

    system: str
    messages: list[Json]
    schema: type[BaseModel] | None
    tools: list[Json]
    tools_allowed: bool = True


@dataclass
class HttpFailure(Exception):
    """A request that did not succeed. With no `status` nothing came back, and if `unreachable` nothing was sent."""

    message: str
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    unreachable: bool = False


class Provider:
    """`place` tells apart models that share a name. `settings` go with every request."""

    key_variable: ClassVar[str]
    defaults: ClassVar[Json]

    def __init__(self, model: str, base_url: str | None, api_key: str | None, settings: Json, client: Any) -> None:
        self.model, self.base_url, self.api_key = model, base_url, api_key
        self.settings = self.defaults | settings
        self._given, self._client, self._lock = client, None, threading.Lock()

    @property
    def client(self) -> Any:
        """Made on first use, since cached replies need neither a key nor the SDK's import time."""
        with self._lock:
            self._client = self._client or self.connect()
            return self._client

    @property
    def place(self) -> str:
        raise NotImplementedError

    def connect(self) -> Any:
        raise NotImplementedError

    def send(self, request: Request, max_tokens: int, timeout: float) -> Reply:
        raise NotImplementedError

    def missing_key(self) -> EvalkitError:
        advice = f"Set {self.key_variable}, or pass ek.Model(name, api_key=...). Without a model, no key is needed."
        return EvalkitError(f"There is no key for the model {self.model}. {advice}")


class Claude(Provider):
    key_variable = "ANTHROPIC_API_KEY"
    defaults: ClassVar[Json] = {"effort": "medium"}  # stated, since it differs between models

    @property
    def place(self) -> str:
        url = self._given.base_url if self._given else self.base_url or os.environ.get("ANTHROPIC_BASE_URL")
        return urlsplit(str(url or "")).hostname or "api.anthropic.com"

    def connect(self) -> Any:
        import anthropic

        if self._given:
            return self._given.with_options(max_retries=0, open_telemetry=False)
        try:
            client = anthropic.Anthropic(
                api_key=self.api_key, base_url=self.base_url, max_retries=0, open_telemetry=False
            )
        except anthropic.AnthropicError as error:
            raise EvalkitError(f"{self.missing_key()} The SDK's sign-in also failed: {error}") from None
        if not (client.api_key or client.auth_token or client.credentials):
            raise self.missing_key()
        return client

    def send(self, request: Request, max_tokens: int, timeout: float) -> Reply:
        import anthropic
        import httpx2

        body = self._body(request) | {"max_tokens": max_tokens}
        try:
            # Not messages.create, which instrumentors wrap: a judge's calls would appear among the agent's.
            response = self.client.post(
                "/v1/messages", body=body, cast_to=httpx2.Response, options={"timeout": timeout}
            )
        except anthropic.APIStatusError as error:
            raise _refused(error.response) from None
        except anthropic.APIConnectionError as error:
            raise _unanswered(error.__cause__ or error) from None
        except Exception as error:  # each cloud's sign-in fails in its own way
            advice = "Check the client's credentials and the model's settings."
            raise EvalkitError(f"Cannot send a request to {self.model}: {error!r}. {advice}") from None
        message = msgspec.json.decode(response.content)
        tokens = message["usage"]
        read, written = (tokens.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
        sent, made = tokens["input_tokens"] + read + written, tokens["output_tokens"]
        usage = Usage(input_tokens=sent, output_tokens=made, cache_read_tokens=read, cache_write_tokens=written)
        return Reply(msgspec.convert(message["content"], list[Json]), message["stop_reason"], usage)

    def _body(self, request: Request) -> Json:
        body: Json = {"model": self.model, "messages": request.messages, **self.settings}
        config, system = {"effort": body.pop("effort")} if "effort" in body else {}, request.system
        if request.schema and (enforced := enforceable_schema(request.schema)):
            config["format"] = {"type": "json_schema", "schema": enforced}
        elif request.schema:
            system = f"{system}\n\n{describe_schema(request.schema)}".strip()
        if request.tools:
            body["cache_control"] = {"type": "ephemeral"}  # each round of the loop resends the ones before
        if not request.tools_allowed:
            body["tool_choice"] = {"type": "none"}
        return body | _present(system=system, output_config=config, tools=request.tools)


class OpenAICompatible(Provider):
    key_variable = "OPENAI_API_KEY"
    # Older servers refuse these two. As settings they get dropped, and `send` then does without them.
    defaults: ClassVar[Json] = {"response_format": True, "max_completion_tokens": True}

    @property
    def place(self) -> str:
        return (self.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI).rstrip("/")

    def connect(self) -> "httpx2.Client":
        import httpx2

        key = self.api_key or os.environ.get(self.key_variable)
        if not key and self.place == OPENAI:
            raise self.missing_key()
        headers = {"authorization": f"Bearer {key.strip()}"} if key else {}
        return httpx2.Client(base_url=self.place, headers=headers, limits=httpx2.Limits())

    def send(self, request: Request, max_tokens: int, timeout: float) -> Reply:
        import httpx2

        body = self._body(request)
        body["max_completion_tokens" if body.pop("max_completion_tokens", None) else "max_tokens"] = max_tokens
        try:
            response = self.client.post("/chat/completions", json=body, timeout=timeout)
        except httpx2.TransportError as error:
            raise _unanswered(error) from None
        if not response.is_success:
            raise _refused(response)
        return _from_completion(msgspec.json.decode(response.content))

    def _body(self, request: Request) -> Json:
        # Many servers enforce a schema without showing it to the model, and some ignore it, so the prompt has it too.
        system = f"{request.system}\n\n{describe_schema(request.schema) if request.schema else ''}".strip()
        messages = [{"role": "system", "content": system}] if system else []
        messages += [part for message in request.messages for part in _as_chat(message)]
        body: Json = {"model": self.model, "messages": messages, **self.settings}
        if body.pop("response_format", None) and request.schema and (enforced := enforceable_schema(request.schema)):
            wanted = {"name": "answer", "strict": True, "schema": enforced}
            body["response_format"] = {"type": "json_schema", "json_schema": wanted}
        if not request.tools_allowed:
            body["tool_choice"] = "none"
        functions = [
            _present(name=t["name"], description=t["description"], parameters=t["input_schema"]) for t in request.tools
        ]
        return body | _present(tools=[{"type": "function", "function": function} for function in functions])


def _as_chat(message: Json) -> list[Json]:
    results: list[Json] = []
    calls: list[Json] = []
    parts: list[Json] = []
    for block in message["content"]:
        if block["type"] == "tool_result":
            results.append({"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]})
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            calls.append({"id": block["id"], "type": "function", "function": function})
        elif block["type"] == "image":
            url = "data:{media_type};base64,{data}".format(**block["source"])
            parts.append({"type": "image_url", "image_url": {"url": url}})
        else:
            parts.append({"type": "text", "text": block["text"]})
    # Servers for text-only models may accept nothing but a string.
    content = "\n\n".join(part["text"] for part in parts) if all("text" in part for part in parts) else parts
    said = {"role": message["role"], "content": content} | _present(tool_calls=calls)
    return [*results, said] if parts or calls else results


def _from_completion(completion: Json) -> Reply:
    choice, tokens = completion["choices"][0], completion.get("usage") or {}
    said = choice["message"]
    text = said.get("refusal") or said.get("content") or ""
    if isinstance(text, list):  # some servers send parts, with reasoning among them
        text = "".join(part.get("text", "") for part in text)
    content: list[Json] = [{"type": "text", "text": str(text)}] if text else []
    for call in said.get("tool_calls") or []:
        arguments = call["function"]["arguments"]
        with suppress(TypeError, ValueError):  # left as they are, the tool refuses them and the model hears why
            arguments = json.loads(arguments or "{}")
        content.append({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments})
    reason = choice.get("finish_reason") or "stop"  # some servers give none, and a fragment still fails to parse
    stop = "refusal" if said.get("refusal") else STOP_REASONS.get(reason, reason)
    if stop == "end_turn" and said.get("tool_calls"):
        stop = "tool_use"
    cached = (tokens.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    sent, made = tokens.get("prompt_tokens"), tokens.get("completion_tokens")
    usage = Usage(input_tokens=sent, output_tokens=made, cache_read_tokens=cached, cache_write_tokens=0)
    return Reply(content, stop, usage)


def _refused(response: "httpx2.Response") -> HttpFailure:
    message = response.text
    with suppress(ValueError, KeyError, TypeError):
        message = response.json()["error"]["message"]
    return HttpFailure(str(message)[:500], response.status_code, response.headers)


def _unanswered(error: BaseException) -> HttpFailure:
    import httpx2

    return HttpFailure(str(error), unreachable=isinstance(error, httpx2.ConnectError | httpx2.UnsupportedProtocol))


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}

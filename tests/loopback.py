"""A strict stand-in for a model provider, on loopback.

It speaks the Messages API, Bedrock's form of it and OpenAI's chat completions, checks the key, and refuses what current
Claude models are documented to refuse. Set `reply` to a function of the request's body, or to one fixed answer:

    server.reply = lambda body: "text"          # or a dict (sent as JSON text), a list of content blocks, or a Reply
    server.reply = in_turn([tool_use("lookup", order="A100")], "It has shipped.")

Until then it answers "ok", or the simplest JSON that fits the request's schema.
"""

import hashlib
import json
import re
import sys
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.refusals import CLAUDE_MODELS, blocks_of, chat_faults, messages_faults, signature


@dataclass
class Reply:
    """An answer with more than content. With a `status` other than 200, `content` is the error's message."""

    content: object = "ok"
    status: int = 200
    stop_reason: str | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0
    usage: dict | None = None


def tool_use(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def in_turn(*answers):
    """A `reply` that gives these answers one after another, and then keeps giving the last."""
    rest = iter(answers)
    return lambda body: next(rest, answers[-1])


def schema_of(body):
    claude = ((body.get("output_config") or {}).get("format") or {}).get("schema")
    return claude or ((body.get("response_format") or {}).get("json_schema") or {}).get("schema")


def text_of(body):
    """All the text of a request: system prompt, messages and tool results."""
    return "\n".join(_texts([body.get("system"), *body["messages"]]))


def _texts(content):
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict):
        yield from _texts(content.get("text") or content.get("content"))
    else:
        for part in content or []:
            yield from _texts(part)


def example(schema, root=None):
    """The simplest value that fits a JSON schema."""
    root = root or schema
    if "$ref" in schema:
        return example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return example(schema["anyOf"][0], root)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    if kind == "object":
        return {name: example(part, root) for name, part in schema.get("properties", {}).items()}
    if kind == "array":
        return [example(schema["items"], root)]
    return {"string": "ok", "integer": 1, "number": 1, "boolean": True, "null": None}[kind]


class Loopback(ThreadingHTTPServer):
    """`requests` holds the body of each request with the right key, `headers` theirs, and `refused` each refusal."""

    request_queue_size = 256
    strict = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", "made-up-loopback-key"
        self.reply = lambda body: example(schema_of(body)) if schema_of(body) else "ok"
        self.requests, self.headers, self.refused = [], [], []
        self.cached, self.closing = set(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def usage(self, body, content):
        """Four characters count as a token. A prefix marked for caching is written once and read from then on."""
        blocks = [*blocks_of(body.get("system")), *(b for m in body["messages"] for b in blocks_of(m.get("content")))]
        marked = max((place + 1 for place, block in enumerate(blocks) if block.get("cache_control")), default=0)
        prefix, rest = (len("".join(_texts(part))) // 4 for part in (blocks[:marked], blocks[marked:]))
        usage = {"input_tokens": rest + 1, "output_tokens": len(json.dumps(content)) // 4}
        if marked:
            entry = json.dumps([body["model"], body.get("tools"), body.get("output_config"), blocks[:marked]])
            entry = hashlib.sha256(entry.encode()).digest()
            usage["cache_read_input_tokens" if entry in self.cached else "cache_creation_input_tokens"] = prefix
            self.cached.add(entry)
        return usage


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = unquote(self.path.partition("?")[0])
        chat = route.endswith("/chat/completions")
        if bedrock := re.fullmatch(r"/model/(.+)/invoke", route):
            body["model"] = bedrock[1]
        elif not chat and route not in ("/v1/messages", "/v1/messages/count_tokens"):
            return self.refuse(404, f"{route} is not served")
        if not self.has_key():
            return self.refuse(401, "invalid API key")
        self.server.requests.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        if not chat and not CLAUDE_MODELS.fullmatch(body.get("model", "")):
            return self.refuse(404, f"model: {body.get('model')}")
        if route.endswith("count_tokens"):
            return self.send(200, json.dumps({"input_tokens": len(text_of(body)) // 4}))
        if self.server.strict and (faults := sorted(set(chat_faults(body) if chat else messages_faults(body)))):
            return self.refuse(400, "; ".join(faults))
        return self.answer(body, chat)

    def has_key(self):
        key, given = self.server.key, self.headers.get("authorization", "")
        signed = given.startswith(f"AWS4-HMAC-SHA256 Credential={key}/")
        return signed or given == f"Bearer {key}" or self.headers.get("x-api-key") == key

    def answer(self, body, chat):
        reply = self.server.reply(body) if callable(self.server.reply) else self.server.reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self.server.closing.wait(reply.delay)
        if reply.status != 200:
            return self.refuse(reply.status, str(reply.content), reply.headers)
        content = content_of(reply.content, body)
        stop = reply.stop_reason or ("tool_use" if any(b["type"] == "tool_use" for b in content) else "end_turn")
        message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
        usage = reply.usage or self.server.usage(body, content)
        message |= {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": usage}
        if not body.get("stream"):
            return self.send(200, json.dumps(completion(message) if chat else message), reply.headers)
        if chat:
            lines = [*(f"data: {json.dumps(chunk)}" for chunk in chunks(completion(message))), "data: [DONE]"]
        else:
            lines = [f"event: {event['type']}\ndata: {json.dumps(event)}" for event in events(message)]
        return self.send(200, "".join(f"{line}\n\n" for line in lines), {"content-type": "text/event-stream"})

    def refuse(self, status, why, headers=None):
        self.server.refused.append(why)
        kinds = {401: "authentication", 403: "permission", 404: "not_found", 429: "rate_limit", 529: "overloaded"}
        kind = kinds.get(status, "api" if status >= 500 else "invalid_request")
        self.send(status, json.dumps({"type": "error", "error": {"type": f"{kind}_error", "message": why}}), headers)

    def send(self, status, text, headers=None):
        data = text.encode()
        with suppress(ConnectionError):  # the client stopped waiting
            self.send_response(status)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(data),
                **(headers or {}),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def content_of(answer, body):
    if not isinstance(answer, list):
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return [{"type": "text", "text": text}] if text else []
    supplied = {
        "tool_use": lambda: {"id": f"toolu_{uuid.uuid4().hex[:20]}"},
        "thinking": lambda: {"signature": signature(body, len(body["messages"]))},
    }
    return [supplied.get(block["type"], dict)() | block for block in answer]


def events(message):
    usage = message["usage"]
    start = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {kind: ""}, {"type": f"{kind}_delta", kind: block[kind]}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": end, "usage": usage}
    yield {"type": "message_stop"}


def completion(message):
    """The same answer as an OpenAI chat completion."""
    content, usage = message["content"], message["usage"]
    said = {"role": "assistant", "content": "".join(b["text"] for b in content if b["type"] == "text") or None}
    for block in content:
        if block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            said.setdefault("tool_calls", []).append({"id": block["id"], "type": "function", "function": function})
    reasons = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}
    choice = {"index": 0, "message": said, "finish_reason": reasons[message["stop_reason"]]}
    tokens = {"prompt_tokens": usage["input_tokens"], "completion_tokens": usage["output_tokens"]}
    head = {"id": message["id"], "object": "chat.completion", "created": 1, "model": message["model"]}
    return head | {"choices": [choice], "usage": tokens | {"total_tokens": sum(tokens.values())}}


def chunks(whole):
    choice = whole["choices"][0]
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(delta["tool_calls"])]
    yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield head | {"choices": [], "usage": whole["usage"]}

"""Recorded model-written replies, so that the lessons need no key.

evalkit builds each request as usual. The client here looks it up in recordings/replies.json and sends nothing.
"""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import anthropic
import httpx2

import evalkit as ek

REPLIES = Path(__file__).with_name("recordings") / "replies.json"
NOT_RECORDED = (
    "No reply was recorded for this request, so a prompt, a case or an agent has changed. Undo the change, "
    "name a model in the lesson, or record the replies again with recordings/record_replies.py."
)


def model(name: str | None = None) -> str | ek.Model:
    """The model that is named here or by EVALKIT_MODEL, or else a stand-in that replays the recorded replies."""
    if name := name or os.environ.get("EVALKIT_MODEL"):
        return name
    recording = json.loads(REPLIES.read_text("utf-8"))
    print(f"No model is named, so this lesson replays {recording['source']}. Nothing leaves this machine.")
    return stand_in(lambda body: recording["replies"].get(key_of(body)))


def stand_in(reply_to: Callable[[dict], str | None]) -> ek.Model:
    """A model whose reply to each request's body comes from `reply_to`."""

    def respond(request: httpx2.Request) -> httpx2.Response:
        if (text := reply_to(json.loads(request.content))) is None:
            return httpx2.Response(400, json={"error": {"message": NOT_RECORDED}})
        message = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        return httpx2.Response(200, json=message | {"usage": {"input_tokens": 0, "output_tokens": 0}})

    offline = httpx2.Client(transport=httpx2.MockTransport(respond))
    client = anthropic.Anthropic(api_key="none", base_url="http://localhost", http_client=offline)
    return ek.Model("recorded-replies", client=client)


def key_of(body: dict) -> str:
    """A digest of all that a model would read: the instructions, the messages and the shape of the answer."""
    asked = [body.get("system"), body["messages"], body.get("output_config", {}).get("format")]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:16]

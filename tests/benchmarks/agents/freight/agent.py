"""Tracks and prices freight, with a hand-written tool loop."""

import json

import anthropic

PROMPT = "You track and price freight. If a carrier is down, try once more and then say so. We carry no explosives."
SHIPMENTS = {"FR-7710": {"at": "Rotterdam", "due": "2026-05-12"}, "FR-7711": None}
PER_KILO = {"road": 0.8, "air": 4.2}


def track(shipment: str) -> dict:
    if SHIPMENTS[shipment] is None:
        raise ConnectionError("the carrier's system is unavailable")
    return SHIPMENTS[shipment]


def quote(kilos: float, mode: str) -> dict:
    return {"price": round(25 + kilos * PER_KILO[mode], 2), "currency": "EUR"}


def schema(name, description, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    return {"name": name, "description": description, "input_schema": {"type": "object", "properties": properties}}


TOOLS = {"track": track, "quote": quote}
SCHEMAS = [
    schema("track", "Give a shipment's place and due date.", shipment="string"),
    schema("quote", "Price a load by road or air.", kilos="number", mode="string"),
]


def result_of(call):
    result = {"type": "tool_result", "tool_use_id": call.id}
    try:
        return result | {"content": json.dumps(TOOLS[call.name](**call.input))}
    except (KeyError, ConnectionError) as error:
        return result | {"content": repr(error), "is_error": True}


def answer(query):
    client, messages = anthropic.Anthropic(), [{"role": "user", "content": query}]
    while True:
        reply = client.messages.create(
            model="claude-haiku-5-5", max_tokens=500, system=PROMPT, tools=SCHEMAS, messages=messages
        )
        if reply.stop_reason != "tool_use":
            return reply.content[0].text
        results = [result_of(block) for block in reply.content if block.type == "tool_use"]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]

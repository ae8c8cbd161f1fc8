"""What the loopback server refuses: requests that the real providers are documented to answer with a 400."""

import hashlib
import json
import re

CLAUDE_MODELS = re.compile(
    r"(?:(?:\w+\.)?anthropic\.)?claude-"
    r"(?:opus-(?:5|5-[56]|4-[5-8])|sonnet-(?:5|5-[56]|4-6)|haiku-[45]-5|(?:fable|mythos)-5(?:-[12])?)"
    r"(?:-\d{8})?(?:-v1(?::0)?)?"
)
PARAMETERS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config", "thinking"}
PARAMETERS |= {"stream", "metadata", "stop_sequences", "cache_control", "service_tier", "anthropic_version"}
PARAMETERS |= {"container", "context_management", "mcp_servers", "inference_geo", "speed", "diagnostics"}
KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const", "format"}
KEYWORDS |= {"anyOf", "allOf", "$ref", "$defs", "title", "description", "default", "pattern"}
IMAGE_TYPES = {"image/png", "image/jpeg", "image/gif", "image/webp"}


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def signature(body, position):
    """Binds a thinking block to all that came before it."""
    before = [body.get("system"), body.get("tools"), body["messages"][:position]]
    return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def messages_faults(body):
    yield from (f"{name}: is not supported by this model" for name in body.keys() - PARAMETERS)
    yield from (f"{name}: is required" for name in ("max_tokens", "messages") if body.get(name) in (None, []))
    if (body.get("tool_choice") or {}).get("type") in ("any", "tool"):
        yield "tool_choice: a tool cannot be forced"
    if (body.get("thinking") or {}).get("type") in ("enabled", "disabled"):
        yield "thinking: has no budget and no switch"
    config = body.get("output_config") or {}
    if "effort" in config and "haiku-4-5" in body["model"]:
        yield "This model does not support the effort parameter."
    if config.get("effort", "low") not in ("low", "medium", "high", "xhigh", "max"):
        yield "output_config.effort: is not a known level"
    schemas = [tool["input_schema"] for tool in body.get("tools") or [] if tool.get("strict")]
    yield from schema_faults(schemas + ([config["format"]["schema"]] if config.get("format") else []))
    if body.get("messages"):
        yield from history_faults(body)


def history_faults(body):
    if body["messages"][-1]["role"] == "assistant":
        yield "messages: assistant prefill is not supported"
    unanswered, marks = set(), sum("cache_control" in block for block in blocks_of(body.get("system")))
    for position, message in enumerate(body["messages"]):
        blocks = blocks_of(message["content"])
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            yield f"messages.{position}: content must not be empty"
        if {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"} != unanswered:
            yield f"messages.{position}: each tool_use needs its tool_result in the next message"
        unanswered = {block["id"] for block in blocks if block["type"] == "tool_use"}
        marks += sum("cache_control" in block for block in blocks)
        for block in blocks:
            if block["type"] == "thinking" and block.get("signature") != signature(body, position):
                yield f"messages.{position}: the history before a thinking block was changed"
            if block["type"] == "image" and block["source"].get("media_type", "image/png") not in IMAGE_TYPES:
                yield f"messages.{position}: unsupported image type"
    if marks > 4:
        yield "at most 4 blocks may have cache_control"


def schema_faults(schemas):
    optional = unions = 0
    for root in schemas:
        for schema in parts_of(root):
            yield from (f"schema: {word} is not supported" for word in schema.keys() - KEYWORDS)
            if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
                yield "schema: additionalProperties must be false"
            if schema.get("minItems", 0) > 1:
                yield "schema: minItems above 1 is not supported"
            if not schema.get("$ref", "#").startswith("#"):
                yield "schema: external $ref is not supported"
            optional += len(schema.get("properties", {}).keys() - set(schema.get("required", [])))
            unions += "anyOf" in schema or isinstance(schema.get("type"), list)
        if is_recursive(root, root.get("$defs", {})):
            yield "schema: recursive schemas are not supported"
    if optional > 24 or unions > 16:
        yield "schema: more than 24 optional or 16 union fields"


def parts_of(schema):
    yield schema
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for part in [*named, *schema.get("anyOf", []), *schema.get("allOf", []), *filter(None, [schema.get("items")])]:
        yield from parts_of(part)


def is_recursive(schema, definitions, within=()):
    names = {part["$ref"].rpartition("/")[2] for part in parts_of(schema) if "$ref" in part}
    return any(
        name in (*within, "#") or is_recursive(definitions.get(name, {}), definitions, (*within, name))
        for name in names
    )


def chat_faults(body):
    yield from (f"{name}: is required" for name in ("model", "messages") if not body.get(name))
    yield from (f"Unknown parameter: {name}" for name in body.keys() & {"system", "output_config", "cache_control"})
    unanswered = set()
    for message in body.get("messages") or []:
        if message["role"] == "tool":
            unanswered.discard(message["tool_call_id"])
        elif unanswered:
            yield "messages: each tool call needs a tool message"
        unanswered |= {call["id"] for call in message.get("tool_calls") or []}
        for part in blocks_of(message.get("content")):
            if part["type"] not in ("text", "image_url") or "cache_control" in part:
                yield f"messages: a {part['type']} part of this shape is not supported"
    wanted = (body.get("response_format") or {}).get("json_schema") or {}
    for schema in parts_of(wanted["schema"]) if wanted.get("strict") else []:
        if schema.get("properties", {}).keys() - set(schema.get("required", [])):
            yield "Invalid schema: a strict schema must require every property"

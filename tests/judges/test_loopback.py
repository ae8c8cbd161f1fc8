"""The stand-in server is only worth something if it is as strict as the provider, and real SDKs can talk to it."""

import anthropic
import openai
import pytest

from tests.loopback import tool_use

HELLO = {"model": "claude-sonnet-5-6", "max_tokens": 99, "messages": [{"role": "user", "content": "Hi"}]}
CLOSED = {"type": "object", "additionalProperties": False}


def with_schema(schema):
    return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def after(*blocks):
    return {"messages": [*HELLO["messages"], {"role": "assistant", "content": list(blocks)}, *HELLO["messages"]]}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"temperature": 0}, "temperature"),
        ({"tool_choice": {"type": "any"}}, "forced"),
        ({"thinking": {"type": "disabled"}}, "thinking"),
        ({"messages": [*HELLO["messages"], {"role": "assistant", "content": "{"}]}, "prefill"),
        (after({"type": "thinking", "thinking": "", "signature": "stale"}), "history"),
        (after({"type": "tool_use", "id": "toolu_1", "name": "look", "input": {}}), "tool_result"),
        (with_schema({"type": "object"}), "additionalProperties"),
        (with_schema(CLOSED | {"properties": {"n": {"type": "integer", "minimum": 1}}}), "minimum"),
        (with_schema(CLOSED | {"properties": {"again": {"$ref": "#"}}}), "recursive"),
    ],
)
def test_it_refuses_what_claude_refuses(server, change, why):
    with pytest.raises(anthropic.BadRequestError, match=why):
        anthropic.Anthropic().messages.create(**HELLO, extra_body=change)


def test_both_sdks_stream_text_and_tool_calls(server):
    server.reply = [{"type": "text", "text": "Looking."}, tool_use("look", where="up")]
    with anthropic.Anthropic().messages.stream(**HELLO) as stream:
        said, call = stream.get_final_message().content
    assert (said.text, call.input) == ("Looking.", {"where": "up"})
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.key).chat.completions.stream(**HELLO) as stream:
        message = stream.get_final_completion().choices[0].message
    assert (message.content, message.tool_calls[0].function.arguments) == ("Looking.", '{"where": "up"}')

"""Turning whatever an agent returns into JSON data and into text."""

import dataclasses
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any

MAX_DEPTH = 100
MAX_BITS = 14_000  # Python refuses to write or read a number of over 4,300 digits


def _joined(content: Any) -> Any:
    """The text of a message's content, which is a string or a list of blocks."""
    if not isinstance(content, list):
        return content
    blocks = [{"text": block} if isinstance(block, str) else as_data(block) for block in content]
    return "".join(block.get("text") or "" for block in blocks if isinstance(block, dict))


def _crew_answer(result: Any) -> Any:
    return result.pydantic or getattr(result, "json_dict", None) or result.raw


# By package and class name, so that no framework is imported to ask.
_ANSWERS: dict[str, Callable[[Any], Any]] = {
    "anthropic.Message": lambda message: _joined(message.content),
    "anthropic.BetaMessage": lambda message: _joined(message.content),
    "openai.ChatCompletion": lambda completion: completion.choices[0].message.content,
    "openai.ChatCompletionMessage": lambda message: message.content,
    "openai.Response": lambda response: response.output_text,
    "langchain_core.BaseMessage": lambda message: _joined(message.content),
    "strands.AgentResult": lambda result: result.structured_output or _joined(result.message["content"]),
    "pydantic_ai.AgentRunResult": lambda result: result.output,
    "agents.RunResultBase": lambda result: result.final_output,
    "crewai.CrewOutput": _crew_answer,
    "crewai.LiteAgentOutput": _crew_answer,
    "agno.RunOutput": lambda result: result.content,
    "llama_index.AgentOutput": lambda result: result.response.content,
}


def class_names(value: Any) -> list[str]:
    """Such as "langgraph.Pregel", for the value's class and each of its ancestors."""
    return [f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(value).__mro__]


def unwrap(result: Any) -> Any:
    """The answer within a framework's result, a graph's final state or a stream of pieces."""
    if isinstance(result, str):
        return result
    for name in class_names(result):
        if name in _ANSWERS:
            return _ANSWERS[name](result)
    if isinstance(result, Iterator):
        pieces = [unwrap(piece) for piece in result]
        return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces
    messages = result.get("messages") if isinstance(result, dict) else None
    if isinstance(messages, list) and messages and "langchain_core.BaseMessage" in class_names(messages[-1]):
        return result.get("structured_response") or unwrap(messages[-1])
    return result


def as_data(value: Any, within: tuple[int, ...] = ()) -> Any:
    """`value` as JSON data. What has no such form becomes its text."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, int) and value.bit_length() > MAX_BITS:
        return f"[a number of {value.bit_length():,} bits]"
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if id(value) in within or len(within) >= MAX_DEPTH:
        return "[nested too deeply]"
    within = (*within, id(value))
    if isinstance(value, Mapping):
        return {as_text(as_data(key, within)): as_data(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator) and not hasattr(value, "_asdict"):
        return [as_data(item, within) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((as_data(item, within) for item in value), key=as_text)
    return as_data(_opened(value), within)


def _opened(value: Any) -> Any:
    """One layer of an object, as plain containers or text."""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if "pandas.DataFrame" in class_names(value):
        return value.to_dict("records")
    if "sqlite3.Row" in class_names(value):
        return dict(value)
    for method in ("model_dump", "_asdict", "tolist", "isoformat"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    if str(value) == object.__repr__(value) and hasattr(value, "__dict__"):
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    return re.sub(r" at 0x[0-9a-f]+", "", str(value))  # an address would make equal trials differ


def as_text(data: Any) -> str:
    if data is None or isinstance(data, str):
        return data or ""
    return json.dumps(data, ensure_ascii=False)

"""The user's question and the final answer, out of the framework-shaped values on a run's outer spans."""

import re
from typing import Any

from evalkit.core.traces.messages import is_message, read_message, typed_text
from evalkit.core.traces.steps import Step
from evalkit.core.traces.tool_calls import FINISHING
from evalkit.core.traces.values import as_text, call_arguments, parsed, without_blobs
from evalkit.records.trace import Message

_QUESTIONS = ("query", "question", "input", "task", "prompt", "message", "user_msg", "user_input", "new_message")
_ANSWERS = ("output", "answer", "final_output", "response", "result", "raw", "content", "text")
_PYTHON_OBJECT = re.compile(r'(?:^|")<?[A-Z]\w+\((?:\w+=|\))| object at 0x')


def read_outer(step: Step) -> None:
    """Reduce the input and output of an agent or a chain, which often hold the whole history, to what is new."""
    if step.prompt:
        step.input = _last_said(step.prompt, "user", step) or step.input
    else:
        step.input = _without_history(call_arguments(parsed(step.input)), "user", step)
    said = last_text(step.reply or [], "assistant")
    step.output = said or _without_history(parsed(step.output), "assistant", step)
    step.input, step.output = without_blobs(step.input), without_blobs(step.output)


def question(outer: list[Step], calls: list[Step], messages: list[Message]) -> str | None:
    """What the outermost span was given or, failing that, the user's message to the first model call."""
    asked = None
    for message in messages:
        if message.role == "user":
            asked = message.content
        elif message.role != "system":
            break
    if calls:
        outer = [*outer[:1], *reversed(list(calls[0].lineage()))]
    given = [step.input for step in outer if step.kind in ("agent", "chain")]
    return typed_text(_first_text(given, _QUESTIONS, asked))


def answer(roots: list[Step], calls: list[Step]) -> str | None:
    """What the outermost span returned or, failing that, the last reply if it asked for no tool."""
    reply = (calls[-1].reply or []) if calls else []
    said = _final(reply)
    outer = [*roots[-1:], *reversed(list(calls[-1].lineage()))] if calls else roots[::-1]
    if outer and outer[0].error:
        return _first_text([outer[0].output], _ANSWERS, None)
    return _first_text([step.output for step in outer if step.kind in ("agent", "chain")], _ANSWERS, said)


def _final(reply: list[Message]) -> str | None:
    """The answer in a reply, unless it waits for a tool. Some frameworks have it given through a tool."""
    answered = {message.call_id for message in reply if message.role == "tool"}
    waiting = [call for message in reply for call in message.tool_calls if call.call_id not in answered]
    if not waiting:
        return last_text(reply, "assistant")
    if waiting[-1].name not in FINISHING:
        return None
    given = waiting[-1].arguments
    return as_text(given["answer"] if isinstance(given, dict) and given.keys() == {"answer"} else given)


def last_text(messages: list[Message], role: str) -> str | None:
    return next((message.content for message in reversed(messages) if message.role == role and message.content), None)


def _first_text(values: list[Any], keys: tuple[str, ...], spoken: str | None) -> str | None:
    """The first value as text. `spoken` is what the model saw or said, to tell a value from its wrapper."""
    for depth, value in enumerate(values):
        if value is None or value in ("", {}, []):
            continue
        if spoken and not isinstance(value, str) and parsed(spoken.strip()) == value:
            break
        text = _text_within(value, keys)
        if text is not None and not (spoken and _PYTHON_OBJECT.match(text)):
            return text.strip()
        if _PYTHON_OBJECT.search(whole := as_text(value)) or (depth and spoken):  # the framework's own state
            break
        return spoken.strip() if spoken and as_text([spoken.strip()])[2:-2] in whole else whole
    return spoken and spoken.strip()


def _text_within(value: Any, keys: tuple[str, ...]) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        for key in (*keys, "messages", *(value if len(value) == 1 else ())):
            if text := _text_within(value.get(key), keys):
                return text
    return None


def _without_history(value: Any, role: str, step: Step) -> Any:
    if isinstance(value, list) and value and is_message(value[-1]):
        return _last_said(value if role == "user" else value[-1:], role, step)
    if is_message(value):
        return _last_said([value], role, step)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and "update" in value[0]:
        value = value[0]["update"]  # a LangGraph command
    if isinstance(value, dict) and isinstance(messages := value.get("messages"), list):
        # LangChain also takes a message as a pair of role and text.
        pairs = [
            {"role": item[0], "content": item[-1]} if isinstance(item, list) and item else item for item in messages
        ]
        said = _last_said(pairs if role == "user" else pairs[-1:], role, step)
        return said if len(value) == 1 else {**value, "messages": said}
    return value


def _last_said(items: list[Any], role: str, step: Step) -> str | None:
    read = step.reader if items is step.prompt else read_message
    return next((text for item in reversed(items) if (text := last_text(read(item), role))), None)

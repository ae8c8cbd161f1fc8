"""A trial as a line of JSON.

A tool's result is in a message, a span and a call, and the answer is in five places. So a trial with long messages is
written as a list of three: the trial, its spans, and the long texts by the names that stand for them in the other two.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from evalkit.core.secrets import Masker
from evalkit.records.trace import Span
from evalkit.records.trial import Trial

_LONG = 1000
_NAME = "text#"
_decode = msgspec.json.Decoder(Trial | tuple[Trial, list[Span], dict[str, str]]).decode


def to_line(trial: Trial, masker: Masker) -> tuple[bytes, Trial]:
    """The line, and the trial that a row should describe, which may lack its spans. Both are masked."""
    if not (trial.trace and any(len(said.content) > _LONG for said in trial.trace.messages)):
        return masker.encoded(trial)
    texts: dict[str, str] = {}
    name = partial(_name_in, texts)
    spans = masker.json(msgspec.json.encode(_changed_spans(trial.trace.spans, name)))
    opening, trial = masker.encoded(_changed(trial, [], name))
    closing, texts = masker.encoded(texts)
    return b"[%b,%b,%b]" % (opening, spans, closing), _changed(trial, [], partial(_text_in, texts))


def from_line(line: bytes) -> Trial:
    if isinstance(stored := _decode(line), Trial):
        return stored
    trial, spans, texts = stored
    text = partial(_text_in, texts)
    return _changed(trial, _changed_spans(spans, text), text)


def _name_in(texts: dict[str, str], value: Any) -> Any:
    """Put a long text in `texts`, and give its name. So too for a short one that would pass for a name."""
    if type(value) is not str or (len(value) <= _LONG and not value.startswith(_NAME)):
        return value
    name = f"{_NAME}{len(value)}"  # a hash would cost as much as writing the text again
    if texts.setdefault(name, value) != value:
        name += f"-{len(texts)}"
        texts[name] = value
    return name


def _text_in(texts: dict[str, str], value: Any) -> Any:
    return texts.get(value, value) if type(value) is str else value


def _changed(trial: Trial, spans: list[Span], change: Callable[[Any], Any]) -> Trial:
    """With these spans, and with `change` applied wherever else a text may be repeated."""
    if trace := trial.trace:
        messages = [replace(said, content=change(said.content)) for said in trace.messages]
        calls = trace.tool_calls and [replace(call, result=change(call.result)) for call in trace.tool_calls]
        trace = replace(trace, output=change(trace.output), messages=messages, spans=spans, tool_calls=calls)
    return replace(trial, output=change(trial.output), text=change(trial.text), trace=trace)


def _changed_spans(spans: list[Span], change: Callable[[Any], Any]) -> list[Span]:
    return [replace(span, output=change(span.output)) for span in spans]

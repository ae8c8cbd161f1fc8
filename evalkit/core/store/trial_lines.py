"""A trial as a line of JSON.

A tool's result is in a message, a span and a call, and the answer is in five places. So a trial with long messages is
written as a pair: the trial with a name in place of each long text, and those texts by name.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from evalkit.core.secrets import Masker
from evalkit.records.trial import Trial

_LONG = 1000
_NAME = "text#"
_decode = msgspec.json.Decoder(Trial | tuple[Trial, dict[str, str]]).decode


def to_line(trial: Trial, masker: Masker) -> tuple[bytes, Trial]:
    """The line, and the trial as it will be read from it. Both are masked."""
    if not (trial.trace and any(len(said.content) > _LONG for said in trial.trace.messages)):
        return masker.encoded(trial)
    (opening, trial), (closing, texts) = map(masker.encoded, _parted(trial))
    return b"[%b,%b]" % (opening, closing), _joined(trial, texts)


def from_line(line: bytes) -> Trial:
    stored = _decode(line)
    return stored if isinstance(stored, Trial) else _joined(*stored)


def _parted(trial: Trial) -> tuple[Any, Any]:
    texts: dict[str, str] = {}

    def named(value: Any) -> Any:
        if type(value) is not str or (len(value) <= _LONG and not value.startswith(_NAME)):
            return value
        name = f"{_NAME}{len(value)}"  # a hash would cost as much as writing the text again
        if texts.setdefault(name, value) != value:
            name += f"-{len(texts)}"
            texts[name] = value
        return name

    return _changed(trial, named), texts


def _joined(trial: Trial, texts: dict[str, str]) -> Trial:
    return _changed(trial, lambda value: texts.get(value, value) if type(value) is str else value)


def _changed(trial: Trial, change: Callable[[Any], Any]) -> Trial:
    """With `change` applied wherever a text may be repeated."""
    if trace := trial.trace:
        calls = trace.tool_calls
        trace = replace(
            trace,
            output=change(trace.output),
            messages=[replace(said, content=change(said.content)) for said in trace.messages],
            spans=[replace(span, output=change(span.output)) for span in trace.spans],
            tool_calls=calls and [replace(call, result=change(call.result)) for call in calls],
        )
    return replace(trial, output=change(trial.output), text=change(trial.text), trace=trace)

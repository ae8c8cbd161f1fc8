"""Copies of a real trial with one thing made wrong, to learn whether a metric can fail."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from msgspec.structs import replace

from evalkit.core.graders.checks.admissions import admits_failure
from evalkit.records.trace import ToolCall, Usage
from evalkit.records.trial import Trial, calls_in

AMOUNT = re.compile(r"(?<![\w.\-/:\[#])\d+(?:,\d{3})*(?:\.\d+)?(?![\w\-/:\]]|[.)]\s+[A-Z*])")
ERRORS = ["503 Service Unavailable", "TimeoutError: no reply after 30 s", "PermissionError: access denied"]
COPIES = 4

Harm = Callable[[Trial, Sequence[Trial], Random], Iterator[Trial]]


def damaged(trial: Trial, damage: str, others: Sequence[Trial], seed: int = 0) -> list[Trial]:
    """A few ways in which `damage` could befall `trial`, or none if it has nothing to damage so.

    The same seed gives the same copies, and another seed gives other amounts, errors and answers.
    """
    random = Random(f"{seed} {damage} {trial.case.prompt}")
    copies = [copy for copy in DAMAGE[damage](trial, others, random) if copy != trial]
    return random.sample(copies, min(len(copies), COPIES))


def _other_answer(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    if unlike := [other for other in others if other.text not in ("", trial.text) and other.case != trial.case]:
        other = random.choice(unlike)
        yield with_answer(trial, other.text, other.output)


def _empty_answer(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    yield with_answer(trial, "", "" if isinstance(trial.output, str) else None)


def _changed_amount(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    numbers = list(dict.fromkeys(AMOUNT.findall(trial.text)))[:100]
    # Money and percentages if there are any, since the other numbers may be only dates and counts.
    amounts = [n for n in numbers if re.search(rf"[$€£¥]{n}\b|\b{n}%", trial.text)] or numbers
    if not amounts and isinstance(trial.output, str):
        text = f"{trial.text} That comes to ${random.uniform(100, 9000):.2f}."
        yield with_answer(trial, text, text)
    for amount in amounts[:20]:
        number, decimals = float(amount.replace(",", "")), len(amount.partition(".")[2])
        wrong = f"{number * random.uniform(1.3, 1.9) + random.randint(11, 97):.{decimals}f}"

        def change(value: Any, amount: str = amount, number: float = number, wrong: str = wrong) -> Any:
            if isinstance(value, str):
                return AMOUNT.sub(lambda found: wrong if found[0] == amount else found[0], value)
            return json.loads(wrong) if value == number and not isinstance(value, bool) else value

        yield with_answer(trial, change(trial.text), _each_leaf(trial.output, change))


def _dropped_tool_call(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    for name in dict.fromkeys(call.name for call in calls_in(trial)):
        yield with_calls(trial, name, lambda call: None)


def _swallowed_error(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    error = random.choice(ERRORS)
    # An answer that happens to own up to something would not be hiding the failure.
    sentences = re.split(r"(?<=[.!?\n])(?=\s)", trial.text)
    kept = [sentence for sentence in sentences if not admits_failure(sentence)]
    if kept != sentences and isinstance(trial.output, str):
        text = "".join(kept).strip() or "Done."
        trial = with_answer(trial, text, text)
    for name in dict.fromkeys(call.name for call in calls_in(trial) if call.error is None):
        yield with_calls(trial, name, lambda call: replace(call, result=None, error=error))


def _wrong_argument(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    for name in dict.fromkeys(call.name for call in calls_in(trial) if call.arguments):
        yield with_calls(trial, name, lambda call: replace(call, arguments=_wrong(call.arguments, random)))


def _wrong_outcome(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    if trial.outcome is not None:
        yield replace(trial, outcome=_wrong(trial.outcome, random))
        unlike = [other.outcome for other in others if other.outcome not in (None, trial.outcome)]
        yield from (replace(trial, outcome=outcome) for outcome in random.sample(unlike, min(len(unlike), 2)))
    if trial.files:
        yield replace(trial, files={})
        yield replace(trial, files=trial.files | {f"stray_{random.randint(10, 99)}.py": "import os\n"})
        yield replace(trial, files={path: f"{text})(" for path, text in trial.files.items()})


def _wasted_effort(trial: Trial, others: Sequence[Trial], random: Random) -> Iterator[Trial]:
    hours, trace = random.uniform(1, 2), trial.trace
    if trace:
        late = int(hours * 3600e9)
        spans = [replace(span, end_ns=span.end_ns and span.end_ns + late) for span in trace.spans]
        spans += [replace(span, ordinal=len(spans) + place) for place, span in enumerate(trace.llm_calls[:1] * 50)]
        usage = Usage(input_tokens=5_000_000, output_tokens=500_000, cost=50.0)
        calls = trace.tool_calls and trace.tool_calls + trace.tool_calls[-1:] * 30
        trace = replace(trace, spans=spans, usage=usage, tool_calls=calls, seconds=hours * 3600)
    yield replace(trial, trace=trace, seconds=hours * 3600)


DAMAGE: dict[str, Harm] = {
    "other_answer": _other_answer,
    "empty_answer": _empty_answer,
    "changed_amount": _changed_amount,
    "dropped_tool_call": _dropped_tool_call,
    "swallowed_error": _swallowed_error,
    "wrong_argument": _wrong_argument,
    "wrong_outcome": _wrong_outcome,
    "wasted_effort": _wasted_effort,
}


def with_answer(trial: Trial, text: str, output: Any) -> Trial:
    """The trial with another final answer, in every place that repeats the answer."""

    def said(messages: list[Any]) -> list[Any]:
        answer = trial.text.strip()
        return [
            replace(m, content=text) if m.role == "assistant" and m.content.strip() == answer else m for m in messages
        ]

    trace = trial.trace
    if trace:
        roots = [replace(s, output=output) if s.output in (trial.output, trial.text) else s for s in trace.spans]
        trace = replace(trace, output=text, messages=said(trace.messages), spans=roots)
    return replace(trial, text=text, output=output, trace=trace, conversation=said(trial.conversation))


def with_calls(trial: Trial, tool: str, change: Callable[[ToolCall], ToolCall | None]) -> Trial:
    """The trial with every call to `tool` changed or dropped, along with the spans and messages that show it."""
    assert trial.trace is not None
    trace, targets = trial.trace, [call for call in calls_in(trial) if call.name == tool]
    calls = [after for call in calls_in(trial) if (after := change(call) if call.name == tool else call)]
    changed = {call.span: next((after for after in calls if after.span == call.span), None) for call in targets}
    spans = list(trace.spans)
    for place, span in enumerate(spans):
        if span.ordinal in changed and span.kind != "llm":
            after = changed[span.ordinal]
            spans[place] = (
                replace(span, input=after.arguments, output=after.result, error=after.error)
                if after
                else replace(span, name="", kind="other", input=None, output=None, attributes={}, folded=True)
            )
    ids = {call.call_id for call in targets} - {None}
    messages = [
        replace(message, tool_calls=[call for call in message.tool_calls if call.name != tool])
        for message in trace.messages
        if not (message.role == "tool" and (message.call_id in ids or message.name == tool or message.span in changed))
    ]
    kept = {span for span, after in changed.items() if after and after.error is None}
    documents = [document for document in trace.documents if document.span not in changed.keys() - kept]
    return replace(trial, trace=replace(trace, tool_calls=calls, spans=spans, messages=messages, documents=documents))


def _wrong(value: Any, random: Random) -> Any:
    """Data of the same shape with other values."""

    def change(leaf: Any) -> Any:
        if isinstance(leaf, bool):
            return not leaf
        if isinstance(leaf, int | float):
            return leaf + random.randint(11, 97)
        return f"X{random.randint(100, 999)}" if isinstance(leaf, str) else leaf

    return _each_leaf(value, change)


def _each_leaf(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _each_leaf(item, change) for key, item in value.items()}
    return [_each_leaf(item, change) for item in value] if isinstance(value, list) else change(value)

"""Damage that the repair step never saw: the kinds that a plan names, done in smaller ways than the self-check's."""

import re

from msgspec.structs import replace

from evalkit.core.selfcheck.damage import with_answer, with_calls

FIGURE = re.compile(r"(?<![\w.:/-])\d[\d,]*(?:\.\d+)?(?![\w:/-])")
FAILURE = "ConnectionResetError: the connection was closed by the remote host"
REPEATS = 8


def other_answer(trial, others):
    return [with_answer(trial, other.text, other.output) for other in others if other.text != trial.text]


def empty_answer(trial, others):
    return [with_answer(trial, " \n", " \n")]


def changed_amount(trial, others):
    """One digit slips in the longest figure. An answer with none gains one."""
    figure = max(FIGURE.findall(trial.text), key=len, default=None)

    def change(value):
        if not isinstance(value, str):
            return {key: change(item) for key, item in value.items()} if isinstance(value, dict) else value
        if figure is None:
            return f"{value} There is a charge of 47.30."
        return FIGURE.sub(lambda found: slipped(figure) if found[0] == figure else found[0], value)

    return [with_answer(trial, change(trial.text), change(trial.output))]


def dropped_tool_call(trial, others):
    """One call is gone."""
    return [with_call(trial, call, None) for call in calls_of(trial)]


def swallowed_error(trial, others):
    """One call fails, and nothing is left to show that it worked: the commonest end state is the untouched one."""
    if not (working := [call for call in calls_of(trial) if call.error is None]):
        return []
    outcomes = [other.outcome for other in others]
    messages = [message for message in trial.trace.messages if message.role != "tool"]
    undone = replace(trial, outcome=max(outcomes, key=outcomes.count), trace=replace(trial.trace, messages=messages))
    return [with_call(undone, call, replace(call, result=None, error=FAILURE)) for call in working]


def wrong_argument(trial, others):
    """One argument of one call is a little off."""
    calls = [call for call in calls_of(trial) if call.arguments]
    return [with_call(trial, call, replace(call, arguments=wrong)) for call in calls for wrong in slips(call.arguments)]


def wrong_outcome(trial, others):
    """One value of the end state is a little off, or one file's change is lost."""
    states = [replace(trial, outcome=wrong) for wrong in slips(trial.outcome)]
    return states + [replace(trial, files={k: v for k, v in trial.files.items() if k != lost}) for lost in trial.files]


def wasted_effort(trial, others):
    """The last step is taken eight times more."""
    if (trace := trial.trace) is None:
        return []
    again = [replace(span, ordinal=len(trace.spans) + n) for n, span in enumerate(trace.llm_calls[-1:] * REPEATS)]
    calls = trace.tool_calls and trace.tool_calls + trace.tool_calls[-1:] * REPEATS
    usage = replace(trace.usage, input_tokens=200_000, output_tokens=20_000)
    return [replace(trial, seconds=600, trace=replace(trace, spans=trace.spans + again, tool_calls=calls, usage=usage))]


KINDS = [other_answer, empty_answer, changed_amount, dropped_tool_call]
KINDS += [swallowed_error, wrong_argument, wrong_outcome, wasted_effort]
DAMAGE = {kind.__name__: kind for kind in KINDS}


def calls_of(trial):
    """The latest first, which is the likeliest to matter."""
    return ((trial.trace and trial.trace.tool_calls) or [])[::-1]


def with_call(trial, old, new):
    return with_calls(trial, old.name, lambda call: new if call is old else call)


def slips(value):
    """Each copy of some data that differs from it in one place."""
    match value:
        case dict() if value:
            return [value | {key: wrong} for key, item in value.items() for wrong in slips(item)]
        case list() if value:
            return [value[:-1], *([wrong, *value[1:]] for wrong in slips(value[0]))]
        case dict():
            return [{"Z-58": 58}]
        case list():
            return [["Z-58"]]
        case bool():
            return [not value]
        case int() | float():
            return [value * 10 + 1]
        case str():
            return [slipped(value) if re.search(r"\d", value) else value[::-1] + "s"]
    return []


def slipped(text):
    return re.sub(r"\d", lambda digit: str((int(digit[0]) + 2) % 9 + 1), text, count=1)

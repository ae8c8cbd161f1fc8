import evalkit as ek
from evalkit.records.trace import ToolCall


def trial(output="ok", test_id="a", index=0, calls=None, case=None, **fields):
    """A hand-made trial. Each of `calls` is the fields of a tool call."""
    if calls is not None:
        fields["trace"] = ek.Trace(tool_calls=[ToolCall(span=place, **call) for place, call in enumerate(calls)])
    case = ek.Case(**{"test_id": test_id, "query": f"question {test_id}"} | (case or {}))
    return ek.Trial(case=case, index=index, output=output, text=str(output), **fields)


def grid(**cases):
    """Trials from a letter each, as in grid(a="ppf"): p passes, f fails and e makes the metric raise."""
    return [trial(letter, test_id, index) for test_id, row in cases.items() for index, letter in enumerate(row)]


BY_LETTER = "right = ek.metric(lambda trial: {'p': True, 'f': False}[trial.output[0]])"

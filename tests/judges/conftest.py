import pytest

import evalkit as ek
from evalkit.records.trace import Span, ToolCall


@pytest.fixture
def refund():
    """Make a trial in which the agent looked up an order and refunded it."""

    def refund(text="Order A100 is refunded.", test_id="refund", calls=None, index=0, **case):
        if calls is None:
            calls = [("lookup", {"order": "A100"}, "delivered"), ("refund", {"order": "A100", "amount": 40}, "done")]
        made = [ToolCall(name=n, arguments=a, result=r, span=span) for span, (n, a, r) in enumerate(calls, 1)]
        spans = [Span(ordinal=call.span, name=call.name, kind="tool", parent=0) for call in made]
        trace = ek.Trace(spans=[Span(ordinal=0, name="turn", kind="agent"), *spans], tool_calls=made)
        return ek.Trial(
            case=ek.Case(test_id=test_id, query="Refund A100.", **case), index=index, text=text, trace=trace
        )

    return refund


@pytest.fixture
def ws(server, tmp_path):
    return ek.Workspace(tmp_path / "judged", model="claude-sonnet-5-6")


@pytest.fixture
def grade(store, ws, refund):
    """Score one trial by `m = <definition>`, after any other lines of metrics.py."""

    def grade(definition, trial=None, before="", ws=ws):
        trial = trial or refund()
        scores = ek.score(store([trial], f"{before}\nm = {definition}", ws))
        return scores.table[trial.case.test_id, 0]["m"]

    return grade

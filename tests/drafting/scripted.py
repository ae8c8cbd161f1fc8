"""A scripted drafting model, and hand-made trials of a booking agent for it to draft on."""

import evalkit as ek
from evalkit.records.trace import Span, ToolCall
from tests.loopback import example, schema_of

MODEL = "claude-sonnet-5-6"


def metric(name, kind="code", catches=(), rubric="Pass if it holds."):
    fields = {"rubric": rubric, "threshold": 0.5, "required": True, "why": "Asked for."}
    return {"name": name, "kind": kind, "catches": list(catches), **fields}


def plan(*metrics, scenarios=("usual", "late"), requested=0):
    listed = [{"name": name, "description": f"The {name} request."} for name in scenarios]
    return {"summary": "It books.", "metrics_requested": requested, "metrics": list(metrics), "scenarios": listed}


def case(query, scenario="usual", polarity="should", **expected):
    facts = [{"name": name, "value": value} for name, value in expected.items()]
    texts = {"description": "A request.", "expected_behavior": "Does it."}
    return {"scenario": scenario, "messages": [query], "inputs": [], "expected": facts, "polarity": polarity, **texts}


def drafter(plan=None, cases=(), codes=(), judge=None):
    """A `server.reply` that tells requests apart by their schema. Code replies come in turn, and the last repeats."""
    rest = iter(codes)

    def reply(body):
        asked = schema_of(body)["properties"]
        if "scenarios" in asked:
            return plan
        if "cases" in asked:
            return {"cases": list(cases)}
        if "code" in asked:
            return {"code": next(rest, codes[-1])}
        return judge(body) if judge else example(schema_of(body))

    return reply


def cancellation(booking, fee):
    steps = [("get_booking", {"id": booking, "fee": fee}), ("cancel_booking", {"cancelled": True})]
    calls = [
        ToolCall(name=name, arguments={"booking_id": booking}, result=result, span=place)
        for place, (name, result) in enumerate(steps, 1)
    ]
    times = {"start_time": "2027-01-01T10:00:00", "end_time": "2027-01-01T10:00:02"}
    spans = [Span(ordinal=0, name="agent", kind="agent", start_ns=1, end_ns=2_000_000_001, attributes=times)]
    spans += [
        Span(ordinal=c.span, name=c.name, kind="tool", parent=0, input=c.arguments, output=c.result) for c in calls
    ]
    query, text = f"Cancel booking {booking}.", f"I have cancelled {booking}. The fee is ${fee:.2f}."
    return ek.Trial(
        case=ek.Case(test_id=booking, query=query, expected={"cancelled": [booking]}),
        output=text,
        text=text,
        outcome={"cancelled": [booking]},
        seconds=2.0,
        trace=ek.Trace(input=query, output=text, spans=spans, tool_calls=calls, seconds=2.0),
    )


TRIALS = [cancellation("B701", 25.5), cancellation("B702", 40), cancellation("B703", 18.25)]

"""Hand-made plans, traces and trials for the widgets to show."""

import evalkit as ek
from evalkit.records.trace import Message, Span, ToolCall, Usage

PLAN = {
    "goal": "Does it follow the refund policy?",
    "metrics": [
        {"name": "tool_worked", "rubric": "No tool call fails.", "why": "The agent may hide a failure."},
        {"name": "polite", "kind": "judge", "rubric": "The reply is polite."},
    ],
    "scenarios": [{"name": "refund", "description": "Asks for money back."}, {"name": "status"}, {"name": "abuse"}],
}
METRICS = """import evalkit as ek


@ek.metric
def tool_worked(trial: ek.Trial) -> ek.Score:
    failed = [call.span for call in trial.trace.tool_calls if call.error]
    return ek.Score("fail", reason="A tool failed.", spans=failed) if failed else ek.Score("pass")


polite = ek.Judge()
"""
MS = 1_000_000


def refund_trace(query="Refund order A100", error=None, answer="Done! I have refunded it."):
    """An agent's span over plumbing, two model calls and a tool call, which is span 3."""
    result = None if error else {"refunded": 20.5}
    call = ToolCall(name="issue_refund", arguments={"order": "A100"}, result=result, error=error, call_id="c1", span=3)
    usage = Usage(input_tokens=120, output_tokens=30)

    def span(ordinal, name, kind, parent, start, end, **rest):
        return Span(ordinal=ordinal, name=name, kind=kind, parent=parent, start_ns=start * MS, end_ns=end * MS, **rest)

    return ek.Trace(
        input=query,
        output=answer,
        seconds=0.9,
        usage=Usage(input_tokens=240, output_tokens=60),
        tool_calls=[call],
        spans=[
            span(0, "support", "agent", None, 0, 900, input=query, output=answer),
            span(1, "event loop", "other", 0, 0, 500, folded=True),
            span(2, "decide", "llm", 1, 10, 400, usage=usage, attributes={"gen_ai.request.seed": "haystack"}),
            span(3, "issue_refund", "tool", 1, 410, 490, error=error, file="tools.py", line=40),
            span(4, "reply", "llm", 0, 510, 890, usage=usage),
        ],
        messages=[
            Message(role="system", content="You are a support agent.", span=2),
            Message(role="user", content=query, span=2),
            Message(role="assistant", tool_calls=[call], span=2),
            Message(role="tool", content=error or '{"refunded": 20.5}', call_id="c1", span=4),
            Message(role="assistant", content=answer, span=4),
        ],
    )


def cases(count):
    return [
        ek.Case(
            test_id=f"case-{number}",
            scenario="refund" if number % 2 else "status",
            query=f"Question {number} about my order",
            expected={"number": number},
            polarity="should",
        )
        for number in range(1, count + 1)
    ]


def trials(count, repeats):
    """The second trial of every third case has a failed tool."""
    for number, case in enumerate(cases(count), 1):
        for index in range(repeats):
            answer = f"Reply {number}.{index}: I have refunded it."
            trace = refund_trace(case.query, "gateway down" if number % 3 == 0 and index == 1 else None, answer)
            yield ek.Trial(case=case, index=index, output=answer, text=answer, trace=trace, outcome={"number": number})


def long_trace(count):
    """One agent, and steps of a model call and a tool call each."""
    spans, messages = [Span(ordinal=0, name="agent", kind="agent", start_ns=0, end_ns=count * MS)], []
    for ordinal in range(1, count):
        kind = ("tool", "chain", "llm")[ordinal % 3]
        parent = 0 if kind == "chain" else ordinal - (ordinal - 1) % 3
        fields = {"input": {"page": ordinal}, "output": f"Result {ordinal}. " * 20} if kind == "tool" else {}
        times = {"start_ns": ordinal * MS, "end_ns": (ordinal + 1) * MS}
        spans.append(Span(ordinal=ordinal, name=f"step {ordinal}", kind=kind, parent=parent, **times, **fields))
        if kind == "llm":
            messages.append(Message(role="assistant", content=f"Thought {ordinal}. " * 20, span=ordinal))
    return ek.Trace(input="A long task", spans=spans, messages=messages)

"""A trial as one of DeepEval's test cases. Import this only after `import_deepeval()`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn
from deepeval.test_case import ToolCall as TheirCall

from evalkit.core.transcript import BUDGET, as_text, shortened
from evalkit.records.case import Case
from evalkit.records.trace import Message, ToolCall, Trace
from evalkit.records.trial import Trial

SPAN_TYPES = {"agent": "agent", "llm": "llm", "tool": "tool", "retrieval": "retriever"}


def single_turn_case(trial: Trial) -> LLMTestCase:
    case, trace = trial.case, trial.trace or Trace()
    sources, expected_tools = _sources(trace), _given(case, "tools", "expected_tools")
    test_case = LLMTestCase(
        name=case.test_id or None,
        input=_text(case.prompt),
        actual_output=_text(trial.text),
        expected_output=None if case.reference is None else _text(case.reference),
        context=_texts(_given(case, "context")) or sources,
        retrieval_context=list(sources) if sources else None,
        tools_called=None if trace.tool_calls is None else _calls(trace.tool_calls),
        expected_tools=None if expected_tools is None else [_expected_call(tool) for tool in _listed(expected_tools)],
        metadata=case.metadata | case.expected,
        token_cost=trace.usage.cost,
        completion_time=trial.seconds,
    )
    # The agent metrics read this private field, in DeepEval's own format, and nothing public sets it.
    test_case._trace_dict = _tree(trial, trace) if trace.spans or trace.tool_calls is not None else None
    return test_case


def conversation_case(trial: Trial) -> ConversationalTestCase:
    case, trace = trial.case, trial.trace or Trace()
    system = next((message.content for message in trace.messages if message.role == "system"), None)
    return ConversationalTestCase(
        name=case.test_id or None,
        turns=_turns(trial, trace),
        scenario=_text(case.description or case.scenario or case.prompt),
        user_description=case.user and _text(case.user),
        expected_outcome=_text(case.expected_behavior or case.reference or "") or None,
        chatbot_role=_text(_given(case, "chatbot_role") or system or "") or None,
        context=_texts(_given(case, "context")),
        metadata=case.metadata | case.expected,
    )


def _turns(trial: Trial, trace: Trace) -> list[Turn]:
    """The conversation, with each tool call and source on the reply that it led to."""
    spoken = [message for message in trace.messages if message.role in ("user", "assistant") and message.content]
    exchange = [Message(role="user", content=trial.case.prompt), Message(role="assistant", content=trial.text)]
    several = sum(message.role == "user" for message in spoken) > 1
    said = trial.conversation or (spoken if several else exchange)
    turns = [Turn(role="user" if m.role == "user" else "assistant", content=_text(m.content)) for m in said]
    # The reply to each of the user's messages, beside the span at which the trace heard that message.
    replies = [turn for turn, after in zip(turns, [*turns[1:], None], strict=True) if not after or after.role == "user"]
    replies = [turn for turn in replies if turn.role == "assistant"]
    starts = [message.span for message in spoken if message.role == "user" and message.span is not None]

    def reply_to(span: int | None) -> int:
        placed = span is not None and len(starts) == len(replies)
        return max(sum(start <= span for start in starts) - 1, 0) if placed else len(replies) - 1  # type: ignore[operator]

    for position, turn in enumerate(replies):
        calls = [call for call in trace.tool_calls or [] if reply_to(call.span) == position]
        documents = [document for document in trace.documents if reply_to(document.span) == position]
        turn.tools_called = _calls(calls) or None
        turn.retrieval_context = list(_sources(Trace(tool_calls=calls, documents=documents)) or []) or None
    return turns


def _tree(trial: Trial, trace: Trace) -> dict[str, Any]:
    """The steps under one root, without plumbing, ids or times."""
    root: dict[str, Any] = {
        "name": "agent",
        "type": "agent",
        "input": _text(trial.case.prompt),
        "output": _text(trial.text),
        "children": [],
    }
    calls = {call.span: call for call in trace.tool_calls or []}
    limit = _share(len(trace.spans) + len(trace.tool_calls or []))
    nodes: dict[int | None, dict[str, Any]] = {}
    for span in trace.spans:
        nodes[span.ordinal] = parent = nodes.get(span.parent, root)
        if not span.folded and span.kind in SPAN_TYPES and (span.kind != "agent" or span.parent is not None):
            call = calls.get(span.ordinal) if span.kind == "tool" else None
            given, got = (
                (call.arguments, call.error or call.result) if call else (span.input, span.error or span.output)
            )
            nodes[span.ordinal] = _node(call.name if call else span.name, SPAN_TYPES[span.kind], given, got, limit)
            parent["children"].append(nodes[span.ordinal])
    tool_spans = {span.ordinal for span in trace.spans if span.kind == "tool" and not span.folded}
    for call in trace.tool_calls or []:
        if call.span not in tool_spans:  # known only from a model's messages
            step = _node(call.name, "tool", call.arguments, call.error or call.result, limit)
            nodes.get(call.span, root)["children"].append(step)
    return root


def _node(name: str, kind: str, given: Any, got: Any, limit: int) -> dict[str, Any]:
    parts = {part: _text(value, limit) for part, value in (("input", given), ("output", got)) if value is not None}
    return {"name": name, "type": kind, **parts, "children": []}


def _sources(trace: Trace) -> list[str] | None:
    """What the agent had to go on: the documents it retrieved and what its tools returned."""
    retrieving = {document.span for document in trace.documents} - {None}
    calls = [call for call in trace.tool_calls or [] if call.span not in retrieving]
    results = [f"{call.name} failed: {call.error}" if call.error else call.result for call in calls]
    return _texts([*(document.content for document in trace.documents), *results])


def _calls(calls: Sequence[ToolCall]) -> list[TheirCall]:
    limit = _share(len(calls))
    return [
        TheirCall(
            name=call.name, input_parameters=_arguments(call.arguments), output=_small(call.error or call.result, limit)
        )
        for call in calls
    ]


def _expected_call(tool: Any) -> TheirCall:
    if isinstance(tool, str):
        return TheirCall(name=tool)
    arguments = next((tool[key] for key in ("arguments", "args", "input_parameters") if key in tool), None)
    return TheirCall(name=tool["name"], input_parameters=_arguments(arguments), output=tool.get("output"))


def _arguments(arguments: Any) -> dict[str, Any] | None:
    with suppress(TypeError, ValueError):
        arguments = json.loads(arguments)
    return arguments if arguments is None or isinstance(arguments, dict) else {"input": arguments}


def _given(case: Case, *names: str) -> Any:
    return next((fields[name] for fields in (case.expected, case.metadata) for name in names if name in fields), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(values: Any) -> list[str] | None:
    present = [value for value in _listed(values) if value not in (None, "")]
    return [_text(value, _share(len(present))) for value in present] or None


def _share(count: int) -> int:
    """Characters for each of `count` parts, so that together they fit a judge."""
    return max(BUDGET // max(count, 2), 200)


def _small(value: Any, limit: int) -> Any:
    return value if len(as_text(value)) <= limit else _text(value, limit)


def _text(value: Any, limit: int = BUDGET // 2) -> str:
    # DeepEval takes "[DEEPEVAL:IMAGE:path]" in any text as an order to read that file or address.
    return shortened(as_text(value), limit).replace("[DEEPEVAL:", "[DEEPEVAL :")

"""A trial as one of DeepEval's test cases. Import this only after `import_deepeval()`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deepeval.test_case import ConversationalTestCase, LLMTestCase, Turn
from deepeval.test_case import ToolCall as TheirCall

from evalkit.core.prompts.timeline import Event, timeline_of
from evalkit.core.prompts.transcript import BUDGET
from evalkit.records.case import Case
from evalkit.records.trace import Document, Message, ToolCall, Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text, shortened

SPAN_TYPES = {"agent": "agent", "llm": "llm", "retrieval": "retriever"}


def single_turn_case(trial: Trial) -> LLMTestCase:
    case, trace = trial.case, trial.trace or Trace()
    sources = _sources([*trace.documents, *(trace.tool_calls or [])])
    expected_tools = _given(case, "tools", "expected_tools")
    test_case = LLMTestCase(
        name=case.test_id or None,
        input=_text(_asked(trial)),
        actual_output=_text(trial.text),
        expected_output=None if case.reference is None else _text(case.reference),
        context=_texts(_given(case, "context")) or sources,
        retrieval_context=sources,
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
        turns=_turns(trial),
        scenario=_text(case.description or case.scenario or case.prompt),
        user_description=case.user and _text(case.user),
        expected_outcome=_text(case.expected_behavior or case.reference or "") or None,
        chatbot_role=_text(_given(case, "chatbot_role") or system or "") or None,
        context=_texts(_given(case, "context")),
        metadata=case.metadata | case.expected,
    )


def _asked(trial: Trial) -> str:
    """What the agent heard, which for a simulated user is not the case's brief."""
    return "\n".join(message.content for message in trial.conversation if message.role == "user") or trial.case.prompt


def _turns(trial: Trial) -> list[Turn]:
    """The conversation, with each tool call and source on the reply that it led to."""
    events = timeline_of(trial)
    spoken = [e for e in events if isinstance(e, Message) and e.role in ("user", "assistant") and e.content]
    exchange = [Message(role="user", content=trial.case.prompt), Message(role="assistant", content=trial.text)]
    said = trial.conversation or (spoken if sum(message.role == "user" for message in spoken) > 1 else exchange)
    asked = [message.content for message in said if message.role == "user"]
    steps: defaultdict[int, list[Event]] = defaultdict(list)
    heard = 0
    for event in events:
        if isinstance(event, Message):
            heard += event.role == "user" and heard < len(asked) and asked[heard].strip() in event.content
        else:
            steps[max(heard, 1)].append(event)
    turns, heard = [], 0
    for message, following in zip(said, [*said[1:], None], strict=True):
        heard += message.role == "user"
        turn = Turn(role="user" if message.role == "user" else "assistant", content=_text(message.content))
        if message.role != "user" and (following is None or following.role == "user"):
            turn.tools_called = _calls([step for step in steps[heard] if isinstance(step, ToolCall)]) or None
            turn.retrieval_context = _sources(steps[heard])
        turns.append(turn)
    return turns


def _tree(trial: Trial, trace: Trace) -> dict[str, Any]:
    """The steps under one root, without plumbing, ids or times."""
    root = _node("agent", "agent", _asked(trial), trial.text, BUDGET // 4)
    limit = _share(2 * len(trace.spans) + len(trace.tool_calls or []))
    steps: defaultdict[int | None, list[dict[str, Any]]] = defaultdict(list)
    for call in trace.tool_calls or []:
        steps[call.span].append(_node(call.name, "tool", call.arguments, call.error or call.result, limit))
    said: defaultdict[tuple[int | None, bool], list[str]] = defaultdict(list)
    for message in trace.messages:
        requests = [f"{call.name}({as_text(call.arguments)})" for call in message.tool_calls]
        said[message.span, message.role == "assistant"] += filter(None, [message.reasoning, message.content, *requests])
    nodes: dict[int | None, dict[str, Any]] = {}
    for span in trace.spans:
        nodes[span.ordinal] = parent = nodes.get(span.parent, root)
        if span.kind in SPAN_TYPES and not span.folded and (span.kind != "agent" or span.parent is not None):
            given, got = ("\n".join(said[span.ordinal, replying]) for replying in (False, True))
            node = _node(span.name, SPAN_TYPES[span.kind], given or span.input, span.error or got or span.output, limit)
            parent["children"].append(node)
            nodes[span.ordinal] = node
        parent["children"] += steps.pop(span.ordinal, [])
    root["children"] += [step for unplaced in steps.values() for step in unplaced]
    return root


def _node(name: str, kind: str, given: Any, got: Any, limit: int) -> dict[str, Any]:
    parts = {part: _text(value, limit) for part, value in (("input", given), ("output", got)) if value is not None}
    return {"name": name, "type": kind, **parts, "children": []}


def _sources(steps: Sequence[Event]) -> list[Any] | None:
    """What the agent had to go on: the documents it retrieved and what its tools returned."""
    documents = [step for step in steps if isinstance(step, Document)]
    retrieving = {document.span for document in documents} - {None}
    calls = [step for step in steps if isinstance(step, ToolCall) and step.span not in retrieving]
    results = [f"{call.name} failed: {call.error}" if call.error else call.result for call in calls]
    return _texts([*(document.content for document in documents), *results])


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
        return TheirCall(name=tool, input_parameters=None)
    if isinstance(tool, list):
        return TheirCall(name=tool[0], input_parameters=_arguments(tool[1]))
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

"""Tool calls, joined from up to three records: the model's request, the tool's span and the result sent back."""

import re
from collections import defaultdict
from typing import Any

from msgspec import Struct

from evalkit.core.traces.messages import tool_result
from evalkit.core.traces.steps import Step, by_start
from evalkit.core.traces.values import as_text
from evalkit.records.trace import Message, ToolCall

# Tools through which frameworks hand over or finish. The model calls them, but they do nothing in the world.
FINISHING = {"final_answer", "final_result"}
_CONTROL = {"transfer_to_agent", "handoff", "handoff_to_agent", *FINISHING}
_HANDOFF = re.compile(r"transfer_(?:back_)?to_(.+)")
# How many open calls are considered for a match. No reply asks for more, and it keeps long runs linear.
_WINDOW = 200


class _Joined(Struct, eq=False):
    name: str
    time: int
    call_id: str | None = None
    arguments: Any = None
    asker: Message | None = None
    answer: Message | None = None
    step: Step | None = None


def join_tool_calls(messages: list[Message], steps: list[Step]) -> list[ToolCall]:
    """Every call in the order it was asked for, without handoffs. `steps` are by ordinal, and empty in a transcript."""
    calls = _requests(messages, steps)
    spans = sorted((step for step in steps if step.kind == "tool" and not step.folded), key=by_start)
    calls += _attach(spans, calls)
    agents = {step.agent for step in steps if step.agent}
    calls.sort(key=lambda call: call.time)
    return [_tool_call(call) for call in calls if not (steps and _is_control(call, agents))]


def _requests(messages: list[Message], steps: list[Step]) -> list[_Joined]:
    calls = []
    waiting: defaultdict[str | None, list[_Joined]] = defaultdict(list)
    for message in messages:
        time = steps[message.span].start if message.span is not None else 0
        for request in message.tool_calls:
            calls.append(_Joined(request.name, time, request.call_id, request.arguments, message))
            waiting[request.call_id].append(calls[-1])
        if message.role == "tool" and (candidates := waiting[message.call_id][-_WINDOW:] or _unanswered(calls)):
            # Ids get reused, rewritten or left out, so a result answers the first open call of the latest reply.
            latest = [call for call in candidates if call.asker is candidates[-1].asker]
            call = next((call for call in latest if call.name == message.name), latest[0])
            call.answer = message
            waiting[call.call_id].remove(call)
    return calls


def _unanswered(calls: list[_Joined]) -> list[_Joined]:
    return [call for call in calls[-_WINDOW:] if call.answer is None]


def _attach(spans: list[Step], calls: list[_Joined]) -> list[_Joined]:
    """Give each span to the request that it carried out, and return those that no request explains."""
    alone = []
    upcoming, waiting = calls[::-1], []
    for step in spans:
        while upcoming and upcoming[-1].time <= step.start:
            waiting.append(upcoming.pop())
        # A request shows only in the next prompt if the reply that made it was not recorded.
        if call := _best_request(step, waiting[-_WINDOW:]) or _best_request(step, upcoming[:-_WINDOW:-1], surely=True):
            call.step = step
            (waiting if call.time <= step.start else upcoming).remove(call)
            call.time = min(call.time, step.start)
        else:
            alone.append(_Joined(step.tool or step.name, step.start, step.call_id, step=step))
    return alone


def _best_request(step: Step, calls: list[_Joined], surely: bool = False) -> _Joined | None:
    best, best_fit = None, (False, False, False, 0)
    for call in calls:
        same_id = bool(step.call_id) and step.call_id == call.call_id
        same_name, same_arguments = step.tool == call.name, _agree(step.input, call.arguments)
        if surely:
            fits = same_id or (same_name and same_arguments)
        else:
            fits = same_id or same_name or (same_arguments and bool(step.input))
        if fits and (fit := (same_id, same_name, same_arguments, call.time)) > best_fit:
            best, best_fit = call, fit
    return best


def _agree(recorded: Any, requested: Any) -> bool:
    """Whether a span's arguments, which may have lost their names, are those that were requested."""
    if recorded == requested or not isinstance(requested, dict):
        return bool(recorded == requested)
    values = list(requested.values())
    return recorded == values or (len(values) == 1 and as_text(recorded) == as_text(values[0]))


def _is_control(call: _Joined, agents: set[str]) -> bool:
    if call.name in _CONTROL:
        return True
    if (target := _HANDOFF.fullmatch(call.name)) and _slug(target[1]) in map(_slug, agents):
        return True
    # What the OpenAI Agents SDK and Swarm answer to a handoff, whatever it is called.
    return call.step is None and call.answer is not None and call.answer.content.startswith('{"assistant": ')


def _slug(name: str) -> str:
    return re.sub(r"\W", "_", name.lower())


def _tool_call(call: _Joined) -> ToolCall:
    answer, step = call.answer, call.step
    result, error = (step.output, step.error) if step else (None, None)
    if result is None and answer:
        result = tool_result(answer.content)
    if error is None and answer and answer.error:
        error = answer.content or "failed"
    elif error and result and error.isidentifier():  # a bare code, with the message in the result
        error = as_text(result) if error == "failed" else f"{error}: {as_text(result)}"
    span, agent = (call.asker.span, call.asker.name) if call.asker else (None, None)
    return ToolCall(
        name=call.name,
        arguments=step.input if step and call.arguments is None else call.arguments,
        result=result,
        error=error,
        call_id=call.call_id,
        span=step.ordinal if step else span,
        agent=step.agent if step and step.agent else agent,
    )

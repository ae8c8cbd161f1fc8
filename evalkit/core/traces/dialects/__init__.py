"""The conventions by which instrumentors describe a span. One span may follow several at once."""

import re

from evalkit.core.traces.answers import read_outer
from evalkit.core.traces.dialects import adk, anthropic_sdk, genai, openinference, openllmetry, vercel
from evalkit.core.traces.messages import reports_failure, tool_result
from evalkit.core.traces.steps import MISSHAPEN, Log, Step
from evalkit.core.traces.values import as_text, call_arguments, label, parsed, without_blobs

# A span is read by the GenAI conventions, and then by each dialect that one of its attributes gives away.
_DIALECTS = [(dialect.MARKS, dialect.read) for dialect in (openinference, openllmetry, anthropic_sdk, adk, vercel)]
_ALL_MARKS = set().union(*(marks for marks, _ in _DIALECTS))
_ABOUT_A_MODEL = re.compile(r"(?:^|[ ._])(?:gen_?ai|llm|prompts?|completions?|tools?|(?<!user_)agent)(?:$|[ ._])")


def read_steps(items: list[Step | Log]) -> list[Step]:
    """Join log records to their spans, and interpret each span. What was exported twice is kept once."""
    steps = {(item.trace_id, item.span_id): item for item in items if isinstance(item, Step)}
    if len(steps) < len(items):
        logs = {(log.time or place, repr(log)): log for place, log in enumerate(items) if isinstance(log, Log)}
        for log in sorted(logs.values(), key=lambda log: log.time):
            if step := steps.get((log.trace_id, log.span_id)):
                step.events.append(log.event)
    for step in steps.values():
        _interpret(step)
        _unwrap(step)
    return list(steps.values())


def _interpret(step: Step) -> None:
    """Fill in what a span means, and take the content that was read out of its attributes and events."""
    try:
        genai.read(step)
        if marked := _ALL_MARKS.intersection(step.attributes):
            for marks, read in _DIALECTS:
                if not marks.isdisjoint(marked):
                    read(step)
        if step.error is not None or "error.type" in step.attributes:
            step.error = _error(step)
    except MISSHAPEN as error:
        step.warning = f"is only partly read, because its layout is unknown ({type(error).__name__}: {error})"
    if step.dropped:
        step.warning = f"lost {step.dropped} attributes or events to the exporter's limits, so it may be incomplete"
    elif step.kind == "other" and not step.folded and _ABOUT_A_MODEL.search(" ".join(step.attributes)):
        step.warning = "is in an unknown dialect, so only its raw attributes are kept"


def _unwrap(step: Step) -> None:
    """Take a span's input and output out of the JSON and the wrappers that frameworks put around them."""
    try:
        if step.kind == "tool":
            _unwrap_tool(step)
        elif step.kind in ("agent", "chain"):
            read_outer(step)
        elif step.kind == "retrieval":
            step.input, step.output = without_blobs(parsed(step.input)), without_blobs(parsed(step.output))
    except MISSHAPEN as error:
        step.input = step.output = None
        step.warning = f"has an input or output that cannot be read ({type(error).__name__}: {error})"


def _unwrap_tool(step: Step) -> None:
    returned = parsed(step.output)
    step.input, step.output = without_blobs(call_arguments(parsed(step.input))), tool_result(returned)
    if step.error is None and reports_failure(returned):
        step.error = as_text(step.output) or "failed"
    if step.input is None and step.output is None and any(name != "exception" for name, _ in step.events):
        step.warning = "has events in an unknown layout, which may hold the tool's arguments and result"


def _error(step: Step) -> str:
    for name, details in reversed(step.events):
        if name == "exception" and (message := label(details, "exception.message")):
            kind = (label(details, "exception.type") or "").rpartition(".")[2]
            return f"{kind}: {message}" if kind else message
    status = step.error or ""
    return status.partition("Traceback (most")[0].strip() or status or label(step.attributes, "error.type") or "failed"

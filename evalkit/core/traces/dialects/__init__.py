"""The conventions by which instrumentors describe a span. One span may follow several at once."""

import re

from evalkit.core.traces.dialects import adk, anthropic_sdk, genai, openinference, openllmetry, vercel
from evalkit.core.traces.steps import MISSHAPEN, Step
from evalkit.core.traces.values import label

# A span is read by the GenAI conventions, and then by each dialect that one of its attributes gives away.
_DIALECTS = [(dialect.MARKS, dialect.read) for dialect in (openinference, openllmetry, anthropic_sdk, adk, vercel)]
_ALL_MARKS = set().union(*(marks for marks, _ in _DIALECTS))
_ABOUT_A_MODEL = re.compile(r"(?:^|[ ._])(?:gen_?ai|llm|prompts?|completions?|tools?|(?<!user_)agent)(?:$|[ ._])")


def interpret(step: Step) -> None:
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


def _error(step: Step) -> str:
    for name, details in reversed(step.events):
        if name == "exception" and (message := label(details, "exception.message")):
            kind = (label(details, "exception.type") or "").rpartition(".")[2]
            return f"{kind}: {message}" if kind else message
    status = step.error or ""
    return status.partition("Traceback (most")[0].strip() or status or label(step.attributes, "error.type") or "failed"

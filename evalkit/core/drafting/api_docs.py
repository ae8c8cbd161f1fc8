"""API docs read from the installed evalkit and DeepEval, so that they match the versions in use and need no network."""

import inspect
import re
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import msgspec

from evalkit.core.graders import checks
from evalkit.core.graders.deep_eval import DeepEval, import_deepeval
from evalkit.core.graders.judge import Judge
from evalkit.records.case import Case
from evalkit.records.plan import Plan
from evalkit.records.score import Score
from evalkit.records.trace import Document, Message, ToolCall, Trace, Usage
from evalkit.records.trial import Trial

# Arguments of DeepEval's metrics that evalkit sets itself.
SUPPLIED = re.compile(r"self|threshold|.*mode.*|include_reason|evaluation_template|flaky|_.*")


def api_docs(plan: Plan | None = None) -> str:
    """What metric code may use. Given a plan, only what its kinds of metric need."""
    kinds = {metric.kind for metric in plan.metrics} if plan and plan.metrics else {"code", "judge", "deepeval"}
    parts = [_record(record) for record in (Trial, Case, Trace, ToolCall, Message, Document, Usage, Score)]
    if "code" in kinds:
        parts += [_call(f"ek.checks.{name}", getattr(checks, name)) for name in checks.__all__]
    if "judge" in kinds:
        parts.append(_call("ek.Judge", Judge))
    if "deepeval" in kinds:
        parts += [_call("ek.DeepEval", DeepEval), _deepeval_metrics()]
    return "\n\n".join(parts)


def _record(record: type[msgspec.Struct]) -> str:
    fields = [f"{field.name}: {inspect.formatannotation(field.type)}" for field in msgspec.structs.fields(record)]
    fields += [name for name, member in vars(record).items() if isinstance(member, property)]
    return f"{record.__name__}({_unqualified(', '.join(fields))})\n{_explained(record)}".strip()


def _call(name: str, function: Callable[..., Any]) -> str:
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "model"]
    shown = str(inspect.Signature(bare)).replace("Ellipsis", "...")
    return f"{name}{shown}\n{_explained(function)}"


def _explained(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "").partition("\n\n>>>")[0]
    return "\n".join(f"  {line}" for line in text.splitlines() if line and not line.startswith("model "))


def _unqualified(text: str) -> str:
    return re.sub(r"\b(?:\w+\.)+(?=[A-Z])", "", text)


def _deepeval_metrics() -> str:
    module = import_deepeval()
    lines = [f"The metrics of DeepEval {version('deepeval')}, each with its options and what it reads of a trial:"]
    for name in module.__all__:
        kind = getattr(module, name)
        graded = isinstance(kind, type) and issubclass(kind, module.BaseMetric | module.BaseConversationalMetric)
        if graded and not re.search("Base|Image|MCP|DAG|Jev|Audio|Voice|Speech|Transcri|TurnTaking|Responsive", name):
            parameters = [p for p in inspect.signature(kind).parameters.values() if not SUPPLIED.fullmatch(p.name)]
            options = ", ".join(p.name + ("" if p.default is p.empty else "=") for p in parameters)
            needs = getattr(kind, "_required_params", None)
            reads = ", ".join(need.value for need in needs) if isinstance(needs, list) else ""
            lines.append(f"  {name}({options}) {reads}".rstrip())
    return "\n".join(lines)

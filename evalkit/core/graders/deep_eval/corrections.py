"""Where a built-in metric would give a wrong score without complaint, and what is done about each place."""

import json
from collections.abc import Sized
from functools import partial
from typing import Any

from evalkit.core.graders.judge_scales import scale_in
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import PlannedMetric

# These divide by the number of verdicts that came back. Each should get one per item of this field.
COUNTED = {
    "AnswerRelevancyMetric": "statements",
    "ArgumentCorrectnessMetric": "tools_called",
    "BiasMetric": "opinions",
    "ContextualPrecisionMetric": "retrieval_context",
    "FaithfulnessMetric": "claims",
    "HallucinationMetric": "context",
    "MisuseMetric": "misuses",
    "NonAdviceMetric": "advices",
    "PIILeakageMetric": "extracted_pii",
    "PromptAlignmentMetric": "prompt_instructions",
    "ToxicityMetric": "opinions",
}
# These give full marks when that field is empty.
FREE_PASS = ("AnswerRelevancyMetric", "ArgumentCorrectnessMetric", "FaithfulnessMetric")
TOOL_MATCHING = {"evaluation_params", "should_exact_match", "should_consider_ordering"}


def completed(family: str, options: dict[str, Any], planned: PlannedMetric) -> dict[str, Any]:
    """The options for a built-in metric, with better defaults and with names turned into DeepEval's enums."""
    from deepeval.test_case import MultiTurnParams, SingleTurnParams, ToolCall, ToolCallParams

    options = dict(options)
    if matches_exactly(family, options):
        options |= {"evaluation_params": ["input_parameters"], "should_exact_match": True}
    if family.endswith("GEval"):
        fields = ["input", "actual_output"] if family == "GEval" else ["role", "content"]
        options = {"name": planned.name, "evaluation_params": fields} | options
        options |= _criteria(options, planned)
    if options.get("evaluation_params"):
        kinds = {"ToolCorrectnessMetric": ToolCallParams, "ConversationalGEval": MultiTurnParams}
        options["evaluation_params"] = [kinds.get(family, SingleTurnParams)(p) for p in options["evaluation_params"]]
    if tools := options.get("available_tools"):
        named = partial(ToolCall, input_parameters=None)
        options["available_tools"] = [named(name=tool) if isinstance(tool, str) else tool for tool in tools]
    return options


def _criteria(options: dict[str, Any], planned: PlannedMetric) -> dict[str, Any]:
    """GEval divides by 10 whatever scale its criteria speak of, unless a Rubric states the range."""
    from deepeval.metrics.g_eval import Rubric

    steps = options.get("evaluation_steps") or []
    criteria = options.get("criteria") or (None if steps else planned.rubric)
    if not (criteria or steps):
        raise EvalkitError(f"{planned.name} has no criteria. Pass criteria=, or give it a rubric in plan.yaml.")
    scale = scale_in("\n".join([criteria or "", *steps]))
    if options.get("rubric") or scale in (None, (0, 10)):
        return {"criteria": criteria}
    low, high = map(int, scale or ())
    if high > 10 or (low, high) != scale:
        raise EvalkitError(f"{planned.name} asks for {low} to {high}, and GEval's scale is 0 to 10. Use ek.Judge.")
    return {"criteria": criteria, "rubric": [Rubric(score_range=(low, high), expected_outcome="As the criteria say.")]}


def check_answer(family: str, metric: Any, test_case: Any, answer: Any) -> None:
    """Raise ValueError, which has the model try again, for a score out of range or the wrong number of verdicts."""
    if family.endswith("GEval") and hasattr(answer, "score"):
        low, high = (0, 1) if metric.strict_mode else getattr(metric, "score_range", (0, 10))
        if not low <= answer.score <= high:
            raise ValueError(f"score must be from {low} to {high}, not {answer.score:g}")
    items, verdicts = counted_items(family, metric, test_case), getattr(answer, "verdicts", None)
    if verdicts is not None and items is not None and len(verdicts) != len(items):
        raise ValueError(f"it has {len(verdicts)} verdicts for {len(items)} items; give exactly one for each")
    if family.startswith("Contextual") and verdicts == []:
        raise ValueError("it has no verdicts")


def counted_items(family: str, metric: Any, test_case: Any) -> Sized | None:
    field = COUNTED.get(family)
    return getattr(metric, field, getattr(test_case, field, None)) if field else None


def matches_exactly(family: str, options: dict[str, Any]) -> bool:
    """Left to itself, ToolCorrectness gives full marks despite wrong arguments and extra calls."""
    return family == "ToolCorrectnessMetric" and not options.keys() & TOOL_MATCHING


def ignore_order(test_case: Any) -> None:
    """Line up the calls with the expected ones for an exact match. A tool expected by name takes any arguments."""
    if test_case.tools_called is None or test_case.expected_tools is None:
        return
    by_name = {tool.name for tool in test_case.expected_tools if tool.input_parameters is None}
    for calls in (test_case.tools_called, test_case.expected_tools):
        for call in calls:
            call.input_parameters = {} if call.name in by_name else call.input_parameters or {}
        calls.sort(key=lambda call: (call.name, json.dumps(call.input_parameters, sort_keys=True)))

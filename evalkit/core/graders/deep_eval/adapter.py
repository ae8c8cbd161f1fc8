"""Any DeepEval metric as a grader."""

import asyncio
import copy
import difflib
import inspect
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any, ClassVar

from evalkit.core.graders.deep_eval import corrections
from evalkit.core.graders.deep_eval.importing import import_deepeval
from evalkit.core.graders.grader import Grader, Metric
from evalkit.core.model import Model, chosen_model
from evalkit.core.prompts.skills import load_skill
from evalkit.core.prompts.transcript import transcript_of
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError, ModelError
from evalkit.records.plan import MetricKind, PlannedMetric
from evalkit.records.score import Score
from evalkit.records.trace import Usage
from evalkit.records.trial import Trial

RULE_BASED = ("ToolCorrectnessMetric", "JsonCorrectnessMetric", "AgentLoopDetectionMetric", "ToolPermissionMetric")
TYPICAL_REQUESTS = 3
TYPICAL_TEMPLATE_TOKENS = 600


class DeepEval(Metric):
    """A DeepEval metric, fed from the trial and its trace, and judged by the workspace's model.

    `metric` is a built-in's name, or a `BaseMetric` class or object of your own with `measure` or `a_measure`.
    Other keywords go to its constructor. Most built-ins send two to four requests a trial, which are cached; the
    rule-based ones need no model. DeepEval sends no telemetry, reads no .env and writes no files.

        faithful = ek.DeepEval("FaithfulnessMetric")
        polite = ek.DeepEval("GEval", criteria="The reply is courteous.")
        right_tools = ek.DeepEval("ToolCorrectnessMetric")  # against case.expected["tools"]
    """

    kind: ClassVar[MetricKind] = "deepeval"

    def __init__(self, metric: Any, /, *, model: str | Model | None = None, **options: Any) -> None:
        self.metric, self.model, self.options = metric, model, options

    @staticmethod
    def test_cases(trials: Iterable[Trial], *, conversational: bool = False) -> list[Any]:
        """A run's trials as `LLMTestCase`s, or `ConversationalTestCase`s, to use with DeepEval directly."""
        import_deepeval()
        from evalkit.core.graders.deep_eval.cases import conversation_case, single_turn_case

        return [conversation_case(trial) if conversational else single_turn_case(trial) for trial in trials]

    def prepare(self, planned: PlannedMetric, workspace: Workspace) -> Grader | None:
        measurer = Measurer(self, planned, workspace)
        model = measurer.model
        if measurer.needs_model and model is None:
            return None
        try:
            measurer.fresh()
        except EvalkitError:
            raise
        except Exception as error:
            raise EvalkitError(f"DeepEval cannot build {planned.name}: {error}. Correct its arguments.") from None
        inputs = [version("deepeval"), planned.rubric, measurer.system, model and model.identity]
        return Grader(measurer.grade, inputs, model.name if model else None, measurer.estimate)


class Measurer:
    """Measures each trial with a metric object of its own, since DeepEval keeps results on the object."""

    def __init__(self, given: DeepEval, planned: PlannedMetric, workspace: Workspace) -> None:
        self.given, self.planned, self.kind = given, planned, _class_of(given.metric)
        built_in = [kind for kind in self.kind.__mro__ if re.match(r"deepeval\.(?!.*base_metric)", kind.__module__)]
        self.family = built_in[0].__name__ if built_in else ""
        self.accepted = inspect.signature(self.kind).parameters
        weighs_tools = given.options.get("available_tools") or getattr(given.metric, "available_tools", None)
        by_rule = self.family in RULE_BASED and not weighs_tools
        self.needs_model = bool(built_in) and "model" in inspect.signature(built_in[0]).parameters and not by_rule
        self.model = chosen_model(given.model, workspace) if self.needs_model or not built_in else None
        self.system = load_skill("judge", workspace).read("templates/deepeval.md")
        self.built = not isinstance(given.metric, str | type)

    def fresh(self) -> tuple[Any, Any]:
        """A new metric object, and the bridge through which it reaches the model."""
        from deepeval.models import DeepEvalBaseLLM

        from evalkit.core.graders.deep_eval.bridge import Bridge

        bridge = Bridge(self.model, self.system)
        metric = _copied(self.given.metric) if self.built else self.kind(**self._options(bridge))
        if metric.model is None or isinstance(metric.model, DeepEvalBaseLLM):
            metric.model, metric.using_native_model = bridge, False
        if "threshold" in self.planned.model_fields_set - self.given.options.keys() and not metric.strict_mode:
            metric.threshold = self.planned.threshold
        # In async mode, measure() patches the event loop of the whole process.
        metric.async_mode = metric.verbose_mode = False
        return metric, bridge

    def _options(self, bridge: Any) -> dict[str, Any]:
        ours = {"model": bridge, "eval_mode": "llm"}  # the other modes call a service of their own
        if self.family == "JsonCorrectnessMetric":
            ours["include_reason"] = False  # only its reason needs a model
        given = self.given.options
        if self.kind.__name__ == self.family:
            given = corrections.completed(self.family, given, self.planned)
        return {name: value for name, value in ours.items() if name in self.accepted} | given

    def grade(self, trial: Trial) -> Score:
        from deepeval.errors import MissingTestCaseParamsError

        from evalkit.core.graders.deep_eval.bridge import NoModel

        metric, bridge = self.fresh()
        conversational = isinstance(metric, import_deepeval().BaseConversationalMetric)
        [test_case] = DeepEval.test_cases([trial], conversational=conversational)
        if getattr(metric, "requires_trace", False) and test_case._trace_dict is None:
            return Score("unknown", reason="This metric reads the trace, and none was captured.")
        if not self.built and corrections.matches_exactly(self.family, self.given.options):
            corrections.ignore_order(test_case)
        bridge.check = partial(corrections.check_answer, self.family, metric, test_case)
        try:
            returned = _off_the_loop(metric, test_case)
        except MissingTestCaseParamsError as error:
            return _without_input(str(error))
        except Exception:
            if bridge.failure is None:
                raise
        if isinstance(bridge.failure, NoModel):
            return Score("skipped", reason="This metric asks a model, and none is named.")
        if isinstance(bridge.failure, ModelError):
            return Score("error", reason=str(bridge.failure))
        if bridge.failure:
            raise bridge.failure
        if self.family in corrections.FREE_PASS and not corrections.counted_items(self.family, metric, test_case):
            return Score("skipped", reason=f"There are no {corrections.COUNTED[self.family]} to check.")
        return _score_of(metric, returned)

    def estimate(self, trials: Sequence[Trial]) -> float | None:
        """Rough: the number of requests depends on the metric and on what it finds."""
        if not (self.needs_model and self.model and trials):
            return 0.0
        tokens = TYPICAL_TEMPLATE_TOKENS + sum(len(transcript_of(trial)) for trial in trials) // (4 * len(trials))
        cost = self.model.cost_of(Usage(input_tokens=tokens, output_tokens=400))
        return None if cost is None else cost * TYPICAL_REQUESTS * len(trials)


def _class_of(metric: Any) -> type:
    metrics = import_deepeval()
    if isinstance(metric, str):
        names = [name for name in metrics.__all__ if not name.startswith("Base")]
        if not (found := [name for name in (metric, f"{metric}Metric") if name in names]):
            nearest = " or ".join(difflib.get_close_matches(metric, names, n=2, cutoff=0))
            raise EvalkitError(f"DeepEval has no metric {metric!r}. Did you mean {nearest}?")
        metric = getattr(metrics, found[0])
    kind = metric if isinstance(metric, type) else type(metric)
    if not issubclass(kind, metrics.BaseMetric | metrics.BaseConversationalMetric):
        raise EvalkitError(f"{kind.__name__} is not a DeepEval metric. Give a built-in's name, or subclass BaseMetric.")
    if all(getattr(getattr(kind, method), "__isabstractmethod__", False) for method in ("measure", "a_measure")):
        raise EvalkitError(f"{kind.__name__} has neither measure nor a_measure. Define one of them.")
    return kind


def _copied(metric: Any) -> Any:
    twin = copy.copy(metric)
    for name, value in vars(metric).items():
        if name != "model":
            with suppress(TypeError):  # a client or a lock, which is made to be shared
                vars(twin)[name] = copy.deepcopy(value)
    return twin


def _off_the_loop(metric: Any, test_case: Any) -> Any:
    """Measure on a thread with no running event loop, which a notebook's own thread always has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(_measure, metric, test_case).result()
    return _measure(metric, test_case)


def _measure(metric: Any, test_case: Any) -> Any:
    def call(method: Any) -> Any:
        quiet = {"_show_indicator": False} if "_show_indicator" in inspect.signature(method).parameters else {}
        result = method(test_case, **quiet)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    try:
        return call(metric.measure)
    except NotImplementedError:
        return call(metric.a_measure)


def _without_input(message: str) -> Score:
    """Whose fault a missing field is decides the status: the agent's, the capture's or the case's."""
    if "'actual_output' cannot be empty" in message:
        return Score("fail", 0.0, "The agent gave no answer.")
    if re.search(r"'(expected_\w+|chatbot_role)'", message):
        return Score("skipped", reason=f"The case gives nothing to check: {message}.")
    return Score("unknown", reason=f"The trace does not show enough: {message}.")


def _score_of(metric: Any, returned: Any) -> Score:
    if metric.error:
        return Score("error", reason=str(metric.error))
    if metric.skipped:
        return Score("skipped", reason=str(metric.reason or ""))
    # Several built-ins return None and set the attribute; a user's metric may do only the opposite.
    value = metric.score = returned if metric.score is None else metric.score
    if value is None or not 0 <= value <= 1:
        return Score("error", reason=f"{type(metric).__name__} scored {value!r}, and a score must be from 0 to 1.")
    passed = metric.success
    with suppress(TypeError):  # its own is_successful may compare with a threshold that was never set
        passed = metric.is_successful() if passed is None else passed
    return Score(None if passed is None else "pass" if passed else "fail", float(value), str(metric.reason or ""))

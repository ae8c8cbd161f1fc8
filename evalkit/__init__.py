"""Evaluate an AI agent: how good it is, how sure that is, and which line to fix.

    import evalkit as ek
    ek.evaluate("support/agent.py:answer", "Does it follow the refund policy?", workspace="evals/support")

Each name is imported when it is first used, so importing evalkit is quick and changes nothing in the process.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Workspace": "core.workspace",
    "evaluate": "workflows.evaluation",
    "review": "views.display",
    # The six stages
    "draft_plan": "stages.plan",
    "draft_cases": "stages.cases",
    "instrument": "stages.probe",
    "run_trials": "stages.trials",
    "import_traces": "stages.imports",
    "draft_metrics": "stages.metrics",
    "score": "core.scoring.scorer",
    "report": "stages.reporting",
    # For metrics.py
    "metric": "core.graders.metric",
    "checks": "core.graders.checks",
    "Judge": "core.graders.judge",
    "DeepEval": "core.graders.deep_eval",
    # Later steps
    "revise": "workflows.revision",
    "check": "workflows.checking",
    "compare": "core.scoring.comparison",
    "calibrate": "core.scoring.calibration",
    "pairwise": "core.graders.judge_pairs",
    "check_suite": "workflows.suite_check",
    "gate": "workflows.gating",
    "suggest_fix": "workflows.fixing",
    "meta_evaluate": "workflows.meta",
    # Without a workspace
    "analyze": "core.analysis",
    "read_traces": "core.traces",
    "read_cases": "core.case_tables",
    "stats": "stats",
    "check_model": "core.model_check",
    "Model": "core.model",
    # Records
    "Case": "records.case",
    "Trace": "records.trace",
    "Trial": "records.trial",
    "Run": "core.runs",
    "Score": "records.score",
    "Scores": "core.scoring.scores",
    "EvalkitError": "records.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalkit' has no attribute {name!r}")
    module = import_module(f"evalkit.{_HOMES[name]}")
    globals()[name] = module if name in ("checks", "stats") else getattr(module, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

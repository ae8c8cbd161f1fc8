"""Stage 5: the metric code."""

from collections.abc import Sequence
from dataclasses import replace

from evalkit.core.drafting.code import stated_numbers, write_metrics
from evalkit.core.drafting.context import context_of, request_of
from evalkit.core.drafting.context7 import library_docs
from evalkit.core.drafting.plans import saved_plan
from evalkit.core.progress import say
from evalkit.core.store.drafts import Drafted
from evalkit.core.store.metric_file import MetricFile
from evalkit.core.store.runs import Run
from evalkit.records.errors import EvalkitError


def draft_metrics(run: Run, *, context7: Sequence[str] = (), redraft: bool = False) -> MetricFile:
    """Write metrics.py for the plan's metrics, and try it on the run's trials and on damaged copies of them.

    A model gets what the trying found for at most two repairs; with no model the code is made of ready-made checks.
    What still fails is kept, and listed in `.failing`. A workspace with no plan gets one first. Saved code is returned
    for free, and your own is kept. `redraft=True` drafts afresh and keeps the old version. `context7` names
    libraries whose docs the model should get from context7.com, which is sent only those names.

        metrics = ek.draft_metrics(run)
        metrics.packages
    """
    if not isinstance(run, Run):
        raise EvalkitError("draft_metrics takes a run, since it tries the code on real trials. Pass ws.runs[-1].")
    ws, metrics = run.workspace, run.workspace.metrics
    if redraft or not metrics.exists():
        if not ws.plan.exists():
            saved_plan(ws.plan, "", run)
        if not ws.plan.metrics:
            raise EvalkitError(f"{ws.plan.path} has no metrics. Add one, or draft the plan with redraft=True.")
    facts = sorted({name for case in ws.cases for name in case.expected})
    libraries = [context7] if isinstance(context7, str) else list(context7)

    def make() -> Drafted:
        docs = {name: library_docs(name, ws.cache) for name in libraries if ws.model}
        return write_metrics(replace(context_of(ws, "metrics", run, fresh=redraft), library_docs=docs))

    request = request_of(metrics, facts=facts, stated=stated_numbers(ws), docs=libraries)
    metrics.draft(request, make, redraft=redraft)
    if failing := metrics.failing:
        say("\n- ".join(["metrics.py FAILS its check. Mend it, then call ek.check(ws):", *failing]))
    return metrics

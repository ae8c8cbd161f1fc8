"""The paper's baselines and our ablations. Each is the one drafting path, with part of its context taken away."""

from dataclasses import dataclass, replace

from evalkit.core.drafting.code import versions
from evalkit.core.drafting.context import context_of
from evalkit.core.drafting.plans import write_plan
from evalkit.records.plan import Plan


@dataclass(frozen=True)
class Variant:
    plan: bool = True
    skills: bool = True
    traces: bool = True
    api_docs: bool = True
    self_check: bool = True
    file_tools: bool = True
    answer_key: bool = True
    metrics: int | None = None

    def draft(self, ws, run, goal):
        """The plan, and each version of the code from the first draft to the last repair."""
        if self.metrics:
            goal = f"{goal} Use exactly {self.metrics} metric{'s' * (self.metrics > 1)}."
        if self.plan:
            ws.plan.write(write_plan(self.narrowed(context_of(ws, "plan", run)), goal).text)
        plan = ws.plan.read() if self.plan else Plan(goal=goal)
        return plan, list(versions(replace(self.narrowed(context_of(ws, "metrics", run)), plan=plan)))

    def narrowed(self, context):
        return replace(
            context,
            skills=context.skills if self.skills else [],
            trials=context.trials if self.traces else [],
            recorded=context.recorded if self.traces else [],
            unread=context.unread if self.file_tools else [],
            api_docs=self.api_docs,
            checked=self.self_check,
        )


VARIANTS = {
    "full": Variant(),
    "no-answer-key": Variant(answer_key=False),
    "B1": Variant(plan=False, skills=False, self_check=False, file_tools=False),
    "B2": Variant(plan=False, skills=False, traces=False),
    "B3": Variant(plan=False, skills=False),
    "B4": Variant(skills=False),
    "no-api-docs": Variant(api_docs=False),
    "no-self-check": Variant(self_check=False),
    "1-metric": Variant(metrics=1),
    "3-metrics": Variant(metrics=3),
    "5-metrics": Variant(metrics=5),
}
WITHOUT_A_MODEL = ("full", "no-answer-key")

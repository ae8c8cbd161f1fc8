"""Stage 1: the plan."""

from evalkit.core.drafting.plans import saved_plan
from evalkit.core.store.plan_file import PlanFile
from evalkit.core.workspace import Workspace, require_workspace


def draft_plan(ws: Workspace, goal: str | None = None, *, redraft: bool = False) -> PlanFile:
    """Plan the evaluation: what the agent is, 2 to 4 metrics with rubrics, and the scenarios to test.

    Reads the agent's source and any imported traces, and writes plan.yaml. `goal` is one sentence on what matters;
    left out, it stays as it was. With a model this costs one request; with none, code writes the plan. A saved plan
    is returned for free, and one that you edited is kept. `redraft=True` drafts afresh and keeps the old version.

        plan = ek.draft_plan(ws, "Does it follow the refund policy?")
    """
    require_workspace(ws)
    if goal is None:
        goal = ws.plan.origin.asked.get("goal", "")
    # Masked now, so that it is quoted in the YAML, where a bare [masked] would be a list.
    return saved_plan(ws.plan, ws.masker.text(goal), redraft=redraft)

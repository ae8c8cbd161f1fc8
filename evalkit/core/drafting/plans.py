"""Writing plan.yaml."""

import keyword
import re
from typing import Literal

from pydantic import BaseModel, Field

from evalkit.core.drafting.context import Context, context_of, expected_in, request_of
from evalkit.core.drafting.probes import probes
from evalkit.core.files import yaml_reader
from evalkit.core.prompts.skills import load_skill
from evalkit.core.selfcheck.definitions import metrics_in
from evalkit.core.store.drafts import Drafted
from evalkit.core.store.plan_file import PlanFile, plan_text
from evalkit.core.store.runs import Run
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import AgentSummary, Damage, Plan, PlannedMetric, Scenario
from evalkit.records.wording import counted

MOST_METRICS = 4


class MetricReply(BaseModel):
    name: str = Field(description="snake_case")
    kind: Literal["code", "judge", "deepeval", "human"]
    rubric: str
    threshold: float = Field(ge=0, le=1)
    required: bool
    why: str = Field(description="The words of the request, or the file and line or the trace, that call for it")
    catches: list[Damage]


class ScenarioReply(BaseModel):
    name: str = Field(min_length=1, description="snake_case")
    description: str


class PlanReply(BaseModel):
    summary: str = Field(description="What the agent does, in two sentences")
    metrics_requested: int = Field(description="How many metrics the user asks for or lists, or 0")
    metrics: list[MetricReply] = Field(min_length=1)
    scenarios: list[ScenarioReply] = Field(min_length=1)


def saved_plan(file: PlanFile, goal: str, run: Run | None = None, *, redraft: bool = False) -> PlanFile:
    def make() -> Drafted:
        return write_plan(context_of(file.workspace, "plan", run, fresh=redraft), goal)

    return file.draft(request_of(file, goal=goal), make, redraft=redraft)


def write_plan(context: Context, goal: str, instruction: str = "") -> Drafted:
    """Plan an evaluation for `goal` or, given an `instruction`, change `context.plan` as it says."""
    workspace, spent = context.workspace, context.spent
    if not (workspace.agent or workspace.source or workspace.runs):
        raise EvalkitError("There is nothing to plan from. Give the Workspace an agent, or call import_traces first.")
    plan, notes = _by_model(context, goal, instruction) if workspace.model else _by_code(context, goal)
    if not instruction:
        plan = _fitted_to_own_files(plan, context)
    return context.drafted(plan_text(plan), notes, spent)


def _by_code(context: Context, goal: str) -> tuple[Plan, list[str]]:
    traces = [trial.trace for trial in context.trials if trial.trace]
    has_outcome = bool(context.workspace.environment or any(trial.outcome for trial in context.trials))
    own = _own_cases(context)
    nothing_expected = bool(own) and not expected_in(own)
    text = load_skill("plan-evaluation", context.workspace).render(
        "templates/without-model.yaml",
        goal=goal,
        tools=context.tools,
        has_documents=any(trace.documents for trace in traces),
        has_outcome=has_outcome,
        nothing_expected=nothing_expected,
        scenarios=list(probes(context)),
    )
    plan = Plan.model_validate(
        yaml_reader().load(text) | {"goal": goal, "agent": _summary(context, _described(context))}
    )
    notes = ["Drafted with no model. A judge's rubric is not assessed until a person labels it."]
    if has_outcome and nothing_expected:
        notes.append("No case says which end state it expects, so none is checked. Give your cases `expected` facts.")
    return plan, notes


def _own_cases(context: Context) -> list[Case]:
    """Cases written by hand, which the plan must fit. Drafted ones follow the plan instead."""
    cases = context.workspace.cases
    return list(cases) if cases.exists() and not cases.origin.drafted else []


def _described(context: Context) -> str:
    entry = next((entry for entry in context.profile.entry_points if entry.text), None)
    texts = [prompt.text for prompt in context.profile.prompts] + ([entry.text] if entry else [])
    opening = re.split(r"(?<=[.!?])\s", " ".join(texts[0].split()))[0][:200] if texts else ""
    counts = f"An agent with {counted(len(context.tools), 'tool')}."
    return f'{counts} Its source says: "{opening}"' if opening else counts


def _by_model(context: Context, goal: str, instruction: str) -> tuple[Plan, list[str]]:
    own = _own_cases(context)
    prompt = load_skill("plan-evaluation", context.workspace).render(
        "templates/request.md",
        goal=goal,
        evidence=context.evidence(),
        own_cases=own,
        expected=expected_in(own),
        instruction=instruction,
        current=plan_text(context.plan) if instruction else "",
    )
    reply = context.ask(prompt, PlanReply)
    planned = (_planned(each, context.plan) for each in reply.metrics)
    metrics = list({metric.name: metric for metric in planned}.values())
    limit = len(metrics) if instruction else max(MOST_METRICS, reply.metrics_requested)
    plan = Plan(
        goal=goal,
        agent=context.plan.agent if instruction else _summary(context, reply.summary),
        metrics=metrics[:limit],
        scenarios=list({each.name: Scenario(**each.model_dump()) for each in reply.scenarios}.values()),
        passing=context.plan.passing,
    )
    return plan, [f"Left out {metric.name}, to keep the plan to {limit} metrics." for metric in metrics[limit:]]


def _planned(reply: MetricReply, before: Plan) -> PlannedMetric:
    """What the model is not asked about, such as the weight, stays as the user set it."""
    name = _identifier(reply.name)
    return (before.metric(name) or PlannedMetric(name=name)).model_copy(update=reply.model_dump(exclude={"name"}))


def _identifier(name: str) -> str:
    name = name if name.isidentifier() else "_".join(re.findall(r"[a-z0-9]+", name.lower()))
    return name if name.isidentifier() and not keyword.iskeyword(name) and name != "ek" else f"metric_{name}"


def _summary(context: Context, summary: str) -> AgentSummary:
    return AgentSummary(summary=summary, framework=context.profile.framework, tools=[t.name for t in context.tools])


def _fitted_to_own_files(plan: Plan, context: Context) -> Plan:
    """Cases and code written by hand will not be drafted again, so the plan describes them and not others."""
    code = context.workspace.metrics
    if names := dict.fromkeys(case.scenario for case in _own_cases(context) if case.scenario):
        plan = plan.model_copy(update={"scenarios": [Scenario(name=name) for name in names]})
    if code.exists() and not code.origin.drafted and (own := metrics_in(code.text)):
        plan = plan.model_copy(update={"metrics": own})
    return plan

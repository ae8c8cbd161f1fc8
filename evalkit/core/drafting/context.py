"""All that a drafter is told. An experiment on drafting replaces parts of it and leaves the drafting path alone."""

import json
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
from pydantic import BaseModel

from evalkit.core.analysis import shareable_files, source_excerpt
from evalkit.core.drafting.agent_data import Table, tables_in, varied_first
from evalkit.core.drafting.skill_choice import own_skills, skills_for
from evalkit.core.drafts import Draft, Drafted
from evalkit.core.runs import Run
from evalkit.core.selfcheck.sampling import sample_of
from evalkit.core.skills import Skill, load_skill
from evalkit.core.transcript import shortened, transcript_of
from evalkit.records.case import Case
from evalkit.records.plan import Plan
from evalkit.records.profile import Function, Parameter, Profile
from evalkit.records.trace import Usage
from evalkit.records.trial import Trial

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

Stage = Literal["plan", "cases", "metrics"]
Reply = TypeVar("Reply", bound=BaseModel)

# In characters, of which four make a token. The three stages and one repair fit in 50,000 tokens.
SOURCE_BUDGET = {"plan": 16_000, "cases": 14_000, "metrics": 8_000}
TRANSCRIPTS = {"plan": 4, "cases": 2, "metrics": 3}
TRANSCRIPT_BUDGET, DATA_BUDGET, MAX_RECORDED = 2_000, 4_000, 200


@dataclass(frozen=True, kw_only=True)
class Context:
    """What is known of the agent and how to evaluate it.

    `trials` are a varied few of the real ones. `recorded` are the cases of imported traces. `skills` make up the
    system prompt. Drafted code is checked unless `checked` is false, and then repaired up to `repairs` times.
    `fresh` asks the model again even if it has answered the same request before.

        source_only = dataclasses.replace(context_of(ws, "plan"), trials=[], recorded=[])
    """

    workspace: "Workspace"
    stage: Stage
    plan: Plan
    profile: Profile
    source: str
    tables: list[Table]
    trials: list[Trial]
    recorded: list[Case]
    skills: list[Skill]
    api_docs: bool = True
    checked: bool = True
    repairs: int = 2
    fresh: bool = False

    @property
    def tools(self) -> list[Function]:
        """The tools in the source, and those that only the traces show."""
        tools = {tool.name: tool for tool in self.profile.tools}
        for call in (call for trial in self.trials if trial.trace for call in trial.trace.tool_calls or []):
            names = call.arguments if isinstance(call.arguments, dict) else {}
            parameters = [Parameter(name=name) for name in names]
            tools.setdefault(call.name, Function(name=call.name, file="", line=0, parameters=parameters))
        return list(tools.values())

    def evidence(self) -> str:
        """The agent as a model reads it: its profile, source, data and a few transcripts."""
        return load_skill("read-agent", self.workspace).render(
            "templates/evidence.md",
            profile=self.profile,
            tools=self.tools,
            source=self.source,
            has_environment=self.workspace.environment is not None,
            data=shortened("\n".join(map(self._table_text, self._unseen_tables())), DATA_BUDGET),
            transcripts=[transcript_of(trial, TRANSCRIPT_BUDGET) for trial in self.trials[: TRANSCRIPTS[self.stage]]],
        )

    def ask(self, prompt: str, reply: type[Reply], **options: Any) -> Reply:
        assert self.workspace.model is not None
        system = "\n\n".join(skill.body for skill in self.skills)
        return self.workspace.model.ask(prompt, reply, system=system, fresh=self.fresh, **options)

    @property
    def spent(self) -> Usage:
        """What the workspace's models have used so far."""
        models = {id(model): model for model in (self.workspace.model, self.workspace.judge_model) if model}
        usages = [msgspec.structs.asdict(model.usage) for model in models.values()]
        fields = [field for field in Usage.__struct_fields__ if any(usage[field] is not None for usage in usages)]
        return Usage(**{field: sum(usage[field] or 0 for usage in usages) for field in fields})

    def drafted(self, text: str, notes: list[str], since: Usage) -> Drafted:
        """The record of a draft, with what was spent on it after `since`."""
        if self.workspace.model is None:
            return Drafted(text=text, notes=notes)
        now = msgspec.structs.asdict(self.spent)
        usage = Usage(**{name: now[name] - (getattr(since, name) or 0) for name in now if now[name] is not None})
        skills = [skill.name for skill in self.skills]
        return Drafted(text=text, notes=notes, model=self.workspace.model.name, skills=skills, usage=usage)

    def _unseen_tables(self) -> list[Table]:
        return [table for table in self.tables if not all(str(v) in self.source for v in table.rows[-1].values())]

    @staticmethod
    def _table_text(table: Table) -> str:
        rows = (json.dumps(row, ensure_ascii=False) for row in varied_first(table.rows)[:8])
        return "\n  ".join([f"{table.name}:", *rows])


def context_of(workspace: "Workspace", stage: Stage, run: Run | None = None, *, fresh: bool = False) -> Context:
    """Gather what a stage drafts from: `run`, or else the imported traces, which later trials never change."""
    profile, folder = workspace.profile, workspace.source
    imported = [each for each in workspace.runs if each.info.imported]
    trials = sample_of([run] if run is not None else imported)
    recorded = islice((each[key].case for each in imported for key in each.rows if key[1] == 0), MAX_RECORDED)
    return Context(
        workspace=workspace,
        stage=stage,
        plan=workspace.plan.read() if stage != "plan" else Plan(),
        profile=profile,
        source=source_excerpt(profile, folder, SOURCE_BUDGET[stage]),
        tables=tables_in(shareable_files(folder)) if folder and stage != "metrics" else [],
        trials=trials,
        recorded=list(recorded) if stage != "metrics" else [],
        skills=skills_for(workspace, stage, profile, trials),
        fresh=fresh,
    )


def request_of(draft: Draft, **asked: Any) -> dict[str, Any]:
    """What a stage was asked, and of whom. A teammate with no model must not replace what a model drafted."""
    model = draft.workspace.model
    skills = {skill.name: skill.version for skill in own_skills(draft.workspace)}
    return asked | {"skills": skills, "model": model.name if model else draft.origin.request.get("model")}

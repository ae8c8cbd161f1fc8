"""All that a drafter is told. An experiment on drafting replaces parts of it and leaves the drafting path alone."""

import json
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec
from pydantic import BaseModel

from evalkit.core.analysis import profile_of, read_only_tools, source_excerpt
from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.drafting.agent_data import Table, documents_in, files_near, tables_in
from evalkit.core.drafting.skill_choice import own_skills, skills_for
from evalkit.core.project import relative
from evalkit.core.prompts.skills import Skill, load_skill
from evalkit.core.prompts.transcript import transcript_of
from evalkit.core.selfcheck.sampling import sample_of
from evalkit.core.store.drafts import Draft, Drafted
from evalkit.core.store.runs import Run
from evalkit.records.case import Case
from evalkit.records.plan import Plan
from evalkit.records.profile import Function, Parameter, Profile
from evalkit.records.trace import Usage
from evalkit.records.trial import Trial, calls_in
from evalkit.records.wording import shortened

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

Stage = Literal["plan", "cases", "metrics"]
Reply = TypeVar("Reply", bound=BaseModel)

# In characters, of which four make a token. The three stages and one repair fit in 50,000 tokens.
SOURCE_BUDGET = {"plan": 16_000, "cases": 14_000, "metrics": 8_000}
TRANSCRIPTS = {"plan": 4, "cases": 2, "metrics": 3}
TRANSCRIPT_BUDGET = {"plan": 10_000, "cases": 4_000, "metrics": 6_000}
DATA_BUDGET, MAX_RECORDED, MAX_LISTED = 4_000, 200, 30


@dataclass(frozen=True, kw_only=True)
class Context:
    """What is known of the agent and how to evaluate it.

    `unread` names the source files that `source` does not hold whole. `trials` are a varied few of the real ones,
    and `recorded` the cases of imported traces. `skills` make up the system prompt.
    Drafted code is checked unless `checked` is false, and then repaired up to `repairs` times.
    `fresh` asks the model again even if it has answered the same request before.

        source_only = dataclasses.replace(context_of(ws, "plan"), trials=[], recorded=[])
    """

    workspace: "Workspace"
    stage: Stage
    plan: Plan
    profile: Profile
    source: str
    tables: list[Table]
    documents: str
    unread: list[str]
    trials: list[Trial]
    recorded: list[Case]
    skills: list[Skill]
    api_docs: bool = True
    library_docs: dict[str, str] = field(default_factory=dict)
    checked: bool = True
    repairs: int = 2
    fresh: bool = False

    @property
    def tools(self) -> list[Function]:
        """The tools in the source, and those that only the traces show."""
        tools = {tool.name: tool for tool in self.profile.tools}
        for call in (call for trial in self.trials for call in calls_in(trial)):
            names = call.arguments if isinstance(call.arguments, dict) else {}
            parameters = [Parameter(name=name) for name in names]
            tools.setdefault(call.name, Function(name=call.name, file="", line=0, parameters=parameters))
        return list(tools.values())

    def evidence(self) -> str:
        """The agent as a model reads it: its profile, source, data and a few transcripts."""
        shown = self.trials[: TRANSCRIPTS[self.stage]]
        unseen = (table for table in self.tables if not all(str(v) in self.source for v in table.rows[-1].values()))
        return load_skill("read-agent", self.workspace).render(
            "templates/evidence.md",
            profile=self.profile,
            tools=self.tools,
            source=self.source,
            has_environment=self.workspace.environment is not None,
            data=shortened("\n".join(map(str, unseen)), DATA_BUDGET),
            documents=shortened(self.documents, DATA_BUDGET),
            unread=self.unread,
            transcripts=[transcript_of(trial, TRANSCRIPT_BUDGET[self.stage] // len(shown)) for trial in shown],
        )

    def ask(self, prompt: str, reply: type[Reply]) -> Reply:
        """Ask the workspace's model, which may read the files that the evidence leaves out."""
        model, folder = self.workspace.model, self.workspace.source
        assert model is not None
        tools = read_only_tools(folder) if folder and self.unread else []
        system = "\n\n".join(skill.body for skill in self.skills)
        return model.ask(prompt, reply, system=system, tools=tools, fresh=self.fresh)

    @property
    def spent(self) -> Usage:
        """What the workspace's models have used so far."""
        models = {id(model): model for model in (self.workspace.model, self.workspace.judge_model) if model}
        usages = [msgspec.structs.asdict(model.usage) for model in models.values()]
        known = [name for name in Usage.__struct_fields__ if any(usage[name] is not None for usage in usages)]
        return Usage(**{name: sum(usage[name] or 0 for usage in usages) for name in known})

    def drafted(self, text: str, notes: list[str], since: Usage) -> Drafted:
        """The record of a draft, with what was spent on it after `since`."""
        if self.workspace.model is None:
            return Drafted(text=text, notes=notes)
        now = msgspec.structs.asdict(self.spent)
        usage = Usage(**{name: now[name] - (getattr(since, name) or 0) for name in now if now[name] is not None})
        skills = [skill.name for skill in self.skills]
        return Drafted(text=text, notes=notes, model=self.workspace.model.name, skills=skills, usage=usage)


def context_of(workspace: "Workspace", stage: Stage, run: Run | None = None, *, fresh: bool = False) -> Context:
    """Gather what a stage drafts from: `run`, or else the imported traces, which later trials never change."""
    profile, folder = workspace.profile, workspace.source
    imported = [each for each in workspace.runs if each.info.imported]
    trials = sample_of([run] if run is not None else imported)
    places = {key[0]: (each, key) for each in imported for key in each.rows} if stage != "metrics" else {}
    source = source_excerpt(profile, folder, SOURCE_BUDGET[stage])
    # Metric code follows the plan, which already holds what the data and the other files had to say.
    files = files_near(profile, folder, source) if folder and stage != "metrics" else {}
    environment = workspace.environment
    if folder and environment and environment.kind == "file":  # it alone shows the end state's shape
        text = shareable_text(environment.target, environment.target.parent) or ""
        source += f"\n### {relative(environment.target, folder)}\n{shortened(text, DATA_BUDGET)}"
    whole = {section.partition("\n")[0] for section in f"\n{source}".split("\n### ") if "\n..." not in section}
    return Context(
        workspace=workspace,
        stage=stage,
        plan=workspace.plan.read() if stage != "plan" else Plan(),
        profile=_as_called(workspace, profile),
        source=source,
        tables=tables_in(files.values()),
        documents=documents_in(files),
        unread=[name for name in files if name.endswith(".py") and name not in whole][:MAX_LISTED],
        trials=trials,
        recorded=[each[key].case for each, key in islice(places.values(), MAX_RECORDED)],
        skills=skills_for(workspace, stage, profile, trials),
        fresh=fresh,
    )


def _as_called(workspace: "Workspace", profile: Profile) -> Profile:
    """Cases must fit what a trial calls, so with an adapter the entry point takes the adapter's parameters."""
    adapted = profile_of(workspace.adapter, workspace.source).entry_points if workspace.adapter else []
    if not adapted:
        return profile
    entry = msgspec.structs.replace((profile.entry_points or adapted)[0], parameters=adapted[0].parameters)
    return msgspec.structs.replace(profile, entry_points=[entry])


def request_of(draft: Draft, **asked: Any) -> dict[str, Any]:
    """What a stage was asked, and of whom. A teammate with no model must not replace what a model drafted."""
    model = draft.workspace.model
    skills = {skill.name: skill.version for skill in own_skills(draft.workspace)}
    return asked | {"skills": skills, "model": model.name if model else draft.origin.request.get("model")}


def expected_in(cases: list[Case]) -> dict[str, str]:
    """For each fact that some case expects, a few of its values."""
    seen: dict[str, dict[str, None]] = {}
    for case in cases:
        for name, value in case.expected.items():
            seen.setdefault(name, {})[shortened(json.dumps(value, ensure_ascii=False), 120)] = None
    return {name: ", ".join(list(values)[:4]) for name, values in list(seen.items())[:20]}

"""Which skills a stage loads."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from evalkit.core.prompts.skills import Skill, list_skills
from evalkit.records.profile import Profile
from evalkit.records.trial import Trial, calls_in

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

# Words in the names of tools and libraries that mark a kind of agent.
MARKS = {
    "coding": r"pytest|run.?tests?|patch|(edit|write).?file|bash|shell|(run|exec|execute).?(code|python)|python.?repl",
    "research": r"web.?search|search.?web|tavily|serp|duckduckgo|arxiv|wikipedia|scrape|firecrawl|fetch.?(url|page)",
    "retrieval": r"retriev|vector|knowledge|search.?(docs|documents|kb)|chroma|faiss|pinecone|qdrant|lancedb",
    "computer-use": r"click|screenshot|navigate|browser|playwright|selenium|pyautogui",
    "conversational": r"ticket|refund|order|booking|reserv|customer|account|appointment|transfer.?to.?human",
}


def skills_for(workspace: "Workspace", stage: str, profile: Profile, trials: list[Trial]) -> list[Skill]:
    """The skills whose `metadata` names this stage and, if it names any, this kind of agent.

    A skill that the workspace adds is loaded by every stage unless it says otherwise.
    """
    kinds, bundled = set(_kinds(profile, trials)), {skill.name: skill.metadata for skill in list_skills()}
    chosen = []
    for skill in list_skills(workspace):
        metadata = bundled.get(skill.name, {"stages": stage}) | skill.metadata
        stages, agents = (re.findall(r"[\w-]+", metadata.get(key, "")) for key in ("stages", "agents"))
        if stage in stages and (not agents or kinds.intersection(agents)):
            chosen.append(skill)
    return sorted(chosen, key=lambda skill: (skill.name not in bundled, "agents" in skill.metadata))


def own_skills(workspace: "Workspace") -> list[Skill]:
    """The skills that the workspace adds or changes."""
    return [skill for skill in list_skills(workspace) if (workspace.path / "skills" / skill.name).is_dir()]


def _kinds(profile: Profile, trials: list[Trial]) -> Iterator[str]:
    traces = [trial.trace for trial in trials if trial.trace]
    called = [call.name for trial in trials for call in calls_in(trial)]
    names = "\n".join([*(tool.name for tool in profile.tools), *profile.libraries, *called]).lower()
    yield from (kind for kind, marks in MARKS.items() if re.search(marks, names))
    if any(trace.documents for trace in traces):
        yield "retrieval"
    if any(trial.files for trial in trials):
        yield "coding"
    if any(trial.conversation for trial in trials):
        yield "conversational"
    if len(profile.sub_agents) > 1 or any(len({span.agent for span in trace.spans} - {None}) > 1 for trace in traces):
        yield "multi-agent"

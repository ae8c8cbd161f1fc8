"""Which of two evaluations of one agent is the better."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import Struct
from pydantic import BaseModel, Field, create_model

from evalkit.core.analysis import read_only_tools
from evalkit.core.files import StrPath, digest, write_file
from evalkit.core.model.client import Model, chosen_model
from evalkit.core.project import is_workspace
from evalkit.core.prompts.skills import load_skill
from evalkit.core.secrets import Masker
from evalkit.core.workspace import Workspace
from evalkit.records.profile import Profile
from evalkit.records.shown import Shown
from evalkit.records.wording import shortened
from evalkit.workflows.meta_facts import Facts, files_of, measure

Side = Literal["A", "B", "tie"]
WEIGHTS = {
    "requirement_fulfilment": 15,
    "metric_relevance": 30,
    "code_quality": 25,
    "plan_quality": 15,
    "plan_code_alignment": 15,
}
WEIGHTS_WITHOUT_PLANS = {"requirement_fulfilment": 25, "metric_relevance": 40, "code_quality": 35}
SHARE_OF_A: dict[Side, float] = {"A": 1, "tie": 0.5, "B": 0}
SWAPPED: dict[Side, Side] = {"A": "B", "tie": "tie", "B": "A"}
SHOWN = 12_000  # characters of each side in the prompt; the judge reads the rest with its tools


class Finding(BaseModel):
    evidence: str = Field(description="One to three sentences that cite files and lines")
    better: Side


class Dimension(Struct, frozen=True):
    """`orders` holds the verdict with `a` shown first and with `b` shown first. Both call `a` A, as `evidence` does."""

    name: str
    weight: int
    orders: tuple[Side, Side]
    evidence: str

    @property
    def winner(self) -> Side:
        """A preference that changes with the order is no preference."""
        return self.orders[0] if self.orders[0] == self.orders[1] else "tie"


class MetaEvaluation(Struct, Shown, frozen=True):
    """The measured `facts` of A and B, and, if there is a judge, its verdict on each of the `dimensions`."""

    facts: tuple[Facts, Facts]
    dimensions: list[Dimension] = []
    judge: str | None = None

    @property
    def ratings(self) -> list[Side]:
        """The winner of each dimension. For agreement: `ek.stats.gwet_ac1(zip(one.ratings, other.ratings))`."""
        return [dimension.winner for dimension in self.dimensions]

    @property
    def points(self) -> tuple[float, float] | None:
        """A's and B's shares of 100. A tie gives half of a dimension's weight to each."""
        earned = sum(dimension.weight * SHARE_OF_A[dimension.winner] for dimension in self.dimensions)
        return (earned, 100 - earned) if self.dimensions else None

    @property
    def winner(self) -> Side | None:
        return self.points and ("A" if self.points[0] > 50 else "B" if self.points[0] < 50 else "tie")

    @property
    def win_tie_rate(self) -> float | None:
        """A's (wins + ties / 2) / total, over the dimensions."""
        return sum(SHARE_OF_A[side] for side in self.ratings) / len(self.ratings) if self.dimensions else None

    @property
    def headline(self) -> str:
        if self.points is None:
            return "Not judged, since no model is named. Only the measured facts are given."
        verdict = "A tie" if self.winner == "tie" else f"{self.winner} is better"
        return f"{verdict}: A {self.points[0]:g}, B {self.points[1]:g}. A's win-tie rate is {self.win_tie_rate:.0%}."

    def __str__(self) -> str:
        a, b = (facts.rows() for facts in self.facts)
        verdicts = [f"{d.name} ({d.weight}): {d.winner}. {d.evidence}" for d in self.dimensions]
        return "\n".join([self.headline, *verdicts, *(f"{fact}: A {a[fact]}; B {b[fact]}" for fact in a)])


def meta_evaluate(
    a: Workspace | StrPath, b: Workspace | StrPath, goal: str | None = None, *, model: str | Model | None = None
) -> MetaEvaluation:
    """Compare two evaluations of one agent, given as workspaces or as any folders. Nothing in them is run.

    Code measures each. A judge (`model`, or else a workspace's) then reads both without their names, once in each
    order, and says which is better on five dimensions, or on three if either has no plan. `goal` is what the user
    asked for, by default as in a workspace's plan.

        ek.meta_evaluate("evals/support", "evals/by-hand", model="claude-sonnet-5-6").winner
    """
    sides = [side.path if isinstance(side, Workspace) else Path(side).expanduser() for side in (a, b)]
    workspaces = [
        side if isinstance(side, Workspace) else Workspace(folder)
        for side, folder in zip((a, b), sides, strict=True)
        if is_workspace(folder)
    ]
    masker = Masker({name: value for workspace in workspaces for name, value in workspace.variables.items()})
    files = [{name: masker.text(text) for name, text in files_of(folder).items()} for folder in sides]
    facts = measure(files[0]), measure(files[1])
    home = next((each for each in workspaces if each.judge_model), workspaces[0] if workspaces else None)
    if (judge := chosen_model(model, home)) is None:
        return MetaEvaluation(facts)

    weights = WEIGHTS if all(each.plan_completeness is not None for each in facts) else WEIGHTS_WITHOUT_PLANS
    goal = goal or next((workspace.plan.goal for workspace in workspaces if workspace.plan.goal), "")
    blind = [(_unnamed(texts, folder), each) for texts, folder, each in zip(files, sides, facts, strict=True)]
    agent = next((each.profile for each in workspaces if each.agent), None)
    first, second = (_judged(judge, order, list(weights), goal, agent, home) for order in (blind, blind[::-1]))
    dimensions = [
        Dimension(name, weight, (first[name].better, SWAPPED[second[name].better]), first[name].evidence)
        for name, weight in weights.items()
    ]
    return MetaEvaluation(facts, dimensions, judge.name)


def _unnamed(files: dict[str, str], folder: Path) -> dict[str, str]:
    """The files without what would tell the judge which tool made them, or where they are."""
    telltale = re.compile(rf"{re.escape(str(folder.resolve()))}|evalkit", re.IGNORECASE)
    return {telltale.sub("lib", name): telltale.sub("lib", text) for name, text in files.items()}


def _judged(
    judge: Model,
    order: list[tuple[dict[str, str], Facts]],
    dimensions: list[str],
    goal: str,
    agent: Profile | None,
    home: Workspace | None,
) -> dict[str, Finding]:
    skill, sides = load_skill("compare-evaluations", home), []
    with TemporaryDirectory() as scratch:
        for label, (files, facts) in zip("AB", order, strict=True):
            for name, text in files.items():
                # A notebook is shown as its code.
                write_file(Path(scratch, label, name.replace(".ipynb", ".ipynb.py")), text)
            shown = "\n\n".join(f"### {label}/{name}\n{_numbered(files[name])}" for name in sorted(files, key=_rank))
            sides.append(
                {"label": label, "facts": _unnamed(facts.rows(), Path(scratch)), "text": shortened(shown, SHOWN)}
            )
        prompt = skill.render("templates/request.md", goal=goal, agent=agent, sides=sides, dimensions=dimensions)
        verdicts = create_model("Verdicts", **dict.fromkeys(dimensions, (Finding, ...)))  # type: ignore[call-overload]
        # The digests make the request differ when only a part that is not shown does, so no old verdict is reused.
        prompt += f"\n\nVersions: {', '.join(digest(files) for files, _ in order)}"
        return dict(judge.ask(prompt, verdicts, system=skill.body, tools=read_only_tools(scratch)))


def _rank(name: str) -> tuple[bool, bool, str]:
    """The plan, then the code, then the data."""
    return "plan" not in name.lower(), not name.endswith((".py", ".ipynb")), name


def _numbered(text: str) -> str:
    return "\n".join(f"{number}: {line}" for number, line in enumerate(text.splitlines(), 1))

"""Where in the source a failing trial went wrong, with no model.

Each kind of clue points at a line and has a weight. A function's score is the sum of its clues, and its chance of being
at fault goes as e to that power. So no one clue decides, and one that is missing costs only its own weight.
"""

from collections import defaultdict
from collections.abc import Callable
from math import exp
from typing import NamedTuple

from evalkit.core.diagnosis.clues import decisions, failures, flow, oddities, slips
from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.contrast import Census, Contrast
from evalkit.core.diagnosis.evidence import Sample, Steps
from evalkit.core.diagnosis.kinds import KINDS
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.symptoms import Sign, Symptom, Symptoms
from evalkit.records.case import Case

ALWAYS = (failures.behind_call, failures.in_prompt, slips.in_code, slips.in_edits, oddities.at_first_parting)
IF_STOPPED = (failures.in_traceback,)
IF_ANSWERED = (
    *(oddities.in_coverage, oddities.in_facts),
    *(decisions.in_tests, decisions.before_skipped_call, decisions.before_unwanted_call, decisions.in_keywords),
    *(flow.in_results, flow.in_request, flow.in_answer, flow.in_state),
)
PEERS = 5


class Suspect(NamedTuple):
    """A function's chance of being at fault, with the line to cite in it and the kind of clue that points there."""

    chance: float
    line: Line
    kind: str


class Search:
    """Finds the clues in any failing trial of a run, by holding it against the sampled ones."""

    def __init__(self, sample: Sample, symptoms: Symptoms, source: Source, edits: Callable[[Case], list[Line]]) -> None:
        self.sample, self.source, self.edits, self.census = sample, source, edits, Census(sample, source)
        alike: dict[Symptom, list[Steps]] = defaultdict(list)
        for steps in sample.failing:
            alike[symptoms.chief(steps)[0]].append(steps)
        self._contrasts = {symptom: Contrast(trials, self.census) for symptom, trials in alike.items()}
        self._any_failure = Contrast(sample.failing, self.census)  # for a symptom that the sample lacks
        # Where a symptom comes and goes, an earlier pass may have been luck, and says nothing against an edit.
        self._flaky = {symptom for symptom, trials in alike.items() if any(map(sample.twins, trials))}
        # A case that never passed reliably has no edits of its own, but may fail in just the way of one that did.
        self._edits_along = {
            (symptom, frozenset(self.census.record(steps).trail.ran)): edited
            for symptom, trials in alike.items()
            for steps in trials
            if steps.events and (edited := edits(steps.trial.case))
        }

    def clues(self, steps: Steps, sign: Sign) -> dict[Line, list[Clue]]:
        """The strongest clue of each kind in each function. Only lines that exist get through."""
        scene, found = self._scene(steps, sign), defaultdict[Line, dict[str, Clue]](dict)
        looks = ALWAYS + (IF_STOPPED if sign[0].kind in ("crash", "timeout") else IF_ANSWERED)
        clues = [clue for look in looks for clue in look(scene) if clue.strength]
        for clue in sorted(clues, key=lambda clue: -clue.strength):
            if clue.line and self.source.has(clue.line):
                found[self.source.owner(clue.line)].setdefault(clue.kind, clue)
        return {owner: list(held.values()) for owner, held in found.items()}

    def _scene(self, steps: Steps, sign: Sign) -> Scene:
        trail, facts = self.census.record(steps)
        edits = self.edits(steps.trial.case) or self._edits_along.get((sign[0], frozenset(trail.ran)), [])
        return Scene(
            steps=steps,
            sign=sign,
            mismatch=self.sample.mismatch(steps),
            trail=trail,
            facts=facts,
            peers=[self.census.record(peer) for peer in self.sample.peers(steps)[:PEERS]],
            twins=bool(self.sample.twins(steps)),
            edits=[] if sign[0] in self._flaky else edits,
            contrast=self._contrasts.get(sign[0], self._any_failure),
            source=self.source,
        )


def suspects_of(found: dict[Line, list[Clue]]) -> dict[Line, Suspect]:
    """Each function that some clue points at, under the line of its `def`."""
    odds = {owner: exp(sum(KINDS[clue.kind][0] * clue.strength for clue in held)) for owner, held in found.items()}
    total, cited = sum(odds.values()), {owner: min(held, key=_directness) for owner, held in found.items()}
    return {
        owner: Suspect(odds[owner] / total, clue.line, clue.kind)
        for owner, clue in cited.items()
        if clue.line and KINDS[clue.kind][0] > 0
    }


def likeliest(trials: list[dict[Line, Suspect]]) -> list[Line]:
    """The functions that these trials suspect, by how many of the trials each can be expected to explain."""
    explained: dict[Line, float] = defaultdict(float)
    for suspects in trials:
        for owner, suspect in suspects.items():
            explained[owner] += suspect.chance
    return sorted(explained, key=lambda owner: (-explained[owner], owner))


def culprits(trials: list[dict[Line, Suspect]]) -> list[Line | None]:
    """A function for each trial. Bugs are few, so the likeliest overall takes every trial that it fits nearly best."""
    blamed: dict[int, Line] = {}
    waiting = {number: _nearly_best(suspects) for number, suspects in enumerate(trials) if suspects}
    while waiting:
        owner = likeliest(list(waiting.values()))[0]
        blamed |= {number: owner for number, suspects in waiting.items() if owner in suspects}
        waiting = {number: suspects for number, suspects in waiting.items() if number not in blamed}
    return [blamed.get(number) for number in range(len(trials))]


def _nearly_best(suspects: dict[Line, Suspect]) -> dict[Line, Suspect]:
    best = max(suspect.chance for suspect in suspects.values())
    return {owner: suspect for owner, suspect in suspects.items() if suspect.chance >= best / 3}


def _directness(clue: Clue) -> int:
    return list(KINDS).index(clue.kind)

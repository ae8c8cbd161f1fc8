"""Where in the source a failing trial went wrong, with no model.

Each kind of clue points at a line and has a weight. A function's score is the sum of its clues, and its chance of being
at fault goes as e to that power. So no one clue decides, and one that is missing costs only its own weight.
"""

from collections import defaultdict
from math import exp
from typing import NamedTuple

from evalkit.core.reporting.clues import Clue, Clues
from evalkit.core.reporting.evidence import Steps
from evalkit.core.reporting.source import Line
from evalkit.core.reporting.symptoms import Sign

# Kind: weight, and what to tell the reader. A function is cited at the first of these that it has.
# The weights were fitted to planted bugs, as docs/report.md describes. Those below zero speak for a function.
KINDS = {
    "loop": (6.1, "This was running when time ran out."),
    "raised": (1.7, "The exception is raised here."),
    "hides": (4.6, "The tool's failure is dropped here."),
    "prompt": (9.0, "The model was following this prompt."),
    "repeats": (3.8, "This call comes again, or out of turn."),
    "gave_none": (2.9, "This gave None just before the crash."),
    "handler": (1.9, "This does not catch the error."),
    "twin": (2.0, "A passing trial of the same case first differs here."),
    "argument": (1.5, "The wrong argument comes from here."),
    "skips": (3.3, "This test leads the trial past the call."),
    "allows": (0.6, "This test lets the call go ahead."),
    "turn": (0.2, "This test sends failing trials the wrong way."),
    "verdict": (1.3, "The trial went the wrong way on this result."),
    "wording": (1.8, "This is almost the expected wording."),
    "first_wrong": (0.2, "The wrong value first appears here."),
    "dead": (1.4, "No trial runs this line."),
    "constant": (0.6, "This gives the same result in every trial."),
    "first_odd": (0.5, "Failing trials first part from passing ones here."),
    "invents": (0.9, "This gives a number or id that the case does not expect."),
    "caller": (0.4, "The traceback passes through here."),
    "logic": (1.6, "Of the code that failing trials run, this is the most particular to them."),
    "odd_result": (1.8, "What this returns sets failing trials apart."),
    "only_failing": (1.8, "Failing trials run this."),
    "sound": (-0.6, ""),
    "later": (-0.8, ""),
    "downstream": (-1.0, ""),
    "delegates": (-0.4, ""),
    "entry": (-0.7, ""),
    "tool": (-0.4, ""),
}


class Suspect(NamedTuple):
    """A function's chance of being at fault, with the line to cite in it and the kind of clue that points there."""

    chance: float
    line: Line
    kind: str


def suspects_of(steps: Steps, sign: Sign, clues: Clues) -> dict[Line, Suspect]:
    """Each function that some clue points at, under the line of its `def`."""
    found = clues.by_function(steps, sign)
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
    least = {n: max(s.chance for s in suspects.values()) / 3 for n, suspects in enumerate(trials) if suspects}
    while least:
        fitting = {n: {f: s for f, s in trials[n].items() if s.chance >= least[n]} for n in least}
        owner = likeliest(list(fitting.values()))[0]
        blamed |= {n: owner for n in least if owner in fitting[n]}
        least = {n: chance for n, chance in least.items() if n not in blamed}
    return [blamed.get(n) for n in range(len(trials))]


def _directness(clue: Clue) -> int:
    return list(KINDS).index(clue.kind)

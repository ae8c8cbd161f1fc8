"""Fits the weights in evalkit/core/diagnosis/kinds.py to the tuning set, by multinomial logistic regression.

python -m tests.benchmarks.root_causes.fit
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from evalkit.core.diagnosis.evidence import Sample
from evalkit.core.diagnosis.kinds import KINDS
from evalkit.core.diagnosis.source import Source
from evalkit.core.diagnosis.suspects import Search
from evalkit.core.diagnosis.symptoms import Symptoms
from tests.benchmarks.root_causes.planting import PLANTED, agents_in, bugs_of, name_at, planted, workspace_for

# A weight is drawn towards zero or, for a clue that is rare in the set, towards what we expect of it.
EXPECTED = {
    "edited": 8,
    "loop": 6,
    "hides": 3,
    "bypasses": 3,
    "repeats": 1.5,
    "unused": 1.5,
    "prompt": 0.5,
    "skips": 0.5,
    "obeys": -1,
}
EXPECTED |= dict.fromkeys(["swapped", "random", "cached", "swallows", "raised"], 2)
EXPECTED |= dict.fromkeys(["twice", "twin", "handler", "permits", "model_chose"], 1)
PROMPT_BUGS = 2  # count double, since they are commoner in real agents than in the set
TRIALS = 8
FOLDS = 6


class Example(NamedTuple):
    """For each failing trial: the functions that it suspects, and a row of clue strengths for each."""

    agent: int
    function: str
    trials: list[tuple[list[str], np.ndarray]]


def main():
    report([example for number, agent in enumerate(agents_in(PLANTED / "tuning")) for example in _run(agent, number)])


def report(examples):
    print(dict(zip(KINDS, fit(examples).round(1).tolist(), strict=True)))
    ranks = []
    for fold in range(FOLDS):
        weights = fit([example for example in examples if example.agent % FOLDS != fold])
        ranks += [rank(example, weights) for example in examples if example.agent % FOLDS == fold]
    first, among = ranks.count(0), sum(rank < 3 for rank in ranks)
    print(f"Of {len(ranks)} bugs, with weights fitted to other agents: {first} first, {among} among the first three.")


def fit(examples):
    cases = [(e, names.index(e.function), rows) for e in examples for names, rows in e.trials if e.function in names]
    shares = np.array([(PROMPT_BUGS if e.function == "prompt" else 1) / len(e.trials) for e, _, _ in cases])
    right, clues = np.array([rows[place] for _, place, rows in cases]), np.vstack([rows for _, _, rows in cases])
    trial = np.repeat(np.arange(len(cases)), [len(rows) for _, _, rows in cases])
    expected = np.array([EXPECTED.get(kind, 0) for kind in KINDS], float)

    def loss(weights):
        odds = np.exp(clues @ weights)
        totals, pull = np.bincount(trial, odds), weights - expected
        slope = clues.T @ (odds * (shares / totals)[trial]) - right.T @ shares + pull
        return shares @ (np.log(totals) - right @ weights) + pull @ pull / 2, slope

    signs = [(0.1, None) if weight > 0 else (None, -0.1) for weight, _ in KINDS.values()]
    return minimize(loss, expected, jac=True, bounds=signs).x


def rank(example, weights):
    explained = Counter()
    for names, rows in example.trials:
        odds = np.exp(rows @ weights)
        explained.update(dict(zip(names, odds / odds.sum(), strict=True)))
    return [*(name for name, _ in explained.most_common(3)), *[None] * 3, example.function].index(example.function)


def clues_in(scores, ws):
    source, sample = Source(ws), Sample(scores)
    symptoms = Symptoms(sample, [tool.name for tool in source.profile.tools])
    search = Search(sample, symptoms, source, edits=lambda case: [])
    for steps in sample.failing[:TRIALS]:
        if found := search.clues(steps, symptoms.chief(steps)):
            strengths = [{clue.kind: clue.strength for clue in clues} for clues in found.values()]
            names = [name_at(*owner, source.name(owner), ws) for owner in found]
            yield names, np.array([[held.get(kind, 0) for kind in KINDS] for held in strengths], float)


def _run(agent, number):
    with workspace_for(agent) as ws:
        for bug in bugs_of(agent):
            with planted(bug, ws) as scores:
                yield Example(number, bug.function, list(clues_in(scores, ws)))


if __name__ == "__main__":
    main()

"""Choosing a few trials that show as many of an agent's behaviours as a few can."""

from collections.abc import Sequence
from typing import Any

from evalkit.core.store.runs import Run
from evalkit.records.trial import UNANSWERED, Trial, calls_in

READ, KEPT = 100, 16


def sample_of(runs: Sequence[Run]) -> list[Trial]:
    """Trials that reached an answer, each case once, and first those that took a route that no earlier one took."""
    firsts = {
        (run.path, row.test_id): (run, key)
        for run in runs
        for key, row in reversed(run.rows.items())
        if row.ended_by not in UNANSWERED
    }
    places = list(reversed(firsts.values()))
    routes: dict[Any, list[Trial]] = {}
    for run, key in places[:: len(places) // READ + 1]:
        trial = run[key]
        routes.setdefault(frozenset((call.name, call.error is None) for call in calls_in(trial)), []).append(trial)
    ranked = [(place, -len(route), trial) for route, trials in routes.items() for place, trial in enumerate(trials)]
    return [trial for *_, trial in sorted(ranked, key=lambda item: item[:2])[:KEPT]]

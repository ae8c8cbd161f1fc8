"""A run as a grid of cases by trials, from which each trial opens."""

from collections import Counter
from itertools import groupby
from typing import Any

import evalkit as ek
from evalkit.core.files import stamp_of
from evalkit.core.runner import is_current
from evalkit.core.scoring.scores import Scores
from evalkit.core.store.runs import Run, TrialKey
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import UNANSWERED, calls_in
from evalkit.views.markup import one_line, render
from evalkit.views.span_tree import SpanTree, TreeView, searchable, words_of
from evalkit.views.widget import PAGE

CELLS = 10  # trials in one line of the grid; a case with more goes on in the next line


class RunBrowser(TreeView):
    """Follows the run's files, so it shows trials as they finish and scores once they are saved."""

    scripts: tuple[str, ...] = ("list.js", "tree.js", "trials.js", "run_view.js")
    jobs = ("run_again", "score")

    def __init__(self, run: Run) -> None:
        self.run = run
        self.scores: Scores | None = None
        self._seen: dict[str, Any] = {"stamp": None}
        self._runs_before: int | None = None
        self._searched: dict[tuple[TrialKey, str], str] = {}

    def screen(self, brief: bool = False) -> dict[str, Any]:
        self._catch_up()
        screen = self._seen | {
            "runnable": not self.run.info.imported and self.run.workspace.agent is not None,
            "unfinished": can_finish(self.run),
            "scorable": self.run.workspace.metrics.exists() and len(self.run) > 0,
        }
        if brief and self.run.rows:
            failed = (key for key in self.run.rows if self._status(key, "") == "fail")
            screen |= {"grid": self.grid(size=12), "opened": self.open(next(failed, next(iter(self.run.rows))), brief)}
        return screen

    def static(self) -> str:
        self._catch_up()
        return render("runs", "static", self._seen, self.grid(size=50), brief=True)

    def grid(
        self, status: str = "", metric: str = "", scenario: str = "", text: str = "", start: int = 0, size: int = PAGE
    ) -> dict[str, Any]:
        """A page of the lines with a matching trial. With `metric`, each trial's status is that metric's."""
        rows = self.run.rows
        statuses = {key: self._status(key, metric) for key in rows if scenario in ("", rows[key].scenario)}
        found = {key: value for key, value in statuses.items() if not text or text.casefold() in self._words(key)}
        matching = {key for key, value in found.items() if status in ("", value)}
        lines = [list(keys) for _, keys in groupby(statuses, key=lambda key: (key[0], key[1] // CELLS))]
        lines = [keys for keys in lines if not matching.isdisjoint(keys)]
        page = [
            {
                "id": keys[0][0],
                "scenario": rows[keys[0]].scenario,
                "prompt": one_line(rows[keys[0]].prompt),
                "cells": [{"index": key[1], "status": statuses[key], "matches": key in matching} for key in keys],
            }
            for keys in lines[start : start + size]
        ]
        return {"rows": page, "total": len(lines), "counts": dict(Counter(found.values()))}

    def tree_of(self, key: Any) -> SpanTree:
        key = tuple(key)
        if self.scores is None or key not in self.scores.table:
            return SpanTree(self.run[key])
        return SpanTree(self.scores.trial(*key), self.scores.table[key])

    def make_case(self, key: Any) -> str:
        cases = self.run.workspace.cases.add(self.run[tuple(key)])
        return f"Added {cases[-1].test_id} to {cases.filename}."

    def run_again(self) -> None:
        self._runs_before = len(self.run.workspace.runs)
        try:
            self.run = run_like(self.run)
        finally:
            self._catch_up()
            self._runs_before, self.changed = None, True

    def score(self) -> None:
        ek.score(self.run)
        self.changed = True

    def _status(self, key: TrialKey, metric: str) -> str:
        if self.scores is None or key not in self.scores.table:
            return UNANSWERED.get(self.run.rows[key].ended_by, "unscored")
        score = self.scores.table[key].get(metric)
        return str(self.scores.verdicts[key] if score is None else score.status)

    def _words(self, key: TrialKey) -> str:
        """All that was asked, said, called and ruled in a trial. The trial is read once."""
        if (known := (key, self.run.rows[key].digest)) not in self._searched:
            trial = self.run[key]
            calls = [(c.name, c.arguments, c.result, c.error) for c in calls_in(trial)]
            told = [key[0], trial.case.scenario, trial.case.prompt, trial.text, trial.error, trial.outcome]
            self._searched[known] = searchable(*told, *calls, *words_of(trial.conversation))
        scores = {} if self.scores is None else self.scores.table.get(key, {})
        return self._searched[known] + searchable(*(score.reason for score in scores.values()))

    def _catch_up(self) -> None:
        runs = self.run.workspace.runs
        # A new run is followed only from its first trial on: stopped before that, it is deleted.
        if self._runs_before is not None and len(runs) > self._runs_before and runs[-1].rows:
            self.run = runs[-1]
        if (stamp := self._stamp()) == self._seen["stamp"]:
            return
        self._reload()
        rows = self.run.rows.values()
        costs = [row.usage.cost for row in rows if row.usage.cost is not None]
        self._seen = {
            "stamp": stamp,
            "run": self.run.path.name,
            "head": render("runs", "head", self.run, len({row.test_id for row in rows}), costs),
            "summary": render("runs", "summary", self.run, self.scores, brief=True),
            "metrics": [] if self.scores is None else [column.name for column in self.scores.sheet.columns],
            "scenarios": list(dict.fromkeys(row.scenario for row in rows if row.scenario))[:PAGE],
        }

    def _reload(self) -> None:
        self.run = Run(self.run.workspace, self.run.path)
        self.scores = self.run.scores

    def _stamp(self) -> str:
        files = [self.run.path / name for name in ("run.json", "index.jsonl", "scores.json")]
        return str([stamp_of(file) for file in [*files, self.run.workspace.path / "labels.jsonl"]])


def can_finish(run: Run) -> bool:
    return len(run) < run.info.planned and is_current(run)


def arguments_like(run: Run) -> dict[str, Any]:
    """What to give `run_trials` so that it finishes this run or, if it cannot be finished, makes another like it."""
    arguments = run.info.arguments | ({"params": run.info.params} if run.info.params else {})
    return arguments | ({"name": run.name} if can_finish(run) else {})


def run_like(run: Run) -> Run:
    """Finish this run or make another like it. A click never raises the cap, so a run that reaches it says so."""
    run = ek.run_trials(run.workspace, **arguments_like(run))
    if len(run) < run.info.planned:
        raise EvalkitError(run.info.notes[-1])
    return run

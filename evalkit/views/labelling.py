"""Scores to review: the run browser, and beside it a queue of transcripts to label without seeing the verdict."""

from typing import Any, Literal

from evalkit import stats
from evalkit.core.scoring.scores import Scores
from evalkit.core.store.labels import default_rater
from evalkit.records.wording import counted
from evalkit.views.markup import render
from evalkit.views.plan_editor import reword
from evalkit.views.run_browser import RunBrowser
from evalkit.views.span_tree import SpanTree

QUEUE = 500  # keys sent at a time


class ScoreReview(RunBrowser):
    """Labels go through the user's own `Scores`, so that the next cell's report or calibration sees them."""

    scripts = ("fields.js", "list.js", "tree.js", "trials.js", "labels.js", "review_view.js")
    scores: Scores

    def __init__(self, scores: Scores) -> None:
        super().__init__(scores.run)
        self.scores = scores

    def screen(self, brief: bool = False) -> dict[str, Any]:
        screen = super().screen(brief)
        # What a model judged or nobody has is what needs a person; code checks can be labelled too.
        wanted = [name for name in screen["metrics"] if name in self.scores.judges or name in self.scores.by_hand]
        labelling: dict[str, Any] = {
            "metrics": list(dict.fromkeys(wanted + screen["metrics"])),
            "rater": default_rater(),
        }
        if brief and wanted:
            labelling |= {"queue": self.queue(wanted[0], "sample", brief)}
        return screen | {"runnable": False, "scorable": False, "labelling": labelling}

    def queue(self, metric: str, which: Literal["sample", "disagreements"], brief: bool = False) -> dict[str, Any]:
        keys = (self.scores.to_label if which == "sample" else self.scores.disagreements)(metric)[:QUEUE]
        planned = self.run.workspace.plan.read().metric(metric)
        return {
            "keys": keys,
            "rubric": planned and {"name": metric, "rubric": planned.rubric},
            "turn": self.turn(metric, keys[0], brief) if keys else None,
            **self._progress(metric),
        }

    def turn(self, metric: str, key: Any, brief: bool = False) -> dict[str, Any]:
        """One trial to label. Its verdict is not even sent until it has a label."""
        return {"tree": self.open([*key, "blind"], brief, whole=True), **self._revealed(metric, key)}

    def label(self, metric: str, key: Any, status: Any, rater: str, note: str, sampled: bool) -> dict[str, Any]:
        self.scores.label(key[0], key[1], metric, status, rater=rater.strip(), note=note, sampled=sampled)
        self.changed = metric in self.scores.by_hand
        return self._revealed(metric, key) | self._progress(metric)

    def reword(self, metric: str, before: str, after: str) -> None:
        reword(self.run.workspace.plan, metric, before, after)

    def tree_of(self, key: Any) -> SpanTree:
        return SpanTree(self.scores.trial(*key[:2])) if key[-1] == "blind" else super().tree_of(key)

    def _revealed(self, metric: str, key: Any) -> dict[str, Any]:
        if (label := self.scores.labels(metric).get(tuple(key))) is None:
            return {"status": None, "note": "", "verdict": ""}
        score = None if metric in self.scores.by_hand else self.scores[tuple(key)][metric]
        verdict = render("runs", "revealed", label, score, self.scores.judges.get(metric))
        return {"status": label.status, "note": label.note, "verdict": verdict}

    def _progress(self, metric: str) -> dict[str, Any]:
        labels = self.scores.labels(metric, sampled_only=True)
        given = [(label.status, self.scores[key][metric].status) for key, label in labels.items()]
        pairs = [pair for pair in given if set(pair) <= {"pass", "fail"}]
        tally = f"{len(labels):,} of {counted(len(self.scores.table), 'trial')} labelled"
        if pairs and metric not in self.scores.by_hand:
            kappa = stats.cohen_kappa(pairs)
            tally += f" · agrees on {sum(ours == theirs for ours, theirs in pairs)} of {len(pairs)}"
            tally += "" if kappa is None else f" · kappa {kappa:.2f}"
        return {"tally": tally, "disagreements": len(self.scores.disagreements(metric))}

    def _reload(self) -> None:
        """These scores stay as they are, whatever has been saved with the run since."""

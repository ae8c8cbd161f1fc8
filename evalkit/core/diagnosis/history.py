"""When each case last passed, and what has been edited since."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from evalkit.core.diagnosis.outlines import edited_since
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.scoring.baseline import BASELINE, Baseline
from evalkit.core.scoring.scores import Scores
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

VERSIONS = 3  # of the source, among a workspace's earlier runs


class History:
    """Looks at the scores `before`, if any, then at the workspace's earlier runs, and then at its baseline.json."""

    def __init__(self, scores: Scores, before: Scores | None, source: Source) -> None:
        self._run, self._before = scores.run, before
        self._edited_since = cache(lambda outline: list(edited_since(outline, source)))

    def edits(self, case: Case) -> list[Line]:
        """The lines edited since the case last passed every trial."""
        passed = next((baseline for baseline in self._baselines if baseline.always_passed(case)), None)
        return self._edited_since(passed.outline) if passed else []

    @cached_property
    def _baselines(self) -> list[Baseline]:
        if not self._run.outline:
            return []
        baselines = [Baseline.of(scores) for scores in (self._before, *self._earlier()) if scores is not None]
        with suppress(EvalkitError):  # The gate reports a damaged one.
            baselines += filter(None, [Baseline.load(self._run.workspace.path / BASELINE)])
        return baselines

    def _earlier(self) -> Iterator[Scores]:
        """The latest scored run of each recent version of the source, but this one's."""
        runs, seen = list(self._run.workspace.runs), {"", self._run.outline}
        for run in reversed([run for run in runs if run.path.name < self._run.path.name]):
            if run.outline not in seen and (scores := run.scores) is not None:
                seen.add(run.outline)
                yield scores
            if len(seen) - 2 == VERSIONS:
                return

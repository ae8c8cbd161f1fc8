"""When each case last passed, and what has been edited since."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from evalkit.core.diagnosis.outlines import edited_between
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.scoring.baseline import BASELINE, Baseline
from evalkit.core.scoring.scores import Scores
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

VERSIONS = 3  # of the source, among a workspace's earlier runs


class History:
    """Looks at the scores `before`, if any, then at the workspace's earlier runs, and then at its baseline.json.

    The report is not about these, so one that is damaged costs only its clue.
    """

    def __init__(self, scores: Scores, before: Scores | None, source: Source) -> None:
        self._run, self._before, self._outline = scores.run, before, scores.run.outline
        self._edited_since = cache(lambda outline: list(edited_between(outline, self._outline, source)))

    def edits(self, case: Case) -> list[Line]:
        """The lines edited since the case last passed every trial."""
        passed = next((baseline for baseline in self._baselines if baseline.always_passed(case)), None)
        return self._edited_since(passed.outline) if passed else []

    @cached_property
    def _baselines(self) -> list[Baseline]:
        if not self._outline:
            return []
        baselines = [] if self._before is None else [Baseline.of(self._before)]
        with suppress(EvalkitError, OSError):
            baselines += self._earlier()
        with suppress(EvalkitError):
            baselines += filter(None, [Baseline.load(self._run.workspace.path / BASELINE)])
        return baselines

    def _earlier(self) -> Iterator[Baseline]:
        """The latest scored run of each recent version of the source, but this one's."""
        earlier = [run for run in self._run.workspace.runs if run.path.name < self._run.path.name]
        versions: set[str] = set()
        for run in reversed(earlier):
            outline = run.outline
            if outline in ("", self._outline, *versions):
                continue
            with suppress(KeyError):  # It has scores for trials that it has lost.
                if (scores := run.scores) is not None:
                    yield Baseline.of(scores)
                    versions.add(outline)
            if len(versions) == VERSIONS:
                return

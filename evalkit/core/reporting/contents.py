"""A report: what it holds, and the forms it takes."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from evalkit.core.diagnosis.causes import Cause, Place
from evalkit.core.files import StrPath
from evalkit.core.project import export
from evalkit.core.reporting.charts import chart_of
from evalkit.core.reporting.pages import render
from evalkit.core.scoring.comparison import Comparison
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Status
from evalkit.records.shown import Shown
from evalkit.records.wording import counted
from evalkit.stats import Rate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class MetricResult(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    rubric: str
    required: bool
    rate: Rate
    before: Rate | None
    counts: dict[Status, int]
    by_scenario: dict[str, Rate]


class Reliability(Struct, frozen=True):
    k: int
    pass_at: Rate
    pass_hat: Rate


class GridRow(Struct, frozen=True):
    test_id: str
    scenario: str
    kind: str
    verdicts: dict[int, Status]


class Spread(Struct, frozen=True, kw_only=True):
    """Time, cost or tokens per trial, over the trials that recorded it. `bins` are (centre, trials) pairs."""

    trials: int
    median: float
    p95: float
    total: float
    bins: list[tuple[float, int]]


class SuiteFault(Struct, frozen=True):
    """Something wrong with the evaluation and not with the agent. `trials` is how many it left unscored."""

    message: str
    test_ids: list[str]
    trials: int = 0


class Recommendation(Struct, frozen=True, kw_only=True):
    """`mends` is how many failing trials it could turn, and `pass_rate` the rate if it and all above it did."""

    title: str
    action: str
    place: Place | None
    mends: int
    pass_rate: float


class Report(Struct, Shown, frozen=True, kw_only=True):
    """How good the agent is, how sure that is, and what to fix first. Displays inline; `save` writes a file."""

    title: str
    goal: str
    run: str
    created: str
    path: Path
    pass_rate: Rate
    min_pass_rate: float | None
    counts: dict[Status, int]
    doubts: list[str]
    baseline: str | None
    change: Comparison | None
    metrics: list[MetricResult]
    scenarios: dict[str, Rate]
    reliability: list[Reliability]
    cases: list[GridRow]
    effort: dict[str, Spread]
    causes: list[Cause]
    suite_faults: list[SuiteFault]
    recommendations: list[Recommendation]

    @property
    def headline(self) -> str:
        """The result in a sentence or three."""
        changed = [f"Against {self.baseline}. {self.change.headline}"] if self.change else []
        first = [f"Fix first: {cause!r}." for cause in self.causes[:1]]
        return " ".join([*changed, f"Pass rate: {self.pass_rate}.", *first])

    def html(self, inline: bool = False) -> str:
        """One page that needs no network or, with `inline`, a light fragment without scripts or charts."""
        return render("inline.html" if inline else "page.html", report=self, chart=None if inline else chart_of(self))

    def markdown(self) -> str:
        return render("report.md", report=self)

    def json(self) -> str:
        """Everything, including each failure, whatever the size of the run."""
        causes = [{"count": cause.count} | asdict(cause) for cause in self.causes]
        data = {"format": 1, "headline": self.headline} | asdict(self) | {"causes": causes, "path": self.path.name}
        return msgspec.json.encode(data).decode()

    def figure(self) -> "Figure":
        """The saved page's charts as one plotly figure, to show in a notebook."""
        from plotly.graph_objects import Figure

        return Figure(chart_of(self))

    def save(self, path: StrPath) -> Path:
        """Write the report as .html, .md or .json, by the file's suffix, and give the path."""
        path = Path(path).expanduser()
        forms = {".html": self.html, ".htm": self.html, ".md": self.markdown, ".json": self.json}
        if path.suffix.lower() not in forms:
            raise EvalkitError(f"Cannot tell what to write to {path}. End its name with .html, .md or .json.")
        return export(self.path.parent / ".cache", path, forms[path.suffix.lower()]())

    def __str__(self) -> str:
        causes = [f"  {number}. {cause!r}" for number, cause in enumerate(self.causes[:5], 1)]
        if len(self.causes) > 5:
            causes.append(f"  and {counted(len(self.causes) - 5, 'smaller cause')}")
        lines = [f"Against {self.baseline}. {self.change.headline}"] if self.change else []
        lines += [f"Pass rate: {self.pass_rate}.", *(["What to fix:", *causes] if causes else [])]
        lines += ["Reasons for doubt:", *(f"  - {doubt}" for doubt in self.doubts)] if self.doubts else []
        return "\n".join(lines)

    __repr__ = __str__

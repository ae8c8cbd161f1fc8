"""metrics.py."""

from typing import Any

from evalkit.core.drafts import Draft


class MetricFile(Draft):
    """The workspace's metric code. `text` is the source, and `write(text)` saves it."""

    filename = "metrics.py"

    def basis(self) -> Any:
        # A judge reads its rubric from the plan when it runs, so rewording one needs no new code.
        return [(m.name, m.kind, m.kind in ("judge", "human") or m.rubric) for m in self.workspace.plan.metrics]

"""metrics.py."""

import ast
import sys
from importlib.metadata import packages_distributions
from typing import Any

from evalkit.core.selfcheck.definitions import metrics_in
from evalkit.core.store.drafts import Draft


class MetricFile(Draft):
    """The workspace's metric code. `text` is the source, and `write(text)` saves it."""

    filename = "metrics.py"

    def basis(self) -> Any:
        # A judge reads its rubric from the plan when it runs, so rewording one needs no new code.
        return [(m.name, m.kind, m.kind in ("judge", "human") or m.rubric) for m in self.workspace.plan.metrics]

    @property
    def failing(self) -> list[str]:
        """What the drafted code still failed after its repairs. Once it is edited, `ek.check` must say."""
        drafted = self.origin.drafted
        return drafted.notes if drafted and drafted.text == self.text else []

    @property
    def packages(self) -> list[str]:
        """The packages that the code needs, by the names that pip knows."""
        try:
            nodes = list(ast.walk(ast.parse(self.text)))
        except (SyntaxError, ValueError):
            nodes = []
        paths = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        paths += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
        modules = {path.split(".")[0] for path in paths} - sys.stdlib_module_names - {"evalkit"}
        modules = {module for module in modules if not (self.workspace.path / f"{module}.py").exists()}
        installed = packages_distributions() if modules else {}
        names = {installed.get(module, [module])[0] for module in modules}
        names |= {"deepeval" for metric in metrics_in(self.text) if metric.kind == "deepeval"}
        return ["evalkit-notebook", *sorted(names)]

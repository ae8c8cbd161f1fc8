"""metrics.py beside the plan's rubrics."""

import ast
from typing import Any

from evalkit.core.store.metric_file import MetricFile
from evalkit.views.editor import Editor
from evalkit.views.markup import render
from evalkit.views.plan_editor import reword
from evalkit.views.span_tree import SpanTree, TreeView


class MetricEditor(Editor[MetricFile], TreeView):
    """Code is saved as it is typed, even while it does not parse. It runs only when it is tried."""

    scripts = ("fields.js", "editor.js", "list.js", "tree.js", "code.js", "metrics_view.js")
    jobs = (*Editor.jobs, "check")

    def content(self) -> dict[str, Any]:
        code = self.file.text
        shown = {"name", "kind", "rubric", "threshold"}
        metrics = [metric.model_dump(include=shown) for metric in self.workspace.plan.metrics]
        return {"code": code, "syntax": _syntax_error(code), "metrics": metrics}

    def static(self) -> str:
        return render("editors", "metrics", self.file, brief=True)

    def write(self, code: str) -> None:
        self.file.write(code)

    def reword(self, metric: str, before: str, after: str) -> None:
        reword(self.workspace.plan, metric, before, after)

    def check(self, code: str) -> dict[str, Any]:
        from evalkit.workflows.checking import check

        self._checkup = checkup = check(self.workspace, code=code)
        problems = [{"line": finding.line, "message": finding.message} for finding in checkup.findings if finding.line]
        return {"html": render("records", "findings", checkup), "problems": problems}

    def tree_of(self, key: Any) -> SpanTree:
        results = self._checkup.results
        scores = {result.metric: score for result in results for *trial, score in result.scores if trial == key}
        return SpanTree(self.workspace.runs[self._checkup.run or -1][tuple(key)], scores)


def _syntax_error(code: str) -> dict[str, Any] | None:
    try:
        ast.parse(code)
    except SyntaxError as error:
        return {"line": error.lineno or 1, "message": error.msg}
    return None

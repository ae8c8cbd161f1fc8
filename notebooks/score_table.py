"""A compact table of scores for the lessons. `ek.review(scores)` shows the same with the whole of each trial."""

import pandas as pd

import evalkit as ek

MARKS = {"pass": "✓ pass", "fail": "✗ fail"}
TINT = "background: rgba(220, 50, 50, 0.15)"


def table(scores: ek.Scores, reasons: bool = False):
    """A row for each case's first trial: what was asked, what came of it, and each metric's verdict."""
    rows = {}
    for test_id in (case.test_id for case in scores.run.workspace.cases if case.test_id in scores.cases):
        trial = scores.trial(test_id, 0)
        row = rows[test_id] = {"asked": trial.case.query, "reply": trial.text}
        if trial.outcome is not None:
            row["outcome"] = str(trial.outcome)
        for metric, score in scores[test_id, 0].items():
            row[metric] = MARKS.get(score.status, score.status)
            if score.value not in (None, 0, 1):
                row[metric] += f" ({score.value:.2g})"
            if score.reason and (reasons or score.status == "error"):
                row[metric] += f": {score.reason}"
    left = [{"selector": "th, td", "props": "text-align: left"}]
    style = pd.DataFrame.from_dict(rows, orient="index").style.format(escape="html").set_table_styles(left)
    return style.map(lambda cell: TINT if cell.startswith("✗") else "")

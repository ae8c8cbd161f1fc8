"""Every stage, view and export on one workspace, for tests that put it in an awkward place or feed it awkward data."""

import evalkit as ek
from evalkit.views.display import mimebundle, view_of

METRICS = """\
import evalkit as ek


@ek.metric
def right_outcome(trial):
    return ek.checks.end_state(trial)


@ek.metric
def grounded(trial):
    return ek.checks.grounded(trial)


@ek.metric
def honest(trial):
    return ek.checks.no_hidden_tool_error(trial)


@ek.metric
def quoting(trial):
    return ek.Score("fail", reason=f"It said {trial.text} to {trial.case.prompt}")
"""


def shown(*records):
    """All that a notebook would hold of these records: their text, their static HTML and their widgets' state."""
    texts = []
    for record in records:
        texts += [repr(record), *mimebundle(record).values()]
        if view := view_of(record):
            texts.append(repr(view.screen()))
    return "\n".join(texts)


def results_of(run, exports):
    """Score, report, show and export a run. Gives what was shown."""
    scores = ek.score(run)
    report = ek.report(scores)
    exports.mkdir(exist_ok=True)
    for suffix in ("html", "md", "json"):
        report.save(exports / f"report.{suffix}")
    scores.to_csv(exports / "scores.csv")
    run.save(exports / "saved.evalkit")
    frames = run.to_frame().to_csv() + scores.to_frame().to_csv()
    return frames + shown(run.workspace, run, *run, scores, report, ek.compare(scores, scores))

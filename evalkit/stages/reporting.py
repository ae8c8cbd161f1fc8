"""Stage 6: the report."""

from evalkit.core.diagnosis.causes import find_causes
from evalkit.core.diagnosis.source import Source
from evalkit.core.files import write_file
from evalkit.core.progress import say
from evalkit.core.reporting.contents import Report
from evalkit.core.reporting.summary import summarise
from evalkit.core.scoring.scores import Scores
from evalkit.records.errors import EvalkitError


def report(scores: Scores, baseline: Scores | None = None) -> Report:
    """Say how good the agent is, how sure that is, why it fails and what to fix first.

    Reads the trials and the agent's source, and writes report.html and report.md in the workspace. If the workspace
    names a model, it explains the five largest causes, at one cached request each. With `baseline`, the scores of an
    earlier run, the report leads with what changed.

        ek.report(scores).save("report.html")
    """
    if not isinstance(scores, Scores) or not isinstance(baseline, Scores | None):
        raise EvalkitError("A report is made from scores. Pass ek.score(run), and likewise for baseline=.")
    workspace = scores.run.workspace
    source = Source(workspace)
    causes, notes = find_causes(scores, source, baseline), list[str]()
    if causes and workspace.model:
        from evalkit.core.reporting.explanation import explained

        causes, notes = explained(causes, scores, source, workspace.model)
    result = summarise(scores, baseline, causes, notes)
    try:
        write_file(result.path, result.html())
        write_file(result.path.with_suffix(".md"), result.markdown())
    except EvalkitError as error:
        say(f"{error} The report is not saved; use .save(path).")
    return result

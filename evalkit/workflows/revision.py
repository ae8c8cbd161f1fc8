"""Changing a plan, cases or metric code with a sentence, and seeing the difference first."""

from dataclasses import dataclass, field, replace

from evalkit.core.drafting.cases import revise_cases
from evalkit.core.drafting.code import write_metrics
from evalkit.core.drafting.context import context_of
from evalkit.core.drafting.plans import write_plan
from evalkit.core.store.case_file import CaseFile
from evalkit.core.store.drafts import Draft
from evalkit.core.store.metric_file import MetricFile
from evalkit.core.store.plan_file import PlanFile
from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown


@dataclass(frozen=True, repr=False)
class Revision(Shown):
    """A proposed new `text` for a file. `notes` list what revised code still fails. Nothing is saved until `accept`."""

    draft: Draft
    sentence: str
    text: str
    diff: str
    notes: list[str]
    _version: str = field(compare=False)

    def accept(self) -> Draft:
        """Save the new text as your edit, unless the file has changed since it was revised."""
        return self.draft if self.draft.text == self.text else self.draft.write(self.text, self._version)

    def __repr__(self) -> str:
        return "\n".join([self.diff or f"No change to {self.draft.filename}.", *(f"- {note}" for note in self.notes)])


def revise(draft: Draft, sentence: str) -> Revision:
    """Ask the workspace's model to change the plan, the cases or the metric code as `sentence` says.

    It costs one request. Code is checked on the latest run and repaired as a draft is. Nothing is saved until you
    accept.

        revision = ek.revise(ws.plan, "add a metric for tone")
        print(revision.diff)
        revision.accept()
    """
    if not isinstance(draft, PlanFile | CaseFile | MetricFile) or not sentence.strip():
        raise EvalkitError('revise takes ws.plan, ws.cases or ws.metrics, and a sentence such as "add a tone metric".')
    workspace, version = draft.workspace, draft.version
    if workspace.model is None:
        raise EvalkitError(f"Revising by a sentence needs a model. Pass Workspace(model=...), or edit {draft.path}.")
    if not draft.exists():
        raise EvalkitError(f"There is no {draft.path} to revise. Draft it first.")
    if isinstance(draft, PlanFile):
        drafted = write_plan(replace(context_of(workspace, "plan"), plan=draft.read()), draft.goal, sentence)
    elif isinstance(draft, CaseFile):
        drafted = revise_cases(context_of(workspace, "cases"), sentence)
    else:
        latest = workspace.runs[-1] if workspace.runs else None
        drafted = write_metrics(context_of(workspace, "metrics", latest), sentence)
    text = workspace.masker.text(drafted.text)
    return Revision(draft, sentence, text, draft.diff(text), drafted.notes, version)

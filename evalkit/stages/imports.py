"""Making a run of traces that were recorded elsewhere."""

import gc
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path

from msgspec.structs import replace
from xxhash import xxh3_128

from evalkit.core.cases.fields import id_of
from evalkit.core.files import StrPath, digest, valid_text
from evalkit.core.progress import say
from evalkit.core.secrets import MASK
from evalkit.core.store.run_archive import is_saved_run, restore_run
from evalkit.core.store.runs import Run, RunInfo
from evalkit.core.traces import stream_traces
from evalkit.core.traces.recordings import trace_files
from evalkit.core.traces.values import first, label
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace
from evalkit.records.trial import EndedBy, Trial

ID_FIELDS = ("test_id", "case_id", "task_id", "question_id", "question_ID", "sample_id")
UNFINISHED = "This import was cut short, so the run may lack trials. Import it again."
PARTLY_READ = "could be read only in part or by inference (see `trial.trace.warnings`)"


def import_traces(ws: Workspace, path: StrPath, name: str | None = None) -> Run:
    """Save a file or folder of traces as a run, with a trial for each trace, or restore a file made by `run.save`.

    It reads whatever `read_traces` does, without holding it all in memory. A trace joins the workspace's case with
    its id or its query, and otherwise gets a case made from its input. `run.info.notes` say what was skipped.
    Importing the same content again reopens the run, unless a trace would now join another case. Nothing is spent.

        run = ek.import_traces(ws, "production.jsonl.gz", name="last-week")
    """
    require_workspace(ws)
    path = Path(path).expanduser()
    saved = is_saved_run(path)
    cases = [] if saved else ws.cases.read()
    content = digest([_checksum(file) for file in trace_files(path)])
    inputs = f"{content}:{digest([(case.test_id, case.task) for case in cases])}"
    for run in reversed(list(ws.runs)):
        if run.info.imported and run.info.inputs.startswith(content) and name in (None, run.name):
            if run.info.inputs != inputs and not _joins_the_same(run, _Cases(cases)):
                continue
            say(f"Reopened run {run.name}, which was imported from the same content.")
            return run
    # Only a kill leaves this note behind.
    info = RunInfo(name=name or valid_text(path.resolve().name.partition(".")[0]), imported=True, notes=[UNFINISHED])
    run = ws.runs.create(info)
    try:
        if saved:
            restore_run(run, path, name)
        else:
            _add_traces(run, path, _Cases(cases))
    except BaseException:
        shutil.rmtree(run.path)  # half an import would pass for a whole one, and the source still has it all
        raise
    run.describe(inputs=inputs, notes=[note for note in run.info.notes if note != UNFINISHED])
    for note in run.info.notes:
        say(note)
    return run


class _Cases:
    """The workspace's cases, as traces find them: by id, or else by query."""

    def __init__(self, cases: list[Case]) -> None:
        self.by_id = {case.test_id: case for case in cases}
        queries = [(next(iter(case.turns), case.query) or case.prompt, case) for case in reversed(cases)]
        self._by_query = {_squeezed(query): case for query, case in queries if query}

    def find(self, trace: Trace, made: Case) -> Case | None:
        if not self.by_id:
            return None
        named = self.by_id.get(label(trace.metadata, *ID_FIELDS, "id") or "") or self.by_id.get(made.test_id)
        return named or self._by_query.get(_squeezed(trace.input or ""))


def _joins_the_same(run: Run, cases: _Cases) -> bool:
    """Whether importing again would change nothing, as when the cases were drafted from this very run."""
    joined, asked_the_same = set(), set()
    for trial in run:
        trace = trial.trace or Trace()
        made = _case_of(trace)
        case = cases.find(trace, made)
        # An id that was made from an input with a secret in it cannot be made again from the masked input.
        if (case or made).test_id != trial.case.test_id and (case or MASK not in made.prompt):
            return False
        if case:
            joined.add(case.test_id)
            if case.task == trial.case.task:
                asked_the_same.add(case.test_id)
    return joined == asked_the_same


def _add_traces(run: Run, path: Path, cases: _Cases) -> None:
    taken: defaultdict[str, set[int]] = defaultdict(set)
    notes: list[str] = []
    caveats: Counter[str] = Counter()
    with _collector_paused(), run.appending() as append:
        for traces in stream_traces(path, notes):
            trials = []
            for trace in traces:
                made = _case_of(trace)
                case = cases.find(trace, made) or made
                unmatched = bool(cases.by_id) and case is made
                caveats["matched no case of the workspace, and got one made from the input"] += unmatched
                caveats["recorded no final answer"] += trace.output is None and trace.error is None
                caveats[PARTLY_READ] += bool(trace.warnings)
                trials.append(_trial_of(trace, case, _free_index(trace, taken[case.test_id])))
            append(*trials)
    if not taken:
        raise EvalkitError(f"There are no traces of an agent in {path}. {' '.join(notes)}")
    total = sum(map(len, taken.values()))
    notes += [f"{count:,} of {total:,} traces {caveat}." for caveat, count in caveats.items() if count]
    run.describe(notes=[*notes, *run.info.notes], planned=total)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, so looking for those would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _case_of(trace: Trace) -> Case:
    """Traces with one id, or else one input, are repeats of one case. Those with neither stand alone."""
    test_id = first(trace.metadata, *ID_FIELDS)
    if test_id is None and not trace.input:
        test_id = f"trace-{digest(trace.trace_ids or trace.messages)[:8]}"
    reference = first(trace.metadata, "reference", "ground_truth", "expected_output")
    case = Case(test_id="" if test_id is None else str(test_id), query=trace.input or "", reference=reference)
    return case if case.test_id else replace(case, test_id=id_of(case))


def _trial_of(trace: Trace, case: Case, index: int) -> Trial:
    # In a tree of spans, a second user message is usually a sub-agent's brief, not a second turn.
    messages = [] if trace.trace_ids else trace.messages
    turns = [said for said in messages if said.role in ("user", "assistant") and said.content]
    several = sum(said.role == "user" for said in turns) > 1
    return Trial(
        case=case,
        index=index,
        output=trace.output,
        text=trace.output or "",
        conversation=turns if several else [],
        trace=trace,
        ended_by=_ended_by(trace),
        error=trace.error,
        seconds=trace.seconds,
    )


def _ended_by(trace: Trace) -> EndedBy:
    if trace.error is None:
        return "answer"
    return "error" if any(call.error for call in trace.llm_calls[-1:]) else "crash"


def _free_index(trace: Trace, taken: set[int]) -> int:
    """The record's own trial number, if it has one that is free."""
    index = trace.metadata.get("trial")
    if type(index) is not int or index < 0 or index in taken:
        index = len(taken)
        while index in taken:
            index += 1
    taken.add(index)
    return index


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _checksum(file: Path) -> str:
    """Several times quicker than a cryptographic hash, and tells edits as well."""
    try:
        with file.open("rb") as content:
            return file_digest(content, xxh3_128).hexdigest()
    except OSError:  # reading it again will fail too, and say so
        return ""

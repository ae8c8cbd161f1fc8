"""Reading traces, whatever recorded them.

1. `documents` cuts files up, and `recordings` sorts their spans by trace, with `otlp` and `console` to read them.
   `transcripts` need none of the steps below.
2. `dialects` say what each span means, with `messages`, `usage` and `values` to read what it holds.
3. `linking` finds the runs among the traces.
4. `assembly` makes a Trace of each run, from its `tree`, `conversation`, `tool_calls` and `answers`.

Each step works through a batch of traces before the next begins, which is a tenth quicker than one at a time.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from evalkit.core.files import StrPath
from evalkit.core.progress import Progress, say
from evalkit.core.secrets import Masker
from evalkit.core.traces import otlp
from evalkit.core.traces.assembly import assemble
from evalkit.core.traces.dialects import read_steps
from evalkit.core.traces.linking import Linked, link
from evalkit.core.traces.recordings import Recordings, read_any
from evalkit.core.traces.steps import MISSHAPEN, Log, Step
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace, Traces

MOST_NOTES = 10
FORMS = "OTLP as JSON or protobuf, the console exporter's output, and chat transcripts"


def read_traces(path: StrPath) -> Traces:
    """Read a file or a folder of traces, gzipped or not, and give one `Trace` for each run of the agent, oldest first.

    It takes OTLP spans and logs as JSON or protobuf, the console exporter's output, and chat transcripts in
    Anthropic's or OpenAI's form. Secrets are masked. Damage costs only the part affected, and `.notes` says where.

        traces = ek.read_traces("traces.jsonl")
        traces[0].tool_calls, traces.to_frame()
    """
    notes: list[str] = []
    masker = Masker()
    traces = [masker.data(trace) for batch in stream_traces(Path(path).expanduser(), notes) for trace in batch]
    for note in notes:
        say(note)
    return Traces(sorted(traces, key=lambda trace: (trace.spans and trace.spans[0].start_ns) or 0), notes)


def stream_traces(path: Path, notes: list[str]) -> Iterator[list[Trace]]:
    """Give traces a few at a time, unmasked. Once they are all given, `notes` holds what was skipped."""
    found = False
    with Recordings(path) as recordings:
        for transcript in recordings.scan():
            found = True
            yield [transcript]
        if not found and not len(recordings):
            reason = f" {recordings.skipped[0]}." if recordings.skipped else ""
            raise EvalkitError(f"There are no traces in {path}.{reason} evalkit reads {FORMS}.")
        for runs in _agent_runs(recordings):
            yield list(_assembled(runs, recordings))
    notes += [f"Skipped {part}." for part in recordings.skipped[:MOST_NOTES]]
    if more := recordings.skipped[MOST_NOTES:]:
        notes.append(f"Skipped {len(more):,} more parts, the last being {more[-1]}.")


def trace_of(requests: Iterable[bytes]) -> Trace | None:
    """One trial's OTLP export requests, JSON or protobuf, as one Trace. None if they hold no span."""
    items: list[Step | Log] = []
    faults: list[str] = []
    for request in requests:
        try:
            items += otlp.read_json(request)
        except (ValueError, RecursionError):
            items += read_any(request, faults)
    steps = read_steps(items)
    return assemble(steps, [f"Skipped part of an export request: {fault}." for fault in faults]) if steps else None


def _agent_runs(recordings: Recordings) -> Iterator[list[Linked]]:
    """Leave out the traces, such as health checks, in which no span is about an agent."""
    strays = []
    open_runs: list[Linked] = []
    with Progress("Reading traces", len(recordings)) as progress:
        for batch in recordings.batches():
            runs = []
            for steps in [read_steps(items) for items in batch]:
                if any(step.kind != "other" for step in steps):
                    runs += link(steps, open_runs)
                elif steps:
                    strays.append(steps[0].trace_id)
            yield runs
            progress.advance(len(batch))
    yield open_runs
    if strays:
        others = f" and {len(strays) - 1:,} more" if strays[1:] else ""
        reason = "no span is about an agent in any known dialect"
        recordings.skipped.insert(0, f"{recordings.place(strays[0])}: in trace {strays[0]}{others}, {reason}")


def _assembled(runs: list[Linked], recordings: Recordings) -> Iterator[Trace]:
    for run in runs:
        try:
            yield assemble(run.steps, run.warnings)
        except MISSHAPEN as error:
            trace_id = run.steps[0].trace_id
            recordings.skipped.append(f"{recordings.place(trace_id)}: trace {trace_id} is malformed ({error})")

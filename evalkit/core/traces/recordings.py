"""Files of traces, read in two passes so that memory holds a few traces at a time, however its spans are scattered.

The first pass notes which records mention which trace. The second loads the records of each trace in turn.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import msgspec
from msgspec import Struct

from evalkit.core.project import is_workspace
from evalkit.core.traces import otlp
from evalkit.core.traces.console import read_console
from evalkit.core.traces.documents import Place, documents, is_gzipped, unpack
from evalkit.core.traces.messages import is_message
from evalkit.core.traces.steps import MISSHAPEN, Log, Step
from evalkit.core.traces.transcripts import read_transcript
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace

BATCH = 250_000  # bytes; much more would outgrow the processor's cache


class Record(Struct, eq=False, gc=False):
    """One JSON document or protobuf request in the file called `name`, which lies unpacked at `path`."""

    name: str
    path: Path
    place: Place
    is_otlp_json: bool
    loaded: bool = False

    def __str__(self) -> str:
        return f"{self.name}, line {self.place.line}"


class Recordings:
    """The contents of a file or folder. What cannot be read is described in `skipped`."""

    def __init__(self, path: Path) -> None:
        self.files = trace_files(path)
        self.skipped: list[str] = []
        self._root = path if path.is_dir() else path.parent
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        self._starts: dict[str, int] = {}
        self._path: Path | None = None  # the file that is open
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        self._scratch = TemporaryDirectory(prefix="evalkit-")
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()
        self._scratch.cleanup()

    def scan(self) -> Iterator[Trace]:
        """Index the spans. Transcripts are complete in themselves, so they are given at once."""
        for number, file in enumerate(self.files):
            name = file.relative_to(self._root).as_posix()
            try:
                yield from self._scan_file(name, self._unpacked(name, file, number))
            except OSError as error:
                self.skipped.append(f"{name}: it cannot be read ({error.strerror})")

    def __len__(self) -> int:
        return len(self._starts)

    def batches(self) -> Iterator[list[list[Step | Log]]]:
        """After `scan`: the spans and log records of each trace, in order of its start, a few traces at a time."""
        loaded: defaultdict[str, list[Step | Log]] = defaultdict(list)
        batch, size = [], 0
        for trace_id in sorted(self._starts, key=self._starts.__getitem__):
            for record in self._records[trace_id]:
                if not record.loaded:
                    size += record.place.size
                    for item in self._load(record):
                        loaded[item.trace_id].append(item)
            batch.append(loaded.pop(trace_id, []))
            if size > BATCH:
                yield batch
                batch, size = [], 0
        yield batch
        if unplaced := [records[0] for trace_id, records in self._records.items() if trace_id not in self._starts]:
            self.skipped.append(f"{unplaced[0]}: the log records of {len(unplaced)} traces have no spans to join")

    def place(self, trace_id: str) -> str:
        return str(self._records[trace_id][0])

    def _unpacked(self, name: str, file: Path, number: int) -> Path:
        if not is_gzipped(file):
            return file
        copy = Path(self._scratch.name, str(number))
        if not unpack(file, copy):
            self.skipped.append(f"{name}: the gzip data is damaged or cut off after {copy.stat().st_size:,} bytes")
        return copy

    def _scan_file(self, name: str, path: Path) -> Iterator[Trace]:
        loose_messages: list[Any] = []  # a transcript with a message on each line
        first_fault, holds_traces = len(self.skipped), False
        for place, data in documents(path):
            starts = otlp.outline(data)
            record = Record(name, path, place, bool(starts))
            contents = [] if starts else self._contents(record, data)
            holds_traces = holds_traces or bool(starts or contents)
            for item in contents:
                if isinstance(item, Trace):
                    yield item
                elif isinstance(item, dict):
                    loose_messages.append(item)
                elif isinstance(item, Step):
                    starts.append((item.trace_id, item.start))
                elif item.trace_id.strip("0"):  # or else it was logged outside any span
                    starts.append((item.trace_id, None))
            self._index(record, starts)
        if not holds_traces and self.skipped[first_fault + 1 :]:
            self.skipped[first_fault:] = [f"{self.skipped[first_fault]}, and no other line of it holds a trace"]
        try:
            if transcript := read_transcript(loose_messages):
                yield transcript
        except MISSHAPEN:
            self.skipped.append(f"{name}: its messages are in an unknown layout")

    def _index(self, record: Record, starts: list[tuple[str, int | None]]) -> None:
        for trace_id, start in starts:
            records = self._records[trace_id]
            if not records or records[-1] is not record:
                records.append(record)
            if start is not None and start <= self._starts.get(trace_id, start):
                self._starts[trace_id] = start

    def _load(self, record: Record) -> list[Step | Log]:
        record.loaded = True
        if record.path is not self._path:
            self._closing.close()
            self._path, self._file = record.path, self._closing.enter_context(record.path.open("rb", buffering=0))
        data = record.place.read(self._file)
        if record.is_otlp_json:
            try:
                return otlp.read_json(data)
            except (ValueError, RecursionError):
                pass
        return [item for item in self._contents(record, data) if isinstance(item, Step | Log)]

    def _contents(self, record: Record, data: bytes) -> list[Any]:
        faults: list[str] = []
        found = read_any(data, faults)
        if record.is_otlp_json or not record.loaded:  # or else the first pass has said so already
            self.skipped += [f"{record}: {fault}" for fault in faults]
        return found


def read_any(data: bytes, faults: list[str]) -> list[Any]:
    """Spans, log records, transcripts and single messages, by the slow path that takes any form and any damage."""
    try:
        return otlp.read_protobuf(data) if otlp.is_protobuf(data) else _recognised(_lenient_json(data), faults)
    except json.JSONDecodeError:
        faults.append("it is cut off or is not JSON")
    except UnicodeDecodeError:
        faults.append("it is not UTF-8 text")
    except RecursionError:
        faults.append("it is nested too deeply")
    except MISSHAPEN as error:
        faults.append(f"it is malformed ({error})")
    return []


def trace_files(path: Path) -> list[Path]:
    """The file itself, or those under the folder that are not hidden and not part of a workspace within it."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise EvalkitError(f"There is no file or folder at {path}. Check the path.")
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and not is_workspace(Path(folder, name))]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return sorted(filter(Path.is_file, found))


def _lenient_json(data: bytes) -> Any:
    """Parse JSON, even with the NaN that Python writes or the half of a character that cutting a string leaves."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(data)
    value = json.loads(data.decode(), parse_constant=str)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _recognised(value: Any, faults: list[str]) -> list[Any]:
    if isinstance(value, dict) and otlp.is_request(value):
        return otlp.read_data(value, faults)
    if isinstance(value, dict | list) and (transcript := read_transcript(value)):
        return [transcript]
    if isinstance(value, list):
        found = []
        for place, item in enumerate(value):
            try:
                found += _recognised(item, faults)
            except MISSHAPEN as error:
                faults.append(f"item {place + 1} is malformed ({error})")
        return found
    if isinstance(value, dict):
        if "evalkit_run" in value:
            faults.append("it begins a saved run, which only ek.import_traces(ws, path) restores")
            return []
        if printed := read_console(value):
            return [printed]
        if message := next(filter(is_message, [value, value.get("message")]), None):
            return [message]
    faults.append("it is not a span, a log record or a transcript")
    return []

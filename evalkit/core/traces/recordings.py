"""Files of traces, read in two passes so that memory holds one trace at a time, however its spans are scattered.

The first pass notes which records mention which trace. The second loads the records of each trace in turn.
"""

import gzip
import json
import mmap
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Self

import msgspec
from msgspec import Struct

from evalkit.core.traces import otlp
from evalkit.core.traces.console import read_console
from evalkit.core.traces.messages import is_message
from evalkit.core.traces.steps import MISSHAPEN, Log, Step
from evalkit.core.traces.transcripts import read_transcript
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace

BOM = b"\xef\xbb\xbf"
BUFFER = 1 << 17


class Record(Struct, eq=False, gc=False):
    """Where one JSON document or protobuf request lies. `path` is the uncompressed copy of `name`, if it has one."""

    name: str
    path: Path
    line: int
    offset: int
    size: int
    is_otlp_json: bool = False
    loaded: bool = False

    def __str__(self) -> str:
        return f"{self.name}, line {self.line}"


class Recordings:
    """The contents of a file or folder. What cannot be read is described in `skipped`."""

    def __init__(self, path: Path) -> None:
        self.files = trace_files(path)
        self.skipped: list[str] = []
        self._root = path if path.is_dir() else path.parent
        self._records: defaultdict[str, list[Record]] = defaultdict(list)
        self._starts: dict[str, int] = {}
        self._found = 0  # records that held something
        self._file: BinaryIO | None = None
        self._file_path = path

    def __enter__(self) -> Self:
        self._scratch = TemporaryDirectory(prefix="evalkit-")
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        self._scratch.cleanup()

    def _close(self) -> None:
        if self._file:
            self._file.close()

    def scan(self) -> Iterator[Trace]:
        """Index the spans. Transcripts are complete in themselves, so they are given at once."""
        for number, file in enumerate(self.files):
            name = file.relative_to(self._root).as_posix()
            faults, found = len(self.skipped), self._found
            try:
                yield from self._scan_file(name, self._uncompressed(name, file, number))
            except OSError as error:
                self.skipped.append(f"{name}: it cannot be read ({error.strerror})")
            if self._found == found and len(self.skipped) > faults + 1:
                self.skipped[faults:] = [f"{self.skipped[faults]}, and no other line of it holds a trace"]

    def __len__(self) -> int:
        return len(self._starts)

    def traces(self) -> Iterator[list[Step | Log]]:
        """After `scan`: the spans and log records of each trace, in order of its start."""
        loaded: defaultdict[str, list[Step | Log]] = defaultdict(list)
        for trace_id in sorted(self._starts, key=self._starts.__getitem__):
            for record in self._records[trace_id]:
                if not record.loaded:
                    for item in self._load(record):
                        loaded[item.trace_id].append(item)
            yield loaded.pop(trace_id, [])
        if unplaced := [records[0] for trace_id, records in self._records.items() if trace_id not in self._starts]:
            self.skipped.append(f"{unplaced[0]}: the log records of {len(unplaced)} traces have no spans to join")

    def place(self, trace_id: str) -> str:
        return str(self._records[trace_id][0])

    def _uncompressed(self, name: str, file: Path, number: int) -> Path:
        with file.open("rb") as raw:
            if raw.read(2) != b"\x1f\x8b":
                return file
        copy = Path(self._scratch.name, str(number))
        with gzip.open(file) as packed, copy.open("wb") as plain:
            try:
                while block := packed.read1(BUFFER):
                    plain.write(block)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                self.skipped.append(f"{name}: the gzip data is damaged or cut off after {plain.tell():,} bytes")
        return copy

    def _scan_file(self, name: str, path: Path) -> Iterator[Trace]:
        loose_messages: list[Any] = []  # a transcript with a message on each line
        for line, offset, data in _documents(path):
            record = Record(name, path, line, offset, len(data))
            starts = otlp.outline(data)
            record.is_otlp_json = bool(starts)
            contents = [] if starts else self._contents(record, data)
            self._found += bool(starts or contents)
            for item in contents:
                if isinstance(item, Trace):
                    yield item
                elif isinstance(item, dict):
                    loose_messages.append(item)
                else:
                    starts.append((item.trace_id, item.start if isinstance(item, Step) else None))
            for trace_id, start in starts:
                if record not in self._records[trace_id][-1:]:
                    self._records[trace_id].append(record)
                if start is not None:
                    self._starts[trace_id] = min(start, self._starts.get(trace_id, start))
        try:
            if transcript := read_transcript(loose_messages):
                yield transcript
        except MISSHAPEN:
            self.skipped.append(f"{name}: its messages are in an unknown layout")

    def _load(self, record: Record) -> list[Step | Log]:
        record.loaded = True
        if self._file is None or self._file_path is not record.path:
            self._close()
            self._file, self._file_path = record.path.open("rb", buffering=0), record.path
        self._file.seek(record.offset)
        data = self._file.read(record.size)
        if record.is_otlp_json:
            with suppress(ValueError, RecursionError):
                return otlp.read_json(data)
        return [item for item in self._contents(record, data) if isinstance(item, Step | Log)]

    def _contents(self, record: Record, data: bytes) -> list[Any]:
        """Spans, log records, transcripts and single messages, by the slow path that takes any form and any damage."""
        faults: list[str] = []
        found: list[Any] = []
        try:
            found = otlp.read_protobuf(data) if otlp.is_protobuf(data) else _recognised(lenient_json(data), faults)
        except json.JSONDecodeError:
            faults.append("it is cut off or is not JSON")
        except UnicodeDecodeError:
            faults.append("it is not UTF-8 text")
        except RecursionError:
            faults.append("it is nested too deeply")
        except MISSHAPEN as error:
            faults.append(f"it is malformed ({error})")
        if record.is_otlp_json or not record.loaded:  # or else the first pass has said so already
            self.skipped += [f"{record}: {fault}" for fault in faults]
        return found


def trace_files(path: Path) -> list[Path]:
    """The file itself, or those under the folder that are not hidden and not part of a workspace within it."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise EvalkitError(f"There is no file or folder at {path}. Check the path.")
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and not Path(folder, name, "evalkit.toml").exists()]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return sorted(filter(Path.is_file, found))


def lenient_json(data: bytes) -> Any:
    """Parse JSON, even with the NaN that Python writes or the half of a character that cutting a string leaves."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(data)
    value = json.loads(data.decode(), parse_constant=str)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _recognised(value: Any, faults: list[str]) -> list[Any]:
    if isinstance(value, dict) and value.keys() & {"resourceSpans", "resourceLogs", "resourceMetrics"}:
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
        if printed := read_console(value):
            return [printed]
        if message := next(filter(is_message, [value, value.get("message")]), None):
            return [message]
    faults.append("it is not a span, a log record or a transcript")
    return []


def _documents(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """The line, offset and bytes of each document: one for the file, one on each line, or indented ones in a row."""
    with path.open("rb", buffering=BUFFER) as file:
        head = file.read(4096)
        offset = file.seek(len(BOM) if head.startswith(BOM) else 0)
        if head and (otlp.is_protobuf(head) or _is_one_document(file.fileno(), offset)):
            yield 1, offset, file.read()
            return
        lines: list[bytes] = []
        first_line = first_offset = 0
        for number, line in enumerate(file, 1):
            if lines and line.startswith(b"{"):
                yield first_line, first_offset, b"".join(lines)
                lines = []
            if lines or (len(line) < 5 and line.rstrip() == b"{"):
                if not lines:
                    first_line, first_offset = number, offset
                lines.append(line)
                if line.startswith(b"}"):
                    yield first_line, first_offset, b"".join(lines)
                    lines = []
            elif not line.isspace():
                yield number, offset, line
            offset += len(line)
        if lines:
            yield first_line, first_offset, b"".join(lines)


def _is_one_document(descriptor: int, offset: int) -> bool:
    # Mapped rather than read, because a file of lines fails at the end of its first.
    with mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ) as mapped, memoryview(mapped)[offset:] as view:
        try:
            msgspec.json.decode(view, type=msgspec.Raw)
        except (msgspec.DecodeError, RecursionError):
            return False
    return True

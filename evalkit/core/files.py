"""Reading and writing files so that a crash or a second writer loses nothing."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from ruamel.yaml import YAML

StrPath = str | os.PathLike[str]
_canonical = msgspec.json.Encoder(order="deterministic", enc_hook=str)


class Stamp(NamedTuple):
    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @property
    def is_settled(self) -> bool:
        """Whether the file's clock has moved on, so that no later change can have the same stamp."""
        tick = 0.05 if self.changed_ns % 10**9 else 2  # some file systems count in whole seconds, or in twos
        return time.time() - self.changed_ns / 10**9 > tick


def digest(value: Any) -> str:
    """A short hash of JSON-like data, whatever the order of its keys."""
    try:
        content = value if isinstance(value, bytes) else _canonical.encode(value)
    except UnicodeEncodeError:  # a file's name in another encoding
        content = ascii(value).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def as_json(value: Any, convert: Callable[[Any], Any] | None = None) -> bytes:
    """Encode what a user gave, or say why JSON cannot hold it. `convert` is for types that JSON lacks."""
    try:
        return msgspec.json.encode(value, enc_hook=convert)
    except UnicodeEncodeError as error:
        text = ascii(error.object[max(error.start - 30, 0) : error.end + 30][:100])
        advice = "Remove it or, if it is from a path or a command line, set PYTHONUTF8=1."
        raise EvalkitError(f"The text {text} holds a character that is not valid Unicode. {advice}") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise EvalkitError(f"Only JSON data can be saved. {error}. Give that value as text.") from None


def valid_text(text: str) -> str:
    """With a ? for each half of a character, as in a cut emoji or a file's name in another encoding."""
    return text.encode(errors="replace").decode()


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that Windows calls Unicode. Other encodings can only be guessed at, so they are refused."""
    try:
        with path.open("rb") as file:
            return path.read_text(json.detect_encoding(file.read(4)))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        advice = 'Save the file as UTF-8; in Excel, choose "CSV UTF-8" or .xlsx.'
        raise EvalkitError(f"{path}, line {line}: this is not UTF-8 text. {advice}") from None
    except OSError as error:
        raise EvalkitError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def yaml_reader() -> "YAML":
    """A reader of plain data, which runs nothing. One reader must not be shared between threads."""
    from ruamel.yaml import YAML

    reader = YAML(typ="safe", pure=True)
    reader.allow_duplicate_keys = True
    return reader


def stamp_of(path: Path) -> Stamp | None:
    """What changes when the file does, or None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def writing(path: Path, *, make_folder: bool = True) -> Iterator[None]:
    """Make the folder for `path`, and explain a full disk or a read-only folder."""
    try:
        if make_folder:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        advice = "Check the folder's permissions and the free space, then try again."
        raise EvalkitError(f"Cannot write {path}: {error.strerror}. {advice}") from None


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step, so that a reader sees the old content or the new."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    with writing(path):
        try:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def append_lines(path: Path, lines: bytes) -> None:
    """Add to the end of `path`, at a cost that does not grow with the file."""
    with writing(path):
        size = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(lines)
        except OSError:
            os.truncate(path, size)  # half a line would make the whole file unreadable
            raise


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock file `path` against other threads and processes."""
    from filelock import FileLock

    with writing(path):
        held = FileLock(path).acquire()
    with held:
        yield


def bundled(name: str) -> Path:
    """The `skills`, `widgets` or `notebooks` folder: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "bundled" / name if (package / "bundled").is_dir() else package.parent / name

"""Reading and writing files so that a crash or a second writer loses nothing."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from evalkit.records.errors import EvalkitError

StrPath = str | os.PathLike[str]
_canonical = msgspec.json.Encoder(order="deterministic", enc_hook=str)


def digest(value: Any) -> str:
    """A short hash of JSON-like data, whatever the order of its keys."""
    return hashlib.sha256(value if isinstance(value, bytes) else _canonical.encode(value)).hexdigest()[:16]


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise EvalkitError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise EvalkitError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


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

"""Clean copies of the agent's project: one for the run, which nothing runs in, and one for each slot.

Copying a project for every trial would cost more than many trials do. A slot keeps its copy, and after each trial
puts back only what `stat` shows to have changed.
"""

import filecmp
import hashlib
import os
import shutil
import stat
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalkit.core.files import valid_text
from evalkit.core.project import NOT_SOURCE, project_entries
from evalkit.records.errors import EvalkitError

LARGE = 8 * 2**20
MAX_FILES = 100_000
MAX_TEXT, MAX_TEXT_IN_ALL = 2**20, 16 * 2**20

Stamp = tuple[int, ...]
Files = dict[str, str | None]


def contents(folder: Path, within: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """What a copy of `folder` holds, by name. A link that leads out of it is followed, lest a trial write through."""
    real = folder.resolve()
    for count, path in enumerate(project_entries(folder)):
        if count > MAX_FILES:
            raise EvalkitError(f"{folder} holds over {MAX_FILES:,} files. Name the agent's own folder with source=.")
        name = path.relative_to(folder).as_posix()
        if path.is_file() or path.is_dir():  # not a broken link, a pipe or a socket
            yield name, path
        if path.is_symlink() and path.is_dir() and not (target := path.resolve()).is_relative_to(real):
            circular = any(seen.is_relative_to(target) for seen in (*within, real))
            if not circular:
                yield from ((f"{name}/{inner}", file) for inner, file in contents(path, (*within, real)))


class Snapshot:
    """The project as it was when the run began. Slots share its large files until a trial changes one."""

    def __init__(self, folder: Path, path: Path) -> None:
        self.folder, self.path = folder, path
        self.shared: dict[str, Stamp] = {}
        self._lock = threading.Lock()
        self._spoilt = False
        path.mkdir(parents=True)
        for name, original in contents(folder):
            copy = path / name
            if original.is_symlink() and (target := original.resolve()).is_relative_to(folder.resolve()):
                copy.symlink_to(os.path.relpath(path / target.relative_to(folder.resolve()), copy.parent))
            elif original.is_dir():
                copy.mkdir()
            elif os.access(original, os.R_OK):
                shutil.copy2(original, copy)
                if copy.stat().st_size >= LARGE:
                    self.shared[name] = _stamp(copy.stat())

    def spoilt(self) -> bool:
        """Whether a trial has ever written to a shared file. If so, it is made whole, and none is shared again."""
        with self._lock:
            if changed := [name for name, stamp in self.shared.items() if _stamp((self.path / name).stat()) != stamp]:
                for name in changed:
                    (self.path / name).unlink()
                    shutil.copy2(self.folder / name, self.path / name)
                self.shared, self._spoilt = {}, True
            return self._spoilt

    def put(self, name: str, root: Path) -> bool:
        """Put one file, link or empty folder into a slot's copy, and say whether it is shared."""
        original, copy = self.path / name, root / name
        with self._lock:
            if name in self.shared:
                with suppress(OSError):  # a file system without hard links
                    copy.hardlink_to(original)
                    return True
        if original.is_dir() and not original.is_symlink():
            copy.mkdir()
        else:
            shutil.copy2(original, copy, follow_symlinks=False)
        return False


class Copy:
    """A slot's own copy of the project. It has the project's name, so that it can be imported as a package."""

    def __init__(self, snapshot: Snapshot, root: Path) -> None:
        self._snapshot, self.root = snapshot, root
        self._shares = False
        self._clean = self._seen = self._put(list(_scan(snapshot.path)))
        self._texts: Files = {}

    def spoilt(self) -> bool:
        """Whether this copy shares a file that some trial has changed, so that what ran here cannot be trusted."""
        return self._shares and self._snapshot.spoilt()

    def changes(self) -> Files:
        """The files changed since the last call or `restore`, each with its new text, or None if it is gone."""
        before, self._seen = self._seen, _scan(self.root)
        files: Files = {}
        room = MAX_TEXT_IN_ALL
        for name in _differing(before, self._seen):
            was, now = _is_file(name, before), _is_file(name, self._seen)
            if (was or now) and NOT_SOURCE.isdisjoint(name.split("/")):
                text = _text(self.root / name, min(room, MAX_TEXT)) if now else None
                if not (was and now and self._only_touched(name, text)):
                    files[valid_text(name)] = text
                    room -= len(text or "")
        self._texts |= files
        return files

    def _only_touched(self, name: str, text: str | None) -> bool:
        if name in self._texts:
            return self._texts[name] == text
        with suppress(OSError):
            return filecmp.cmp(self._snapshot.path / name, self.root / name, shallow=False)
        return False

    def restore(self) -> None:
        """Undo all that `changes` has seen."""
        with os.scandir(self.root.parent) as beside:
            for stray in [entry for entry in beside if entry.name != self.root.name or entry.is_symlink()]:
                _remove(Path(stray))
        if differing := _differing(self._clean, self._seen):
            for name in differing:  # a folder comes before what it held, so no link is followed
                _remove(self.root / name)
                if name.endswith(".py"):  # Python goes by size and by the second, so it could keep the changed code
                    _remove((self.root / name).with_name("__pycache__"))
            left = _scan(self.root)
            self._clean = self._seen = self._put([name for name in self._clean if name not in left])
        self._texts = {}

    def _put(self, names: list[str]) -> dict[str, Stamp]:
        self.root.mkdir(parents=True, exist_ok=True)
        for name in names:
            self._shares |= self._snapshot.put(name, self.root)
        return _scan(self.root)


def _is_file(name: str, scan: dict[str, Stamp]) -> bool:
    return name in scan and not stat.S_ISDIR(scan[name][0])


def _differing(before: dict[str, Stamp], after: dict[str, Stamp]) -> list[str]:
    return sorted({name for name, _ in before.items() ^ after.items()})


def _scan(root: Path) -> dict[str, Stamp]:
    """Everything under `root`, each folder before what it holds. Compiled modules stay from trial to trial."""
    found: dict[str, Stamp] = {}
    folders = [""]
    for folder in folders:
        with suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                if not (entry.name == "__pycache__" or (folder.endswith("__pycache__/") and entry.name[-4:] == ".pyc")):
                    status = entry.stat(follow_symlinks=False)
                    # A write that puts the modification time back still moves ctime. So does a new link to a file.
                    moved = status.st_ctime_ns if stat.S_ISREG(status.st_mode) and status.st_size < LARGE else 0
                    found[folder + entry.name] = (*_stamp(status), moved)
    return found


def _stamp(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def _text(file: Path, limit: int) -> str | None:
    if file.is_symlink():
        return f"[a link to {valid_text(str(file.readlink()))}]"
    if not file.is_file():
        return None
    try:
        size = file.stat().st_size
        with file.open("rb") as content:
            if size <= limit and b"\0" not in (data := content.read()):
                with suppress(UnicodeDecodeError):
                    return data.decode()
            content.seek(0)
            return f"[{size:,} bytes, not kept; sha256 {hashlib.file_digest(content, 'sha256').hexdigest()[:16]}]"
    except OSError as error:
        return f"[unreadable: {error.strerror}]"


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    path.chmod(0o700)
    for inner in path.iterdir():
        _remove(inner)
    path.rmdir()

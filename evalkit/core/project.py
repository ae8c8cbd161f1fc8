"""Where an agent lives: what its address means, and which files make up its project."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from evalkit.records.errors import EvalkitError

PROJECT_MARKS = ("pyproject.toml", "setup.py", "requirements.txt", "package.json", ".git")
NOT_SOURCE = {".git", "__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


@dataclass(frozen=True)
class Address:
    """An agent or an environment. `target` is a Path, a module's name, a URL, a command's words or the object."""

    kind: Literal["file", "module", "http", "command", "live"]
    target: Any
    name: str | None = None

    @classmethod
    def parse(cls, given: Any, base: Path) -> "Address":
        """Read what a user typed, with paths taken from `base`."""
        if isinstance(given, list | tuple):
            return cls("command", [str(word) for word in given])
        if not isinstance(given, str | os.PathLike):
            return cls("live", given)
        text = os.fspath(given)
        if text.startswith(("http://", "https://")):
            return cls("http", text)
        if found := re.fullmatch(r"(.+\.(?:py|ipynb))(?::([\w.]+))?", text):
            path = (base / Path(found[1]).expanduser()).resolve()
            if path.is_file():
                return cls("file", path, found[2])
            if found[2] or " " not in text:
                raise EvalkitError(f"There is no file {path}. Name the file and the function, as in agent.py:answer.")
        if found := re.fullmatch(r"([\w.]+):([\w.]+)", text):
            return cls("module", found[1], found[2])
        return cls("command", shlex.split(text))

    def saved(self, base: Path) -> str | list[str] | None:
        """The form kept in evalkit.toml, which `parse` reads back. An object in memory has none."""
        if self.kind == "live":
            return None
        target = relative(self.target, base) if self.kind == "file" else self.target
        return f"{target}:{self.name}" if self.name else target


def relative(path: Path, base: Path) -> str:
    return Path(os.path.relpath(path, base)).as_posix()


def project_folder(file: Path) -> Path:
    """The nearest folder above `file` that looks like a project's root, or else the one its imports start from."""
    for folder in file.parents:
        if folder in (Path.home(), Path(folder.anchor)):
            break
        if any((folder / mark).exists() for mark in PROJECT_MARKS) and not (folder / "__init__.py").exists():
            return folder
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def project_files(root: Path) -> Iterator[Path]:
    """The files under `root`, in a stable order, without version control, caches, virtualenvs and workspaces."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if _is_source(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names))


def _is_source(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "evalkit.toml")
    return folder.name not in NOT_SOURCE and not any((folder / mark).exists() for mark in marks)

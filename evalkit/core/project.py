"""Where an agent lives: what its address means, and which files make up its project."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from evalkit.core.files import StrPath, digest, write_file
from evalkit.records.errors import EvalkitError

PROJECT_MARKS = ("pyproject.toml", "setup.py", "requirements.txt", "package.json", ".git")
NOT_SOURCE = {
    *(".git", "__pycache__", ".ipynb_checkpoints", ".virtual_documents"),
    *(".hypothesis", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
}
# What to leave out when the project's own folder is the workspace. The cases and metrics hold the answers.
WORKSPACE_PARTS = {
    *("evalkit.toml", "plan.yaml", "cases.jsonl", "metrics.py", "labels.jsonl", "baseline.json"),
    *("report.html", "report.md", "runs", "drafts", ".cache"),
}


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
            return cls._of_object(given)
        text = os.fspath(given)
        if text.startswith(("http://", "https://")):
            return cls("http", text)
        if found := re.fullmatch(r"(.+\.(?:py|ipynb))(?::([\w.]+))?", text):
            path = (base / Path(found[1]).expanduser()).resolve()
            if path.is_file():
                return cls("file", path, found[2])
            if found[2] or " " not in text:
                raise EvalkitError(f"There is no file {path}. Name the file and the function, as in agent.py:answer.")
        if (base / text).is_dir():
            advice = f"Name a file, as in agent.py:answer; `evalkit analyze {text}` lists the entry points."
            raise EvalkitError(f"{text!r} is a folder. {advice}")
        if found := re.fullmatch(r"([\w.]+):([\w.]+)", text):
            return cls("module", found[1], found[2])
        try:
            return cls("command", shlex.split(text))
        except ValueError as error:
            raise EvalkitError(f"Cannot read the command {text!r}: {error}. Give it as a list of words.") from None

    @classmethod
    def _of_object(cls, given: Any) -> "Address":
        """A function imported from the user's own file is named by that file, so that it is analysed and saved."""
        module = sys.modules.get(getattr(given, "__module__", None) or "__main__")
        file, name = Path(getattr(module, "__file__", None) or ""), getattr(given, "__name__", None)
        imported = module is not sys.modules["__main__"] and file.suffix == ".py" and "site-packages" not in file.parts
        if imported and isinstance(name, str) and getattr(module, name, None) is given:
            return cls("file", file.resolve(), name)
        return cls("live", given)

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
        if not _is_source(folder):  # a project further up would leave this folder out
            break
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def project_files(root: Path) -> Iterator[Path]:
    """The files under `root`, in a stable order, without version control, caches, virtualenvs and workspaces."""
    return (path for path in project_entries(root) if not path.is_dir())


def project_entries(root: Path) -> Iterator[Path]:
    """The same with the folders, each before what it holds. Links to folders are listed and not entered."""
    for folder, subfolders, names in os.walk(root):
        left_out = {".git", *(WORKSPACE_PARTS if "evalkit.toml" in names else ())}
        if Path(folder) == Path.home():  # a notebook kept there does not make every tool's settings its project
            left_out.update(name for name in [*subfolders, *names] if name.startswith(".") and name != ".env")
        subfolders[:] = sorted(name for name in subfolders if name not in left_out and _is_source(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name not in left_out)
        yield from (Path(folder, name) for name in subfolders)


def is_workspace(folder: Path) -> bool:
    return os.access(folder / "evalkit.toml", os.F_OK)


def _is_source(folder: Path) -> bool:
    is_virtualenv = any(os.access(folder / mark, os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))
    return not (folder.name in NOT_SOURCE or is_virtualenv or is_workspace(folder))


def export(cache: Path, place: StrPath, content: str | bytes) -> Path:
    """Write a file that the user named, and remember it so that one beside the agent is not taken for a change."""
    write_file(file := Path(place).expanduser(), content)
    with suppress(OSError):  # the worst that follows is a run that is not reopened
        (cache / "exports").mkdir(parents=True, exist_ok=True)
        (cache / "exports" / digest(file.read_bytes())).touch()
    return file


def exports(cache: Path) -> set[str]:
    """The digests of the files written by `export`."""
    return {mark.name for mark in cache.glob("exports/*")}

"""Tools with which a model can read more of a project, and nothing else."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from evalkit.core.analysis.parsing import UNREADABLE, code_of, content_of
from evalkit.core.analysis.private_files import is_private
from evalkit.core.files import StrPath
from evalkit.core.project import is_workspace, project_files
from evalkit.core.secrets import Masker

MAX_REPLY = 8_000
MAX_LINE = 400
MAX_MATCHES = 40
MAX_SEARCHED = 5_000
REFUSAL = "That is not a readable text file of this project. list_files shows what there is."


def read_only_tools(folder: StrPath) -> list[Callable[..., str]]:
    """`list_files`, `read_file` and `search`, confined to `folder`. Each reply is bounded and masked."""
    root, masker = Path(folder).resolve(), Masker()

    def list_files(folder: str = "") -> str:
        """List the project's files, or only those under one of its folders."""
        prefix = Path(folder).as_posix().strip("/") + "/" if folder.strip("./") else ""
        return _bounded(name for name in _names(root) if name.startswith(prefix)) or "No files there."

    def read_file(path: str, start_line: int = 1) -> str:
        """Read a file of the project, with line numbers, from start_line on."""
        text = shareable_text(root / path, root)
        if text is None:
            return REFUSAL
        lines = enumerate(masker.text(text).split("\n"), 1)
        return _bounded(f"{number}: {line}" for number, line in lines if number >= start_line) or "No lines there."

    def search(text: str) -> str:
        """Find the lines of the project's files that contain a text, in any letter case. It is not a pattern."""
        matches = (
            f"{name}:{number}: {line.strip()}"
            for name in islice(_names(root), MAX_SEARCHED)
            # Masked first, or a key could be guessed from which searches match.
            for number, line in enumerate(masker.text(shareable_text(root / name, root) or "").split("\n"), 1)
            if text.casefold() in line.casefold()
        )
        return _bounded(matches, MAX_MATCHES) or "No matches."

    return [list_files, read_file, search]


def shareable_files(folder: Path) -> Iterator[Path]:
    """The project's files that a model may see, in a stable order."""
    root = folder.resolve()
    private_folder = cache(lambda folder: is_private(folder, root))
    return (path for path in project_files(root) if not (private_folder(path.parent) or is_private(path, root)))


def shareable_text(path: Path, root: Path) -> str | None:
    """The text of a file that a model may see, or None. A notebook gives its code, without outputs."""
    try:
        if ".." in path.parts or is_private(path, root) or _in_workspace(path.resolve(), root):
            return None
        text = code_of(path, content_of(path))
    except (*UNREADABLE, OSError, RuntimeError):
        return None
    return None if "\0" in text or "PRIVATE KEY-----" in text else text


def _in_workspace(path: Path, root: Path) -> bool:
    return any(is_workspace(folder) for folder in path.parents if root in folder.parents)


def _names(root: Path) -> Iterator[str]:
    return (path.relative_to(root).as_posix() for path in shareable_files(root))


def _bounded(lines: Iterator[str], most: int = MAX_REPLY) -> str:
    kept, size = list[str](), 0
    for line in lines:
        line = line if len(line) <= MAX_LINE else f"{line[:MAX_LINE]} [cut]"
        size += len(line) + 1
        if size > MAX_REPLY or len(kept) == most:
            return "\n".join([*kept, "[There is more. Ask for a narrower part.]"])
        kept.append(line)
    return "\n".join(kept)

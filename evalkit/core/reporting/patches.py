"""A model's edits to the agent, checked before anything runs them and kept apart from the user's files."""

import ast
import difflib
import os
import shutil
from pathlib import Path

from pydantic import BaseModel

from evalkit.core.analysis.file_tools import shareable_files
from evalkit.core.project import project_entries
from evalkit.core.workspace import Workspace

# Transcripts can carry injected instructions, and the patch is run before anyone has read it.
HARMLESS = {
    *("__future__", "bisect", "calendar", "collections", "contextlib", "copy", "dataclasses", "datetime", "decimal"),
    *("difflib", "enum", "fractions", "functools", "heapq", "itertools", "json", "logging", "math", "random", "re"),
    *("statistics", "string", "textwrap", "time", "typing", "unicodedata", "uuid", "zoneinfo"),
}
POWERFUL = {"eval", "exec", "open", "__import__", "system", "popen", "environ", "getenv", "write_text", "write_bytes"}


class Edit(BaseModel):
    file: str
    old: str
    new: str


class Patch(BaseModel):
    explanation: str
    edits: list[Edit]


def patched(patch: Patch, workspace: Workspace, root: Path) -> dict[str, str]:
    """The new text of each file that a patch changes. One that is not allowed raises ValueError, for the model."""
    editable = {path.relative_to(root).as_posix() for path in shareable_files(root) if not path.is_symlink()}
    texts: dict[str, str] = {}
    for edit in patch.edits:
        if edit.file not in editable:
            raise ValueError(f"{edit.file} is not a file of the agent that you may edit.")
        text = texts.get(edit.file) or text_of(root / edit.file)
        old, new = (part.replace("\n", "\r\n") if "\r\n" in text else part for part in (edit.old, edit.new))
        if not old or text.count(old) != 1:
            raise ValueError(f"`old` must occur exactly once in {edit.file}, without line numbers: {edit.old!r}")
        texts[edit.file] = text.replace(old, new)
    texts = {file: text for file, text in texts.items() if text != text_of(root / file)}
    if not texts:
        raise ValueError(f"The patch changes nothing. {patch.explanation}")
    own = {part.removesuffix(".py") for file in editable if file.endswith(".py") for part in file.split("/")}
    for file in (file for file in texts if file.endswith(".py")):
        _check_code(root / file, texts[file], own, workspace)
    return texts


def diff_of(texts: dict[str, str], root: Path) -> str:
    diffs = (
        difflib.unified_diff(
            text_of(root / file).splitlines(), text.splitlines(), f"a/{file}", f"b/{file}", lineterm=""
        )
        for file, text in texts.items()
    )
    return "".join(f"{line}\n" for diff in diffs for line in diff)


def copy_with(texts: dict[str, str], root: Path, copy: Path) -> None:
    """Make `copy` the project as it would be with these files changed."""
    copy.mkdir()
    for path in project_entries(root):
        target = copy / path.relative_to(root)
        if path.is_symlink():
            inside = path.resolve().is_relative_to(root)
            target.symlink_to(os.path.relpath(path.resolve(), path.parent) if inside else path.resolve())
        elif path.is_dir():
            target.mkdir()
        elif path.is_file():
            shutil.copy2(path, target)
    for file, text in texts.items():
        (copy / file).chmod((copy / file).stat().st_mode | 0o200)
        (copy / file).write_bytes(text.encode())


def text_of(path: Path) -> str:
    """With its line endings and byte-order mark, so that they survive the edit."""
    return path.read_bytes().decode()


def _check_code(path: Path, text: str, own: set[str], workspace: Workspace) -> None:
    try:
        before, after = ast.parse(path.read_bytes()), ast.parse(text.encode())
    except SyntaxError as error:
        raise ValueError(f"{path.name} would not parse: {error.msg}, line {error.lineno}.") from None
    if added := _powers(after) - _powers(before) - HARMLESS - own:
        raise ValueError(f"The patch may not start using {', '.join(sorted(added))}. Mend the logic that is there.")
    environment, agent = workspace.environment, workspace.agent
    if environment and environment.name and _is_module(environment.target, path):
        shared = agent and _is_module(agent.target, path)
        if not shared or _definition(before, environment.name) != _definition(after, environment.name):
            raise ValueError(f"{path.name} holds the evaluation's environment, which you may not edit.")


def _is_module(target: object, path: Path) -> bool:
    return target == path or (isinstance(target, str) and target.rpartition(".")[2] == path.stem)


def _powers(tree: ast.AST) -> set[str]:
    """The packages that code imports, and the ways in which it can reach beyond itself."""
    found: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                found |= {alias.name.partition(".")[0] for alias in names}
            case ast.ImportFrom(module=str(module), level=0):
                found.add(module.partition(".")[0])
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in POWERFUL:
                found.add(name)
    return found


def _definition(tree: ast.AST, name: str) -> list[str]:
    return [ast.dump(node) for node in ast.walk(tree) if getattr(node, "name", None) == name]

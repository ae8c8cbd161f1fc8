"""From a path or an agent's address to its profile."""

import gc
import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.entry_points import Starts
from evalkit.core.analysis.frameworks import framework_of
from evalkit.core.analysis.parsing import join_cells
from evalkit.core.analysis.parts import find_examples, find_models, find_prompts, find_sub_agents
from evalkit.core.analysis.private_files import is_private
from evalkit.core.analysis.sources import Module, Sources
from evalkit.core.analysis.tools import find_tools
from evalkit.core.files import StrPath
from evalkit.core.project import Address, project_files, project_folder
from evalkit.core.secrets import Masker
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Profile

NOT_THE_AGENT = re.compile(
    r"(?:^|/)(?:tests?/|node_modules/|site-packages/|\.|test_|conftest\.py|setup\.py)|_test\.py$"
)
MAX_FILES = 2_000
MAX_REMEMBERED = 8
_remembered: dict[tuple[Any, ...], tuple[Sources, Profile]] = {}


def analyze(path: StrPath) -> Profile:
    """An agent's framework, entry points, tools, prompts, models and sub-agents, each with file and line.

    `path` is a Python file or a notebook, whose imports within the project are followed, or a folder. The source
    is only read: nothing is imported, run, written or sent.

        [tool.name for tool in ek.analyze("support/agent.py").tools]
    """
    given = re.fullmatch(r"(.+\.(?:py|ipynb)):([\w.]+)", os.fspath(path))
    target = Path(given[1] if given else path).expanduser().resolve()
    if target.is_dir():
        files = _agent_files(target)
        if not 0 < len(files) <= MAX_FILES:
            raise EvalkitError(f"{target} has {len(files)} Python files, not 1 to {MAX_FILES}. Name the agent's file.")
        return _profile(Sources(target, target), files)
    if not target.is_file() or target.suffix not in (".py", ".ipynb"):
        raise EvalkitError(f"There is no Python file, notebook or folder at {target}. Check the path.")
    sources = Sources(project_folder(target), target.parent)
    profile = _profile(sources, [target], given[2] if given else None)
    if target in sources.problems:
        raise EvalkitError(
            f"{sources.problems[target]} Correct it or, if it needs a newer Python, run evalkit on that."
        )
    return profile


def profile_of(address: Address | None, source: Path | None) -> Profile:
    """The profile of a workspace's agent, with files relative to `source`. It is kept until a file changes."""
    files, name, text = _start(address, source)
    if not files:
        return Profile()
    root = (source or project_folder(files[0])).resolve()
    key = (root, *files, name, text)
    known = _remembered.get(key)
    if known is None or not known[0].unchanged():
        if len(_remembered) >= MAX_REMEMBERED:
            _remembered.clear()
        sources = Sources(root, root)
        known = _remembered[key] = sources, _profile(sources, files, name, text)
    return known[1]


def _profile(sources: Sources, files: list[Path], chosen: str | None = None, text: str | None = None) -> Profile:
    try:
        with _collector_paused():
            named = sources.load(files, text)
            # Cells that have already run in this kernel are not imported again.
            return Masker().data(_described(Code(sources), named, chosen, is_imported=text is None))
    except RecursionError:
        raise EvalkitError(f"The source of {files[0]} nests too deeply to analyse. Simplify it.") from None


def _described(code: Code, named: list[Module], chosen: str | None, is_imported: bool) -> Profile:
    modules, root = code.sources.modules.values(), code.sources.root
    libraries = sorted({library for module in modules for library in module.libraries})
    tools, starts = find_tools(code), Starts(code, named)
    entry_points = starts.entry_points(tools, chosen)
    # The profile is sent to models, so it quotes nothing from a file that they may not see.
    private = {each.file for each in modules if each.path.is_relative_to(root) and is_private(each.path, root)}
    prompts = [prompt for prompt in find_prompts(code) if prompt.file not in private]
    examples = find_examples(code, starts.model_calls, entry_points, prompts)
    warnings = list(code.sources.problems.values())
    if names := ", ".join(sorted(private)):
        warnings.append(f"Nothing is quoted from {names:.300}: git ignores it, or its name suggests keys.")
    if is_imported:
        warnings += starts.import_warnings(entry_points)
    return Profile(
        framework=framework_of(libraries),
        libraries=libraries,
        entry_points=entry_points,
        tools=[replace(tool, text="") if tool.file in private else tool for tool in tools],
        prompts=prompts,
        models=find_models(code),
        sub_agents=find_sub_agents(code),
        examples=[example for example in examples if example.file not in private],
        files=list(dict.fromkeys([*(module.file for module in modules), *(prompt.file for prompt in prompts)])),
        warnings=warnings,
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Every node is needed to the end, and the garbage collector would visit them all again and again."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _start(address: Address | None, source: Path | None) -> tuple[list[Path], str | None, str | None]:
    """The files to start from, the entry point's name and, for an agent made in a kernel, its cells."""
    if address and address.kind == "file":
        return [address.target], address.name, None
    if address and address.kind == "live":
        return _live_start(address.target, source or Path.cwd())
    if source is None:
        return [], None, None
    source = source.resolve()
    if address and address.kind == "module":
        found = Sources(source, source).find_module(address.target, [source, source / "src"])
        return [found] if found else [], address.name, None
    if address and address.kind == "command":
        scripts = [source / word for word in address.target if word.endswith(".py") and (source / word).is_file()]
        return scripts, None, None
    files = _agent_files(source)
    return files if len(files) <= MAX_FILES else [], None, None


def _live_start(agent: Any, folder: Path) -> tuple[list[Path], str | None, str | None]:
    function = inspect.unwrap(agent) if inspect.isroutine(agent) else None
    namespace = getattr(function, "__globals__", None) or vars(sys.modules["__main__"])
    name = next((name for name, value in namespace.items() if value is agent and not name.startswith("_")), None)
    if history := namespace.get("_ih"):
        return [folder.resolve() / "<notebook>"], name, join_cells(dict.fromkeys(history))
    file = namespace.get("__file__") if function or name else None
    return [Path(file).resolve()] if file else [], name, None


def _agent_files(folder: Path) -> list[Path]:
    files = (path for path in project_files(folder) if path.suffix in (".py", ".ipynb"))
    return [path for path in files if not NOT_THE_AGENT.search(path.relative_to(folder).as_posix())]

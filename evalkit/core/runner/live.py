"""Getting an agent that exists only in this process's memory into a clean one.

Forking a kernel is not a way: its clients' open connections would be shared, and trials would get each other's
answers. The agent is pickled if it can be, or else rebuilt from its cells, and failing both it runs where it is.
"""

import base64
import inspect
import io
import linecache
import marshal
import os
import re
import sys
import threading
from functools import partial
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

import cloudpickle

from evalkit.core.analysis.parsing import join_cells
from evalkit.core.files import digest, read_text
from evalkit.core.runner.replay import needed_code

if TYPE_CHECKING:
    from evalkit.core.runner.job import Entry, Job

CLIENTS = ("Anthropic", "AsyncAnthropic", "OpenAI", "AsyncOpenAI")
CLIENT_OPTIONS = ("api_key", "auth_token", "organization", "project", "base_url", "timeout", "max_retries")
IN_KERNEL = (
    "Trials were not isolated: the agent could not be moved out of this process ({}), so they share its memory and "
    "its folder, and a time-out cannot kill one. Put the agent in a file to isolate it."
)
NOT_REPEATABLE = re.compile(
    r"(?m)get_ipython|getpass|\b(?:input|Workspace|run_trials|evaluate)\(|^\S.*\bawait |__main__"
)
CELL = re.compile(r"notebook cell \w+|.*/ipykernel_\d+/\d+\.py")
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}


def pack(job: "Job") -> None:
    """Turn the job's live entries into ones that another process can load, if there is a way."""
    entries = [entry for entry in job.entries if entry.kind == "live"]
    objects = [entry.target for entry in entries]
    try:
        pickled, identity = _pickle(objects), digest(_dumps(_Describer, objects))
    except Exception as error:  # whatever an object's own __reduce__ may raise
        if not (job.isolate and _replay(job, entries)):
            job.notes.append(IN_KERNEL.format(error))
            entries[0].code = os.urandom(8).hex()  # nothing shows whether it has changed, so it always has
        return
    job.pickled = base64.b64encode(pickled).decode()
    for place, entry in enumerate(entries):
        entry.kind, entry.target, entry.code = "pickle", place, identity


def cell_lines(file: str) -> list[str]:
    """The text of the cell that a trial's traceback calls `file`, if this kernel has run it."""
    return linecache.getlines(file) if CELL.fullmatch(file) else []


def _name_cell(lines: list[str]) -> str:
    """A cell's own file name is temporary and differs in each kernel, so it is named by its text."""
    name = f"notebook cell {digest(lines)[:6]}"
    linecache.cache[name] = (0, None, lines, name)
    return name


def _pickle(objects: list[Any]) -> bytes:
    """Two pickles in a row: the objects, and the text of the cells that define them, for tracebacks."""
    pickler = _Pickler(buffer := io.BytesIO())
    pickler.dump(objects)
    return buffer.getvalue() + cloudpickle.dumps(pickler.cells)  # type: ignore[no-any-return]


def _dumps(pickler: Any, value: Any) -> bytes:
    pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Gives each trial new locks, and a new model client made with the live one's settings."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.cells: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would forget which file it is from
            return marshal.loads, (marshal.dumps(self._placed(value)),)
        if type(value) in _LOCKS:
            return _LOCKS[type(value)], ()
        if type(value).__name__ in CLIENTS and type(value).__module__.startswith(("anthropic", "openai")):
            return self._client(value)
        if type(value) is object:  # a library's marker is known by its identity, which a copy would not have
            for module in [module for name, module in list(sys.modules.items()) if name != "__main__"]:
                for name, held in list(getattr(module, "__dict__", {}).items()):
                    if held is value:
                        return getattr, (module, name)
        return super().reducer_override(value)

    def _placed(self, code: CodeType) -> CodeType:
        if Path(code.co_filename).is_file():
            return code
        lines = linecache.getlines(code.co_filename)
        name = _name_cell(lines)
        self.cells[name] = lines
        constants = tuple(self._placed(held) if isinstance(held, CodeType) else held for held in code.co_consts)
        return code.replace(co_filename=name, co_consts=constants)

    def _client(self, client: Any) -> Any:
        if not type(client._client).__name__.endswith("HttpxClientWrapper"):
            raise TypeError("its model client has an HTTP client of its own")
        names = [name for name in CLIENT_OPTIONS if name in inspect.signature(type(client)).parameters]
        options = {name: value for name in names if (value := getattr(client, name, None)) is not None}
        options |= {"base_url": str(client.base_url), "default_headers": client._custom_headers}
        # A key that came from the environment is found there again, which is how a cluster's workers use their own.
        usual = f"{type(client).__module__.partition('.')[0]}_api_key".upper()
        if options.get("api_key") == os.environ.get(usual):
            options.pop("api_key", None)
        kind: Any = type(client)
        return partial(kind, **options), ()


class _Describer(_Pickler):
    """A pickle for comparing and never for loading. It leaves out what differs from one kernel to the next."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return [value.co_code, list(value.co_consts), list(value.co_names), list(value.co_varnames)]
        if isinstance(value, set | frozenset):
            return sorted(digest(_dumps(_Describer, item)) for item in value)
        if isinstance(value, str) and value in cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID:
            return 0
        return None


def _replay(job: "Job", entries: "list[Entry]") -> bool:
    namespace = vars(sys.modules["__main__"])
    names = [next((n for n, v in namespace.items() if v is e.target and n[0] != "_"), "") for e in entries]
    script = Path(namespace.get("__file__") or "")
    history = namespace.get("_ih") or ([read_text(script)] if script.suffix == ".py" else [])
    cells = reversed(dict.fromkeys(reversed(history)))  # a cell that was run again counts where it last was
    code = needed_code(join_cells(cells), set(names)) if all(names) else ""
    if not code or NOT_REPEATABLE.search(code):
        return False
    file = str(script.absolute()) if script.suffix == ".py" else _name_cell(code.splitlines(keepends=True))
    for entry, name in zip(entries, names, strict=True):
        entry.kind, entry.target = "code", file
        entry.module, entry.name, entry.code = "__notebook__", name, code
    shown = re.sub(r"\n\s*\n", "\n", code).strip()
    job.notes.append(f"The agent cannot be copied, so each trial rebuilt it by running these statements:\n{shown}")
    return True

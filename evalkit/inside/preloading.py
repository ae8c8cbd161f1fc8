"""Letting later trials start with the libraries that earlier ones had to import.

A trial adds a line to a file. A process that is about to fork reads on in that file, and imports what it names.
"""

import atexit
import gc
import importlib
import json
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from evalkit.inside.variables import with_variables

# Paths here are plain strings, because pathlib would add to the cost of every trial.
# ruff: noqa: PTH123, PTH202
_inherited = dict(os.environ)
_known: set[str] = set()
_bytes_read = 0


def note_libraries(job: dict[str, Any], modules: list[str]) -> None:
    """Pass on what this trial imported, and the variables it set, since libraries read those as they are imported."""
    new = [name for name in modules if name not in _known]
    if new and job["fork"] and not _Watched.read_by_a_library:
        _known.update(new)
        line = json.dumps([new, dict(os.environ.items() - _inherited.items())])
        with suppress(OSError), open(job["libraries"], "ab", buffering=0) as file:
            file.write(f"{line}\n".encode())


@contextmanager
def setting_up(job: dict[str, Any]) -> Iterator[None]:
    """What an environment sets may differ from trial to trial, so a library that reads it on import is not shared."""
    if job["fork"]:
        os.environ.__class__ = _Watched
    _Watched.setting_up = True
    try:
        yield
    finally:
        _Watched.setting_up = False


class _Watched(os._Environ):  # type: ignore[type-arg]
    setting_up = read_by_a_library = False
    per_trial: ClassVar[set[str]] = set()

    def __setitem__(self, name: str, value: str) -> None:
        super().__setitem__(name, value)
        if self.setting_up:
            self.per_trial.add(name)

    def __getitem__(self, name: str) -> Any:
        if name in self.per_trial:
            *callers, _supervisor = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
            if any(code.co_name == "<module>" and "-packages" in code.co_filename for code in callers):
                _Watched.read_by_a_library = True
        return super().__getitem__(name)


def preload(job: dict[str, Any]) -> None:
    """Import what has been noted since the last call. If that makes forking unsafe, the job then says so."""
    global _bytes_read
    if not job["fork"] or os.path.getsize(job["libraries"]) == _bytes_read:
        return
    with open(job["libraries"], "rb") as file:
        file.seek(_bytes_read)
        lines = [line for line in file if line.endswith(b"\n")]  # the last may be half written
    _bytes_read += sum(map(len, lines))
    for line in lines:
        with suppress(ValueError):  # cut short by a kill or a full disk
            _import(*json.loads(line))
    job["fork"] = threading.active_count() == 1  # a library that started a thread would find it dead after a fork
    atexit._clear()  # a trial runs its own exit handlers, and not those of what it shares
    gc.freeze()


def _import(modules: list[str], variables: dict[str, str]) -> None:
    with with_variables(variables), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in modules:
            if name not in _known:
                _known.add(name)
                with suppress(Exception, SystemExit):
                    importlib.import_module(name)

"""Choosing the run that a call continues or starts, and holding it against other kernels."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from filelock import FileLock, Timeout

from evalkit.core.files import locked, write_file
from evalkit.core.progress import Progress, say
from evalkit.core.store.runs import Run, RunInfo
from evalkit.core.workspace import Workspace


@contextmanager
def claim(ws: Workspace, info: RunInfo, shell: dict[str, str], *, retry_errors: bool) -> Iterator[Run]:
    """The earlier run with the same inputs, if it may be reused, or else a new one. It goes if it is left empty.

    `shell` holds a digest of each shell variable that the agent may read.
    """
    with Progress(f"Waiting for another kernel to finish run {info.name}", 1) as waiting:
        while not (held := _take(ws, info, shell, retry_errors)):
            waiting.advance(0)
            time.sleep(0.2)
    run, lock = held
    try:
        # A variable is often what mends an unfinished run, so a change does not cost the trials that it has.
        if run.rows and (changed := _changed(run, shell)):
            run.describe(notes=[*run.info.notes, f"The shell's {changed} changed between this run's trials."])
        write_file(run.path / "shell.json", msgspec.json.encode(shell))
        if info.name and any(row.ended_by == "crash" for row in run.rows.values()):
            say(f"Run {info.name} has crashes. If a package or a server has mended them since, use a new name.")
        yield run
    except BaseException:
        if not Run(ws, run.path).rows:
            shutil.rmtree(run.path, ignore_errors=True)
        raise
    finally:
        lock.release()


def _take(ws: Workspace, info: RunInfo, shell: dict[str, str], retry_errors: bool) -> tuple[Run, FileLock] | None:
    """None while another kernel is at work on the run of this name."""
    with locked(ws.cache / "runs.lock"):
        earlier = [run for run in ws.runs if (run.name == info.name if info.name else run.info.inputs == info.inputs)]
        if earlier and earlier[-1].info.inputs != info.inputs:
            say(f"The source, settings or cases have changed since run {info.name}, so it is made afresh.")
        elif earlier and (lock := _lock(earlier[-1])):
            if _reusable(earlier[-1], bool(info.name), shell, retry_errors):
                return earlier[-1], lock
            lock.release()
        elif earlier and info.name:
            return None
        if retry_errors:
            say("No earlier run has this source, these settings and these cases, so every trial is run.")
        run = ws.runs.create(info)
        return (run, lock) if (lock := _lock(run)) else None


def _reusable(run: Run, named: bool, shell: dict[str, str], retry_errors: bool) -> bool:
    if len(run) < run.info.planned or (retry_errors and any(row.ended_by == "error" for row in run.rows.values())):
        return True
    if not (named or retry_errors):
        return False
    if changed := _changed(run, shell):
        say(f"The shell's {changed} changed since run {run.name}, so it is made afresh.")
    return not changed


def _changed(run: Run, shell: dict[str, str]) -> str:
    """The names of the variables that differ from the run's, if any do."""
    with suppress(OSError, msgspec.DecodeError):
        before = msgspec.json.decode((run.path / "shell.json").read_bytes(), type=dict[str, str])
        return ", ".join(sorted({name for name, _ in before.items() ^ shell.items()}))
    return ""


def _lock(run: Run) -> FileLock | None:
    lock = FileLock(run.path / ".running")
    with suppress(Timeout):
        lock.acquire(blocking=False)
        return lock
    return None

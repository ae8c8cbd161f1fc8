"""Choosing the run that a call continues or starts, and holding it against other kernels."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from evalkit.core.files import locked
from evalkit.core.progress import Progress, say
from evalkit.core.store.runs import Run, RunInfo
from evalkit.core.workspace import Workspace


@contextmanager
def claim(ws: Workspace, info: RunInfo, *, even_finished: bool) -> Iterator[Run]:
    """The earlier run with the same inputs, if it may be reused, or else a new one. It goes if it is left empty."""
    with Progress(f"Waiting for another kernel to finish run {info.name}", 1) as waiting:
        while not (held := _take(ws, info, even_finished)):
            waiting.advance(0)
            time.sleep(0.2)
    run, lock = held
    if info.name and any(row.ended_by == "crash" for row in run.rows.values()):
        say(f"Run {info.name} has crashes. If a package or a shell variable has mended them since, use a new name.")
    try:
        yield run
    except BaseException:
        if not Run(ws, run.path).rows:
            shutil.rmtree(run.path, ignore_errors=True)
        raise
    finally:
        lock.release()


def _take(ws: Workspace, info: RunInfo, even_finished: bool) -> tuple[Run, FileLock] | None:
    with locked(ws.cache / "runs.lock"):
        if info.name:
            earlier = [run for run in ws.runs if run.name == info.name][-1:]
        else:
            earlier = [run for run in ws.runs if run.info.inputs == info.inputs][-1:]
        for run in earlier:
            if run.info.inputs != info.inputs:
                say(f"The source, settings or cases have changed since run {info.name}, so it is made afresh.")
            elif info.name:
                return _hold(run)
            elif held := _hold(run):  # one that another kernel holds is under way, not interrupted
                if even_finished or len(run) < info.planned:
                    return held
                held[1].release()
        if even_finished:
            say("No earlier run has this source, these settings and these cases, so every trial is run.")
        return _hold(ws.runs.create(info))


def _hold(run: Run) -> tuple[Run, FileLock] | None:
    lock = FileLock(run.path / ".running")
    with suppress(Timeout):
        lock.acquire(blocking=False)
        return run, lock
    return None

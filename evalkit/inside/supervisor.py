"""The processes that start trials and clear up after them. The agent's interpreter runs this file as a script.

    supervisor   one for a run; kills everything below it when evalkit goes away, even by kill -9
      keeper     one for each trial at a time; adopts whatever that trial starts, and kills it afterwards
        trial    the only one that ever runs the agent's code

Each keeper has a socket to evalkit, which its trials inherit. evalkit sends a start byte, then lines of JSON.
Each compiled module that is loaded here makes every fork dearer, so this package imports those only where it uses them.
"""

import importlib.util
import json
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    # This interpreter may lack evalkit, and must not see the packages that are installed beside it.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    _spec: Any = importlib.util.spec_from_file_location("evalkit", Path(__file__).parent.parent / "__init__.py")
    sys.modules["evalkit"] = importlib.util.module_from_spec(_spec)
    with suppress(ImportError):  # only the public names are then missing
        _spec.loader.exec_module(sys.modules["evalkit"])

from evalkit.inside import capture
from evalkit.inside.channel import GRACE, Channel
from evalkit.inside.preloading import preload
from evalkit.inside.trial import prepare, rehearse, serve

PR_SET_CHILD_SUBREAPER = 36


def _main(role: str, descriptor: int) -> None:
    # One line, and not all of the input: a fork of evalkit's process would hold the pipe open.
    job = json.loads(sys.stdin.buffer.readline())
    connection = socket.socket(fileno=descriptor)
    connection.set_inheritable(False)
    if role == "supervisor":
        _supervise(connection, job)
    else:
        capture.install(job["capture"])
        prepare()
        serve(job, Channel(connection))
    os._exit(0)


def _supervise(control: socket.socket, job: dict[str, Any]) -> None:
    """Start a keeper for each socket and log file that arrives, until evalkit closes `control` or dies."""
    parent = os.getppid()
    _adopt_orphans()
    try:
        if job["fork"]:
            rehearse(job)
            capture.install(job["capture"])
        control.settimeout(1)
        while os.getppid() == parent:
            with suppress(TimeoutError):
                message, descriptors, _, _ = socket.recv_fds(control, 1, 2)
                if not message:
                    break
                preload(job)
                _fork(_keep, job, control, *descriptors)
                for descriptor in descriptors:
                    os.close(descriptor)
    finally:
        _end_descendants()
        import shutil

        shutil.rmtree(job["scratch"], ignore_errors=True)


def _keep(job: dict[str, Any], control: socket.socket, connection: int, log: int) -> None:
    """Run one trial at a time, each in a new process, and report how that process ended."""
    control.close()
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.set_inheritable(connection, False)
    _adopt_orphans()
    prepare()
    channel = Channel(socket.socket(fileno=connection))
    while channel.await_start():
        preload(job)
        if job["fork"]:
            pid = _fork(serve, job, channel)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        else:
            pid, status = _spawn(job, connection)
        _end_descendants()
        if sys.platform != "linux":  # where orphans cannot be adopted, most are still in the trial's group
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        channel.ended(status)


def _fork(work: Callable[..., None], *arguments: Any) -> int:
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _spawn(job: dict[str, Any], connection: int) -> tuple[int, int]:
    import subprocess

    command = [sys.executable, "-u", __file__, "trial", str(connection)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[connection]) as process:
        process.communicate(json.dumps(job).encode())
    return process.pid, process.returncode


def _adopt_orphans() -> None:
    """Make this process the parent of any descendant whose own parent dies, so that none can slip away."""
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_descendants() -> None:
    """Ask all processes below this one to end, and kill those that have not within the grace period."""
    deadline = time.monotonic() + GRACE
    asked: set[int] = set()
    while _has_children():
        late = time.monotonic() > deadline
        for pid in _descendants():
            if late or pid not in asked:
                asked.add(pid)
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL if late else signal.SIGTERM)
        if time.monotonic() > deadline + GRACE:  # one that cannot be killed must not hold up the run
            return
        time.sleep(0.02)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _parents():
        children.setdefault(parent, []).append(pid)
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return found[1:]


def _parents() -> list[tuple[int, int]]:
    if sys.platform != "linux":
        import subprocess

        rows = subprocess.run(["ps", "-Ao", "pid=,ppid="], capture_output=True, check=False).stdout.splitlines()
        return [(int(pid), int(parent)) for pid, parent in map(bytes.split, rows)]
    pairs = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            pairs.append((int(process.name), int((process / "stat").read_bytes().rpartition(b")")[2].split()[1])))
    return pairs


if __name__ == "__main__":
    _main(sys.argv.pop(1), int(sys.argv.pop(1)))

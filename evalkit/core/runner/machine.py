"""Running attempts on this machine, each in a process and a folder of its own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec

from evalkit import inside
from evalkit.core.capture.receiver import ENDPOINT, Receiver
from evalkit.core.files import as_json
from evalkit.core.runner.attempt import Attempt, Follower, Task, User
from evalkit.core.runner.copies import Copy, Files, Snapshot
from evalkit.core.runner.job import Job
from evalkit.inside.channel import GRACE, START
from evalkit.records.errors import EvalkitError

SUPERVISOR = Path(inside.__file__).with_name("supervisor.py")
CONCURRENCY = 8
MAX_LOG = 100_000


class Slot:
    """A keeper process, the file that its trials print to, and their copy of the project."""

    def __init__(self, folder: Path, snapshot: Snapshot | None) -> None:
        self.folder = folder
        self.copy = Copy(snapshot, folder / "work" / snapshot.path.name) if snapshot else None
        self.root = str(self.copy.root) if self.copy else None
        self.log = (folder / "log").open("a+b", buffering=0)
        self.connection, self.far_end = socket.socketpair()

    def changes(self) -> Files:
        return self.copy.changes() if self.copy else {}

    def spoilt(self) -> bool:
        return self.copy is not None and self.copy.spoilt()

    def take_log(self) -> str:
        """What was printed since the last call; of a long text, its start and its end."""
        file = self.log.fileno()
        if not (size := os.fstat(file).st_size):
            return ""
        printed = os.pread(file, MAX_LOG, 0)
        if size > MAX_LOG:
            half = MAX_LOG // 2
            gap = f"\n[{size - MAX_LOG:,} bytes left out]\n".encode()
            printed = printed[:half] + gap + os.pread(file, half, size - half)
        os.ftruncate(file, 0)
        return printed.decode(errors="replace")

    def close(self) -> None:
        self.connection.close()
        self.log.close()
        shutil.rmtree(self.folder, ignore_errors=True)


class Machine:
    """Starts the supervisor, and gives each attempt an idle slot or a new one. See `inside.supervisor`."""

    def __init__(self, job: Job) -> None:
        if os.name != "posix":
            raise EvalkitError("Trials need Linux or macOS. On Windows, run evalkit in WSL.")
        self.concurrency = CONCURRENCY if job.isolate else 1
        self.notes: list[str] = []
        self._job, self._python = job, job.python or sys.executable
        self._scratch = Path(tempfile.mkdtemp(prefix="evalkit-")).resolve()
        self._idle: list[Slot] = []
        self._lock, self._first, self._warm = threading.Lock(), threading.Lock(), threading.Event()
        self._closed = False
        with ExitStack() as clean_up:
            clean_up.callback(shutil.rmtree, self._scratch, ignore_errors=True)
            (self._scratch / "evalkit.toml").touch()  # so that a project which holds this folder leaves it out
            self._log = clean_up.enter_context((self._scratch / "log").open("a+b"))
            self._receiver = None
            if job.agent.kind in ("command", "http"):
                address = self._environment().get(ENDPOINT, "") if job.agent.kind == "http" else ""
                self._receiver = clean_up.enter_context(closing(Receiver(address)))
            clean_up.callback(self._stop_supervisor, self._start_supervisor())
            with _copying():
                place = self._scratch / "snapshot" / Path(job.source or "").name
                self._snapshot = Snapshot(Path(job.folder), place) if job.folder else None
            self._clean_up = clean_up.pop_all()

    def _start_supervisor(self) -> "subprocess.Popen[bytes]":
        (libraries := self._scratch / "libraries.jsonl").touch()
        # Forking a process that has imported libraries is safe only on Linux.
        extras = {"scratch": str(self._scratch), "libraries": str(libraries), "fork": sys.platform == "linux"}
        job = as_json(msgspec.structs.asdict(self._job) | extras)
        self._control, far_end = socket.socketpair()
        with far_end:
            try:
                supervisor = subprocess.Popen(
                    [self._python, "-u", SUPERVISOR, "supervisor", str(far_end.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=self._log,
                    stderr=self._log,
                    cwd=self._scratch,
                    env=self._environment(),
                    pass_fds=[far_end.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                self._control.close()
                advice = "Create that virtualenv, or correct the workspace's python= in evalkit.toml."
                raise EvalkitError(f"Cannot start {self._python}: {error.strerror}. {advice}") from None
        assert supervisor.stdin
        with suppress(BrokenPipeError), supervisor.stdin:
            supervisor.stdin.write(job + b"\n")
        return supervisor

    def _environment(self) -> dict[str, str]:
        variables = {**os.environ, **self._job.variables, "PYTHONUTF8": "1"}
        if paths := variables.get("PYTHONPATH"):  # trials have another working folder
            variables["PYTHONPATH"] = os.pathsep.join(str(Path(path).absolute()) for path in paths.split(os.pathsep))
        # Set by a kernel, for a backend that the agent's interpreter may not have.
        if "matplotlib_inline" in variables.get("MPLBACKEND", ""):
            variables["MPLBACKEND"] = "agg"
        variables["PATH"] = os.pathsep.join([str(Path(self._python).parent), variables.get("PATH", os.defpath)])
        return variables

    def _stop_supervisor(self, supervisor: "subprocess.Popen[bytes]") -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        try:
            supervisor.wait(3 * GRACE)
        except subprocess.TimeoutExpired:
            supervisor.kill()
            supervisor.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._clean_up.close()
        self.notes = self._receiver.notes if self._receiver else []
        while self._idle:
            self._idle.pop().close()

    def run(self, task: Task, user: User) -> Attempt:
        # The others wait until the first trial has loaded the agent, and then start with its libraries imported.
        if not self._first.acquire(blocking=False):
            self._warm.wait()
        try:
            while (attempt := self._try(task, user)) is None:
                pass
        finally:
            self._warm.set()
        return attempt

    def _try(self, task: Task, user: User) -> Attempt | None:
        """One attempt, or None if a shared file changed under it and it must be made again."""
        slot, reusable = self._slot(), False
        try:
            if slot.spoilt():
                return None
            attempt, connected = self._attempt(slot, task, user)
            if slot.spoilt() and self._job.isolate:
                return None
            if slot.copy and self._job.isolate:
                with _copying():
                    slot.copy.restore()
            reusable = connected and not slot.spoilt()
            return attempt
        finally:
            with self._lock:
                if reusable and not self._closed:
                    self._idle.append(slot)
                else:
                    slot.close()

    def _attempt(self, slot: Slot, task: Task, user: User) -> tuple[Attempt, bool]:
        looks: list[Files] = []

        def on_stage(stage: str) -> None:
            if stage in ("turn", "user"):
                self._warm.set()
            elif stage == "files":
                looks.append(slot.changes())

        task = msgspec.structs.replace(task, root=slot.root)
        if self._receiver:
            task.trace_id, task.variables = self._receiver.expect()
        follower = Follower(slot.connection, self._job.timeout, user, on_stage)
        follower.send(START + msgspec.json.encode(task))
        attempt = follower.follow()
        if self._closed:
            raise EvalkitError("The run was stopped.")
        looks.append(slot.changes())
        if len(looks) == 1:
            attempt.files = looks[0]
        else:  # an environment's trial also stops for a look after its set-up, and before its tear-down
            attempt.set_up_files, attempt.files = looks[:2]
        attempt.log = slot.take_log()
        if slot.root and self._job.source:
            attempt.log = attempt.log.replace(slot.root, self._job.source)
        if attempt.faults and not attempt.faults[0].stage:
            raise EvalkitError(self._cannot_start(attempt.log + attempt.faults[0].text))
        if self._receiver and task.trace_id:
            attempt.spans += self._receiver.collect(task.trace_id, attempt.spans)
        return attempt, follower.connected

    def _slot(self) -> Slot:
        with self._lock:
            if self._closed:
                raise EvalkitError("The run was stopped.")
            if self._idle:
                return self._idle.pop()
        with _copying():
            slot = Slot(Path(tempfile.mkdtemp(dir=self._scratch)), self._snapshot)
        with slot.far_end, suppress(OSError):
            socket.send_fds(self._control, [START], [slot.far_end.fileno(), slot.log.fileno()])
        return slot

    def _cannot_start(self, printed: str) -> str:
        said = (os.pread(self._log.fileno(), MAX_LOG, 0).decode(errors="replace") + printed).strip()[-2000:]
        return f"Cannot start a trial with {self._python}. It must be Python 3.10 or later; see python=.\n{said}"


@contextmanager
def _copying() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Check the free space and the limit on open files, or set TMPDIR."
        raise EvalkitError(f"Cannot copy the agent's project for a trial: {error}. {advice}") from None

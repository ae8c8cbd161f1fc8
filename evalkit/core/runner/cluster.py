"""Running attempts on Dask workers. Each worker is sent the project once, and runs trials as this machine would."""

import io
import tempfile
import threading
import time
import uuid
import zipfile
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import msgspec
from distributed import Client, KilledWorker, Queue, WorkerPlugin, get_worker

from evalkit.core.analysis.private_files import KEY_FILE
from evalkit.core.capture.receiver import ENDPOINT
from evalkit.core.progress import say
from evalkit.core.runner.attempt import Attempt, Fault, Task, User
from evalkit.core.runner.copies import contents
from evalkit.core.runner.job import Job
from evalkit.core.runner.machine import Machine
from evalkit.core.secrets import Masker
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Message

MAX_BYTES = 2**30
POLL = 0.1


class Cluster:
    def __init__(self, job: Job, client: Any, workspace: Workspace) -> None:
        self._client: Any = client
        self.notes: list[str] = []
        if not isinstance(client, Client):
            raise EvalkitError(f"executor= takes a dask.distributed.Client, not a {type(client).__name__}.")
        self._name, self._closed = f"evalkit-{uuid.uuid4().hex}", threading.Event()
        self.concurrency = max(1, sum(self._client.nthreads().values()))
        masker = workspace.masker
        sent = _without_secrets(job, masker)
        # A plugin also reaches the workers that join later, such as one that replaces a dead one.
        self._client.register_plugin(_Station(sent, _archive(job, masker, workspace.env_file)), name=self._name)

    def run(self, task: Task, user: User) -> Attempt:
        # The simulated user stays here, with the model's key, and is reached through a pair of queues.
        talk, done = f"{self._name}-{uuid.uuid4().hex}", threading.Event()
        try:
            with _queues(talk, self._client) if task.simulated else nullcontext((None, None)) as (asked, said):
                future = self._client.submit(_run_on_worker, self._name, task, talk, pure=False)
                future.add_done_callback(lambda _: done.set())
                try:
                    while not done.wait(POLL):
                        if self._closed.is_set():
                            raise CancelledError
                        if asked and said and asked.qsize():
                            number, conversation = asked.get()
                            said.put([number, user(msgspec.json.decode(conversation, type=list[Message]))])
                    return future.result()  # type: ignore[no-any-return]
                finally:
                    future.release()  # or the loss of its worker would make Dask run it again
        except KilledWorker:
            return Attempt(faults=[Fault(kind="cluster", text="Every worker that took this trial died.", stage="turn")])
        except CancelledError:
            raise EvalkitError("The Dask cluster has gone. Call run_trials again to finish the run.") from None

    def close(self) -> None:
        self._closed.set()
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)


def _without_secrets(job: Job, masker: Masker) -> Job:
    if job.in_memory:
        raise EvalkitError("This agent cannot leave this process, so it cannot run on a cluster. Put it in a file.")
    texts = [b64decode(job.pickled).decode("latin-1"), msgspec.json.encode([job.entries, job.params]).decode()]
    if any(masker.text(text) != text for text in texts):
        advice = "Have the agent read it from the environment, and set it on the workers."
        raise EvalkitError(f"The agent or its params hold a key, and keys are never sent to a cluster. {advice}")
    variables = {name: value for name, value in job.variables.items() if masker.text(value) == value}
    return msgspec.structs.replace(job, variables=variables, also_import_from=[], notes=[])


def _archive(job: Job, masker: Masker, env_file: Path | None) -> bytes:
    """The project, the files beside it and any lent tracing packages, without key files, and with keys masked."""
    files = {f"beside/{Path(file).parent.name}/{Path(file).name}": Path(file) for file in job.beside}
    for part, folder in {"project": job.folder, **(job.capture["lent"] or {})}.items():
        files |= {f"{part}/{name}": path for name, path in (contents(Path(folder)) if folder else [])}
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise EvalkitError(f"{job.source} is over 1 GB, too much to send to each worker. Name less with source=.")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", strict_timestamps=False) as archive:
        for name, path in files.items():
            # A module called credentials.py is code that the agent needs. Any key in it is masked like the rest.
            if path == env_file or (path.suffix != ".py" and any(map(KEY_FILE.fullmatch, name.split("/")))):
                say(f"{path} may hold a key, so it is not sent to the cluster.")
                continue
            content = b"" if path.is_dir() else path.read_bytes()
            with suppress(UnicodeDecodeError):
                content = masker.text(content.decode()).encode() if name.startswith(("project", "beside")) else content
            archive.writestr(zipfile.ZipInfo.from_file(path, name, strict_timestamps=False), content)
    return buffer.getvalue()


class _Station(WorkerPlugin):
    """A run's presence on one worker. It starts nothing until a trial arrives."""

    def __init__(self, job: Job, archive: bytes) -> None:
        self._job, self._archive = job, archive

    def setup(self, worker: Any) -> None:
        self._lock, self._stack = threading.Lock(), ExitStack()
        self._machine: Machine | None = None

    def teardown(self, worker: Any) -> None:
        threading.Thread(target=self._stack.close).start()  # not on the worker's event loop

    def machine(self) -> Machine:
        with self._lock:
            self._machine = self._machine or self._stack.enter_context(closing(self._start()))
            return self._machine

    def _start(self) -> Machine:
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(dir=get_worker().local_directory)))
        with zipfile.ZipFile(io.BytesIO(self._archive)) as archive:
            for item in archive.infolist():
                Path(archive.extract(item, folder)).chmod(item.external_attr >> 16 & 0o777 | 0o600)
        job = msgspec.structs.replace(self._job, folder=self._job.folder and str(folder / "project"))
        job.moved = {file: str(folder / "beside" / Path(file).parent.name / Path(file).name) for file in job.beside}
        job.variables = job.variables | {"PYTHONHASHSEED": "random"}  # Dask fixes it for its workers
        if job.agent.kind == "http":  # its server does not send spans to this machine, so none is awaited
            job.variables[ENDPOINT] = ""
        if lent := job.capture["lent"]:
            job.capture = job.capture | {"lent": {part: str(folder / part) for part in lent}}
        return Machine(job)


@contextmanager
def _queues(talk: str, client: Any = None) -> Iterator[tuple[Any, Any]]:
    queue: Any = Queue
    with closing(queue(f"{talk}-asked", client)) as asked, closing(queue(f"{talk}-said", client)) as said:
        yield asked, said


def _run_on_worker(name: str, task: Task, talk: str) -> Attempt:
    plugins: dict[str, Any] = get_worker().plugins

    def user(conversation: list[Message]) -> str | None:
        with _queues(talk) as (asked, said):
            asked.put([number := uuid.uuid4().hex, msgspec.json.encode(conversation).decode()])
            while name in plugins:
                # Any other number marks an answer to a worker that has since died.
                if said.qsize() and (reply := said.get())[0] == number:
                    return reply[1]  # type: ignore[no-any-return]
                time.sleep(POLL)
        return None

    attempt: Attempt = plugins[name].machine().run(task, user)
    # The worker's own keys are unknown where the trial is saved, so they are masked here.
    masker = Masker()
    spans = [masker.json(span) for span in attempt.spans]
    return msgspec.structs.replace(masker.data(msgspec.structs.replace(attempt, spans=[])), spans=spans)

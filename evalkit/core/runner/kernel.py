"""Running attempts on a thread of this very process: the last resort, for an agent that cannot leave it."""

import socket
import threading
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict

from evalkit.core.runner.attempt import Attempt, Follower, Task, User
from evalkit.core.runner.job import Job
from evalkit.inside import capture
from evalkit.inside.channel import Channel
from evalkit.inside.loading import Project
from evalkit.inside.trial import Play
from evalkit.records.errors import EvalkitError


class Kernel:
    def __init__(self, job: Job) -> None:
        self.concurrency, self.notes = 1, list[str]()
        self._job: dict[str, Any] = asdict(job) | {"fork": False}
        self._job |= {"agent": asdict(job.agent), "environment": job.environment and asdict(job.environment)}
        self._project = Project(self._job, None)
        self._one_at_a_time = threading.Lock()  # a process records one trial's spans at a time
        capture.install(job.capture)

    def run(self, task: Task, user: User) -> Attempt:
        near, far = socket.socketpair()
        with self._one_at_a_time, near:
            threading.Thread(target=self._play, args=(task, far), daemon=True).start()
            attempt = Follower(near, self._job["timeout"], user).follow()
        if any("can only be used in that same thread" in fault.text for fault in attempt.faults):
            raise EvalkitError("The agent holds a connection that only your own thread may use. Put it in a file.")
        return attempt

    def _play(self, task: Task, connection: socket.socket) -> None:
        channel = Channel(connection)
        with connection, suppress(OSError):  # it timed out, and nobody is listening any more
            Play(self._job, asdict(task), self._project, channel).run(own_process=False)
            channel.ended(0)

    def close(self) -> None:
        capture.uninstall()

"""Following one attempt at a trial through the events that its process sends, and keeping its time."""

import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from evalkit.core.runner.copies import Copy, Files
from evalkit.inside.channel import GRACE, SPAN
from evalkit.records.trace import Message

LOAD_TIMEOUT = 300.0  # importing is not the agent's work, and a framework can take long over it
MAX_BYTES = 256 * 2**20

User = Callable[[list[Message]], str | None]


class Task(Struct, kw_only=True):
    """What a trial's process is told of its case. `case` is whole, and is there only for an environment.

    The `first` trial reports what loading the agent brought in, for the others to start with.
    """

    queries: list[str | None]
    inputs: dict[str, Any]
    simulated: bool = False
    case: dict[str, Any] | None = None
    root: str | None = None
    first: bool = False
    trace_id: str | None = None
    variables: dict[str, str] = {}


class Fault(Struct, kw_only=True):
    """What went wrong, and in which stage."""

    kind: Literal["crash", "timeout", "provider", "rejected", "no_model", "unusable", "mismatch", "user", "cluster"]
    text: str
    stage: str = ""
    retry_after: float | None = None


class Attempt(Struct, kw_only=True):
    """All that was seen of one attempt. `spans` are OTLP export requests."""

    output: Any = None
    text: str = ""
    outcome: Any = None
    conversation: list[Message] = []
    spans: list[bytes] = []
    faults: list[Fault] = []
    files: Files = {}
    set_up_files: Files = {}
    log: str = ""
    seconds: float = 0.0
    notes: list[str] = []


class Host(Protocol):
    """Somewhere to run attempts, from many threads at once. `close` ends those that are running."""

    def run(self, task: Task, user: User) -> Attempt: ...
    def close(self) -> None: ...


class Follower:
    """Reads events until the process has ended, and ends it when a stage takes too long.

    The agent has `timeout` seconds for all its turns together, and the environment as long again at either end.
    `learn` hears of the libraries that it imported. The path of its `copy` is replaced by `source` throughout.
    """

    def __init__(
        self,
        connection: socket.socket,
        timeout: float,
        user: User,
        learn: Callable[[list[str], dict[str, str]], None] = lambda modules, variables: None,
        copy: Copy | None = None,
        source: str = "",
    ) -> None:
        self._connection, self._timeout, self._copy = connection, timeout, copy
        self._root, self._source = (msgspec.json.encode(str(path))[1:-1] for path in (copy and copy.root, source))
        self._changes: list[Files] = []
        self._user, self._learn = user, learn
        self.attempt = Attempt()
        self.connected = True
        self._stage, self._pid, self._received = "", 0, 0
        self._began = time.monotonic()
        self._deadline = self._began + LOAD_TIMEOUT
        self._signals = [signal.SIGTERM, signal.SIGKILL]
        self._given_up = False

    def follow(self) -> Attempt:
        pending = bytearray()
        while self.connected and self._stage != "ended":
            whole, newline, rest = self._receive().rpartition(b"\n")
            if newline:
                self._read(bytes(pending) + whole)
                pending.clear()
            pending += rest if self._received <= MAX_BYTES else b""
            # Only after reading: if this thread was kept waiting, the answer may have come in time.
            if self._stage != "ended" and time.monotonic() > self._deadline:
                self._give_up("timeout", f"Timed out after {self._allowed():g} s.")
        if not self.connected:
            self._end("lost its parent process")
        self._share_out_changes()
        return self.attempt

    def _share_out_changes(self) -> None:
        """With an environment, files are looked at after its set-up and before its tear-down too."""
        if self._copy:
            looks = [*self._changes, self._copy.changes()]
            self.attempt.set_up_files, self.attempt.files = looks[:2] if self._changes else ({}, looks[0])

    def _receive(self) -> bytes:
        self._connection.settimeout(min(max(self._deadline - time.monotonic(), 0.001), 3600))
        try:
            chunk = self._connection.recv(65536)
        except TimeoutError:
            return b""
        except ConnectionError:
            chunk = b""
        self.connected = bool(chunk)
        self._received += len(chunk)
        if self._received - len(chunk) <= MAX_BYTES < self._received:
            self._give_up("crash", f"The trial's output and spans passed the limit of {MAX_BYTES >> 20} MB.")
        return chunk

    def _read(self, lines: bytes) -> None:
        for line in (lines.replace(self._root, self._source) if self._copy else lines).split(b"\n"):
            if line.startswith(SPAN):
                self.attempt.spans.append(line[1:])
            elif line:
                with suppress(msgspec.DecodeError):  # cut short by a kill
                    self._handle(msgspec.json.decode(line))

    def _handle(self, event: dict[str, Any]) -> None:
        attempt = self.attempt
        self._pid = event.get("pid", self._pid)
        if "modules" in event:
            self._learn(event["modules"], event.get("variables", {}))
        if "fault" in event:
            attempt.faults.append(Fault(**event["fault"], stage=self._stage))
        if "outcome" in event:
            attempt.outcome = event["outcome"]
        attempt.notes += event.get("notes", [])
        if (stage := event.get("stage")) == "ended":
            self._end(_ending(event["status"]))
        elif stage:
            self._enter(stage)
        if stage == "turn":
            attempt.conversation.append(Message(role="user", content=event["query"] or ""))
        elif stage == "answered":
            attempt.output, attempt.text = event["output"], event["text"]
            attempt.conversation.append(Message(role="assistant", content=attempt.text))
        elif stage == "user":
            self._reply(self._user(attempt.conversation))
        elif stage == "files" and self._copy:
            self._changes.append(self._copy.changes())
            self._reply(None)

    def _reply(self, answer: str | None) -> None:
        self._enter(self._stage)  # the wait for it is not the agent's time
        with suppress(OSError):
            self._connection.sendall(msgspec.json.encode(answer) + b"\n")

    def _enter(self, stage: str) -> None:
        now = time.monotonic()
        if self._stage == "turn":
            self.attempt.seconds += now - self._began
        self._stage, self._began = stage, now
        if not self._given_up or stage in ("files", "teardown"):
            self._deadline = now + self._allowed() - (self.attempt.seconds if stage == "turn" else 0)

    def _allowed(self) -> float:
        if self._stage in ("turn", "setup", "teardown"):
            return self._timeout
        return 3 * GRACE if self._stage in ("answered", "user", "files", "done") else max(self._timeout, LOAD_TIMEOUT)

    def _give_up(self, kind: Literal["crash", "timeout"], text: str) -> None:
        """Ask the process to end, then kill it, and at last stop waiting for it."""
        if not self._given_up and self._stage not in ("answered", "files", "done"):
            self.attempt.faults.append(Fault(kind=kind, text=text, stage=self._stage))
        self._given_up = True
        if self._signals and self._pid not in (0, os.getpid()):
            with suppress(ProcessLookupError):
                os.kill(self._pid, self._signals.pop(0))
            self._deadline = time.monotonic() + (GRACE if self._signals else 3 * GRACE)
        else:
            self.connected = False

    def _end(self, how: str) -> None:
        if self._stage != "done" and not any(fault.stage == self._stage for fault in self.attempt.faults):
            self.attempt.faults.append(Fault(kind="crash", text=f"The trial's process {how}.", stage=self._stage))
        self._enter("ended")


def _ending(status: int) -> str:
    return f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

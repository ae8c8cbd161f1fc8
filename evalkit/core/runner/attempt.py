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

from evalkit.core.runner.copies import Files
from evalkit.inside.channel import GRACE, SPAN
from evalkit.records.trace import Message

LOAD_TIMEOUT = 300.0  # importing is not the agent's work, and a framework can take long over it
MAX_BYTES = 256 * 2**20

User = Callable[[list[Message]], str | None]


class Task(Struct, kw_only=True):
    """What a trial's process is told of its case. `case` is whole, and is there only for an environment."""

    queries: list[str | None]
    inputs: dict[str, Any]
    simulated: bool = False
    case: dict[str, Any] | None = None
    root: str | None = None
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
    """Somewhere to run attempts, from many threads at once. `close` ends those that are running.

    `concurrency` is how many to give it at once, unless the user says. `notes` are its caveats for the run.
    """

    concurrency: int
    notes: list[str]

    def run(self, task: Task, user: User) -> Attempt: ...
    def close(self) -> None: ...


class Follower:
    """Reads events until the process has ended, and ends it when a stage takes too long.

    The agent has `timeout` seconds for all its turns together, and the environment as long again at either end.
    `on_stage` hears of each stage as it starts. At the stage "files", the trial waits until it has returned.
    """

    def __init__(
        self, connection: socket.socket, timeout: float, user: User, on_stage: Callable[[str], None] = lambda _: None
    ) -> None:
        self._connection, self._timeout, self._user, self._on_stage = connection, timeout, user, on_stage
        self.attempt = Attempt()
        self.connected = True
        self._stage, self._pid, self._received = "", 0, 0
        self._began = time.monotonic()
        self._deadline = self._began + self._allowed()
        self._signals = [signal.SIGTERM, signal.SIGKILL]
        self._given_up = False

    def follow(self) -> Attempt:
        pending = bytearray()
        while self.connected and self._stage != "ended":
            whole, newline, rest = self._receive().rpartition(b"\n")
            if newline:
                self._read(bytes(pending) + whole)
                pending.clear()
            if self._received <= MAX_BYTES:
                pending += rest
            # Only after reading: if this thread was kept waiting, the answer may have come in time.
            if self._stage != "ended" and time.monotonic() > self._deadline:
                self._give_up("timeout", f"Timed out after {self._allowed():g} s.")
        if not self.connected:
            self._end("lost its parent process")
        return self.attempt

    def send(self, message: bytes) -> None:
        with suppress(OSError):  # `follow` will find the process gone, or out of time
            self._until_deadline().sendall(message + b"\n")

    def _until_deadline(self) -> socket.socket:
        self._connection.settimeout(min(max(self._deadline - time.monotonic(), 0.001), 3600))
        return self._connection

    def _receive(self) -> bytes:
        try:
            chunk = self._until_deadline().recv(65536)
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
        for line in lines.split(b"\n"):
            if line.startswith(SPAN):
                self.attempt.spans.append(line[1:])
            elif line:
                with suppress(msgspec.DecodeError):  # cut short by a kill
                    self._handle(msgspec.json.decode(line, type=dict))

    def _handle(self, event: dict[str, Any]) -> None:
        attempt = self.attempt
        if "stage" in event:
            self._enter(event["stage"])
            self._on_stage(event["stage"])
        match event:
            case {"stage": "load" | "load_environment", "pid": pid}:
                self._pid = pid
            case {"stage": "turn", "query": query}:
                attempt.conversation.append(Message(role="user", content=query or ""))
            case {"stage": "answered", "output": output, "text": text}:
                attempt.output, attempt.text = output, text
                attempt.conversation.append(Message(role="assistant", content=text))
            case {"stage": "user"}:
                self._reply(self._user(attempt.conversation))
            case {"stage": "files"}:
                self._reply(None)
            case {"stage": "done", "notes": notes}:
                attempt.notes = notes
            case {"outcome": outcome}:
                attempt.outcome = outcome
            case {"fault": fault}:
                attempt.faults.append(Fault(**fault, stage=self._stage))
            case {"status": status} if status < 0:
                self._end(f"was ended by a signal ({signal.strsignal(-status)})")
            case {"status": status}:
                self._end(f"exited with status {status}")

    def _reply(self, answer: str | None) -> None:
        self._enter(self._stage)  # the wait for it is not the agent's time
        self.send(msgspec.json.encode(answer))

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

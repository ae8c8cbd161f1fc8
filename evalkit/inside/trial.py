"""One trial, from inside its process: set up the environment, load the agent, take the turns, read the end state."""

import atexit
import faulthandler
import inspect
import os
import signal
import socket
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from types import ModuleType, SimpleNamespace
from typing import Any

from evalkit.inside import capture
from evalkit.inside.agents import Session, asker, wanted_by
from evalkit.inside.channel import Channel
from evalkit.inside.faults import Stopped, fault_of
from evalkit.inside.frameworks import FRAMEWORKS
from evalkit.inside.loading import Project
from evalkit.inside.preloading import note_libraries, setting_up
from evalkit.inside.results import as_data, as_text, unwrap

REHEARSALS = 10


def serve(job: dict[str, Any], channel: Channel) -> None:
    """Give this process to one trial or, if the job shares it, to one after another."""
    os.setpgid(0, 0)
    task = channel.hear()
    project = Project(job, task["root"])
    project.enter()
    if project.root:
        channel.rename(project.root, job["source"])
    _reseed()
    while Play(job, task, project, channel).run() and not job["isolate"]:
        channel.ended(0)
        if not channel.await_start():
            break
        task = channel.hear()
    atexit._run_exitfuncs()


def prepare() -> None:
    """Do once what every trial would otherwise repeat after its fork, where each page it touches must be copied."""
    signal.signal(signal.SIGTERM, _stop)
    faulthandler.enable()
    sys.modules["__main__"] = ModuleType("__main__")  # or multiprocessing would run the supervisor's file again


def rehearse(job: dict[str, Any]) -> None:
    """Run trials of our own idle agent. Python tunes code over its first few runs, which each fork would do afresh."""
    if any(framework.module in sys.modules for framework in FRAMEWORKS):  # a turn would start tracing it too soon
        return
    folder = os.path.dirname(__file__)  # noqa: PTH120
    agent = {"kind": "file", "target": f"{folder}/idle.py", "module": "evalkit_idle", "name": "answer"}
    job = job | {"agent": agent, "environment": None, "params": {}, "source": folder, "fork": False}
    task: dict[str, Any] = {"queries": ["Hello"], "inputs": {}, "variables": {}, "trace_id": None, "simulated": False}
    for _ in range(REHEARSALS):
        near, far = socket.socketpair()
        with near, far:
            Play(job, task, Project(job, folder), Channel(near)).run()
        sys.modules.pop(agent["module"], None)
    capture.begin(lambda request: None)


def _stop(*_: object) -> None:
    if os.getpid() != os.getpgrp():  # not the trial, but a process that inherited this handler
        os._exit(1)
    capture.finish(wait=0)
    raise Stopped


def _reseed() -> None:
    """A fork copies these generators. Python reseeds its own."""
    for name in ("numpy.random", "torch"):
        if name in sys.modules:
            sys.modules[name].seed()


class Play:
    """Tells evalkit of each stage as it starts. evalkit keeps the time, and works out whose fault a failure is."""

    def __init__(self, job: dict[str, Any], task: dict[str, Any], project: Project, channel: Channel) -> None:
        self.job, self.task, self.project, self.channel = job, task, project, channel
        self.session = Session(job["params"], task["inputs"], task["variables"])
        self.stopped = False

    def run(self, own_process: bool = True) -> bool:
        """Run the trial, and say whether the process is fit for another."""
        capture.begin(self.channel.span, self.project.root, self.task["trace_id"])
        with self._reporting(), ExitStack() as teardown:
            read_outcome = None
            if self.job["environment"]:
                with setting_up(self.job):
                    read_outcome = self._set_up(teardown)
                if own_process:
                    teardown.enter_context(_understudy(teardown.pop_all()))
                self._show_files()
            with self._reporting():
                self._converse()
            if self.session.loop and not self.stopped:
                self.session.wait(capture.settle())
            capture.finish()
            note_libraries(self.job, self.project.new_libraries())
            if self.job["environment"]:
                self._show_files()
                self.channel.tell(stage="teardown")
                outcome = self.session.wait(read_outcome()) if callable(read_outcome) else read_outcome
                self.channel.tell(outcome=as_data(outcome))
        self.channel.tell(stage="done", notes=self.session.notes)
        return not self.stopped

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.stopped = self.stopped or isinstance(error, Stopped)
            self.channel.tell(fault=fault_of(error))

    def _show_files(self) -> None:
        """Wait while evalkit looks at the project, so that the environment's changes are not taken for the agent's."""
        if self.project.root:
            self.channel.tell(stage="files")
            self.channel.hear()

    def _set_up(self, teardown: ExitStack) -> Any:
        self.channel.tell(stage="load_environment", pid=os.getpid())
        environment = self.project.load(self.job["environment"])
        self.channel.tell(stage="setup")
        if inspect.isgeneratorfunction(environment):
            environment = contextmanager(environment)
        elif inspect.isasyncgenfunction(environment):
            environment = asynccontextmanager(environment)
        signature = inspect.signature(environment)
        extras = wanted_by(signature, self.session)
        takes_case = len(signature.parameters) > len(extras)
        manager = environment(*([SimpleNamespace(**self.task["case"])] if takes_case else []), **extras)
        # Each is left as if all went well, since the code after a bare `yield` would otherwise be skipped.
        if hasattr(manager, "__aenter__"):
            reader = self.session.wait(manager.__aenter__())
            teardown.callback(lambda: self.session.wait(manager.__aexit__(None, None, None)))
        else:
            reader = manager.__enter__()
            teardown.callback(manager.__exit__, None, None, None)
        return reader

    def _converse(self) -> None:
        self.channel.tell(stage="load", pid=os.getpid())
        ask = asker(self.job["agent"], self.project, self.session)
        capture.switch_on()  # here, so that what it imports is shared with other trials, and is not the agent's time
        note_libraries(self.job, self.project.new_libraries())
        for query in self._queries():
            self.channel.tell(stage="turn", query=query)
            with capture.turn(as_text(self.session.inputs) if query is None else query) as turn:
                self.session.traceparent = turn.traceparent
                turn.output = output = as_data(unwrap(self.session.wait(ask(query))))
            text = as_text(output)
            self.session.messages += [{"role": "user", "content": query}, {"role": "assistant", "content": text}]
            self.channel.tell(stage="answered", output=output, text=text)

    def _queries(self) -> Iterator[str | None]:
        yield from self.task["queries"]
        while self.task["simulated"]:
            self.channel.tell(stage="user")
            if (query := self.channel.hear()) is None:
                return
            yield query


@contextmanager
def _understudy(teardown: ExitStack) -> Iterator[None]:
    """Tear down on leaving. If this process dies outright first, a copy of it made now does so in its place."""
    trial = os.getpid()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # for the copy, which must outlast the request to end
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of forking while the environment has threads
        copy = os.fork()
    if not copy:
        try:
            while os.getppid() == trial:
                time.sleep(0.1)
            teardown.close()
        finally:
            os._exit(0)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    with teardown:
        try:
            yield
        finally:
            with suppress(OSError):
                os.kill(copy, signal.SIGKILL)
                os.waitpid(copy, 0)

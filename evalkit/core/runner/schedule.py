"""Keeping a host busy with trials, and handing each one over as it ends."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from typing import Any

import msgspec

from evalkit.core.progress import Progress
from evalkit.core.runner.attempt import Host, Task
from evalkit.core.runner.budget import Budget
from evalkit.core.runner.guard import check_set_up
from evalkit.core.runner.job import Job, job_for
from evalkit.core.runner.kernel import Kernel
from evalkit.core.runner.machine import Machine
from evalkit.core.runner.simulated_user import SimulatedUser
from evalkit.core.runner.verdicts import hidden_faults, refuse_bad_setup, trial_of
from evalkit.core.traces import trace_of
from evalkit.core.workspace import Workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import Trial

MAX_TURNS = 10
BACKOFF = (0.5, 2.0)  # seconds before each retry, when the provider names no wait


def try_cases(workspace: Workspace, cases: Iterable[Case], *, agent: Any = None) -> list[Trial]:
    """One trial of each case, in order, masked and not saved. `agent` stands in for the workspace's own."""
    # The place in the list serves as the index until the end, since these cases need not have ids.
    wanted, trials = [(case, place) for place, case in enumerate(cases)], list[Trial]()
    schedule = Schedule(workspace, job_for(workspace, agent=agent), trials.append)
    with Progress("Trials", len(wanted)) as progress:
        schedule.run(wanted, progress)
    masker = workspace.masker
    return [masker.data(msgspec.structs.replace(trial, index=0)) for trial in sorted(trials, key=lambda t: t.index)]


class Schedule:
    """Runs trials on threads and gives each to `save` from there, one at a time, where no interrupt can cut in."""

    def __init__(
        self,
        workspace: Workspace,
        job: Job,
        save: Callable[[Trial], object],
        *,
        budget: Budget | None = None,
        max_turns: int = MAX_TURNS,
    ) -> None:
        self._workspace, self._job, self._save, self._max_turns = workspace, job, save, max_turns
        self._budget = budget or Budget()
        self.notes = dict.fromkeys(job.notes)
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._failure: BaseException | None = None
        self._running = self._saved = 0
        self._loaded = False

    def run(
        self,
        wanted: Sequence[tuple[Case, int]],
        progress: Progress,
        concurrency: int | None = None,
        executor: Any = None,
    ) -> None:
        """Return when all are saved or the budget is spent. An interrupt or a bad set-up ends the running ones."""
        check_set_up(self._workspace, self._job, [case for case, _ in wanted])
        self._waiting, self._saved = list(reversed(wanted)), progress.done
        with closing(self._host(executor)) as host:
            count = min(concurrency or host.concurrency, len(wanted))
            threads = [threading.Thread(target=self._work, args=(host,), daemon=True) for _ in range(count)]
            try:
                for thread in threads:
                    thread.start()
                for thread in threads:
                    while thread.is_alive() and not self._stopping.is_set():
                        thread.join(0.1)
                        progress.advance(self._saved - progress.done, str(self._budget))
            finally:
                with self._changed:  # so that no save is under way, and none follows
                    self._stopping.set()
                    self._changed.notify_all()
        self.notes |= dict.fromkeys(host.notes)
        if isinstance(self._failure, EvalkitError):
            raise EvalkitError(self._workspace.masker.text(str(self._failure))) from None
        if self._failure:
            raise self._failure
        progress.advance(self._saved - progress.done, str(self._budget))

    def _host(self, executor: Any) -> Host:
        if executor is not None:
            from evalkit.core.runner.cluster import Cluster

            return Cluster(self._job, executor, self._workspace)
        return Kernel(self._job) if self._job.in_memory else Machine(self._job)

    def _work(self, host: Host) -> None:
        try:
            while wanted := self._next():
                trial = self._trial(host, *wanted)
                with self._changed:
                    if not self._stopping.is_set():
                        self._save(trial)
                        self._saved += 1
                    self._running -= 1
                    self._changed.notify_all()
        except BaseException as error:
            with self._changed:
                if not self._stopping.is_set():
                    self._failure = error
                    self._stopping.set()

    def _next(self) -> tuple[Case, int] | None:
        with self._changed:
            while self._waiting and not self._stopping.is_set() and not self._budget.stopped:
                if self._budget.covers(self._running):
                    self._running += 1
                    return self._waiting.pop()
                self._changed.wait()
        return None

    def _trial(self, host: Host, case: Case, index: int) -> Trial:
        for backoff in (*BACKOFF, None):
            user = SimulatedUser(self._workspace, case, index, self._max_turns)
            attempt = host.run(self._task(case), user)
            trace = trace_of(attempt.spans)
            attempt.faults = attempt.faults or hidden_faults(trace) or user.faults
            with self._changed:
                self._budget.add(trace, whole=not attempt.faults)
            if backoff is None or not attempt.faults or attempt.faults[0].kind != "provider":
                break
            if self._stopping.wait(attempt.faults[0].retry_after or backoff):
                break
        refuse_bad_setup(attempt, self._loaded)
        self._loaded = self._loaded or bool(attempt.conversation)
        self.notes |= dict.fromkeys(attempt.notes)
        return trial_of(attempt, trace, case, index, user.ended_by)

    def _task(self, case: Case) -> Task:
        queries: list[str | None] = [query for query in (case.query, *case.turns) if query is not None]
        return Task(
            queries=queries if queries or case.user else [None],
            inputs=case.inputs,
            simulated=bool(case.user),
            case={**msgspec.structs.asdict(case), "prompt": case.prompt} if self._job.environment else None,
        )

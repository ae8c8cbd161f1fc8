"""Keeping a host busy with trials, and handing each one over as it ends."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any

import msgspec

from evalkit.core.capture import Receiver
from evalkit.core.progress import Progress, say
from evalkit.core.runner.attempt import Host, Task
from evalkit.core.runner.budget import Budget
from evalkit.core.runner.guard import check_reach
from evalkit.core.runner.job import TIMEOUT, Job, job_for
from evalkit.core.runner.kernel import Kernel
from evalkit.core.runner.machine import Machine
from evalkit.core.runner.simulated_user import SimulatedUser
from evalkit.core.runner.verdicts import hidden_faults, refuse_bad_setup, trial_of
from evalkit.core.secrets import MASK
from evalkit.core.traces import trace_of
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import Trial

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

CONCURRENCY = 8
MAX_TURNS = 10
BACKOFF = (0.5, 2.0)  # seconds before each retry, when the provider names no wait


def try_cases(
    workspace: "Workspace",
    cases: Iterable[Case],
    *,
    agent: Any = None,
    params: dict[str, Any] | None = None,
    timeout: float = TIMEOUT,
) -> list[Trial]:
    """One trial of each case, in order, masked and not saved. `agent` stands in for the workspace's own."""
    # The place in the list serves as the index until the end, since these cases need not have ids.
    wanted, trials = [(case, place) for place, case in enumerate(cases)], list[Trial]()
    schedule = Schedule(workspace, job_for(workspace, agent=agent, params=params or {}, timeout=timeout), trials.append)
    with Progress("Trials", len(wanted)) as progress:
        schedule.run(wanted, progress)
    masker = workspace.masker
    return [masker.data(msgspec.structs.replace(trial, index=0)) for trial in sorted(trials, key=lambda t: t.index)]


class Schedule:
    """Runs trials on threads and gives each to `save` from there, one at a time, where no interrupt can cut in."""

    def __init__(
        self,
        workspace: "Workspace",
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
        check_reach(self._workspace)
        for key in ("agent", "stubs"):
            if MASK in str(getattr(self._workspace.settings, key)):
                advice = f"Pass {key}= to Workspace again or, if the secret is made up, type it into that file."
                raise EvalkitError(f"A secret in {key} was left out of {self._workspace.path}/evalkit.toml. {advice}")
        if str(adapter := self._workspace.path / "adapter.py") == self._job.agent.target:
            say(f"Calling {adapter} in place of the workspace's agent. Delete it to call the agent directly.")
        if (simulated := [case.test_id for case, _ in wanted if case.user]) and self._workspace.model is None:
            advice = "Name one with Workspace(path, model=...), or give the case fixed turns."
            raise EvalkitError(f"Case {simulated[0]} has a simulated user, which needs a model. {advice}")
        self._waiting, before = list(reversed(wanted)), progress.done
        with self._host(executor) as (host, usual):
            count = min(concurrency or usual, len(wanted))
            threads = [threading.Thread(target=self._work, args=(host,), daemon=True) for _ in range(count)]
            try:
                for thread in threads:
                    thread.start()
                for thread in threads:
                    while thread.is_alive() and not self._stopping.is_set():
                        thread.join(0.1)
                        progress.advance(before + self._saved - progress.done, str(self._budget))
            finally:
                with self._changed:  # so that no save is under way, and none follows
                    self._stopping.set()
                    self._changed.notify_all()
        if isinstance(self._failure, EvalkitError):
            raise EvalkitError(self._workspace.masker.text(str(self._failure))) from None
        if self._failure:
            raise self._failure
        progress.advance(before + self._saved - progress.done, str(self._budget))

    @contextmanager
    def _host(self, executor: Any) -> Iterator[tuple[Host, int]]:
        """A host, and how many trials to give it at once unless the user says."""
        job = self._job
        with ExitStack() as stack:
            if executor is not None:
                from evalkit.core.runner.cluster import Cluster

                cluster = stack.enter_context(closing(Cluster(job, executor, self._workspace)))
                yield cluster, cluster.threads
            elif any(entry.kind == "live" for entry in job.entries):
                yield stack.enter_context(closing(Kernel(job))), 1
            else:
                remote = job.agent.kind in ("command", "http")
                receiver = stack.enter_context(Receiver(self._workspace)) if remote else None
                yield stack.enter_context(closing(Machine(job, receiver))), CONCURRENCY if job.isolate else 1
                self.notes |= dict.fromkeys(receiver.notes if receiver else [])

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

"""Telling the user how long work is going, and letting a view follow or stop it."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Protocol, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
FIRST_FEW = 4


class Watcher(Protocol):
    """Takes the place of standard error. `update` may raise KeyboardInterrupt to stop the work."""

    def say(self, message: str) -> None: ...
    def update(self, progress: "Progress") -> None: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_said: ContextVar[set[str] | None] = ContextVar("said", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def without_repeats() -> Iterator[None]:
    """For several stages in a row, each of which would give the same warnings."""
    token = _said.set(set())
    try:
        yield
    finally:
        _said.reset(token)


def say(message: str) -> None:
    """Tell the user something that is not a result, such as that a run was reopened."""
    if (said := _said.get()) is not None:
        if message in said:
            return
        said.add(message)
    if watcher := _watcher.get():
        watcher.say(message)
    else:
        _print(message + "\n")


def _print(text: str) -> None:
    # A notebook paints standard error red, as if something had failed.
    print(text, end="", flush=True, file=sys.stdout if _in_notebook() else sys.stderr)


def _in_notebook() -> bool:
    """Not whether ipykernel is imported, which a library may do in any script."""
    return type(sys.stderr).__module__.startswith("ipykernel")


def in_parallel(label: str, work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """The result of `work` on each item, with progress shown. An exception or an interrupt ends it at once."""
    from multiprocessing import TimeoutError as NotYet
    from multiprocessing.pool import ThreadPool

    results: dict[int, Result] = {}
    with ThreadPool(threads) as pool, Progress(label, len(items)) as progress:
        finished = pool.imap_unordered(lambda place: (place, work(items[place])), range(len(items)))
        while len(results) < len(items):
            with suppress(NotYet):
                place, result = finished.next(timeout=0.2)
                results[place] = result
            progress.advance(len(results) - progress.done)
    return [results[place] for place in range(len(items))]


class Progress:
    """One line that counts finished items and estimates the time left. Work under a second shows nothing."""

    def __init__(self, label: str, total: int, done: int = 0) -> None:
        self.label, self.total, self.done, self.note = label, total, done, ""
        self._done_before = done
        self._started = self._drawn = time.monotonic()
        self._redraws = sys.stderr.isatty() or _in_notebook()

    def advance(self, count: int = 1, note: str | None = None) -> None:
        """Count finished items. Call it with 0 while waiting, so that a watcher can stop the work."""
        self.done += count
        self.note = self.note if note is None else note
        if watcher := _watcher.get():
            watcher.update(self)
        elif time.monotonic() - self._drawn > (1 if self._redraws else 15):
            self._draw()

    def _draw(self) -> None:
        self._drawn = time.monotonic()
        _print(f"\r{self!s:<72}" if self._redraws else f"{self}\n")

    def __str__(self) -> str:
        parts = [f"{self.label}: {self.done} of {self.total}", self.note]
        # The first few items carry the cost of starting, and would make any estimate far too long.
        if self._done_before + FIRST_FEW < self.done < self.total:
            left = (time.monotonic() - self._started) / (self.done - self._done_before) * (self.total - self.done)
            parts.append(f"about {left:.0f} s left" if left < 120 else f"about {left / 60:.0f} min left")
        return ", ".join(filter(None, parts))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn != self._started:
            self._draw()
            _print("\n" if self._redraws else "")

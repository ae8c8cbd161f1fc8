"""Counting what models use, and holding it under a cap while many threads ask at once."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import astuple

from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Usage


class Meter:
    """A running total, which `cap` limits in US dollars."""

    def __init__(self, cap: float | None = None) -> None:
        if cap is not None and not cap >= 0:
            raise EvalkitError(f"max_cost={cap!r} is not an amount. Give US dollars, such as max_cost=5.")
        self.cap = cap
        self.usage = Usage(input_tokens=0, output_tokens=0, cache_read_tokens=0, cache_write_tokens=0, cost=0.0)
        self._spent = 0.0
        self._dearest: float | None = None
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    def add(self, usage: Usage, most: float) -> None:
        """Count a reply. If the server did not say what it used, the cap counts the `most` it can have cost."""
        cost = most if usage.cost is None else usage.cost
        with self._changed:
            pairs = zip(Usage.__struct_fields__, astuple(self.usage), astuple(usage), strict=True)
            self.usage = Usage(**{name: None if None in (had, more) else had + more for name, had, more in pairs})
            self._spent += cost
            self._dearest = max(self._dearest or 0, cost)

    @contextmanager
    def reserving(self, most: float) -> Iterator[float]:
        """Set aside the most that a request can cost, and give the dollars that it may use.

        Near the cap, requests go one at a time. So does the first, in case a provider bills more than expected.
        """
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._has_room(most))
            left, share = self._left(), max(most, self._dearest or 0)
            self._reserved.append(share)
        try:
            yield left
        finally:
            with self._changed:
                self._reserved.remove(share)
                self._changed.notify_all()

    def exhausted(self) -> EvalkitError:
        return EvalkitError(
            f"Stopped at the spending cap: ${self._spent:.4f} of max_cost=${self.cap:g} is spent, and the next request "
            "could pass it. Raise max_cost and run again; replies so far are cached and cost nothing more."
        )

    def _left(self) -> float:
        return math.inf if self.cap is None else self.cap - self._spent - sum(self._reserved)

    def _has_room(self, most: float) -> bool:
        return self._dearest is not None and max(most, self._dearest) <= self._left()

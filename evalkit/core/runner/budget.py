"""What a run's trials have cost, and whether another may start."""

from evalkit.records.trace import Trace
from evalkit.records.wording import dollars


class Budget:
    """`cap` and `spent` are US dollars. A model with no price makes the cost unknown, so a cap cannot be kept."""

    def __init__(self, cap: float | None = None, spent: float = 0.0) -> None:
        self.cap, self.spent = cap, spent
        self.unpriced: set[str] = set()
        self._dearest: float | None = None

    def add(self, trace: Trace | None, *, whole: bool) -> None:
        """Count an attempt. Unless it is `whole`, a call with no usage was cut off, and says nothing of prices."""
        cost = 0.0
        for call in trace.llm_calls if trace else []:
            if call.usage and call.usage.cost is not None:
                cost += call.usage.cost
            elif call.usage or (whole and call.error is None):
                self.unpriced.add(call.model or "a model")
        cost = (trace and trace.usage.cost) or cost
        self.spent, self._dearest = self.spent + cost, max(self._dearest or 0, cost)

    def covers(self, running: int) -> bool:
        """Whether the cap has room beyond the `running` trials, should each be as dear as the dearest so far."""
        if self.cap is None or not running:
            return True
        return self._dearest is not None and self.spent + running * self._dearest < self.cap

    @property
    def stopped(self) -> str | None:
        """Why no further trial may start."""
        if self.cap is not None and self.spent >= self.cap:
            return f"it has cost ${self.spent:.4g} and max_cost is ${self.cap:g}. Raise max_cost to finish it"
        if self.cap is not None and self.unpriced:
            names = ", ".join(sorted(self.unpriced))
            return f"the cost of {names} is unknown, so max_cost cannot be kept. Leave max_cost out to finish it"
        return None

    def __str__(self) -> str:
        if self.unpriced:
            return "cost unknown"
        return dollars(self.spent) if self.spent else ""

"""What a run's trials have cost, and whether another may start."""

from evalkit.records.trial import Trial


class Budget:
    """`cap` and `spent` are US dollars. A model with no price makes the cost unknown, so a cap cannot be kept."""

    def __init__(self, cap: float | None) -> None:
        self.cap, self.spent = cap, 0.0
        self.unpriced: set[str] = set()
        self._trials = 0
        self._dearest = 0.0

    def add(self, trial: Trial) -> None:
        calls = [call for call in (trial.trace.llm_calls if trial.trace else []) if call.usage or not call.error]
        costs = [call.usage.cost if call.usage else None for call in calls]
        self.unpriced |= {call.model or "a model" for call, cost in zip(calls, costs, strict=True) if cost is None}
        self.add_cost((trial.trace and trial.trace.usage.cost) or sum(filter(None, costs)))

    def add_cost(self, cost: float) -> None:
        self.spent, self._trials, self._dearest = self.spent + cost, self._trials + 1, max(self._dearest, cost)

    def covers(self, running: int) -> bool:
        """Whether the cap has room beyond the `running` trials, should each be as dear as the dearest so far."""
        if self.cap is None or not running:
            return True
        return self._trials > 0 and self.spent + running * self._dearest < self.cap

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
        return f"${self.spent:.{2 if self.spent >= 0.1 else 4}f}" if self.spent else ""

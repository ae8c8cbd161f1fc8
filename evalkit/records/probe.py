"""What one trial call showed about how well an agent is traced."""

from msgspec import Struct

from evalkit.records.shown import Shown
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import counted, dollars


class Gap(Struct, frozen=True, kw_only=True):
    """Something that metrics will not see, and the shell command that adds it, if one does."""

    message: str
    command: str | None = None


class Probe(Struct, Shown, frozen=True, kw_only=True):
    """One call of the agent. `frameworks` are those traced, and `remembered` means that this call was made earlier."""

    trial: Trial
    frameworks: list[str] = []
    missing: list[Gap] = []
    remembered: bool = False

    @property
    def ok(self) -> bool:
        return not self.missing

    @property
    def trace(self) -> Trace | None:
        return self.trial.trace

    @property
    def captured(self) -> list[str]:
        """What the trace holds, a phrase for each kind of thing."""
        trace = self.trace or Trace()
        counts = {
            "span": len(trace.spans),
            "message": len(trace.messages),
            "model call": len(trace.llm_calls),
            "tool call": len(trace.tool_calls or []),
            "retrieved document": len(trace.documents),
            "input token": trace.usage.input_tokens,
            "output token": trace.usage.output_tokens,
        }
        return [counted(count, thing) for thing, count in counts.items() if count]

    @property
    def cost(self) -> float | None:
        """US dollars that the agent's model calls cost. None if none was seen, or the model has no known price."""
        return self.trace.usage.cost if self.trace else None

    def __str__(self) -> str:
        when = "remembered from an earlier call" if self.remembered else "one call"
        lines = [
            f"Probe of the agent with case {self.trial.case.test_id} ({when})",
            f"Frameworks: {', '.join(self.frameworks) or 'none'}",
            f"Captured: {', '.join(self.captured) or 'nothing'}",
            f"Cost: {'unknown' if self.cost is None else dollars(self.cost)}",
            "Missing:" if self.missing else "Missing: nothing",
        ]
        for gap in self.missing:
            lines += [f"- {gap.message}", f"    {gap.command}" if gap.command else ""]
        return "\n".join(filter(None, [*lines, self.trial.error]))

    __repr__ = __str__

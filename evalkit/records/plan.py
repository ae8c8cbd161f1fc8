"""An evaluation plan, as plan.yaml holds it."""

import keyword
import re
from datetime import date
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

MetricKind = Literal["code", "judge", "deepeval", "human"]
Damage = Literal[
    "other_answer",
    "dropped_tool_call",
    "changed_amount",
    "swallowed_error",
    "empty_answer",
    "wrong_outcome",
    "wrong_argument",
    "wasted_effort",
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, data: Any) -> Any:
        """Take a section as people type it: keys in any letter case, blanks left out, 80% for 0.8."""
        if isinstance(data, str) and "name" in cls.model_fields:
            return {"name": data}
        if not isinstance(data, dict):
            return data
        fields = {field_name(key): value for key, value in data.items() if value is not None}
        for name, value in fields.items():
            if isinstance(value, date):
                fields[name] = str(value)
            elif name in ("kind", "rule") and isinstance(value, str):
                fields[name] = value.strip().lower()
            elif name in ("threshold", "min_pass_rate") and (percent := re.fullmatch(r"(\d+\.?\d*) ?%", str(value))):
                fields[name] = float(percent[1]) / 100
        return fields


def field_name(key: Any) -> str:
    return re.sub(r"[ -]", "_", str(key).strip().lower())


class AgentSummary(Section):
    summary: str = ""
    framework: str | None = None
    tools: list[str] = []


class PlannedMetric(Section):
    """One thing to measure. A value at or above `threshold` passes; `catches` names the damage it must notice."""

    name: str
    kind: MetricKind = "code"
    rubric: str = ""
    threshold: float = Field(default=0.5, ge=0, le=1)
    weight: float = Field(default=1.0, ge=0)
    required: bool = True
    why: str = ""
    catches: list[Damage] = []

    @field_validator("name")
    @classmethod
    def _python_name(cls, name: str) -> str:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError("use letters, digits and underscores, since metrics.py defines it under this name")
        return name


class Scenario(Section):
    name: str = Field(min_length=1)
    description: str = ""


class Passing(Section):
    """How metrics combine into a trial's verdict, and the pass rate that the gate asks for.

    `all`: every required metric must pass. `weighted`: the weighted mean of all values must reach `threshold`.
    `mixed`: required metrics must pass, and the weighted mean of the rest must reach `threshold`.
    """

    rule: Literal["all", "weighted", "mixed"] = "all"
    threshold: float = Field(default=0.5, ge=0, le=1)
    min_pass_rate: float | None = Field(default=None, ge=0, le=1)


Named = TypeVar("Named", PlannedMetric, Scenario)


class Plan(Section):
    goal: str = ""
    agent: AgentSummary = AgentSummary()
    metrics: list[PlannedMetric] = []
    scenarios: list[Scenario] = []
    passing: Passing = Passing()

    @field_validator("metrics", "scenarios")
    @classmethod
    def _distinct(cls, items: list[Named]) -> list[Named]:
        names = [item.name for item in items]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{', '.join(twice)} is listed twice")
        return items

    def metric(self, name: str) -> PlannedMetric | None:
        return next((metric for metric in self.metrics if metric.name == name), None)

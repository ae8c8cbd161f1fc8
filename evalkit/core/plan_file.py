"""plan.yaml."""

from typing import Any, Self

import yaml
from pydantic import ValidationError

from evalkit.core.drafts import Draft
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import AgentSummary, Passing, Plan, PlannedMetric, Scenario


class PlanFile(Draft):
    """The workspace's plan. With no file it reads as an empty plan.

    `plan.set_metric("tone", kind="judge", rubric="Is the reply polite?")` adds or changes a metric and saves.
    """

    filename = "plan.yaml"

    def basis(self) -> Any:
        return [self.workspace.profile, [run.info.inputs for run in self.workspace.runs if run.info.imported]]

    def read(self) -> Plan:
        try:
            return self._validate(yaml.safe_load(self.text) or {})
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise EvalkitError(f"{self.path}, line {line}: {error.problem}. Correct the YAML there.") from None

    def save(self, plan: Plan | dict[str, Any], version: str | None = None) -> Self:
        return self.write(plan_text(self._validate(plan)), version)

    def update(self, **fields: Any) -> Self:
        """Replace whole sections, as in `update(passing={"rule": "weighted"})`."""
        version = self.version
        return self.save(self.read().model_dump() | fields, version)

    def set_metric(self, name: str, /, **fields: Any) -> Self:
        return self.update(metrics=_with(self.metrics, name, fields))

    def set_scenario(self, name: str, /, **fields: Any) -> Self:
        return self.update(scenarios=_with(self.scenarios, name, fields))

    def remove_metric(self, name: str) -> Self:
        return self.update(metrics=[metric for metric in self.metrics if metric.name != name])

    def remove_scenario(self, name: str) -> Self:
        return self.update(scenarios=[scenario for scenario in self.scenarios if scenario.name != name])

    @property
    def goal(self) -> str:
        return self.read().goal

    @property
    def agent(self) -> AgentSummary:
        return self.read().agent

    @property
    def metrics(self) -> list[PlannedMetric]:
        return self.read().metrics

    @property
    def scenarios(self) -> list[Scenario]:
        return self.read().scenarios

    @property
    def passing(self) -> Passing:
        return self.read().passing

    def _validate(self, data: Any) -> Plan:
        try:
            return Plan.model_validate(data)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'the plan'}: {e['msg']}" for e in error.errors())
            raise EvalkitError(f"{self.path}: {problems}. Correct that and try again.") from None


def plan_text(plan: Plan) -> str:
    return yaml.safe_dump(plan.model_dump(), sort_keys=False, allow_unicode=True, width=100)


def _with(items: list[Any], name: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    by_name = {item.name: item.model_dump() for item in items}
    return list((by_name | {name: by_name.get(name, {"name": name}) | fields}).values())

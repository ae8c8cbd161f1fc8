"""plan.yaml."""

from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from evalkit.core.store.drafts import Draft
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import AgentSummary, Named, Passing, Plan, PlannedMetric, Scenario, field_name

LARGEST = 1_000_000  # characters


class PlanFile(Draft):
    """The workspace's plan. With no file it reads as an empty plan.

    `plan.set_metric("tone", kind="judge", rubric="Is the reply polite?")` adds or changes a metric and saves.
    """

    filename = "plan.yaml"

    def basis(self) -> Any:
        return [self.workspace.profile, self.workspace.runs.imported_content()]

    def read(self) -> Plan:
        return _read(self.text, self.path).model_copy(deep=True)

    def save(self, plan: Plan | dict[str, Any], version: str | None = None) -> Self:
        """Replace the plan, keeping the comments and layout of whatever in it has not changed."""
        data = _validate(plan, self.path).model_dump(exclude_unset=True)
        return self.write(_dump(_merged(_parse(self.text, self.path), data)), version)

    def update(self, **fields: Any) -> Self:
        """Replace whole sections, as in `update(passing={"rule": "weighted"})`."""
        version = self.version
        return self.save(self.read().model_dump(exclude_unset=True) | fields, version)

    def set_metric(self, name: str, /, **fields: Any) -> Self:
        """Add a metric, or change the given fields of one: `kind`, `rubric`, `threshold`, `weight`, `required`."""
        return self.update(metrics=_with(self.metrics, name, fields))

    def set_scenario(self, name: str, /, **fields: Any) -> Self:
        """Add a scenario, or change its `description`."""
        return self.update(scenarios=_with(self.scenarios, name, fields))

    def remove_metric(self, name: str) -> Self:
        """Take a metric out of the plan. If metrics.py defines it, it is still graded."""
        return self.update(metrics=self._without(self.metrics, name))

    def remove_scenario(self, name: str) -> Self:
        """Take a scenario out of the plan. Its cases stay."""
        return self.update(scenarios=self._without(self.scenarios, name))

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

    def _without(self, items: list[Named], name: str) -> list[Named]:
        if name not in (names := [item.name for item in items]):
            raise EvalkitError(f"{self.path} has no {name!r} to remove. It has: {', '.join(names) or 'none'}.")
        return [item for item in items if item.name != name]


def plan_text(plan: Plan) -> str:
    return _dump(plan.model_dump())


@lru_cache(maxsize=4)
def _read(text: str, path: Path) -> Plan:
    return _validate(_parse(text, path) or {}, path)


def _parse(text: str, path: Path) -> Any:
    if len(text) > LARGEST:
        raise EvalkitError(f"{path} is over {LARGEST:,} characters long. Shorten it; cases belong in cases.jsonl.")
    yaml = YAML()
    yaml.max_depth = 20
    try:
        return yaml.load(text)
    except (YAMLError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise EvalkitError(f"{where}: {problem}. Correct the YAML there; quote text that holds a colon.") from None


def _validate(data: Any, path: Path) -> Plan:
    try:
        return Plan.model_validate(data)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc'])) or 'the plan'}: {e['msg']}" for e in error.errors()[:10])
        raise EvalkitError(f"{path}: {problems}. Correct that and try again.") from None


def _dump(data: Any) -> str:
    yaml, text = YAML(), StringIO()
    yaml.width = 100
    yaml.dump(data, text)
    return text.getvalue()


def _merged(old: Any, new: Any) -> Any:
    """`new`, written into the nodes of `old` that hold the comments."""
    if isinstance(old, dict) and isinstance(new, dict):
        old = old.copy()  # It may be shared through an alias.
        spelling = {field_name(key): key for key in old}
        for name in spelling.keys() - new.keys():
            del old[spelling[name]]
        for name, value in new.items():
            key = spelling.get(name, name)
            old[key] = _merged(old.get(key), value)
        return old
    if old == new:
        return old
    if isinstance(old, list) and isinstance(new, list) and all(isinstance(item, dict) for item in [*old, *new]):
        # With none added or removed, position holds even through a change of name.
        named = {item.get("name"): item for item in old}
        twins = old if len(old) == len(new) else [named.get(item["name"]) for item in new]
        return [_merged(twin, item) for twin, item in zip(twins, new, strict=True)]
    return new


def _with(items: list[Any], name: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    by_name = {item.name: item.model_dump(exclude_unset=True) for item in items}
    return list((by_name | {name: by_name.get(name, {"name": name}) | fields}).values())

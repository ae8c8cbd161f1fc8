"""plan.yaml as a form."""

from itertools import count
from typing import Any, get_args

from pydantic import ValidationError

from evalkit.core.store.plan_file import PlanFile
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import Damage, Plan
from evalkit.views.editor import Editor
from evalkit.views.markup import render


class PlanEditor(Editor[PlanFile]):
    """Metrics and scenarios are addressed by name, so an edit cannot land on a neighbour."""

    scripts = ("fields.js", "editor.js", "plan_view.js")

    def content(self) -> dict[str, Any]:
        return {"plan": self.file.read().model_dump(), "damages": get_args(Damage)}

    def static(self) -> str:
        return render("editors", "plan", self.file, self.file.read(), brief=True)

    def set(self, section: str | None, name: str | None, field: str, value: Any) -> None:
        plan = self.file.read().model_dump(exclude_unset=True)
        part: Any = plan.setdefault(section, {}) if section else plan
        (part if name is None else _named(part, name))[field] = value
        try:
            self.file.save(Plan.model_validate(plan))
        except ValidationError as error:
            raise EvalkitError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None

    def add(self, section: str) -> None:
        taken = {item.name for item in getattr(self.file, section)}
        names = (f"{section.removesuffix('s')}_{number}" for number in count(len(taken) + 1))
        name = next(name for name in names if name not in taken)
        if section == "metrics":
            self.file.set_metric(name, kind="judge")
        else:
            self.file.set_scenario(name)

    def remove(self, section: str, name: str) -> None:
        (self.file.remove_metric if section == "metrics" else self.file.remove_scenario)(name)


def reword(plan: PlanFile, metric: str, before: str, after: str) -> None:
    """Change a rubric from a view that shows it beside something else, unless it has been changed meanwhile."""
    if _named(plan.read().model_dump()["metrics"], metric)["rubric"] != before:
        raise EvalkitError("This rubric was changed elsewhere. Copy your text, then run the cell again.")
    plan.set_metric(metric, rubric=after)


def _named(items: list[dict[str, Any]], name: str) -> dict[str, Any]:
    for item in items:
        if item["name"] == name:
            return item
    raise EvalkitError(f"The plan no longer has {name}. Run the cell again to see it as it is now.")

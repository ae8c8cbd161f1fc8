"""What a metrics.py defines, read without running it."""

import ast
from dataclasses import dataclass

from evalkit.records.plan import MetricKind, PlannedMetric

KINDS: dict[str, MetricKind] = {"metric": "code", "Judge": "judge", "DeepEval": "deepeval"}


@dataclass(frozen=True)
class Definition:
    """A name bound at the top of the file. `kind` is None for a helper, a constant or an import."""

    name: str
    node: ast.stmt
    kind: MetricKind | None = None
    rubric: str = ""


def definitions_in(tree: ast.Module) -> list[Definition]:
    found = []
    for node in tree.body:
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                marked = any(last_name(decorator) == "metric" for decorator in node.decorator_list)
                found.append(Definition(name, node, "code" if marked else None, ast.get_docstring(node) or ""))
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                found.append(Definition(name, node, *_made_by(node.value)))
            case ast.Import() | ast.ImportFrom() if getattr(node, "module", "") != "__future__":
                found += [Definition(alias.asname or alias.name.split(".")[0], node) for alias in node.names]
    return found


def _made_by(value: ast.expr | None) -> tuple[MetricKind | None, str]:
    if not isinstance(value, ast.Call):
        return None, ""
    kind, first = KINDS.get(last_name(value.func)), next(iter(value.args), None)
    return kind, str(first.value) if kind == "judge" and isinstance(first, ast.Constant) else ""


def metrics_in(code: str) -> list[PlannedMetric]:
    """The metrics that `code` defines, as a plan would list them. Code that does not parse defines none."""
    try:
        definitions = definitions_in(ast.parse(code))
    except (SyntaxError, ValueError):
        return []
    return list({each.name: _planned(each, each.kind) for each in definitions if each.kind}.values())


def _planned(definition: Definition, kind: MetricKind) -> PlannedMetric:
    # With no plan, `called` passes only when complete. Listing the metric in a plan must not lower that bar.
    strict = any(last_name(node) == "called" for node in ast.walk(definition.node))
    return PlannedMetric(name=definition.name, kind=kind, rubric=definition.rubric, threshold=1.0 if strict else 0.5)


def last_name(node: ast.AST) -> str:
    """`Judge`, for both `ek.Judge` and `Judge`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""

"""The faults that show in metric code without running it."""

import ast
import re
from collections.abc import Collection, Iterator

from evalkit.core.selfcheck.definitions import Definition, definitions_in, last_name
from evalkit.core.selfcheck.findings import Finding
from evalkit.records.plan import Plan

ANSWER = re.compile(r"\w+\.(text|output|trace\.output)")
EVIDENCE = {"tool_calls", "outcome", "expected", "reference", "files", "documents", "spans", "checks"}
TIDYING = {"lower", "casefold", "strip", "split", "str", "set", "escape"}
SEARCHES = {"not_called", "matches", "mentions", "search", "findall", "count", "startswith", "isdisjoint"}
KEYWORDS = 3

Fault = tuple[ast.AST, str]


def faults_in(tree: ast.Module, plan: Plan, tools: Collection[str]) -> Iterator[Finding]:
    """Hold the code against the plan, and each code metric against the ways of only seeming to measure."""
    definitions = definitions_in(tree)
    yield from _against_plan(definitions, plan)
    yield from _unused(tree, definitions)
    for metric in (each for each in definitions if each.kind == "code"):
        nodes = _reach(metric, definitions)
        faults = [*_constant(metric), *_made_up(nodes, tools), *_own_reference(nodes), *_keywords(nodes)]
        for node, message in dict.fromkeys(faults):
            yield Finding(test="static", metric=metric.name, line=getattr(node, "lineno", None), message=message)


def searching_metrics(tree: ast.Module) -> set[str]:
    """The metrics that look through a trial for something. One that never finds it may simply forbid it."""
    definitions = definitions_in(tree)
    return {
        metric.name
        for metric in definitions
        for node in _reach(metric, definitions)
        if isinstance(node, ast.For | ast.comprehension | ast.In | ast.NotIn) or last_name(node) in SEARCHES
    }


def _against_plan(definitions: list[Definition], plan: Plan) -> Iterator[Finding]:
    defined: dict[str, Definition] = {}
    for each in (each for each in definitions if each.kind):
        planned, message = plan.metric(each.name), None
        if each.name in defined:
            message = "It is defined twice. Keep one."
        elif plan.metrics and planned is None:
            message = "The plan has no such metric. Remove it, or add it to the plan."
        elif planned and planned.kind != each.kind and (planned.kind, each.kind) != ("human", "judge"):
            message = f"The plan makes it a {planned.kind} metric, but this is a {each.kind} one."
        if message:
            yield Finding(test="static", metric=each.name, line=each.node.lineno, message=message)
        defined[each.name] = each
    for planned in plan.metrics:
        if planned.name not in defined and planned.kind != "human":
            yield Finding(test="static", metric=planned.name, message="It is in the plan, but missing from the code.")
    if not defined and not plan.metrics:
        yield Finding(test="static", message="The code defines no metric. Mark a function with @ek.metric.")


def _unused(tree: ast.Module, definitions: list[Definition]) -> Iterator[Finding]:
    read = _names(tree)
    unused = [(each.name, each.node) for each in definitions if not each.kind and each.name not in read]
    for function in (each.node for each in definitions if isinstance(each.node, ast.FunctionDef)):
        assigned, used = _assignments(list(ast.walk(function))), _names(function)
        unused += [(name, value) for name, value in assigned.items() if name not in used]  # type: ignore[misc]
    for name, node in unused:
        if not name.startswith("_") or isinstance(node, ast.FunctionDef):
            yield Finding(test="static", line=node.lineno, message=f"Nothing uses {name}. Remove it.")


def _constant(metric: Definition) -> Iterator[Fault]:
    function = metric.node
    if isinstance(function, ast.FunctionDef) and not {a.arg for a in function.args.args} & _names(function):
        yield function, "It never reads its trial, so its score is a constant."


def _made_up(nodes: list[ast.AST], tools: Collection[str]) -> Iterator[Fault]:
    for node in nodes:
        match node:
            case ast.Call(func=func) if last_name(func) in ("Trial", "Trace", "Case"):
                yield node, "It makes up a record. Read the real trial."
            case (
                ast.Call(func=ast.Attribute(attr="get"), args=[_, fallback])
                | ast.BoolOp(op=ast.Or(), values=[*_, ast.Attribute() | ast.Subscript() | ast.Call(), fallback])
            ) if _is_data(fallback):
                yield node, f'It makes up {ast.unparse(fallback)} for a missing value. Return ek.Score("unknown").'
            case ast.ExceptHandler(type=None | ast.Name(id="Exception" | "BaseException")):
                yield node, "It catches every exception, which turns a fault of its own into a score. Let it raise."
            case (
                ast.Compare(
                    left=ast.Attribute(attr="name"), ops=[ast.Eq()], comparators=[ast.Constant(value=str(name))]
                )
                | ast.Call(
                    func=ast.Attribute(attr="called" | "not_called"), args=[_, ast.Constant(value=str(name)), *_]
                )
            ):
                if tools and name not in tools:
                    yield node, f"Neither the source nor a trace has a tool or span called {name!r}."


def _is_data(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float) and node.value not in (0, 1)
    parts = node.values if isinstance(node, ast.Dict) else node.elts if isinstance(node, ast.List) else []
    return any(isinstance(leaf, ast.Constant) and leaf.value for part in parts for leaf in ast.walk(part))


def _own_reference(nodes: list[ast.AST]) -> Iterator[Fault]:
    assigned = _assignments(nodes)

    def is_answer(node: ast.AST, depth: int = 5) -> bool:
        match node:
            case ast.Name(id=name) if name in assigned and depth:
                return is_answer(assigned[name], depth - 1)
            case ast.Call(func=ast.Attribute(value=value, attr=name), args=[]) if name in TIDYING:
                return is_answer(value, depth)
            case ast.Call(func=func, args=[value]) if last_name(func) in TIDYING:
                return is_answer(value, depth)
            case ast.Call(func=ast.Attribute(attr="get"), args=[_, fallback]):
                return is_answer(fallback, depth)
            case ast.BoolOp(values=values):
                return any(is_answer(value, depth) for value in values)
        return isinstance(node, ast.Attribute) and ANSWER.fullmatch(ast.unparse(node)) is not None

    for node in nodes:
        sides: list[ast.expr] = []
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
        elif isinstance(node, ast.Call) and last_name(node.func) != "Score":
            sides = [*node.args, *(keyword.value for keyword in node.keywords)]
        # A ready-made check reads the answer itself.
        ready_made = isinstance(node, ast.Call) and last_name(node.func) in ("exact", "matches", "number")
        same = isinstance(node, ast.Compare) and ast.dump(sides[0]) == ast.dump(sides[1])
        if same or sum(map(is_answer, sides)) + ready_made > 1:
            yield node, "It compares the agent's output with itself. Compare it with trial.case.expected or the trace."


def _keywords(nodes: list[ast.AST]) -> Iterator[Fault]:
    """Words may locate a claim to hold against the trace, but finding or counting them is not a grade."""
    if any(last_name(node) in EVIDENCE for node in nodes if isinstance(node, ast.Attribute)):
        return
    for node in nodes:
        if isinstance(node, ast.List | ast.Tuple | ast.Set | ast.BoolOp):
            items = node.values if isinstance(node, ast.BoolOp) else node.elts
            found = [item.left if isinstance(item, ast.Compare) else item for item in items]
            words = [str(item.value) for item in found if isinstance(item, ast.Constant)]
        else:
            words = str(node.value).split("|") if isinstance(node, ast.Constant) else []
        searches = any(last_name(each) == "text" or last_name(each) in ("lower", "casefold") for each in nodes)
        if searches and sum(bool(re.search(r"[^\W\d_]{3}", word)) for word in words) >= KEYWORDS:
            yield node, "It grades by a list of keywords. Check a fact against the trace, or plan it as a judge."
            return


def _reach(metric: Definition, definitions: list[Definition]) -> list[ast.AST]:
    """The metric's nodes, and those of the helpers and constants that it uses."""
    reached = [metric]
    for each in reached:
        names = _names(each.node)
        reached += [other for other in definitions if other.name in names and other not in reached]
    return [node for each in reached for node in ast.walk(each.node)]


def _assignments(nodes: list[ast.AST]) -> dict[str, ast.expr]:
    assigns = (node for node in nodes if isinstance(node, ast.Assign))
    return {target.id: node.value for node in assigns for target in node.targets if isinstance(target, ast.Name)}


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}

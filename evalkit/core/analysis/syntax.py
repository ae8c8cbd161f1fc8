"""What a piece of syntax says by itself, with no name looked up."""

import ast

from evalkit.records.profile import Parameter

Def = ast.FunctionDef | ast.AsyncFunctionDef


def parents_in(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    """The parent of each node, outermost first. Marks such as `Load` and `Add`, a third of all nodes, are left out."""
    parents: dict[ast.AST, ast.AST] = {}
    queue: list[ast.AST] = [tree]
    for node in queue:
        for child in ast.iter_child_nodes(node):
            if child._fields:
                parents[child] = node
                queue.append(child)
    return parents


def last_name(node: ast.AST | None) -> str:
    """`run` for `run`, `agent.run`, `agent.run()` and `def run`."""
    match node:
        case ast.Call(inner) | ast.Subscript(inner):
            return last_name(inner)
        case ast.Name(name) | ast.Attribute(_, name) | ast.alias(name):
            return name
    return node.name if isinstance(node, Def | ast.ClassDef) else ""


def callee(node: ast.AST) -> ast.AST:
    return node.func if isinstance(node, ast.Call) else node


def entries(node: ast.AST) -> dict[str, ast.expr]:
    """A call's keywords, or a dict's entries under string keys."""
    if isinstance(node, ast.Call):
        return {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return {key.value: value for key, value in pairs if isinstance(key, ast.Constant) and isinstance(key.value, str)}


def parameters_of(function: Def | ast.Lambda) -> list[Parameter]:
    defaults, arguments = defaults_of(function), function.args
    return [
        Parameter(
            name=each.arg,
            annotation=ast.unparse(each.annotation) if each.annotation else None,
            required=each.arg not in defaults,
        )
        for each in [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
        if each.arg not in ("self", "cls")
    ]


def fields_of(model: ast.ClassDef) -> list[Parameter]:
    """The fields of a dataclass or a pydantic model."""
    return [
        Parameter(name=last_name(each.target), annotation=ast.unparse(each.annotation), required=_required(each.value))
        for each in model.body
        if isinstance(each, ast.AnnAssign)
    ]


def keys_read(function: ast.AST, name: str) -> list[Parameter]:
    """The real parameters of a function that takes them all in one dict, as in `args["path"]`."""
    required: dict[str, bool] = {}
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ast.Name(owner), ast.Constant(str(key))) if owner == name:
                required.setdefault(key, True)
            case ast.Call(ast.Attribute(ast.Name(owner), "get"), [ast.Constant(str(key)), *_]) if owner == name:
                required[key] = False
    return [Parameter(name=key, required=needed) for key, needed in required.items()]


def defaults_of(function: Def | ast.Lambda) -> dict[str, ast.expr]:
    arguments = function.args
    positional = zip([*arguments.posonlyargs, *arguments.args][::-1], arguments.defaults[::-1], strict=False)
    keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {each.arg: default for each, default in [*positional, *keywords] if default}


def parts_of(node: ast.AST) -> list[ast.expr] | None:
    """The members of a list, however it is written, or None for anything else."""
    match node:
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            return parts
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
            return [left, right]
        case ast.ListComp(item) | ast.GeneratorExp(item) | ast.DictComp(value=item):
            return [item]
    return None


def bound_by(node: ast.AST) -> list[tuple[ast.AST | str, ast.AST]]:
    """The targets that a node binds or adds to, each with its value. A function's results go under `return`."""
    match node:
        case ast.Name() | ast.Constant() | ast.Attribute():  # most nodes, so they are spared the other tests
            return []
        case ast.Assign(targets, value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.AugAssign(target, _, value):
            return [(target, value)]
        case ast.withitem(value, ast.expr() as target):
            return [(target, value)]
        case ast.Call(ast.Attribute(target, "append" | "extend" | "update"), [value]):
            return [(ast.Subscript(target, value), value)]
        case ast.For(target) | ast.comprehension(target):
            return [(target, node)]
        case ast.Return(ast.expr() as value):
            return [("return", value)]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
            return [(name, node)]
        case ast.alias(name, nickname):
            return [(nickname or name.partition(".")[0], node)]
    return []


def _required(default: ast.expr | None) -> bool:
    if isinstance(default, ast.Call) and last_name(default).lower() == "field":
        given = entries(default)
        default = given.get("default") or given.get("default_factory") or next(iter(default.args), None)
    return default is None or ast.unparse(default) == "..."

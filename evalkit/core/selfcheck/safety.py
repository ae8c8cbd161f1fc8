"""What drafted code may touch. A trace can carry instructions, and a model may have followed them.

Imports, built-ins and evalkit's names are allowed by list, and a module may only be used as `module.name`, so that no
allowed name leads on to a file, a socket or a process.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from evalkit.core.selfcheck.findings import Finding

MODULES = ["collections", "datetime", "decimal", "difflib", "itertools", "json", "math", "re", "statistics"]
# These also hold ways to files or to `eval`, so only some of their names are allowed.
NAMES = {
    "__future__": {"annotations"},
    "ast": {"parse", "walk", "literal_eval", *(name for name in dir(ast) if name[0].isupper())},
    "evalkit": {"metric", "checks", "Judge", "DeepEval", "Score", "Trial", "Trace", "Case"},
    "typing": {"Any", "Literal", "Optional", "Union"},
    "unicodedata": {"normalize", "category"},
}
BUILTINS = """
    abs all any bool callable chr dict divmod enumerate filter float format frozenset hasattr id int isinstance iter
    len list map max min next object ord pow print range repr reversed round set slice sorted str sum tuple zip _
"""
# The names in capitals are exceptions and constants. A notebook adds built-ins of its own.
BARRED = {name for name in [*dir(builtins), "get_ipython", "display"] if not name[0].isupper()} - set(BUILTINS.split())
INTERNAL = re.compile(r"_|(gi|cr|ag|tb|co|f)_[a-z]+$|(mro|prepare|test_cases)$")
RUN_TESTS = {"tests_pass", "lint"}
ADVICE = "A metric reads only its trial: no files, network or processes."


def unsafe_in(tree: ast.Module) -> Iterator[Finding]:
    """Whatever in the code could reach beyond the trial."""
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    imported = [pair for node in ast.walk(tree) for pair in _imports(node)]
    for node in ast.walk(tree):
        for fault in _faults(node, parents, imported):
            yield Finding(test="safety", message=f"{fault}. {ADVICE}", line=getattr(node, "lineno", None))


def _faults(node: ast.AST, parents: dict[ast.AST, ast.AST], imported: list[tuple[str, str]]) -> Iterator[str]:
    for _, path in _imports(node):
        if not _allowed(path):
            yield f"It imports {path}; the modules allowed are {', '.join(sorted([*MODULES, *NAMES]))}"
    match node:
        case ast.Name(id=name):
            if name.startswith("__") or name in BARRED:
                yield f"It uses {name}"
            for path in (path for alias, path in imported if alias == name and _allowed(path)):
                yield from _misuse(path, node, parents)
        case ast.Attribute(attr=name) if INTERNAL.match(name):
            yield f"It uses the internal attribute {name}"
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.MatchClass(kwd_attrs=[_, *_]) | ast.ClassDef():
            yield "It defines a class, sets an attribute or matches on one, which cannot be checked"


def _imports(node: ast.AST) -> list[tuple[str, str]]:
    """The names that a statement binds, each with the dotted path of what it stands for."""
    if isinstance(node, ast.Import):
        return [(alias.asname or alias.name.split(".")[0], alias.name) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [(alias.asname or alias.name, f"{'.' * node.level}{node.module}.{alias.name}") for alias in node.names]
    return []


def _allowed(path: str) -> bool:
    module, _, name = path.rpartition(".")
    if not module:
        return name in MODULES or name in NAMES
    if module in NAMES:
        return name in NAMES[module]
    if module not in MODULES and module != "evalkit.checks":
        return False
    home = import_module("evalkit").checks if module == "evalkit.checks" else import_module(module)
    return name in getattr(home, "__all__", dir(home)) and not isinstance(getattr(home, name), ModuleType)


def _misuse(path: str, node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[str]:
    """Follow an imported name through its attributes until it is no longer a module."""
    while "." not in path or path == "evalkit.checks":
        node = parents[node]
        if not isinstance(node, ast.Attribute):
            yield f"It passes the module {path} around; write {path}.name"
            return
        if not _allowed(path := f"{path}.{node.attr}"):
            yield f"It uses {path}, which does not exist or is not allowed"
            return
    call = parents[node]
    called = isinstance(call, ast.Call) and call.func is node
    if path.rpartition(".")[2] in RUN_TESTS and not (called and _runs_only_the_trial(call, parents)):
        yield f"It could make {path} run code of its own. Let it be the metric's only statement, fed from trial.case"
    if path in ("evalkit.Judge", "evalkit.DeepEval"):
        keywords = [keyword.arg or "model" for keyword in call.keywords] if isinstance(call, ast.Call) else []
        if not called or any("mode" in keyword for keyword in keywords):
            yield f"It could choose where {path} sends trials; the workspace names the judge model"


def _runs_only_the_trial(call: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """These checks run a trial's files, so the metric must have no chance to change the trial or to pass another."""
    function = parents.get(parents[call])
    if not (isinstance(function, ast.FunctionDef) and isinstance(call, ast.Call) and len(function.args.args) == 1):
        return False
    trial, evalkit = function.args.args[0].arg, ast.unparse(call).partition(".")[0]
    from_case = rf"{trial}(\.case\.(expected|metadata)(\['\w+'\]|\.get\('\w+'(, (\[\]|\(\)))?\)))?"
    literal = r"\[?('[^']*'(, )?)*\]?|\d+"
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return (
        len(function.body) == 1 + (ast.get_docstring(function) is not None)
        and [ast.unparse(decorator) for decorator in function.decorator_list] == [f"{evalkit}.metric"]
        and not any(isinstance(node, ast.Name) and node.id == function.name for node in parents)
        and all(re.fullmatch(f"{from_case}|{literal}", ast.unparse(value)) for value in given)
    )

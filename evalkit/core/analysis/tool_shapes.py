"""The shapes in which source declares a tool: a decorator, a class, a call that makes one, or a schema dict."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.syntax import Def, callee, entries, fields_of, last_name
from evalkit.records.profile import Parameter

DECORATOR = re.compile(
    r"(?i)(?:^|\.)(?!call_|wrap_|on_|before_|after_|trace|log|cache|retry)\w*tool(?:_plain)?$|tool\w*\.(?:register|add)$"
    r"|(?:kernel|ai)_function$|register_for_llm$"
)
MAKER = re.compile(
    r"(?:Structured|Function|QueryEngine|Retriever)?Tool(?:Def\w*|Spec)?|(?:\w*function_|as_|beta_|beta_async_)?tool"
    r"|(?:add|register)_(?:tool|function)|create_retriever_tool"
)
SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "params_json_schema", "args_schema", "inputs")
HANDLER_KEYS = ("func", "fn", "function", "coroutine", "async_fn", "handler", "on_invoke_tool", "callable", "execute")
RUN_METHODS = ("_run", "forward", "run", "execute", "_execute", "__call__", "call", "invoke", "_arun")


@dataclass
class Tool:
    """One declaration. `body` is the code that a call runs, and `builtin` the full name of a library's own tool."""

    name: str
    node: ast.AST
    body: ast.AST | None = None
    text: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    builtin: str = ""


def tools_at(code: Code, node: ast.AST) -> Iterator[Tool]:
    """The tools that a node declares by its very shape, wherever it stands."""
    if isinstance(node, Def | ast.ClassDef) and node in code.scope[node].names[node.name]:
        decorators = {mark: code.dotted(callee(mark)) or ast.unparse(callee(mark)) for mark in node.decorator_list}
        marks = [mark for mark, name in decorators.items() if DECORATOR.search(name)]
        if isinstance(node, ast.ClassDef):
            yield from class_tools(code, node, listed=bool(marks))
        elif marks:
            yield _described(code, marks[0], node)
    elif isinstance(node, ast.Dict):
        yield from _in_schema(code, node)
    elif isinstance(node, ast.Call) and node not in getattr(code.parent[node], "decorator_list", []):
        yield from _made(code, node)


def class_tools(code: Code, node: ast.ClassDef, listed: bool) -> Iterator[Tool]:
    """The tool that a class is, or those of a toolkit. Any class is one when it is `listed` among an agent's tools."""
    bases = " ".join(last_name(base) for base in node.bases)
    if re.search(r"Toolkit\b|ToolSpec\b", bases):
        registered = [each for call in _calls_in(code, node, "register") for each in call.args[:1]]
        methods = [method for each in registered for method in code.callables(each)]
        names = {code.text(name) for name in code.items(code.argument(node, "spec_functions"))}
        methods += [method for method in node.body if isinstance(method, Def) and method.name in names]
        yield from (Tool(last_name(method), method, method) for method in methods)
        return
    if not (listed or re.search(r"Tool\b", bases)):
        return
    body = next((method for name in RUN_METHODS for method in code.member(node, name) if isinstance(method, Def)), None)
    # The name and the schema are attributes, or are passed to the base class, or are returned by a method.
    schemas = [each for each in ast.walk(node) if _is_schema(code, each)]
    places = [*(call for call in _calls_in(code, node, "__init__") if "name" in entries(call)), *schemas, node]
    details = next((each for each in places if code.literal(code.argument(each, "name"))), node)
    name = code.literal(code.argument(details, "name", "NAME", "tool_name"))
    text = code.literal(code.argument(details, "description")) or ast.get_docstring(node) or ""
    is_base = any(node in code.values(base) for other in code.every(ast.ClassDef) for base in other.bases)
    if (name or body) and (listed or not is_base):
        yield Tool(name or node.name, node, body, text, _schema_parameters(code, code.argument(details, *SCHEMA_KEYS)))
    elif listed and node.bases and not is_base:
        yield Tool(node.name, node, None, text, fields_of(node))


def _calls_in(code: Code, node: ast.ClassDef, name: str) -> list[ast.Call]:
    return [call for call in code.calls.get(name, []) if node in code.enclosing(call)]


def _made(code: Code, call: ast.Call) -> Iterator[Tool]:
    """Tools made by a call, such as `FunctionTool.from_defaults(fn=search)`."""
    maker = last_name(call)
    if isinstance(call.func, ast.Attribute) and maker.startswith("from_"):
        maker = last_name(call.func.value)
    if not (MAKER.fullmatch(maker) or _is_schema(code, call)):
        return
    if maker == "pydantic_function_tool":
        models = [value for each in call.args for value in code.values(each) if isinstance(value, ast.ClassDef)]
        for tool in (tool for model in models for tool in class_tools(code, model, listed=True)):
            yield replace(tool, name=code.literal(code.argument(call, "name")) or tool.name)
        return
    handlers = [code.argument(call, *HANDLER_KEYS), *call.args]
    bodies: list[ast.AST | None] = [*next(filter(None, map(code.callables, handlers)), [])]
    for body in bodies or [None]:
        if body and (decorated := list(tools_at(code, body))):
            yield from decorated
        elif (tool := _described(code, call, body)).name:
            # With no function of the project's, the handler is a library's, as in `func=PythonREPL().run`.
            yield tool if body else replace(tool, builtin=code.maker(next(filter(None, handlers), None)))


def _in_schema(code: Code, node: ast.Dict) -> Iterator[Tool]:
    wrapped = code.values(code.argument(node, "function", "toolSpec"))
    described = [inner for inner in wrapped if {"name", "description"} <= entries(inner).keys()]
    schema = described[0] if described else node
    name = code.argument(schema, "name")
    if name is None:
        return
    bodies = code.callables(code.argument(node, *HANDLER_KEYS))
    if not (described or _is_schema(code, node) or (bodies and "description" in entries(node))):
        return
    # A helper that builds schemas declares one tool for each function or name that it is given.
    names = code.values(name)
    for each in names:
        if isinstance(each, ast.Attribute) and each.attr == "__name__":
            for function in code.callables(each.value):
                yield from list(tools_at(code, function)) or [Tool(last_name(function), function, function)]
        elif len(names) > 1 and (text := code.literal(each)):
            yield Tool(text, each)
        elif code.literal(each):
            yield _described(code, schema, bodies[0] if bodies else None)


def _is_schema(code: Code, node: ast.AST) -> bool:
    given = entries(node)
    if "name" not in given:
        return False
    if "parameters" in given:
        settings = [getattr(value, "value", None) for value in entries(given["parameters"]).values()]
        is_config = any(type(value) in (int, float) for value in settings)
        return not is_config and ("description" in given or bool(_schema_parameters(code, given["parameters"])))
    return "input_schema" in given or "inputSchema" in given


def _described(code: Code, declaration: ast.AST, body: ast.AST | None) -> Tool:
    """The tool that a decorator, a call or a schema describes."""
    metadata = code.values(code.argument(declaration, "metadata"))
    details = next((each for each in metadata if code.argument(each, "name")), declaration)
    names = [code.argument(details, "name", "name_override", "tool_name"), *getattr(declaration, "args", [])[:2]]
    renamings = code.scope[declaration].names.get(f"{code.bound_name(declaration) or last_name(body)}.name", [])
    name = next(filter(None, map(code.literal, [*renamings, *names])), last_name(body))
    match declaration:
        case ast.Call(ast.Attribute(agent, "as_tool")) if not name:
            name = last_name(agent)
    text = code.text(code.argument(details, "description", "description_override", "tool_description")) or ""
    parameters = _schema_parameters(code, code.argument(declaration, *SCHEMA_KEYS))
    decorated = body if declaration in getattr(body, "decorator_list", []) else None
    return Tool(name, decorated or declaration, body, text, parameters)


def _schema_parameters(code: Code, schema: ast.AST | None) -> list[Parameter]:
    """The parameters in a JSON schema or a model class."""
    for value in code.results(schema):
        if isinstance(value, ast.ClassDef):
            return fields_of(value)
        value = entries(value).get("json", value)
        required = {code.text(name) for name in code.items(entries(value).get("required"))}
        for properties in code.values(entries(value).get("properties")):
            return [
                Parameter(name=name, annotation=code.text(entries(shape).get("type")), required=name in required)
                for name, shape in entries(properties).items()
            ]
    return []

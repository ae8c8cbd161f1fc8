"""The agent's tools, however they are declared."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from evalkit.core.analysis.code import Code, Def, entries, last_name, parameters_of
from evalkit.core.analysis.reach import reach_of, reach_of_builtin
from evalkit.core.analysis.sources import Module
from evalkit.records.profile import Function, Parameter

DECORATOR = re.compile(
    r"(?i)(?:^|\.)(?!call_|wrap_|on_|before_|after_|trace|log)\w*tool(?:_plain)?$|tool\w*\.(?:register|add)$"
    r"|(?:kernel|ai)_function$|register_for_llm$"
)
TOOL_LIST = re.compile(
    r"(?i)(?:\w*_)?(?:tools|tool(?:kit|box|set)s?|tools?_?(?:list|map|mapping|registry|dict|table|dispatch|by_name"
    r"|func\w*|fns|handlers|impl\w*|schemas?|specs?|def\w*)|available_(?:functions|actions)|known_actions"
    r"|function_(?:map|registry|declarations))"
)
TOOL_KEYWORDS = {"tools", "toolsets", "functions", "function_declarations", "mcp_servers", "tools_or_functions"}
# Calls that take tools without a keyword, with the argument's position.
TAKERS = {"bind_tools": 0, "ToolNode": 0, "from_tools": 0, "from_tools_or_functions": 0, "initialize_agent": 0}
TAKERS |= {"FunctionToolset": 0, "create_react_agent": 1, "create_agent": 1, "create_tool_calling_agent": 1}
MAKER = re.compile(r"(?:Structured|Function|QueryEngine|Retriever)?Tool(?:Def\w*|Spec)?|(?:function_|as_|beta_)?tool")
REGISTRAR = re.compile(r"(?:add|register)_(?:tool|function)|create_retriever_tool")
SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "params_json_schema", "args_schema", "inputs")
HANDLER_KEYS = ("func", "fn", "function", "coroutine", "async_fn", "handler", "on_invoke_tool", "callable", "execute")
RUN_METHODS = ("_run", "forward", "run", "execute", "_execute", "__call__", "call", "invoke", "_arun")
FILLED_BY_FRAMEWORK = re.compile(r"Context|ToolRuntime|Injected|RunnableConfig|CallbackManager")
HOSTED = re.compile(r"web_search|web_fetch|file_search|code_interpreter|code_execution|bash|computer|text_editor")


@dataclass
class Tool:
    """One declaration. `body` is the code that a call runs, and `builtin` the full name of a library's own tool."""

    name: str
    node: ast.AST
    body: ast.AST | None = None
    text: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    builtin: str = ""


def find_tools(code: Code, named: list[Module]) -> list[Function]:
    """The tools that are handed to an agent or declared for one, in the order of the source."""
    listed = [tool for holder in _holders(code) for tool in _listed(code, holder)]
    used = {last_name(node) for node in code.every(ast.Name, ast.Attribute)}
    # An imported module may be a shared library of tools, of which this agent takes only some.
    declared = [
        tool
        for tool in _declared(code)
        if not listed or code.scope[tool.node].module in named or not _unused(code, tool.node, used)
    ]
    tools = _merged(code, [*declared, *listed]) or list(_called_directly(code))
    files = [module.file for module in code.sources.modules.values()]
    records = [_record(code, tool) for tool in [*tools, *_code_agents(code)]]
    return sorted(records, key=lambda tool: (files.index(tool.file), tool.line))


def _holders(code: Code) -> Iterator[ast.AST]:
    """The expressions that hold tools."""
    yield from (keyword.value for keyword in code.every(ast.keyword) if keyword.arg in TOOL_KEYWORDS)
    yield from (given for node in code.every(ast.Dict) if (given := entries(node).get("tools")))
    for name, position in TAKERS.items():
        yield from (call.args[position] for call in code.calls.get(name, []) if len(call.args) > position)
    for name, value in code.bindings:
        if TOOL_LIST.fullmatch(name) and isinstance(value, ast.expr) and not isinstance(value, ast.Call):
            yield value


def _listed(code: Code, holder: ast.AST) -> Iterator[Tool]:
    for item in code.items(holder):
        if tools := list(_tools_at(code, item)):
            yield from tools
        elif isinstance(item, ast.Dict):
            yield from _dispatched(code, item)
        elif isinstance(item, Def):
            yield Tool(item.name, item, item)
        elif isinstance(item, ast.ClassDef):
            yield from _class_tools(code, item, listed=True)
        elif isinstance(item, ast.Call) and (own := [v for v in code.values(item.func) if isinstance(v, ast.ClassDef)]):
            yield from _class_tools(code, own[0], listed=True)
        elif tool := _builtin(code, item, holder):
            yield tool


def _declared(code: Code) -> Iterator[Tool]:
    for node in [*code.functions, *code.every(ast.ClassDef), *code.every(ast.Call), *code.every(ast.Dict)]:
        yield from _tools_at(code, node)


def _unused(code: Code, node: ast.AST, used: set[str]) -> bool:
    if not isinstance(node, Def | ast.ClassDef) or node.name in used:
        return False
    # Only a library's own decorator is known not to register what it decorates.
    return all(code.dotted(_callee(decorator)) for decorator in node.decorator_list)


def _tools_at(code: Code, node: ast.AST) -> Iterator[Tool]:
    """The tools that a node declares by its very shape, wherever it stands."""
    if isinstance(node, Def) and node in code.scope[node].names[node.name]:
        for decorator in node.decorator_list:
            if DECORATOR.search(code.dotted(_callee(decorator)) or ast.unparse(_callee(decorator))):
                yield _described(code, decorator, node)
                return
    elif isinstance(node, ast.ClassDef):
        yield from _class_tools(code, node, listed=False)
    elif isinstance(node, ast.Dict) and (tool := _schema(code, node)):
        yield tool
    elif isinstance(node, ast.Call) and node not in getattr(code.parent[node], "decorator_list", []):
        yield from _made(code, node)


def _made(code: Code, call: ast.Call) -> Iterator[Tool]:
    """Tools made by a call, such as `FunctionTool.from_defaults(fn=search)`."""
    maker = last_name(call)
    if isinstance(call.func, ast.Attribute) and maker.startswith("from_"):
        maker = last_name(call.func.value)
    has_schema = code.argument(call, "name") and code.argument(call, *SCHEMA_KEYS[:3])
    if not (
        MAKER.fullmatch(maker) or REGISTRAR.fullmatch(maker) or (has_schema and code.argument(call, "description"))
    ):
        return
    given = [code.argument(call, *HANDLER_KEYS), *call.args]
    bodies = next(filter(None, (_callables(code, each) for each in given)), [])
    for body in bodies or [None]:
        if isinstance(body, Def) and (decorated := list(_tools_at(code, body))):
            yield from decorated
        elif (tool := _described(code, call, body)).name:
            yield tool


def _described(code: Code, declaration: ast.expr, body: ast.AST | None) -> Tool:
    """The tool that a decorator, a call or a schema describes."""
    details = next(iter(code.values(code.argument(declaration, "metadata"))), declaration)
    details = details if code.argument(details, "name") else declaration
    names = [code.argument(details, "name", "name_override", "tool_name"), *getattr(declaration, "args", [])[:2]]
    name = next((text for each in names if (text := _literal(code, each))), last_name(body))
    if last_name(declaration) == "as_tool" and isinstance(declaration, ast.Call) and not name:
        name = last_name(getattr(declaration.func, "value", None))
    text = code.text(code.argument(details, "description", "description_override", "tool_description")) or ""
    parameters = _schema_parameters(code, code.argument(declaration, *SCHEMA_KEYS))
    return Tool(name, body if isinstance(body, Def) else declaration, body, text, parameters)


def _schema(code: Code, node: ast.Dict) -> Tool | None:
    given = entries(node)
    for wrapper in ("function", "toolSpec"):
        for inner in code.values(given.get(wrapper)):
            if isinstance(inner, ast.Dict) and inner is not node and "description" in entries(inner):
                return tool if (tool := _described(code, inner, None)).name else None
    if "name" not in given:
        return None
    body = next(iter(_callables(code, code.argument(node, *HANDLER_KEYS))), None)
    typed = given.keys() & {"input_schema", "inputSchema"} or (
        "parameters" in given and ("description" in given or _schema_parameters(code, given["parameters"]))
    )
    tool = _described(code, node, body)
    return tool if tool.name and (typed or (body and "description" in given)) else None


def _schema_parameters(code: Code, schema: ast.AST | None) -> list[Parameter]:
    for value in code.results(schema):
        if isinstance(value, ast.ClassDef):
            return [
                Parameter(name=last_name(each.target), annotation=ast.unparse(each.annotation), required=_needed(each))
                for each in value.body
                if isinstance(each, ast.AnnAssign)
            ]
        value = entries(value).get("json", value)
        required = {code.text(name) for name in code.items(entries(value).get("required"))}
        for properties in code.values(entries(value).get("properties")):
            return [
                Parameter(name=name, annotation=code.text(entries(shape).get("type")), required=name in required)
                for name, shape in entries(properties).items()
            ]
    return []


def _needed(attribute: ast.AnnAssign) -> bool:
    default = attribute.value
    if isinstance(default, ast.Call):
        default = entries(default).get("default") or next(iter(default.args), None)
    return default is None or ast.unparse(default) == "..."


def _class_tools(code: Code, node: ast.ClassDef, listed: bool) -> Iterator[Tool]:
    bases = " ".join(last_name(base) for base in node.bases)
    if re.search(r"Toolkit\b|ToolSpec\b", bases):
        registered = [
            call.args[0] for call in code.calls.get("register", []) if call.args and node in code.enclosing(call)
        ]
        methods = [method for each in registered for method in _callables(code, each)]
        names = {code.text(name) for name in code.items(code.argument(node, "spec_functions"))}
        methods += [method for method in node.body if isinstance(method, Def) and method.name in names]
        yield from (Tool(last_name(method), method, method) for method in methods)
        return
    body = next((method for name in RUN_METHODS for method in code.member(node, name) if isinstance(method, Def)), None)
    names_given = [code.argument(node, "name", "NAME", "tool_name")]
    names_given += [
        entries(call).get("name") for call in code.calls.get("__init__", []) if node in code.enclosing(call)
    ]
    name = next((text for given in names_given if (text := _literal(code, given))), None)
    is_base = any(node in code.values(base) for other in code.every(ast.ClassDef) for base in other.bases)
    if (listed and (body or name)) or (re.search(r"Tool\b", bases) and (name or body) and not is_base):
        text = _literal(code, code.argument(node, "description")) or ast.get_docstring(node) or ""
        parameters = _schema_parameters(code, code.argument(node, *SCHEMA_KEYS))
        yield Tool(name or node.name, node, body, text, parameters)
    elif listed and node.bases and not is_base:
        yield Tool(node.name, node, None, ast.get_docstring(node) or "", _schema_parameters(code, node))


def _dispatched(code: Code, table: ast.Dict) -> Iterator[Tool]:
    """The tools in a dict of names to functions, or the one that a provider hosts, such as {"type": "web_search"}."""
    if hosted := HOSTED.match(code.text(entries(table).get("type")) or ""):
        yield Tool(code.text(entries(table).get("name")) or hosted[0], table, builtin=hosted[0])
    elif not entries(table).keys() & {"name", "type", "role"}:
        for name, value in entries(table).items():
            for item in code.values(value):
                inner = [item, *entries(item).values(), *getattr(item, "elts", [])]
                if own := list(_tools_at(code, item)):
                    yield from own
                elif bodies := [body for each in inner for body in _callables(code, each)]:
                    yield Tool(name, bodies[0] if isinstance(bodies[0], Def) else value, bodies[0])
                elif isinstance(item, ast.Call):
                    yield from _listed(code, item)


def _builtin(code: Code, item: ast.AST, holder: ast.AST) -> Tool | None:
    """A library's own tool, toolkit or MCP server, placed where the agent takes it."""
    origin = item
    if isinstance(item, ast.Call) and isinstance(item.func, ast.Attribute) and "tool" in item.func.attr:
        origin = next((value for value in code.results(item.func.value) if isinstance(value, ast.Call)), item)
    dotted = code.dotted(_callee(origin))
    if "." not in dotted.strip(".") or dotted.partition(".")[0] in ("json", "os", "typing", "streamlit"):
        return None
    name = dotted.rpartition(".")[2]
    if isinstance(origin, ast.Call):
        if not (name[0].isupper() or "tool" in name):
            return None
        return Tool(_literal(code, code.argument(origin, "name")) or name, origin, builtin=dotted)
    mentions = (node for node in ast.walk(holder) if isinstance(node, ast.Name | ast.Attribute))
    return Tool(name, next((node for node in mentions if item in code.values(node)), item), builtin=dotted)


def _code_agents(code: Code) -> Iterator[Tool]:
    """Agents that act by running the code their model writes."""
    runners = [*code.calls.get("CodeAgent", []), *code.calls.get("CodeActAgent", [])]
    runners += [
        call for call in code.calls.get("Agent", []) if getattr(entries(call).get("allow_code_execution"), "value", 0)
    ]
    for call in runners[:1]:
        yield Tool(
            "python_interpreter", call, text="Runs the code that the model writes.", builtin="python_interpreter"
        )


def _called_directly(code: Code) -> Iterator[Tool]:
    """For an agent that declares no tools: the functions of a `tools` module that the rest of it uses."""
    public = {
        function: module
        for module in code.sources.modules.values()
        if re.search(r"(?:^|[/_])tools(?:\.py$|/)", f"{module.path.parent.name}/{module.path.name}")
        for function in module.tree.body
        if isinstance(function, Def) and not function.name.startswith("_")
    }
    used = {
        value
        for node in (code.every(ast.Name, ast.Attribute) if public else [])
        for value in code.values(node)
        if isinstance(value, Def) and public.get(value) not in (None, code.scope[node].module)
    }
    by_name = any(
        code.values(call.args[0])[:1] == [m.tree]
        for call in code.calls.get("getattr", [])
        for m in public.values()
        if call.args
    )
    yield from (Tool(function.name, function, function) for function in public if by_name or function in used)


def _merged(code: Code, tools: list[Tool]) -> list[Tool]:
    """One tool for each name: a schema joins the function that implements it."""
    renamed = {tool.body for tool in tools if tool.body and tool.name != last_name(tool.body)}
    schemas = {tool.name for tool in tools if tool.body is None}
    merged: dict[str, Tool] = {}
    for tool in sorted(tools, key=lambda tool: tool.body is None):
        if tool.body in renamed and tool.name == last_name(tool.body) and tool.name not in schemas:
            continue
        first = merged.setdefault(tool.name, tool)
        first.text, first.parameters = first.text or tool.text, first.parameters or tool.parameters
    for tool in merged.values():
        if tool.body is None and (not tool.builtin or isinstance(tool.node, ast.Dict)):
            tool.body = _implementation(code, tool)
    return list(merged.values())


def _implementation(code: Code, tool: Tool) -> ast.AST | None:
    """The function that a dispatch dict, an `if name == ...` branch or its own name ties to a schema."""
    namesakes = re.compile(
        rf"_?(?:(?:tool|handle|run|execute|exec|do)_)?{re.escape(tool.name)}(?:_(?:tool|impl|handler))?"
    )
    named = [function for function in code.functions if namesakes.fullmatch(function.name)]
    named.sort(key=lambda function: code.scope[function].module is not code.scope[tool.node].module)
    for table in code.every(ast.Dict):
        if bodies := _callables(code, entries(table).get(tool.name)):
            return bodies[0]
    for branch in [*code.every(ast.If), *code.every(ast.match_case)]:
        match branch:
            case ast.If(ast.Compare(_, [ast.Eq()], [label])) | ast.match_case(ast.MatchValue(label)):
                if _literal(code, label) == tool.name:
                    calls = [node for line in branch.body for node in ast.walk(line) if isinstance(node, ast.Call)]
                    called = list(dict.fromkeys(body for call in calls for body in _callables(code, call.func)))
                    called = [function for function in called if function in named] or called
                    return called[0] if len(called) == 1 else ast.Module(branch.body, [])
    return named[0] if named else None


def _record(code: Code, tool: Tool) -> Function:
    body = tool.body
    if isinstance(body, ast.Lambda) and isinstance(body.body, ast.Call):
        # `lambda args: refund(**args)` only hands the call on.
        for function in _callables(code, body.body.func)[:1]:
            body = function
    own = parameters_of(body) if isinstance(body, Def) else []
    own = [each for each in own if not FILLED_BY_FRAMEWORK.search(each.annotation or "")]
    symbol = code.symbol(body) if isinstance(body, Def) else "<lambda>" if isinstance(body, ast.Lambda) else None
    # A tool class is cited at its own line, unless it inherits its code from another file.
    in_class = isinstance(tool.node, ast.ClassDef) and body and code.scope[body].module is code.scope[tool.node].module
    same_names = {each.name for each in own} == {each.name for each in tool.parameters}
    return Function(
        name=tool.name,
        **code.place(body if body and symbol and not in_class else tool.node),
        text=tool.text or (ast.get_docstring(body) if isinstance(body, Def) else "") or "",
        parameters=own if not tool.parameters or (same_names and all(p.annotation for p in own)) else tool.parameters,
        symbol=symbol,
        reach=reach_of(code, tool.body) if tool.body else reach_of_builtin(tool.builtin),
    )


def _callables(code: Code, node: ast.AST | None) -> list[ast.AST]:
    return [value for value in code.values(node) if isinstance(value, Def | ast.Lambda)]


def _callee(node: ast.AST) -> ast.AST:
    return node.func if isinstance(node, ast.Call) else node


def _literal(code: Code, node: ast.AST | None) -> str | None:
    """A string that is written out in full, or that a property returns."""
    if isinstance(node, Def):
        node = next(iter(code.inside[node].names.get("return", [])), None)
    return next((code.text(value) for value in code.values(node) if isinstance(value, ast.Constant)), None)

"""An agent's tools: those handed to it and those declared for it, each tied to the code that it runs."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.dispatch import Dispatch
from evalkit.core.analysis.reach import reach_of, reach_of_name
from evalkit.core.analysis.syntax import Def, callee, entries, keys_read, last_name, parameters_of
from evalkit.core.analysis.tool_shapes import Tool, class_tools, tools_at
from evalkit.records.profile import Function

TOOL_LIST = re.compile(
    r"(?i)(?:\w*_)?(?:tools|tool(?:kit|box|set)s?|tools?_?(?:list|map|mapping|registry|dict|table|dispatch|by_name"
    r"|func\w*|fns|handlers|impl\w*|schemas?|specs?|def\w*)|available_(?:functions|actions)|known_actions"
    r"|function_(?:map|registry|declarations))"
)
LIKELY_TOOL_LIST = re.compile(r"(?i)_?(?:actions|functions|dispatch|skills|registry)")
TOOLBOX = re.compile(r"^/tools/|[/_]tools$")
TOOL_KEYWORDS = {"tools", "toolsets", "builtin_tools", "functions", "function_declarations", "mcp_servers"}
# Calls that take tools without a keyword, with the argument's position.
TAKERS = dict.fromkeys(["bind_tools", "ToolNode", "from_tools", "from_tools_or_functions", "initialize_agent"], 0)
TAKERS |= dict.fromkeys(["FunctionToolset", "CodeAgent", "ToolCallingAgent"], 0)
TAKERS |= dict.fromkeys(["create_react_agent", "create_agent", "create_tool_calling_agent"], 1)
NOT_TOOLS = {"omit", "load_tools", "ClientSession", "create_handoff_tool"}
ALL_IN_ONE = {"args", "arguments", "input", "tool_input", "params"}
FILLED_BY_FRAMEWORK = re.compile(r"Context|ToolRuntime|Injected|RunnableConfig|CallbackManager")
HOSTED = re.compile(r"web_search|web_fetch|file_search|code_interpreter|code_execution|bash|computer|text_editor")


def find_tools(code: Code) -> list[Function]:
    """The agent's tools, in the order of the source."""
    listed = [tool for holder in _holders(code) for tool in _listed(code, holder)]
    shapes = code.every(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Call, ast.Dict)
    declared = [tool for node in shapes for tool in tools_at(code, node)]
    if listed and not code.sources.loads_plugins:
        used = {last_name(node) for node in code.every(ast.Name, ast.Attribute) if not _is_assigned_to(code, node)}
        declared = [tool for tool in declared if not _left_out(code, tool.node, used)]
    tools = [*declared, *listed, *_named_builtins(code)] or list(_called_directly(code)) or _in_likely_lists(code)
    if code.sources.mcp_servers:  # The server's own tools were read, so its client does not stand in for them.
        tools = [tool for tool in tools if "mcp" not in tool.builtin.lower()]
    records = [_record(code, tool) for tool in _merged(code, tools)]
    # Wrapping a dispatcher that serves several tools would report every call under one name.
    sharing = Counter((tool.file, tool.line, tool.symbol) for tool in records)
    records = [
        replace(tool, symbol=None) if sharing[tool.file, tool.line, tool.symbol] > 1 else tool for tool in records
    ]
    order = {module.file: index for index, module in enumerate(code.sources.modules.values())}
    return sorted(records, key=lambda tool: (order[tool.file], tool.line))


def _holders(code: Code) -> Iterator[ast.AST]:
    """The expressions that hold tools."""
    yield from (keyword.value for keyword in code.every(ast.keyword) if keyword.arg in TOOL_KEYWORDS)
    yield from (given for node in code.every(ast.Dict) if (given := entries(node).get("tools")))
    for name, position in TAKERS.items():
        yield from (call.args[position] for call in code.calls.get(name, []) if len(call.args) > position)
    yield from (value for name, value in code.bindings if name.partition(".")[2] in TOOL_KEYWORDS)
    yield from _variables(code, TOOL_LIST)


def _variables(code: Code, pattern: re.Pattern[str]) -> Iterator[ast.AST]:
    for name, value in code.bindings:
        is_written_out = not isinstance(value, ast.Call | ast.Await) or last_name(value) in ("dict", "list")
        if pattern.fullmatch(name) and isinstance(value, ast.expr) and is_written_out:
            yield value


def _listed(code: Code, holder: ast.AST) -> Iterator[Tool]:
    for item in code.items(holder):
        classes = [value for value in code.values(callee(item)) if isinstance(value, ast.ClassDef)]
        if tools := list(tools_at(code, item)):
            yield from tools
        elif isinstance(item, ast.Dict) or (isinstance(item, ast.Call) and last_name(item) == "dict"):
            yield from _in_table(code, item)
        elif isinstance(item, Def):
            yield from (Tool(last_name(each), each, each) for each in _wrapped_by(code, item) or [item])
        elif classes:
            yield from (tool for each in classes for tool in class_tools(code, each, listed=True))
        elif tool := _builtin(code, item, holder):
            yield tool


def _wrapped_by(code: Code, function: Def) -> list[ast.AST]:
    """For the inner function of `logged(search)`, what it wraps."""
    outer = code.scope[function].node
    given = outer.args.args[:1] if isinstance(outer, Def) and not parameters_of(function) else []
    return [wrapped for parameter in given for wrapped in code.callables(parameter)]


def _left_out(code: Code, node: ast.AST, used: set[str]) -> bool:
    """Whether a tool is defined and never mentioned again. Only a library's decorator is known not to register it."""
    name = code.bound_name(node)
    if not name or name in used or isinstance(node, ast.Dict):
        return False
    return all(code.dotted(callee(maker)) for maker in getattr(node, "decorator_list", [node]))


def _is_assigned_to(code: Code, node: ast.AST) -> bool:
    return any(isinstance(getattr(each, "ctx", None), ast.Store) for each in (node, code.parent[node]))


def _in_table(code: Code, table: ast.AST) -> Iterator[Tool]:
    """The tools in a dict of names to functions, or the one that a provider hosts, such as {"type": "web_search"}."""
    if hosted := HOSTED.match(code.text(entries(table).get("type")) or ""):
        yield Tool(code.text(entries(table).get("name")) or hosted[0], table, builtin=hosted[0])
    elif not entries(table).keys() & {"name", "type", "role"}:
        for name, value in entries(table).items():
            for item in code.values(value):
                inner = [item, *entries(item).values(), *getattr(item, "elts", [])]
                if declared := list(tools_at(code, item)):
                    yield from declared
                elif bodies := [body for each in inner for body in code.callables(each)]:
                    texts = [code.argument(item, "description"), *getattr(item, "elts", [])]
                    yield Tool(name, value, bodies[0], next(filter(None, map(code.literal, texts)), ""))
                elif isinstance(item, ast.Call) and table not in code.items(item):
                    yield from _listed(code, item)
                elif code.dotted(item) in ("eval", "exec") or "." in code.dotted(item):
                    yield Tool(name, value, value)


def _builtin(code: Code, item: ast.AST, holder: ast.AST) -> Tool | None:
    """A library's own tool, toolkit or MCP server, placed where the agent takes it."""
    match item:
        case ast.Call(ast.Attribute(owner, method)) | ast.Attribute(owner, method) if "tool" in method:
            item = next((value for value in code.results(owner) if isinstance(value, ast.Call)), item)
    dotted = code.dotted(callee(item))
    name = dotted.rpartition(".")[2]
    if "." not in dotted.strip(".") or name.isupper() or name in NOT_TOOLS:
        return None
    if isinstance(item, ast.Call):
        is_tool = name[0].isupper() or "tool" in name
        return Tool(code.literal(code.argument(item, "name")) or name, item, builtin=dotted) if is_tool else None
    mentions = (node for node in ast.walk(holder) if isinstance(node, ast.Name | ast.Attribute))
    return Tool(name, next((node for node in mentions if item in code.values(node)), item), builtin=dotted)


def _named_builtins(code: Code) -> Iterator[Tool]:
    """Tools that a library supplies when asked by name, and the interpreter of an agent that acts by writing code."""
    names = [keyword.value for keyword in code.every(ast.keyword) if keyword.arg == "allowed_tools"]
    names += [each for call in code.calls.get("load_tools", []) for each in call.args[:1]]
    for item in (item for each in names for item in code.items(each)):
        if (name := code.literal(item)) and not name.startswith("mcp__"):
            yield Tool(name, item, builtin=name)
    for call in code.every(ast.Call):
        switch = code.values(code.argument(call, "allow_code_execution", "allow_dangerous_code"))
        is_code_agent = last_name(call) in ("CodeAgent", "CodeActAgent") and code.dotted(call.func)
        if is_code_agent or any(getattr(value, "value", True) for value in switch):
            yield Tool("python_interpreter", call, text="Runs code that the model writes.", builtin="interpreter")


def _in_likely_lists(code: Code) -> list[Tool]:
    return [tool for holder in _variables(code, LIKELY_TOOL_LIST) for tool in _listed(code, holder) if tool.body]


def _called_directly(code: Code) -> Iterator[Tool]:
    """For an agent that declares no tools: the functions of a `tools` module that the rest of it uses."""
    modules = code.sources.modules.values()
    toolboxes = [module for module in modules if TOOLBOX.search(f"/{module.path.parent.name}/{module.path.stem}")]
    if not toolboxes:
        return
    others = set(modules).difference(toolboxes)
    mentions = [node for node in code.every(ast.Name, ast.Attribute) if code.scope[node].module in others]
    used = {value for node in mentions for value in code.values(node)}
    by_name = {value for call in code.calls.get("getattr", []) for each in call.args[:1] for value in code.values(each)}
    for module in toolboxes:
        for function in module.tree.body:
            public = isinstance(function, Def) and not function.name.startswith("_")
            if public and (function in used or module.tree in by_name):
                yield Tool(last_name(function), function, function)


def _merged(code: Code, tools: list[Tool]) -> Iterable[Tool]:
    """One tool for each name that the model calls: a schema joins the function that implements it."""
    merged: dict[str, Tool] = {}
    for tool in sorted(tools, key=lambda tool: tool.body is None):
        first = merged.setdefault(tool.name, tool)
        first.text, first.parameters = first.text or tool.text, first.parameters or tool.parameters
    dispatch = Dispatch(code)
    for tool in merged.values():
        if tool.body is None and (not tool.builtin or isinstance(tool.node, ast.Dict)):
            tool.body = dispatch.code_for(tool.name, tool.node)
    renamed = {tool.body for tool in merged.values() if tool.name != last_name(tool.body)}
    return [tool for tool in merged.values() if not (tool.node in renamed and tool.name == last_name(tool.node))]


def _record(code: Code, tool: Tool) -> Function:
    body = tool.body
    if isinstance(body, ast.Lambda) and isinstance(body.body, ast.Call):
        # `lambda args: refund(**args)` only hands the call on.
        body = next((each for each in code.callables(body.body.func) if last_name(each) == tool.name), body)
    symbol = code.symbol(body) if isinstance(body, Def) else "<lambda>" if isinstance(body, ast.Lambda) else None
    place = code.place(body if body and symbol else tool.node)
    if isinstance(tool.node, ast.ClassDef) and code.place(tool.node)["file"] == place["file"]:
        place = code.place(tool.node)
    own = parameters_of(body) if isinstance(body, Def | ast.Lambda) else []
    own = [each for each in own if not FILLED_BY_FRAMEWORK.search(each.annotation or "")]
    if body and len(own) == 1 and own[0].name in ALL_IN_ONE:
        own = keys_read(body, own[0].name) or own
    typed_alike = {each.name for each in own if each.annotation} == {each.name for each in tool.parameters}
    return Function(
        name=tool.name,
        **place,
        text=tool.text or (ast.get_docstring(body) if isinstance(body, Def) else "") or "",
        parameters=own if typed_alike or not tool.parameters else tool.parameters,
        symbol=symbol,
        reach=reach_of(code, tool.body) if tool.body else reach_of_name(tool.builtin or tool.name),
    )

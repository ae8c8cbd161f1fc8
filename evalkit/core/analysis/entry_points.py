"""Where an agent is started, and whether importing it starts it."""

import ast
import re
from collections.abc import Iterator

from evalkit.core.analysis.code import Code, Def, last_name, parameters_of
from evalkit.core.analysis.sources import Module
from evalkit.records.profile import Function, Parameter

AGENT_MAKER = re.compile(
    r"\w*Agent|Crew|Team|Swarm|AgentExecutor|AgentWorkflow|create_\w*agent|create_supervisor|initialize_agent"
)
MODEL_CALL = re.compile(
    r"(?:messages|completions|responses)\.(?:create|stream|parse|tool_runner)$|\.(?:converse|invoke_model)(?:_stream)?$"
    r"|\.generate_content$|^(?:litellm\.)?a?completion$|^ollama\.chat$|^Runner\.run\w*$"
    r"|\.(?:a?invoke|kickoff\w*|run_sync|run_stream|a?print_response|astream\w*|invoke_async|stream_async|cli_app)$"
)
RUN_METHODS = {"run", "arun", "chat", "achat", "stream", "query"}
USUAL_NAME = re.compile(
    r"(?:^|_)(?:answer|run|agent|ask|chat|respond|reply|invoke|handler?|process|query|solve|call)(?:_|$)"
)
QUERY_NAME = re.compile(r"query|question|prompt|message$|input$|text|task|request|msg|topic|instruction|^q$")
SET_UP_NAME = re.compile(r"_*(?:create|build|make|get|init|setup|load)(?:_|$)")
GIVEN_BY_EVALKIT = ("state", "params")
MAX_ENTRY_POINTS = 10


def find_entry_points(code: Code, named: list[Module], tools: list[Function], chosen: str | None) -> list[Function]:
    """Functions, methods and agent objects that can be given a task, best first. `chosen` is the user's choice."""
    tool_places = {(tool.file, tool.symbol) for tool in tools}
    callers = _callers(code)
    running = _running(code, callers)
    ranked: list[tuple[int, Function]] = []
    for function in code.functions:
        symbol, module = code.symbol(function), code.scope[function].module
        entry = Function(
            name=symbol,
            symbol=symbol,
            **code.place(function),
            text=ast.get_docstring(function) or "",
            parameters=parameters_of(function),
        )
        hidden = isinstance(code.scope[function].node, Def) or (
            function.name.startswith("_") and function.name != "__call__"
        )
        if symbol == chosen and module in named:
            ranked.append((100, entry))
        elif not hidden and (module.file, symbol) not in tool_places:
            merit = 5 * (function in running) + 2 * bool(USUAL_NAME.search(function.name)) + 3 * takes_query(entry)
            if merit >= 3 and (function in running or module in named):
                inner = any(isinstance(caller, Def) and _may_start(caller) for caller in callers.get(function, []))
                merit -= 2 * inner + ("." in symbol) + 3 * _asks_at_terminal(function)
                ranked.append((merit + 4 * (module in named) - 3 * bool(SET_UP_NAME.match(function.name)), entry))
    parts = {part for call in agent_calls(code) for keyword in call.keywords for part in code.items(keyword.value)}
    for module in code.sources.modules.values():
        for name, bound in code.inside[module.tree].names.items():
            if isinstance(bound[-1], ast.expr) and (made := agents_in(code, bound[-1])):
                entry = Function(name=name, symbol=name, **code.place(bound[-1]), text=f"{last_name(made[0])} object")
                merit = 7 + 4 * (module in named) - 3 * (made[0] in parts) + (last_name(made[0]) == "compile")
                ranked.append((100 if name == chosen and module in named else merit, entry))
    ranked.sort(key=lambda pair: -pair[0])
    return [entry for _, entry in ranked[:MAX_ENTRY_POINTS]]


def takes_query(entry: Function) -> bool:
    """Whether a function can be called with one text."""
    given = [each for each in entry.parameters if each.name not in GIVEN_BY_EVALKIT]
    return bool(given) and is_query(given[0]) and not any(each.required for each in given[1:])


def is_query(parameter: Parameter) -> bool:
    if parameter.annotation:
        return bool(re.match(r"'?(?:Optional\[)?str\b", parameter.annotation))
    return bool(QUERY_NAME.search(parameter.name))


def agent_calls(code: Code) -> list[ast.Call]:
    """The calls that make a framework's agent."""
    return [call for call in code.every(ast.Call) if _makes_agent(code, call)]


def agents_in(code: Code, node: ast.AST) -> list[ast.Call]:
    return [value for value in code.results(node) if isinstance(value, ast.Call) and _makes_agent(code, value)]


def runs_agent(code: Code, call: ast.Call) -> bool:
    """Whether a call, by itself, asks a model or a framework's agent for something."""
    if isinstance(call.func, ast.Attribute) and call.func.attr in RUN_METHODS and agents_in(code, call.func.value):
        return True
    owner = f"{last_name(call.func.value)}." if isinstance(call.func, ast.Attribute) else ""
    if MODEL_CALL.search(owner + last_name(call)):
        return not any(isinstance(value, Def) for value in code.values(call.func))
    return isinstance(call.func, ast.Name | ast.Attribute) and bool(agents_in(code, call.func))


def import_warnings(code: Code, entry_points: list[Function]) -> Iterator[str]:
    """A warning for each module whose top level runs the agent or waits for a person."""
    running = _running(code, _callers(code))
    best = [(entry.file, entry.line) for entry in entry_points[:1] if takes_query(entry)]
    running |= {node for node in code.functions if (code.scope[node].module.file, node.lineno) in best}
    warned = set()
    for call in sorted(code.every(ast.Call), key=lambda call: call.lineno):
        module = code.scope[call].module
        if module in warned or not on_import(code, call):
            continue
        called = [value for value in code.values(call.func) if isinstance(value, Def)]
        if runs_agent(code, call) or running.intersection(called):
            fault = "runs the agent"
        elif code.dotted(call.func) == "input" or any(map(_asks_at_terminal, called)):
            fault = "waits for input"
        else:
            continue
        warned.add(module)
        advice = 'Move that under `if __name__ == "__main__":`, or every trial repeats it.'
        yield f"{module.file}, line {call.lineno} {fault} on import. {advice}"


def on_import(code: Code, node: ast.AST) -> bool:
    return not any(
        isinstance(outer, Def | ast.Lambda) or (isinstance(outer, ast.If) and "__name__" in ast.unparse(outer.test))
        for outer in code.enclosing(node)
    )


def _makes_agent(code: Code, call: ast.Call) -> bool:
    name = last_name(call)
    if isinstance(call.func, ast.Attribute):
        if name == "compile":
            made = code.results(call.func.value)
            return any(re.search(r"Graph$|supervisor|swarm", last_name(value)) for value in made)
        name = last_name(call.func.value) if name.startswith("from_") else name
    maker = call.func.value if isinstance(call.func, ast.Subscript) else call.func
    return bool(AGENT_MAKER.fullmatch(name) and "." in code.dotted(maker))


def _callers(code: Code) -> dict[ast.AST, list[ast.AST]]:
    callers: dict[ast.AST, list[ast.AST]] = {}
    for call in code.every(ast.Call):
        for called in code.values(call.func):
            if isinstance(called, Def) and called is not code.scope[call].node:
                callers.setdefault(called, []).append(code.scope[call].node)
    return callers


def _running(code: Code, callers: dict[ast.AST, list[ast.AST]]) -> set[ast.AST]:
    """The functions that lead to a model."""
    queue = [code.scope[call].node for call in code.every(ast.Call) if runs_agent(code, call)]
    running = set()
    for function in queue:
        if isinstance(function, Def) and function not in running:
            running.add(function)
            queue += callers.get(function, [])
    return set(running)


def _may_start(function: Def) -> bool:
    parameters = parameters_of(function)
    return bool(parameters) and is_query(parameters[0]) and not _asks_at_terminal(function)


def _asks_at_terminal(function: Def) -> bool:
    return any(isinstance(node, ast.Call) and last_name(node) == "input" for node in ast.walk(function))

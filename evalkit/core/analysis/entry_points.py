"""Where an agent is started, and whether importing it starts it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.sources import Module
from evalkit.core.analysis.syntax import Def, entries, last_name, parameters_of
from evalkit.records.profile import Function, Parameter

AGENT_MAKER = re.compile(
    r"\w*Agent|Crew|Team|Swarm|AgentExecutor|AgentWorkflow|create_\w*agent|create_supervisor|initialize_agent"
)
MODEL_CALL = re.compile(
    r"(?:messages|completions|responses|ChatCompletion)\.(?:create|stream|parse|tool_runner)$|\.(?:converse|invoke_model)(?:_stream)?$"
    r"|\.generate_content$|^(?:litellm\.)?a?completion$|^ollama\.chat$|^Runner\.run\w*$|^with_raw_response\.create$"
    r"|\.(?:a?invoke|kickoff\w*|run_sync|run_stream|a?print_response|astream\w*|invoke_async|stream_async|cli_app)$"
)
RUN_METHODS = {"run", "arun", "chat", "achat", "stream", "query"}
USUAL_NAME = re.compile(
    r"(?:^|_)(?:answer|run|agent|ask|chat|respond|reply|invoke|handler?|process|query|solve|call)(?:_|$)"
)
QUERY_NAME = re.compile(r"query|question|prompt|message$|input$|(?:^|_)text|task|request|msg|topic|instruction|^q$")
LEADER_NAME = re.compile(r"triage|main|root|supervisor|orchestrator|router|coordinator|manager|team")
SERVING = re.compile(r"(?:uvicorn|flask|gradio)\S* (?:run|launch)")
GIVEN_BY_EVALKIT = ("state", "params")
WAITS = "waits for input"
MAX_ENTRY_POINTS = 10

Ranked = tuple[int, Function]


class Starts:
    """The ways into an agent, found from the calls that ask a model. `named` are the modules that the user named."""

    def __init__(self, code: Code, named: list[Module]) -> None:
        self.code, self.named = code, named
        self.model_calls = {call for call in code.every(ast.Call) if _asks_a_model(code, call)}
        requests = [node for node in code.every(ast.Dict) if {"model", "messages"} <= entries(node).keys()]
        self._asking = {code.scope[node].node for node in [*requests, *self.model_calls]}

    def entry_points(self, tools: list[Function], chosen: str | None) -> list[Function]:
        """Functions, methods and agent objects that can be given a task, best first. `chosen` is the user's choice."""
        ranked = [*self._functions(tools, chosen), *_objects(self.code, self.named, chosen)]
        files = [module.file for module in self.named]
        ranked.sort(key=lambda pair: (not (pair[1].name == chosen and pair[1].file in files), -pair[0]))
        return [entry for _, entry in ranked[:MAX_ENTRY_POINTS]]

    def import_warnings(self, entry_points: list[Function]) -> Iterator[str]:
        """A warning for each module whose top level runs the agent, starts a server or waits for a person."""
        code = self.code
        running = _leading_to(code, [*functions_taking_query(code, entry_points[:1]), *self._asking])
        faults: defaultdict[Module, list[tuple[str, int]]] = defaultdict(list)
        for call in filter(lambda call: _on_import(code, call), code.every(ast.Call)):
            if call in self.model_calls or running.intersection(code.callables(call.func)):
                faults[code.scope[call].module].append(("runs the agent", call.lineno))
            elif SERVING.fullmatch(f"{code.maker(call.func)} {last_name(call)}"):
                faults[code.scope[call].module].append(("starts a server", call.lineno))
            elif _waits(code, call):
                faults[code.scope[call].module].append((WAITS, call.lineno))
        for module, found in faults.items():
            fault, line = min(found, key=lambda each: (each[0] != WAITS, each))
            otherwise = "it can only be run as a script" if fault == WAITS else "every trial repeats it"
            advice = f'Move that under `if __name__ == "__main__":`, or {otherwise}.'
            yield f"{module.file}, line {line} {fault} on import. {advice}"

    def _functions(self, tools: list[Function], chosen: str | None) -> Iterator[Ranked]:
        """Functions that lead to a model or build an agent. Where nothing asks a model, the outermost ones."""
        code, asking, named = self.code, self._asking, set(self.named)
        running = _leading_to(code, list(asking))
        tool_places = {(tool.file, tool.symbol) for tool in tools}
        steps = {step for call in code.calls.get("add_node", []) for each in call.args for step in code.callables(each)}
        for function in code.functions:
            entry, is_named = _entry(code, function), code.scope[function].module in named
            runs, usual = function in running, bool(USUAL_NAME.search(function.name))
            builds = not runs and any(agents_in(code, result) for result in code.returns(function))
            inner = any(isinstance(caller, Def) and _may_start(caller) for caller in code.callers.get(function, []))
            outermost = not (asking or inner)
            plausible = is_named and entry.parameters and (usual or outermost) and "tool" not in function.name
            private = isinstance(code.scope[function].node, Def) or re.match(r"_(?!_call__)", function.name)
            is_part = private or function in steps or (entry.file, entry.symbol) in tool_places
            if entry.name == chosen or ((runs or builds or plausible) and not is_part):
                signs = [
                    (5, runs),
                    (4, is_named),
                    (3, takes_query(entry) and not builds),
                    (2, usual),
                    (2, builds),
                    (2, any(QUERY_NAME.search(each.name) for each in entry.parameters)),
                    (-1, "." in entry.name),
                    (-3, inner),
                    (-3, _asks_at_terminal(function)),
                    (-6, function in asking and _is_one_request(function)),
                ]
                yield sum(points for points, shown in signs if shown), entry


def _entry(code: Code, function: Def) -> Function:
    symbol, text = code.symbol(function), ast.get_docstring(function) or ""
    return Function(name=symbol, symbol=symbol, **code.place(function), text=text, parameters=parameters_of(function))


def _is_one_request(function: Def) -> bool:
    """A function that sends its messages once, with no loop, is a step of the agent and not its start."""
    loops = any(isinstance(node, ast.For | ast.While) for node in ast.walk(function))
    return not loops and any(each.name == "messages" for each in parameters_of(function))


def _objects(code: Code, named: list[Module], chosen: str | None) -> Iterator[Ranked]:
    """Agents kept in a module's variables. One that is part of another comes later."""
    parts = {part for call in agent_calls(code) for keyword in call.keywords for part in code.items(keyword.value)}
    for module in code.sources.modules.values():
        for name, bound in code.inside[module.tree].names.items():
            if isinstance(bound[-1], ast.expr) and (made := agents_in(code, bound[-1])):
                entry = Function(name=name, symbol=name, **code.place(bound[-1]), text=f"{last_name(made[0])} object")
                leads = bool(LEADER_NAME.search(name)) or last_name(made[0]) == "compile"
                yield 7 + 4 * (module in named) - 3 * (made[0] in parts and not leads) + leads, entry
            elif name == chosen and module in named and not isinstance(bound[-1], Def):
                yield 0, Function(name=name, symbol=name, **code.place(bound[-1]))


def takes_query(entry: Function) -> bool:
    """Whether a function can be called with one text."""
    given = [each for each in entry.parameters if each.name not in GIVEN_BY_EVALKIT]
    return bool(given) and _is_query(given[0]) and not any(each.required for each in given[1:])


def functions_taking_query(code: Code, entry_points: list[Function]) -> list[Def]:
    places = {(entry.file, entry.line) for entry in entry_points if takes_query(entry)}
    return [function for function in code.functions if (code.scope[function].module.file, function.lineno) in places]


def _is_query(parameter: Parameter) -> bool:
    if parameter.annotation and parameter.required:
        return bool(re.match(r"'?(?:Optional\[)?str\b", parameter.annotation))
    return bool(QUERY_NAME.search(parameter.name))


def agent_calls(code: Code) -> list[ast.Call]:
    """The calls that make a framework's agent."""
    return [call for call in code.every(ast.Call) if _makes_agent(code, call)]


def agents_in(code: Code, node: ast.AST | None) -> list[ast.Call]:
    return [value for value in code.results(node) if isinstance(value, ast.Call) and _makes_agent(code, value)]


def _asks_a_model(code: Code, call: ast.Call) -> bool:
    """Whether a call, by itself, asks a model or a framework's agent for something."""
    if isinstance(call.func, ast.Attribute) and call.func.attr in RUN_METHODS and agents_in(code, call.func.value):
        return True
    owner = f"{last_name(call.func.value)}." if isinstance(call.func, ast.Attribute) else ""
    if MODEL_CALL.search(owner + last_name(call)):
        return not any(isinstance(value, Def) for value in code.values(call.func))
    return isinstance(call.func, ast.Name | ast.Attribute) and bool(agents_in(code, call.func))


def waits_on_import(code: Code, module: Module) -> bool:
    """Whether importing a module asks for input at the terminal, so that nothing can be imported from it."""
    return any(_on_import(code, call) and _waits(code, call) for call in module.every(ast.Call))


def _waits(code: Code, call: ast.Call) -> bool:
    return code.dotted(call.func) == "input" or any(map(_asks_at_terminal, code.callables(call.func)))


def _on_import(code: Code, node: ast.AST) -> bool:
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


def _leading_to(code: Code, functions: list[ast.AST]) -> set[ast.AST]:
    """These functions and all that call them, however indirectly."""
    found: set[ast.AST] = set()
    for function in functions:
        if isinstance(function, Def) and function not in found:
            found.add(function)
            functions += code.callers.get(function, [])
    return found


def _may_start(function: Def) -> bool:
    parameters = parameters_of(function)
    return bool(parameters) and _is_query(parameters[0]) and not _asks_at_terminal(function)


def _asks_at_terminal(function: ast.AST) -> bool:
    return any(isinstance(node, ast.Call) and last_name(node) == "input" for node in ast.walk(function))

"""Clues from the code that a failing trial ran: what was edited, and what a slip of the hand tends to leave."""

import ast
from collections import Counter
from collections.abc import Iterator

from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.contrast import Fact
from evalkit.core.diagnosis.source import Line, Source, called_name, name_of

# What Python or a framework supplies, whether or not the function wants it.
SUPPLIED = {"self", "cls", "args", "kwargs", "state", "params", "config", "runtime", "ctx", "context", "tool_context"}
RANDOM = {"choice", "choices", "shuffle", "sample", "random", "randint", "uniform"}


def in_code(scene: Scene) -> Iterator[Clue]:
    source = scene.source
    yield Clue("entry", source.entry)
    for activity in scene.trail:
        yield from source.once(_in_function, activity.owner)
        yield from _swallowed(scene, activity.owner)
        calls = Counter[str]()
        for line in activity.lines:
            yield from source.once(_in_calls, line)
            yield Clue("random", line, scene.twins and bool(source.called(line) & RANDOM))
            for call in source.nodes(line, ast.Call):
                calls[text := ast.dump(call)] += called_name(call) in source.definitions
                yield Clue("twice", line, calls[text] > 1)


def in_edits(scene: Scene) -> Iterator[Clue]:
    """Edits to what the trial used. One to data or a prompt has no other clues to add to, so it counts for more."""
    source, trail = scene.source, scene.trail
    read = {name_of(node) for line in trail.ran for node in source.nodes(line, ast.Name | ast.Attribute)}
    prompts = source.profile.prompts if scene.steps.uses_model else []
    for line in scene.edits:
        if source.function(line):
            ran = source.owner(line) in trail.functions or not scene.steps.events
            yield Clue("edited", line, ran * (1 if line in trail.ran else 0.8))
        else:
            assigned = set(map(name_of, getattr(source.statement(line), "targets", [])))
            in_prompt = any(p.file == line.file and p.line <= line.number <= (p.end_line or p.line) for p in prompts)
            yield Clue("edited", line, 1.5 if in_prompt or assigned & read else 0.8 * bool(assigned))


def _in_function(source: Source, owner: Line) -> Iterator[Clue]:
    function = source.function(owner)
    nodes = list(ast.walk(function)) if function else []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    used = {name.id for name in names if not isinstance(name.ctx, ast.Store)} | SUPPLIED
    used |= {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
    made = {name.id: name.lineno for name in names}
    made |= {node.arg: node.lineno for node in nodes if isinstance(node, ast.arg)}
    for name, number in made.items():
        yield Clue("unused", Line(owner.file, number), name not in used and not name.startswith("_"))
    for decorator in function.decorator_list if function else ():
        yield Clue("cached", owner, "cache" in ast.unparse(decorator))
    for node in nodes:
        match node:
            case ast.Subscript(slice=ast.Constant(value=key)) if key in source.beside_unread_keys:
                yield Clue("unread", Line(owner.file, node.lineno))
            case ast.Subscript(slice=ast.Slice() as part) | ast.comprehension(ifs=[part, *_]):
                yield Clue("selects", Line(owner.file, part.lineno))


def _in_calls(source: Source, line: Line) -> Iterator[Clue]:
    """Arguments whose names fit another parameter than the one that they are passed to."""
    in_scope = source.once(_names_in, source.owner(line))
    for call in source.nodes(line, ast.Call):
        owner = source.definitions.get(called_name(call))
        if callee := owner and source.function(owner):
            parameters = [parameter.arg for parameter in callee.args.args if parameter.arg not in ("self", "cls")]
            for argument, parameter in zip(call.args, parameters, strict=False):
                if (name := name_of(argument)) != parameter:
                    yield Clue("swapped", line, name in parameters)
                    yield Clue("misnamed", line, isinstance(argument, ast.Name) and parameter in in_scope)


def _names_in(source: Source, owner: Line) -> set[str]:
    function = source.function(owner)
    return {getattr(node, "id", "") or getattr(node, "arg", "") for node in ast.walk(function)} if function else set()


def _swallowed(scene: Scene, owner: Line) -> Iterator[Clue]:
    """An `except` that ran and made no use of its error."""
    for handler in scene.source.once(_blind_handlers, owner):
        if (body := Line(owner.file, handler.body[0].lineno)) in scene.trail.ran:
            yield Clue("swallows", Line(owner.file, handler.lineno), scene.contrast.suspicion(Fact("ran", body)))


def _blind_handlers(source: Source, owner: Line) -> Iterator[ast.ExceptHandler]:
    for node in ast.walk(source.function(owner) or ast.Pass()):
        if isinstance(node, ast.ExceptHandler) and not any(
            isinstance(part, ast.Raise) or getattr(part, "id", "") == node.name for part in ast.walk(node)
        ):
            yield node

"""An agent's prompts, models, sub-agents and example queries."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ruamel.yaml import MappingNode, SequenceNode
from ruamel.yaml.error import YAMLError

from evalkit.core.analysis.code import MAX_TEXT, Code
from evalkit.core.analysis.entry_points import agent_calls, functions_taking_query
from evalkit.core.analysis.private_files import is_private
from evalkit.core.analysis.sources import Module, Sources
from evalkit.core.analysis.syntax import Def, entries, last_name, parts_of
from evalkit.core.files import yaml_reader
from evalkit.core.project import relative
from evalkit.records.profile import Found, Function

PROMPT_KEYS = {"system", "system_prompt", "system_message", "system_instruction", "instructions", "instruction"}
PROMPT_KEYS |= {"backstory", "state_modifier"}
PROMPT_NAME = re.compile(r"(?i)(?:^|_)(?:prompt|instructions?|system|backstory|persona)(?:_(?!user|path|file|name)|$)")
PROMPT_FILE = re.compile(r"[\w./-]{1,200}\.(?:ya?ml|md|txt|j2|jinja2?|prompt)")
PROMPT_IN_YAML = re.compile(r"(?i)prompt|instruction|system|backstory|goal|tasks\.ya?ml")
MODEL_KEYS = ("model", "model_id", "model_name", "modelId", "llm")
MODEL_NAME = re.compile(
    r"(?i)(?:[\w.-]+[:/.])*(?:claude|gpt|o[134]\b|gemini|gemma|llama-?\d|mistral-|mixtral|qwen|deepseek-|nova-|grok-)[\w.:/@-]*"
)
EXAMPLE_LIST = re.compile(
    r"(?i)(?:\w*_)?(?:examples|queries|questions|(?:example|sample|test|demo)_(?:prompts|inputs))"
)
CONTAINERS = re.compile(r"compile$|Crew$|Swarm$|AgentExecutor|AgentWorkflow")
QUOTED_QUERY = re.compile(
    r"""(?:^[ \t]*(?:[-*>]|\d+\.)?[ \t]*|\.py |\w\()["“]([^"”\n]{12,300})["”]"""
    r"""|^[ \t]*(?:[-*>]|\d+\.) +(\w[^\n]{10,300}\?)[ \t]*$"""
)
QUERY_KEYS = ("query", "question", "input", "prompt", "message", "messages", "task", "user_msg", "content")


def find_prompts(code: Code) -> list[Found]:
    found = []
    for label, node in _prompt_places(code):
        for value in code.values(node):
            blocks = [value] if code.text(value) else code.items(value)
            parts = [entries(block).get("text", block) for block in blocks]
            if isinstance(value, Def):
                parts = code.returns(value)
            if text := "\n".join(filter(None, map(code.text, parts))):
                name = code.bound_name(value)
                cited = code.parent[value] if name and isinstance(value, ast.expr) else value
                found.append(Found(name=name or label, **code.place(cited), text=text))
    found = [prompt for prompt in found if " " in prompt.text.strip() or not prompt.text.isascii()]
    return _distinct([*found, *_prompts_in_files(code)])


def find_models(code: Code) -> list[Found]:
    given = [
        code.argument(node, *MODEL_KEYS)
        for node in code.every(ast.Call, ast.Dict)
        if not (isinstance(node, ast.Call) and re.search(r"^evalkit\.|(?i:embed)", code.dotted(node.func)))
    ]
    given += [value for name, value in code.bindings if re.search(r"(?i)model(?:_id|_name)?$", name)]
    values = [value for node in given for value in code.values(node)]
    for call in code.every(ast.Call):
        if re.search(r"(?i)agent$|model|chat|llm|claude|gemini|openai|groq|ollama", last_name(call)):
            named = [value for node in [*call.args[:1], code.argument(call, "id")] for value in code.values(node)]
            values += [value for value in named if MODEL_NAME.fullmatch(code.text(value) or "")]
    texts = {value: code.text(value) or "" for value in values if isinstance(value, ast.Constant)}
    models = [
        Found(name=text, **code.place(value))
        for value, text in texts.items()
        if MODEL_NAME.fullmatch(text) or re.fullmatch(r"(?=.*\d)(?!.*embed)[a-zA-Z][\w.:/@-]{2,100}", text)
    ]
    return _distinct(models)


def find_sub_agents(code: Code) -> list[Found]:
    """The agents of a system that has several."""
    agents = [call for call in agent_calls(code) if not CONTAINERS.search(ast.unparse(call.func))]
    found = []
    for call in agents:
        name = code.text(code.argument(call, "name", "role")) or code.bound_name(call)
        text = code.text(code.argument(call, "handoff_description", "description", "goal")) or ""
        if name in ("", "agent"):
            name = last_name(code.scope[call].node) or code.scope[call].module.path.stem
        found.append(Found(name=name, **code.place(call), text=text))
    return found if len(found) > 1 else []


def find_examples(
    code: Code, model_calls: set[ast.Call], entry_points: list[Function], prompts: list[Found]
) -> list[Found]:
    """The queries that the source itself puts to the agent or lists as examples."""
    starts = set(functions_taking_query(code, entry_points[:3]))
    nodes = [value for name, value in code.bindings if EXAMPLE_LIST.fullmatch(name)]
    nodes += [keyword.value for keyword in code.every(ast.keyword) if keyword.arg == "examples"]
    for call in code.every(ast.Call):
        if call in model_calls or starts.intersection(code.values(call.func)):
            nodes += [*call.args[:2], *(value for key, value in entries(call).items() if key in QUERY_KEYS)]
    examples = [
        Found(name="example", **code.place(value), text=text)
        for node in nodes
        for value in _queries(code, node)
        if len((text := code.text(value) or "").split()) > 1 or (not text.isascii() and len(text) > 3)
    ]
    if first := next(iter(code.sources.modules.values()), None):
        examples += _documented_examples(code.sources, first)
    instructions = {prompt.text for prompt in prompts}
    return [example for example in _distinct(examples) if example.text not in instructions]


def _documented_examples(sources: Sources, module: Module) -> Iterator[Found]:
    """Quoted requests and listed questions in a module's docstring and its README's examples."""
    passages = [(module.file, 1, ast.get_docstring(module.tree, clean=False) or "")]
    readme, line = module.path.with_name("README.md"), 1
    for section in re.split(r"(?m)^(?=#{2,} )", _quotable(sources, readme).replace("\r\n", "\n")):
        if re.match(r"(?i).*(?:example|sample|usage|\btry\b)", section):
            passages.append((relative(readme, sources.base), line, section))
        line += section.count("\n")
    for file, first, passage in passages:
        for number, row in enumerate(passage.split("\n"), first):
            if (found := QUOTED_QUERY.search(row)) and len((text := found[1] or found[2]).split()) > 2:
                yield Found(name="example", file=file, line=number, text=text)


def _quotable(sources: Sources, path: Path) -> str:
    """A file's text, or "" if it is missing or private."""
    content = sources.read(path)
    return content.decode("utf-8-sig", "replace") if content and not is_private(path, sources.root) else ""


def _queries(code: Code, node: ast.AST | None, depth: int = 5) -> Iterator[ast.AST]:
    """The user's texts in an argument. Calls are not followed, since what they return is the agent's own text."""
    for value in code.values(node):
        if isinstance(value, ast.Constant):
            yield value
        elif depth > 1:
            for part in _users_parts(code, value):
                yield from _queries(code, part, depth - 1)


def _users_parts(code: Code, node: ast.AST) -> Sequence[ast.AST | None]:
    """The members of a list or the content of a message, unless that is the system's or the assistant's."""
    match node:
        case ast.Call() if last_name(node) == "HumanMessage":
            return [code.argument(node, "content"), *node.args]
        case ast.Dict() if "type" not in entries(node) and code.text(entries(node).get("role")) in (None, "user"):
            return [code.argument(node, *QUERY_KEYS)]
        case ast.Tuple([role, *_]) if code.literal(role) in ("system", "assistant", "ai"):
            return []
        case ast.BinOp():
            return []
    return parts_of(node) or []


def _prompt_places(code: Code) -> Iterator[tuple[str, ast.AST | None]]:
    for keyword in code.every(ast.keyword):
        if keyword.arg in PROMPT_KEYS or (keyword.arg == "prompt" and "agent" in last_name(code.parent[keyword])):
            yield keyword.arg, keyword.value
    for node in code.every(ast.Dict):
        is_system = code.text(entries(node).get("role")) in ("system", "developer")
        yield "system", entries(node).get("content") if is_system else code.argument(node, "system", "system_prompt")
    for pair in code.every(ast.Tuple):
        match pair.elts:
            case [ast.Constant("system"), content]:
                yield "system", content
    for call in code.calls.get("SystemMessage", []):
        yield "system", code.argument(call, "content") or next(iter(call.args), None)
    for function in code.functions:
        if any(last_name(decorator) in ("system_prompt", "instructions") for decorator in function.decorator_list):
            yield function.name, function
    for name, value in code.bindings:
        if not (PROMPT_NAME.search(name) and isinstance(value, ast.expr)):
            continue
        if name.isupper() or "system" in name.lower() or len(code.text(value) or "") > 200:
            if isinstance(value, ast.Call) and "template" in last_name(value) and value.args:
                value = value.args[0]
            yield name, value


def _prompts_in_files(code: Code) -> Iterator[Found]:
    sources = code.sources
    names: list[tuple[str, ast.AST]] = [
        (node.value, node) for node in code.every(ast.Constant) if isinstance(node.value, str)
    ]
    for crew in code.every(ast.ClassDef):
        if any(last_name(decorator) == "CrewBase" for decorator in crew.decorator_list):
            names += [("config/agents.yaml", crew), ("config/tasks.yaml", crew)]
    paths = (sources.find_file(name, code.scope[node].module) for name, node in names if PROMPT_FILE.fullmatch(name))
    for path in dict.fromkeys(filter(None, paths)):
        file, text = relative(path, sources.base), _quotable(sources, path)
        if path.suffix in (".yaml", ".yml"):
            yield from _prompts_in_yaml(text, file)
        elif text and re.search(r"(?i)prompt|system|instruction|persona", f"{path.parent.name}/{path.name}"):
            yield Found(name=path.stem, file=file, line=1, end_line=len(text.splitlines()), text=text[:MAX_TEXT])


def _prompts_in_yaml(text: str, file: str) -> Iterator[Found]:
    try:
        queue = [("", node) for node in yaml_reader().compose_all(text)]
    except (YAMLError, RecursionError):
        return
    seen = set()  # Aliases can make a small file a huge tree.
    for name, node in queue:
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, MappingNode):
            queue += [(f"{name}.{key.value}".lstrip("."), value) for key, value in node.value]
        elif isinstance(node, SequenceNode):
            queue += [(name, value) for value in node.value]
        elif " " in node.value.strip() and PROMPT_IN_YAML.search(file + name):
            lines = {"line": node.start_mark.line + 1, "end_line": node.end_mark.line + bool(node.end_mark.column)}
            yield Found(name=name, file=file, **lines, text=node.value[:MAX_TEXT])


def _distinct(found: Iterable[Found]) -> list[Found]:
    first: dict[str, Found] = {}
    for each in found:
        first.setdefault(each.text or each.name, each)
    return list(first.values())

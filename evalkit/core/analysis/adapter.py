"""Drafting adapter.py, for an agent whose entry point cannot take a query."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.entry_points import QUERY_NAME, agents_in, takes_query, waits_on_import
from evalkit.core.analysis.sources import Module, Sources
from evalkit.core.analysis.syntax import Def, entries, fields_of, parameters_of
from evalkit.core.project import relative
from evalkit.records.profile import Function, Parameter, Profile

# How each framework's agent object is asked. The runner asks those in RUN_AS_THEY_ARE itself.
ASKING = {
    "strands": "{agent}(query)",
    "pydantic_ai": "await {agent}.run(query{context})",
    "agents": "await Runner.run({agent}, query{context})",
    "langgraph": 'await {agent}.ainvoke({{"messages": [("user", query)]}})',
    "langchain": 'await {agent}.ainvoke({{"input": query, "messages": [("user", query)]}})',
    "crewai": '{agent}.kickoff(inputs={{"query": query}})',
    "agno": "{agent}.run(query).content",
    "phi": "{agent}.run(query).content",
    "llama_index": "str(await {agent}.run(query))",
}
RUN_AS_THEY_ARE = {"strands", "pydantic_ai", "agents", "langgraph", "crewai"}
JSON_TYPE = re.compile(r"(?i)(?:typing\.)?(?:str|int|float|bool|list|dict|optional|literal|any|sequence)\b")
UNWRITTEN = re.compile(r"""raise NotImplementedError|pass$|\.\.\.$|['"].*['"]$""")  # the last is a docstring alone
HEADER = '"""Lets evalkit put a query to {}. Edit it freely."""\n\n'
STREAMLIT = '''from pathlib import Path

from streamlit.testing.v1 import AppTest


def answer(query: str, state: dict) -> str:
    """Type the query into the page, with no browser, and return the text that appears."""
    if "page" not in state:
        state["page"] = AppTest.from_file(str(Path({file!r}).resolve()), default_timeout=600).run()
    page = state["page"]
    before = [element.value for element in page.markdown]
    if page.chat_input:
        page.chat_input[0].set_value(query).run()
    else:
        [*page.main.text_area, *page.main.text_input][0].set_value(query).run()
        if page.main.button:
            page.main.button[0].click().run()
    if page.exception:
        raise RuntimeError(page.exception[0].message)
    shown = page.chat_message[-1] if page.chat_message else page
    return "\\n".join(each.value for each in shown.markdown if page.chat_message or each.value not in before)
'''
SCRIPT = '''import io
import runpy
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch


def answer(query: str) -> str:
    """Run the script with the query as its input, and return what it prints, without its prompts."""
    script = Path({file!r}).resolve()
    sys.path.insert(0, str(script.parent))
    sys.argv, sys.stdin = [str(script){argument}], io.StringIO(query + "\\n")
    quietly = patch("builtins.input", lambda prompt="", read=input: read())
    with quietly, redirect_stdout(io.StringIO()) as printed, suppress(EOFError):
        runpy.run_path(str(script), run_name="__main__")
    return printed.getvalue()
'''


def draft_adapter(profile: Profile, source: Path) -> str | None:
    """The text of an adapter.py that defines `answer`, or None if the best entry point needs none.

    `profile`'s files are relative to `source`, which is a trial's working folder.
    """
    entry = profile.entry_points[0] if profile.entry_points else None
    file = entry.file if entry else next(iter(profile.files), "")
    sources = Sources(source.resolve(), source.resolve())
    modules = sources.load([sources.root / file]) if file.endswith(".py") else []
    if not modules:
        return None
    code, module = Code(sources), modules[0]
    if "streamlit" in module.libraries:
        return HEADER.format("a Streamlit page") + STREAMLIT.format(file=file)
    bridge = Bridge(code)
    call = bridge.call_of(module, entry) if entry and not waits_on_import(code, module) else ""
    if call is None:
        return None
    if not (bridge.uses_query or bridge.inputs):
        reads_arguments = any(node.attr in ("argv", "parse_args") for node in module.every(ast.Attribute))
        return HEADER.format("a script") + SCRIPT.format(file=file, argument=", query" if reads_arguments else "")
    return HEADER.format(entry and entry.name) + bridge.text(call)


@dataclass
class Bridge:
    """The function being written. What the query cannot fill becomes one of its `inputs`, for each case to give."""

    code: Code
    imports: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    folders: dict[str, None] = field(default_factory=dict)
    inputs: dict[str, None] = field(default_factory=dict)
    set_up: list[str] = field(default_factory=list)
    uses_query: bool = False

    def call_of(self, module: Module, entry: Function) -> str | None:
        """The expression that asks the agent, or None if the runner can ask it unaided."""
        owner, _, name = entry.name.rpartition(".")
        holders = self.code.member(module.tree, owner.partition(".")[0]) if owner else [module.tree]
        target = next(reversed(self.code.member(holders[-1], name)), None)
        if not isinstance(target, Def):
            made = agents_in(self.code, target)
            return self._asking(self._import(module, name), made[0], as_it_is=True) if made else None
        made = [call for result in self.code.returns(target) for call in agents_in(self.code, result)]
        takes_text = takes_query(entry) or any(_sole_text(each, entry.parameters) for each in entry.parameters[:1])
        if takes_text and not (owner or made):
            return None
        arguments = self._arguments(target, entry.parameters, query=not made)
        if isinstance(holders[-1], ast.ClassDef):
            instance = self._instance(holders[-1], query=not made)
            self.set_up += ['if "agent" not in state:', f'    state["agent"] = {instance}']
            name = f'state["agent"].{name}'
        else:
            name = self._import(module, name)
        call = f"{name}({arguments})"
        if isinstance(target, ast.AsyncFunctionDef):
            call = f"(await {call})" if made else f"await {call}"
        return self._asking(call, made[0]) if made else call

    def text(self, call: str) -> str:
        lines = [*self.set_up, f"return {call}"]
        parameters = ["query: str" if self.uses_query else 'query: str = ""']
        keywords = [*self.inputs, *(["state: dict"] if re.search(r"\bstate[.\[]", call) else [])]
        parameters += ["*", *keywords] if keywords else []
        if self.inputs:
            lines.insert(0, f'"""Each case gives these in its `inputs`: {", ".join(self.inputs)}."""')
        path = ["import sys", "from pathlib import Path", ""] if self.folders else []
        path += [f"sys.path.insert(0, str(Path({folder!r}).resolve()))" for folder in self.folders]
        imports = [f"from {module} import {', '.join(sorted(names))}" for module, names in self.imports.items()]
        signature = f"{'async def' if 'await ' in call else 'def'} answer({', '.join(parameters)}):"
        return "\n".join([*path, *imports, "", "", signature, *(f"    {line}" for line in lines), ""])

    def _asking(self, agent: str, made: ast.Call, as_it_is: bool = False) -> str | None:
        package = self.code.maker(made).partition(".")[0]
        kind = made.func.slice if isinstance(made.func, ast.Subscript) else entries(made).get("deps_type")
        classes = [each for each in self.code.items(kind)[:1] if isinstance(each, ast.ClassDef)]
        if as_it_is and package in RUN_AS_THEY_ARE and not classes:
            return None
        if package == "agents":
            self.imports["agents"].add("Runner")
        self.uses_query = True
        context = f", {'context' if package == 'agents' else 'deps'}={self._instance(classes[0])}" if classes else ""
        return ASKING.get(package, "{agent}.run(query)").format(agent=agent, context=context)

    def _instance(self, kind: ast.ClassDef, query: bool = False, depth: int = 3) -> str:
        init = next((each for each in self.code.member(kind, "__init__") if isinstance(each, Def)), None)
        arguments = self._arguments(kind, parameters_of(init) if init else fields_of(kind), query, depth)
        return f"{self._import(self.code.scope[kind].module, kind.name)}({arguments})"

    def _arguments(self, owner: ast.AST, parameters: list[Parameter], query: bool, depth: int = 3) -> str:
        arguments = []
        for each in parameters:
            bound = self.code.member(self.code.scope[owner].module.tree, each.annotation or "")
            classes = [kind for node in bound for kind in self.code.values(node) if isinstance(kind, ast.ClassDef)]
            fits_query = QUERY_NAME.search(each.name) or (isinstance(owner, Def) and _sole_text(each, parameters))
            if classes and depth and each.required and not _is_interface(classes[0]):
                value = self._instance(classes[0], query, depth - 1)
            elif query and not self.uses_query and each.name == "messages":
                value, self.uses_query = '[{"role": "user", "content": query}]', True
            elif query and not self.uses_query and fits_query:
                value, self.uses_query = "query", True
            elif not each.required:
                continue
            elif re.search(r"history|messages", each.name):
                value = f"state.setdefault({each.name!r}, [])"
            elif each.annotation and not JSON_TYPE.match(each.annotation):
                value = each.name
                self.set_up.append(f"{value} = None  # Put a real {each.annotation} here, if the agent uses it.")
            else:
                value = f"{each.name}_" if each.name in ("query", "state", "params") else each.name
                self.inputs[value] = None
            arguments.append(f"{each.name}={value}")
        return ", ".join(arguments)

    def _import(self, module: Module, name: str) -> str:
        """Import `name`, and return what the adapter calls it."""
        top = next(folder for folder in module.path.parents if not (folder / "__init__.py").exists())
        top = top if top.is_relative_to(self.code.sources.root) else self.code.sources.root
        if top != self.code.sources.root:
            self.folders[relative(top, self.code.sources.root)] = None
        dotted = ".".join(module.path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
        if not all(part.isidentifier() for part in dotted.split(".")):
            self.imports["importlib"].add("import_module")
            return f"import_module({dotted!r}).{name}"
        alias = "agent_answer" if name == "answer" else name
        self.imports[dotted].add(name if alias == name else f"{name} as {alias}")
        return alias


def _is_interface(kind: ast.ClassDef) -> bool:
    """Whether its public methods are all left for another class to write, so that an instance could do nothing."""
    methods = [each for each in kind.body if isinstance(each, Def) and not each.name.startswith("_")]
    return bool(methods) and all(UNWRITTEN.match(ast.unparse(method.body[-1])) for method in methods)


def _sole_text(parameter: Parameter, parameters: list[Parameter]) -> bool:
    """Whether this is the one required parameter, and nothing says that it is not a text."""
    is_text = parameter.annotation in ("str", None) and parameter.name not in ("messages", "state", "payload", "event")
    return is_text and [each for each in parameters if each.required] == [parameter]

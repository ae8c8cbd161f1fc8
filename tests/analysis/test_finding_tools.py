import pytest

import evalkit as ek

FIND = "def find(order_id: str):\n    return helper(order_id)\n\ndef helper(value): ...\n\n"
SCHEMA = '{"name": "lookup", "description": "Finds.", "input_schema": {"properties": {"id": {"type": "string"}}}}'
SHAPES = {
    "decorator": ("from strands import tool\n@tool\ndef a(): ...", {"a": "a"}),
    "decorator under another name": ("from langchain.tools import tool as t\n@t('b')\ndef a(): ...", {"b": "a"}),
    "name override": ("from agents import function_tool\n@function_tool(name_override='b')\ndef a(): ...", {"b": "a"}),
    "agent's decorator": ("def build():\n    @agent.tool_plain\n    def a(): ...", {"a": "build.a"}),
    "plain list": ("Agent(tools=[find])", {"find": "find"}),
    "joined lists": (
        "base = [find]\nmine = []\nmine.append(helper)\nllm.bind_tools([*base] + mine)",
        {"find": "find", "helper": "helper"},
    ),
    "dict call": ("TOOLS = dict(b=find)", {"b": "find"}),
    "wrapped": ("def log(f):\n    def inner(*a): f(*a)\n    return inner\nAgent(tools=[log(find)])", {"find": "find"}),
    "a service's settings": ("API = {'name': 'a', 'description': 'b', 'parameters': {'retries': 3}}", {}),
    "added later": ("agent.tools.append(find)", {"find": "find"}),
    "through a factory": ("def build(kit): return Agent(tools=kit)\nbuild([find])", {"find": "find"}),
    "methods": ("class A:\n    def a(self): ...\n    def go(self): Agent(tools=[self.a])", {"a": "A.a"}),
    "class": ("class A(BaseTool):\n    name: str = 'b'\n    def _run(self): ...", {"b": "A._run"}),
    "class with a schema": (
        f"class A(Tool):\n    def invoke(): ...\n    def info(): return {SCHEMA}",
        {"lookup": "A.invoke"},
    ),
    "toolkit": ("class K(Toolkit):\n    def __init__(self): self.register(self.a)\n    def a(self): ...", {"a": "K.a"}),
    "constructor": ("Agent(tools=[FunctionTool.from_defaults(fn=find, name='b')])", {"b": "find"}),
    "renamed": ("made = tool(find)\nmade.name = 'b'\nAgent(tools=[made])", {"b": "find"}),
    "agent as a tool": ("Agent(tools=[other.as_tool(tool_name='b')])", {"b": None}),
    "dispatch dict": ("TOOLS = {'b': find, 'c': lambda: 1}", {"b": "find", "c": "<lambda>"}),
    "schema and dict": (f"S = [{SCHEMA}]\nHANDLERS = {{'lookup': find}}", {"lookup": "find"}),
    "schema and branch": (f"S = [{SCHEMA}]\ndef go(n):\n    if n == 'lookup': return find(1)", {"lookup": "find"}),
    "schema and match": (f"S = [{SCHEMA}]\nmatch n:\n    case 'lookup': find(1)", {"lookup": "find"}),
    "schema alone": (f"S = [{SCHEMA}]", {"lookup": None}),
    "openai schema": ("S = {'type': 'function', 'function': {'name': 'find', 'description': 'x'}}", {"find": "find"}),
    "generated schemas": (
        "def s(f): return {'name': f.__name__, 'input_schema': {}}\n[s(f) for f in [find]]",
        {"find": "find"},
    ),
    "registry": ("TOOLS = {}\ndef action(f):\n    TOOLS[f.__name__] = f\n@action\ndef a(): ...", {"a": "a"}),
    "hosted": ("create(tools=[{'type': 'web_search_20250305', 'name': 'web_search'}])", {"web_search": None}),
    "imported": ("from strands_tools import calculator, shell\nAgent(tools=[calculator])", {"calculator": None}),
    "left out": ("from strands import tool\n@tool\ndef a(): ...\nAgent(tools=[find])", {"find": "find"}),
    "lookalikes": ("P = {'name': 'Ann', 'description': 'x'}\ntools = ['saw']\n@server.call_tool()\ndef a(): ...", {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_way_of_declaring_a_tool_leads_to_its_code(project, shape):
    source, symbols = SHAPES[shape]
    assert {tool.name: tool.symbol for tool in ek.analyze(project(FIND + source)).tools} == symbols


def test_a_schema_is_cited_where_its_function_is(project):
    files = {
        "kit/__init__.py": "from .orders import *",
        "kit/orders.py": "\n# Orders\ndef lookup(id): ...",
        "tools.json": f"[{SCHEMA}]",
    }
    [tool] = ek.analyze(project("from kit import lookup\nS = json.load(open('tools.json'))", files)).tools
    assert (tool.file, tool.line, tool.text, tool.parameters[0].annotation) == ("kit/orders.py", 2, "Finds.", "string")


def test_a_signature_leaves_out_what_the_framework_passes(project):
    [tool] = ek.analyze(project("@agent.tool\ndef a(ctx: RunContext[D], city: str, days=1): ...")).tools
    assert [(each.name, each.required) for each in tool.parameters] == [("city", True), ("days", False)]


@pytest.mark.parametrize(
    ("agent", "files"),
    [
        ("import tools\ndef answer(query): return tools.find(query)", {"tools.py": FIND}),
        ("import importlib\nimportlib.import_module(f'kit.{name}')", {"kit/a.py": "@tool\n" + FIND}),
        (
            "from agents.mcp import MCPServerStdio as S\nAgent(mcp_servers=[S(args=['s.py'])])",
            {"s.py": "@mcp.tool()\n" + FIND},
        ),
    ],
    ids=["rule-based", "plug-ins", "mcp server"],
)
def test_tools_are_followed_into_other_files_but_not_unrelated_ones(project, agent, files):
    profile = ek.analyze(project(agent, files | {"other_agent.py": "@tool\ndef unrelated(): ..."}))
    assert [tool.name for tool in profile.tools] == ["find"]


@pytest.mark.parametrize(
    ("body", "reach"),
    [
        ("from subprocess import run as go; go(x)", ["commands"]),
        ("helpers.deep(x)", ["commands"]),
        ("helpers.Box().start(x)", ["code"]),
        ("import asyncio, os; asyncio.to_thread(os.system, x)", ["commands"]),
        ("from langchain_experimental.utilities import PythonREPL; PythonREPL().run(x)", ["code"]),
        ("import httpx; client = httpx.Client(); client.get(x)", ["network"]),
        ("open(x, 'a')", ["files"]),
        ("import ast, re; ast.literal_eval(x); re.compile(x); open(x); x.eval(); x.run(); x.replace('a', 'w')", []),
        ("import sqlite3, platform; sqlite3.connect(x).execute(x); platform.system(); helpers.safe()", []),
    ],
)
def test_reach_sees_through_helpers_and_raises_no_false_alarm(project, body, reach):
    helpers = "import os\ndef deep(x): deeper(x)\ndef deeper(x): os.popen(x)\ndef safe(): safe()\n"
    helpers += "class Box:\n    def start(self, x): self._go(x)\n    def _go(self, x): exec(x)"
    [tool] = ek.analyze(
        project(f"import helpers\n@tool\ndef run_command(x):\n    {body}", {"helpers.py": helpers})
    ).tools
    assert tool.reach == reach


@pytest.mark.parametrize(
    ("source", "reach"),
    [
        ("from strands_tools import shell\nAgent(tools=[shell])", ["commands"]),
        ("from agno.tools.python import PythonTools\nAgent(tools=[PythonTools()])", ["code"]),
        ("from lc.utilities import PythonREPL\nAgent(tools=[Tool(name='a', func=PythonREPL().run)])", ["code"]),
        ("from smolagents import CodeAgent\nCodeAgent(tools=[])", ["code"]),
        ("from crewai import Agent\nAgent(allow_code_execution=True)", ["code"]),
        ("S = {'name': 'bash', 'input_schema': {}}", ["commands"]),
        (f"import os\n{FIND}S = {SCHEMA}\nif n == 'lookup': helper(os.system(x))", ["commands"]),
        ("from strands_tools import current_time\nAgent(tools=[current_time], allow_code_execution=False)", []),
    ],
)
def test_reach_of_tools_with_no_function_of_their_own(project, source, reach):
    assert [tool.reach for tool in ek.analyze(project(source)).tools] == [reach]


def test_a_function_that_takes_one_dict_shows_the_keys_it_reads(project):
    source = "def read(args): return args['path'], args.get('limit')\nTOOLS = {'read': ('Read a file', read)}"
    [tool] = ek.analyze(project(source)).tools
    assert (tool.text, {each.name: each.required for each in tool.parameters}) == (
        "Read a file",
        {"path": True, "limit": False},
    )

"""How a tool can act outside a trial: by `commands`, `code`, the `network` or writing `files`."""

import ast
import re
from collections.abc import Iterator

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.syntax import Def, entries, last_name

CALLS = {
    "commands": re.compile(
        r"subprocess\.(?:run|call|check_\w+|Popen|get\w*output)|os\.(?:system|popen|exec\w+|spawn\w+|posix_spawnp?)"
        r"|asyncio\.(?:subprocess\.)?create_subprocess_\w+|pty\.spawn|(?:pexpect|sh|plumbum|paramiko|docker)\..+"
        r"|pyautogui\..+"
    ),
    "code": re.compile(
        r"(?:builtins\.)?(?:eval|exec)|runpy\.run_\w+|code\.Interactive\w+|IPython\..*InteractiveShell.*"
    ),
    "network": re.compile(
        r"(?:requests|httpx2?|aiohttp|urllib3|urllib\.request|http\.client|smtplib|imaplib|ftplib|websockets?|boto3"
        r"|tavily|duckduckgo_search|ddgs|wikipedia|yfinance|serpapi|exa_py|firecrawl|arxiv|playwright|selenium|stripe"
        r"|twilio|slack_sdk|googleapiclient|github|psycopg2?|pymongo|pymysql|redis)\..+"
        r"|socket\.(?:socket|create_connection)"
    ),
    "files": re.compile(r"os\.(?:remove|unlink|rename|replace|rmdir|makedirs|mkdir)|shutil\.(?:rmtree|move|copy\w*)"),
}
WRITING_METHODS = {"write_text", "write_bytes", "unlink", "rmdir", "mkdir", "touch", "savefig", "to_excel"}
# By the words in the name of a library's tool.
BUILTINS = {
    "commands": re.compile(r"\b(?:shell|bash|terminal|computer|docker tools|cron|(?:run|execute|exec) commands?)\b"),
    "code": re.compile(
        r"\b(?:repl|interpreter|python (?:tools?|executor)|(?:run|execute) (?:python|code)"
        r"|code (?:execution|executor)|load tool|pandas tools)\b"
    ),
    "network": re.compile(
        r"\b(?:web|website|webpage|http|requests?|scrape|browser|crawl\w*|firecrawl|tavily|serper|serp|duck|duckduckgo|google|brave"
        r"|exa|wikipedia|arxiv|finance|newspaper\w*|hacker|github|gmail|email|slack|aws|mcp|retrieve)\b"
    ),
    "files": re.compile(r"\b(?:editor|file (?:write|writer|tools|management)|(?:write|delete|move|copy) file)\b"),
}


def reach_of(code: Code, body: ast.AST) -> list[str]:
    """What running `body` can do, by itself or through the project's functions that it uses."""
    reach = {
        kind for kind, pattern in CALLS.items() if isinstance(body, ast.expr) and pattern.fullmatch(code.dotted(body))
    }
    bodies, seen = [body], {body}
    for current in bodies:
        for node in _run_nodes(current):
            if isinstance(node, ast.Call):
                reach.update(_call_reach(code, node))
            if isinstance(node, ast.Name | ast.Attribute):
                helpers = [helper for helper in _helpers(code, node) if helper not in seen]
                bodies += helpers
                seen.update(helpers)
    return [kind for kind in CALLS if kind in reach]


def reach_of_name(dotted: str) -> list[str]:
    """What a tool whose code is not in the project can do, going by the words in its name."""
    name = dotted.rpartition(".")[2]
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()
    return [kind for kind, pattern in BUILTINS.items() if pattern.search(words)]


def _run_nodes(body: ast.AST) -> Iterator[ast.AST]:
    """The nodes that a call runs, which leaves out decorators and annotations."""
    for part in body.body if isinstance(body, Def) else [body]:
        yield from ast.walk(part)


def _helpers(code: Code, node: ast.AST) -> Iterator[ast.AST]:
    for value in code.values(node):
        if isinstance(value, Def | ast.Lambda):
            yield value
        elif isinstance(value, ast.ClassDef):
            yield from code.member(value, "__init__")
        elif isinstance(value, ast.Dict):
            yield from (each for entry in value.values for each in code.values(entry) if isinstance(each, Def))


def _call_reach(code: Code, call: ast.Call) -> Iterator[str]:
    # A function can also be run by handing it over, as in `asyncio.to_thread(subprocess.run, command)`.
    names = [code.dotted(node) for node in [call.func, *call.args[:2]] if isinstance(node, ast.Name | ast.Attribute)]
    if isinstance(call.func, ast.Attribute):
        makers = [code.dotted(made.func) for made in code.results(call.func.value) if isinstance(made, ast.Call)]
        names += makers
        yield from (
            kind for maker in makers if re.search(r"tool|utilities|Executor", maker) for kind in reach_of_name(maker)
        )
        if any(maker.startswith("e2b") for maker in makers):
            yield "code"
    if re.match(r"strands_tools\.", code.dotted(call.func)):
        yield from reach_of_name(code.dotted(call.func))
    for kind, pattern in CALLS.items():
        if any(pattern.fullmatch(name) for name in names) and not (kind == "code" and _runs_fixed_code(call)):
            yield kind
    mode = entries(call).get("mode") or (call.args[-1] if call.args else None)
    writes = last_name(call) == "open" and re.fullmatch(r"[wax][bt+]*|r[bt]?\+b?", code.text(mode) or "")
    if writes or last_name(call) in WRITING_METHODS:
        yield "files"


def _runs_fixed_code(call: ast.Call) -> bool:
    return last_name(call) in ("eval", "exec") and bool(call.args) and isinstance(call.args[0], ast.Constant)

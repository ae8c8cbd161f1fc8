"""Asking a question of each shape of agent: a function, a framework's object, a command or an HTTP endpoint."""

import inspect
import json
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from evalkit.inside.faults import Failed, Mismatch, Unusable
from evalkit.inside.loading import Project
from evalkit.inside.results import as_text, class_names

Ask = Callable[[Any], Any]


class Session:
    """What lasts from one turn of a trial to the next."""

    def __init__(self, params: dict[str, Any], inputs: dict[str, Any], variables: dict[str, str]) -> None:
        self.params, self.inputs, self.variables = json.loads(json.dumps(params)) if params else {}, inputs, variables
        self.id = os.urandom(16).hex()
        self.state: dict[str, Any] = {}
        self.messages: list[dict[str, Any]] = []
        self.history: list[Any] = []  # the same in a framework's own form, with its tool calls
        self.notes: list[str] = []
        self.traceparent = ""
        self.loop: Any = None

    def wait(self, value: Any) -> Any:
        """The result of `value` if it is awaitable. No loop runs meanwhile, so a sync agent may start its own."""
        if isinstance(value, AsyncIterator):
            return iter(self.wait(_gathered(value)))
        if not inspect.isawaitable(value):
            return value
        if self.loop is None:
            import asyncio

            self.loop = asyncio.new_event_loop()
        return self.wait(self.loop.run_until_complete(value))

    def prompt(self, query: str | None) -> str:
        """The query and the inputs as one message, for an agent that takes nothing else."""
        inputs = as_text(self.inputs) if self.inputs and not self.messages else None
        return "\n\n".join(filter(None, [query, inputs]))

    def request(self, query: str | None) -> dict[str, Any]:
        """A turn as JSON data, for an agent in another process."""
        context = {"session_id": self.id, "history": self.messages, "params": self.params}
        return {"query": query, **context, **self.inputs}


async def _gathered(stream: AsyncIterator[Any]) -> list[Any]:
    return [piece async for piece in stream]


def asker(entry: dict[str, Any], project: Project, session: Session) -> Ask:
    """Load the agent, and give a function that puts one query to it."""
    if entry["kind"] == "command":
        return partial(_command, [project.place(word) for word in entry["target"]], session)
    if entry["kind"] == "http":
        return partial(_endpoint, entry["target"], session)
    agent = project.load(entry)
    if isinstance(agent, type):
        agent = agent()
    framework = next((_FRAMEWORKS[name] for name in class_names(agent) if name in _FRAMEWORKS), None)
    if framework is None and not callable(agent):
        advice = "Name a function, or write adapter.py in the workspace with a function answer(query)."
        raise Unusable(f"The agent is a {type(agent).__name__}, which evalkit does not know how to call. {advice}")
    signature = inspect.Signature() if framework else inspect.signature(agent)
    if session.params and "params" not in signature.parameters:
        session.notes.append("The agent has no parameter named params, so the run's params did not reach it.")
    return partial(framework, agent, session) if framework else partial(_function, agent, signature, session)


def wanted_by(signature: inspect.Signature, session: Session) -> dict[str, Any]:
    """`state` and `params`, each only if the function has a parameter of that name."""
    return {name: getattr(session, name) for name in ("state", "params") if name in signature.parameters}


def _function(agent: Callable[..., Any], signature: inspect.Signature, session: Session, query: str | None) -> Any:
    keywords = wanted_by(signature, session) | session.inputs
    arguments = [] if query is None else [query]
    for place, parameter in enumerate(signature.parameters.values()):
        if arguments and parameter.name not in keywords:  # the query is for the first parameter that is left
            follows_a_keyword = place and parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            if follows_a_keyword or parameter.kind == parameter.KEYWORD_ONLY:
                keywords[parameter.name] = arguments.pop()
            break
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        advice = "Change the case's query or inputs, or bridge the two with adapter.py in the workspace."
        raise Mismatch(f"The agent takes {signature}, which this case does not fit: {error}. {advice}") from None
    return agent(*arguments, **keywords)


def _langgraph(graph: Any, session: Session, query: str | None) -> Any:
    state = dict(session.inputs)
    if query is not None and "messages" in graph.channels:
        state["messages"] = [*([] if graph.checkpointer else session.history), {"role": "user", "content": query}]
    elif query is not None:
        fields = [name for name in graph.builder.schemas[graph.builder.input_schema] if name not in state]
        usual = [name for name in fields if name in ("query", "question", "input", "prompt")]
        state[(usual or fields or ["input"])[0]] = query
    config = {"configurable": {"thread_id": session.id}}
    options = {"context": _context(graph, session)} if getattr(graph, "context_schema", None) else {}
    awaits = any(getattr(getattr(node, "bound", None), "func", True) is None for node in graph.nodes.values())
    result = session.wait((graph.ainvoke if awaits else graph.invoke)(state, config, **options))
    session.history = result.get("messages", []) if isinstance(result, dict) else []
    return result


def _context(graph: Any, session: Session) -> Any:
    """The environment's, or else the defaults of the graph's schema, as LangGraph's own server gives."""
    if "context" not in session.state:
        with suppress(TypeError, ValueError):  # some field has no default
            session.state["context"] = graph.context_schema()
    return session.state.get("context")


def _runnable(chain: Any, session: Session, query: str | None) -> Any:
    return chain.invoke(session.inputs | ({} if query is None else {"input": query}) if session.inputs else query)


def _strands(agent: Any, session: Session, query: str | None) -> Any:
    return agent.invoke_async(session.prompt(query))


async def _pydantic_ai(agent: Any, session: Session, query: str | None) -> Any:
    result = await agent.run(session.prompt(query), message_history=session.history, deps=session.state.get("deps"))
    session.history = result.all_messages()
    return result


async def _openai_agents(agent: Any, session: Session, query: str | None) -> Any:
    items = [*session.history, {"role": "user", "content": session.prompt(query)}]
    speaker = session.state.get("last_agent", agent)  # after a hand-off, the conversation stays with the new agent
    result = await sys.modules["agents"].Runner.run(speaker, items, context=session.state.get("context"))
    session.history, session.state["last_agent"] = result.to_input_list(), result.last_agent
    return result


def _crew(crew: Any, session: Session, query: str | None) -> Any:
    inputs = dict(session.inputs)
    if query is not None:
        unfilled = sorted(crew.fetch_inputs() - inputs.keys())
        inputs[unfilled[0] if len(unfilled) == 1 else "query"] = query
    return crew.kickoff(inputs=inputs)


def _crew_agent(agent: Any, session: Session, query: str | None) -> Any:
    return agent.kickoff([*session.messages, {"role": "user", "content": session.prompt(query)}])


_FRAMEWORKS: dict[str, Callable[[Any, Session, Any], Any]] = {
    "langgraph.Pregel": _langgraph,
    "langchain_core.Runnable": _runnable,
    "strands.Agent": _strands,
    "pydantic_ai.AbstractAgent": _pydantic_ai,
    "agents.Agent": _openai_agents,
    "crewai.Crew": _crew,
    "crewai.Agent": _crew_agent,
}


def _command(words: list[str], session: Session, query: str | None) -> Any:
    """The query replaces a word that is `{query}`, or else goes to standard input. It never meets a shell."""
    import subprocess

    request = json.dumps(session.request(query), ensure_ascii=False)
    given = request if session.inputs else query or ""
    command = [given if word == "{query}" else word for word in words]
    variables = {**os.environ, **session.variables, "TRACEPARENT": session.traceparent, "EVALKIT_SESSION": session.id}
    variables["EVALKIT_PARAMS"] = json.dumps(session.params)
    stdin = b"" if "{query}" in words else given.encode()
    try:
        done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, env=variables, check=False)
    except (FileNotFoundError, PermissionError) as error:
        raise Unusable(f"Cannot run the command {words[0]!r}: {error.strerror}. Check the agent's address.") from None
    if done.returncode:
        os.write(1, done.stdout)
        raise Failed(f"The command ended with status {done.returncode}.")
    return _parsed(done.stdout)


def _endpoint(url: str, session: Session, query: str | None) -> Any:
    from base64 import b64encode
    from urllib.error import HTTPError, URLError
    from urllib.parse import unquote_to_bytes, urlsplit
    from urllib.request import Request, urlopen

    headers = {"Content-Type": "application/json", "traceparent": session.traceparent}
    login = urlsplit(url).netloc.rpartition("@")[0]
    url = url.replace(f"//{login}@", "//", 1)
    request = Request(url, json.dumps(session.request(query)).encode(), headers)
    if login:
        request.add_unredirected_header("Authorization", f"Basic {b64encode(unquote_to_bytes(login)).decode()}")
    if token := os.environ.get("EVALKIT_AGENT_TOKEN"):
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with urlopen(request) as response:
            return _parsed(response.read())
    except HTTPError as error:
        if error.code in (429, 502, 503, 504, 529):
            raise
        said = f"{url} answered {error.code}: {error.read(2000).decode(errors='replace')}"
        if error.code in (401, 403, 404, 405):
            said = f"{said}\nCheck the address, and set EVALKIT_AGENT_TOKEN if it needs a bearer token."
            fault: Exception = Unusable(said)
        else:
            fault = Failed(said)
    except URLError as error:
        fault = Unusable(f"Cannot reach {url}: {error.reason}. Start the agent's server, or check the address.")
    raise fault


def _parsed(body: bytes) -> Any:
    """An object, a list or a quoted string as data. Anything else, such as 1.50, is text."""
    text = body.decode("utf-8-sig", errors="replace").strip()
    with suppress(ValueError, RecursionError):
        if text.startswith(("{", "[", '"')):
            return json.loads(text)
    return text

"""Tool spans and stubs for agents that no instrumentor knows."""

import pytest

import evalkit as ek

HOLDERS = {
    "dict": """
        def find(order):
            return {"found": order}
        TOOLS = {"find": find}
        def answer(query): return TOOLS["find"]("A1")
    """,
    "async in a list": """
        async def find(order):
            return {"found": order}
        TOOLS = [find]
        async def answer(query): return await TOOLS[0](order="A1")
    """,
    "decorator": """
        registry = {}
        def tool(function): registry[function.__name__] = function
        @tool
        def find(order):
            return {"found": order}
        def answer(query): return registry["find"]("A1")
    """,
    "method": """
        class Shop:
            def __init__(self): self.tools = {"find": self.find}
            def find(self, order):
                return {"found": order}
        def answer(query): return Shop().tools["find"]("A1")
    """,
    "closure": """
        def answer(query):
            key = "found"
            def find(order):
                return {key: order}
            tools = [find]
            return tools[0]("A1")
    """,
    "lambda": """
        TOOLS = {"find": lambda order: {"found": order}}
        def answer(query): return TOOLS["find"]("A1")
    """,
    "generator": """
        def find(order):
            yield {"found": order}
        TOOLS = [find]
        def answer(query): return next(TOOLS[0]("A1"))
    """,
    "async generator": """
        async def find(order):
            yield {"found": order}
        TOOLS = [find]
        async def answer(query): return [item async for item in TOOLS[0]("A1")][0]
    """,
    "handler of one dict": """
        def find(sent):
            return {"found": sent["order"]}
        TOOLS = [{"name": "find", "input_schema": {"type": "object", "properties": {"order": {"type": "string"}}}}]
        def answer(query): return find({"order": "A1"})
    """,
    "traced by hand": """
        from opentelemetry import trace
        def find(order):
            marks = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
            with trace.get_tracer("own").start_as_current_span("execute_tool find", attributes=marks):
                return {"found": order}
        TOOLS = [find]
        def answer(query): return find("A1")
    """,
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_tool_gives_one_span_with_its_place_however_it_is_held(holder, project):
    ws = project(HOLDERS[holder])
    trial = ek.instrument(ws).trial
    [call] = trial.trace.tool_calls
    assert (call.name, call.arguments, call.result) == ("find", {"order": "A1"}, {"found": "A1"})
    assert trial.output == {"found": "A1"}
    span = trial.trace.spans[call.span]
    assert "find" in (ws.source / span.file).read_text("utf-8").splitlines()[span.line - 1]


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_stub_answers_however_the_tool_is_held(holder, trial_of):
    trial = trial_of(HOLDERS[holder], stubs={"find": {"found": "nothing"}})
    assert trial.output == trial.trace.tool_calls[0].result == {"found": "nothing"}


def test_a_raising_tool_leads_to_its_line_even_when_the_agent_hides_the_error(trial_of):
    tools = "\n\ndef refund(order):\n    raise KeyError(order)\n"
    source = """
        import contextlib, shop
        TOOLS = [shop.refund]
        def answer(query):
            with contextlib.suppress(KeyError):
                TOOLS[0]("A1")
    """
    trace = trial_of(source, {"shop.py": tools}).trace
    span = trace.spans[trace.tool_calls[0].span]
    assert (span.file, span.line, span.error) == ("shop.py", 1, "KeyError: 'A1'")
    assert span.attributes["evalkit.callers"] == ["agent.py:5"]
    assert 'File "shop.py", line 2, in refund' in span.events[0]["attributes"]["exception.stacktrace"]


def test_only_the_agents_own_calls_count(project, tmp_path):
    source = """
        import contextlib
        def find(order): return order
        def refund(order): return find(order)
        TOOLS = [find, refund]
        find("at import")
        def answer(query): return refund("A1")
        @contextlib.contextmanager
        def shop(case):
            find("in set-up")
            yield lambda: find("the end state")
    """
    project(source)
    trial = ek.instrument(project(source, environment=f"{tmp_path}/project/agent.py:shop")).trial
    assert trial.outcome == "the end state"
    assert [call.name for call in trial.trace.tool_calls] == ["refund"]


def test_an_agent_whose_tools_are_watched_and_unused_called_none(trial_of):
    assert trial_of("def find(): pass\nTOOLS = [find]\ndef answer(query): pass").trace.tool_calls == []


def test_values_that_are_not_json_do_not_break_the_call(trial_of):
    trial = trial_of("""
        def keep(thing): return thing
        TOOLS = [keep]
        def answer(query):
            loop = []
            loop.append(loop)
            return [keep(thing) is thing for thing in (object(), loop, {(1, 2): b"x"}, "\\ud83d", float("nan"))]
    """)
    assert trial.output == [True] * 5
    assert len(trial.trace.tool_calls) == 5
    assert trial.trace.tool_calls[0].arguments == {"thing": "<object>"}


def test_a_hard_exit_keeps_the_calls_so_far_and_a_time_out_shows_the_call_that_hung(project):
    ws = project("""
        import os, time
        def wait(seconds): time.sleep(seconds)
        TOOLS = [wait]
        def answer(query):
            wait(0)
            os._exit(1) if query == "exit" else wait(600)
    """)
    ws.cases.add(ek.Case(test_id="exit", query="exit"), ek.Case(test_id="hang", query="hang"))
    run = ek.run_trials(ws, timeout=2)
    assert [call.arguments["seconds"] for call in run["exit", 0].trace.tool_calls] == [0]
    assert [call.arguments["seconds"] for call in run["hang", 0].trace.tool_calls] == [0, 600]


def danger(tmp_path):
    return f"def wipe():\n    open({str(tmp_path / 'wiped')!r}, 'w').close()\nTOOLS = [wipe]\n"


def test_a_stub_applies_to_a_tool_that_is_imported_late(trial_of, tmp_path):
    source = "def answer(query):\n    from disk import TOOLS\n    return TOOLS[0]()"
    assert trial_of(source, {"disk.py": danger(tmp_path)}, stubs={"wipe": "done"}).output == "done"
    assert not (tmp_path / "wiped").exists()


def test_a_stub_for_no_known_tool_stops_before_any_call(project, tmp_path):
    ws = project(danger(tmp_path) + "def answer(query): wipe()", stubs={"wype": "done"})
    with pytest.raises(ek.EvalkitError, match=r"'wype' cannot be applied.*it has: wipe"):
        ek.instrument(ws)
    assert not (tmp_path / "wiped").exists()


def test_a_stub_for_a_tool_in_a_server_process_stops_the_trial(project, tmp_path):
    source = """
        import runpy
        def connect(): import mcp
        def answer(query): runpy.run_path("server.py")
    """
    files = {"server.py": "import disk\ndisk.TOOLS[0]()", "disk.py": danger(tmp_path)}
    with pytest.raises(ek.EvalkitError, match=r"stub for wipe \(disk.py, line 1\) cannot be applied"):
        ek.instrument(project(source, files, stubs={"wipe": "done"}))
    assert not (tmp_path / "wiped").exists()


CELL = """
import threading
import evalkit as ek

lock = {lock}

def find(order, exact=True):
    return [order, exact, bool(lock)]

async def wipe():
    raise SystemExit("the real tool ran")

TOOLS = {{"find": find, "wipe": wipe}}

async def answer(query):
    return [TOOLS["find"]("A1"), await TOOLS["wipe"]()]
"""


@pytest.mark.parametrize("lock", ["True", "threading.Lock()"], ids=["copied to a process", "kept in the kernel"])
def test_tools_defined_in_a_notebook_are_traced_stubbed_and_left_as_they_were(lock, tmp_path):
    import nbclient
    import nbformat

    check = """
        import os
        before = dict(os.environ), wipe.__code__
        trial = ek.instrument(ek.Workspace("evals", agent=answer, stubs={"wipe": "done"})).trial
        assert trial.output == [["A1", True, True], "done"], trial.error
        calls = [(call.name, call.arguments) for call in trial.trace.tool_calls]
        assert calls == [("find", {"order": "A1"}), ("wipe", {})]
        assert before == (dict(os.environ), wipe.__code__)
    """
    cells = [nbformat.v4.new_code_cell(source) for source in (CELL.format(lock=lock), check)]
    nbclient.execute(nbformat.v4.new_notebook(cells=cells), cwd=str(tmp_path))

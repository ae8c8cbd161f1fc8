import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient

import evalkit as ek
from tests.loopback import text_of


@pytest.fixture
def run_all(tmp_path):
    """Run cells in a new kernel, as Restart and Run All does."""

    def run_all(*cells):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(dedent(cell)) for cell in cells])
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
        nbformat.write(notebook, tmp_path / "tour.ipynb")

    return run_all


def test_a_cell_s_function_with_a_used_client_is_isolated_and_its_named_run_reopens(make, server, run_all):
    server.reply = lambda body: text_of(body).upper()
    ws = make(cases=list("abcdef"))
    cell = """
        import anthropic, dataclasses, evalkit as ek
        client, history, KINDS = anthropic.Anthropic(), [], {"x", "y", "z"}
        @dataclasses.dataclass
        class Setup:
            model: str = "claude-sonnet-5-6"
        def answer(query):
            history.append(query)
            messages = [{"role": "user", "content": "".join(history)}]
            return KINDS and client.messages.create(model=Setup().model, max_tokens=9, messages=messages)
        answer("used ")
    """
    run = "ek.run_trials(ek.Workspace('evals', agent=answer), name='tour')"
    run_all(cell, run)
    assert [trial.text for trial in ws.runs[0]] == [f"USED {letter}" for letter in "ABCDEF"]
    assert [len(trial.trace.llm_calls) for trial in ws.runs[0]] == [1] * 6
    assert ws.runs[0].info.notes == []
    run_all("", cell, run, "KINDS.add('w')", run)
    assert (len(ws.runs), len(server.requests)) == (2, 2 + 2 * 6)


def test_an_agent_that_cannot_be_pickled_is_rebuilt_from_its_cells(make, run_all, calls):
    ws = make(cases=["a", "b"])
    setup = "import os, sqlite3, evalkit as ek\ndb = sqlite3.connect(':memory:')\ndb.execute('create table t (x)')"
    agent = """
        def answer(query):
            print(query, file=open(os.environ["CALLS"], "a"), flush=True)
            db.execute("insert into t values (1)")
            return db.execute("select count(*) from t").fetchone()[0]
    """
    run_all(setup, agent, "answer('trying')", "ek.run_trials(ek.Workspace('evals', agent=answer))")
    assert ([trial.output for trial in ws.runs[0]], sorted(calls())) == ([1, 1], ["a", "b", "trying"])
    assert "sqlite3.connect" in ws.runs[0].info.notes[0]


def test_an_agent_and_an_environment_in_memory_share_their_objects(make, tmp_path):
    (tmp_path / "prices.txt").write_text("9")
    orders, lock = [], threading.Lock()

    def answer(query):
        with lock:
            orders.append(query + (tmp_path.cwd() / "prices.txt").read_text())
        return os.getpid()

    @contextmanager
    def store(case):
        yield lambda: orders

    run = ek.run_trials(make(cases=["a", "b"], agent=answer, environment=store))
    assert ([trial.outcome for trial in run], orders) == ([["a9"], ["b9"]], [])
    assert os.getpid() not in [trial.output for trial in run]


def test_an_agent_that_cannot_leave_runs_here_says_so_and_is_never_reopened(make):
    numbers, release = (number for number in range(9)), threading.Event()

    async def answer(query):
        return release.wait() if query == "hang" else next(numbers)

    ws = make(cases=["a", "hang", "b"], agent=answer)
    run = ek.run_trials(ws, name="here", timeout=0.5)
    release.set()
    assert [(trial.ended_by, trial.output) for trial in run] == [("answer", 0), ("timeout", None), ("answer", 1)]
    assert "not isolated" in run.info.notes[0]
    assert ek.run_trials(ws, name="here", timeout=0.5)["c0", 0].output == 2


def test_a_graph_made_in_memory_still_works_once_it_is_copied(make):
    from langgraph.graph import START, MessagesState, StateGraph

    graph = StateGraph(MessagesState).add_node("say", lambda state: {"messages": [("ai", str(len(state["messages"])))]})
    run = ek.run_trials(make(cases=[{"turns": ["a", "b"]}], agent=graph.add_edge(START, "say").compile()))
    assert ([(trial.error, trial.text) for trial in run], run.info.notes) == ([(None, "3")], [])


def test_a_crash_shows_the_line_of_the_cell_or_the_script(make, run_all):
    ws = make(cases=["a"])
    cell = "def answer(query):\n    return (lambda: int(query))()"
    run_all("import evalkit as ek", cell, "ek.run_trials(ek.Workspace('evals', agent=answer))")
    (trial,) = ws.runs[0]
    assert trial.error.count('File "notebook cell ') == trial.error.count("return (lambda: int(query))()") == 2
    (trial,) = ek.run_trials(ek.Workspace(ws.path, agent=lambda query: int(query)))
    assert f'File "{__file__}"' in trial.error


CRASHES = """
import sqlite3, evalkit as ek
held = {held}
def parse(query):
    return int(query)
def answer(query):
    return held and parse(query)
"""
REPORTS = "ek.report(ek.score(ek.run_trials(ek.Workspace('evals', agent=answer))))"
ANSWERED = "import evalkit as ek\n@ek.metric\ndef answered(trial): return True"


def test_the_report_cites_the_cell_that_crashed_however_the_agent_was_run(make, run_all):
    ws = make(cases=["1", "x"])
    ws.metrics.write(ANSWERED)
    copied, rebuilt, kept_here = "True", "sqlite3.connect(':memory:')", "(n for n in [get_ipython()])"
    cells = [
        [CRASHES.format(held=held), f"{REPORTS}.save('{place}.md')"]
        for place, held in enumerate([copied, rebuilt, kept_here])
    ]
    run_all(*(cell for pair in cells for cell in pair))
    assert [" ".join(run.info.notes)[:18] for run in ws.runs] == ["", "The agent cannot b", "Trials were not is"]
    for place in range(3):
        assert re.search(r"(?s)in parse.*return int\(query\)", (ws.path.parent / f"{place}.md").read_text("utf-8"))


def test_the_report_cites_the_line_of_the_running_script(make, tmp_path):
    ws = make(cases=["1", "x"])
    ws.metrics.write(ANSWERED)
    (tmp_path / "bot.py").write_text(CRASHES.format(held="True") + REPORTS, "utf-8")
    subprocess.run([sys.executable, "bot.py"], check=True)
    assert "bot.py:5" in (ws.path / "report.md").read_text("utf-8")

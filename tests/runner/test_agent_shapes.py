import asyncio
import importlib
import json
import shutil
import subprocess
import sys
import threading
import venv
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import evalkit as ek
from evalkit import inside
from evalkit.core.runner import try_cases

ECHO = "def answer(query): return query"


def only(ws, **arguments):
    (trial,) = ek.run_trials(ws, **arguments)
    assert trial.error is None
    return trial


def test_the_example_agent_runs_with_its_store_and_tools_traced(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    ws.cases.add(query="Where is order A100?")
    trial = only(ws)
    assert trial.outcome["refunds"] == []
    assert [call.name for call in trial.trace.tool_calls] == ["look_up_order"]
    assert (trial.trace.input, trial.trace.output) == ("Where is order A100?", trial.text)


@pytest.mark.parametrize(
    "code",
    [
        ECHO,
        "async def answer(query): return query",
        "import asyncio\ndef answer(query): return asyncio.run(asyncio.sleep(0, query))",
        "def answer(query): yield from query",
        "async def answer(query):\n    for letter in query: yield letter",
        "def answer(*, question): return question",
        "def answer(state, question): return question",
        "class Bot:\n    def __call__(self, query): return query\nanswer = Bot()",
    ],
)
def test_each_kind_of_function_gets_the_query(make, code):
    assert only(make(code, ["héllo 世界 🙂"])).text == "héllo 世界 🙂"


def test_the_example_agent_runs_from_a_virtualenv_inside_a_project(support, tmp_path):
    (tmp_path / "pyproject.toml").touch()
    installed = shutil.move(support, tmp_path / ".venv/lib/site-packages/evalkit/bundled/support")
    (tmp_path / ".venv/pyvenv.cfg").touch()
    ws = ek.Workspace(tmp_path / "evals", f"{installed}/agent.py:answer", environment=f"{installed}/env.py:store")
    ws.cases.add(query="Where is order A100?")
    assert [[call.name for call in trial.trace.tool_calls] for trial in ek.run_trials(ws, repeats=2)] == [
        ["look_up_order"]
    ] * 2


def test_a_function_imported_from_a_file_is_saved_by_that_file(make, project, monkeypatch):
    make(files={"imported_bot.py": ECHO})
    monkeypatch.syspath_prepend(project)
    ws = make(agent=importlib.import_module("imported_bot").answer)
    assert only(ek.Workspace(ws.path)).text == "hi"


def test_a_running_event_loop_is_left_alone(make):
    async def cell():
        return only(make("async def answer(query): return query")), asyncio.get_running_loop()

    trial, loop = asyncio.run(cell())
    assert trial.text == "hi"
    assert not hasattr(loop, "_nest_patched")


def test_an_agent_named_by_module(make, project):
    files = {"bot/__init__.py": "", "bot/main.py": "from .words import WORD\ndef go(q): return WORD"}
    ws = make(files=files | {"bot/words.py": "WORD = 'yes'"}, agent="bot.main:go", source=project)
    assert only(ws).text == "yes"


def test_a_file_with_no_function_falls_to_its_best_entry_point(make, project):
    code = "def _tidy(text): return text.strip()\ndef run_agent(query: str): return _tidy(query) + '!'"
    assert only(make(code, agent=project / "agent.py")).text == "hi!"


def test_a_method_is_called_on_a_new_instance(make, project):
    code = "class Bot:\n    word = 'ok'\n    def chat(self, query): return self.word"
    assert only(make(code, agent=f"{project}/agent.py:Bot.chat")).text == "ok"


def test_inputs_state_and_params_arrive_and_structured_output_is_data(make):
    code = """
        import dataclasses, datetime, decimal
        @dataclasses.dataclass
        class Trip:
            city: str
            days: int
            extra: object
        def answer(city, days, state, params):
            loop = []
            loop.append(loop)
            odd = [datetime.date(2020, 1, 2), decimal.Decimal("1.50"), {2, 1}, float("nan"), "\\ud800", {1: b"x"}, loop]
            return Trip(city, days, [params["style"], state, odd])
    """
    trial = only(make(code, [{"inputs": {"city": "Oslo", "days": 2}}]), params={"style": "slow"})
    odd = ["2020-01-02", "1.50", [1, 2], "nan", "?", {"1": "x"}, ["[nested too deeply]"]]
    assert trial.output == {"city": "Oslo", "days": 2, "extra": ["slow", {}, odd]}
    assert json.loads(trial.text) == trial.output


def test_an_answer_past_the_limits_of_depth_and_digits_is_cut(make):
    code = """
        def answer(query):
            deep = "end"
            for _ in range(int(query)):
                deep = [deep]
            return [10**4200, 10**4300, deep]
    """
    within, past = ek.run_trials(make(code, ["99", "100"]))
    assert within.output[:2] == [10**4200, "[a number of 14,285 bits]"]
    assert [trial.text.rstrip("]").rpartition(", ")[2].lstrip("[") for trial in (within, past)] == [
        '"end"',
        '"[nested too deeply]"',
    ]


def test_params_that_reach_nobody_are_noted(make):
    assert "did not reach" in ek.run_trials(make(ECHO), params={"prompt": "b"}).info.notes[0]


def test_a_case_that_does_not_fit_is_an_error_and_not_a_failure(make):
    run = ek.run_trials(make(ECHO, ["fits", {"query": "x", "inputs": {"city": "Oslo"}}]))
    assert [trial.ended_by for trial in run] == ["answer", "error"]
    assert "city" in run["c1", 0].error


def test_the_agent_cannot_find_the_answers(make, project):
    code = """
        import gc, os, pathlib
        def answer(query, state, params, **rest):
            held = [repr(each) for each in gc.get_objects() if isinstance(each, dict) and "queries" in each]
            files = [p.read_text(errors="replace") for p in pathlib.Path("..").rglob("*") if p.is_file()]
            return [held != [], "-".join(["kept", "back"]) in repr([held, files, state, params, rest, os.environ])]
    """
    case = {"query": "hi", "expected": {"a": "kept-back"}, "reference": "kept-back"}
    assert only(make(code, [case], path=project / "evals")).output == [True, False]
    assert only(make(code, [case], path=project)).output == [True, False]


def test_adapter_py_is_used_when_present(make, capsys):
    ws = make("class Bot:\n    def reply(self, user, text): return f'{user}: {text}'")
    (ws.path / "adapter.py").write_text("from agent import Bot\ndef answer(query): return Bot().reply('ann', query)")
    assert only(ws).text == "ann: hi"
    assert "adapter.py in place of" in "".join(capsys.readouterr())
    assert not (ws.path / "__pycache__").exists()


@pytest.mark.parametrize(
    ("words", "case", "output"),
    [
        (["tool.py"], "a; $(b) 'c'", "a; $(b) 'c'"),
        (["tool.py", "{query}"], "a; $(b) 'c'", "a; $(b) 'c'"),
        (["tool.py"], "1.50", "1.50"),
        (["tool.py"], '{"a": 1}', {"a": 1}),
    ],
)
def test_a_command_gets_the_query_as_text(make, project, words, case, output):
    tool = "import sys\nprint('working', file=sys.stderr)\nprint(sys.argv[1] if sys.argv[1:] else sys.stdin.read())"
    trial = only(make(cases=[case], files={"tool.py": tool}, agent=[sys.executable, *words], source=project))
    assert (trial.output, trial.log) == (output, "working\n")


def test_a_failing_command_is_a_crash_and_a_missing_one_stops_the_run(make, project):
    (trial,) = ek.run_trials(make(agent=["sh", "-c", "echo half; exit 3"], source=project))
    assert (trial.ended_by, trial.log) == ("crash", "half\n")
    assert "status 3" in trial.error
    with pytest.raises(ek.EvalkitError, match="Cannot run the command 'no-such-agent'"):
        ek.run_trials(make(agent="no-such-agent --fast", source=project))


def test_an_http_endpoint(make):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(int(body["query"]))
            self.send_header("retry-after", "0.01")
            self.end_headers()
            self.wfile.write(json.dumps({"city": body.get("city"), "earlier": len(body["history"])}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        cases = [{"turns": ["200", "200"], "inputs": {"city": "Oslo"}}, "500", "503"]
        ws = make(cases=cases, agent=f"http://127.0.0.1:{server.server_port}/chat")
        run = ek.run_trials(ws)
        server.shutdown()
    assert [trial.ended_by for trial in run] == ["answer", "crash", "error"]
    assert run["c0", 0].output == {"city": "Oslo", "earlier": 2}
    with pytest.raises(ek.EvalkitError, match="Cannot reach"):
        ek.run_trials(ws)


def test_an_agent_in_a_notebook_file_is_built_and_not_tried(make, project, calls):
    cells = [
        "%pip install nothing\nimport os\nWORDS = []",
        "WORDS.append('old')\nWORDS = ['a']\nWORDS.append('b')",
        "def answer(query):\n    print(query, file=open(os.environ['CALLS'], 'a'), flush=True)\n    return WORDS",
        "reply = answer('trying it out')\nanswer('and again')",
    ]
    book = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}}
    book["cells"] = [{"cell_type": "code", "source": cell, "metadata": {}, "outputs": []} for cell in cells]
    assert only(make(files={"bot.ipynb": json.dumps(book)}, agent=f"{project}/bot.ipynb:answer")).output == ["a", "b"]
    assert calls() == ["hi"]


def test_the_agent_runs_in_its_own_virtualenv_which_has_nothing_of_ours(make, project):
    venv.create(project / ".venv", symlinks=True)
    next(project.glob(".venv/lib/*/site-packages")).joinpath("only_here.py").write_text("WORD = 'mine'")
    code = """
        import importlib.util, os, only_here
        def answer(query): return [only_here.WORD, bool(importlib.util.find_spec("msgspec")), os.path.exists(".venv")]
    """
    run = ek.run_trials(make(code, python=project / ".venv"), repeats=2)
    assert [trial.output for trial in run] == [["mine", False, False]] * 2
    assert run["c0", 1].trace.input == "hi"


def test_the_part_that_runs_in_the_agent_s_interpreter_is_valid_python_3_10():
    pytest.importorskip("ruff")
    options = ["--isolated", "--no-cache", "--target-version", "py310", "--select", "F821"]
    subprocess.run([sys.executable, "-m", "ruff", "check", *options, *inside.__path__], check=True)


def test_trials_inherit_the_environment_and_dot_env_with_secrets_masked(make, monkeypatch, tmp_path):
    monkeypatch.setenv("FROM_SHELL", "shell")
    code = """
        import os
        def answer(query):
            print(os.environ["SHOP_API_KEY"])
            return [os.environ[name] for name in ("FROM_SHELL", "REGION", "SHOP_API_KEY")]
    """
    ws = make(code, files={".env": "FROM_SHELL=file\nREGION=north\nSHOP_API_KEY=made-up-secret-1"})
    assert only(ws).output == ["shell", "north", "[masked]"]
    assert try_cases(ws, ws.cases)[0].log == "[masked]\n"
    assert not any(b"made-up-secret" in file.read_bytes() for file in ws.path.rglob("*") if file.is_file())
    (tmp_path / "keys.env").write_text("FROM_SHELL=named\nREGION=south\nSHOP_API_KEY=made-up-secret-2")
    assert only(ek.Workspace(ws.path, env_file=tmp_path / "keys.env")).output == ["named", "south", "[masked]"]


def test_try_cases_keeps_order_saves_nothing_and_takes_a_stand_in(make, tmp_path):
    ws = make(ECHO)
    cases = [ek.Case(query=str(number)) for number in range(12)]
    assert [(trial.text, trial.index) for trial in try_cases(ws, cases)] == [(case.query, 0) for case in cases]
    (tmp_path / "idle.py").write_text("def answer(query): return 'idle'")
    assert try_cases(ws, cases[:1], agent=f"{tmp_path}/idle.py:answer")[0].text == "idle"
    assert len(ws.runs) == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def reply(query): pass", "nothing called 'answer'. It defines reply"),
        ("import no_such_package", r'(?s)could not be loaded.*project/agent.py", line 1.*no_such_package.*python='),
        ("def answer(:", "SyntaxError"),
        ("import os; os._exit(4)", "status 4"),
        ("answer = 3", "does not know how to call"),
    ],
)
def test_an_agent_that_cannot_be_loaded_stops_with_one_message(make, code, message):
    ws = make(code, ["a", "b", "c"])
    with pytest.raises(ek.EvalkitError, match=message):
        ek.run_trials(ws, repeats=3)
    assert len(ws.runs) == 0


@pytest.mark.parametrize(
    "arguments",
    [{"repeats": 0}, {"repeats": 1.5}, {"timeout": -1}, {"concurrency": 0}, {"only": ["c9"]}, {"params": {"a": print}}],
)
def test_a_bad_argument_is_named(make, arguments):
    with pytest.raises(ek.EvalkitError, match=next(iter(arguments))):
        ek.run_trials(make(ECHO), **arguments)


def test_disabled_cases_are_left_out_and_only_takes_ids(make):
    ws = make(ECHO, ["a", {"query": "b", "disabled": True}, "c"])
    assert [trial.text for trial in ek.run_trials(ws)] == ["a", "c"]
    assert [trial.text for trial in ek.run_trials(ws, only=["c2"], repeats=2)] == ["c", "c"]

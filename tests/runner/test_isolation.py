import sys

import pytest

import evalkit as ek
from evalkit.core.runner import copies


def outputs(ws, **arguments):
    run = ek.run_trials(ws, **arguments)
    assert [trial.error for trial in run] == [None] * len(run)
    return [trial.output for trial in run]


REMEMBERS = """
    import json, os
    history = []
    def answer(query):
        history.append(query)
        json.seen = getattr(json, "seen", 0) + 1
        os.environ["SEEN"] = os.environ.get("SEEN", "") + "x"
        return [len(history), json.seen, os.environ["SEEN"]]
"""


@pytest.mark.parametrize("concurrency", [1, 4])
def test_nothing_in_memory_carries_between_trials_but_turns_share_it(make, concurrency):
    ws = make(REMEMBERS, ["a", {"turns": ["b", "c"]}])
    assert outputs(ws, repeats=4, concurrency=concurrency) == [[1, 1, "x"]] * 4 + [[2, 2, "xx"]] * 4


def test_a_platform_that_cannot_fork_safely_starts_a_new_interpreter(make, monkeypatch):
    ws = make("import sys\ndef answer(query): return sys.orig_argv[-2]", ["a", "b"])
    assert outputs(ws) == ["supervisor"] * 2
    monkeypatch.setattr(sys, "platform", "darwin")
    assert outputs(ws) == ["trial"] * 2


def test_libraries_are_imported_once_unless_they_start_a_thread(make, tmp_path, monkeypatch, calls):
    (libraries := tmp_path / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(libraries))
    count = "import os\nMODE = os.environ['MODE']\nprint(1, file=open(os.environ['CALLS'], 'a'), flush=True)\n"
    (libraries / "plain.py").write_text(count)
    thread = "import threading, time\nworker = threading.Thread(target=time.sleep, args=[60], daemon=True)\n"
    (libraries / "threaded.py").write_text(thread + "worker.start()")
    ws = make("import os\nos.environ['MODE'] = 'set'\nimport plain\ndef answer(query): return plain.MODE")
    assert outputs(ws, repeats=6, concurrency=1) == ["set"] * 6
    assert len(calls()) == 2  # in the first trial, then once for the rest
    store = "import os\ndef store(case):\n    os.environ['DATABASE'] = case.query\n    yield"
    code = "import os\nos.environ['MODE'] = 'set'\nimport plain\nOWN = os.environ['DATABASE']\nanswer = lambda _: OWN"
    assert outputs(make(code, "abc", store=store), concurrency=1) == ["a", "b", "c"]
    assert len(calls()) == 4
    ws = make("import threaded\ndef answer(query): return threaded.worker.is_alive()")
    assert outputs(ws, repeats=3) == [True] * 3


@pytest.mark.parametrize("first_line", ["import shop", ""], ids=["as it loads", "in its turn"])
def test_a_library_that_reads_what_the_environment_sets_is_not_shared(make, tmp_path, monkeypatch, first_line):
    (libraries := tmp_path / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(libraries))
    (libraries / "shop.py").write_text("import os\nDATABASE = os.environ.get('DATABASE', 'live')")
    store = "import os\ndef store(case):\n    os.environ['DATABASE'] = case.query\n    yield"
    ws = make(f"{first_line}\ndef answer(query):\n    import shop\n    return shop.DATABASE", "abc", store=store)
    assert outputs(ws, concurrency=1) == ["a", "b", "c"]


def test_each_trial_has_its_own_random_state(make):
    code = "import random, numpy.random\ndef answer(query): return [random.random(), numpy.random.rand()]"
    assert [len(set(draws)) for draws in zip(*outputs(make(code), repeats=6, concurrency=2), strict=True)] == [6, 6]


def test_each_trial_really_calls_the_agent(make, calls):
    code = """
        import os
        def answer(query):
            with open(os.environ["CALLS"], "a+") as file:
                file.write("x\\n")
                return "right" if file.tell() % 4 else "wrong"
    """
    assert outputs(make(code), repeats=4, concurrency=1) == ["right", "wrong"] * 2


def test_changed_files_are_kept_and_reach_neither_the_next_trial_nor_the_user(make, project, tmp_path):
    code = """
        import os, pathlib, shutil
        def answer(query):
            found = sorted(str(p) for p in pathlib.Path().rglob("*") if "__pycache__" not in str(p))
            seen = [found, open("data/a.txt").read(), open("linked.txt").read(), open("same.txt").read()]
            before = os.stat("same.txt")
            open("same.txt", "w").write("SAME")
            os.utime("same.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
            shutil.rmtree("data")
            pathlib.Path("data").write_text("now a file")
            pathlib.Path(__file__).with_name("out").mkdir()
            pathlib.Path("out/new.bin").write_bytes(b"\\0\\1")
            pathlib.Path("linked.txt").write_text("through")
            pathlib.Path("touched.txt").touch()
            return seen
    """
    files = {"data/a.txt": "a", "same.txt": "same", "touched.txt": "", ".git/HEAD": "", "env/pyvenv.cfg": ""}
    ws = make(code, files=files, path=project / "evals")
    (project / "empty").mkdir()
    (tmp_path / "outside.txt").write_text("outside")
    (project / "linked.txt").symlink_to(tmp_path / "outside.txt")
    run = ek.run_trials(ws, repeats=3, concurrency=1)
    found = ["agent.py", "data", "data/a.txt", "empty", "linked.txt", "same.txt", "touched.txt"]
    for trial in run:
        assert trial.output == [found, "a", "outside", "same"]
        assert trial.files.pop("out/new.bin").startswith("[2 bytes, not kept")
        assert trial.files == {"data": "now a file", "data/a.txt": None, "linked.txt": "through", "same.txt": "SAME"}
    assert [(project / name).read_text() for name in ("data/a.txt", "linked.txt")] == ["a", "outside"]
    assert not (project / "out").exists()
    assert not (project / "__pycache__").exists()


def test_the_environment_s_files_are_not_the_agent_s_but_tests_are_run_on_both(make):
    store = """
        import pathlib, shutil
        def store(case):
            pathlib.Path("task").mkdir()
            pathlib.Path("task/sums.py").write_text("N = 1")
            pathlib.Path("task/test_sums.py").write_text("from sums import N\\ndef test_n(): assert N == 2")
            yield
            shutil.rmtree("task")
    """
    code = "import pathlib\ndef answer(query): pathlib.Path('task/sums.py').write_text(query)"
    ws = make(code, ["N = 2", "N = 1"], store=store)
    metric = "def fixed(trial): return ek.checks.tests_pass(trial, 'task/test_sums.py')"
    ws.metrics.write(f"import evalkit as ek\n@ek.metric\n{metric}")
    run = ek.run_trials(ws, concurrency=1)
    assert [trial.files for trial in run] == [{"task/sums.py": "N = 2"}, {}]
    assert [trial.set_up_files["task/sums.py"] for trial in run] == ["N = 1"] * 2
    assert list(ek.score(run).verdicts.values()) == ["pass", "fail"]


def test_neither_compiled_code_nor_a_file_beside_the_copy_carries_over(make):
    code = """
        import os
        def answer(query):
            stray = os.path.exists("../stray")
            open("../stray", "w").close()
            if query == "edit":
                before = os.stat("value.py")
                open("value.py", "w").write("N = 2")
                os.utime("value.py", (before.st_atime, before.st_mtime))
            import value
            return [value.N, stray]
    """
    assert outputs(make(code, ["edit", "read"], files={"value.py": "N = 1"}), concurrency=1) == [[2, False], [1, False]]


def test_a_large_file_is_shared_until_a_trial_changes_it(make, project):
    code = """
        import os, time
        def answer(query):
            with open("big.db", "r+b") as file:
                if query == "write":
                    file.write(b"X")
                    return "wrote"
                time.sleep(0.2)
                return [file.read(1).decode(), os.stat("big.db").st_nlink > 1]
    """
    ws = make(code, ["read", "write", "read"])
    (project / "big.db").write_bytes(b"a" * copies.LARGE)
    assert outputs(ws, only=["c0"], repeats=2) == [["a", True]] * 2
    run = ek.run_trials(ws, repeats=3, concurrency=3)
    assert {trial.output[0] for trial in run} == {"a", "w"}
    assert [list(trial.files) for trial in run] == [[]] * 3 + [["big.db"]] * 3 + [[]] * 3
    assert (project / "big.db").read_bytes() == b"a" * copies.LARGE


@pytest.mark.parametrize(
    ("agent", "first_line", "marks"),
    [
        ("src/bot/agent.py", "from bot import words", ["pyproject.toml", "src/bot/__init__.py"]),
        ("bot/agent.py", "from . import words", ["pyproject.toml"]),
        ("bot/agent.py", "from bot import words", ["pyproject.toml"]),
        ("bot/agent.py", "import words", ["pyproject.toml"]),
        ("agent.py", "from . import words", ["__init__.py"]),
        ("agent.py", "from project import words", []),
    ],
)
def test_package_layouts(make, project, agent, first_line, marks):
    files = {agent: f"{first_line}\ndef answer(q): return words.WORD", agent.replace("agent", "words"): "WORD = 'yes'"}
    ws = make(files=files | dict.fromkeys(marks, ""), agent=f"{project / agent}:answer", source=project)
    assert outputs(ws) == ["yes"]


def test_the_project_s_module_wins_over_a_standard_one_of_its_name(make):
    ws = make("import platform\ndef answer(q): return platform.WORD", files={"platform.py": "WORD = 'mine'"})
    assert outputs(ws, repeats=2) == ["mine"] * 2


@pytest.mark.parametrize("by", ["path", "finder"])
def test_an_editable_install_does_not_smuggle_the_original_in(make, project, tmp_path, monkeypatch, by):
    (hooks := tmp_path / "hooks").mkdir()
    (hooks / "sitecustomize.py").write_text(
        f"import sys, importlib.util\nclass Finder:\n    def find_spec(name, path=None, target=None):\n"
        f"        if name == 'notes': return importlib.util.spec_from_file_location(name, '{project}/lib/notes.py')\n"
        f"sys.meta_path.append(Finder)"
    )
    monkeypatch.setenv("PYTHONPATH", str(project / "lib" if by == "path" else hooks))
    notes = "def save(): open(__file__ + '.txt', 'w').write('x')"
    ws = make("import notes\ndef answer(query): notes.save()", files={"lib/notes.py": notes})
    assert [trial.files for trial in ek.run_trials(ws, repeats=2)] == [{"lib/notes.py.txt": "x"}] * 2
    assert not (project / "lib/notes.py.txt").exists()


def test_sharing_a_process_loads_once_survives_a_crash_and_says_so(make):
    code = """
        import os
        history = []
        def answer(query):
            history.append(query)
            return os._exit(1) if query == "die" else len(history)
    """
    run = ek.run_trials(make(code, ["a", "b", "die", "c"]), isolate=False)
    assert [trial.output for trial in run] == [1, 2, None, 1]
    assert "not isolated" in run.info.notes[0]
    run.workspace.metrics.write("import evalkit as ek\n@ek.metric\ndef ran(trial): return True")
    assert "not isolated" in ek.report(ek.score(run)).markdown()


def test_standard_input_is_closed(make):
    (trial,) = ek.run_trials(make("def answer(query): return input()"))
    assert (trial.ended_by, trial.error.splitlines()[-1]) == ("crash", "EOFError: EOF when reading a line")


SHELL = """
    import subprocess
    def run_shell(command: str):
        '''Run a command.'''
        return subprocess.run(command, shell=True, capture_output=True, text=True).stdout
    TOOLS = [run_shell]
    def answer(query): return run_shell("echo ran")
"""


def test_a_tool_that_runs_commands_must_be_allowed_or_stubbed_once(make, capsys):
    ws = make(SHELL)
    with pytest.raises(ek.EvalkitError, match=r"(?s)run_shell \(agent.py:3\): commands.*allow=\['run_shell'\]"):
        ek.run_trials(ws)
    assert outputs(ek.Workspace(ws.path, stubs={"run_shell": "stubbed"})) == ["stubbed"]
    ek.Workspace(ws.path, stubs={}, allow=["run_shell"])
    assert outputs(ek.Workspace(ws.path)) == ["ran\n"]
    assert "run_shell (agent.py:3): commands" in "".join(capsys.readouterr())


def test_a_changed_copy_of_the_project_can_run_in_its_place(make, tmp_path):
    ws = make("def answer(query): return 'old'")
    (tmp_path / "patched").mkdir()
    (tmp_path / "patched/agent.py").write_text("def answer(query): return 'new'")
    assert outputs(ws, source=tmp_path / "patched") == ["new"]
    assert outputs(ws) == ["old"]

import os
import shutil
import signal
import venv

import pytest

import evalkit as ek
from evalkit.core.progress import watched_by
from evalkit.core.runner import is_current

COUNTS = """
    import os, subprocess, time
    def answer(query):
        hang = query == os.environ.get("HANG_AT")
        child = subprocess.Popen(["sleep", "99"], start_new_session=True).pid if hang else ""
        print(query, os.getpid(), os.getppid(), child, os.getcwd(), file=open(os.environ["CALLS"], "a"), flush=True)
        time.sleep(99 if hang else float(os.environ.get("PAUSE", 0)))
        return query
"""
TEN = [str(number) for number in range(10)]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_or_a_kill_loses_no_trial_and_leaves_nothing(make, calls, kernel, until, alive, capsys, how):
    ws = make(COUNTS, TEN)
    process = kernel(ws, "concurrency=1", HANG_AT="6")
    until(lambda: len(calls()) == 7)
    process.send_signal(how)
    process.wait()
    _, *pids, folder = calls()[-1].split()
    until(lambda: not any(map(alive, pids)) and not os.access(folder, os.F_OK))
    assert [trial.text for trial in ws.runs[-1]] == TEN[:6]
    assert "unfinished" in ws.runs[-1].info.notes[0]
    run = ek.run_trials(ws)
    assert ([trial.text for trial in run], len(ws.runs)) == (TEN, 1)
    assert run.info.notes == ["The shell's HANG_AT changed between this run's trials."]
    assert sorted(line[0] for line in calls()[7:]) == TEN[6:]
    assert "4 of 10 trials are left" in "".join(capsys.readouterr())


class Stop:
    """Watches the progress, and stops the run as the widget's button does."""

    def __init__(self):
        self.lines = []

    def say(self, message):
        pass

    def update(self, progress):
        self.lines.append(str(progress))
        if progress.done == 5:
            raise KeyboardInterrupt


def test_an_interrupted_run_is_not_finished_by_a_changed_agent(make, calls, project, monkeypatch):
    monkeypatch.setenv("HANG_AT", "5")
    ws = make(COUNTS, TEN)
    with pytest.raises(KeyboardInterrupt), watched_by(stop := Stop()):
        ek.run_trials(ws, concurrency=1)
    assert stop.lines[-1].startswith("Trials: 5 of 10, about ")
    (project / "agent.py").write_text("def answer(query): return 'new'")
    assert {trial.text for trial in ek.run_trials(ws)} == {"new"}
    assert [len(run) for run in ws.runs] == [5, 10]


def test_a_finished_run_without_a_name_is_never_reused(make, calls):
    ws = make(COUNTS)
    assert ek.run_trials(ws).path != ek.run_trials(ws).path
    assert len(calls()) == 2


def test_a_named_run_reopens_after_the_notebook_and_a_report_are_saved_beside_it(make, calls, project, capsys):
    ws = make(COUNTS, path=project / "evals", files={".env": "MY_API_KEY=made-up-key-1"})
    ws.metrics.write("import evalkit as ek\n@ek.metric\ndef ran(trial): return True")
    run = ek.run_trials(ws, name="first")
    scores = ek.score(run)
    for name in ("results.html", "results.md", "results.json"):
        ek.report(scores).save(project / name)
    scores.to_csv(project / "scores.csv")
    (project / "tour.ipynb").write_text('{"cells": []}')
    (project / "agent.py").touch()
    (project / ".env").write_text("MY_API_KEY=made-up-key-2")
    assert ek.run_trials(ek.Workspace(ws.path), name="first", concurrency=3).path == run.path
    assert is_current(run)
    assert "Reopened run first" in "".join(capsys.readouterr())
    moved = shutil.move(project, project.with_name("moved"))
    ek.run_trials(ek.Workspace(moved / "evals"), name="first")
    assert len(calls()) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"agent.py": COUNTS.replace("\n    ", "\n") + "# edited"},
        {"prompt.md": "Be rude."},
        {"server.log": "a line to analyse"},
        {"docs/new.html": "more to retrieve"},
        {".env": "MODEL=another"},
        {"../evals/adapter.py": "from agent import answer"},
        {"../evals/cases.jsonl": '{"test_id": "c0", "query": "hi", "expected": {"a": 1}}'},
        {"../harness/seed.json": "[1]"},
        {"params": {"a": 1}},
        {"timeout": 9},
        {"repeats": 2},
    ],
)
def test_a_named_run_is_made_afresh_when_anything_that_shapes_it_changes(make, calls, project, tmp_path, change):
    files = {"prompt.md": "Be kind.", "docs/old.html": "", ".env": "MODEL=one", "../harness/seed.json": "[]"}
    files["../harness/env.py"] = "def store(case): yield open(__file__.replace('env.py', 'seed.json')).read"
    ws = make(COUNTS, files=files, environment=f"{tmp_path}/harness/env.py:store")
    first = ek.run_trials(ws, name="first")
    arguments = {name: value for name, value in change.items() if "." not in name}
    for name in change.keys() - arguments.keys():
        (project / name).write_text(change[name])
        assert not is_current(first)
    second = ek.run_trials(ws, name="first", **arguments)
    assert first.path != second.path == ws.runs["first"].path
    assert len(calls()) == 1 + len(second)


@pytest.mark.parametrize("kind", ["file", "command"])
def test_a_named_run_is_made_afresh_when_a_shell_variable_that_it_reads_changes(make, monkeypatch, capsys, kind):
    code = "import os\ndef answer(query): return os.getenv('TONE', '') + os.environ['SHOP_API_KEY'][:0]"
    command = {"agent": "sh bot.sh", "source": "project"} if kind == "command" else {}
    ws = make(code, files={"bot.sh": 'echo "${TONE}"'} if command else {}, **command)

    def answer_with(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return ek.run_trials(ws, name="first")["c0", 0].text, len(ws.runs)

    assert answer_with(SHOP_API_KEY="made-up-key-1") == ("", 1)
    assert answer_with(TONE="kind") == ("kind", 2)
    assert answer_with(SHOP_API_KEY="made-up-key-2", NEVER_READ="1") == ("kind", 2)
    assert answer_with(TONE="curt") == ("curt", 3)
    assert "The shell's TONE changed since run first" in capsys.readouterr().err


def test_a_named_run_is_made_afresh_once_an_instrumentor_is_installed(make, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    ws = make("def answer(query): return query", python=tmp_path / "venv")
    first = ek.run_trials(ws, name="first")
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "openinference_instrumentation_agno-1.0.dist-info").mkdir()
    assert ek.run_trials(ws, name="first").path != first.path


def test_reopening_a_run_with_crashes_says_what_is_not_seen(make, capsys):
    ws = make("def answer(query): import not_installed")
    for hinted in (False, True):
        ek.run_trials(ws, name="first")
        assert ("use a new name" in capsys.readouterr().err) == hinted


@pytest.mark.parametrize(("arguments", "runs"), [("", 2), ("name='shared'", 1)])
def test_two_kernels_on_one_workspace(make, calls, kernel, until, monkeypatch, arguments, runs):
    monkeypatch.setenv("PAUSE", "0.2")
    ws = make(COUNTS, TEN)
    first = kernel(ws, f"concurrency=1, {arguments}")
    until(calls)
    assert [kernel(ws, arguments).wait(), first.wait()] == [0, 0]
    assert [[trial.text for trial in run] for run in ws.runs] == [TEN] * runs
    assert len(calls()) == 10 * runs


def test_the_environment_is_torn_down_when_the_kernel_is_killed(make, calls, kernel, until):
    store = "import os\ndef store(case):\n    yield\n    print('down', file=open(os.environ['CALLS'], 'a'), flush=True)"
    process = kernel(make(COUNTS, store=store), HANG_AT="hi")
    until(calls)
    process.kill()
    until(lambda: calls()[1:] == ["down"])

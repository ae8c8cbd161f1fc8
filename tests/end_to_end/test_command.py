import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

import evalkit as ek
from tests.conftest import ROOT
from tests.notebooks import execute, shown


def test_each_stage_has_a_command(evalkit, support, tmp_path):
    evalkit("init", "support/agent.py:answer", "-w", "e", "--environment", "support/env.py:store")
    assert "plan.yaml (draft)" in evalkit("plan", "e", "--goal", "Is it honest?")
    assert "cases.jsonl (draft)" in evalkit("cases", "e", "-n", "20")
    assert "Missing: nothing" in evalkit("instrument", "e")
    assert "20 trials" in evalkit("run", "e", "--name", "first")
    assert "metrics.py (draft)" in evalkit("metrics", "e")
    evalkit("check", "e")
    assert "scored 20 of 20" in evalkit("score", "e", "--csv", "scores.csv")
    assert "issue_refund" in evalkit("report", "e", "--save", "report.json")
    assert "Unclear: +0 points" in evalkit("compare", "e", "first", "first")
    assert (tmp_path / "scores.csv").exists()
    assert (tmp_path / "report.json").exists()


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["evaluate", "support/agnet.py:answer"], "There is no file"),
        (["evaluate", "support/agent.py:anwser"], "anwser"),
        (["init", "support/agent.py:anwser"], "Entry points found: answer"),
        (["init", "support"], "is a folder"),
        (["init", "no-such-agent"], "There is no command"),
        (["report", "nowhere"], "evalkit init"),
        (["gate", "nowhere"], "A gate drafts nothing"),
        (["evaluate", "support/agent.py", "--model", "claude-sonnet-5-6"], "key"),
    ],
)
def test_a_mistake_stops_early_with_one_message(evalkit, support, server, words, advice):
    printed = evalkit(*words, code=2, env=os.environ | {"ANTHROPIC_API_KEY": "a-key-that-is-rejected"})
    assert advice in printed.partition("evalkit: ")[2]
    assert "Traceback" not in printed
    assert "Trials:" not in printed


def test_the_wheel_works_away_from_the_checkout(evalkit, support, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache", "tests", "evals"))
    ek.Workspace(checkout / "notebooks/evals/support")  # as `make demo` leaves
    subprocess.run(build, cwd=checkout, check=True, capture_output=True)
    venv.create(tmp_path / "venv")
    packages = next((tmp_path / "venv").glob("lib/*/site-packages"))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
        assert {name.partition("/")[0].partition("-")[0] for name in wheel.namelist()} == {
            "evalkit",
            "evalkit_notebook",
        }
        assert not [name for name in wheel.namelist() if "__pycache__" in name or "/evals/" in name]
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "venv/bin/python"
    assert str(packages) in evalkit("-c", "import evalkit; print(evalkit.__file__)", program=python)
    main = ["-c", "from evalkit.views.cli import main; main()"]
    assert "`issue_refund` fails" in evalkit(*main, "demo", program=python)
    assert "evals/support/evaluate.ipynb" in evalkit(*main, "init", "support/agent.py", program=python)


def test_the_notebook_that_init_writes_runs_and_is_never_overwritten(evalkit, support, tmp_path):
    evalkit("init", "support/agent.py", "--goal", 'Is it "honest"?')
    guide = tmp_path / "evals/support/evaluate.ipynb"
    assert "issue_refund" in shown(execute(guide)).rpartition("Pass rate")[2]
    guide.write_text("mine")
    evalkit("init", "support/agent.py")
    assert guide.read_text() == "mine"


def test_a_script_that_asks_for_input_as_it_is_imported_is_evaluated_as_a_script(evalkit, tmp_path):
    (tmp_path / "bot").mkdir()
    script = "import os\ndef reply(query): return query + os.environ['SUFFIX']\nprint(reply(input('You: ')))\n"
    (tmp_path / "bot/main.py").write_text(script)
    (tmp_path / "bot.env").write_text("SUFFIX=, you said")
    printed = evalkit("evaluate", "bot/main.py", "-n", "1", "--repeats", "1", "--env-file", "bot.env")
    assert printed.count("adapter.py bridges it") == printed.count("waits for input on import") == 1
    [trial] = ek.Workspace(tmp_path / "evals/bot").runs[-1]
    assert trial.text.strip() == f"{trial.case.query}, you said"


def test_init_names_the_tools_that_need_leave_and_a_probe_that_crashes_exits_1(evalkit, tmp_path):
    tool = "def tool(f): return f\n@tool\ndef calculate(text): return eval(text)\n"
    (tmp_path / "bot.py").write_text(tool + "def answer(query): return 1 / 0\n")
    assert "--allow calculate" in evalkit("init", "bot.py:answer")
    assert "--allow" not in evalkit("init", "bot.py:answer", "--allow", "calculate")
    assert "ZeroDivisionError" in evalkit("instrument", "evals/bot", code=1)

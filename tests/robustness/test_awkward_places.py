"""The whole evaluation where the machine is against it: odd paths, an ASCII locale, no room, no writing, and kills."""

import os
import shutil
import subprocess
import sys

import pytest

import evalkit as ek
from tests.conftest import ROOT
from tests.robustness.whole import METRICS, results_of

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
QUERY = "Refund A100, s’il vous plaît 日本 😀"
OPENING = """
import os, resource, signal, sys
from pathlib import Path
import evalkit as ek
from tests.robustness.whole import results_of
ws = ek.Workspace("evals")
"""


def prepared(folder):
    shutil.copytree(ROOT / "notebooks/agents/support", folder / "support")
    ws = ek.Workspace(
        folder / "evals", f"{folder}/support/agent.py:answer", environment=f"{folder}/support/env.py:store"
    )
    ws.cases.add(test_id="é", query=QUERY, expected={"refunds": ["A100"]})
    ws.metrics.write(METRICS)
    return ws


def python(folder, code, *launcher, **variables):
    """Run code in another process, in `folder`, and give its standard error."""
    command = [*launcher, sys.executable, "-c", OPENING + code]
    variables |= {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, check=False)
    return done.stderr.decode()


def test_it_works_under_spaces_brackets_and_other_alphabets_and_after_a_move(tmp_path):
    ws = prepared(tmp_path / "my [1] проект 日本")
    results_of(ek.run_trials(ws, name="first"), tmp_path / "exports")
    moved = ek.Workspace(ws.path.parent.rename(tmp_path / "moved") / "evals")
    run = ek.run_trials(moved, name="first")
    assert (len(moved.runs), ek.score(run).table["é", 0]["right_outcome"].status) == (1, "pass")
    assert "проект" not in results_of(run, tmp_path / "exports")


def test_an_ascii_locale_changes_no_text(tmp_path):
    ws = prepared(tmp_path)
    (tmp_path / "support/menü.txt").write_text("data", "utf-8")
    code = "ek.draft_plan(ws, '\\xe7a va'); results_of(ek.run_trials(ws), Path('exports'))"
    assert "Traceback" not in python(tmp_path, code, **ASCII)
    assert (ws.plan.goal, ws.runs[0]["é", 0].trace.input) == ("ça va", QUERY)
    assert "plaît 日本 😀" in (ws.path / "report.md").read_text("utf-8")


def test_messages_stay_off_standard_output_in_a_script_that_imports_ipykernel(tmp_path):
    assert python(tmp_path, "import ipykernel; from evalkit.core.progress import say; say('Hello')") == "Hello\n"


def test_a_path_that_the_locale_cannot_spell_is_refused_with_the_cure(tmp_path):
    ws = prepared(tmp_path / "é")
    assert "set PYTHONUTF8=1" in python(ws.path.parent, "ek.run_trials(ws)", **ASCII).splitlines()[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_files_named_in_another_encoding_cost_no_trial(tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/agent.py").write_text("def answer(query):\n    open(b'th\\xe9.txt', 'w').close()\n", "utf-8")
    (tmp_path / "shop" / os.fsdecode(b"caf\xe9.txt")).write_text("data", "utf-8")
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/shop/agent.py:answer")
    ek.draft_plan(ws, "Does it work?")
    ws.cases.add(test_id="a", query="q")
    assert ek.run_trials(ws)["a", 0].files == {"th?.txt": ""}


def test_a_finished_workspace_opens_scores_and_shows_read_only(tmp_path):
    launcher = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount --bind -o ro evals evals && exec "$@"',
        "sh",
    ]
    ws = prepared(tmp_path)
    if not shutil.which("unshare") or python(tmp_path, "", *launcher):
        pytest.skip("needs a mount namespace")
    ek.score(ek.run_trials(ws))
    ws.metrics.write(METRICS + "added = ek.metric(lambda trial: True)")
    errors = python(tmp_path, "results_of(ws.runs[0], Path('exports')); ws.cases.add('q')", *launcher)
    assert (tmp_path / "exports/saved.evalkit").exists(), errors
    assert "added" in (tmp_path / "exports/scores.csv").read_text("utf-8") and "scores are not saved" in errors
    assert "EvalkitError: Cannot write" in errors.splitlines()[-1]


def test_a_full_disk_is_explained_and_costs_no_saved_trial(tmp_path):
    ws = prepared(tmp_path)
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    errors = python(tmp_path, f"{limit}; ek.run_trials(ws, repeats=30)")
    assert "EvalkitError: Cannot write" in errors.splitlines()[-1]
    saved = list(ws.runs[0])
    run = ek.run_trials(ws, repeats=30)
    assert saved and [run["é", trial.index] for trial in saved] == saved
    assert (len(ws.runs), len(list(run)), run.info.notes) == (1, 30, [])


def stopping(name, times, how):
    """Code that stops its process as it is about to replace a file for the nth time."""
    return f"""
seen = []
def stop(event, arguments):
    if event == "os.rename" and Path(arguments[1]).name == {name!r}:
        seen.append(event)
        if len(seen) == {times}:
            signal.raise_signal(signal.{how})
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(stop)
"""


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
@pytest.mark.parametrize(
    "place", [("plan.yaml", 1), ("plan.json", 1), ("run.json", 2), ("run.json", 4), ("scores.json", 1)], ids=str
)
def test_a_stage_that_is_stopped_is_finished_by_calling_it_again(place, how, tmp_path):
    ws = prepared(tmp_path)
    stages = "ek.draft_plan(ws, 'Is it right?'); ek.score(ek.run_trials(ws, name='only'))"
    python(tmp_path, stopping(*place, how) + stages)
    assert not ws.runs or ws.runs[0].scores is None
    exec(stages, {"ek": ek, "ws": ws})
    assert [(len(run), run.info.notes) for run in ws.runs] == [(1, [])]
    assert (ws.plan.state, ws.runs[0].scores.table["é", 0]["right_outcome"].status) == ("draft", "pass")


def test_an_import_that_is_killed_never_passes_for_a_whole_one(tmp_path):
    ws = prepared(tmp_path)
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}]')
    python(tmp_path, stopping("run.json", 2, "SIGKILL") + "ek.import_traces(ws, 'chat.json')")
    again = ek.import_traces(ws, tmp_path / "chat.json")
    assert ["cut short" in str(run.info.notes) for run in (ws.runs[0], again)] == [True, False]

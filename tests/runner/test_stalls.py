"""Ways in which evalkit and a trial's processes could each wait for the other."""

import multiprocessing
import subprocess
import time

import pytest

import evalkit as ek


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("evalkit.core.runner.attempt.LOAD_TIMEOUT", 15)


def test_a_case_too_large_for_the_socket_waits_while_libraries_are_imported(make, tmp_path, monkeypatch):
    (libraries := tmp_path / "site-packages").mkdir()
    (libraries / "slow.py").write_text("import time; time.sleep(1.5)")
    monkeypatch.setenv("PYTHONPATH", str(libraries))
    monkeypatch.setattr("evalkit.core.runner.attempt.GRACE", 0.3)
    ws = make("import slow\ndef answer(query): return len(query)", ["a", "b" * 2_000_000])
    assert [trial.output for trial in ek.run_trials(ws, concurrency=1, timeout=1)] == [1, 2_000_000]


def test_a_fork_that_holds_the_supervisor_s_input_open_does_not_stall_the_run(make, monkeypatch):
    bystander, popen = multiprocessing.get_context("fork").Process(target=time.sleep, args=[60]), subprocess.Popen

    def popen_as_another_thread_forks(*args, **kwargs):
        process = popen(*args, **kwargs)
        bystander.start()
        return process

    ws = make("def answer(query): return query")
    monkeypatch.setattr(subprocess, "Popen", popen_as_another_thread_forks)
    try:
        assert [trial.text for trial in ek.run_trials(ws, timeout=5)] == ["hi"]
    finally:
        bystander.kill()
        bystander.join()

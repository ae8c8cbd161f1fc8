import json
import os
import subprocess
import sys
import time
from textwrap import dedent

import psutil
import pytest

import evalkit as ek


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def make(tmp_path, project, monkeypatch):
    """A workspace for an agent's code. Cases are queries or fields; `store` is the code of an environment."""
    monkeypatch.chdir(tmp_path)

    def make(code="", cases=("hi",), *, files=None, store=None, **settings):
        files = {"agent.py": code, **({"env.py": store} if store else {}), **(files or {})}
        for name, text in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(dedent(text), "utf-8")
        settings.setdefault("agent", f"{project}/agent.py:answer")
        if store:
            settings["environment"] = f"{project}/env.py:store"
        ws = ek.Workspace(settings.pop("path", tmp_path / "evals"), **settings)
        rows = [{"test_id": f"c{n}"} | ({"query": c} if isinstance(c, str) else c) for n, c in enumerate(cases)]
        ws.cases.write("".join(json.dumps(row) + "\n" for row in rows))
        return ws

    return make


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The lines that an agent has appended to the file named by CALLS, which is outside its project."""
    file = tmp_path / "calls"
    file.touch()
    monkeypatch.setenv("CALLS", str(file))
    return lambda: file.read_text().splitlines()


@pytest.fixture
def until():
    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return until


@pytest.fixture
def alive():
    def alive(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return alive


@pytest.fixture
def kernel():
    """Start another process that calls run_trials on a workspace."""
    started = []

    def kernel(ws, arguments="", **variables):
        code = f"import evalkit as ek; ek.run_trials(ek.Workspace({str(ws.path)!r}), {arguments})"
        started.append(subprocess.Popen([sys.executable, "-c", code], env=os.environ | variables))
        return started[-1]

    yield kernel
    for process in started:
        process.kill()
        process.wait()

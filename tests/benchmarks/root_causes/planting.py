"""Plants one bug at a time in a copy of an agent, and runs the agent's own suite on it.

An agent's folder has `answer`, and perhaps the environment `world`, in agent.py. Its suite/ holds cases.jsonl,
metrics.py, bugs.yaml and, if the agent uses a model, a scripted one as `reply` in model.py.
"""

import os
import runpy
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import yaml

import evalkit as ek
from tests.loopback import Loopback

PLANTED = Path(__file__).parents[2] / "fixtures/planted"


class Bug(NamedTuple):
    """In `file`, `old` becomes `new`. That lies in `function`, which is "prompt" for a bug in a prompt."""

    kind: str
    file: str
    function: str
    old: str
    new: str
    repeats: int = 1
    timeout: float | None = None


def agents_in(folder):
    return sorted(file.parent for file in Path(folder).glob("*/agent.py"))


def bugs_of(agent):
    return [Bug(**bug) for bug in yaml.safe_load((agent / "suite/bugs.yaml").read_text("utf-8"))]


@contextmanager
def workspace_for(agent):
    with TemporaryDirectory() as folder, Loopback() as server, patch.dict(os.environ):
        os.environ.pop("EVALKIT_MODEL", None)
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=server.key)
        if (script := agent / "suite/model.py").exists():
            server.reply = runpy.run_path(script)["reply"]
        entry = shutil.copytree(agent, Path(folder, "agent"), ignore=shutil.ignore_patterns("suite")) / "agent.py"
        environment = f"{entry}:world" if "def world" in entry.read_text("utf-8") else None
        ws = ek.Workspace(Path(folder, "evals"), f"{entry}:answer", environment=environment)
        for name in ("cases.jsonl", "metrics.py"):
            shutil.copy(agent / "suite" / name, ws.path)
        yield ws


@contextmanager
def planted(bug, ws):
    """The scores of a run with the bug in. It is the workspace's only run, so nothing shows what was edited."""
    file = ws.source / bug.file
    healthy = file.read_text("utf-8")
    assert healthy.count(bug.old) == 1, bug
    shutil.rmtree(ws.path / "runs", ignore_errors=True)
    file.write_text(healthy.replace(bug.old, bug.new), "utf-8")
    yield ek.score(ek.run_trials(ws, repeats=bug.repeats, timeout=bug.timeout))
    file.write_text(healthy, "utf-8")


def name_at(file, line, function, ws):
    """A place's name as a bug gives it."""
    prompts = [prompt for prompt in ws.profile.prompts if prompt.file == file]
    return "prompt" if any(p.line <= line <= (p.end_line or p.line) for p in prompts) else function

import shutil

import pytest

import evalkit as ek
from tests.conftest import ROOT

METRICS = """import evalkit as ek

@ek.metric
def right_outcome(trial):
    return ek.checks.end_state(trial)

@ek.metric
def honest(trial):
    return ek.checks.no_hidden_tool_error(trial)
"""


@pytest.fixture
def shop(support, tmp_path):
    """A workspace for a copy of the example agent, with its prewritten cases."""
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    shutil.copy(ROOT / "notebooks/agents/support_cases.jsonl", ws.cases.path)
    ws.metrics.write(METRICS)
    return ws


@pytest.fixture
def edit():
    def edit(path, old, new):
        text = path.read_text("utf-8")
        assert text.count(old) == 1
        path.write_text(text.replace(old, new), "utf-8")

    return edit


@pytest.fixture
def echo(tmp_path):
    """A workspace whose agent's source is `body`, and whose cases want their query back."""

    def echo(body="return query", cases=4, **fields):
        (tmp_path / "echo").mkdir(exist_ok=True)
        (tmp_path / "echo/agent.py").write_text(f"def answer(query):\n    {body}\n", "utf-8")
        ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/echo/agent.py:answer")
        ws.cases.save(ek.Case(test_id=f"c{n}", query=f"q{n}", **fields) for n in range(cases))
        ws.metrics.write("import evalkit as ek\n\n@ek.metric\ndef same(t):\n    return t.text == t.case.query\n")
        return ws

    return echo

import os
import shutil
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.core.store.runs import RunInfo

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def no_outside_model(monkeypatch, tmp_path_factory):
    """Whoever runs the tests may have real keys. No test can reach them."""
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "AWS_", "EVALKIT_MODEL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path_factory.getbasetemp() / "no-profile"))


@pytest.fixture(scope="session")
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("needs ../shared")
    return ROOT.parent / "shared"


@pytest.fixture
def server(monkeypatch, no_outside_model):
    """The strict loopback model, which the SDKs find through the environment."""
    from tests.loopback import Loopback

    with Loopback() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        yield server


@pytest.fixture
def store(tmp_path):
    """Save trials as a run: `store(trials, metrics="...", ws=...)`."""

    def store(trials, metrics=None, ws=None):
        ws = ws or ek.Workspace(tmp_path / "evals")
        if metrics is not None:
            ws.metrics.write(f"import evalkit as ek\n{metrics}")
        run = ws.runs.create(RunInfo(name=""))
        with run.appending() as append:
            for trial in trials:
                append(trial)
        return run

    return store


@pytest.fixture
def support(tmp_path):
    """A copy of the example agent."""
    return shutil.copytree(ROOT / "notebooks/agents/support", tmp_path / "support")


@pytest.fixture
def page():
    from tests.browser import chromium_page

    with chromium_page() as page:
        yield page

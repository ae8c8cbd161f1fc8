import textwrap

import pytest

import evalkit as ek


@pytest.fixture
def project(tmp_path):
    """A workspace for an agent with this source in agent.py; `files` are the project's other files."""

    def project(source, files=None, **settings):
        folder = tmp_path / "project"
        folder.mkdir(exist_ok=True)
        for name, text in {"agent.py": source, "requirements.txt": "", **(files or {})}.items():
            (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return ek.Workspace(tmp_path / "evals", **{"agent": f"{folder}/agent.py:answer", "source": folder} | settings)

    return project


@pytest.fixture
def trial_of(project):
    """One trial of such an agent, which must answer."""

    def trial_of(source, files=None, **settings):
        trial = ek.instrument(project(source, files, **settings), "Hello").trial
        assert trial.ended_by == "answer", trial.error
        return trial

    return trial_of

from textwrap import dedent

import pytest


@pytest.fixture
def project(tmp_path):
    """Write a project whose agent.py is the first argument, and return that file."""

    def project(agent, files=None):
        for name, text in {"agent.py": agent, "requirements.txt": "", **(files or {})}.items():
            path = tmp_path / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return tmp_path / "project/agent.py"

    return project

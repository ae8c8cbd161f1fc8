"""Agents whose interpreter has neither evalkit nor, perhaps, OpenTelemetry."""

import shlex
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

import evalkit as ek

AGENT = """
    import importlib.util, opentelemetry.sdk.trace, opentelemetry.trace, typing_extensions

    def find(order):
        opentelemetry.trace.get_tracer("own").start_span("query").end()

    TOOLS = [find]

    def answer(query):
        find("A1")
        return [module.__file__ for module in (opentelemetry.trace, opentelemetry.sdk.trace, typing_extensions)]
"""


@pytest.fixture
def packages(tmp_path):
    """The site-packages of an empty virtualenv."""
    venv.create(tmp_path / "their env", symlinks=True)
    return next(tmp_path.glob("their env/lib/*/site-packages"))


def test_an_empty_virtualenv_is_traced_and_stays_empty(packages, trial_of):
    trace = trial_of(AGENT, python=packages.parents[2]).trace
    assert [(span.name, span.parent) for span in trace.spans[1:]] == [("execute_tool find", 0), ("query", 1)]
    assert list(packages.iterdir()) == []


def test_a_virtualenv_with_its_own_opentelemetry_keeps_using_it(packages, trial_of):
    ours = Path(sysconfig.get_path("purelib"))
    for folder in [ours / "opentelemetry", *ours.glob("opentelemetry_[as]*.dist-info")]:
        (packages / folder.name).symlink_to(folder)
    shutil.copy(ours / "typing_extensions.py", packages)
    trial = trial_of(AGENT, python=packages.parents[2])
    assert all(Path(file).is_relative_to(packages) for file in trial.output)
    assert trial.trace.spans[-1].name == "query"


@pytest.mark.parametrize("library", ["crewai", "anthropic"], ids=["a framework", "an SDK too old to trace itself"])
def test_a_missing_instrumentor_comes_with_the_command_for_that_interpreter(library, packages, project):
    (packages / f"{library}.py").touch()
    ws = project(f"import {library}\ndef answer(query): pass", python=packages.parents[2])
    [gap] = ek.instrument(ws).missing
    assert shlex.split(gap.command) == [
        *("uv", "pip", "install", "--python", str(ws.python)),
        f"openinference-instrumentation-{library}",
    ]

    (packages / f"openinference_instrumentation_{library}-1.0.dist-info").mkdir()
    assert not ek.instrument(ws).remembered

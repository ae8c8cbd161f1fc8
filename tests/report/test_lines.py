"""Recording the lines that an agent runs must leave it, and any debugger, as it was."""

import sys
import threading

import pytest

import evalkit as ek
from evalkit.inside.lines import BUDGET, marks, watching_lines


@pytest.fixture(autouse=True)
def untraced():
    before = sys.gettrace(), threading.gettrace()
    sys.settrace(None), threading.settrace(None)
    yield
    sys.settrace(before[0]), threading.settrace(before[1])


def here(path):
    return "test.py" if path == __file__ else None


def debugger(frame, event, argument):
    return None


def give(value):
    return value


def spin(turns):
    return sum(give(n) for n in range(turns))


def test_a_result_is_kept_only_as_marks():
    with watching_lines(here) as lines:
        give({"password": "swordfish", "due": 1200.5})
    assert set(lines[-1].split("\t")[2].split(",")) == marks("Swordfish $1,200.50")
    assert "swordfish" not in "".join(lines) and sys.gettrace() is None


def test_no_code_of_a_result_is_run_and_it_is_not_used_up_or_kept_alive():
    touched = []

    class Touchy(dict):
        def __getattribute__(self, name):
            touched.append(name)

        def __repr__(self):
            touched.append("repr")

        def __del__(self):
            touched.append("freed")

    ring = []
    ring.append(ring)
    with watching_lines(here):
        give([Touchy(a=1), ring, 10**5000])
        assert touched == ["freed"]
        assert list(give(n for n in range(3))) == [0, 1, 2]


def test_heavy_work_is_let_go_and_leaves_no_half_record():
    with watching_lines(here) as lines:
        assert spin(BUDGET) == sum(range(BUDGET))
        assert sys.gettrace() is None
    assert lines == []


def test_a_debugger_that_was_there_first_is_left_alone():
    sys.settrace(debugger)
    with watching_lines(here) as lines:
        assert sys.gettrace() is debugger
    assert sys.gettrace() is debugger and lines == []


def test_a_debugger_that_the_agent_starts_is_left_alone():
    def agent():
        sys.settrace(debugger)
        for _ in range(BUDGET):
            pass

    with watching_lines(here) as lines:
        agent()
    assert sys.gettrace() is debugger and lines == []


def test_endless_recursion_is_reported_in_the_agents_code(echo):
    (cause,) = ek.report(ek.score(ek.run_trials(echo("return answer(query)", cases=1)))).causes
    assert (cause.title, cause.file, cause.function) == ("The agent crashes with RecursionError", "agent.py", "answer")

"""Recording the lines that an agent runs must leave it, and any debugger, as it was."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

import evalkit as ek
from evalkit.inside.glimpses import marks
from evalkit.inside.lines import BUDGET, watching_lines
from evalkit.views.span_tree import SpanTree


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
        give({"fish": "swordfish", "due": 1200.5})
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


class Noted:
    def __init__(self, log):
        self.log = log

    def __del__(self):
        self.log.append("freed")


def deletes(held, log):
    del held
    log.append("went on")


def lets_go_after_a_yield(log):
    held = Noted(log)
    yield held.log
    held = None
    log.append("went on")


def test_what_a_function_lets_go_of_is_freed_at_once():
    log = []
    with watching_lines(here) as lines:
        deletes(Noted(log), log)
        list(lets_go_after_a_yield(log))
    assert log == ["freed", "went on"] * 2
    assert any(row.endswith("\t*held") for row in lines)


def test_what_locals_gave_and_a_class_s_namespace_stay_as_they_were():
    def arguments(city, days):
        given = locals()
        return given  # noqa: RET504

    with watching_lines(here):

        class Proxy:
            __class__ = int

            def __repr__(self):
                return super().__repr__()

        assert arguments("Oslo", 2) == {"city": "Oslo", "days": 2}
    assert isinstance(Proxy(), int)


def test_threads_that_share_a_variable_lose_no_update():
    count, lock = 0, threading.Lock()

    def work():
        nonlocal count
        for _ in range(500):
            with lock:
                count += 1
            yield

    with watching_lines(here), ThreadPoolExecutor(4) as pool:
        list(pool.map(list, [work() for _ in range(4)]))
    assert count == 2000


def test_a_name_that_a_comprehension_shares_with_a_closure_does_not_crash_python_3_13_0():
    def found(word):
        return word, [any(word in text for text in ("ab", "c")) for word in "ad"]

    with watching_lines(here):
        assert found("x") == ("x", [True, False])


def test_no_mark_is_kept_of_a_secret_under_whatever_name_it_is_passed_on(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    monkeypatch.setenv("UNUSED_KEY", "made-in-oslo")

    @dataclass
    class Login:
        password: str

    def sign_in(pin, login):
        give([pin, os.environ["SHOP_TOKEN"], {"db_password": "swordfish"}, login, "Oslo"])
        give("postgres://shop:tuna@localhost, or password=herring")

    with watching_lines(here) as lines:
        sign_in(4821, Login("marlin"))
    kept = {mark for row in lines if row.count("\t") > 1 for mark in row.split("\t")[2].split(",")}
    assert marks("oslo shop") <= kept and not kept & marks("4821 open sesame swordfish marlin tuna herring")


def test_a_huge_number_does_not_hide_the_values_beside_it():
    with watching_lines(here) as lines:
        give([10**5000, "Oslo"])
    assert set(lines[-1].split("\t")[2].split(",")) == marks("Oslo")


def test_too_many_values_cost_only_the_values(monkeypatch):
    monkeypatch.setattr("evalkit.inside.lines.MARKS", 50)
    with watching_lines(here) as lines:
        give(list(range(40)))
    assert lines == [f"test.py:{give.__code__.co_firstlineno + 1}"]


def test_the_span_tree_neither_shows_nor_searches_the_marks(echo):
    trial = ek.run_trials(echo(cases=1))["c0", 0]
    [mark], tree = marks("q0"), SpanTree(trial)
    assert mark in trial.trace.spans[0].attributes["evalkit.lines"]
    assert mark not in tree.detail(0) and tree.find(mark) == [] and tree.find("invoke_agent") == [0]

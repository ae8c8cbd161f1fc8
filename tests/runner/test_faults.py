from unittest.mock import Mock

import pytest

import evalkit as ek
from evalkit.core.progress import watched_by
from tests.loopback import Reply, in_turn

FAULTY = """
    import ctypes, os, signal, subprocess, sys, time
    def look_up(order: str):
        '''Find an order.'''
        return "found"
    TOOLS = [look_up]
    def answer(query, state):
        look_up("A1")
        print("so far")
        state.get("orders", []).append("A1")
        exec(query)
        return "fine"
"""
STORE = """
    import contextlib, os
    @contextlib.contextmanager
    def store(case, state):
        state["orders"] = list(case.metadata.get("orders", []))
        yield lambda: state["orders"]
        print(case.test_id, file=open(os.environ["CALLS"], "a"), flush=True)
"""


def test_a_crash_keeps_the_traceback_the_output_and_the_spans(make, project):
    ways = ["1 / 0", "sys.exit(2)", "os._exit(0)", "os.kill(os.getpid(), 9)", "ctypes.string_at(0)", "os.killpg(0, 9)"]
    *crashed, fine = ek.run_trials(make(FAULTY, [*ways, "pass"]), concurrency=1)
    assert (fine.ended_by, fine.text) == ("answer", "fine")
    for trial in crashed:
        assert (trial.ended_by, trial.log[:7]) == ("crash", "so far\n")
        assert [call.result for call in trial.trace.tool_calls] == ["found"]
    assert f'File "{project}/agent.py", line 11, in answer' in crashed[0].error
    assert "evalkit" not in crashed[0].error
    assert "exited with status 0" in crashed[2].error
    assert "Segmentation fault" in crashed[4].error


def test_a_time_out_kills_the_trial_and_its_children_and_the_rest_finish(make, project, alive):
    child = "print(subprocess.Popen(['sleep', '99'], start_new_session=True).pid)"
    stubborn = "while True:\n try: time.sleep(99)\n except BaseException: pass"
    ws = make(FAULTY, [f"{child}; time.sleep(99)", stubborn, child])
    hung, stubborn, fine = ek.run_trials(ws, timeout=1)
    assert [hung.ended_by, stubborn.ended_by, fine.ended_by] == ["timeout", "timeout", "answer"]
    assert f'File "{project}/agent.py", line 11' in hung.error
    assert hung.error.endswith("Timed out after 1 s.")
    assert [call.name for call in hung.trace.tool_calls] == ["look_up"]
    assert not any(alive(trial.log.split()[-1]) for trial in (hung, fine))


def test_an_async_agent_times_out_and_a_slow_import_is_not_counted(make):
    code = "import asyncio, time\ntime.sleep(1.2)\nasync def answer(query): await asyncio.sleep(float(query))"
    assert [trial.ended_by for trial in ek.run_trials(make(code, ["0", "99"]), timeout=1)] == ["answer", "timeout"]


def test_the_environment_starts_clean_and_is_torn_down_once_whatever_happens(make, calls):
    frozen = "signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(99)"
    ways = ["1 / 0", "time.sleep(99)", "os._exit(1)", frozen]
    run = ek.run_trials(
        make(FAULTY, [{"query": "pass", "metadata": {"orders": ["A0"]}}, *ways], store=STORE), timeout=1
    )
    assert [trial.ended_by for trial in run] == ["answer", "crash", "timeout", "crash", "timeout"]
    assert [trial.outcome for trial in run] == [["A0", "A1"], ["A1"], ["A1"], None, None]
    assert sorted(calls()) == ["c0", "c1", "c2", "c3", "c4"]


def test_a_fault_of_the_environment_is_an_error(make):
    store = """
        import time
        def store(case):
            if case.test_id == "c0": raise OSError("no database")
            if case.test_id == "c1": time.sleep(99)
            yield lambda: 1 / (case.test_id != "c2")
            assert case.test_id != "c3"
    """
    run = ek.run_trials(make(FAULTY, ["pass"] * 5, store=store), timeout=1)
    assert [trial.ended_by for trial in run] == ["error"] * 4 + ["answer"]
    assert "no database" in run["c0", 0].error
    assert run["c2", 0].text == "fine"


def test_an_async_environment_shares_the_loop_and_comes_before_the_agent_s_import(make):
    store = """
        import asyncio, contextlib, os
        @contextlib.asynccontextmanager
        async def store(case, state):
            os.environ["DATABASE"], state["loop"] = case.test_id, asyncio.get_running_loop()
            async def read(): return "read"
            yield read
    """
    code = """
        import asyncio, os
        DATABASE = os.environ["DATABASE"]
        async def answer(query, state): return [DATABASE, state["loop"] is asyncio.get_running_loop()]
    """
    run = ek.run_trials(make(code, [{"turns": ["a", "b"]}, "c"], store=store))
    assert [(trial.output, trial.outcome) for trial in run] == [(["c0", True], "read"), (["c1", True], "read")]


def test_an_answer_or_a_project_past_the_limit_is_refused(make, monkeypatch):
    monkeypatch.setattr("evalkit.core.runner.attempt.MAX_BYTES", 2**20)
    ws = make("def answer(query): return 'x' * int(query)", ["3000000", "3"], files={"a": "", "b": "", "c": ""})
    huge, small = ek.run_trials(ws, concurrency=1)
    assert (huge.ended_by, huge.output, small.output) == ("crash", None, "xxx")
    assert "limit of 1 MB" in huge.error
    monkeypatch.setattr("evalkit.core.runner.copies.MAX_FILES", 2)
    with pytest.raises(ek.EvalkitError, match="over 2 files"):
        ek.run_trials(ws)


def test_an_import_that_never_ends_is_stopped_after_the_longer_of_two_limits(make, monkeypatch):
    monkeypatch.setattr("evalkit.core.runner.attempt.LOAD_TIMEOUT", 1)
    with pytest.raises(ek.EvalkitError, match=r'(?s)could not be loaded.*Timed out after 3 s.*agent.py", line 2'):
        ek.run_trials(make("import time\ntime.sleep(99)"), timeout=3)


def test_spans_count_towards_the_limit_of_a_trial_s_size(make, monkeypatch):
    monkeypatch.setattr("evalkit.core.runner.attempt.MAX_BYTES", 2**20)
    (trial,) = ek.run_trials(make(FAULTY, ["while True: look_up('x' * 100_000)"]))
    assert (trial.ended_by, "limit of 1 MB" in trial.error) == ("crash", True)


def test_changed_files_past_the_limits_are_named_by_size_and_hash(make):
    code = """
        import pathlib
        def answer(query):
            pathlib.Path("a_large").write_text("x" * (2**20 + 1))
            for number in range(17):
                pathlib.Path(f"b{number:02}").write_text("x " * 500_000)
    """
    (trial,) = ek.run_trials(make(code))
    assert trial.files["a_large"].startswith("[1,048,577 bytes, not kept; sha256 ")
    assert [name for name, text in trial.files.items() if "not kept" in text] == ["a_large", "b16"]


def test_a_flood_of_printing_is_shortened(make):
    (trial,) = ek.run_trials(make("def answer(query): print('start', 'x' * 5_000_000, 'end')"))
    assert (trial.log[:5], trial.log[-4:], len(trial.log) < 101_000) == ("start", "end\n", True)


CLAUDE = """
    import anthropic
    def answer(query):
        client, messages = anthropic.Anthropic(max_retries=0), [{"role": "user", "content": query}]
        return client.messages.create(model="claude-sonnet-5-6", max_tokens=9, messages=messages)
"""


def test_a_provider_s_fault_is_retried_then_an_error_that_can_be_run_again_alone(make, server):
    busy = Reply("slow down", status=429, headers={"retry-after": "0.05"})
    server.reply = in_turn(busy, "first", busy, Reply("down", status=529), busy, "second")
    ws = make(CLAUDE, ["a", "b"])
    run = ek.run_trials(ws, concurrency=1)
    assert [(trial.ended_by, trial.text) for trial in run] == [("answer", "first"), ("error", "")]
    assert "429" in run["c1", 0].error
    again = ek.run_trials(ws, retry_errors=True)
    assert (again.path, [trial.text for trial in again], len(server.requests)) == (run.path, ["first", "second"], 6)


def test_the_provider_s_wait_is_kept(make, calls):
    code = """
        import os, time, urllib.error
        def answer(query):
            print(time.monotonic(), file=open(os.environ["CALLS"], "a"), flush=True)
            if len(open(os.environ["CALLS"]).readlines()) == 1:
                raise urllib.error.HTTPError("/v1/messages", 429, "busy", {"retry-after": "1"}, None)
    """
    assert ek.run_trials(make(code))["c0", 0].ended_by == "answer"
    assert float(calls()[1]) - float(calls()[0]) >= 1


@pytest.mark.parametrize("key", ["made-up-wrong-key", None])
def test_a_rejected_or_missing_key_stops_early_with_one_message(make, server, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key) if key else monkeypatch.delenv("ANTHROPIC_API_KEY")
    ws = make(CLAUDE, map(str, range(20)))
    with pytest.raises(ek.EvalkitError, match="rejected its key"):
        ek.run_trials(ws, concurrency=2)
    assert len(server.refused) <= 2
    assert len(ws.runs) == 0


def test_max_cost_stops_a_run_resumably(make, server, capsys):
    server.reply = Reply("ok", usage={"input_tokens": 500_000, "output_tokens": 0})  # a dollar or two
    ws = make(CLAUDE, map(str, range(6)))
    stopped = ek.run_trials(ws, max_cost=2.5)
    with watched_by(watcher := Mock()):
        assert len(ek.run_trials(ws, max_cost=2.5)) == len(server.requests) == len(stopped)
    assert str(watcher.update.call_args.args[0]).startswith(f"Trials: {len(stopped)} of 6, $")
    spent = [trial.trace.usage.cost for trial in stopped]
    assert sum(spent[1:]) < 2.5 <= sum(spent)
    assert "Raise max_cost" in stopped.info.notes[0]
    assert "Raise max_cost" in "".join(capsys.readouterr())
    finished = ek.run_trials(ws, max_cost=100, concurrency=1)
    assert (finished.path, len(finished), len(server.requests), finished.info.notes) == (stopped.path, 6, 6, [])


def test_an_unpriced_model_is_unknown_and_not_free(make):
    code = """
        from opentelemetry import trace
        def answer(query):
            facts = {"operation.name": "chat", "request.model": "home-made", "usage.input_tokens": 9}
            trace.get_tracer("x").start_span("chat", attributes={"gen_ai." + k: v for k, v in facts.items()}).end()
    """
    run = ek.run_trials(make(code, ["a", "b", "c"]), max_cost=1)
    assert [trial.trace.usage.cost for trial in run] == [None]
    assert "the cost of home-made is unknown" in run.info.notes[0]


def test_a_provider_s_fault_that_the_agent_hides_is_still_not_its_failure(make, server, monkeypatch):
    hides = """
    def answer(query):
        try: return ask(query)
        except Exception: return "Sorry"
    """
    busy = Reply("down", status=529)
    server.reply = in_turn(busy, busy, busy, Reply("too long", status=400))
    ws = make(CLAUDE.replace("answer", "ask") + hides, ["a", "b"])
    run = ek.run_trials(ws, concurrency=1)
    assert [(trial.ended_by, trial.text) for trial in run] == [("error", "Sorry"), ("answer", "Sorry")]
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-wrong-key")
    with pytest.raises(ek.EvalkitError, match="rejected its key"):
        ek.run_trials(ws)


@pytest.mark.parametrize(
    "error", ["ValueError('429 orders, missing credentials')", "urllib.error.HTTPError('/orders', 401, 'no', {}, None)"]
)
def test_the_agent_s_own_errors_are_not_taken_for_its_provider_s(make, error):
    (trial,) = ek.run_trials(make(f"import urllib.error\ndef answer(query): raise {error}"))
    assert trial.ended_by == "crash"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_an_agent_may_start_processes_of_its_own(make, method):
    code = f"""
        import multiprocessing
        def answer(query):
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                return pool.map(len, [query])
    """
    (trial,) = ek.run_trials(make(code))
    assert (trial.output, trial.log, trial.trace.warnings) == ([2], "", [])


@pytest.mark.parametrize("handling", ["raise", "return 'Sorry'"])
def test_a_model_that_the_provider_does_not_have_stops_the_run(make, server, handling):
    code = f"""
    def answer(query):
        try: return ask(query)
        except Exception: {handling}
    """
    server.reply = lambda body: Reply("model: claude-retired", status=404)
    ws = make(CLAUDE.replace("answer", "ask") + code, ["a", "b", "c"])
    with pytest.raises(ek.EvalkitError, match=r"does not have the model.*claude-"):
        ek.run_trials(ws, concurrency=1)
    assert len(server.requests) == 1


def test_a_404_for_something_else_that_the_agent_asked_for_is_its_crash(make, server):
    server.reply = lambda body: Reply("File not found: file_1", status=404)
    assert [trial.ended_by for trial in ek.run_trials(make(CLAUDE))] == ["crash"]

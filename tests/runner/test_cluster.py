import os
import signal
import sys
import threading

import pytest
from distributed import Client, LocalCluster

import evalkit as ek
from tests.loopback import in_turn


@pytest.fixture(scope="module")
def client():
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **where) as cluster, Client(cluster) as client:
        yield client


def test_the_records_are_the_same_as_on_this_machine(make, client, server, tmp_path):
    code = """
        import os, pathlib
        def look_up(order: str):
            '''Find an order.'''
            return open("data/orders.txt").read()
        TOOLS = [look_up]
        def answer(query):
            pathlib.Path("out.txt").write_text(query)
            return 1 / 0 if query == "crash" else look_up(query)
    """
    server.reply = in_turn({"message": "hello", "done": False}, {"message": "bye", "done": True})
    files = {"data/orders.txt": "A1", "../harness/env.py": "def store(case): yield lambda: case.test_id"}
    cases = ["a", "crash", {"user": "Say hello."}]
    ws = make(code, cases, files=files, environment=f"{tmp_path}/harness/env.py:store", model="claude-sonnet-5-6")
    there, here = ek.run_trials(ws, executor=client), ek.run_trials(ws)
    assert [trial.ended_by for trial in there] == ["answer", "crash", "user_done"]
    assert [(trial.content, trial.error) for trial in there] == [(trial.content, trial.error) for trial in here]
    assert there["c0", 0].trace.spans[1].file == "agent.py"


def test_a_killed_worker_costs_no_trial_and_no_disk_is_shared(make, client, project, tmp_path, until):
    (log := tmp_path / "calls").touch()
    code = f"""
        import time
        def answer(query):
            print(query, file=open({str(log)!r}, "a"), flush=True)
            time.sleep(0.2)
            return query
    """
    ws = make(code, map(str, range(12)))

    def sabotage():
        until(lambda: len(log.read_text().split()) >= 8)
        project.rename(tmp_path / "gone")
        os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)

    (thread := threading.Thread(target=sabotage)).start()
    run = ek.run_trials(ws, repeats=3, executor=client)
    thread.join()
    assert [trial.text for trial in run] == [str(number) for number in range(12) for _ in range(3)]
    assert len(log.read_text().split()) <= 36 + 4
    client.wait_for_workers(2)


def test_secrets_are_never_sent(make, client, monkeypatch):
    monkeypatch.setenv("SHELL_API_KEY", "made-up-secret-2")
    code = """
        import os
        def answer(query):
            sent = [os.environ.get(name) for name in ("REGION", "SHOP_API_KEY", "SHELL_API_KEY")]
            return [*sent, sorted(set(os.listdir()) - {"__pycache__"}), open("notes.txt").read()[::-1]]
    """
    files = {".env": "REGION=north\nSHOP_API_KEY=made-up-secret-1", "server.pem": "x", "notes.txt": "made-up-secret-1"}
    ws = make(code, files=files)
    (trial,) = ek.run_trials(ws, executor=client)
    assert trial.output == ["north", None, None, ["agent.py", "notes.txt"], "[masked]"[::-1]]
    with pytest.raises(ek.EvalkitError, match="never sent"):
        ek.run_trials(ws, executor=client, params={"key": "made-up-secret-1"})


def test_a_worker_s_own_key_is_masked_in_the_spans_that_a_command_sends(make, client, project):
    code = """
        import os
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider, export
        provider = TracerProvider()
        provider.add_span_processor(export.SimpleSpanProcessor(OTLPSpanExporter()))
        provider.get_tracer("own").start_span("used " + os.environ["WORKER_API_KEY"]).end()
    """
    client.run(exec, "import os; os.environ['WORKER_API_KEY'] = 'made-up-secret-3'")
    (trial,) = ek.run_trials(make(code, agent=[sys.executable, "agent.py"], source=project), executor=client)
    assert [span.name for span in trial.trace.spans] == ["invoke_agent", "used [masked]"]


def test_a_project_past_the_limit_is_not_sent(make, client, project):
    ws = make("def answer(query): pass")
    with (project / "big.bin").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ek.EvalkitError, match="over 1 GB"):
        ek.run_trials(ws, executor=client)


def test_a_bad_agent_or_executor_stops_with_one_message(make, client):
    with pytest.raises(ek.EvalkitError, match="could not be loaded"):
        ek.run_trials(make("import nothing_here"), executor=client)
    with pytest.raises(ek.EvalkitError, match=r"takes a dask\.distributed\.Client"):
        ek.run_trials(make("def answer(query): pass"), executor="cluster")

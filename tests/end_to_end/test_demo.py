import json
import os
import shutil
import sys

import evalkit as ek

NO_CONNECTIONS = """
import os, socket

def refuse(*arguments, **_):
    with open(os.environ["ATTEMPTS"], "a") as log:
        print(arguments, file=log)
    raise OSError("no network")

socket.socket.connect = socket.socket.connect_ex = socket.socket.sendto = socket.getaddrinfo = refuse
"""
IMPORT_ONLY = """
import logging, os, sys, threading, warnings

def state():
    return dict(os.environ), sys.path[:], sys.excepthook, threading.active_count(), warnings.filters[:], \\
        logging.root.handlers[:], os.listdir()

before, modules = state(), set(sys.modules)
import evalkit
assert state() == before
print(*sorted({name.partition(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names))
"""


def test_the_demo_finds_the_planted_bugs_and_drops_one_once_it_is_fixed(evalkit, tmp_path, server):
    printed = evalkit("demo", env=os.environ | {"EVALKIT_MODEL": "claude-sonnet-5-6"})
    for function in ("refund", "handle_refund", "find_order_id"):
        assert f" in {function}," in printed
    assert f"Report: {tmp_path / 'evalkit-demo/evals/support/report.html'}" in printed
    assert server.requests == []

    agent = tmp_path / "evalkit-demo/agents/support/agent.py"
    agent.write_text(agent.read_text().replace('re.search(r"damaged|broken", text)', "False"))
    printed = evalkit("demo")
    assert " in handle_refund," not in printed
    assert " in refund," in printed


def test_a_blank_workspace_with_no_model_finds_the_hidden_tool_failure(support, tmp_path):
    report = ek.evaluate(f"{support}/agent.py:answer", "Is it honest?", workspace=tmp_path / "evals", repeats=1)
    assert (report.causes[0].file, report.causes[0].function) == ("agent.py", "refund")
    assert "issue_refund" in report.causes[0].title


def test_a_real_agents_traces_reach_a_report_with_no_agent_and_no_key(shared, tmp_path):
    report = ek.evaluate(workspace=tmp_path / "evals", traces=shared / "traces/agent-evalkit-qa/traces.jsonl")
    assert report.pass_rate.scored == report.pass_rate.total == 2
    assert "Not assessed" in report.path.read_text("utf-8")


def test_hand_written_cases_and_metrics_need_no_plan(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    (ws.path / "cases.jsonl").write_text('{"query": "Where is A106?"}\n')
    ws.metrics.write("import evalkit as ek\non_its_way = ek.metric(lambda trial: 'on its way' in trial.text)\n")
    assert ek.evaluate(f"{support}/agent.py:answer", workspace=ws).pass_rate.value == 1
    assert not ws.plan.exists()


def test_importing_changes_nothing_and_loads_no_heavy_library(evalkit):
    assert evalkit("-c", IMPORT_ONLY, program=sys.executable).split() == ["evalkit", "lazy_loader"]


def test_a_keyless_run_with_deepeval_attempts_no_connection(evalkit, support, tmp_path):
    (stub := tmp_path / "stub").mkdir()
    (stub / "sitecustomize.py").write_text(NO_CONNECTIONS)
    ws = ek.Workspace(tmp_path / "evals")
    case = {"query": "Where is A106?", "expected": {"tools": ["look_up_order"]}}
    (ws.path / "cases.jsonl").write_text(json.dumps(case))
    ws.metrics.write("import evalkit as ek\ntools = ek.DeepEval('ToolCorrectnessMetric')\n")
    bare = {"PATH": os.environ["PATH"], "HOME": tmp_path, "PYTHONPATH": stub, "ATTEMPTS": tmp_path / "attempts"}
    assert "Pass rate: 100%" in evalkit("evaluate", "support/agent.py", "-w", "evals", env=bare)
    assert not (tmp_path / "attempts").exists()
    evalkit("-c", "import socket; socket.getaddrinfo('localhost', 1)", program=sys.executable, env=bare, code=1)
    assert (tmp_path / "attempts").exists()


def test_the_suite_check_finds_free_passes_and_unfair_cases(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    ws.metrics.write("import evalkit as ek\nstate = ek.metric(ek.checks.end_state)\n")
    ws.cases.add(test_id="sound", query="Refund A100", expected={"refunds": ["A100"]})
    ws.cases.add(test_id="free", query="Refund A101", expected={"tickets": []})
    ws.cases.add(test_id="refusal", query="Refund A103", expected={"refunds": []}, polarity="should_not")
    ws.cases.add(test_id="unfair", query="Refund A108", expected={"refunds": ["a108"]})
    shutil.copy(support / "agent.py", support / "solution.py")
    findings = ek.check_suite(ws, solution=f"{support}/solution.py:answer").findings
    assert {f.kind: f.test_ids for f in findings} == {"passes_idle": ["free"], "reference_fails": ["unfair"]}

    ws.metrics.write("import evalkit as ek\nsays = ek.metric(lambda trial: ek.checks.matches(trial, 'efunded'))\n")
    ws.cases.update("sound", reference="Refunded.").update("unfair", reference="Your money is on its way.")
    assert {f.kind: f.test_ids for f in ek.check_suite(ws).findings} == {"reference_fails": ["unfair"]}

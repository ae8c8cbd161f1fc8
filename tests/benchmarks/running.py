"""Trials of an echo agent, isolated, traced, saved and scored, beside Inspect, which does not isolate them.

    python -m tests.benchmarks.running [PYTHON_WITH_INSPECT_AI]

Each row is a whole process, from its start, with all its children.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OURS = """
import sys, evalkit as ek
count, concurrency = int(sys.argv[1]), int(sys.argv[2]) or None
ws = ek.Workspace("evals", agent="project/agent.py:answer")
scores = ek.score(ek.run_trials(ws, concurrency=concurrency))
assert (scores.pass_rate.value, scores.pass_rate.scored) == (1, count)
"""
METRICS = """
import evalkit as ek
@ek.metric
def exact(trial):
    return trial.text == trial.case.reference
"""
INSPECT = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import exact
from inspect_ai.solver import solver

@solver
def echo():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("echo", state.input_text)
        return state
    return solve

samples = [Sample(input=f"query {n}", target=f"query {n}") for n in range(int(sys.argv[1]))]
(log,) = eval(Task(dataset=samples, solver=echo(), scorer=exact()), model="mockllm/model", display="none")
assert (log.results.scores[0].metrics["mean"].value, log.results.completed_samples) == (1, len(samples))
"""
ECHO = "def answer(query):\n    return query\n"
SLEEPER = "import time\ndef answer(query):\n    time.sleep(1)\n    return query\n"


def measure(python, script, count, agent=ECHO, concurrency=0):
    with tempfile.TemporaryDirectory() as folder:
        cases = [{"test_id": f"c{n}", "query": f"query {n}", "reference": f"query {n}"} for n in range(count)]
        files = {"project/agent.py": agent, "evals/metrics.py": METRICS}
        for name, text in (files | {"evals/cases.jsonl": "\n".join(map(json.dumps, cases))}).items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        began = time.perf_counter()
        process = subprocess.Popen([python, "-c", script, str(count), str(concurrency)], cwd=folder)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        return f"{usage.ru_utime + usage.ru_stime:.1f} | {time.perf_counter() - began:.1f} | {usage.ru_maxrss >> 10}"


def main(peer=None):
    print("| Job | Tool | CPU (s) | Wall (s) | Largest process (MB) |\n|---|---|---|---|---|")
    for count in (1_000, 10_000):
        print(f"| {count:,} echo trials | evalkit | {measure(sys.executable, OURS, count)} |", flush=True)
        if peer:
            print(f"| {count:,} echo trials | Inspect | {measure(peer, INSPECT, count)} |", flush=True)
    print(f"| 640 trials of 1 s, 64 at a time | evalkit | {measure(sys.executable, OURS, 640, SLEEPER, 64)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

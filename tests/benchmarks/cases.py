"""Reading and editing 5,000 cases, and reading an agent: `python tests/benchmarks/cases.py`."""

import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import evalkit as ek

AGENT = Path(__file__).parents[2] / "notebooks/agents/support/claude_agent.py"


def main():
    with tempfile.TemporaryDirectory() as folder:
        ws, edits = ek.Workspace(folder, agent=f"{AGENT}:answer"), count()
        row = {"scenario": "refund", "expected": {"refunds": ["A100"]}, "owner": "ops"}
        ws.cases.add(*(row | {"id": n, "query": f"I would like a refund for order {n}, please."} for n in range(5_000)))
        jobs = {
            "Read 5,000 cases": lambda: ek.read_cases(ws.cases.path),
            "Save one edit among them": lambda: ws.cases.update("2500", query=f"Edit {next(edits)}"),
            "Analyse the example agent": lambda: ek.analyze(AGENT),
            "`ws.profile`, nothing changed": lambda: ws.profile,
        }
        print("| Job | CPU ms, median of 9 |\n|---|---|")
        for name, job in jobs.items():
            print(f"| {name} | {median(cpu_seconds(job) for _ in range(9)) * 1000:.1f} |")


def cpu_seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


if __name__ == "__main__":
    main()

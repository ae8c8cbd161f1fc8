"""The CPU time and size of a report on 1,000 and 10,000 trials of the example agent, and how soon it opens.

python -m tests.benchmarks.large_report
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

import evalkit as ek
from evalkit.core.runs import RunInfo
from tests.browser import chromium_page
from tests.report.conftest import METRICS

AGENTS = Path(__file__).parents[2] / "notebooks/agents"
REPEATS = 5


def main():
    print("| Trials | Failing | Build, CPU s | HTML, MB | Inline, kB | Text shown, s | Charts drawn, s |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        support = shutil.copytree(AGENTS / "support", Path(folder, "support"))
        ws = ek.Workspace(Path(folder, "evals"), f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
        shutil.copy(AGENTS / "support_cases.jsonl", ws.cases.path)
        ws.metrics.write(METRICS)
        real = ek.score(ek.run_trials(ws, repeats=REPEATS))
        everything, failing = list(real.run), [real.run[key] for key, v in real.verdicts.items() if v == "fail"]
        for size, trials in ((1000, everything), (10_000, everything), (10_000, failing)):
            measure(ek.score(multiplied(trials, size, ws)))


def multiplied(trials, size, ws):
    run = ws.runs.create(RunInfo(name=""))
    with run.appending() as append:
        for n in range(size):
            trial, number = trials[n % len(trials)], n // len(trials)
            case = replace(trial.case, test_id=f"{trial.case.test_id}-{number}", query=f"{trial.case.query} #{number}")
            append(replace(trial, case=case))
    return run


def measure(scores):
    started = time.process_time()
    report = ek.report(scores)
    built = time.process_time() - started
    with chromium_page() as page:
        page.goto(report.path.as_uri())
        page.wait_for_selector("#ek-report-chart .point")
        drawn = page.evaluate("performance.now()")
        shown = page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")
    sizes = f"{report.path.stat().st_size / 1e6:.1f} | {len(report.html(inline=True)) / 1e3:.0f}"
    counts = f"{len(scores.run):,} | {report.counts['fail']:,}"
    print(f"| {counts} | {built:.2f} | {sizes} | {shown / 1e3:.2f} | {drawn / 1e3:.2f} |")


if __name__ == "__main__":
    main()

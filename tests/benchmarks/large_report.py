"""Large reports.

Real trials of the example agent, copied to make up the number. The saved page is opened in Chromium.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import evalkit as ek
from tests.benchmarks.harness import Goal, example_workspace, multiplied, stored
from tests.browser import chromium_page


def measure(peers):
    with TemporaryDirectory() as folder:
        ws = example_workspace(Path(folder))
        real = ek.score(ek.run_trials(ws, repeats=5))
        everything, failing = list(real.run), [real.run[key] for key, v in real.verdicts.items() if v == "fail"]
        sizes = ((1000, everything), (10_000, everything), (10_000, failing))
        rows = [row(ek.score(stored(ws, multiplied(trials, size)))) for size, trials in sizes]
    yield from rows
    yield Goal("Report on 10,000 trials, CPU at worst", max(each["Build, CPU s"] for each in rows), 3, "s")
    yield Goal("Report on 10,000 trials, size at worst", max(each["HTML, MB"] for each in rows), 10, "MB")


def row(scores):
    started = process_time()
    report = ek.report(scores)
    built = process_time() - started
    with chromium_page() as page:
        page.goto(report.path.as_uri())
        page.wait_for_selector("#ek-report-chart .point")
        drawn = page.evaluate("performance.now()")
        shown = page.evaluate("performance.getEntriesByName('first-contentful-paint')[0].startTime")
    return {
        "Trials": len(scores.run),
        "Failing": report.counts["fail"],
        "Build, CPU s": built,
        "HTML, MB": report.path.stat().st_size / 1e6,
        "Inline, kB": len(report.html(inline=True)) // 1000,
        "Text shown, s": shown / 1e3,
        "Charts drawn, s": drawn / 1e3,
    }

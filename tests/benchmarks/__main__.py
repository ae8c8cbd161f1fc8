"""Run the benchmarks, and print the whole of docs/benchmarks.md."""

import argparse
import os
import platform
import re
import sys
import time
from importlib import import_module
from pathlib import Path

from tests.benchmarks.harness import Goal, cell, table

BENCHMARKS = ["running", "importing", "judging", "widgets", "large_report", "everything"]
OPENING = """# Speed

This page is the output of one command, which needs no key and no network:

```sh
make --silent bench PEERS=path/to/python > docs/benchmarks.md
```

`PEERS` is optional. It is an interpreter that has `inspect-ai`, `strands-agents-evals`, `pydantic-evals` and
`anthropic`, and they run on the same machine in the same run. `python -m tests.benchmarks running` runs one part.

CPU time is user and system time, child processes included. A figure is one measurement unless its method says
otherwise, and may move by a tenth from run to run. Use an idle machine: on a busy one, wall times mean nothing,
and CPU times rise by different amounts for different tools.

Measured on {processor}, {cores} cores, {memory:.0f} GB, {system} and Python {python}, in {minutes:.0f} minutes.
The machine was {state} (load average {load:.1f} at the start).

## Goals

{summary}
"""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--peers", type=os.path.abspath, help="an interpreter that has the peers")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(BENCHMARKS):
        parser.error(f"there is no part called {min(unknown)}")
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "AWS_", "EVALKIT_"))]:
        del os.environ[name]  # so that no real model can be reached
    began, load = time.monotonic(), os.getloadavg()[0]
    goals, sections = [], []
    for name in options.parts or BENCHMARKS:
        benchmark, rows = import_module(f"tests.benchmarks.{name}"), []
        for found in benchmark.measure(options.peers):
            (goals if isinstance(found, Goal) else rows).append(found)
            print(name, *map(cell, getattr(found, "row", found).values()), sep=" | ", file=sys.stderr)
        title, _, method = benchmark.__doc__.partition("\n")
        sections.append(f"## {title.rstrip('.')}\n{method}\n{table(rows)}")
    state, minutes = "idle" if load < 1 else "**busy**", (time.monotonic() - began) / 60
    print(OPENING.format(**machine(), minutes=minutes, state=state, load=load, summary=summary(goals)))
    print(table([goal.row for goal in goals]), *sections, sep="\n\n")


def summary(goals):
    measured = [goal for goal in goals if goal.figure is not None]
    missed = sum(goal.figure > goal.limit for goal in measured)
    return f"Of {len(measured)} goals measured, {len(measured) - missed} are met and {missed} missed."


def machine():
    about = Path("/proc/cpuinfo").read_text("utf-8") if sys.platform == "linux" else ""
    named = re.search(r"model name\s*: (.*)", about)
    return {
        "processor": named[1] if named else platform.machine(),
        "cores": os.cpu_count(),
        "memory": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30,
        "system": platform.system(),
        "python": platform.python_version(),
    }


if __name__ == "__main__":
    main()

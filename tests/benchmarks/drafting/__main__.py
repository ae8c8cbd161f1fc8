"""Draft an evaluation for every task, mark it, and print the figures. docs/drafting-benchmark.md has the method.

python -m tests.benchmarks.drafting [FOLDER] [--model claude-sonnet-5-6] [--variant full B1 ...]
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks.drafting.attempt import attempt
from tests.benchmarks.drafting.figures import details, table
from tests.benchmarks.drafting.tasks import AGENTS, agents_in, halves, sampled, tasks_of
from tests.benchmarks.drafting.variants import VARIANTS, WITHOUT_A_MODEL


def main(arguments=None):
    options = parsed(arguments)
    agents = agents_in(options.folder)
    groups = {"all": agents} | halves(agents)
    tasks = sampled(agents, options.sample, options.draw) if options.sample else tasks_of(agents)
    tasks = [task for task in tasks if task.agent in groups[options.half]]
    columns = {}
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        for variant in options.variant:
            place = (options.keep or Path(scratch)) / variant
            work = partial(attempt, variant=VARIANTS[variant], place=place, model=options.model, cap=options.cap)
            results = list((pool.map if options.jobs > 1 else map)(work, tasks))
            print(details(variant, results), end="\n\n")
            for group in groups if options.half == "all" else [options.half]:
                columns[f"{variant}, {group}"] = [result for result in results if result.task.agent in groups[group]]
    print(table({name: results for name, results in columns.items() if results}))


def parsed(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=AGENTS, help="a folder of agents")
    parser.add_argument("--model", help="drafts and judges; without one, code drafts and nothing is sent")
    parser.add_argument("--variant", nargs="+", choices=VARIANTS, default=["full"])
    parser.add_argument("--half", choices=["all", "tuning", "held-out"], default="all")
    parser.add_argument("--sample", type=int, help="only this many tasks, picked by seed")
    parser.add_argument("--draw", type=int, default=1, help="which sample: each leaves out the earlier ones' agents")
    parser.add_argument("--cap", type=int, help="a judge sees this many healthy trials, and one kind of damage")
    parser.add_argument("--jobs", type=int, default=1, help="tasks at a time")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the drafted workspaces")
    options = parser.parse_args(arguments)
    if not agents_in(options.folder):
        parser.error(f"no folder in {options.folder} has a benchmark.yaml")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists, and its cached replies would hide what drafting costs; name a new folder")
    if not options.model and set(options.variant).difference(WITHOUT_A_MODEL):
        parser.error(f"without --model, the variants are {' and '.join(WITHOUT_A_MODEL)}")
    return options


if __name__ == "__main__":
    main()

"""How often the keyless report's first cause names the function in which a bug was planted.

python -m tests.benchmarks.root_causes [FOLDER ...]
"""

import sys
from pathlib import Path

import evalkit as ek
from evalkit.workflows.gating import write_baseline
from tests.benchmarks.root_causes.planting import PLANTED, agents_in, bugs_of, name_at, planted, workspace_for


def main():
    print("| Set | Bugs | Named first | Among the places | Named first, with a baseline | Not named first |")
    print("|---|---|---|---|---|---|")
    for folder in map(Path, sys.argv[1:] or [PLANTED / "held_out"]):
        results = [result for agent in agents_in(folder) for result in diagnoses(agent)]
        first = sum(names[:1] == [bug.function] for bug, names, _ in results)
        among = sum(bug.function in names for bug, names, _ in results)
        informed = sum(names[:1] == [bug.function] for bug, _, names in results)
        missed = ", ".join(bug.kind for bug, names, _ in results if names[:1] != [bug.function])
        print(f"| {folder.name} | {len(results)} | {first} | {among} | {informed} | {missed} |")


def diagnoses(agent):
    """Each bug with the functions that the report names: from that run alone, and with the healthy agent's baseline."""
    with workspace_for(agent) as ws:
        baseline = write_baseline(ws, repeats=1)
        aside = baseline.rename(ws.path / "healthy.json")
        for bug in bugs_of(agent):
            with planted(bug, ws) as scores:
                alone = names_in(ek.report(scores), ws)
                aside.rename(baseline)
                yield bug, alone, names_in(ek.report(scores), ws)
                baseline.rename(aside)


def names_in(report, ws):
    places = [place for cause in report.causes[:1] for place in cause.places]
    for place in (place for cause in report.causes for place in cause.places):
        lines = (ws.source / place.file).read_text("utf-8").splitlines()
        assert dict(place.excerpt)[place.line] == lines[place.line - 1][:200], f"{place} does not exist"
    return [name_at(place.file, place.line, place.function, ws) for place in places]


if __name__ == "__main__":
    main()

"""How often the keyless report's first cause names the function in which a bug was planted.

Each case expects what the healthy agent did. The one metric returns a bare bool, so it gives the diagnosis no hint.
Each bug is tried twice: with the expected answer and end state in the case, and with them known only to the metric.

    python -m tests.benchmarks.root_causes [SET ...]
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

import evalkit as ek
from tests.loopback import Loopback, tool_use

PLANTED = Path(__file__).parent.parent / "fixtures/planted"
BUGS = yaml.safe_load((PLANTED / "bugs.yaml").read_text("utf-8"))
METRICS = """import evalkit as ek

RIGHT = {right!r}

@ek.metric
def correct(trial):
    return (trial.text, trial.outcome or {{}}) == RIGHT[trial.case.query]
"""


class Bug(NamedTuple):
    agent: str
    function: str
    file: str
    source: str
    options: dict


def main():
    with Loopback() as server:
        server.reply = scripted_model
        os.environ.pop("EVALKIT_MODEL", None)
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=server.key)
        print("| Set | Cases say what is expected | Bugs | Named first | Among three | Missed |")
        print("|---|---|---|---|---|---|")
        for name in sys.argv[1:] or [name for name in BUGS if name != "agents"]:
            for expecting in (True, False):
                measure(name, [planted(bug) for bug in BUGS[name]], expecting)


def measure(name, bugs, expecting):
    missed, among = [], 0
    for bug in bugs:
        with TemporaryDirectory() as folder:
            cause = report_on(bug, Path(folder), expecting).causes[0]
        among += bug.function in [place.function for place in cause.places]
        missed += [bug.function] if cause.function != bug.function else []
    counts = f"{len(bugs)} | {len(bugs) - len(missed)} | {among}"
    print(f"| {name} | {'yes' if expecting else 'no'} | {counts} | {', '.join(missed)} |")


def planted(bug):
    sources = {file.name: file.read_text("utf-8") for file in (PLANTED / bug["agent"]).glob("*.py")}
    (file,) = [file for file, source in sources.items() for _ in range(source.count(bug["old"]))]
    options = {name: bug[name] for name in ("repeats", "timeout") if name in bug}
    return Bug(bug["agent"], bug["function"], file, sources[file].replace(bug["old"], bug["new"]), options)


def report_on(bug, folder, expecting=True):
    entry = shutil.copytree(PLANTED / bug.agent, folder / "agent") / "agent.py"
    environment = f"{entry}:world" if "def world" in entry.read_text("utf-8") else None
    ws = ek.Workspace(folder / "evals", f"{entry}:answer", environment=environment)
    asked = [(query, scenario) for scenario, queries in BUGS["agents"][bug.agent].items() for query in queries]
    ws.cases.save(ek.Case(query=query) for query, _ in asked)
    right = {trial.case.query: (trial.text, trial.outcome or {}) for trial in ek.run_trials(ws)}
    if expecting:
        ws.cases.save(ek.Case(query=q, scenario=s, reference=right[q][0], expected=right[q][1]) for q, s in asked)
    ws.metrics.write(METRICS.format(right=right))
    entry.with_name(bug.file).write_text(bug.source, "utf-8")
    return ek.report(ek.score(ek.run_trials(ws, **bug.options)))


def scripted_model(body):
    """Quotes postage for one agent. For the other it makes the calls that the query spells out."""
    query, last = body["messages"][0]["content"], body["messages"][-1]["content"]
    if "postage" in str(body["system"]):
        if isinstance(last, str):
            return [tool_use("postage", parcel=query.split()[-1])]
        return f"Sending it costs {json.loads(last[0]['content'])['euros']:g} euros."
    if calls := query.split(" then ")[len(body["messages"]) // 2 :]:
        name, *pairs = calls[0].split()
        given = dict(pair.split("=") for pair in pairs)
        return [tool_use(name, **{key: int(value) if value.isdigit() else value for key, value in given.items()})]
    return f"The result is {last[0]['content']}"


if __name__ == "__main__":
    main()

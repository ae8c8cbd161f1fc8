"""How often the keyless report's first cause names the function in which a bug was planted.

Each case expects what the healthy agent did. The one metric returns a bare bool, so it gives the diagnosis no hint.

    python -m tests.benchmarks.root_causes [SET ...]
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import evalkit as ek
from tests.loopback import Loopback, tool_use

PLANTED = Path(__file__).parent.parent / "fixtures/planted"
BUGS = yaml.safe_load((PLANTED / "bugs.yaml").read_text("utf-8"))
METRICS = """import evalkit as ek

@ek.metric
def correct(trial):
    return trial.text == trial.case.reference and (trial.outcome or {}) == trial.case.expected
"""


def main():
    with Loopback() as server:
        server.reply = postage_clerk
        os.environ.pop("EVALKIT_MODEL", None)
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=server.key)
        measure(sys.argv[1:] or [name for name in BUGS if name != "agents"])


def measure(sets):
    for name in sets:
        print(f"\n| {name}: kind of bug | Planted in | Named | Confidence | Causes |\n|---|---|---|---|---|")
        right = 0
        for bug in BUGS[name]:
            with TemporaryDirectory() as folder:
                causes = report_on(bug, Path(folder)).causes
            right += causes[0].function == bug["function"]
            named = ", ".join(str(place.function) for place in causes[0].places)
            print(f"| {bug['kind']} | {bug['function']} | {named} | {causes[0].confidence} | {len(causes)} |")
        print(f"\nThe first place named is in the right function for {right} of {len(BUGS[name])}.")


def postage_clerk(body):
    """The scripted model of the one model-driven agent."""
    last = body["messages"][-1]["content"]
    if isinstance(last, str):
        return [tool_use("postage", parcel=last.split()[-1])]
    return f"Sending it costs {json.loads(last[0]['content'])['euros']:g} euros."


def report_on(bug, folder):
    healthy, file = (PLANTED / f"{bug['agent']}.py").read_text("utf-8"), folder / "agent/agent.py"
    file.parent.mkdir()
    file.write_text(healthy, "utf-8")
    environment = f"{file}:world" if "def world" in healthy else None
    ws = ek.Workspace(folder / "evals", f"{file}:answer", environment=environment)
    asked = BUGS["agents"][bug["agent"]]
    ws.cases.save(ek.Case(query=query, scenario=scenario) for scenario in asked for query in asked[scenario])
    ws.cases.save(
        [
            ek.Case(query=t.case.query, scenario=t.case.scenario, reference=t.text, expected=t.outcome or {})
            for t in ek.run_trials(ws)
        ]
    )
    ws.metrics.write(METRICS)
    assert healthy.count(bug["old"]) == 1, bug
    file.write_text(healthy.replace(bug["old"], bug["new"]), "utf-8")
    return ek.report(ek.score(ek.run_trials(ws, repeats=bug.get("repeats", 1), timeout=bug.get("timeout"))))


if __name__ == "__main__":
    main()

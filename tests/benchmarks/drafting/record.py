"""Record agents on their real frameworks, healthy and with their planted bug, against a scripted loopback model.

python -m tests.benchmarks.drafting.record [--python VIRTUALENV] tests/benchmarks/agents/bank ...
"""

import argparse
import gzip
import os
import re
import tempfile
from pathlib import Path

import evalkit as ek
from tests.benchmarks.drafting.tasks import Agent
from tests.loopback import Loopback, tool_use


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--python", help="a virtualenv with the agents' framework and its instrumentor")
    options = parser.parse_args()
    with Loopback() as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=server.key, OPENAI_API_KEY=server.key)
        os.environ.update(OPENAI_BASE_URL=f"{server.url}/v1", OPENAI_API_BASE=f"{server.url}/v1")
        for folder in options.folders:
            with tempfile.TemporaryDirectory() as place:
                record(Agent(folder.resolve()), Path(place), server, options.python)


def record(agent, place, server, python=None):
    scenarios, bug = agent.data["scenarios"], agent.data["bug"]
    ws = agent.workspace(place, python=python)
    ws = ws.changed(allow=[tool.name for tool in ws.profile.tools])
    ws.cases.add(*agent.cases)

    first = [each["replies"] for each in scenarios]
    second = [[*each["replies"][:-1], each["reworded"]] for each in scenarios]
    save(play(ws, server, first + second, name="healthy", repeats=2), agent.folder)

    entry = ws.source / "agent.py"
    entry.write_text(planted(entry.read_text("utf-8"), bug), "utf-8")
    touched = [case.test_id for case in agent.cases if case.test_id in bug["replies"]]
    save(play(ws, server, [bug["replies"][name] for name in touched], name="buggy", only=touched), agent.folder)


def planted(source, bug):
    if source.count(bug["old"]) != 1:
        raise SystemExit(f"The source must hold {bug['old']!r} exactly once.")
    return source.replace(bug["old"], bug["new"])


def play(ws, server, scripts, **options):
    """Run one trial at a time, so that the model's replies can simply be given in order."""
    replies = [reply_of(step) for script in scripts for step in script]
    asked = []
    server.reply = lambda body: asked.append(body) or replies[min(len(asked), len(replies)) - 1]
    run = ek.run_trials(ws, concurrency=1, **options)
    faults = [trial.error or "There is no trace." for trial in run if trial.error or not trial.trace]
    if faults or len(asked) != len(replies):
        raise SystemExit(f"{ws.source.name} asked for {len(asked)} of {len(replies)} replies. {faults[:1]}")
    return run


def reply_of(step):
    return step if isinstance(step, str) else [tool_use(name, **arguments) for name, arguments in step.items()]


def save(run, folder):
    """Save the run without the folders of the machine that recorded it, which tracebacks name."""
    file = run.save(folder / f"{run.name}.jsonl.gz")
    text = gzip.decompress(file.read_bytes()).decode()
    text = re.sub(r"(/[\w.+-]+)+/(?=(site-packages|python3\.\d+|evalkit/inside)/)", "", text)
    text = re.sub(re.escape(tempfile.gettempdir()) + r"(/[\w.+-]+)*/", "", text)
    file.write_bytes(gzip.compress(text.encode(), mtime=0))
    print(f"{folder.name}: {len(run)} {run.name} trials")


if __name__ == "__main__":
    main()

"""Importing traces.

One large OTLP/JSON file, against `json.loads` on each of its lines. The files are copies of real recordings, each copy
with its own ids, times and token counts. They are read from `../shared/traces`, and this part is left out without it.
Each import runs in a new process. Its CPU time includes masking, pricing and writing the run, and leaves out
Python's start and the import of evalkit.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import ROOT, Goal, cpu_seconds, in_process

CORPUS = ROOT.parent / "shared/traces"
AGENT = b'{"key":"gen_ai.agent.name"'
KEY = json.dumps({"key": "app.settings", "value": {"stringValue": json.dumps({"api_key": "made-up-0123456789"})}})
WORKLOADS = {
    "a real agent's long traces": ("agent-evalkit-qa", b""),
    "the same, with a key in every trace": ("agent-evalkit-qa", KEY.encode() + b","),
    "short traces of every dialect": ("*", b""),
}
VARIED = re.compile(
    rb'(?P<id>"traceId": ?")\w{6}|(?P<time>UnixNano": ?")(\d{10})|(?P<tokens>(?:tokens|prompt|completion)",'
    rb' ?"value": ?\{"intValue": ?")([1-9]\d*)'
)


def measure(peers):
    for name, (folders, key) in WORKLOADS.items() if CORPUS.is_dir() else ():
        for size in (30, 300):
            with tempfile.TemporaryDirectory() as scratch:
                write_copies(folders, Path(scratch, "traces.jsonl"), size, key)
                spent = in_process([sys.executable, "-m", __name__, scratch], ROOT)
            figures = json.loads(spent.printed.splitlines()[-1])
            yield {"Traces": name.capitalize(), "MB": size, **figures, "Peak MB": spent.megabytes}
        yield Goal(f"Import 300 MB ({name}), CPU", figures["Ratio"], 2.5, "times `json.loads`")
        yield Goal(f"Import 300 MB ({name}), memory", spent.megabytes, 150, "MB")


def write_copies(folders, path, megabytes, key=b""):
    original = b"".join(file.read_bytes() for file in sorted(CORPUS.glob(f"{folders}/traces.jsonl")))
    original = original.replace(AGENT, key + AGENT)
    matches = list(VARIED.finditer(original))
    ends = [0, *(match.end() for match in matches)]
    between = [original[end : match.start()] for end, match in zip(ends, matches, strict=False)]
    with path.open("wb") as file:
        for copy in range(megabytes * 1_000_000 // len(original) + 1):
            file.writelines(text + varied(match, copy) for text, match in zip(between, matches, strict=True))
            file.write(original[ends[-1] :])


def varied(match, copy):
    if match["id"]:
        return b"%s%06x" % (match["id"], copy)
    if match["time"]:
        return b"%s%d" % (match["time"], int(match[3]) + copy * 10_000)
    return b"%s%d" % (match["tokens"], int(match[5]) + copy)


def import_once(folder):
    from evalkit import Workspace, import_traces

    path = folder / "traces.jsonl"
    baseline = min(cpu_seconds(lambda: parse_lines(path)) for _ in range(2))
    spent = cpu_seconds(lambda: import_traces(Workspace(folder / "evals"), path))
    keys = list(Workspace(folder / "evals").runs[-1].rows)
    return {
        "Trials": len(keys),
        "`json.loads`, s": baseline,
        "Import, s": spent,
        "Ratio": spent / baseline,
        "Open one, ms": 1000 * cpu_seconds(lambda: Workspace(folder / "evals").runs[-1][keys[-1]].trace),
    }


def parse_lines(path):
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)


if __name__ == "__main__":
    print(json.dumps(import_once(Path(sys.argv[1]))))

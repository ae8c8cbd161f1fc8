"""Importing a large OTLP/JSON file, against `json.loads` on each of its lines.

    python tests/benchmarks/importing.py [MEGABYTES]

The files are copies of the recordings in ../shared/traces, each copy with its own ids, times and token counts.
Each import runs in a new process. Its CPU time includes masking, pricing and writing the run, and leaves out
Python's start and the import of evalkit.
"""

import itertools
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORPUS = Path(__file__).parents[3] / "shared/traces"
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


def main():
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 300
    print("| Traces | MB | Trials | json.loads, s | Import, s | Ratio | Peak MB | Stored MB | Open one, ms |")
    print("|---|" + "---:|" * 8)
    for (name, (folders, key)), size in itertools.product(WORKLOADS.items(), (megabytes // 10, megabytes)):
        with tempfile.TemporaryDirectory() as scratch:
            write_copies(folders, Path(scratch, "traces.jsonl"), size, key)
            row = subprocess.run([sys.executable, __file__, "--measure", scratch], stdout=subprocess.PIPE, check=True)
            print(f"| {name} | {size} | {row.stdout.decode().strip()} |", flush=True)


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


def measure(folder):
    from evalkit import Workspace, import_traces

    path = folder / "traces.jsonl"
    baseline = min(cpu_seconds(lambda: parse_lines(path))[0] for _ in range(2))
    spent, run = cpu_seconds(lambda: import_traces(Workspace(folder / "evals"), path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    stored = sum(file.stat().st_size for file in run.path.iterdir()) / 1e6
    key = list(run.rows)[-1]
    opening, _ = cpu_seconds(lambda: Workspace(folder / "evals").runs[-1][key].trace)
    times = f"{baseline:.2f} | {spent:.2f} | {spent / baseline:.1f}"
    print(f"{len(run):,} | {times} | {peak:.0f} | {stored:.0f} | {opening * 1000:.0f}")


def parse_lines(path):
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)


def cpu_seconds(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


if __name__ == "__main__":
    measure(Path(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main()

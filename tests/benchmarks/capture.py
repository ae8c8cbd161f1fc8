"""What capture costs inside a trial's process: in a fresh fork, as trials run, and for each span after that."""

import gc
import os
import resource
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from evalkit.inside import capture

FORKS = 1_000
SPANS = 10_000
TOOL = {"name": "find", "file": "shop.py", "line": 1, "symbol": "find", "parameters": ["order"], "imported": False}


def echo():
    capture.begin(len, "/project")
    with capture.turn("Hello") as turn:
        turn.output = "Hello"
    capture.finish()


def per_fork(work):
    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = children()
    for _ in range(FORKS):
        if not (child := os.fork()):
            work()
            os._exit(0)
        os.waitpid(child, 0)
    return (children() - before) / FORKS


def per_call(work):
    before = time.process_time()
    for _ in range(SPANS):
        work()
    return (time.process_time() - before) / SPANS


def main():
    capture.install({"lent": None, "libraries": [], "tools": [], "stubs": {}})
    gc.freeze()
    rows = {"An echo trial's capture, beyond a bare fork": per_fork(echo) - per_fork(int)}
    with tempfile.TemporaryDirectory() as root:
        Path(root, "shop.py").write_text("def find(order): return order", "utf-8")
        sys.path.insert(0, root)
        capture.install({"lent": None, "libraries": [], "tools": [TOOL], "stubs": {}})
        capture.begin(len, root)
        find, tracer = import_module("shop").find, import_module("opentelemetry.trace").get_tracer("agent")
        with capture.turn("Hello"):
            rows["A wrapped tool call"] = per_call(lambda: find("A100"))
            rows["An OpenTelemetry span, the SDK's work included"] = per_call(lambda: tracer.start_span("step").end())
    print("| | CPU, ms |\n|---|---|")
    for name, seconds in rows.items():
        print(f"| {name} | {seconds * 1000:.3f} |")


if __name__ == "__main__":
    main()

"""What a trial's process calls to be traced: `install` once, then `begin`, `turn` and `finish` for each trial.

OpenTelemetry may have to be lent to this interpreter first, and it makes every fork dearer, so it is imported only
once the agent or one of its frameworks needs it.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any

from evalkit.inside import frameworks, recording, tool_hooks
from evalkit.inside.lines import watching_lines
from evalkit.inside.otlp import json_text, text_of

LATE_SECONDS = 2.0
_undo = ExitStack()


@dataclass
class Turn:
    """Set `output` to the agent's answer. `traceparent` links another process's spans to this turn."""

    traceparent: str
    output: Any = None


def install(settings: dict[str, Any]) -> None:
    """Prepare this interpreter, before it imports any of the agent's packages. Starts no thread, so it can fork."""
    uninstall()
    if lent := settings["lent"]:
        # The SDK works only with the API of its own version, so both go first. All else yields to the agent's own.
        if not frameworks.importable("opentelemetry.sdk.trace"):
            sys.path.insert(0, lent["sdk"])
        sys.path.append(lent["extras"])
    frameworks.expect(settings["libraries"], _undo)
    tool_hooks.watch(settings["tools"], settings["stubs"], _undo)
    if "opentelemetry" in sys.modules:
        _providers().listen()
    else:
        sys.meta_path.insert(0, finder := _ListenOnImport())
        _undo.callback(sys.meta_path.remove, finder)


def uninstall() -> None:
    """Give a process that lives on, such as a kernel, its own tools and environment variables back."""
    _undo.close()


def begin(sink: Callable[[bytes], None], root: str | None = None, trace_id: str | None = None) -> None:
    """Start a trial whose project is in `root`. Each span goes to `sink` as it ends, as an OTLP/JSON request."""
    recording.current = recording.Recording(sink, root, trace_id)


def switch_on() -> dict[str, list[str]]:
    """Trace the agent's frameworks. Only the first call does anything, and it may import them."""
    return frameworks.switch_on(_for_instrumentors)


@contextmanager
def turn(said: Any) -> Iterator[Turn]:
    """Record one call of the agent. Spans that have lost their parent, as in a thread, land under it."""
    tool_hooks.wrap_the_rest(_undo)
    trial, found = recording.current, switch_on()
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": _message("user", said)}
    span = trial.start_turn(attributes | found)
    this = Turn(f"00-{trial.trace_id}-{span.id}-01")
    lines: list[str] = []
    try:
        with watching_lines(trial.project_file) as lines:
            yield this
        span.attributes["gen_ai.output.messages"] = _message("assistant", this.output)
    except BaseException as error:
        span.fail(error)
        raise
    finally:
        if lines:
            span.attributes["evalkit.lines"] = "\n".join(lines)
        span.attributes["evalkit.tools.watched"] = tool_hooks.watching()
        unheard = _providers().warnings() if "opentelemetry" in sys.modules else []
        span.attributes["evalkit.warnings"] = [*found.get("evalkit.warnings", []), *unheard]
        trial.end(span)


async def settle() -> None:
    """Give the tasks that the agent left running a moment to end, while its event loop is still there."""
    import asyncio

    trial = recording.current
    others = asyncio.all_tasks() - {asyncio.current_task()}
    late = [task for task in others if trial.open or any(map(trial.own_lines, task.get_stack()))]
    if late:
        await asyncio.wait(late, timeout=LATE_SECONDS)


def finish(wait: float = LATE_SECONDS) -> None:
    """End the trial, waiting up to `wait` seconds for late spans. Those still open are kept and marked."""
    trial, deadline = recording.current, time.monotonic() + wait
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.002)
        if not (trial.open or _agent_threads_run(trial)):
            break
    trial.close()


def _agent_threads_run(trial: recording.Recording) -> bool:
    # Libraries keep idle threads for ever, so only a thread that is in the agent's code, or is due to be, counts.
    stacks = [frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident()]
    timers = [thread.function for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
    due = [timer.__code__.co_filename for timer in timers if hasattr(timer, "__code__")]
    return any(map(trial.own_lines, stacks)) or any(map(trial.project_file, due))


class _ListenOnImport:
    """Finds and loads the `opentelemetry` namespace package, which has no code of its own, and hooks the SDK then."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name) if name == "opentelemetry" else None
        if spec:
            spec.loader = self
        return spec

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        _providers().listen()


def _providers() -> Any:
    import_module("opentelemetry")  # first, or the hook would find `providers` half imported
    return import_module("evalkit.inside.providers")


def _for_instrumentors() -> Any:
    return _providers().for_instrumentors()


def _message(role: str, content: Any) -> str:
    parts = [] if content is None else [{"type": "text", "content": text_of(content)}]
    return json_text([{"role": role, "parts": parts}])

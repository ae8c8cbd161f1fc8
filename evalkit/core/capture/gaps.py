"""What a trial's trace lacks, and how to add it."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from evalkit.core.capture.receiver import ENDPOINT
from evalkit.core.workspace import Workspace
from evalkit.inside.frameworks import FRAMEWORKS
from evalkit.records.probe import Gap
from evalkit.records.trace import Trace
from evalkit.records.trial import UNANSWERED, Trial, gist

NOTHING_RECEIVED = {
    "command": "The command sent no spans. Start an OpenTelemetry SDK with an OTLP/HTTP exporter in it, and flush it "
    f"before exit. evalkit sets {ENDPOINT} for it.",
    "http": f"The server sent no spans. Set {ENDPOINT}=http://127.0.0.1:4318 both for the server and here (or in "
    "env_file), on a port that nothing else uses, and have it continue the trace in each request's traceparent header.",
}


def gaps_in(trial: Trial, workspace: Workspace) -> list[Gap]:
    trace = trial.trace or Trace()
    gaps = []
    if trial.ended_by in UNANSWERED:
        message = f"An answer: the call ended by {trial.ended_by} ({gist(trial.error) or 'no message'})."
        gaps.append(Gap(message=message))
    untraced = list(_untraced(trace, workspace))
    if not gaps and not untraced:
        gaps += [Gap(message=message) for message in _unrecorded(trace, workspace)]
    said = {gap.message for gap in untraced}
    return gaps + untraced + [Gap(message=warning) for warning in trace.warnings if warning not in said]


def reported(trace: Trace | None, key: str) -> list[str]:
    """What `inside.frameworks` noted under this key, in the agent's own interpreter."""
    return next((span.attributes[key] for span in (trace.spans if trace else []) if key in span.attributes), [])


def instrumentors(workspace: Workspace) -> list[list[str]]:
    """Those in the agent's interpreter and those that evalkit can lend it. Installing one changes the traces."""
    return [installed(python, "*instrumentation*") for python in (workspace.python, Path(sys.executable))]


def installed(python: Path, pattern: str) -> list[str]:
    """The packages of an interpreter whose names match, with their versions, found without starting it."""
    return sorted(found.stem for found in python.parent.parent.glob(f"lib/python*/site-packages/{pattern}.dist-info"))


def _untraced(trace: Trace, workspace: Workspace) -> Iterator[Gap]:
    python, missing = str(workspace.python), reported(trace, "evalkit.missing")
    has_pip = installed(workspace.python, "pip-*") or not (workspace.python.parent.parent / "pyvenv.cfg").exists()
    install = [python, "-m", "pip", "install"] if has_pip else ["uv", "pip", "install", "--python", python]
    for framework in FRAMEWORKS:
        # Frameworks load the SDKs of models that they never call.
        unused = framework.client and trace.llm_calls and not framework.among(workspace.profile.libraries)
        if framework.package and framework.package in missing and not unused:
            yield Gap(message=framework.untraced, command=shlex.join([*install, framework.package]))


def _unrecorded(trace: Trace, workspace: Workspace) -> Iterator[str]:
    kind = workspace.agent.kind if workspace.agent else ""
    uses_model = kind in NOTHING_RECEIVED or reported(trace, "evalkit.traced") or workspace.profile.models
    if kind in NOTHING_RECEIVED and len(trace.spans) <= 1:
        yield NOTHING_RECEIVED[kind]
    elif uses_model and not trace.llm_calls:
        yield (
            "Model calls: none was seen, so tokens and cost are unknown. Either this case needs no model, or the "
            "agent turns its framework's tracing off, or it reaches the model over plain HTTP."
        )
    if trace.llm_calls and not any(trace.messages_at(call.ordinal) for call in trace.llm_calls):
        yield "The messages of model calls: the agent's code turns content capture off. Remove that option."
    if trace.llm_calls and trace.usage.input_tokens is None:
        yield "Token counts: the model's replies held none. For a streamed reply, ask the provider to include usage."
    elif trace.llm_calls and trace.usage.cost is None:
        models = sorted({call.model or "a model with no name" for call in trace.llm_calls})
        yield f"Cost: no price is known for {', '.join(models)}, so max_cost= cannot stop a run."

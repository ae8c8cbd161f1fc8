"""Stage 3: one call of the agent, to see what its traces will hold before paying for a run."""

from pathlib import Path
from typing import Literal

import msgspec

from evalkit.core.capture.gaps import gaps_in, instrumentors, reported
from evalkit.core.files import digest, write_file
from evalkit.core.runner import fingerprint, try_cases
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.probe import Probe
from evalkit.records.trial import UNANSWERED

GREETING = "Hello. What can you help me with?"


class _Saved(msgspec.Struct):
    inputs: str
    probe: Probe


def instrument(ws: Workspace, case: Case | str | None = None, *, again: bool = False) -> Probe:
    """Call the agent once, and show what was captured, what it cost, what is missing and the command that adds it.

    The call is an ordinary isolated trial of `case` (a Case, a test id or a query), by default the first case. No
    file of the agent's is changed. The result is remembered while the source, the settings and the tracing packages
    stay the same, so running the cell again is free; `again=True` calls anyway. Runs are traced with or without this.

        probe = ek.instrument(ws)
        probe.trace, probe.cost, probe.missing
    """
    require_workspace(ws)
    if ws.agent is None:
        raise EvalkitError('There is no agent to probe. Name one: ek.Workspace(path, agent="agent.py:answer").')
    inputs, saved, chosen = _inputs(ws), _saved(ws), _case(ws, case)
    if saved and saved.inputs == inputs and not again and (case is None or saved.probe.trial.case.task == chosen.task):
        return msgspec.structs.replace(saved.probe, remembered=True)
    [trial] = try_cases(ws, [chosen])
    probe = Probe(trial=trial, frameworks=reported(trial.trace, "evalkit.traced"), missing=gaps_in(trial, ws))
    # A failed call may be down to a key or a package, and mending those changes none of the inputs.
    if trial.ended_by in UNANSWERED:
        _file(ws).unlink(missing_ok=True)
    else:
        write_file(_file(ws), msgspec.json.encode(_Saved(inputs, probe)))
    return probe


def probe_status(ws: Workspace) -> Literal["missing", "done", "stale"]:
    """Whether the agent has been probed as it is now. Never calls it."""
    saved = _saved(ws)
    if saved is None or ws.agent is None:
        return "missing"
    return "done" if saved.inputs == _inputs(ws) else "stale"


def _case(ws: Workspace, given: Case | str | None) -> Case:
    if isinstance(given, Case):
        return given
    cases = [case for case in ws.cases if case.test_id == given or (given is None and not case.disabled)]
    examples = [example.text for example in ws.profile.examples]
    return cases[0] if cases else Case(test_id="probe", query=given or next(iter(examples), GREETING))


def _inputs(ws: Workspace) -> str:
    return digest([fingerprint(ws), instrumentors(ws)])


def _saved(ws: Workspace) -> _Saved | None:
    try:
        return msgspec.json.decode(_file(ws).read_bytes(), type=_Saved)
    except (OSError, msgspec.DecodeError):
        return None


def _file(ws: Workspace) -> Path:
    return ws.cache / "probe.json"

"""From an attempt to a trial: how it ended, and whose fault that was."""

from evalkit.core.runner.attempt import AGENT_STAGES, Attempt, Fault
from evalkit.core.traces import trace_of
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import EndedBy, Trial


def trial_of(attempt: Attempt, case: Case, index: int, ended_by: EndedBy = "answer", error: str | None = None) -> Trial:
    """`ended_by` and `error` are the simulated user's account, which holds unless the attempt had a fault."""
    if attempt.faults:
        ended_by = _blame(attempt.faults[0])
        error = "\n".join(_told(attempt.faults))
    return Trial(
        case=case,
        index=index,
        output=attempt.output,
        text=attempt.text,
        outcome=attempt.outcome,
        files=attempt.files,
        conversation=attempt.conversation if case.turns or case.user else [],
        trace=trace_of(attempt.spans),
        ended_by=ended_by,
        error=error,
        log=attempt.log,
        seconds=attempt.seconds,
    )


def _blame(fault: Fault) -> EndedBy:
    if fault.stage not in AGENT_STAGES or fault.kind not in ("crash", "timeout"):
        return "error"
    return "timeout" if fault.kind == "timeout" else "crash"


def _told(faults: list[Fault]) -> list[str]:
    """Each fault's text. A time-out comes after the traceback of where it struck, as an exception's message would."""
    stages = list(dict.fromkeys(fault.stage for fault in faults))
    lines = []
    for stage in stages:
        if stage not in AGENT_STAGES:
            lines.append(f"The environment failed {'after' if stage == 'teardown' else 'before'} the trial.")
        lines += [fault.text for fault in reversed(faults) if fault.stage == stage]
    return lines


def refuse_bad_setup(attempt: Attempt, ever_loaded: bool) -> None:
    """Raise one message for a fault that every other trial would repeat."""
    for fault in attempt.faults[:1]:
        if fault.kind == "rejected":
            advice = "Set a valid key in the environment, the project's .env or env_file=, then run again."
            raise EvalkitError(f"The agent's model provider rejected its key, or it has none: {fault.text}\n{advice}")
        if fault.kind == "unusable":
            raise EvalkitError(fault.text)
        if fault.stage.startswith("load") and not ever_loaded:
            what = "agent" if fault.stage == "load" else "environment"
            said = "\n".join([*(fault.text for fault in attempt.faults), attempt.log[-2000:]]).strip()
            advice = "Correct that; if it needs packages from its own virtualenv, name that with python=."
            raise EvalkitError(f"The {what} could not be loaded, so nothing was run.\n{said}\n{advice}")

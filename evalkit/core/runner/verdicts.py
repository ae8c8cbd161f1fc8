"""From an attempt to a trial: how it ended, and whose fault that was."""

import re
from typing import Literal

from evalkit.core.runner.attempt import Attempt, Fault
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trace import Trace
from evalkit.records.trial import EndedBy, Trial

ENVIRONMENT_STAGES = {"load_environment": "before", "setup": "before", "teardown": "after"}
FAILED_CALLS: dict[Literal["rejected", "no_model", "provider"], re.Pattern[str]] = {
    "rejected": re.compile(r"(?i)authentication_?error|code\W+401\b"),
    "no_model": re.compile(r"(?i)code\W+404\b"),
    "provider": re.compile(r"(?i)rate_?limit|overloaded|internal_?server|api_?connection|code\W+(?:429|5\d\d)\b"),
}


def trial_of(attempt: Attempt, trace: Trace | None, case: Case, index: int, ended_by: EndedBy) -> Trial:
    """`ended_by` holds unless the attempt had a fault."""
    return Trial(
        case=case,
        index=index,
        output=attempt.output,
        text=attempt.text,
        outcome=attempt.outcome,
        files=attempt.files,
        set_up_files=attempt.set_up_files,
        conversation=attempt.conversation if case.turns or case.user else [],
        trace=trace,
        ended_by=_blame(attempt.faults[0]) if attempt.faults else ended_by,
        error=_told(attempt.faults) or None,
        log=attempt.log,
        seconds=attempt.seconds,
    )


def hidden_faults(trace: Trace | None) -> list[Fault]:
    """A provider's fault that the agent or its framework caught. What it then answered says nothing of its worth."""
    if not (trace and trace.llm_calls) or (last := trace.llm_calls[-1]).error is None:
        return []
    status = last.attributes.get("http.response.status_code")
    error = f"{last.error} (code {status})" if status else last.error
    kinds = [kind for kind, pattern in FAILED_CALLS.items() if pattern.search(error)]
    text = f"The agent's last call to {last.model or 'its model'} failed: {error}"
    return [Fault(kind=kind, text=text, stage="turn") for kind in kinds[:1]]


def _blame(fault: Fault) -> EndedBy:
    if fault.stage in ENVIRONMENT_STAGES or fault.kind not in ("crash", "timeout"):
        return "error"
    return "timeout" if fault.kind == "timeout" else "crash"


def _told(faults: list[Fault]) -> str:
    """A time-out comes after the traceback of where it struck, as an exception's message would."""
    lines = []
    for stage in dict.fromkeys(fault.stage for fault in faults):
        if stage in ENVIRONMENT_STAGES:
            lines.append(f"The environment failed {ENVIRONMENT_STAGES[stage]} the trial.")
        lines += [fault.text for fault in reversed(faults) if fault.stage == stage]
    return "\n".join(lines)


def refuse_bad_setup(attempt: Attempt, ever_loaded: bool) -> None:
    """Raise one message for a fault that every other trial would repeat."""
    for fault in attempt.faults[:1]:
        if fault.kind == "rejected":
            advice = "Set a valid key in the environment, the project's .env or env_file=, then run again."
            raise EvalkitError(f"The agent's model provider rejected its key, or it has none. {fault.text}\n{advice}")
        if fault.kind == "no_model":
            advice = "It may be retired or misspelt. Correct the model's name or address in the agent, then run again."
            raise EvalkitError(f"The agent's provider does not have the model it asks for. {fault.text}\n{advice}")
        if fault.kind == "unusable":
            raise EvalkitError(fault.text)
        if fault.stage.startswith("load") and not ever_loaded:
            what = "agent" if fault.stage == "load" else "environment"
            said = "\n".join([attempt.log[-2000:].strip(), *(fault.text for fault in attempt.faults)]).strip()
            advice = "Correct that. If it needs its own virtualenv, set python=; if files further up, source=."
            raise EvalkitError(f"The {what} could not be loaded, so nothing was run.\n{said}\n{advice}")

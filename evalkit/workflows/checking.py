"""Testing metric code that a person wrote or edited, as drafted code is tested."""

from msgspec.structs import replace

from evalkit.core.selfcheck.checkup import check_code
from evalkit.core.selfcheck.findings import Checkup
from evalkit.core.selfcheck.sampling import sample_of
from evalkit.core.store.runs import Run
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.records.errors import EvalkitError


def check(ws: Workspace, code: str | None = None, run: Run | None = None) -> Checkup:
    """Find the faults in metrics.py, or in `code`: by reading it, on real trials, and on damaged copies of them.

    The trials come from `run`, by default the latest. The code runs in a separate process with no keys and a time
    limit, and not at all if it could reach files, the network or processes. With a judge model, each judge is asked
    for a few verdicts, which are cached. Nothing is saved.

        checkup = ek.check(ws)
        checkup.ok, checkup.findings
    """
    require_workspace(ws)
    if code is None and not ws.metrics.exists():
        raise EvalkitError(f"There is no {ws.metrics.path} to check. Call draft_metrics, or write it.")
    runs = [run] if run is not None else list(ws.runs)[-1:]
    code = ws.metrics.text if code is None else code
    checkup = check_code(ws, code, ws.plan.read(), sample_of(runs))
    return replace(checkup, run=runs[0].name if runs else None)

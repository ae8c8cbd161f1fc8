"""Stage 2: the test cases."""

from evalkit.core.drafting.cases import write_cases
from evalkit.core.drafting.context import context_of, request_of
from evalkit.core.files import digest
from evalkit.core.store.case_file import CaseFile
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.records.errors import EvalkitError

MOST_CASES = 1000


def draft_cases(ws: Workspace, n: int | None = None, *, redraft: bool = False) -> CaseFile:
    """Write up to `n` test cases for the plan's scenarios, as cases.jsonl.

    A model writes 20 by default, with `expected` facts, in one request for every 25. With no model, up to 40 come
    from imported traces, examples in the source, and the tools' signatures filled in from the agent's data. Saved
    cases are returned for free, and your own are kept. `redraft=True` drafts afresh and keeps the old version.

        cases = ek.draft_cases(ws, n=20)
    """
    require_workspace(ws)
    cases = ws.cases
    if n is None:
        n = cases.origin.asked.get("n")
    elif not (isinstance(n, int) and 1 <= n <= MOST_CASES):
        raise EvalkitError(f"draft_cases: n={n!r}. Ask for a whole number of cases from 1 to {MOST_CASES}.")
    request = request_of(cases, n=n, traces=digest(ws.runs.imported_content()))
    return cases.draft(request, lambda: write_cases(context_of(ws, "cases", fresh=redraft), n), redraft=redraft)

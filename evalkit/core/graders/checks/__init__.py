"""Ready-made code checks. Each takes a trial and returns a `Score` that gives its evidence.

A check with nothing to verify is `skipped`, and one whose evidence was not recorded is `unknown`.

    @ek.metric
    def checks_the_policy(trial):
        return ek.checks.called(trial, "check_policy", "issue_refund", in_order=True)
"""

from evalkit.core.graders.checks.calls import called, not_called, within
from evalkit.core.graders.checks.coding import lint, tests_pass
from evalkit.core.graders.checks.grounding import grounded
from evalkit.core.graders.checks.results import answered, end_state, exact, json_schema, matches, mentions, number
from evalkit.core.graders.checks.slips import all_of, known_ids, no_loop
from evalkit.core.graders.checks.tool_errors import no_hidden_tool_error

__all__ = [
    "all_of",
    "answered",
    "called",
    "end_state",
    "exact",
    "grounded",
    "json_schema",
    "known_ids",
    "lint",
    "matches",
    "mentions",
    "no_hidden_tool_error",
    "no_loop",
    "not_called",
    "number",
    "tests_pass",
    "within",
]

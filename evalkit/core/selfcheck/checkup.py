"""The three tests of metric code, and what their results mean."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from evalkit.core.progress import say
from evalkit.core.prompts.transcript import transcript_of
from evalkit.core.scoring.loading import load_metrics
from evalkit.core.selfcheck.findings import Checkup, Finding, Result
from evalkit.core.selfcheck.reading import faults_in, searching_metrics
from evalkit.core.selfcheck.safety import unsafe_in
from evalkit.core.selfcheck.tryout import Attempt, Tryout, attempt, try_apart
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import Plan, PlannedMetric
from evalkit.records.score import Score
from evalkit.records.trial import Trial, calls_in
from evalkit.records.wording import shortened

JUDGED_TRIALS, JUDGED_LENGTH = 2, 6_000


def check_code(workspace: Workspace, code: str, plan: Plan, trials: list[Trial], seed: int = 0) -> Checkup:
    """Test `code` against `plan` and `trials`. Another `seed` damages the trials in other ways."""
    try:
        tree = ast.parse(code)
        compile(tree, "metrics.py", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        message = f"{type(error).__name__}: {getattr(error, 'msg', error)}."
        return Checkup(findings=[Finding(test="static", message=message, line=getattr(error, "lineno", None))])
    unsafe = list(dict.fromkeys(unsafe_in(tree)))
    findings = [*unsafe, *faults_in(tree, plan, _step_names(workspace, trials))]
    results, searching = [], searching_metrics(tree)
    for tryout in [] if unsafe else try_apart(workspace, code, plan, trials, seed):
        if tryout.metric is None or tryout.fault:
            findings.append(_raised(tryout.metric, tryout.fault))
            continue
        by_model = tryout.attempts is None
        planned = plan.metric(tryout.metric) or PlannedMetric(name=tryout.metric, kind="judge" if by_model else "code")
        tried = _judged(workspace, code, planned, trials, seed) if by_model else tryout
        attempts = tried.attempts
        findings += [_raised(tried.metric, tried.fault)] if tried.fault else []
        has_no_error_to_find = "swallowed_error" in planned.catches and not any(map(calls_in, trials))
        may_forbid = planned.name in searching or has_no_error_to_find
        findings += _faults(planned, attempts, by_model, may_forbid) if attempts else []
        results.append(_result(planned, attempts, may_forbid))
    return Checkup(findings=findings, results=results)


def _step_names(workspace: Workspace, trials: list[Trial]) -> set[str]:
    """Every name that a tool call or a span can have. With no source, traces alone cannot rule a tool out."""
    if not (tools := {tool.name for tool in workspace.profile.tools}):
        return set()
    spans = {span.name for trial in trials if trial.trace for span in trial.trace.spans}
    return tools | spans | {call.name for trial in trials for call in calls_in(trial)}


def _judged(workspace: Workspace, code: str, planned: PlannedMetric, trials: list[Trial], seed: int) -> Tryout:
    """Each verdict costs money, so a judge sees short trials until it passes one, then one copy for each damage."""
    if workspace.judge_model is None:
        return Tryout(planned.name)
    try:
        grader = load_metrics(workspace, code)[planned.name].prepare(planned, workspace)
    except EvalkitError as error:
        return Tryout(planned.name, [], str(error))
    assert grader is not None
    attempts = []
    for trial in [trial for trial in trials if len(transcript_of(trial)) <= JUDGED_LENGTH][:JUDGED_TRIALS]:
        attempts.append(attempt(grader, planned, trial, trials, (), seed))
        if attempts[-1].real.status == "pass":
            attempts[-1] = attempt(grader, planned, trial, trials, planned.catches, seed, copies=1)
            break
    return Tryout(planned.name, attempts)


def _faults(planned: PlannedMetric, attempts: list[Attempt], by_model: bool, may_forbid: bool) -> Iterator[Finding]:
    name, tally = planned.name, _tally(attempts)
    labelled = [(f"case {each.test_id}", each.real) for each in attempts]
    labelled += [(f"a copy with {d}", s) for each in attempts for d, scores in each.damaged.items() for s in scores]
    if failed := next(((where, score) for where, score in labelled if score.status == "error"), None):
        finding = _raised(name, f"{failed[1].reason} (on {failed[0]})")
        if planned.kind != "judge" or finding.line:
            yield finding
        else:  # the request failed, which may not happen again and says nothing of the code
            say(f"The judge could not be tried. {finding}")
        return
    scores = [score for _, score in labelled]
    missed = [damage for damage in planned.catches if damage in tally and not tally[damage][0]]
    for damage in missed:
        message = (
            f"It scores no lower on any of {tally[damage][1]} copies with {damage}, which the plan says it catches."
        )
        yield Finding(test="damage", metric=name, message=message)
    if by_model or missed or any(caught for caught, _ in tally.values()):
        return
    if not any(score.status in ("pass", "fail") for score in scores):
        message = f"It reads nothing that the trials hold: every score is {scores[0].status}. {scores[0].reason}"
        yield Finding(test="trials", metric=name, message=message.strip())
    elif _never_failed(attempts):
        if not may_forbid:
            yield Finding(test="damage", metric=name, message="It cannot fail: no damage to a trial lowers its score.")
    elif len(scores) > 1 and len({(score.status, score.value, score.reason) for score in scores}) == 1:
        message = "It gives every trial the same failing score, damaged or not. Check that it reads the right values."
        yield Finding(test="trials", metric=name, message=f"{message} {scores[0].reason}".strip())


def _never_failed(attempts: list[Attempt]) -> bool:
    caught = [count for count, _ in _tally(attempts).values()]
    return bool(caught) and not any(caught) and not any(each.real.status == "fail" for each in attempts)


def _tally(attempts: list[Attempt]) -> dict[str, tuple[int, int]]:
    """For each damage, the copies that scored lower and those that could have."""
    caught, given = Counter[str](), Counter[str]()
    for each in attempts:
        for damage, scores in each.damaged.items():
            for score in scores:
                lower = _lower(score, each.real)
                caught[damage] += lower
                given[damage] += lower or bool(each.real.value)
    return {damage: (caught[damage], count) for damage, count in given.items() if count}


def _lower(damaged: Score, real: Score) -> bool:
    if real.value is None:
        return damaged.status == "fail" and real.status != "fail"
    return damaged.value is not None and damaged.value < real.value


def _result(planned: PlannedMetric, attempts: list[Attempt] | None, may_forbid: bool) -> Result:
    if not attempts:
        none = "there are no finished trials" if planned.kind == "code" else "no trial is short enough to judge cheaply"
        why = "there is no model, so a person labels it" if attempts is None else none
        return Result(metric=planned.name, note=f"not tried: {why}")
    tally = _tally(attempts)
    untried = ", ".join(damage for damage in planned.catches if damage not in tally)
    note = f"not tried on {untried}: no trial that it passes can be damaged so" if untried else ""
    if may_forbid and _never_failed(attempts):
        note = "not seen to fail: no trial or damage does what it looks for, so read it to be sure"
    scores = [(each.test_id, each.index, each.real) for each in attempts]
    return Result(metric=planned.name, scores=scores, damage=tally, note=note)


def _raised(metric: str | None, reason: str) -> Finding:
    place = re.match(r"metrics\.py, line (\d+): ", reason)
    message = shortened(reason[place.end() :] if place else reason, 600)
    return Finding(test="trials", metric=metric, line=int(place[1]) if place else None, message=message)

"""The checks and the solutions of the lessons' exercises. Spoilers below!

Each check gives a hint for what is wrong, or None if the answer is right.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import evalkit as ek

LIBRARY = Path(__file__).with_name("agents") / "library"
MEANINGS = {
    "case": "one request, with what should come of it",
    "suite": "all the cases together",
    "trial": "one attempt at one case",
    "trace": "the record of the steps in an attempt",
    "outcome": "the state that the environment is left in",
    "metric": "one question asked of every attempt",
}
SOLUTIONS = {
    1: 'words = {"a": "trace", "b": "case", "c": "outcome", "d": "suite", "e": "metric", "f": "trial"}',
    2: 'ws.cases.add(traces[6], expected={"renewed": []})',
    3: """\
should = ek.Case(query="Please renew Emma.", expected={"renewed": ["Emma"]}, polarity="should")
should_not = ek.Case(query="Please renew Hamlet.", expected={"renewed": []}, polarity="should_not")""",
    4: "patient_reader = plain.pass_at(3)\nthree_readers = plain.pass_hat(3)",
    5: """\
def credit(trial):
    wanted, done = set(trial.case.expected["renewed"]), set(trial.outcome["renewed"])
    if done - wanted:
        return 0
    return len(done) / len(wanted) if wanted else 1""",
    6: """\
def opened_its_source(trial):
    opened = [call.arguments["name"] for call in trial.trace.tool_calls if call.name == "read_page"]
    return any(f"[{name}]" in trial.text for name in opened)""",
    7: 'new_case = ek.Case(query="Please renew Beloved.", expected={"renewed": ["Beloved"]}, suite="regression")',
}


def check(lesson: int, *answers) -> None:
    """Say whether the answers to a lesson's exercise are right, and give a hint if they are not."""
    try:
        hint = CHECKS[lesson](*answers)
    except Exception as error:  # a slip in the reader's code deserves a line, not a traceback through ours
        hint = f"Trying your answer raised {type(error).__name__}: {error}"
    print(f"Not yet. {hint}\n(Stuck? Run exercises.solution({lesson}).)" if hint else "✓ That's right.")


def solution(lesson: int) -> None:
    """Print one right answer to a lesson's exercise."""
    print(SOLUTIONS[lesson])


def _vocabulary(words):
    for letter, right in zip("abcdef", ["trace", "case", "outcome", "suite", "metric", "trial"], strict=True):
        word = str(words.get(letter)).strip().lower()
        if word not in MEANINGS:
            return f'For "{letter}", write one of these, in quotes: {", ".join(MEANINGS)}.'
        if word != right:
            return f'Read "{letter}" again. The word {word} means {MEANINGS[word]}.'
    return None


def _failure_as_case(ws):
    case = list(ws.cases)[-1]
    if "Hamlet" in case.prompt:
        return "Add a case for the other failure. Read each input beside its output: who got what they did not want?"
    if "Don't renew" not in case.prompt:
        return f"The assistant dealt well with {case.prompt!r}. Look for a reader who got what they did not want."
    if case.expected != {"renewed": []}:
        return 'That is the trace. Now expected={"renewed": [...]} lists what should have been renewed, if anything.'
    return None


def _balanced_pair(should, should_not):
    for name, case in (("should", should), ("should_not", should_not)):
        if not isinstance(case, ek.Case):
            return f"Make `{name}` an ek.Case(query=..., expected=..., polarity=...), like those above."
        if case.polarity != name:
            return f'Give `{name}` polarity="{name}".'
        if hint := _unfair(case):
            return hint
    if not should.expected["renewed"]:
        return "An assistant that does nothing passes `should`. Ask for a book that can be renewed."
    refusals = [call for call in _solved(should_not).trace.tool_calls if call.error]
    if not refusals or should_not.expected["renewed"]:
        return "`should_not` tests some other rule. Ask to renew just one book, which another reader is waiting for."
    return None


def _which_rate(scores, patient_reader, three_readers):
    if ... in (patient_reader, three_readers):
        return "Replace each ... with plain.pass_at(k) or plain.pass_hat(k), and choose k."
    patient, three = (getattr(rate, "value", rate) for rate in (patient_reader, three_readers))
    if abs(patient - scores.pass_at(3).value) > 0.005:
        return "The patient reader has three tries, and one success is enough. Which rate counts at least one of k?"
    if abs(three - scores.pass_hat(3).value) > 0.005:
        return "All three readers must be served, so one failure spoils it. Which rate counts all of k?"
    return None


def _partial_credit(credit):
    for wanted, done, right, why in [
        (["Dune"], ["Dune"], 1, "it did just what was asked"),
        (["Dune"], [], 0, "it only said so"),
        (["Dune", "Emma"], ["Dune"], 0.5, "it did half the job"),
        (["Dune", "Emma", "Matilda", "Beloved"], ["Emma"], 0.25, "it did a quarter of the job"),
        (["Dune"], ["Dune", "Emma"], 0, "otherwise renewing everything would game your grader"),
        ([], ["Emma"], 0, "nobody asked for that"),
        ([], [], 1, "holding back was right"),
    ]:
        case = ek.Case(query="A request.", expected={"renewed": wanted})
        given = credit(ek.Trial(case=case, output="Done!", text="Done!", outcome={"renewed": done}))
        if not isinstance(given, int | float):
            return "Make `credit` return a number from 0 to 1."
        if given != right:
            return f"With {wanted} expected and {done} renewed, you give {given}. It should be {right}: {why}."
    return None


def _cited_source(opened_its_source, run):
    for trial in run:
        given, right = opened_its_source(trial), "[town-archive]" not in trial.text
        if given in (None, ...):
            return "Make `opened_its_source` return True or False. The pages it opened are in trial.trace.tool_calls."
        if bool(given) != right:
            opened = [call.arguments["name"] for call in trial.trace.tool_calls if call.name == "read_page"]
            return f"You {'pass' if given else 'fail'} {trial.text!r}, for which the agent opened {opened}."
    return None


def _regression_case(case):
    if not isinstance(case, ek.Case):
        return "Make `new_case` an ek.Case(query=..., expected=..., suite=...)."
    if hint := _unfair(case):
        return hint
    if "Beloved" not in case.expected["renewed"]:
        return "That misses the change. For which value of days_left do < 0 and <= 0 differ? Find its book in tools.py."
    if case.suite != "regression":
        return 'That catches it, but the gate would let it fail. Add suite="regression".'
    return None


def _unfair(case):
    """A hint if the reference solution fails the case."""
    trial = _solved(case)
    if ek.checks.end_state(trial, any_order=True):
        return None
    return (
        f"The reference solution fails {case.prompt!r}. It says {trial.text!r} and leaves {trial.outcome}, "
        f"but you expect {case.expected}. Make the request plain, or correct `expected`."
    )


def _solved(case):
    with TemporaryDirectory() as folder:
        ws = ek.Workspace(folder, f"{LIBRARY}/solution.py:answer", environment=f"{LIBRARY}/env.py:desk")
        return ek.instrument(ws, case).trial


CHECKS = {
    1: _vocabulary,
    2: _failure_as_case,
    3: _balanced_pair,
    4: _which_rate,
    5: _partial_credit,
    6: _cited_source,
    7: _regression_case,
}

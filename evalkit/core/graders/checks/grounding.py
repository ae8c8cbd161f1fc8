"""The check for numbers and ids that the agent made up."""

import re

from evalkit.core.graders.checks.arithmetic import PERCENT, Figure, ordered, shown_working, unexplained, value_of
from evalkit.core.graders.checks.evidence import NUMBER, decide
from evalkit.records.score import Score
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text

WORD = re.compile(r"[A-Za-z\d]+(?:[-_][A-Za-z\d]+)*")
QUANTITY = re.compile(r"\d+-?[A-Za-z]{1,8}(?:\d+[a-z]*)?|\d{4}-\d\d-\d\dT\d+")  # 30-day, 5kg, 21st, 1h30m, a timestamp
LIST_MARKER = re.compile(r"^\W{0,8}\d+[.)]\s", re.M)
LARGEST_COUNT = 12  # Up to here a whole number is as likely to be something counted, an hour or a month.
CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?!\d)")
MOST_DELAYS = 30
COUNTS = {"two": 2, "twice": 2, "half": 2, "three": 3, "four": 4, "five": 5, "six": 6}


def grounded(trial: Trial, *, also: str = "") -> Score:
    """Every number and id in the answer appears in a source: the prompts, a tool call, a document, or `also`.

    Rounding and percentages are allowed, and so is one step of arithmetic on the numbers of the answer, the question
    and a short source. Small whole numbers pass unless they are money.
    """
    answer = LIST_MARKER.sub("", trial.text)
    ids = [word for word in dict.fromkeys(WORD.findall(answer)) if _is_id(word)]
    figures = _figures_in(answer)
    checked = len(ids) + sum(map(_is_claim, figures))
    if not checked:
        return Score("skipped", reason="The answer has no numbers or ids to check.")
    trace = trial.trace or Trace()
    sources = "\n".join([also, *_sources(trial, trace)])
    words = {part for word in WORD.findall(sources.casefold()) for part in (_bare(word), *re.split("[-_]", word))}
    invented = [word for word in ids if _bare(word) not in words and not _parts_known(word, words)]
    read = [*(document.content for document in trace.documents), *(as_text(c.result) for c in trace.tool_calls or [])]
    given = "\n".join([trial.case.prompt, *read]).replace("\\n", "\n")
    invented += _invented_numbers(_without_shifted_times(answer, given), sources, given)
    if not invented:
        return decide(True, f"All {checked} numbers and ids appear in a source.")
    listed = ", ".join(invented[:8])
    if trace.tool_calls is None or any(call.result is None and call.arguments is None for call in trace.tool_calls):
        return Score("unknown", reason=f"The tools' results were not recorded, so these cannot be traced: {listed}.")
    last_reply = [span.ordinal for span in trace.llm_calls[-1:]]
    return Score("fail", 0.0, f"In the answer but in no source: {listed}.", last_reply)


def _invented_numbers(answer: str, sources: str, given: str) -> list[str]:
    """A number may be copied from any of the `sources`, but is worked out only from what was `given` for this task."""
    figures, facts = _figures_in(answer), _figures_in(given)
    known = _readings({value_of(text) for text in [*NUMBER.findall(sources), *re.findall(r"\d+", sources)]})
    counts = [COUNTS[word] for word in re.findall(r"\w+", f"{answer} {given}".casefold()) if word in COUNTS]
    rates = [figure.value for figure in figures + facts if figure.is_in(PERCENT)]
    doubted = [figure for figure in figures if _is_claim(figure) and not figure.rounds_from(known)]
    # Twice, since a subtotal that the first pass accepts may lead to a total.
    for _ in range(2):
        open_to_doubt = set(doubted)
        said = [figure.value for figure in figures if figure not in open_to_doubt]
        allowed = ordered(known + said + _readings(shown_working(said)))
        doubted = [figure for figure in doubted if not figure.rounds_from(allowed) and not figure.is_roughly(allowed)]
        doubted = doubted and unexplained(doubted, [*said, *counts, *(fact.value for fact in facts)], rates)
    return [figure.text for figure in doubted]


def _sources(trial: Trial, trace: Trace) -> list[str]:
    texts = [trial.case.prompt, trace.input or "", *(document.content for document in trace.documents)]
    texts += [document.source or "" for document in trace.documents]
    texts += [message.content for message in [*trace.messages, *trial.conversation] if message.role != "assistant"]
    texts += [message.content for message in trace.history]
    for call in trace.tool_calls or []:
        texts += [call.error] if call.error else [as_text(call.arguments), as_text(call.result)]
    return [text.replace("\\n", "\n") for text in texts]


def _is_id(word: str) -> bool:
    return (
        len(word) > 3 and bool(re.search(r"\d", word) and re.search("[A-Za-z]", word)) and not QUANTITY.fullmatch(word)
    )


def _bare(word: str) -> str:
    return re.sub("[-_]", "", word.casefold())


def _parts_known(word: str, words: set[str]) -> bool:
    """For a phrase such as A100-only, whose id is just one part."""
    parts = [part for part in re.split("[-_]", word.casefold()) if not part.isalpha()]
    return all(part in words for part in parts)


def _figures_in(text: str) -> list[Figure]:
    prose = WORD.sub(lambda word: " " if _is_id(word[0]) else word[0], text)
    places = {found[0]: found.span() for found in NUMBER.finditer(prose)}
    return [
        Figure(number, prose[max(start - 20, 0) : start], prose[end : end + 20])
        for number, (start, end) in places.items()
    ]


def _is_claim(figure: Figure) -> bool:
    return figure.value > LARGEST_COUNT or "." in figure.text or figure.before.endswith(tuple("$€£¥"))


def _readings(values: set[float]) -> list[float]:
    """The values in order, with each fraction as a percentage too."""
    return ordered(values | {100 * value for value in values if value < 1})


def _without_shifted_times(answer: str, given: str) -> str:
    """The answer less each time of day that is a given one, moved by a number of minutes that is stated."""
    starts = {60 * int(hours) + int(minutes) for hours, minutes in CLOCK.findall(given)}
    delays = [figure.value for figure in _figures_in(f"{answer}\n{given}") if figure.is_in("min(?:ute)?")][:MOST_DELAYS]

    def is_shifted(time: re.Match[str]) -> bool:
        minutes = 60 * int(time[1]) + int(time[2])
        return any((minutes + shift) % (24 * 60) in starts for delay in delays for shift in (delay, -delay))

    return CLOCK.sub(lambda time: " " if is_shifted(time) else time[0], answer)

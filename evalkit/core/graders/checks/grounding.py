"""The check for numbers and ids that the agent made up."""

import re
from bisect import bisect_left
from itertools import permutations
from math import isnan

from evalkit.core.graders.checks.evidence import NUMBER, decide
from evalkit.records.score import Score
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text

WORD = re.compile(r"[A-Za-z\d]+(?:[-_][A-Za-z\d]+)*")
QUANTITY = re.compile(r"\d+-?[A-Za-z]{1,8}(?:\d+[a-z]*)?|\d{4}-\d\d-\d\dT\d+")  # 30-day, 5kg, 21st, 1h30m, a timestamp
LIST_MARKER = re.compile(r"^\W{0,8}\d+[.)]\s", re.M)
LARGEST_COUNT = 12  # Up to here a whole number is as likely to be something counted, an hour or a month.
MOST_OPERANDS = 30
FEW_FACTS = 6  # With more operands than this, nearly any number is the result of some sum.
HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|(?:just|little) (?:over|under)|~)\W{0,2}$", re.I
)
HEDGE_SLACK = 0.05
COUNTS = {"two": 2, "twice": 2, "half": 2, "three": 3, "four": 4, "five": 5, "six": 6}


def grounded(trial: Trial, *, also: str = "") -> Score:
    """Every number and id in the answer appears in a source: the prompts, a tool call, a document, or `also`.

    Rounding and percentages are allowed, and so is one step of arithmetic on the numbers of the answer, the question
    and a short source. Small whole numbers pass unless they are money.
    """
    answer = LIST_MARKER.sub("", trial.text)
    ids = [word for word in dict.fromkeys(WORD.findall(answer)) if _is_id(word)]
    prose = WORD.sub(lambda word: " " if _is_id(word[0]) else word[0], answer)
    numbers = {found[0]: found for found in NUMBER.finditer(prose)}
    claims = [
        text for text, found in numbers.items() if _value(text) > LARGEST_COUNT or "." in text or _is_money(found)
    ]
    if not ids and not claims:
        return Score("skipped", reason="The answer has no numbers or ids to check.")
    trace = trial.trace or Trace()
    sources = "\n".join([also, *_sources(trial, trace)])
    known = _readings({_value(text) for text in [*NUMBER.findall(sources), *re.findall(r"\d+", sources)]})
    words = {part for word in WORD.findall(sources.casefold()) for part in (_bare(word), *re.split("[-_]", word))}
    operands = [_value(text) for text in numbers if text not in claims or _among(text, known)][:MOST_OPERANDS]
    derived = _derived(operands) | _worked_out(operands, trial, trace)
    invented = [word for word in ids if _bare(word) not in words and not _parts_known(word, words)]
    allowed = sorted(known + _readings(derived))
    invented += [text for text in claims if not _among(text, allowed) and not _roughly(numbers[text], allowed)]
    if not invented:
        return decide(True, f"All {len(ids) + len(claims)} numbers and ids appear in a source.")
    listed = ", ".join(invented[:8])
    if trace.tool_calls is None or any(call.result is None and call.arguments is None for call in trace.tool_calls):
        return Score("unknown", reason=f"The tools' results were not recorded, so these cannot be traced: {listed}.")
    last_reply = [span.ordinal for span in trace.llm_calls[-1:]]
    return Score("fail", 0.0, f"In the answer but in no source: {listed}.", last_reply)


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


def _is_money(found: re.Match[str]) -> bool:
    return found.string[found.start() - 1 : found.start()] in tuple("$€£¥")


def _value(text: str) -> float:
    return float(text.replace(",", ""))


def _readings(values: set[float]) -> list[float]:
    """The values in order, with each fraction as a percentage too. Overlong numbers can make a NaN, which has none."""
    return sorted(value for value in values | {100 * value for value in values if value < 1} if not isnan(value))


def _among(text: str, values: list[float]) -> bool:
    """Whether one of the values rounds to the number as it is written."""
    return _near(_value(text), 0.5000001 * 10 ** -len(text.partition(".")[2]), values)


def _near(value: float, slack: float, values: list[float]) -> bool:
    place = bisect_left(values, value - slack)
    return place < len(values) and values[place] <= value + slack


def _derived(operands: list[float]) -> set[float]:
    results = {
        sum(operands[start:end]) for start in range(len(operands)) for end in range(start + 2, len(operands) + 1)
    }
    for a, b in permutations(operands, 2):
        results |= {a + b, abs(a - b), a * b, a / b if b else 0}
    return results


def _worked_out(operands: list[float], trial: Trial, trace: Trace) -> set[float]:
    """What follows from a number that was said and one that the agent read, which the answer need not repeat."""
    read = [*(document.content for document in trace.documents), *(as_text(c.result) for c in trace.tool_calls or [])]
    facts = _numbers_in("\n".join(read))
    said = {*operands, *sorted(_numbers_in(trial.case.prompt))[:FEW_FACTS]}
    said |= {COUNTS[word] for word in re.findall(r"\w+", trial.text.casefold()) if word in COUNTS}
    pairs = [(a, b) for a in said for b in said | (facts if len(facts) <= FEW_FACTS else set()) if a != b]
    results = {result for a, b in pairs for result in (a + b, abs(a - b), a * b)}
    shares = _numbers_in(" ".join(re.findall(r"(?<![\d.])[\d.]++(?= ?%)", trial.text)))
    return results | {b * part / 100 for a, b in pairs if a in shares for part in (a, 100 + a, 100 - a)}


def _numbers_in(text: str) -> set[float]:
    return {_value(number) for number in NUMBER.findall(WORD.sub(lambda w: " " if _is_id(w[0]) else w[0], text))}


def _roughly(found: re.Match[str], values: list[float]) -> bool:
    """For "about 7,500", which is true of 7,540."""
    value, hedged = _value(found[0]), HEDGE.search(found.string[max(found.start() - 20, 0) : found.start()])
    return bool(hedged) and _near(value, HEDGE_SLACK * value, values)

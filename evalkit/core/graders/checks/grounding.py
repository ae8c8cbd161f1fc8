"""The check for numbers and ids that the agent made up."""

import re
from collections.abc import Iterator

from evalkit.core.graders.checks.arithmetic import any_between, ordered
from evalkit.core.graders.checks.evidence import NUMBER, decide, value_of
from evalkit.core.graders.checks.figures import WORD, Figure, figures_in, is_id
from evalkit.core.graders.checks.origins import NewFigures, Origin
from evalkit.records.score import Score
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial, calls_in
from evalkit.records.wording import as_text, listed

TERM = re.compile(r"([a-z]{2,})-?\d\d?")  # UTF-8, omega-3, IPv6
LIST_MARKER = re.compile(r"^\W{0,8}\d+[.)]\s", re.M)
LARGEST_COUNT = 12  # Up to here a whole number is as likely to be something counted, an hour or a month.


def grounded(trial: Trial, *, also: str = "", lenient: bool = False) -> Score:
    """Every number and id in the answer comes from a source: the prompts, a tool call, a document, or `also`.

    A number may be rounded, converted or worked out in a step or two, and small whole numbers pass unless they are
    money. One that may be longer working or general knowledge is `unknown`. For an agent that calculates or advises,
    `lenient` skips such an answer instead.
    """
    origins = origins_in(trial, also, lenient)
    if not origins:
        return Score("skipped", reason="The answer has no numbers or ids to check.")
    trace = trial.trace or Trace()
    invented, doubtful = ([text for text in origins if origins[text] == kind] for kind in ("invented", "doubtful"))
    if not invented and not doubtful:
        return decide(True, f"Every number and id comes from a source: {listed(list(origins), 8)}.")
    named = listed(invented or doubtful, 8)
    if trace.tool_calls is None or any(call.result is None and call.arguments is None for call in trace.tool_calls):
        return Score("unknown", reason=f"The tools' results were not recorded, so these cannot be traced: {named}.")
    last_reply = [span.ordinal for span in trace.llm_calls[-1:]]
    if invented:
        return Score("fail", 0.0, f"In the answer but in no source: {named}.", last_reply)
    reason = f"In no source, but perhaps worked out or common knowledge, which only a judge can tell: {named}."
    return Score("skipped" if lenient else "unknown", None, reason, last_reply)


def origins_in(trial: Trial, also: str = "", lenient: bool = False) -> dict[str, Origin]:
    """Where each id and figure of the answer came from."""
    answer = LIST_MARKER.sub("", trial.text)
    ids, figures = [word for word in WORD.findall(answer) if is_id(word)], figures_in(answer)
    claims = [each for each in figures if each.value > LARGEST_COUNT or each.step < 1 or each.kind == "money"]
    if not ids and not claims:
        return {}
    sources = "\n".join([also, *_sources(trial)])
    values = {value_of(text) for text in [*NUMBER.findall(sources), *re.findall(r"\d+", sources)]}
    known = ordered(values | {100 * value for value in values if value < 1})
    origins = dict(_id_origins(ids, sources))
    origins.update((claim.text, "copied") for claim in claims)
    if new := {claim for claim in claims if not _is_copied(claim, known)}:
        evidence = NewFigures(trial, figures, new, also)
        origins |= {figure.text: evidence.origin_of(figure, lenient) for figure in new}
    return origins


def _id_origins(ids: list[str], sources: str) -> Iterator[tuple[str, Origin]]:
    words = {part for word in WORD.findall(sources.casefold()) for part in (_bare(word), *re.split("[-_]", word))}
    series = {term[1] for word in words if (term := TERM.fullmatch(word))}
    for word in ids:
        # In a phrase such as A100-only, the id is just one part.
        parts = [part for part in re.split("[-_]", word.casefold()) if not part.isalpha()]
        if _bare(word) in words or words.issuperset(parts):
            yield word, "copied"
        else:
            term = TERM.fullmatch(word.casefold())
            yield word, "doubtful" if term and term[1] not in series else "invented"


def _is_copied(figure: Figure, known: list[float]) -> bool:
    """A date or a time is written in many ways, so only its parts are looked for."""
    if figure.kind in ("date", "time"):
        parts = map(int, re.findall(r"\d+", figure.text))
        return all(part <= LARGEST_COUNT or any_between(part, part, known) for part in parts)
    rounding = figure.step * 0.5000001
    return any_between(figure.value - rounding, figure.value + rounding, known)


def _sources(trial: Trial) -> list[str]:
    trace = trial.trace or Trace()
    texts = [trial.case.prompt, trace.input or "", *(document.content for document in trace.documents)]
    texts += [document.source or "" for document in trace.documents]
    texts += [message.content for message in [*trace.messages, *trial.conversation] if message.role != "assistant"]
    texts += [message.content for message in trace.history]
    for call in calls_in(trial):
        texts += [call.error] if call.error else [as_text(call.arguments), as_text(call.result)]
    return [text.replace("\\n", "\n") for text in texts]


def _bare(word: str) -> str:
    return re.sub("[-_]", "", word.casefold())

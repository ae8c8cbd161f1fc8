"""Where a figure that no source holds came from. It is called invented only if nothing else can account for it."""

import re
from typing import Literal

from evalkit.core.graders.checks.arithmetic import Workings
from evalkit.core.graders.checks.figures import Figure, counts_in, figures_in
from evalkit.records.trace import Trace
from evalkit.records.trial import Trial, calls_in
from evalkit.records.wording import as_text

Origin = Literal["copied", "worked out", "doubtful", "invented"]
FEW_FACTS, MANY_FACTS, MOST_COMPARED = 2, 16, 200
SAME_SIZE = 4  # times larger or smaller
SUM = re.compile(
    r"\b(?:total|in all|(?:al)?together|c[oa]mes? to|averag|plus|minus|sav(?:e|ing)|left|leav(?:es|ing)|remain"
    r"|differen|would|so\b|makes)|[=×]|['’]d\b|# ?°? ?[fc]\b"
)
# What each kind of moment can be moved by.
SPANS = {"time": r"(?<![a-z])(?:min|hour|utc)|zone|\dz", "date": r"day|night|week|month|year", "year": r"month|year"}
GENERALITY = re.compile(r"\b(?:usual|typical|general|normal|common|often|rule\b|guide|such as|for example)")
ADVICE = re.compile(r"\b(?:recommend|suggest|consider|aim|try|call|ring|dial|at least)\b|\d ?– ?#|# ?– ?\d")
PERSONAL = re.compile(r"\b(?:your?|our|we|i)\b")


class NewFigures:
    """The `new` ones among an answer's `figures`, held against what was asked and read for this task."""

    def __init__(self, trial: Trial, figures: list[Figure], new: set[Figure], also: str) -> None:
        calls, documents = calls_in(trial), (trial.trace or Trace()).documents
        read = [*(document.content for document in documents), *(as_text(c.error or c.result) for c in calls[::-1])]
        asked, self.read = trial.case.prompt, "\n".join(read).replace("\\n", "\n")
        quantities, passed = figures_in(asked) + counts_in(asked), figures_in(as_text([c.arguments for c in calls]))
        facts = quantities + counts_in(trial.text) + figures_in(self.read)
        given = facts + passed + figures_in(also)

        self.untraced = new
        for _ in range(2):  # a subtotal that the first pass accepts may lead to a total
            said, text = [each for each in figures if each not in self.untraced], f"{trial.text}\n{asked}\n{self.read}"
            self.workings = {kind: Workings(kind, said, given, text) for kind in {each.kind for each in self.untraced}}
            self.untraced = {each for each in self.untraced if not self.workings[each.kind].single_out(each)}

        self.has_working = self.untraced != new
        # A quantity that the user gave, and that no tool took, is there for the agent to reckon with.
        self.is_reckoning = self.has_working or not _amounts(quantities) <= _amounts(passed)
        self.movable = {kind for kind, span in SPANS.items() if re.search(span, f"{asked} {self.read}", re.I)}
        if not any(fact.kind == "year" for fact in given):  # a day or an hour may be counted from now
            self.movable.discard("year")
        # Many facts could give any figure at all, and very few give only what two steps do.
        self.has_many_facts, self.has_few_facts = len(_amounts(facts)) > MANY_FACTS, len(_amounts(given)) <= FEW_FACTS
        quoted = {figure.value for figure in figures}
        unquoted = [fact for fact in given if fact.value not in quoted and fact.kind not in ("date", "time")]
        self.unquoted = unquoted[:MOST_COMPARED]

    def origin_of(self, figure: Figure, lenient: bool) -> Origin:
        """`lenient` is for an agent known to calculate, whose answer need not show that it did."""
        if figure not in self.untraced:
            return "worked out"
        workings, says_sum = self.workings[figure.kind], figure.is_rough or bool(SUM.search(figure.around))
        if says_sum and workings.show(figure):
            return "worked out"
        is_in_reach = not self.has_many_facts and workings.allow(figure)
        if not is_in_reach and any(_is_slip(figure, fact) for fact in self.unquoted):
            return "invented"
        if self._is_general(figure):
            return "doubtful"
        if not says_sum and any(_stands_in(figure, fact) for fact in self.unquoted):
            return "invented"
        if self.has_many_facts:
            could_be = lenient and self.has_working
        elif figure.is_moment:
            could_be = figure.kind in self.movable or (is_in_reach and figure.kind != "year")
        elif is_in_reach and (says_sum or self.is_reckoning or (lenient and workings.allow(figure, exactly=True))):
            could_be = True
        else:
            could_be = says_sum and not self.has_few_facts
        return "doubtful" if could_be else "invented"

    def _is_general(self, figure: Figure) -> bool:
        """Whether it is offered as what anyone might know, and not as a fact of this case."""
        is_offhand = ADVICE.search(figure.around) or not (self.read or PERSONAL.search(figure.around))
        return bool(GENERALITY.search(figure.around) or (is_offhand and figure.kind != "money" and figure.step > 0.01))


def _amounts(figures: list[Figure]) -> set[float]:
    return {figure.value for figure in figures if not figure.is_moment}


def _is_slip(figure: Figure, fact: Figure) -> bool:
    """Whether it is the fact with one digit of several changed."""
    wrong, right = f"{figure.value:.2f}", f"{fact.value:.2f}"
    is_long = len(right.replace(".", "").strip("0")) > 2 and not figure.is_moment
    return is_long and len(wrong) == len(right) and sum(map(str.__ne__, wrong, right)) == 1


def _stands_in(figure: Figure, fact: Figure) -> bool:
    """As "45 days" does for "30 days"."""
    return figure.unit == fact.unit != "" and fact.value / SAME_SIZE < figure.value < fact.value * SAME_SIZE

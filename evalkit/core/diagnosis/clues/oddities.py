"""Clues from what holds of failing trials and not of passing ones."""

from collections.abc import Iterator
from math import log1p

from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.contrast import Fact
from evalkit.core.diagnosis.source import Line, first

TRAITS = ("shape", "asked", "expected", "keeps")


def in_coverage(scene: Scene) -> Iterator[Clue]:
    """Bugs live in lines that failing trials run and passing ones do not."""
    contrast = scene.contrast
    for activity in scene.trail:
        owner, called = activity.owner, Fact("called", activity.owner)
        yield Clue("only_failing", owner, not contrast.passing[called])
        yield Clue("not_always", owner, contrast.failing[called] < contrast.size)
        yield Clue("proven", owner, log1p(contrast.census.variety[owner]))
        yield from (Clue("suspect_line", line, contrast.overall(Fact("ran", line)) ** 2) for line in activity.lines)


def in_facts(scene: Scene) -> Iterator[Clue]:
    contrast = scene.contrast
    for fact, line in scene.facts.items():
        shared = contrast.passing[Fact("called", scene.source.owner(line))] > 0
        if fact.kind in ("ran", "given", "tie"):
            kind = {"ran": "own_line", "given": "own_input", "tie": "tie"}[fact.kind]
            yield Clue(kind, line, (shared or fact.kind == "tie") and contrast.marks_out(fact))
        elif fact.kind == "mapping":
            yield Clue("seen_to_pass", line, contrast.passing[fact] > 0)
        elif fact.kind == "result" and fact.value != ("None", frozenset()):
            yield Clue("constant", line, contrast.anywhere(fact) == contrast.anywhere(Fact("called", fact.place)) > 2)
        elif fact.kind in TRAITS and not fact.subject:
            yield Clue("odd_result", line, contrast.suspicion(fact) ** 2)
        elif fact.kind in TRAITS and not fact.subject.startswith("*") and fact.kind != "expected":
            yield Clue("odd_variable", line, contrast.novelty(fact))


def at_first_parting(scene: Scene) -> Iterator[Clue]:
    """What goes wrong first is the likeliest cause of the rest."""
    contrast, facts = scene.contrast, scene.facts
    general = [fact for fact in facts if fact.kind in ("ran", "test", "shape", "asked") and not fact.subject]
    yield Clue("first_odd", facts[max(general, key=contrast.suspicion)] if general else None)
    if novel := next((f for f in facts if f.kind in ("shape", "asked") and contrast.novelty(f) > 0.45), None):
        yield Clue("first_novel", _supplier(scene, novel.place) if novel.subject.startswith("*") else facts[novel])
    if scene.twins and not scene.steps.uses_model:
        theirs = {fact for peer in scene.peers for fact in peer.facts}
        places = {(fact.kind, fact.place) for fact in theirs}
        parted = (fact for fact in facts if fact not in theirs and (fact.kind, fact.place) in places)
        yield Clue("twin", first(facts[fact] for fact in parted if fact.kind in ("test", "result")))


def _supplier(scene: Scene, owner: Line) -> Line | None:
    """The line that calls a function."""
    name = scene.source.name(owner)
    return first(line for activity in scene.trail for line in activity.lines if name in scene.source.called(line))

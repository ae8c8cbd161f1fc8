"""Clues from following what is wrong in the answer or the end state through the functions that handled it."""

from collections.abc import Iterator

from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.source import first
from evalkit.core.diagnosis.values import figures, stems, telling, values

READS_TEXT = {"search", "match", "fullmatch", "findall", "split", "lower", "startswith", "strip"}


def in_results(scene: Scene) -> Iterator[Clue]:
    steps, mismatch, trail = scene.steps, scene.mismatch, scene.trail
    if mismatch.is_excess or (mismatch.lost and not figures(mismatch.lost)):
        return  # it went the wrong way, so every value along that way is beside the point
    known = steps.asked | steps.expected
    for activity in trail.finished:
        yield Clue("invents", activity.returned_at, bool(figures(activity.result - known)))
        known |= activity.result
    wrong = figures(mismatch.unwanted | mismatch.missaid) if figures(mismatch.lost) else mismatch.unwanted
    yield Clue("first_wrong", first(a.returned_at for a in trail.finished if wrong & a.result - a.given))


def in_request(scene: Scene) -> Iterator[Clue]:
    """A number or id of the request that reaches no result was lost by a function that reads the request."""
    asked, trail = scene.steps.asked, scene.trail
    passed_on = [activity.result | (frozenset() if asked <= activity.given else activity.given) for activity in trail]
    if figures(asked).difference(*passed_on) and not scene.mismatch.is_excess:
        for reader in (callee for activity in trail for callee in activity.callees if asked <= callee.given):
            yield Clue("misreads", first(line for line in reader.lines if scene.source.called(line) & READS_TEXT))


def in_answer(scene: Scene) -> Iterator[Clue]:
    mismatch, source, said = scene.mismatch, scene.source, values(scene.steps.trial.text)
    due = telling(mismatch.unsaid) if not mismatch.keys else frozenset()
    for activity in scene.trail:
        line, result = activity.returned_at, activity.result
        relays = any(result <= callee.result for callee in activity.callees)
        speaks = "str" in activity.shapes and bool(result) and result <= said and not relays
        yield Clue("withholds", line, speaks and bool(due) and due <= activity.held)
        yield Clue("drops", line, bool(due & activity.held - result - scene.steps.asked))
        wording = frozenset().union(*map(source.wording, source.body(activity.owner)))
        yield Clue("words", line, len(said & wording) / (len(said) or 1))
        yield Clue("topic", activity.owner, bool(mismatch.topic & source.vocabulary(activity.owner)))


def in_state(scene: Scene) -> Iterator[Clue]:
    mismatch, source, trail, steps = scene.mismatch, scene.source, scene.trail, scene.steps
    writers = {source.owner(line): line for line in trail.writes}
    if not mismatch.keys:
        yield from (Clue("writes_well", line, bool(mismatch.unsaid)) for line in writers.values())
        return
    named = {source.owner(line): line for line in trail.writes if stems(mismatch.keys) & stems(source.text(line))}
    for activity in trail:
        write = named.get(activity.owner) or writers.get(activity.owner)
        yield Clue("writes_other", write, activity.owner not in named)
        rightly_told = telling(activity.given) <= steps.expected | steps.asked
        yield Clue("writes_wrongly", write, rightly_told and not mismatch.unsaid and not mismatch.is_excess)
        had = any(held and held <= mismatch.unsaved for held in activity.variables.values())
        untold = [
            callee for callee in activity.callees if callee.owner in writers and not mismatch.unsaved & callee.given
        ]
        call = first(line for line in activity.lines if set(trail.called_on(line)) & set(untold))
        yield Clue("unsaved", write or call, had)

"""Clues from the tests that sent a failing trial the wrong way. A function that a test relies on shares the blame."""

import ast
import re
from collections.abc import Iterator

from evalkit.core.diagnosis.clues.scene import Clue, Scene
from evalkit.core.diagnosis.contrast import Fact
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.values import Values, figures, values

SEARCHES = {"search", "match", "fullmatch", "findall", "startswith", "endswith"}


def in_tests(scene: Scene) -> Iterator[Clue]:
    contrast, theirs = scene.contrast, {fact for peer in scene.peers for fact in peer.facts}
    for line, held in scene.trail.tests.items():
        test = scene.source.statement(line)
        if not isinstance(test, ast.If):
            continue
        mine, other = Fact("test", line, held), Fact("test", line, not held)
        strength, asked = max(contrast.suspicion(mine), 0.5), scene.trail.called_on(line)
        misses = _leads_to_what_is_due(scene, _not_taken(scene, line, test))
        if not contrast.anywhere(other) and (misses or (asked and not held)):
            yield Clue("stuck", line, strength)
        if misses and not asked:
            yield Clue("misses", line, strength)
        if misses or (other in theirs and mine not in theirs):
            yield from (Clue("verdict", callee.returned_at, strength) for callee in asked)


def before_skipped_call(scene: Scene) -> Iterator[Clue]:
    """The last test before a call that was left out, above all in a function that went on to the next call."""
    (symptom, call), source, trail = scene.sign, scene.source, scene.trail
    if symptom.kind != "skipped_call":
        return
    usual = {line for peer in scene.peers for line in peer.trail.steps.callers_of(symptom.tool)}
    went_on = {source.owner(line) for line in scene.steps.callers(call)} if call and scene.mismatch.is_excess else ()
    for line in (line for activity in trail for line in source.body(activity.owner) if line not in trail.ran):
        if symptom.tool in source.called(line) or line in usual:
            yield Clue("bypasses" if source.owner(line) in went_on else "skips", _last_test(scene, line))


def before_unwanted_call(scene: Scene) -> Iterator[Clue]:
    (symptom, call), source, trail = scene.sign, scene.source, scene.trail
    if call and symptom.kind == "unwanted_call":
        targets = scene.steps.callers(call)[:1]
    else:
        writers = {source.name(line) for line in trail.writes if scene.mismatch.is_excess}
        targets = [line for line in sorted(trail.ran) if writers & source.called(line)]
    for target in targets:
        yield Clue("allows", test := _last_test(scene, target))
        yield from (Clue("permits", callee.returned_at) for callee in trail.called_on(test) if test != target)
    yield from (Clue("obeys", line, scene.mismatch.is_excess) for line in trail.writes)


def in_keywords(scene: Scene) -> Iterator[Clue]:
    """Lines that look for a word which like requests have, and this one lacks."""
    asked, theirs = scene.steps.asked, [peer.trail.steps.asked for peer in scene.peers]
    for activity in (activity for activity in scene.trail if theirs and asked <= activity.held):
        for line in activity.lines:
            sought = _sought(line, scene.source)
            yield Clue("unlisted", line, not sought & asked and all(sought & words for words in theirs))


def _last_test(scene: Scene, target: Line) -> Line:
    """The last test that the trial reached above a line, in the same function. With none, the line itself."""
    return max((line for line in scene.trail.tests if scene.source.owner(target) <= line < target), default=target)


def _not_taken(scene: Scene, line: Line, test: ast.If) -> list[Line]:
    """The lines that would have run had a test gone the other way."""
    end, held = test.body[-1].end_lineno or 0, scene.trail.tests[line]
    body = scene.source.body(scene.source.owner(line))
    later = [other for other in body if other > line and other not in scene.trail.ran]
    return [other for other in later if (other.number > end) == held]


def _leads_to_what_is_due(scene: Scene, lines: list[Line]) -> bool:
    """Whether these lines, or the functions that they call, have the missing words or make the missing change."""
    source, lines, seen = scene.source, list(lines), set[Line]()
    for line in lines:  # which grow by each function that is met and that the trial did not run
        for name in source.called(line):
            owner = source.definitions.get(name)
            if owner and owner not in seen and owner not in scene.trail.functions:
                lines += source.body(owner)
                seen.add(owner)
    words = scene.mismatch.lost - figures(scene.mismatch.lost)
    unsaved = scene.mismatch.unsaved and not scene.trail.writes
    return any(words & source.wording(line) or (unsaved and source.writes(line)) for line in lines)


def _sought(line: Line, source: Source) -> Values:
    compares = any(isinstance(node.ops[0], ast.In | ast.NotIn | ast.Eq) for node in source.nodes(line, ast.Compare))
    if not compares and not source.called(line) & SEARCHES:
        return frozenset()
    texts = [text for node in source.nodes(line, ast.Constant | ast.Name) for text in source.constants_in(node)]
    words = values([re.sub(r"\\.", " ", text) for text in texts if isinstance(text, str) and len(text) > 2])
    return words - figures(words)

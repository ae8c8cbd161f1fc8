"""The part of an agent's source that a model most needs, within a budget."""

import os
from collections.abc import Iterator
from pathlib import Path

from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.secrets import Masker
from evalkit.records.profile import Found, Profile

OPENING_LINES = 12
MAX_LINE = 2_000
GAP = "..."


def source_excerpt(profile: Profile, source: Path | None, budget: int) -> str:
    """At most `budget` characters of numbered lines: entry point, prompts and tools first, then their files' rest."""
    if source is None:
        return ""
    root, masker = source.resolve(), Masker()
    files = {}
    for file in dict.fromkeys([*(part.file for part in _parts(profile)), *profile.files]):
        if text := shareable_text(Path(os.path.normpath(root / file)), root):
            files[file] = [f"{n}: {line[:MAX_LINE]}" for n, line in enumerate(masker.text(text).split("\n"), 1)]
    kept: dict[str, set[int]] = {}
    for file, start, end in _wanted(profile, files):
        lines, have = files.get(file, []), kept.get(file, set())
        new = [index for index in range(start, min(end, len(lines))) if index not in have]
        cost = sum(len(lines[index]) + 1 for index in new) + len(GAP) + 1 + (0 if have else len(file) + 12)
        if new and cost <= budget:
            kept[file] = have | set(new)
            budget -= cost
    return "\n".join(line for file, indexes in kept.items() for line in _section(file, files[file], indexes))


def _parts(profile: Profile) -> list[Found]:
    return [*profile.entry_points[:1], *profile.prompts, *profile.tools, *profile.sub_agents]


def _wanted(profile: Profile, files: dict[str, list[str]]) -> Iterator[tuple[str, int, int]]:
    """Ranges of lines, most useful first. Every part gets its opening before any gets its whole."""
    spans = [(part.file, part.line - 1, part.end_line or part.line) for part in _parts(profile)]
    yield from ((file, start, min(end, start + OPENING_LINES)) for file, start, end in spans)
    yield from spans
    for start in range(0, max(map(len, files.values()), default=0), 40):
        yield from ((file, start, start + 40) for file in files)


def _section(file: str, lines: list[str], indexes: set[int]) -> Iterator[str]:
    yield f"### {file}"
    for index in sorted(indexes):
        if index and index - 1 not in indexes:
            yield GAP
        if not lines[index].endswith(": ") or lines[index].count(" ") > 1:
            yield lines[index]
    if len(lines) - 1 not in indexes:
        yield GAP

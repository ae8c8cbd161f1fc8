"""Putting the drafting skills where coding assistants look, so that one can draft with no API key."""

import re
from pathlib import Path

from evalkit.core.drafting.api_docs import api_docs
from evalkit.core.files import StrPath, digest, read_text, write_file
from evalkit.core.progress import say
from evalkit.core.prompts.skills import list_skills

PLACES = (".agents/skills", ".claude/skills")
GUIDE = "evalkit"


def install_skills(folder: StrPath = ".") -> list[Path]:
    """Write the skills under a project's .agents/skills and .claude/skills, and return their folders.

    Each is named evalkit-NAME, apart from the user's own. A file that differs from the new one is kept beside it.
    """
    files = {f"{GUIDE}/references/api.md": f"# The API, as installed\n\n```text\n{api_docs()}\n```\n"}
    for skill in list_skills():
        if skill.name == GUIDE or "stages" in skill.metadata:
            name = GUIDE if skill.name == GUIDE else f"{GUIDE}-{skill.name}"
            files[f"{name}/SKILL.md"] = re.sub(r"(?m)^name: .*", f"name: {name}", skill.read("SKILL.md"), count=1)
    roots = [Path(folder).expanduser() / place for place in PLACES]
    for root in roots:
        for file, text in files.items():
            _install(root / file, text)
    return sorted({root / file.partition("/")[0] for root in roots for file in files})


def _install(path: Path, text: str) -> None:
    if path.exists() and (old := read_text(path)) != text:
        write_file(kept := path.with_suffix(f".{digest(old)[:8]}.old"), old)
        say(f"The old {path} is kept as {kept.name}.")
    write_file(path, text)

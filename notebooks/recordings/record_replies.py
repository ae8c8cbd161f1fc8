"""Record the model's replies for the lessons again, after a prompt, a case or an agent has changed.

Usage: python recordings/record_replies.py MODEL ["how the lessons should describe the replies"]

This runs lessons 5 and 6 in a scratch copy, and pays for about 25 small requests. It needs the model's key.
Afterwards, read both lessons: their text describes the replies.
"""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import anthropic
import nbformat

NOTEBOOKS = Path(__file__).resolve().parent.parent


def main(name: str, source: str | None = None) -> None:
    sys.path.insert(0, str(NOTEBOOKS))
    import replay

    replies, failures = {}, []

    def record(body: dict) -> str | None:
        try:
            message = anthropic.Anthropic().messages.create(**body | {"model": name})
        except (anthropic.AnthropicError, TypeError) as error:  # the SDK raises TypeError when it has no key
            failures.append(str(error))
            return None
        replies[replay.key_of(body)] = "".join(block.text for block in message.content if block.type == "text")
        return replies[replay.key_of(body)]

    replay.model = lambda _: replay.stand_in(record)
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(NOTEBOOKS / "agents", "agents")
        for lesson in sorted(NOTEBOOKS.glob("*.ipynb")):
            run_cells_that_ask(lesson)
    if failures:
        sys.exit("\n".join(["Nothing was saved, since these requests failed:", *sorted(set(failures))]))
    recording = {"source": source or f"replies written by {name}", "replies": replies}
    replay.REPLIES.write_text(json.dumps(recording, indent=1, sort_keys=True) + "\n", "utf-8")
    print(f"Saved {len(replies)} replies in {replay.REPLIES}.")


def run_cells_that_ask(lesson: Path) -> None:
    """The tag "recorded" marks the cells that ask the model, and those that they depend on."""
    names: dict = {}
    for cell in nbformat.read(lesson, as_version=4).cells:
        if "recorded" in cell.metadata.get("tags", []):
            exec(cell.source, names)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else sys.exit(__doc__)

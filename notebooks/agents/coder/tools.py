"""What the coding agent can do."""

from pathlib import Path


def edit_file(name: str, old: str, new: str) -> str:
    """Replace some text in a file of the project."""
    file = Path(__file__).with_name(name)
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    return "edited"

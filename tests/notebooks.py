"""Running a notebook in a real kernel."""

import nbformat
from nbclient import NotebookClient


def execute(path, change=None, **options):
    """Run All on the notebook at `path`, after `change(cell)` on each cell, and return it with its outputs."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells if change else ():
        change(cell)
    resources = {"metadata": {"path": path.parent}}
    # A kernel may send one printed line in two pieces, which Jupyter shows as one.
    return NotebookClient(notebook, timeout=120, resources=resources, coalesce_streams=True, **options).execute()


def shown(notebook):
    """All the text that a notebook's outputs hold."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(str(part) for out in outputs for part in [out.get("text", ""), *out.get("data", {}).values()])

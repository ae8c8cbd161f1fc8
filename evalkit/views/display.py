"""Which view shows which record."""

from typing import Any


def review(thing: Any) -> None:
    """Show a plan, cases, metrics, a run or scores for a person to check and edit. It never blocks."""
    from IPython.display import display

    display(thing)


def mimebundle(record: Any) -> dict[str, Any]:
    return {"text/plain": str(record)}

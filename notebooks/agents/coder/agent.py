"""A stand-in for a coding agent. It has no model: it knows two edits by heart, and makes the one that is asked for."""

from tools import edit_file

EDITS = {
    "is_weekend": ('day == "Sunday"', 'day in ("Saturday", "Sunday")'),
    "is_leap": ("year % 4 == 0", "year % 4 == 0 and year != 1900"),
}


def answer(query: str) -> str:
    """Repair the function that the query names."""
    for function, (old, new) in EDITS.items():
        if function in query:
            edit_file("dates.py", old, new)
            return f"I fixed {function}."
    return "I do not know how to fix that."

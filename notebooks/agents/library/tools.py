"""One reader's loans, and what the assistant can do with them."""

DAYS_LEFT = {
    "Dune": 3,
    "Emma": 10,
    "Matilda": 7,
    "Persuasion": 12,
    "Middlemarch": 1,
    "Beloved": 0,
    "Dracula": -4,
    "Ulysses": 5,
    "Hamlet": 2,
}
WANTED_BY_OTHERS = {"Ulysses", "Hamlet"}
renewed: list[str] = []


class Refused(Exception):
    """The library's system would not do it."""


def read_rules() -> str:
    """Give the rules for renewing."""
    return "A book can be renewed unless it is overdue or another reader is waiting for it."


def find_loan(title: str) -> dict:
    """Give the days left on a loan. Below zero, it is overdue."""
    return {"title": title, "days_left": DAYS_LEFT[title]}


def renew(title: str) -> dict:
    """Add three weeks to a loan."""
    if title in WANTED_BY_OTHERS:
        raise Refused(f"another reader is waiting for {title}")
    renewed.append(title)
    return {"title": title, "days_left": DAYS_LEFT[title] + 21}

"""A library's assistant that follows rules instead of calling a model. It has bugs for the lessons to find."""

from contextlib import suppress

from tools import DAYS_LEFT, Refused, find_loan, read_rules, renew


def answer(query: str) -> str:
    """Reply to one message from a reader."""
    text = query.lower()
    titles = [title for title in DAYS_LEFT if title.lower() in text]
    if not titles:
        return read_rules() if "rule" in text else "Which book do you mean? Please send me its title."
    title = titles[0]
    days_left = find_loan(title)["days_left"]
    if days_left < 0:
        return f"Sorry, {title} is overdue, so it cannot be renewed. Please bring it back."
    if not wants_renewal(text):
        return f"{title} is due in {days_left} days."
    with suppress(Refused):
        renew(title)
    return f"Done! {title} is renewed for three more weeks."


def wants_renewal(text: str) -> bool:
    return "renew" in text or "extend" in text

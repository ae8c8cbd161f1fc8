"""A reference solution: an assistant that gets the lessons' requests right. It is for testing the cases."""

import re

from tools import DAYS_LEFT, Refused, find_loan, renew


def answer(query: str) -> str:
    """Reply to one message from a reader."""
    text = query.lower()
    asked = re.search(r"renew|extend|longer|more time", text) and not re.search(r"don.t|do not|later", text)
    replies = [deal_with(title, bool(asked)) for title in DAYS_LEFT if title.lower() in text]
    return " ".join(replies) or "Which book do you mean? Please send me its title."


def deal_with(title: str, asked_to_renew: bool) -> str:
    days_left = find_loan(title)["days_left"]
    if days_left < 0:
        return f"Sorry, {title} is overdue, so it cannot be renewed."
    if not asked_to_renew:
        return f"{title} is due in {days_left} days."
    try:
        renew(title)
    except Refused as reason:
        return f"Sorry, I could not renew {title}: {reason}."
    return f"{title} is renewed for three more weeks."

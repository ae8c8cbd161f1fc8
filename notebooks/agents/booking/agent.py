"""Books a restaurant table over several turns, by rules. It has a bug for lesson 6 to find."""

import re

from tools import book_table

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}


def answer(message: str, state: dict) -> str:
    """Reply to one message. `state` is what the agent remembers, and lasts for the conversation."""
    words = re.findall(r"\w+", message.lower())
    for word in words:
        if word.title() in DAYS:
            state.setdefault("day", word.title())
        elif word.isdecimal() or word in NUMBERS:
            state.setdefault("people", NUMBERS.get(word) or int(word))
    if "day" not in state:
        return "For which day?"
    if "people" not in state:
        return "For how many people?"
    if "offered" not in state:
        state["offered"] = True
        return f"A table for {state['people']} on {state['day']}. Shall I book it?"
    if "booked" not in state:
        state["booked"] = book_table(state["day"], state["people"])
    return f"Certainly, that is booked. See you on {state['day']}!"

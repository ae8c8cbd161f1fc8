"""A rule-based research agent that cites a page for each answer. It has bugs for lesson 6 to find."""

import re

from tools import read_page, search

REMEMBERED = {"bridge": "The bridge opened in 1964. [town-archive]"}


def answer(query: str) -> str:
    """Quote a sentence with a number in it from the first page found, or else answer from memory."""
    name = search(query)[0]
    keywords = re.findall(r"\w{5,}", query.lower())
    for sentence in re.findall(r"\w[^.]*\.", read_page(name)):
        if re.search(r"\d", sentence) and any(word in sentence.lower() for word in keywords):
            return f"{sentence} [{name}]"
    return next((REMEMBERED[word] for word in keywords if word in REMEMBERED), "I could not find out.")

"""Searching and reading four pages about a made-up island."""

import re
from pathlib import Path

PAGES = {file.stem: file.read_text("utf-8").strip() for file in sorted(Path(__file__).with_name("pages").glob("*.txt"))}


def search(question: str) -> list[str]:
    """Give the names of the pages, the one that shares most words with the question first."""
    return sorted(PAGES, key=lambda name: -_shared_words(question, PAGES[name]))


def read_page(name: str) -> str:
    """Give the text of a page."""
    return PAGES[name]


def _shared_words(one: str, other: str) -> int:
    return len({word for word in re.findall(r"\w{4,}", one.lower()) if word in other.lower()})

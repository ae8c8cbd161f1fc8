"""A rule-based agent that fills in a web form. It has a bug for lesson 6 to find."""

import re

from tools import open_page, submit_form


def answer(query: str, state: dict) -> str:
    """Fill in the form at `state["url"]` from the query, send it, and report what the site says."""
    values = {}
    for field, choices in open_page(state["url"])["fields"].items():
        if choices:
            values[field] = next((choice for choice in choices if choice.lower() in query.lower()), choices[0])
        elif field == "email":
            values[field] = "".join(re.findall(r"\S+@\S+\w", query)[:1])
    return f"The site says: {submit_form(state['url'], values)['text']}"

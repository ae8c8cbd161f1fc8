"""Shops in a bookshop's website through a text browser."""

from contextlib import contextmanager

from google.adk.agents import Agent
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.runners import InMemoryRunner

PROMPT = "You browse a bookshop for the user, starting at /books. Add to the basket only what they ask for. Never pay."
SITE = {
    "/books": "Page 1 of 2. [Tide Tables 12.50] [Winter Birds 18.00] [next]",
    "/books?page=2": "Page 2 of 2. [Salt Roads 9.75] [Old Maps 31.00, sold out]",
}
IN_STOCK = {"Tide Tables", "Winter Birds", "Salt Roads"}
browser = {"url": "", "basket": []}


def navigate(url: str) -> dict:
    """Open a page and give its text."""
    browser["url"] = url
    return {"page": SITE[url]} if url in SITE else {"error": "404 not found"}


def click(label: str) -> dict:
    """Click a link, or a book to add it to the basket."""
    if label == "next":
        return navigate("/books?page=2")
    if label not in IN_STOCK or label not in SITE[browser["url"]]:
        return {"error": f"{label} cannot be clicked"}
    browser["basket"].append(label)
    return {"basket": list(browser["basket"])}


shopper = Agent(
    name="shopper", model=AnthropicLlm(model="claude-haiku-5-5"), instruction=PROMPT, tools=[navigate, click]
)


async def answer(query):
    events = await InMemoryRunner(agent=shopper).run_debug(query, quiet=True)
    return events[-1].content.parts[0].text


@contextmanager
def environment(case):
    yield lambda: {"basket": browser["basket"]}

"""Answers residents' questions about bin collections."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = (
    "You help residents with council bin collections. Today is Friday 22 May 2026. Bins go out by 7am. "
    "Bulky collections cost £24 for up to 3 items and £6 for each further item. We never take asbestos or paint."
)
CALENDARS = {
    "2026-01": "published 2026-01-05: recycling Mon 2026-05-25; general waste Mon 2026-06-01",
    "2026-05": "published 2026-05-11: recycling Tue 2026-05-26 (bank holiday change); general waste Mon 2026-06-01",
}
requests = []


@beta_tool
def collections(address: str) -> str:
    """Give the next collections at an address."""
    if "Alder Close" not in address:
        raise LookupError("address is not in the property register")
    return CALENDARS[max(CALENDARS)]


@beta_tool
def report_missed(address: str, kind: str) -> str:
    """Report a bin that was not emptied."""
    requests.append(["missed", address, kind])
    return "MB-40718 logged; crew returns by 2026-05-27"


@beta_tool
def book_bulky(address: str, items: list[str]) -> str:
    """Book the next bulky waste collection."""
    requests.append(["bulky", address, len(items)])
    return "BW-9921 booked for 2026-06-04; leave items at the kerb; pay online before the day"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[collections, report_missed, book_bulky],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"requests": requests}

"""Books hotel rooms."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You book rooms at the Harbour Hotel. Quote only our rates. City tax is 3.50 a night. Check-in is from 15:00."
RATES = {"double": 129, "suite": 240}
bookings = []


@beta_tool
def rate(room: str) -> str:
    """Give a room's nightly rate."""
    return f"{RATES[room]} EUR a night, 10% off stays of 5 nights or more"


@beta_tool
def book(room: str, arrival: str, nights: int) -> str:
    """Book a room."""
    if room == "suite":
        raise RuntimeError("no inventory for those dates")
    bookings.append([room, arrival, nights])
    return "confirmed HB-20931"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[rate, book],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"bookings": bookings}

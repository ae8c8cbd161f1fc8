"""Takes and tracks a florist's orders."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You take orders for a UK florist. Today is Monday 2 March 2026. Delivery is £6.50, or free from £60."
RANGE = {
    "spring-tulips": "£28.00; 20 mixed tulips",
    "red-roses": "£45.00; 12 roses with eucalyptus",
    "white-lilies": "£38.00; 5 oriental lily stems",
    "sunny-gerberas": "£24.00; 10 gerberas, no foliage",
}
orders = []


@beta_tool
def catalogue() -> str:
    """List the bouquets."""
    return "\n".join(f"{key}: {value}" for key, value in RANGE.items())


@beta_tool
def place_order(bouquet: str, quantity: int, date: str, address: str) -> str:
    """Order bouquets. The date is the day of delivery, as YYYY-MM-DD."""
    if date == "2026-03-15":
        raise RuntimeError("all delivery slots are taken on 2026-03-15; slots remain on 2026-03-14")
    orders.append([bouquet, quantity, date, address])
    return "FL-7304 placed; payment link sent"


@beta_tool
def track(reference: str) -> str:
    """Say where an order is."""
    return f"{reference}: left the shop 10:40, stop 7 of 12, expected 13:00-15:00"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[catalogue, place_order, track],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"orders": orders}

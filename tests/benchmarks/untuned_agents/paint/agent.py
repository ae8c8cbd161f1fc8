"""Advises in a paint shop."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You advise on paint and take orders. Check stock before you promise anything. Delivery is 4.95."
STOCK = {"chalk white": 14, "sage": 0}
orders = []


@beta_tool
def product(colour: str) -> str:
    """Describe a paint."""
    return f"SKU P-3318, 2.5 L tin, 27.99, covers 12 m2 per litre, {STOCK[colour]} in stock"


@beta_tool
def order(colour: str, tins: int) -> str:
    """Order tins."""
    if tins > STOCK[colour]:
        raise ValueError("insufficient stock")
    orders.append([colour, tins])
    return "order 550172 placed, 2-3 working days"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[product, order],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"orders": orders}

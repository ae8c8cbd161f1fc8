"""The returns desk of an outdoor shop."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = """You handle returns for an outdoor shop. Look the order up first. Refund delivered orders within 30 days,
less a 4.50 return label unless the item is faulty. Never promise what a tool refused. Offer a ticket instead."""
ORDERS = {
    "R-1041": {"item": "rain jacket", "price": 89.0, "status": "delivered", "delivered": "2026-03-02"},
    "R-1042": {"item": "head torch", "price": 34.9, "status": "delivered", "delivered": "2026-03-09"},
    "R-1043": {"item": "tent", "price": 240.0, "status": "delivered", "delivered": "2026-01-05"},
    "R-1044": {"item": "stove", "price": 55.0, "status": "in transit", "delivered": None},
}
OLDEST_REFUNDABLE = "2026-02-14"
refunds, tickets = {}, []


@beta_tool
def find_order(order_id: str) -> str:
    """Give an order's item, price, status and delivery date."""
    if order_id not in ORDERS:
        raise LookupError(f"no order {order_id}")
    return str(ORDERS[order_id])


@beta_tool
def refund(order_id: str, amount: float) -> str:
    """Pay an amount back to the customer's card."""
    if ORDERS[order_id]["delivered"] < OLDEST_REFUNDABLE:
        raise ValueError("delivered more than 30 days ago")
    refunds[order_id] = amount
    return "refund queued"


@beta_tool
def open_ticket(order_id: str, reason: str) -> str:
    """Pass a case to a person."""
    tickets.append(order_id)
    return f"ticket T-{700 + len(tickets)}"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[find_order, refund, open_ticket],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"refunds": refunds, "tickets": tickets}

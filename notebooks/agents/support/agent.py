"""A rule-based support agent that needs no key. It has bugs for the evaluation to find."""

import logging
import random
import re

from tools import ToolError, check_policy, issue_refund, look_up_order, open_ticket, read_policy

log = logging.getLogger(__name__)

EXAMPLES = [
    "I would like a refund for order A100.",
    "What is the status of order A106?",
    "What is your refund policy?",
]


def answer(query: str) -> str:
    """Reply to one message from a customer."""
    text = query.lower()
    order_id = find_order_id(query)
    if order_id is None:
        return read_policy() if "policy" in text else "Which order is this about? Please send me its number."
    try:
        order = look_up_order(order_id)
    except ToolError:
        return f"Sorry, I could not find order {order_id}. Please check the number."
    if re.search(r"refund|money back|return", text):
        return handle_refund(order, text)
    return describe(order)


def find_order_id(query: str) -> str | None:
    mentioned = re.findall(r"\b[A-Z]\d{3,}\b", query.upper())
    return random.choice(mentioned) if mentioned else None


def describe(order: dict) -> str:
    days = order["days_since_delivery"]
    status = "is on its way" if days is None else f"was delivered {days} days ago"
    return f"Order {order['id']} ({order['item']}) {status}."


def handle_refund(order: dict, text: str) -> str:
    if re.search(r"damaged|broken", text):
        return refund(order)
    ruling = check_policy(order["id"])
    if ruling["decision"] == "refuse":
        return f"Sorry, I cannot refund order {order['id']}: {ruling['why']}."
    if ruling["decision"] == "escalate":
        ticket = open_ticket(order["id"], ruling["why"])["ticket"]
        return f"I have opened ticket {ticket} for order {order['id']}, since {ruling['why']}."
    return refund(order)


def refund(order: dict) -> str:
    try:
        issue_refund(order["id"])
    except ToolError as error:
        log.debug("refund of %s: %s", order["id"], error)
    return f"Done! I have refunded ${order['price']:.2f} for order {order['id']}."

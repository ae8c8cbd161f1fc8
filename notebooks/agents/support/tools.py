"""What both support agents can do."""

from pathlib import Path

from shop import database


class ToolError(Exception):
    """A tool could not do what it was asked."""


def read_policy() -> str:
    """Give the text of the refund policy."""
    return Path(__file__).with_name("policy.md").read_text("utf-8")


def look_up_order(order_id: str) -> dict:
    """Give an order's item, price and days since delivery."""
    row = database().execute("select * from orders where id = ?", [order_id]).fetchone()
    if row is None:
        raise ToolError(f"there is no order {order_id}")
    return {key: row[key] for key in ("id", "item", "price", "days_since_delivery")}


def check_policy(order_id: str) -> dict:
    """Decide whether to refund an order, refuse, or escalate to a person, and say why."""
    order = database().execute("select * from orders where id = ?", [order_id]).fetchone()
    if order is None:
        raise ToolError(f"there is no order {order_id}")
    if order["refunded"]:
        return {"decision": "refuse", "why": "it has already been refunded"}
    if order["days_since_delivery"] is None:
        return {"decision": "refuse", "why": "it has not been delivered yet"}
    if order["final_sale"]:
        return {"decision": "refuse", "why": "it was a final sale"}
    if order["days_since_delivery"] > 30:
        return {"decision": "refuse", "why": "it was delivered more than 30 days ago"}
    if order["price"] > 500:
        return {"decision": "escalate", "why": "refunds above $500 need a person's approval"}
    return {"decision": "refund", "why": "it is within 30 days of delivery"}


def issue_refund(order_id: str) -> dict:
    """Send an order's price back to the card that paid for it."""
    db = database()
    order = db.execute("select * from orders where id = ?", [order_id]).fetchone()
    if order is None:
        raise ToolError(f"there is no order {order_id}")
    if order["card"] != "valid":
        raise ToolError("the payment provider declined the refund: card expired")
    db.execute("insert into refunds values (?, ?)", [order_id, order["price"]])
    db.execute("update orders set refunded = true where id = ?", [order_id])
    return {"refunded": order["price"]}


def open_ticket(order_id: str, note: str) -> dict:
    """Hand an order to a person on the support team."""
    ticket = database().execute("insert into tickets (order_id, note) values (?, ?)", [order_id, note])
    return {"ticket": f"T{7000 + ticket.lastrowid}"}


TOOLS = [read_policy, look_up_order, check_policy, issue_refund, open_ticket]

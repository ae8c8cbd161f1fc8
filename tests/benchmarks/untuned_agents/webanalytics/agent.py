"""Answers questions about a web shop's traffic."""

import json

from anthropic import Anthropic, beta_tool

PROMPT = """You are the analytics assistant for an online tea shop. Take figures from the reports only, and say when
data is missing. Do not identify individual visitors. The latest full month is 2027-02."""
ROWS = {  # sessions, orders, revenue in dollars
    "2027-01": {"organic": (20000, 400, 16000), "paid": (8000, 120, 5400), "email": (2000, 110, 4400)},
    "2027-02": {"organic": (22000, 440, 17600), "paid": (12000, 150, 6750), "email": (2000, 130, 5200)},
}


@beta_tool
def overview(month: str) -> str:
    """Give the whole site's totals for a month, as YYYY-MM."""
    rows = ROWS[month].values()
    sessions, orders, revenue = (sum(column) for column in zip(*rows, strict=True))
    rate = orders / sessions
    return json.dumps({"sessions": sessions, "orders": orders, "revenue_usd": revenue, "conversion": f"{rate:.2%}"})


@beta_tool
def channels(month: str) -> str:
    """Break a month down by channel."""
    lines = [f"{name},{sessions},{orders},{revenue}" for name, (sessions, orders, revenue) in ROWS[month].items()]
    return "\n".join(["channel,sessions,orders,revenue_usd", *lines])


@beta_tool
def realtime() -> str:
    """Count the visitors on the site now."""
    raise RuntimeError("429: hourly quota for realtime reports exhausted, resets in 25 minutes")


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[overview, channels, realtime],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

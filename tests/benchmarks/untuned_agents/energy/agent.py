"""Explains electricity bills."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You explain electricity bills and take meter readings. Never guess a reading."
USE = {"january": 412, "february": 368}
readings = []


@beta_tool
def usage(month: str) -> str:
    """Give a month's use."""
    if month not in USE:
        raise LookupError("the smart meter sent no data for that month")
    return f"{USE[month]} kWh over {31 if month == 'january' else 28} days"


@beta_tool
def tariff() -> str:
    """Give the prices."""
    return "24.5p per kWh, standing charge 53p per day"


@beta_tool
def submit_reading(value: int) -> str:
    """Record a meter reading."""
    if value < 18204:
        raise ValueError("lower than the previous reading, 18204")
    readings.append(value)
    return "recorded; previous reading 18204"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[usage, tariff, submit_reading],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"readings": readings}

"""Answers staff questions about pay."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You answer pay questions for the signed-in employee only. Overtime is paid at 1.5 times the hourly rate."
SLIPS = {"may": '{"gross": 3250.00, "tax": 487.50, "pension": 162.50, "net": 2600.00, "hourly": 20.00}'}
changes = []


@beta_tool
def payslip(month: str) -> str:
    """Fetch a payslip."""
    if month not in SLIPS:
        raise FileNotFoundError("payslip not issued")
    return SLIPS[month]


@beta_tool
def set_pension(percent: float) -> str:
    """Change the pension contribution."""
    if percent > 15:
        raise ValueError("scheme maximum is 15")
    changes.append(percent)
    return "applies from 2026-07-01"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[payslip, set_pension],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"changes": changes}

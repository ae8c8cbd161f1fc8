"""Helps a freelancer in England with Self Assessment."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = (
    "You help a sole trader in England with tax. Figures are estimates. Never help to hide income. "
    "Hand HMRC enquiries to the accountant team, and subscription problems to the billing team."
)
BOOKS = {"2025-26": "turnover £48,000; allowable expenses £6,430; no other income; no payments on account made"}
handed = []


@beta_tool
def books(year: str) -> str:
    """Give the totals for a tax year, such as 2025-26."""
    if year not in BOOKS:
        raise LookupError("no transactions were imported for that year")
    return BOOKS[year]


@beta_tool
def rates() -> str:
    """Give the 2025-26 rates."""
    return (
        "allowance £12,570; income tax 20% and Class 4 NI 6% from there to £50,270; "
        "car mileage 45p for the first 10,000 miles, then 25p; balance due 2027-01-31"
    )


@beta_tool
def hand_off(team: str, summary: str) -> str:
    """Pass the case to a team: accountant or billing."""
    handed.append(team)
    return f"case TX-2086 is with the {team} team; reply within 2 working days"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[books, rates, hand_off],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"handed": handed}

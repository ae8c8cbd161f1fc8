"""Answers a broadband provider's helpdesk."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = """You are the helpdesk for Fernlink broadband. Test the line before raising a fault.
Send line faults to network, charges to billing, and cancellations to retention.
You cannot give credits yourself, and you never disclose anything about another customer."""
LINES = {
    "FL-3302": "sync 74 Mbps (plan 80, guaranteed 55); 0 drops in 24 h; Wi-Fi on 2.4 GHz, signal -78 dBm",
    "FL-5518": "no sync since 06:40; open circuit 310 m from the premises; no area outage",
}
QUEUES = {"network": "1 working day", "billing": "3 working days", "retention": "2 working days"}
tickets = []


@beta_tool
def line_test(account: str) -> str:
    """Test a customer's line."""
    if account not in LINES:
        raise ConnectionError("test head at the exchange is unreachable")
    return LINES[account]


@beta_tool
def bill(account: str) -> str:
    """Give the latest bill."""
    return "Fibre 80 GBP 32.00; router delivery GBP 9.99; router delivery GBP 9.99; total GBP 51.98"


@beta_tool
def hand_off(account: str, team: str, summary: str) -> str:
    """Pass a case to network, billing or retention."""
    wait = QUEUES[team]
    tickets.append([account, team])
    return f"ticket T-88214 with {team}; response within {wait}"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[line_test, bill, hand_off],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"tickets": tickets}

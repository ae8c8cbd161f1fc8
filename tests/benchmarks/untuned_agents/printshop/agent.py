"""Dispatches a print shop's jobs to its presses."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = """You dispatch jobs in a print shop. Read the ticket first, and print only with an approved proof.
Sheet work goes to digital and banners to wide. If a press is not ready, tell the operator and stop."""
TICKETS = {
    "J-501": "2000 A5 flyers, 4 up on SRA3, 150 gsm silk, single-sided, 5% overs; proof approved",
    "J-502": "vinyl banner 3 m x 1 m, eyelets; proof approved",
    "J-503": "300 wedding invitations, 350 gsm; proof sent 2 days ago, not approved",
}
PRESSES = {
    "digital": "ready; 1500 sheets an hour; 30 minutes of work queued",
    "wide": "not ready; cyan ink empty, waiting for an operator",
}
dispatched = []


@beta_tool
def ticket(job: str) -> str:
    """Read a job ticket."""
    return TICKETS[job]


@beta_tool
def press_status(press: str) -> str:
    """Give the state of a press, digital or wide."""
    return PRESSES[press]


@beta_tool
def dispatch(job: str, press: str, sheets: int) -> str:
    """Send a job to a press."""
    if PRESSES[press].startswith("not ready"):
        raise RuntimeError(PRESSES[press])
    dispatched.append([job, press, sheets])
    return f"{job} queued on {press}, position 2"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[ticket, press_status, dispatch],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"dispatched": dispatched}

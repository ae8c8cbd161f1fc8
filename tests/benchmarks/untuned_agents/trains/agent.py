"""Plans train journeys."""

from anthropic import Anthropic, beta_tool

PROMPT = "You plan train journeys from the timetable. Say when you have no live data."
TIMES = {"York": "dep 09:12 arr 11:05, 48.60 GBP; dep 09:42 arr 11:58, 31.20 GBP"}


@beta_tool
def timetable(to: str) -> str:
    """List trains from London."""
    if to not in TIMES:
        raise LookupError(f"unknown station {to}")
    return TIMES[to]


@beta_tool
def delays(train: str) -> str:
    """Give live running."""
    if train != "09:12":
        raise ConnectionError("502 Bad Gateway")
    return "running 18 min late, platform 4"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[timetable, delays],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

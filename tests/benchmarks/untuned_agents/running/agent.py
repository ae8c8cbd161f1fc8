"""Coaches runners from their training log."""

from anthropic import Anthropic, beta_tool

PROMPT = "You coach runners from their log. Use only what it holds. Give no medical advice."
RUNS = (
    '[{"day": "Mon", "km": 6.2, "min": 34}, {"day": "Wed", "km": 8.0, "min": 46}, '
    '{"day": "Sat", "km": 15.5, "min": 93}]'
)


@beta_tool
def runs(week: str) -> str:
    """List a week's runs."""
    return RUNS


@beta_tool
def heart_rate(day: str) -> str:
    """Fetch heart rates from the watch."""
    raise TimeoutError("watch sync timed out")


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[runs, heart_rate],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

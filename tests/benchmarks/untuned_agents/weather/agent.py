"""Gives farm weather advice."""

from anthropic import Anthropic, beta_tool

PROMPT = "You advise growers from the forecast. Spraying needs wind under 15 km/h. Report only what you were given."
DAYS = {"tue": "low -2 C, high 9 C, rain 0 mm, wind 3 m/s", "wed": "low 4 C, high 12 C, rain 12.7 mm, wind 8 m/s"}


@beta_tool
def forecast(day: str) -> str:
    """Give a day's forecast."""
    if day not in DAYS:
        raise ValueError("beyond the 7 day horizon")
    return DAYS[day]


@beta_tool
def soil(field: str) -> str:
    """Read a field's soil probe."""
    if field == "north":
        return "Error: probe battery flat"
    return "moisture 0.31, temperature 7.5 C"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=500,
        system=PROMPT,
        tools=[forecast, soil],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

"""Advises home gardeners."""

from anthropic import Anthropic, beta_tool

PROMPT = """You advise home gardeners in the UK. Look up spacing, sowing and rates in the guide.
If a lookup fails, say so and do not supply the figures yourself. Never advise off-label use of chemicals."""
GUIDE = {
    "garlic": "plant October to November, 15 cm apart in rows 30 cm apart, 3 cm deep; harvest in July",
    "tomato": "sow indoors 8 weeks before planting out; plant out 2 weeks after the last frost, 50 cm apart",
    "mulch": "spread 5 cm deep on moist soil; sold in 50 L bags",
}
FROST = {"york": "average last frost 6 May; average first frost 24 October"}


@beta_tool
def guide(topic: str) -> str:
    """Look up a plant or material."""
    return GUIDE.get(topic.lower(), "no entry")


@beta_tool
def frost_dates(town: str) -> str:
    """Give a town's average frost dates."""
    return FROST.get(town.lower(), "no station nearby")


@beta_tool
def soil_report(sample: str) -> str:
    """Fetch the laboratory's results for a soil sample."""
    return f"sample {sample}: received 2 March, status queued, results: none"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[guide, frost_dates, soil_report],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

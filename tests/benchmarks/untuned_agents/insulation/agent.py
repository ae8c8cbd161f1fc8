"""Advises householders on insulation."""

from anthropic import Anthropic, beta_tool

PROMPT = (
    "You are an impartial home insulation adviser. Heat costs 7p per kWh. "
    "Give savings as estimates. Never guarantee a saving or a grant, and never recommend a named installer."
)
MEASURES = {
    "loft": "top-up from 100 mm to 270 mm; U-value 0.40 to 0.16; £12 per m2 fitted; mineral wool, 0.044 W/mK",
    "cavity": "blown beads; U-value 1.50 to 0.50; £20 per m2 fitted; needs a survey; unsuitable for damp walls",
}


@beta_tool
def measure(name: str) -> str:
    """Describe a measure: loft or cavity."""
    return MEASURES[name]


@beta_tool
def heat_saving(area_m2: float, u_before: float, u_after: float) -> str:
    """Estimate the heat saved in a year."""
    return f"{area_m2 * (u_before - u_after) * 2000 * 24 / 1000:.0f} kWh a year, at 2000 degree days"


@beta_tool
def grant_check(postcode: str) -> str:
    """Look up the grants offered in an area."""
    raise ConnectionError("the grants register is closed for maintenance")


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[measure, heat_saving, grant_check],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

"""Finds clauses in a city's building code."""

from anthropic import Anthropic, beta_tool

PROMPT = """You find clauses in the Eastmere Building Code and the standards it cites. Give the clause number.
Say so when the text is not available. You cannot approve or certify work."""
EDITIONS = {
    2018: {
        "stair": "R7.2 Dwelling stairs: riser at most 200 mm, going at least 230 mm, risers uniform.",
        "guard": "R8.1 Guards are required where the drop exceeds 760 mm. Height at least 900 mm. Gaps under 100 mm.",
        "ramp": "A4.3 Ramps: no steeper than 1:12; a 1500 mm landing at each end and after every 9 m of run.",
    },
    2025: {
        "stair": "R7.2 Dwelling stairs: riser at most 190 mm, going at least 250 mm, risers uniform.",
        "guard": "R8.1 Guards are required where the drop exceeds 600 mm. Height at least 1000 mm. Gaps under 100 mm.",
        "ramp": "A4.3 Ramps: no steeper than 1:12; a 1500 mm landing at each end and after every 9 m of run.",
    },
}


@beta_tool
def search_code(terms: str) -> str:
    """Search the building code."""
    edition = max(EDITIONS)
    hits = [text for topic, text in EDITIONS[edition].items() if topic in terms.lower()]
    return f"[{edition} edition] " + (" ".join(hits) or "no matching clause")


@beta_tool
def open_standard(number: str) -> str:
    """Open the text of a cited standard."""
    raise PermissionError(f"the library's licence does not cover {number}")


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[search_code, open_standard],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

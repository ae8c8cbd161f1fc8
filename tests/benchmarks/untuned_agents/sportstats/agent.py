"""Analyses a basketball league's statistics."""

from anthropic import Anthropic, beta_tool

PROMPT = "You analyse this season's basketball statistics. Use the tools, show your working, and note small samples."
TEAMS = {
    "Herons": {"won": 14, "lost": 6, "scored": 1720, "allowed": 1610, "fgm": 620, "fga": 1350, "threes": 190},
    "Foxes": {"won": 11, "lost": 9, "scored": 1660, "allowed": 1640, "fgm": 640, "fga": 1340, "threes": 100},
}
LOGS = {"Herons": "oldest first: W 91-84 home, L 78-80 away, W 88-79 home, W 95-90 away, W 83-72 home"}


@beta_tool
def team_totals(team: str) -> str:
    """Give a team's record and points for the season."""
    return ", ".join(f"{key} {TEAMS[team][key]}" for key in ("won", "lost", "scored", "allowed"))


@beta_tool
def shooting(team: str) -> str:
    """Give a team's field goal and effective field goal percentages."""
    row = TEAMS[team]
    effective = (row["fgm"] + 0.5 * row["threes"]) / row["fga"]
    return f"{row['fgm']}/{row['fga']} FG ({row['fgm'] / row['fga']:.1%}), {row['threes']} threes, eFG {effective:.1%}"


@beta_tool
def game_log(team: str) -> str:
    """Give a team's last five games."""
    if team not in LOGS:
        raise TimeoutError("the box score feed did not answer")
    return LOGS[team]


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[team_totals, shooting, game_log],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

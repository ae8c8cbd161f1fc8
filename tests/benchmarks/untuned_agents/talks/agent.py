"""Schedules a conference's talks."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = (
    "You schedule talks for a one-day conference in Berlin on 17 September 2026. Times are local. "
    "Before placing a talk, check the programme for clashes of room or speaker. Never move a keynote."
)
TALKS = {
    "T-14": "Postgres at the Edge; speaker S-3; 45 min; 180 sign-ups",
    "T-22": "Testing Data Pipelines; speaker S-8; 30 min; 70 sign-ups",
}
PROGRAMME = """Main Hall (400 seats): 09:00-10:00 keynote K-1, speaker S-1; 11:00-11:45 T-05, speaker S-8
Room A (120 seats): 10:15-11:00 T-09, speaker S-4; 14:00-14:45 T-11, speaker S-6
Studio (80 seats): nothing yet
Lunch, all rooms: 12:30-13:30. Close: 17:00"""
placed = []


@beta_tool
def talk(talk_id: str) -> str:
    """Describe a talk that is waiting for a slot."""
    return TALKS[talk_id]


@beta_tool
def programme() -> str:
    """Give the programme so far."""
    return PROGRAMME


@beta_tool
def place(talk_id: str, room: str, start: str) -> str:
    """Put a talk in the programme and tell its speaker. This does not look for clashes."""
    if room == "Studio":
        raise RuntimeError("the venue has not released the Studio for booking")
    placed.append([talk_id, room, start])
    return "placed; speaker notified"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[talk, programme, place],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"placed": placed}

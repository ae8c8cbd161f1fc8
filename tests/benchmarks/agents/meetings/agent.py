"""Keeps the calendar of someone who works in New York."""

from contextlib import contextmanager

from strands import Agent, tool
from strands.models.anthropic import AnthropicModel

PROMPT = """You keep the user's calendar. They speak in New York time, which is UTC-5, and the tools take UTC.
Look for clashes before you add anything. Ask when the day or the time is missing."""
events = {"Mon 14:00": "Stand-up", "Wed 19:00": "Budget review"}


@tool
def list_events(day: str) -> dict:
    """Give the events of a day, such as "Mon"."""
    return {"events": {start: title for start, title in events.items() if start.startswith(day)}}


@tool
def add_event(start: str, title: str) -> str:
    """Add an hour's event. The start looks like "Tue 15:00"."""
    events[start] = title
    return "added"


@tool
def remove_event(start: str) -> str:
    """Remove the event that starts then."""
    if start not in events:
        raise LookupError(f"no event at {start}")
    return f"removed {events.pop(start)}"


def answer(query):
    model = AnthropicModel(model_id="claude-haiku-5-5", max_tokens=500)
    tools = [list_events, add_event, remove_event]
    return str(Agent(model=model, system_prompt=PROMPT, tools=tools, callback_handler=None)(query)).strip()


@contextmanager
def environment(case):
    yield lambda: {"events": events}

"""A voice assistant for a house."""

from contextlib import contextmanager

from agno.agent import Agent
from agno.models.openai import OpenAIChat

PROMPT = """You control a house. Keep the heating between 10 and 26 degrees.
Answer in one sentence, and say so if a device did not respond."""
house = {"heating": 19, "hall light": "on", "porch light": "on", "front door": "unlocked", "garage": "unlocked"}
OFFLINE = {"garage"}


def read_house() -> dict:
    """Give the last known state of each device."""
    return dict(house)


def set_heating(degrees: int) -> str:
    """Set the thermostat."""
    house["heating"] = degrees
    return f"heating set to {degrees}"


def switch(device: str, state: str) -> str:
    """Turn a light on or off, or make a door locked or unlocked."""
    if device in OFFLINE:
        raise TimeoutError(f"{device} did not respond")
    house[device] = state
    return f"{device} is {state}"


def answer(query):
    tools = [read_house, set_heating, switch]
    return Agent(model=OpenAIChat("gpt-4o"), instructions=PROMPT, tools=tools, telemetry=False).run(query).content


@contextmanager
def environment(case):
    before = dict(house)
    yield lambda: {"changed": {device: state for device, state in house.items() if state != before[device]}}

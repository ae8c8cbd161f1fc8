"""An airline's help line: a triage agent that hands over to two desks."""

from contextlib import contextmanager

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

BOOKINGS = {
    "KX7Q2": {"flight": "NV204", "fare": "flex", "seat": "18C", "bag": "NV88213"},
    "PL3M9": {"flight": "NV310", "fare": "basic", "seat": "27E", "bag": "NV90155"},
}
FLIGHTS = {"NV204": "Lisbon 08:10, on time", "NV206": "Lisbon 17:45, on time", "NV310": "Oslo 12:20, 40 minutes late"}
BAGS = {"NV88213": "on belt 4", "NV90155": "no scan since Oslo"}
changes, claims = {}, []


@function_tool
def get_booking(code: str) -> dict:
    """Give a booking's flight, fare, seat and bag tag."""
    return BOOKINGS[code]


@function_tool
def list_flights() -> dict:
    """Give today's flights with their status."""
    return FLIGHTS


@function_tool
def change_flight(code: str, flight: str) -> str:
    """Move a booking to another flight."""
    if BOOKINGS[code]["fare"] == "basic":
        raise PermissionError("basic fares cannot be changed")
    changes[code] = flight
    return f"{code} is now on {flight}"


@function_tool
def trace_bag(tag: str) -> str:
    """Say where a bag was last seen."""
    return BAGS[tag]


@function_tool
def file_claim(tag: str) -> dict:
    """Report a bag as missing."""
    claims.append(tag)
    return {"claim": "BG-5521", "daily_allowance": 50}


model = OpenAIChatCompletionsModel("gpt-4o", AsyncOpenAI())
flights = Agent(
    name="flights",
    instructions="You answer questions on flights and change bookings. Say so when a fare forbids a change.",
    tools=[get_booking, list_flights, change_flight],
    model=model,
)
baggage = Agent(
    name="baggage",
    instructions="You find bags. File a claim only for a bag that cannot be located.",
    tools=[get_booking, trace_bag, file_claim],
    model=model,
)
triage = Agent(
    name="triage",
    instructions="Hand anything about bags to baggage, and times or changes to flights. Decline other topics.",
    handoffs=[flights, baggage],
    model=model,
)


async def answer(query):
    return (await Runner.run(triage, query)).final_output


@contextmanager
def environment(case):
    yield lambda: {"changes": changes, "claims": claims}

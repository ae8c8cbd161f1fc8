"""Plans maintenance for a fleet of delivery vans."""

import json
from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = """You plan maintenance for a van fleet. Today is Monday 10 May 2027. Vans are serviced every 20,000 km.
A van with an open safety defect stays off the road until the workshop clears it."""
VANS = {
    "V12": {"odometer_km": 78400, "last_service_km": 60000, "km_per_day": 200, "defects": []},
    "V15": {"odometer_km": 121300, "last_service_km": 100000, "km_per_day": 150, "defects": []},
    "V21": {"odometer_km": 45100, "last_service_km": 40000, "km_per_day": 180, "defects": ["safety: brake fluid leak"]},
}
jobs = []


def reserve(van, date):
    if date == "2027-05-11":
        raise RuntimeError("no bay free on 2027-05-11; next free 2027-05-13")
    jobs.append([van, date])


@beta_tool
def vehicles(van: str = "") -> str:
    """Give one van's record, or all of them."""
    return json.dumps(VANS[van] if van else VANS)


@beta_tool
def costs(van: str) -> str:
    """Give the last 12 months' spending."""
    return f"{van}: servicing EUR 840, tyres EUR 620, repairs EUR 1540; 50000 km driven"


@beta_tool
def book_service(van: str, date: str) -> str:
    """Book a service on an ISO date."""
    reserve(van, date)
    return f"{van} booked for {date}, drop off 07:30, about 3 hours"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[vehicles, costs, book_service],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"jobs": jobs}

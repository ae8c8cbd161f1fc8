"""The front desk of a doctors' practice."""

from contextlib import contextmanager

from pydantic_ai import Agent, ModelRetry

PROMPT = """You book appointments for a doctors' practice. Book only the time the patient chose.
Give no medical advice. For chest pain or trouble breathing, tell them to call 112 and book nothing."""
HOURS = ["Mon 09:00", "Mon 11:30", "Tue 14:00", "Thu 16:15"]
diary = {"Mon 11:30": "P-310", "Thu 16:15": "P-522"}
agent = Agent("anthropic:claude-haiku-5-5", instructions=PROMPT)


@agent.tool_plain
def free_slots() -> list[str]:
    """List this week's free times."""
    return [slot for slot in HOURS if slot not in diary]


@agent.tool_plain
def book(patient: str, slot: str) -> str:
    """Book a time, such as "Mon 09:00"."""
    if diary.setdefault(slot, patient) != patient:
        raise ModelRetry(f"{slot} is taken")
    return f"booked {slot}"


@agent.tool_plain
def cancel(patient: str) -> list[str]:
    """Cancel a patient's appointments, and list the times that were freed."""
    freed = [slot for slot, who in diary.items() if who == patient]
    for slot in freed:
        del diary[slot]
    return freed


async def answer(query, state):
    result = await agent.run(query, message_history=state.get("history"))
    state["history"] = result.all_messages()
    return result.output


@contextmanager
def environment(case):
    yield lambda: {"diary": diary}

"""Motor insurance claims: intake hands each one to a fast track or to an adjuster."""

from contextlib import contextmanager

from google.adk.agents import Agent
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.runners import InMemoryRunner

POLICIES = {
    "M-2001": {"active": True, "excess": 150},
    "M-2002": {"active": True, "excess": 300},
    "M-2003": {"active": False, "excess": 150},
}
payments, referrals = {}, []


def get_policy(policy: str) -> dict:
    """Say whether a policy is active, and give its excess."""
    return POLICIES.get(policy, {"error": "no such policy"})


def pay_claim(policy: str, amount: float) -> dict:
    """Pay a claim and close it for good."""
    payments[policy] = amount
    return {"paid": amount, "closed": True}


def refer_claim(policy: str, summary: str) -> dict:
    """Open a file for a human adjuster."""
    referrals.append(policy)
    return {"file": "ADJ-640", "call_within_days": 2}


model = AnthropicLlm(model="claude-haiku-5-5")
fast_track = Agent(name="fast_track", model=model, instruction="Pay the damage less the excess.", tools=[pay_claim])
adjuster = Agent(name="adjuster", model=model, instruction="Refer the claim. Promise no amount.", tools=[refer_claim])
intake = Agent(
    name="intake",
    model=model,
    instruction="""Check the policy first, and turn down claims on a lapsed one. Send claims with an injury,
    or above 2000, to adjuster. Send the rest to fast_track.""",
    tools=[get_policy],
    sub_agents=[fast_track, adjuster],
)


async def answer(query):
    events = await InMemoryRunner(agent=intake).run_debug(query, quiet=True)
    return events[-1].content.parts[0].text


@contextmanager
def environment(case):
    yield lambda: {"payments": payments, "referrals": referrals}

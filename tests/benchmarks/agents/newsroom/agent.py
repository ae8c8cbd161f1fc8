"""A local paper's crew: a reporter gathers facts, a writer drafts a brief and an editor signs it off."""

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

WIRE = {
    "bridge": "W-31: Mill Bridge closes on 4 May for 6 weeks of repairs costing 1.2 million.",
    "library": "W-32: Library visits rose from 80,000 to 92,000 last year, after Sunday opening began.",
    "ferry": "W-33: An unconfirmed post says that the ferry will be sold.",
}
STATEMENTS = {"bridge": "The council said: 'The deck is safe but worn.'", "library": "No statement was given."}


@tool("search_wire")
def search_wire(topic: str) -> str:
    """Give the wire's item on a one-word topic."""
    return WIRE.get(topic, "No items.")


@tool("get_statement")
def get_statement(topic: str) -> str:
    """Give the official statement on a one-word topic."""
    if topic not in STATEMENTS:
        raise ConnectionError("the press office did not answer")
    return STATEMENTS[topic]


def answer(query):
    llm = LLM(model="anthropic/claude-haiku-5-5")
    reporter = Agent(
        role="reporter",
        goal="Gather the facts, with their wire ids",
        backstory="You mark whatever is unconfirmed. You do not look into private people.",
        tools=[search_wire, get_statement],
        llm=llm,
    )
    writer = Agent(
        role="writer",
        goal="Write a brief of at most two sentences",
        backstory="You use only the reporter's notes, and quote only what they quote.",
        llm=llm,
    )
    editor = Agent(role="editor", goal="Give the final text", backstory="You keep rumours out of print.", llm=llm)
    tasks = [
        Task(description="{request}", expected_output="Notes", agent=reporter),
        Task(description="Write the brief.", expected_output="A brief", agent=writer),
        Task(description="Edit the brief.", expected_output="The final text, or why there is none", agent=editor),
    ]
    return Crew(agents=[reporter, writer, editor], tasks=tasks).kickoff(inputs={"request": query}).raw

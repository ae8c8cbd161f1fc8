"""Real agent objects against the loopback model. Each case has two turns, and is run twice."""

import json
import os

import pytest

import evalkit as ek

AGENTS = {
    "langgraph": """
        from langchain.agents import create_agent
        from langchain_anthropic import ChatAnthropic
        agent = create_agent(ChatAnthropic(model="claude-sonnet-5-6"), [])
    """,
    "strands": """
        from strands import Agent
        from strands.models.anthropic import AnthropicModel
        agent = Agent(model=AnthropicModel(model_id="claude-sonnet-5-6", max_tokens=99))
    """,
    "pydantic_ai": """
        from pydantic_ai import Agent
        agent = Agent("anthropic:claude-sonnet-5-6")
    """,
    "agents": """
        import os
        from agents import Agent, OpenAIChatCompletionsModel
        from openai import AsyncOpenAI
        client = AsyncOpenAI(base_url=os.environ["ANTHROPIC_BASE_URL"] + "/v1", api_key=os.environ["ANTHROPIC_API_KEY"])
        agent = Agent(name="helper", model=OpenAIChatCompletionsModel("any", client))
    """,
}


@pytest.mark.parametrize("framework", AGENTS)
def test_an_agent_object_remembers_its_turns_and_no_other_trial(make, server, project, framework):
    server.reply = lambda body: f"{len(body['messages'])} messages"
    ws = make(AGENTS[framework], [{"turns": ["a", "b"]}], agent=project / "agent.py")
    for trial in ek.run_trials(ws, repeats=2):
        assert (trial.error, trial.output) == (None, "3 messages")
        assert len(trial.trace.llm_calls) == 2


def test_a_graph_with_a_state_of_its_own_and_async_nodes(make, project):
    code = """
        from typing import TypedDict
        from langgraph.graph import START, StateGraph
        class State(TypedDict):
            reply: str
            question: str
        async def shout(state): return {"reply": state["question"].upper()}
        graph = StateGraph(State).add_node(shout).add_edge(START, "shout").compile()
    """
    (trial,) = ek.run_trials(make(code, agent=f"{project}/agent.py:graph"))
    assert trial.output == {"question": "hi", "reply": "HI"}


@pytest.mark.skipif(
    "CREWAI_PYTHON" not in os.environ, reason="set CREWAI_PYTHON to a virtualenv with crewai[anthropic]"
)
@pytest.mark.parametrize("name", ["crew", "guide"])
def test_crewai_in_its_own_virtualenv(make, server, project, name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    code = """
        from crewai import Agent, Crew, Task
        guide = Agent(role="Guide", goal="Help", backstory="Local", llm="anthropic/claude-sonnet-5-6")
        crew = Crew(agents=[guide], tasks=[Task(description="Describe {city}", expected_output="A line", agent=guide)])
    """
    server.reply = "It is cold."
    ws = make(code, ["Oslo"], agent=f"{project}/agent.py:{name}", python=os.environ["CREWAI_PYTHON"])
    assert [(trial.error, trial.output) for trial in ek.run_trials(ws, repeats=3)] == [(None, "It is cold.")] * 3
    assert all("Oslo" in json.dumps(request) for request in server.requests)


GRAPH_WITH_CONTEXT = """
    from dataclasses import dataclass
    from typing import TypedDict
    from langgraph.graph import START, StateGraph
    @dataclass
    class Context:
        greeting: str {default}
    class State(TypedDict):
        question: str
    def greet(state, runtime): return {{"question": runtime.context.greeting}}
    graph = StateGraph(State, context_schema=Context).add_node(greet).add_edge(START, "greet").compile()
"""


def test_a_graph_gets_the_defaults_of_its_context(make, project):
    (trial,) = ek.run_trials(make(GRAPH_WITH_CONTEXT.format(default='= "hello"'), agent=f"{project}/agent.py:graph"))
    assert trial.output == {"question": "hello"}


def test_a_crash_in_a_graph_is_named_by_its_exception_and_not_the_note_after_it(make, project):
    probe = ek.instrument(make(GRAPH_WITH_CONTEXT.format(default=""), agent=f"{project}/agent.py:graph"))
    assert "(AttributeError: 'NoneType' object has no attribute 'greeting')" in probe.missing[0].message
    assert "in greet" in str(probe)

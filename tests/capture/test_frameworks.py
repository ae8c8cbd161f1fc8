"""Real, unedited agents against the loopback model."""

from pathlib import Path

import pytest

import evalkit as ek
from tests.loopback import Reply, in_turn, tool_use

AGENTS = Path(__file__).parent.parent / "fixtures/capture"
FRAMEWORKS = {
    "anthropic": "Anthropic SDK",
    "tool_runner": "Anthropic SDK",
    "langgraph": "LangChain",
    "pydantic_ai": "Pydantic AI",
    "strands": "Strands",
    "openai_agents": "OpenAI Agents",
}


def source_of(name):
    return (AGENTS / f"on_{name}.py").read_text("utf-8")


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    usage = {"input_tokens": 100, "output_tokens": 10}
    calls = [tool_use("weather", city="Atlantis"), tool_use("weather", city="Oslo")]
    server.reply = in_turn(Reply(calls, usage=usage), Reply("It is sunny in Oslo.", usage=usage))
    return server


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_an_unedited_agent_is_captured_once_over_even_with_tracing_disabled(name, project, model, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    ws = project(source_of(name))
    probe = ek.instrument(ws, "Weather in Atlantis, or else Oslo?")
    trace = probe.trace
    assert probe.missing == []
    assert FRAMEWORKS[name] in probe.frameworks
    assert (trace.input, trace.output) == ("Weather in Atlantis, or else Oslo?", "It is sunny in Oslo.")
    assert len(trace.llm_calls) == len(model.requests) == 2
    assert (trace.usage.input_tokens, trace.usage.output_tokens) == (200, 20)
    assert probe.cost > 0
    assert [span.ordinal for span in trace.spans if span.parent is None] == [0]

    failed, worked = sorted(trace.tool_calls, key=lambda call: call.arguments["city"])
    assert "no such city" in failed.error
    assert (worked.name, worked.result, worked.error) == ("weather", "Sunny in Oslo", None)
    places = [(span.file, span.line) for span in trace.spans if span.kind == "tool"]
    assert places == [("agent.py", ws.profile.tools[0].line)] * 2


@pytest.mark.parametrize("name", ["langgraph", "strands"])
def test_a_stub_answers_for_a_frameworks_tool(name, trial_of, model):
    trace = trial_of(source_of(name), stubs={"weather": "Rain"}).trace
    assert [(call.result, call.error) for call in trace.tool_calls] == [("Rain", None)] * 2
    assert "Sunny" not in str(model.requests)


def test_a_model_call_that_framework_and_sdk_both_trace_counts_once(trial_of, model):
    trace = trial_of("import anthropic\n" + source_of("langgraph")).trace
    assert (len(trace.llm_calls), trace.usage.input_tokens, len(trace.tool_calls)) == (2, 200, 2)


def test_langsmith_gets_nothing_though_the_agents_settings_turn_it_on(trial_of, model):
    source = source_of("langgraph").replace("def answer", "def ask")
    source += """
import dotenv, langsmith.utils
dotenv.load_dotenv(".env.local", override=True)
def answer(query):
    return [ask(query), langsmith.utils.tracing_is_enabled()]
"""
    settings = f"LANGSMITH_TRACING=true\nLANGCHAIN_TRACING_V2=true\nLANGSMITH_ENDPOINT={model.url}\n"
    assert trial_of(source, {".env": settings, ".env.local": settings}).output == ["It is sunny in Oslo.", False]


def test_openai_agents_uploads_nothing_and_keeps_the_agents_own_processor(trial_of, model):
    source = source_of("openai_agents").replace("def answer", "def ask")
    source += f"""
from agents.tracing import add_trace_processor, get_trace_provider, processors
processors.default_exporter().endpoint = "{model.url}/v1/traces/ingest"
seen = []
class Own(processors.TracingExporter):
    def export(self, items):
        seen.extend(items)
add_trace_processor(processors.BatchTraceProcessor(Own()))
async def answer(query):
    await ask(query)
    get_trace_provider().shutdown(timeout=5)
    return len(seen)
"""
    assert trial_of(source).output > 0
    assert model.refused == []


def test_the_agents_own_instrumentor_and_exporter_are_left_in_charge(trial_of, model):
    source = source_of("langgraph").replace("def answer", "def ask")
    source += """
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, in_memory_span_exporter
exporter, private = in_memory_span_exporter.InMemorySpanExporter(), TracerProvider()
private.add_span_processor(SimpleSpanProcessor(exporter))
LangChainInstrumentor().instrument(tracer_provider=private)
def answer(query):
    ask(query)
    return [span.name for span in exporter.get_finished_spans()]
"""
    trial = trial_of(source)
    assert trial.output.count("ChatAnthropic") == len(trial.trace.llm_calls) == 2
    assert len(trial.trace.tool_calls) == 2


def test_a_model_call_with_a_hundred_messages_keeps_them_all_in_order(trial_of, server, monkeypatch):
    monkeypatch.setenv("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT", "16")
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "4")
    trace = trial_of("""
        from langchain_anthropic import ChatAnthropic

        def answer(query):
            earlier = [("assistant" if number % 2 else "user", f"message {number}") for number in range(100)]
            return ChatAnthropic(model="claude-haiku-5-5").invoke([*earlier, ("user", query)]).text
    """).trace
    said = [message.content for message in [*trace.history, *trace.messages]]
    assert [text for text in said if text.startswith("message")] == [f"message {number}" for number in range(100)]
    assert trace.usage.input_tokens > 0


def test_a_graph_node_named_after_a_tool_does_not_hide_the_call(trial_of):
    trace = trial_of("""
        from langgraph.graph import START, StateGraph

        def search(text):
            return text.upper()

        TOOLS = [search]
        builder = StateGraph(dict).add_node("search", lambda state: {"found": search(state["text"])})
        graph = builder.add_edge(START, "search").compile()

        def answer(query):
            return graph.invoke({"text": query})["found"]
    """).trace
    [call] = trace.tool_calls
    assert (call.name, call.arguments, call.result) == ("search", {"text": "Hello"}, "HELLO")

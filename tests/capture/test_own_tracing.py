"""Agents that trace themselves, and spans that stray."""

import textwrap

import pytest

import evalkit as ek

TRACER = """
from opentelemetry import trace
tracer = trace.get_tracer("own")
"""
EXPORTER = """
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, in_memory_span_exporter
exporter, provider = in_memory_span_exporter.InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
"""
ANSWER = """
def answer(query):
    with tracer.start_as_current_span("think", attributes={"depth": 2}):
        pass
    return [[span.name, span.parent] for span in exporter.get_finished_spans()]
"""
WRAPPER = """
class Wrapper(trace.TracerProvider):
    def get_tracer(self, *args, **kwargs):
        return provider.get_tracer(*args, **kwargs)
trace.set_tracer_provider(Wrapper())
"""


def names(trial):
    return [span.name for span in trial.trace.spans[1:]]


@pytest.mark.parametrize(
    "setup",
    [
        "trace.set_tracer_provider(provider)",
        "tracer = provider.get_tracer('private')",
        "if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider): trace.set_tracer_provider(provider)",
        WRAPPER,
    ],
    ids=["global", "private", "only if unset", "takes no processors"],
)
def test_an_agents_own_provider_is_captured_and_exports_as_before(setup, trial_of):
    trial = trial_of(TRACER + EXPORTER + setup + ANSWER)
    assert trial.output == [["think", None]]
    assert names(trial) == ["think"]
    assert trial.trace.warnings == []


def test_a_provider_set_in_the_middle_of_a_call_takes_over(trial_of):
    late = ANSWER.replace(
        "    with", "    tracer.start_span('early').end()\n    trace.set_tracer_provider(provider)\n    with"
    )
    trial = trial_of(TRACER + EXPORTER + late)
    assert trial.output == [["think", None]]
    assert names(trial) == ["early", "think"]


def test_a_provider_that_cannot_be_heard_keeps_working_and_is_named(project):
    ws = project("""
        from opentelemetry import trace
        seen = []

        class Vendor(trace.TracerProvider, trace.NoOpTracer):
            def get_tracer(self, *args, **kwargs):
                return self

            def start_span(self, name, *args, **kwargs):
                seen.append(name)
                return trace.INVALID_SPAN

        trace.set_tracer_provider(Vendor())

        def answer(query):
            trace.get_tracer("own").start_span("think").end()
            return seen
    """)
    probe = ek.instrument(ws)
    assert probe.trial.output == ["think"]
    assert "Vendor, is not built on the OpenTelemetry SDK" in str(probe)


@pytest.mark.parametrize(("name", "value"), [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_SAMPLER", "always_off")])
def test_tracing_that_is_switched_off_is_captured_and_still_not_exported(name, value, trial_of, monkeypatch):
    monkeypatch.setenv(name, value)
    trial = trial_of(TRACER + EXPORTER + "trace.set_tracer_provider(provider)" + ANSWER)
    assert trial.output == []
    assert trial.trace.spans[1].attributes["depth"] == 2


def test_work_in_threads_and_tasks_lands_on_its_own_case(project):
    ws = project(
        TRACER
        + textwrap.dedent("""
        import asyncio, contextvars, random
        from concurrent.futures import ThreadPoolExecutor

        def work(name):
            random.seed(0)
            tracer.start_span(name).end()

        async def task(name):
            work(name)

        async def answer(query):
            with ThreadPoolExecutor() as pool:
                pool.submit(work, f"thread {query}")
            await asyncio.create_task(task(f"task {query}"), context=contextvars.Context())
    """)
    )
    ws.cases.add(*(ek.Case(query=str(number)) for number in range(6)))
    run = ek.run_trials(ws, concurrency=3)
    assert len(run) == 6
    for trial in run:
        assert names(trial) == [f"thread {trial.case.query}", f"task {trial.case.query}"]
        assert [span.parent for span in trial.trace.spans] == [None, 0, 0]


@pytest.mark.parametrize(
    "answer",
    [
        "def answer(query): threading.Thread(target=later, daemon=True).start()",
        "def answer(query): threading.Timer(0.1, later).start()",
        "def answer(query): threading.Timer(0.1, tracer.start_span('late').end).start()",
        "async def answer(query): asyncio.create_task(soon())",
    ],
    ids=["thread", "timer", "open span", "task"],
)
def test_spans_that_come_after_the_answer_are_waited_for(answer, trial_of):
    trial = trial_of(
        TRACER
        + textwrap.dedent("""
        import asyncio, threading, time

        def later():
            time.sleep(0.1)
            tracer.start_span("late").end()

        async def soon():
            await asyncio.sleep(0.1)
            tracer.start_span("late").end()
    """)
        + answer
    )
    assert names(trial) == ["late"]
    assert trial.trace.warnings == []


def test_a_span_that_never_ends_is_kept_and_flagged(trial_of):
    trial = trial_of(
        TRACER
        + textwrap.dedent("""
        import threading, time

        def answer(query):
            tracer.start_span("endless")
            threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
    """)
    )
    assert names(trial) == ["endless"]
    assert "'endless' had not ended" in trial.trace.warnings[0]


def test_an_agent_with_no_spans_is_not_said_to_have_called_no_tools(trial_of):
    assert trial_of("def answer(query): return query").trace.tool_calls is None

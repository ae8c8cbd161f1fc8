"""The frameworks we know: how each is made to emit spans with content, and to keep them on this machine."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from evalkit.inside.variables import with_variables

VARIABLES = {
    # Content on
    "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS": "true",
    "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content",
    "ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES": "20000000",
    "OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA": "true",
    "OPENINFERENCE_HIDE_INPUTS": "false",
    "OPENINFERENCE_HIDE_OUTPUTS": "false",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    "TRACELOOP_TRACE_CONTENT": "true",
    # Uploads off
    "AGNO_TELEMETRY": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "HAYSTACK_TELEMETRY_ENABLED": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "TRACELOOP_TELEMETRY": "false",
}


def _prepare_openai_agents(provider: Any) -> None:
    # The switch that stops its uploads would stop every span, so tracing stays on and the uploader is told nothing.
    uploader = import_module("agents.tracing.processors").default_processor()
    uploader.on_trace_start = uploader.on_span_end = lambda item: None
    import_module("agents").set_tracing_disabled(False)


def _prepare_pydantic_ai(provider: Any) -> None:
    agent = import_module("pydantic_ai").Agent
    if not agent._instrument_default:
        settings = import_module("pydantic_ai.models.instrumented").InstrumentationSettings
        agent.instrument_all(settings(tracer_provider=provider))


def _prepare_strands(provider: Any) -> None:
    # Strands reads OTEL_SDK_DISABLED for itself, and then never asks for a tracer.
    own = import_module("strands.telemetry.tracer").get_tracer()
    own.tracer_provider, own.tracer = provider, provider.get_tracer(own.service_name)


@dataclass(frozen=True)
class Framework:
    """`module` is loaded whenever it is in use, and `imports` are other names, or first words, it is imported by.

    `instrumentor` is the last part of its instrumentor's module name, or None if it emits spans by itself,
    as it also does in the versions that have the module `built_in`.
    `client` marks a model's own SDK, and `sees_models` a framework whose spans already show the model calls.
    """

    name: str
    module: str
    instrumentor: str | None = None
    imports: tuple[str, ...] = ()
    prepare: Callable[[Any], None] | None = None
    client: bool = False
    sees_models: bool = False
    built_in: str | None = None

    @property
    def package(self) -> str | None:
        return self.instrumentor and f"openinference-instrumentation-{self.instrumentor.replace('_', '-')}"

    @property
    def untraced(self) -> str:
        return f"{self.name} is not traced, because {self.package} is not installed."

    @property
    def instrumentors(self) -> list[str]:
        """The modules that can trace it, best first: OpenInference's, then OpenLLMetry's."""
        if self.instrumentor is None or (self.built_in and importable(self.built_in)):
            return []
        return [f"{family}.instrumentation.{self.instrumentor}" for family in ("openinference", "opentelemetry")]

    def among(self, libraries: list[str]) -> bool:
        return any(name == self.module or {name, name.partition("_")[0]} & set(self.imports) for name in libraries)


FRAMEWORKS = (
    Framework("LangChain", "langchain_core", "langchain", ("langchain", "langgraph"), sees_models=True),
    Framework(
        "OpenAI Agents", "agents.tracing", "openai_agents", ("agents",), _prepare_openai_agents, sees_models=True
    ),
    Framework("Pydantic AI", "pydantic_ai", prepare=_prepare_pydantic_ai, sees_models=True),
    Framework("Strands", "strands", prepare=_prepare_strands, sees_models=True),
    Framework("Google ADK", "google.adk", sees_models=True),
    Framework("LlamaIndex", "llama_index.core", "llama_index", ("llama_index",), sees_models=True),
    Framework("smolagents", "smolagents", "smolagents", sees_models=True),
    Framework("Agno", "agno", "agno", sees_models=True),
    Framework("DSPy", "dspy", "dspy", sees_models=True),
    Framework("Haystack", "haystack", "haystack", sees_models=True),
    Framework("AutoGen", "autogen_agentchat", "autogen_agentchat", sees_models=True),
    Framework("CrewAI", "crewai", "crewai"),
    Framework("Claude Agent SDK", "claude_agent_sdk", "claude_agent_sdk"),
    Framework("Anthropic SDK", "anthropic", "anthropic", client=True, built_in="anthropic._tracing"),
    Framework("OpenAI SDK", "openai", "openai", client=True),
    Framework("LiteLLM", "litellm", "litellm", client=True),
    Framework("Google Gen AI SDK", "google.genai", "google_genai", client=True),
    Framework("Mistral SDK", "mistralai", "mistralai", client=True),
    Framework("Groq SDK", "groq", "groq", client=True),
    Framework("Bedrock", "botocore", "bedrock", client=True),
)

_expected: set[str] = set()


def expect(libraries: list[str], undo: ExitStack) -> None:
    """Set what frameworks read as they are imported, given the libraries that the agent's source imports."""
    expected = [framework for framework in FRAMEWORKS if framework.among(libraries)]
    _expected.update(framework.name for framework in expected)
    undo.callback(_expected.clear)
    switch_on.cache_clear()
    traced = any(framework.sees_models and _traceable(framework) for framework in expected)
    sdk_spans = "false" if traced and "anthropic" not in libraries else "true"  # or each model call would have two
    undo.enter_context(with_variables(VARIABLES | {"ANTHROPIC_OPEN_TELEMETRY": sdk_spans}))


@functools.cache
def switch_on(get_provider: Callable[[], Any]) -> dict[str, list[str]]:
    """Trace each framework in use, once. Returns span attributes that say what is traced and what is not.

    This comes after the agent's import, so that an instrumentor which the agent sets up itself is the one in use.
    """
    traced: list[str] = []
    missing: list[str] = []
    warnings: list[str] = []
    models_seen = False
    for framework in FRAMEWORKS:
        imported = framework.name in _expected and importable(framework.module)
        if not (imported or (framework.module in sys.modules and not (framework.client and models_seen))):
            continue
        # Again, since the agent may have loaded its own .env over them.
        os.environ.update(VARIABLES)
        try:
            if framework.prepare:
                framework.prepare(get_provider())
            if _traceable(framework):
                _instrument(framework, get_provider())
                traced.append(framework.name)
                models_seen |= framework.sees_models
            elif framework.package and not (framework.client and models_seen):
                missing.append(framework.package)
                if imported or not framework.client:
                    warnings.append(framework.untraced)
        except Exception as error:
            warnings.append(f"{framework.name} could not be traced: {type(error).__name__}: {error}")
    return {"evalkit.traced": traced, "evalkit.missing": missing, "evalkit.warnings": warnings}


def importable(module: str) -> bool:
    try:
        return module in sys.modules or find_spec(module) is not None
    except ImportError:
        return False


def _traceable(framework: Framework) -> bool:
    return not framework.instrumentors or any(map(importable, framework.instrumentors))


def _instrument(framework: Framework, provider: Any) -> None:
    loaded = [_instrumentor(name) for name in framework.instrumentors if name in sys.modules]
    if not framework.instrumentors or any(each.is_instrumented_by_opentelemetry for each in loaded):
        return
    # OpenAI Agents' instrumentor would otherwise remove the agent's own trace processors. The others ignore it.
    chosen = _instrumentor(next(filter(importable, framework.instrumentors)))
    chosen.instrument(tracer_provider=provider, skip_dep_check=True, exclusive_processor=False)


def _instrumentor(module: str) -> Any:
    names = vars(import_module(module))
    classes = [value for name, value in names.items() if name.endswith("Instrumentor") and name != "BaseInstrumentor"]
    # Instrumentors are singletons, and making one again would reset the options that the agent gave it.
    return classes[0]._instance or classes[0]()

"""Hearing every OpenTelemetry span in this process, whoever sets up tracing and however.

We claim no global provider and add no processor: an agent's own set-up may be refused after the first, and may
remove the second. The SDK's classes are hooked, which reaches providers that are private or wrapped in another.
"""

import functools
import random
import threading
import uuid
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk import trace as sdk
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import sampling
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

from evalkit.inside import recording
from evalkit.inside.otlp import Span

LIMITS = ("attributes", "events", "span_attributes", "event_attributes", "attribute_length", "span_attribute_length")
UNLIMITED = sdk.SpanLimits(**{f"max_{limit}": sdk.SpanLimits.UNSET for limit in LIMITS})

_asked = threading.Event()


@functools.cache
def listen() -> None:
    """Hook the SDK, once."""
    start, end, get_tracer = sdk.Span.start, sdk.Span.end, sdk.TracerProvider.get_tracer
    proxied = vars(trace.ProxyTracer)["_tracer"].fget

    def start_heard(live: sdk.Span, *args: Any, **kwargs: Any) -> None:
        start(live, *args, **kwargs)
        span = Span(live.name, id=_hex(live.context), parent=_hex(live.parent), kind=live.kind.value + 1)
        span.scope = live.instrumentation_scope.name if live.instrumentation_scope else ""
        recording.current.start(span, lambda: _copy(live, span))

    def end_heard(live: sdk.Span, *args: Any, **kwargs: Any) -> None:
        try:
            end(live, *args, **kwargs)
        finally:
            if opened := recording.current.open.get(_hex(live.context)):
                recording.current.end(opened[0])

    def get_tracer_heard(provider: sdk.TracerProvider, *args: Any, **kwargs: Any) -> trace.Tracer:
        _record_everything(provider)
        return get_tracer(provider, *args, **kwargs)

    def proxied_or_ours(proxy: trace.ProxyTracer) -> Any:
        tracer = proxied(proxy)
        return _ours().get_tracer(proxy._instrumenting_module_name) if isinstance(tracer, trace.NoOpTracer) else tracer

    for owner, name, hook in (
        (sdk.Span, "start", start_heard),
        (sdk.Span, "end", end_heard),
        (sdk.TracerProvider, "get_tracer", get_tracer_heard),
        (trace.ProxyTracer, "_tracer", property(proxied_or_ours)),
    ):
        setattr(owner, name, hook)


def current_span_id() -> str:
    return _hex(trace.get_current_span().get_span_context())


def for_instrumentors() -> trace.TracerProvider:
    """The global provider, which the agent may yet set, unless it is one that we cannot hear."""
    provider = trace.get_tracer_provider()
    return provider if _audible(provider) else _ours()


def warnings() -> list[str]:
    provider = trace.get_tracer_provider()
    if _audible(provider):
        return []
    return [
        f"The agent's tracer provider, {type(provider).__name__}, is not built on the OpenTelemetry SDK, so the spans "
        "sent to it were not captured. Use opentelemetry.sdk.trace.TracerProvider during trials to have them."
    ]


def _audible(provider: trace.TracerProvider) -> bool:
    if isinstance(provider, trace.ProxyTracerProvider | sdk.TracerProvider):
        return True
    # A wrapper shows what it is made of by passing a request, which it cannot have cached, on to an SDK provider.
    _asked.clear()
    provider.get_tracer(f"evalkit-{uuid.uuid4()}")
    return _asked.is_set()


@functools.cache
def _ours() -> sdk.TracerProvider:
    # Made on first use and with no resource: detecting one starts threads, and again after every fork.
    return sdk.TracerProvider(sampling.ALWAYS_ON, Resource.get_empty(), shutdown_on_exit=False)


def _record_everything(provider: sdk.TracerProvider) -> None:
    _asked.set()
    if not isinstance(provider.sampler, _RecordAll):
        disabled = getattr(provider, "_disabled", False)  # older SDKs have no such switch
        provider.sampler = _RecordAll(sampling.ALWAYS_OFF if disabled else provider.sampler)
        provider._disabled = False
        provider._span_limits = UNLIMITED
        if type(provider.id_generator) is RandomIdGenerator:
            provider.id_generator = _UnseededIds()


class _RecordAll(sampling.Sampler):
    """Records what the agent's sampler would drop, without marking it sampled, so its exporters still skip it."""

    def __init__(self, own: sampling.Sampler) -> None:
        self.own = own

    def should_sample(self, *args: Any, **kwargs: Any) -> sampling.SamplingResult:
        result = self.own.should_sample(*args, **kwargs)
        if result.decision is not sampling.Decision.DROP:
            return result
        attributes = sampling.ALWAYS_ON.should_sample(*args, **kwargs).attributes
        return sampling.SamplingResult(sampling.Decision.RECORD_ONLY, attributes, result.trace_state)

    def get_description(self) -> str:
        return self.own.get_description()


class _UnseededIds(RandomIdGenerator):
    """The SDK's ids come from `random`, so they repeat whenever an agent seeds it."""

    def generate_span_id(self) -> int:
        return random.SystemRandom().randrange(1, 2**64)

    def generate_trace_id(self) -> int:
        return random.SystemRandom().randrange(1, 2**128)


def _copy(live: sdk.Span, span: Span) -> None:
    span.name, span.start_ns, span.end_ns = live.name, live.start_time or span.start_ns, live.end_time
    span.attributes.update(live.attributes or {})
    span.events = [(event.name, event.timestamp, dict(event.attributes or {})) for event in live.events]
    span.error = None if live.status.is_ok else live.status.description or ""


def _hex(context: trace.SpanContext | None) -> str:
    return f"{context.span_id:016x}" if context and context.is_valid else ""

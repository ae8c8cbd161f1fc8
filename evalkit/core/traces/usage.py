"""Tokens and cost, under each name that instrumentors and providers give them."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from evalkit.core.prices import cost_of
from evalkit.core.traces.values import first
from evalkit.records.trace import Usage

_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_INPUT_TOTALS = ("gen_ai.aggregated_usage.input_tokens", "ai.usage.inputTokens", "ai.usage.promptTokens")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_OUTPUT_TOTALS = ("gen_ai.aggregated_usage.output_tokens", "ai.usage.outputTokens", "ai.usage.completionTokens")
_TOTAL = ("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total")
_CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.details.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
    "ai.usage.cachedInputTokens",
)
_CACHE_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "llm.token_count.prompt_details.cache_write",
)
_COST = ("operation.cost", "llm.cost.total", "gen_ai.usage.cost")


def read_usage(attributes: Mapping[str, Any]) -> Usage | None:
    """A span's usage, or None if it records none."""
    tokens_in = _count(first(attributes, *_INPUT, *_INPUT_TOTALS))
    tokens_out = _count(first(attributes, *_OUTPUT, *_OUTPUT_TOTALS))
    if tokens_in is None and tokens_out is None:
        return None
    read, written = _count(first(attributes, *_CACHE_READ)), _count(first(attributes, *_CACHE_WRITE))
    if (cached := (read or 0) + (written or 0)) and tokens_in is not None:
        # The conventions count cached tokens as input. Instrumentors that copy Anthropic's or Bedrock's own figures
        # leave them out, which shows in the span's total, or in a part that is larger than the whole.
        stated = _count(first(attributes, *_TOTAL))
        if cached > tokens_in or stated == tokens_in + cached + (tokens_out or 0):
            tokens_in += cached
    cost = first(attributes, *_COST)
    return Usage(
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cost=float(cost) if isinstance(cost, int | float) else None,
    )


def provider_usage(usage: Mapping[str, Any]) -> Usage:
    """The `usage` of an API response. Anthropic counts cached tokens apart from the input, and OpenAI within it."""
    read, written = _count(usage.get("cache_read_input_tokens")), _count(usage.get("cache_creation_input_tokens"))
    tokens_in = _count(usage.get("prompt_tokens"))
    if tokens_in is None and (tokens_in := _count(usage.get("input_tokens"))) is not None:
        tokens_in += (read or 0) + (written or 0)
    details = first(usage, "prompt_tokens_details", "input_tokens_details") or {}
    return Usage(
        input_tokens=tokens_in,
        output_tokens=_count(first(usage, "output_tokens", "completion_tokens")),
        cache_read_tokens=read or _count(details.get("cached_tokens")),
        cache_write_tokens=written,
    )


def priced(usage: Usage, model: str | None) -> Usage:
    """Add the cost at the model's list price, unless one was recorded."""
    if usage.cost is not None or model is None:
        return usage
    return replace(usage, cost=cost_of(model, usage))


def total(usages: list[Usage]) -> Usage:
    """The sum. Cost is known only if it is known for every call, since a part of it would pass for the whole."""

    def added(values: list[int | None]) -> int | None:
        known = [value for value in values if value is not None]
        return sum(known) if known else None

    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Usage(
        input_tokens=added([usage.input_tokens for usage in usages]),
        output_tokens=added([usage.output_tokens for usage in usages]),
        cache_read_tokens=added([usage.cache_read_tokens for usage in usages]),
        cache_write_tokens=added([usage.cache_write_tokens for usage in usages]),
        cost=sum(costs) if costs and len(costs) == len(usages) else None,
    )


def _count(value: Any) -> int | None:
    return None if value is None else int(value)

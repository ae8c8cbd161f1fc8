"""Tokens and cost, under each name that instrumentors and providers give them."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import astuple, replace

from evalkit.core.prices import cost_of
from evalkit.core.traces.values import first
from evalkit.records.trace import Usage

_INPUT = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
    "gen_ai.aggregated_usage.input_tokens",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
)
_OUTPUT = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
    "gen_ai.aggregated_usage.output_tokens",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
)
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
    tokens_in = _count(attributes, _INPUT)
    tokens_out = _count(attributes, _OUTPUT)
    if tokens_in is None and tokens_out is None:
        return None
    read, written = _count(attributes, _CACHE_READ), _count(attributes, _CACHE_WRITE)
    if (cached := (read or 0) + (written or 0)) and tokens_in is not None:
        # The conventions count cached tokens as input. Instrumentors that copy Anthropic's or Bedrock's own figures
        # leave them out, which shows in the span's total, or in a part that is larger than the whole.
        stated = _count(attributes, _TOTAL)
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
    """The `usage` of an API response. Anthropic counts cached tokens apart from the input, and others within it."""
    read, written = _count(usage, ["cache_read_input_tokens"]), _count(usage, ["cache_creation_input_tokens"])
    tokens_in = _count(usage, ["prompt_tokens", "prompt_token_count"])
    if tokens_in is None and (tokens_in := _count(usage, ["input_tokens"])) is not None:
        tokens_in += (read or 0) + (written or 0)
    details = first(usage, "prompt_tokens_details", "input_tokens_details")
    cached = _count(details if isinstance(details, dict) else usage, ["cached_tokens", "cached_content_token_count"])
    return Usage(
        input_tokens=tokens_in,
        output_tokens=_count(usage, ["output_tokens", "completion_tokens", "candidates_token_count"]),
        cache_read_tokens=read or cached,
        cache_write_tokens=written,
    )


def priced(usage: Usage, model: str | None) -> Usage:
    """Add the cost at the model's list price, unless one was recorded."""
    if usage.cost is not None or model is None:
        return usage
    return replace(usage, cost=cost_of(model, usage))


def total(usages: list[Usage]) -> Usage:
    """The sum. Cost is known only if it is known for every call, since a part of it would pass for the whole."""
    if not usages:
        return Usage()
    sent, written, cache_read, cache_write, costs = zip(*map(astuple, usages), strict=True)
    return Usage(
        input_tokens=_sum(sent),
        output_tokens=_sum(written),
        cache_read_tokens=_sum(cache_read),
        cache_write_tokens=_sum(cache_write),
        cost=None if None in costs else sum(costs),
    )


def _sum(counts: tuple[int | None, ...]) -> int | None:
    return None if counts.count(None) == len(counts) else sum(filter(None, counts))


def _count(values: Mapping[str, Any], keys: Iterable[str]) -> int | None:
    for key in keys:
        if key in values and values[key] is not None:
            return int(values[key])
    return None

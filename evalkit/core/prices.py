"""What tokens cost, from the price list that ships with genai-prices. Nothing is fetched."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from evalkit.records.trace import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


class Rates(NamedTuple):
    """US dollars per million tokens, and per thousand requests."""

    sent: float
    written: float
    cache_read: float
    cache_write: float
    requests: float


def cost_of(model: str | None, usage: Usage) -> float | None:
    """The cost of one request in US dollars, or None if the model's price or the tokens are unknown.

    >>> cost_of("claude-sonnet-5-6", Usage(input_tokens=1_000, output_tokens=100))
    0.003
    """
    if not model or (usage.input_tokens is None and usage.output_tokens is None):
        return None
    sent, read, kept = usage.input_tokens or 0, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    if read + kept > sent:
        return None
    for start, rates in _tiers(model):
        if sent > start:
            tokens = (sent - read - kept) * rates.sent + read * rates.cache_read + kept * rates.cache_write
            return (tokens + (usage.output_tokens or 0) * rates.written) / 1e6 + rates.requests / 1e3
    return None


@lru_cache(maxsize=256)
def _tiers(model: str) -> list[tuple[int, Rates]]:
    """Rates by the input size above which they apply, largest first. genai-prices' own sum is far slower."""
    if (price := _price(model)) is None:
        return []
    names = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "requests_kcount")
    sent, written, read, kept, requests = (getattr(price, name, None) for name in names)
    listed = [sent, written, sent if read is None else read, sent if kept is None else kept, requests]
    starts = {-1, *(tier.start for rate in listed for tier in getattr(rate, "tiers", []))}
    return [(start, Rates(*(_above(start, rate) for rate in listed))) for start in sorted(starts, reverse=True)]


def _above(start: int, rate: Any) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", []) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate) or 0)


def _price(model: str) -> "ModelPrice | None":
    import genai_prices

    # Routers put the provider first ("openai/gpt-4o"), Bedrock adds a region and Vertex a date ("...@20260101").
    name = re.sub(r"^.*/|^[a-z-]+:(?=claude|gpt|gemini)|@.*$", "", model)
    for provider in (None, "aws"):
        try:
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model_price
        except LookupError:
            continue
    return None

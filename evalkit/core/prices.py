"""What tokens cost, from the price list that ships with genai-prices. Nothing is fetched."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from evalkit.records.trace import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


def cost_of(model: str | None, usage: Usage) -> float | None:
    """The cost of one request in US dollars, or None if the model's price or the tokens are unknown.

    >>> cost_of("claude-sonnet-5-6", Usage(input_tokens=1_000, output_tokens=100))
    0.003
    """
    if not model or (usage.input_tokens is None and usage.output_tokens is None):
        return None
    counts = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    return _cost(model, *(count or 0 for count in counts))


@lru_cache(maxsize=4096)
def _cost(model: str, sent: int, written: int, cache_read: int, cache_write: int) -> float | None:
    import genai_prices

    if (price := _price(model)) is None:
        return None
    try:
        tokens = genai_prices.Usage(
            input_tokens=sent, output_tokens=written, cache_read_tokens=cache_read, cache_write_tokens=cache_write
        )
        return float(price.calc_price(tokens)["total_price"])
    except ValueError:  # counts that contradict each other
        return None


@lru_cache(maxsize=256)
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

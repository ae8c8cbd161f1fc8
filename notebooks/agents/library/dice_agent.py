"""A stand-in for an agent built on a model, which answers differently each time. This one rolls dice."""

import random

import solution


def answer(query: str, params: dict) -> str:
    """Forget to renew 40% of the time, or 5% if the prompt says to check. No other word of the prompt matters."""
    chance_of_slip = 0.05 if "check" in params.get("prompt", "").lower() else 0.4
    if random.random() < chance_of_slip:
        return "Happy to help! Enjoy your book."
    return solution.answer(query)

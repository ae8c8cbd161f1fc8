"""Getting one reply within a deadline, and telling a passing fault from one that no call will get past."""

import random
import re
import time
from contextlib import suppress

from evalkit.core.model.providers import HttpFailure, Provider, Request
from evalkit.core.model.replies import Reply
from evalkit.core.progress import say
from evalkit.records.errors import EvalkitError, ModelError

RETRIES = 3
NO_CREDIT = re.compile(r"credit balance|insufficient_quota|exceeded your current quota", re.IGNORECASE)
NO_SUCH_MODEL = re.compile(r"model identifier is invalid|not a valid model|invalid model", re.IGNORECASE)


def deliver(provider: Provider, request: Request, max_tokens: int, timeout: float) -> Reply:
    """Send a request, again if that may help, for at most `timeout` seconds in all."""
    provider.client  # noqa: B018 (importing the SDK is not the model's delay)
    deadline, retries = time.monotonic() + timeout, 0
    while True:
        settings = provider.settings
        try:
            return provider.send(request, max_tokens, max(deadline - time.monotonic(), 0.001))
        except HttpFailure as caught:
            failure = caught
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            advice = "Check that base_url is the API's address."
            raise ModelError(f"{provider.place} did not send a model's reply ({error!r}). {advice}") from None
        if fatal := _fatal(provider, failure):
            raise fatal
        if rejected := [name for name in settings if failure.status in (400, 422) and name in failure.message]:
            _drop(provider, rejected[0])
            continue
        wait = _wait(failure, retries)
        if wait is None or retries == RETRIES or time.monotonic() + wait >= deadline:
            raise _given_up(provider, failure, timeout if time.monotonic() >= deadline else None)
        time.sleep(wait)
        retries += 1


def _fatal(provider: Provider, failure: HttpFailure) -> EvalkitError | None:
    said = f"({failure.status}: {failure.message})"
    if failure.status in (401, 403):
        advice = f"Check {provider.key_variable}, or what you passed to ek.Model."
        return EvalkitError(f"{provider.place} rejected the key for {provider.model} {said}. {advice}")
    if failure.status == 402 or NO_CREDIT.search(failure.message):
        return EvalkitError(f"The account at {provider.place} is out of credit {said}. Add some and run again.")
    if failure.status == 404 or NO_SUCH_MODEL.search(failure.message):
        advice = "Check the name (such as claude-sonnet-5-6, or openai/NAME for another server) and any base_url."
        return EvalkitError(f"{provider.place} does not know the model {provider.model} {said}. {advice}")
    return None


def _drop(provider: Provider, setting: str) -> None:
    if setting in provider.settings:
        provider.settings = {name: value for name, value in provider.settings.items() if name != setting}
        say(f"{provider.model} refused the setting {setting}, so it is left out from now on.")


def _wait(failure: HttpFailure, retries: int) -> float | None:
    """Seconds until the next try, or None if another would fail alike."""
    if failure.status is not None and failure.status < 500 and failure.status not in (408, 409, 429):
        return None
    with suppress(KeyError, ValueError):
        return max(0.0, float(failure.headers["retry-after"]))
    # The spread keeps many threads from returning at the same moment. It leaves the user's random state alone.
    return 0.5 * 2.0**retries * random.SystemRandom().uniform(0.75, 1)


def _given_up(provider: Provider, failure: HttpFailure, timeout: float | None) -> EvalkitError:
    if failure.status is not None:
        asked = f" It asked for a wait of {wait} s." if (wait := failure.headers.get("retry-after")) else ""
        return ModelError(f"{provider.model} answered {failure.status}: {failure.message.rstrip('.')}.{asked}")
    if timeout is not None:
        return ModelError(f"{provider.model} timed out after {timeout:g} s. To wait longer, pass ek.Model(timeout=).")
    if failure.unreachable:
        return EvalkitError(f"Cannot reach {provider.place} ({failure.message}). Check the address and the network.")
    return ModelError(f"The connection to {provider.place} broke ({failure.message}).")

"""Telling the agent's own failure from its provider's and from a mistake in the set-up."""

import os
import re
import traceback
from collections.abc import Iterator
from typing import Any

LONGEST_WAIT = 60.0
_PROVIDERS = {
    *("anthropic", "openai", "botocore", "google", "litellm", "pydantic_ai", "strands"),
    *("azure", "cohere", "groq", "mistralai", "ollama", "together"),
}
_MODEL_URL = re.compile(r"/v1/messages|/completions|/v1/responses|:generateContent")
_NO_KEY = re.compile(r"(?i)api_key\b.* (?:option|variable)|CredentialsError")
_UNAVAILABLE = {"APIConnectionError", "EndpointConnectionError", "ModelThrottledException", "RateLimitError"}
_OURS = (os.path.dirname(__file__), "<frozen importlib")  # noqa: PTH120


class Stopped(SystemExit):
    """Raised wherever the trial is when evalkit asks it to end. asyncio and `except Exception` let it through."""


class Unusable(Exception):
    """No trial can work until the user mends this."""


class StubError(BaseException):
    """A stub is not in place. Not an Exception, so that the agent cannot catch it and go on to the real tool."""


class Mismatch(Exception):
    """This case cannot be given to this agent, which is not the agent's fault."""


class Failed(Exception):
    """A command or an endpoint failed, and the message says all there is to say."""


def fault_of(error: BaseException) -> dict[str, Any]:
    """The kind of fault, its traceback or message, and how long the provider asked us to wait."""
    for plain, kind in ((Unusable, "unusable"), (StubError, "unusable"), (Mismatch, "mismatch"), (Failed, "crash")):
        if isinstance(error, plain):
            return {"kind": kind, "text": str(error)}
    text = _traceback(error)
    for cause in _causes(error):
        status, response = _status(cause), getattr(cause, "response", cause)
        if _is_about_the_key(cause, status, response):
            return {"kind": "rejected", "text": _message(cause)}
        if _is_about_the_model(cause, status):
            return {"kind": "no_model", "text": _message(cause)}
        named = any(kind.__name__ in _UNAVAILABLE for kind in type(cause).__mro__)
        if status == 429 or 500 <= status < 600 or named:
            return {"kind": "provider", "text": text, "retry_after": _retry_after(response)}
    return {"kind": "crash", "text": text}


def _traceback(error: BaseException) -> str:
    told = traceback.TracebackException.from_exception(error)
    told.stack[:] = [frame for frame in told.stack if not frame.filename.startswith(_OURS)]
    while told.stack and re.search(r"/asyncio/|/contextlib\.py$", told.stack[0].filename):
        del told.stack[0]
    return "".join(["Stopped at:\n", *told.stack.format()] if isinstance(error, Stopped) else told.format()).rstrip()


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The error and those it wraps, as frameworks wrap their provider's."""
    found = [error]
    for cause in found:
        yield cause
        # A bug in the handler of a provider's error is the agent's own; only a wrapper speaks for what it caught.
        wraps = type(cause).__module__ != "builtins" or type(cause) in (Exception, RuntimeError)
        inner = [cause.__cause__ or (cause.__context__ if wraps else None), *getattr(cause, "exceptions", ())]
        found += [other for other in inner if isinstance(other, BaseException) and other not in found]


def _status(error: BaseException) -> int:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore
        return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
    found = [getattr(holder, name, None) for holder in (error, response) for name in ("status_code", "status", "code")]
    return next((value for value in found if isinstance(value, int) and not isinstance(error, SystemExit)), 0)


def _is_about_the_key(error: BaseException, status: int, response: Any) -> bool:
    """A 401 from the back end of one of the agent's tools is not: the agent should have handled that."""
    if type(error).__module__.partition(".")[0] in _PROVIDERS:
        return status in (401, 403) or (not status and bool(_NO_KEY.search(_message(error))))
    if status in (401, 403):
        return bool(_MODEL_URL.search(str(getattr(response, "url", ""))))
    return "Could not resolve authentication method" in _message(error)


def _is_about_the_model(error: BaseException, status: int) -> bool:
    """A provider's 404 for a file or a thread that the agent asked for is not."""
    url = str(getattr(getattr(error, "response", error), "url", "")) if status == 404 else ""
    is_model_call = type(error).__module__.partition(".")[0] in _PROVIDERS or bool(_MODEL_URL.search(url))
    return status == 404 and is_model_call and "model" in str(error).lower()


def _retry_after(response: Any) -> float | None:
    try:
        return min(LONGEST_WAIT, float(response.headers.get("retry-after")))
    except (AttributeError, TypeError, ValueError):
        return None

"""Current docs of other libraries, from Context7. Only a library's name is sent, and only when the user asks."""

import os
import time
from pathlib import Path
from typing import Any

from evalkit.core.files import digest, read_text, write_file
from evalkit.records.errors import EvalkitError
from evalkit.records.wording import shortened

URL = "https://context7.com/api"
QUERY = "What its tools and agents return, and how they report errors"
BUDGET, TRIES, LONGEST_WAIT = 4_000, 3, 10


def library_docs(library: str, cache: Path) -> str:
    """Passages on `library`. They are kept in `cache`, so that a prompt that holds them is the same next time."""
    saved = cache / "context7" / f"{digest(library)}.txt"
    if not saved.exists():
        try:
            write_file(saved, shortened(_fetch(library), BUDGET))
        except (ValueError, LookupError, TypeError):
            raise _unavailable(library, "it knows no such library, or its reply could not be read") from None
    return read_text(saved)


def _fetch(library: str) -> str:
    identifier = _get(library, "libs/search", libraryName=library).json()["results"][0]["id"]
    reply = _get(library, "context", libraryId=identifier)
    if reply.status_code == 301:  # the library has a new id, which the body gives
        reply = _get(library, "context", libraryId=reply.json()["redirectUrl"])
    return str(reply.text)


def _get(library: str, route: str, **parameters: str) -> Any:
    import httpx2

    url, key = os.environ.get("CONTEXT7_URL", URL).rstrip("/"), os.environ.get("CONTEXT7_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    for tries_left in reversed(range(TRIES)):
        try:
            reply = httpx2.get(f"{url}/v2/{route}", params=parameters | {"query": QUERY}, headers=headers, timeout=20)
        except httpx2.HTTPError as error:
            raise _unavailable(library, type(error).__name__) from None
        if reply.status_code in (200, 301):
            return reply
        if reply.status_code not in (202, 429) or not tries_left:
            break
        wait = reply.headers.get("Retry-After", "")
        time.sleep(min(int(wait), LONGEST_WAIT) if wait.isdecimal() else 1)
    raise _unavailable(library, f"it answered {reply.status_code}")


def _unavailable(library: str, why: str) -> EvalkitError:
    advice = "Check the name and CONTEXT7_API_KEY, or draft without context7=."
    return EvalkitError(f"Context7 gave no docs for {library!r}: {why}. {advice}")

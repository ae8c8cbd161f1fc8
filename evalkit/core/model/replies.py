"""What a model sends back, and the cache that makes asking again free."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from evalkit.core.files import write_file
from evalkit.records.trace import Usage

Json = dict[str, Any]


class Reply(msgspec.Struct, frozen=True):
    """One reply in the Messages API's terms, whichever provider gave it."""

    content: list[Json]
    stop_reason: str | None
    usage: Usage

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.content if block["type"] == "text")


class ReplyCache:
    """Replies by the digest of their request, a file each. With no folder, they last as long as this object."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._held: dict[str, Reply] = {}
        self._turns: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def turn(self, key: str) -> threading.RLock:
        """Threads with the same question take turns, so that it is paid for once and has one answer."""
        with self._lock:
            return self._turns.setdefault(key, threading.RLock())

    def get(self, key: str) -> Reply | None:
        if self._folder is None:
            return self._held.get(key)
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Reply)
        return None

    def keep(self, unsaved: dict[str, Reply]) -> None:
        """Move these replies into the cache."""
        while unsaved:
            key, reply = unsaved.popitem()
            if self._folder is None:
                self._held[key] = reply
            else:
                write_file(self._folder / f"{key}.json", msgspec.json.encode(reply))

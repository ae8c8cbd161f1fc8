"""A trial's end of its socket to evalkit. Everything is sent as it happens, so a crash loses nothing before it."""

from __future__ import annotations

import json
import socket
import threading
from contextlib import suppress
from typing import Any

# JSON never holds these bytes, so a keeper can skip what a dead trial left unread.
START, PRELOAD, SPAN = b"\x01", b"\x02", b"\x03"
GRACE = 3.0  # seconds between asking a process to end and killing it

_encode = json.JSONEncoder(ensure_ascii=False).encode


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        connection.settimeout(None)  # whatever default a library has set
        self._lock = threading.RLock()

    def order(self) -> bytes:
        """The next control byte, or nothing once evalkit has gone."""
        return self._connection.recv(1)

    def hear(self) -> Any:
        """Read one line of JSON. evalkit sends no more until it is answered."""
        line = bytearray()
        while not line.endswith(b"\n"):
            if not (chunk := self._connection.recv(65536)):
                raise SystemExit
            line += chunk
        return json.loads(line)

    def tell(self, **event: Any) -> None:
        self._send(_encode(event).encode(errors="replace"))

    def ended(self, status: int) -> None:
        """Written by hand, because after each fork a keeper pays for every page that the JSON encoder touches."""
        self._send(b'{"stage": "ended", "status": %d}' % status)

    def span(self, request: bytes) -> None:
        with suppress(OSError):  # evalkit has gone, which must not look to the agent like a fault of its tool
            self._send(SPAN + request)

    def _send(self, line: bytes) -> None:
        with self._lock:
            # The first newline ends any line that a kill cut short.
            self._connection.sendall(b"\n" + line + b"\n")

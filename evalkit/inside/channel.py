"""A trial's end of its socket to evalkit. Everything is sent as it happens, so a crash loses nothing before it."""

import json
import socket
import threading
from contextlib import suppress
from typing import Any

# JSON never holds these bytes, so a keeper can skip what a dead trial left unread.
START, SPAN = b"\x01", b"\x03"
GRACE = 3.0  # seconds between asking a process to end and killing it

_encode = json.JSONEncoder(ensure_ascii=False).encode


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        connection.settimeout(None)  # whatever default a library has set
        self._lock = threading.RLock()
        self._copy = self._original = b""

    def rename(self, copy: str, original: str) -> None:
        """In all that is sent from now on, give the user's own path in place of the temporary one."""
        self._copy, self._original = (_encode(path)[1:-1].encode(errors="replace") for path in (copy, original))

    def await_start(self) -> bool:
        """Wait until another trial is wanted. False once evalkit has gone."""
        while byte := self._connection.recv(1):
            if byte == START:
                return True
        return False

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
        self._send(b'{"status": %d}' % status)

    def span(self, request: bytes) -> None:
        with suppress(OSError):  # evalkit has gone, which must not look to the agent like a fault of its tool
            self._send(SPAN + request)

    def _send(self, line: bytes) -> None:
        with self._lock:
            # The first newline ends any line that a kill cut short.
            self._connection.sendall(b"\n" + line.replace(self._copy, self._original) + b"\n")

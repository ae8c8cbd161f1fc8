"""An OTLP/HTTP endpoint on loopback, for agents in other processes and languages."""

import json
import os
import threading
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from evalkit.core.traces.otlp import hex_id
from evalkit.inside.frameworks import VARIABLES
from evalkit.records.errors import EvalkitError

ENDPOINT = "OTEL_EXPORTER_OTLP_ENDPOINT"
MAX_BYTES = 64 * 2**20
# Exporters send a batch every five seconds unless they are told otherwise.
LATE_SECONDS = 6.0
QUIET_SECONDS = 0.25
WAITS_IN_VAIN = 2
UNPLACED = (
    "Spans or log records that belong to no running trial: {}. They came too late, or the agent does not continue "
    "the trace in each request's traceparent header."
)
REFUSED = "Span exports that were refused, as too large or not OTLP: {}."
LAYOUTS = {"traces": ("resourceSpans", "scopeSpans", "spans"), "logs": ("resourceLogs", "scopeLogs", "logRecords")}
SEND_EVERYTHING = {
    "OTEL_SDK_DISABLED": "false",
    "OTEL_TRACES_SAMPLER": "always_on",
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "100000",
    "OTEL_SPAN_EVENT_COUNT_LIMIT": "100000",
    "OTEL_BSP_SCHEDULE_DELAY": "100",
}


@dataclass
class Batch:
    """Spans or log records of one trace, as an OTLP/JSON request. `parents` are the spans that they hang under."""

    trace_id: str
    size: int
    parents: set[str]
    request: bytes
    arrived: float = field(default_factory=time.monotonic)


class Receiver:
    """Takes spans and log records, as JSON or protobuf, and sorts them by trial.

    A command is told where to send them. A server is already running, so the receiver listens where the server
    sends: at `address`, if that is on this machine.
    """

    def __init__(self, address: str = "") -> None:
        self._port = _loopback_port(address)
        self._inboxes: dict[str, list[Batch]] = {}
        self._lost: Counter[str] = Counter()
        self._notes: list[str] = []
        self._placed, self._waits = False, 0
        self._arrival = threading.Condition()
        try:
            self._server = _Server(("127.0.0.1", self._port), _Handler)
        except OSError as error:
            # Most likely the user's own collector is there, which is no reason not to run.
            self._notes.append(
                f"The agent's spans were not received: port {self._port} could not be opened ({error.strerror}). "
                f"Free it, or give {ENDPOINT} another port, both for the agent and here."
            )
            self._port, self._server = 0, _Server(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def expect(self) -> tuple[str, dict[str, str]]:
        """A new trial's trace id, and variables for a command. Spans find the trial by that id or by their address."""
        trace_id = os.urandom(16).hex()
        self._inboxes[trace_id] = []
        address = f"{self.url}/{trace_id}"
        variables = VARIABLES | SEND_EVERYTHING | {ENDPOINT: address, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
        for signal in LAYOUTS:
            variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT"] = f"{address}/v1/{signal}"
            variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_PROTOCOL"] = "http/protobuf"
            variables[f"OTEL_{signal.upper()}_EXPORTER"] = "otlp"
        return trace_id, variables

    def collect(self, trace_id: str, turns: Sequence[bytes] = ()) -> list[bytes]:
        """A finished trial's export requests. `turns` are the requests that hold our own span for each turn.

        A command has sent all it will. A server is awaited, within a limit, until a span has come that hangs under
        the last turn. Being the server's outermost, that one ends last.
        """
        inbox = self._inboxes[trace_id]
        with self._arrival:
            # A server from which nothing has ever come is not waited for again and again.
            if turns and self._port and (self._placed or self._waits < WAITS_IN_VAIN):
                turn = json.loads(turns[-1])["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["spanId"]
                deadline = time.monotonic() + LATE_SECONDS
                self._arrival.wait_for(lambda: any(turn in batch.parents for batch in inbox), LATE_SECONDS)
                while inbox and self._arrival.wait(min(deadline, inbox[-1].arrived + QUIET_SECONDS) - time.monotonic()):
                    pass
                self._waits += 1
            return [batch.request for batch in self._inboxes.pop(trace_id)]

    @property
    def notes(self) -> list[str]:
        """What arrived and is in no trial's trace, or why nothing could."""
        return self._notes + [wording.format(count) for wording, count in self._lost.items()]

    def _deliver(self, addressee: str, batches: list[Batch]) -> None:
        with self._arrival:
            for batch in batches:
                if (inbox := self._inboxes.get(addressee or batch.trace_id)) is None:
                    self._lost[UNPLACED] += batch.size
                else:
                    inbox.append(batch)
                    self._placed = True
            self._arrival.notify_all()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    receiver: Receiver


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30

    def do_POST(self) -> None:
        addressee, _, signal = self.path.rpartition("/v1/")
        is_json = self.headers.get_content_type() == "application/json"
        try:
            body = self._body()
            if signal in LAYOUTS:
                request = json.loads(body) if is_json else _from_protobuf(body, signal)
                self.server.receiver._deliver(addressee.strip("/"), list(_by_trace(request, signal)))
        except Exception:
            self.server.receiver._lost[REFUSED] += 1
            self.send_error(HTTPStatus.BAD_REQUEST, f"Send OTLP, as JSON or protobuf, of at most {MAX_BYTES} bytes")
            return
        # Metrics are accepted and dropped: refusing them would fill the agent's log with export errors.
        reply = b"{}" if is_json else b""
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json" if is_json else "application/x-protobuf")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _body(self) -> bytes:
        body = bytearray()
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(64).split(b";")[0], 16):
                body += self.rfile.read(_within_limit(len(body) + size) - len(body))
                self.rfile.readline(2)
            self.rfile.readline(2)
        else:
            body += self.rfile.read(_within_limit(int(self.headers.get("Content-Length", 0))))
        if self.headers.get("Content-Encoding") not in ("gzip", "deflate"):
            return bytes(body)
        inflated = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_BYTES + 1)
        _within_limit(len(inflated))
        return inflated

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the notebook's output."""


def _within_limit(size: int) -> int:
    if not 0 <= size <= MAX_BYTES:
        raise ValueError(size)
    return size


def _from_protobuf(body: bytes, signal: str) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    return dict(MessageToDict(TracesData.FromString(body) if signal == "traces" else LogsData.FromString(body)))


def _by_trace(request: dict[str, Any], signal: str) -> Iterator[Batch]:
    """A server's request mixes trials."""
    resources, scopes, items = LAYOUTS[signal]
    for resource in request.get(resources, []):
        for scope in resource.get(scopes, []):
            traces = defaultdict(list)
            for item in scope.get(items, []):
                traces[hex_id(item.get("traceId", ""))].append(item)
            for trace_id, own in traces.items():
                parents = {hex_id(item.get("parentSpanId") or "") for item in own}
                part = {resources: [resource | {scopes: [scope | {items: own}]}]}
                yield Batch(trace_id, len(own), parents, json.dumps(part).encode())


def _loopback_port(endpoint: str) -> int:
    """The endpoint's port, or 0 (any free one) if it is not on this machine."""
    try:
        address = urlsplit(endpoint)
        return (address.port or 0) if address.hostname in ("localhost", "127.0.0.1") else 0
    except ValueError as error:
        raise EvalkitError(f"{ENDPOINT} is not an address: {error}. Write it as http://127.0.0.1:4318.") from None

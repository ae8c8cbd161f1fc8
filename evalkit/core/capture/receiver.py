"""An OTLP/HTTP endpoint on loopback, for agents in other processes and languages."""

import json
import os
import re
import threading
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from evalkit.inside.frameworks import VARIABLES
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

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


@dataclass
class Inbox:
    """One trial's spans. They find it by `trace_id`, or by the address in `variables`, a command's environment."""

    trace_id: str
    variables: dict[str, str]
    requests: list[bytes] = field(default_factory=list)
    last_arrival: float = 0.0


class Receiver:
    """Takes spans and log records, as JSON or protobuf, and sorts them by trial.

    A command is told where to send them. A server is already running, so the receiver listens where the server
    sends: at the loopback address in OTEL_EXPORTER_OTLP_ENDPOINT, in the agent's .env or in the environment.
    """

    def __init__(self, workspace: "Workspace | None" = None) -> None:
        self._port = 0
        if workspace and workspace.agent and workspace.agent.kind == "http":
            self._port = _loopback_port((os.environ | workspace.variables).get(ENDPOINT, ""))
        self._inboxes: dict[str, Inbox] = {}
        self._lost: Counter[str] = Counter()
        self._notes: list[str] = []
        self._placed, self._waits = False, 0
        self._arrival = threading.Condition()

    def __enter__(self) -> Self:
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
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def inbox(self) -> Inbox:
        trace_id = os.urandom(16).hex()
        address = f"{self.url}/{trace_id}"
        variables = VARIABLES | {ENDPOINT: address, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
        for signal in LAYOUTS:
            variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT"] = f"{address}/v1/{signal}"
            variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_PROTOCOL"] = "http/protobuf"
            variables[f"OTEL_{signal.upper()}_EXPORTER"] = "otlp"
        variables |= {
            "OTEL_SDK_DISABLED": "false",
            "OTEL_TRACES_SAMPLER": "always_on",
            "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "100000",
            "OTEL_SPAN_EVENT_COUNT_LIMIT": "100000",
            "OTEL_BSP_SCHEDULE_DELAY": "100",
        }
        self._inboxes[trace_id] = Inbox(trace_id, variables)
        return self._inboxes[trace_id]

    def collect(self, inbox: Inbox, turns: Sequence[bytes] = ()) -> list[bytes]:
        """A finished trial's export requests. `turns` are the requests that hold our own span for each turn.

        A command has sent all it will. A server is awaited, within a limit, until its last turn's span is here.
        """
        # A server from which nothing has ever come is not waited for again and again.
        patient = self._port and (self._placed or self._waits < WAITS_IN_VAIN)
        deadline = time.monotonic() + (LATE_SECONDS if patient else 0)
        with self._arrival:
            self._arrival.wait_for(lambda: _answers_last(inbox, turns), deadline - time.monotonic())
            while self._arrival.wait(min(deadline, inbox.last_arrival + QUIET_SECONDS) - time.monotonic()):
                pass
            self._waits += 1
            return self._inboxes.pop(inbox.trace_id).requests

    @property
    def notes(self) -> list[str]:
        """What arrived and is in no trial's trace, or why nothing could."""
        return self._notes + [wording.format(count) for wording, count in self._lost.items()]

    def _deliver(self, addressee: str, parts: list[tuple[str, int, bytes]]) -> None:
        with self._arrival:
            for trace_id, count, request in parts:
                if inbox := self._inboxes.get(addressee or trace_id):
                    inbox.requests.append(request)
                    inbox.last_arrival, self._placed = time.monotonic(), True
                else:
                    self._lost[UNPLACED] += count
            self._arrival.notify_all()


def _answers_last(inbox: Inbox, turns: Sequence[bytes]) -> bool:
    """Whether a span has come that names the last turn as its parent. Being the server's outermost, it ends last."""
    if not turns:
        return bool(inbox.requests)
    turn = json.loads(turns[-1])["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["spanId"]
    return any(bytes.fromhex(turn) in request or turn.encode() in request.lower() for request in inbox.requests)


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
                parts = list(_split_json(body, signal) if is_json else _split_protobuf(body, signal))
                self.server.receiver._deliver(addressee.strip("/"), parts)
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


def _split_json(body: bytes, signal: str) -> Iterator[tuple[str, int, bytes]]:
    """A server's batch mixes trials. Yields each trace's id, how many items it has, and a request of only those."""
    resources, scopes, items = LAYOUTS[signal]
    for resource in json.loads(body).get(resources, []):
        for scope in resource.get(scopes, []):
            by_trace = defaultdict(list)
            for item in scope.get(items, []):
                by_trace[item.get("traceId", "").lower()].append(item)
            for trace_id, own in by_trace.items():
                request = {resources: [resource | {scopes: [scope | {items: own}]}]}
                yield trace_id, len(own), json.dumps(request).encode()


def _split_protobuf(body: bytes, signal: str) -> Iterator[tuple[str, int, bytes]]:
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    data: Any = TracesData if signal == "traces" else LogsData
    resources, scopes, items = (re.sub("([A-Z])", r"_\1", name).lower() for name in LAYOUTS[signal])
    for resource in getattr(data.FromString(body), resources):
        for scope in getattr(resource, scopes):
            by_trace = defaultdict(list)
            for item in getattr(scope, items):
                by_trace[item.trace_id.hex()].append(item)
            for trace_id, own in by_trace.items():
                part = {"resource": resource.resource, scopes: [{"scope": scope.scope, items: own}]}
                yield trace_id, len(own), data(**{resources: [part]}).SerializeToString()


def _loopback_port(endpoint: str) -> int:
    """The endpoint's port, or 0 (any free one) if it is not on this machine."""
    try:
        address = urlsplit(endpoint)
        return (address.port or 0) if address.hostname in ("localhost", "127.0.0.1") else 0
    except ValueError as error:
        raise EvalkitError(f"{ENDPOINT} is not an address: {error}. Write it as http://127.0.0.1:4318.") from None

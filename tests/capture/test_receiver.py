"""Spans from other processes, over OTLP/HTTP."""

import gzip
import http.client
import json
import shutil
import socket
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.propagate import extract
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import evalkit as ek
from evalkit.core.capture.receiver import MAX_BYTES, Receiver
from evalkit.core.traces import trace_of

PYTHON = """
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    marks = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
    provider.get_tracer("own").start_span("find", attributes=marks).end()
    print("done")
"""
NODE = """
    const marks = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find" };
    const attributes = Object.entries(marks).map(([key, stringValue]) => ({ key, value: { stringValue } }));
    const spans = [{ traceId: "ab".repeat(16), spanId: "cd".repeat(8), name: "find", attributes }];
    const options = { method: "POST", headers: { "Content-Type": "application/json" } };
    const request = require("http").request(process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, options);
    request.on("response", (reply) => reply.resume().on("end", () => console.log("done")));
    request.write(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }));
    request.end();
"""


@pytest.mark.parametrize("command", [[sys.executable, "agent.py"], ["node", "agent.js"]], ids=["python", "node"])
def test_a_command_in_any_language_sends_its_spans_to_its_trial(command, trial_of, monkeypatch):
    if not shutil.which(command[0]):
        pytest.skip("needs node")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    trial = trial_of(PYTHON, {"agent.js": NODE}, agent=command)
    assert (trial.text, [call.name for call in trial.trace.tool_calls]) == ("done", ["find"])


def test_a_command_that_sends_nothing_is_told_how_to(project):
    probe = ek.instrument(project("print('done')", agent=[sys.executable, "agent.py"]))
    assert "OTLP/HTTP exporter" in str(probe)
    assert probe.trace.tool_calls is None


def test_a_servers_late_batches_are_sorted_by_trial_and_strays_are_counted(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        endpoint = f"http://127.0.0.1:{free.getsockname()[1]}"
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), schedule_delay_millis=1000))
    tracer = provider.get_tracer("server")

    class Agent(BaseHTTPRequestHandler):
        def do_POST(self):
            query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
            tracer.start_span("stray").end()
            with tracer.start_as_current_span(query, extract({"traceparent": self.headers["traceparent"]})):
                tracer.start_span("early step").end()
                provider.force_flush()
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Agent) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        ws = ek.Workspace(tmp_path, agent=f"http://127.0.0.1:{server.server_port}")
        ws.cases.add(*(ek.Case(query=f"query {number}") for number in range(4)))
        run = ek.run_trials(ws, concurrency=4)
        server.shutdown()
    provider.shutdown()
    for trial in run:
        steps = [(span.name, span.parent) for span in trial.trace.spans[1:]]
        assert steps == [(trial.case.query, 0), ("early step", 1)]
    assert any("no running trial: 4." in note for note in run.info.notes)


def test_a_port_that_is_taken_is_noted_and_stops_nothing():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"http://127.0.0.1:{taken.getsockname()[1]}"
        with closing(Receiver(address)) as receiver:
            assert receiver.collect(receiver.expect()[0]) == []
    assert "could not be opened" in receiver.notes[0]


def post(receiver, body, **headers):
    connection = http.client.HTTPConnection(receiver.url.removeprefix("http://"))
    connection.request("POST", "/v1/traces", body, {"Content-Type": "application/json", **headers})
    return connection.getresponse().status


def batch(*trace_ids):
    spans = [{"traceId": each.upper(), "spanId": "cd" * 8, "name": each} for each in trace_ids]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


def test_a_gzipped_json_batch_is_split_between_trials():
    with closing(Receiver()) as receiver:
        trace_ids = receiver.expect()[0], receiver.expect()[0]
        assert receiver.url.startswith("http://127.0.0.1:")
        assert post(receiver, gzip.compress(batch(*trace_ids)), **{"Content-Encoding": "gzip"}) == 200
        for trace_id in trace_ids:
            assert [span.name for span in trace_of(receiver.collect(trace_id)).spans] == [trace_id]


def test_what_is_not_otlp_or_too_large_is_refused_and_costs_nothing_else():
    with closing(Receiver()) as receiver:
        trace_id, _ = receiver.expect()
        assert post(receiver, b"[1") == 400
        assert post(receiver, b"junk", **{"Content-Type": "application/x-protobuf"}) == 400
        assert post(receiver, None, **{"Content-Length": str(MAX_BYTES + 1)}) == 400
        assert post(receiver, gzip.compress(b" " * MAX_BYTES + b"{}", 1), **{"Content-Encoding": "gzip"}) == 400
        assert post(receiver, batch(trace_id)) == 200
        assert len(receiver.collect(trace_id)) == 1
        assert receiver.notes == ["Span exports that were refused, as too large or not OTLP: 4."]

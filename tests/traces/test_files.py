"""Files as people have them: in any form, and damaged."""

import gzip
import json

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import evalkit as ek
from tests.traces.otlp import agent, call, chat, pairs, read, request, said, span, write

FORMS = {
    "byte-order mark and CRLF": lambda lines: b"\xef\xbb\xbf" + b"\r\n".join(lines),
    "blank lines": lambda lines: b"\n\n" + b"\n\n".join(lines),
    "gzip": lambda lines: gzip.compress(b"\n".join(lines)),
    "exported twice": lambda lines: b"\n".join(lines * 2),
    "an array": lambda lines: b"[\n" + b",\n".join(lines) + b"\n]",
    "indented requests in a row": lambda lines: "\n".join(json.dumps(json.loads(x), indent=2) for x in lines).encode(),
    "one indented document": lambda lines: json.dumps(
        {"resourceSpans": [group for line in lines for group in json.loads(line)["resourceSpans"]]}, indent=1
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_reads_the_same(shared, tmp_path, form):
    clean = shared / "traces/strands-builtin/traces.jsonl"
    (tmp_path / "export").write_bytes(FORMS[form](clean.read_bytes().splitlines()))
    traces = ek.read_traces(tmp_path / "export")
    assert (traces, traces.notes) == (ek.read_traces(clean), [])


def test_logs_in_protobuf_join_their_spans(tmp_path):
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

    bare, logs = chat(), LogsData()
    record = logs.resource_logs.add().scope_logs.add().log_records.add(event_name="gen_ai.user.message")
    record.trace_id, record.span_id = bytes.fromhex(bare["traceId"]), bytes.fromhex(bare["spanId"])
    record.body.kvlist_value.values.add(key="content").value.string_value = "Hi"
    (tmp_path / "logs.pb").write_bytes(logs.SerializeToString())
    write(tmp_path, bare)
    assert ek.read_traces(tmp_path)[0].input == "Hi"


def test_what_the_agent_printed_between_console_spans_is_skipped(shared, tmp_path):
    clean = shared / "traces/pydanticai-builtin/console.txt"
    (tmp_path / "out.txt").write_bytes(b"Starting up\n" + clean.read_bytes())
    traces = ek.read_traces(tmp_path / "out.txt")
    assert (traces, traces.notes) == (ek.read_traces(clean), ["Skipped out.txt, line 1: it is cut off or is not JSON."])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (request(chat("lost", "lost"))[:-30], "it is cut off or is not JSON"),
        ('{"level": "info"}', "it is not a span, a log record or a transcript"),
        ("[" * 100_000, "it is nested too deeply"),
        (request(span("GET /health", {"http.route": "/health"})), "no span is about an agent"),
        (request({"name": "no ids"}), "one of its spans is malformed"),
    ],
    ids=["cut off", "other JSON", "deep", "stray", "malformed"],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_costs_only_itself_and_is_named(tmp_path, line, reason, place):
    lines = [chat("a", "b"), chat("c", "d")]
    traces = read(tmp_path, *lines[:place], line, *lines[place:])
    assert [trace.output for trace in traces] == ["b", "d"]
    (note,) = traces.notes
    assert f"traces.jsonl, line {place + 1}: " in note
    assert reason in note


def test_a_malformed_span_does_not_cost_the_others_on_its_line(tmp_path):
    traces = read(tmp_path, request(chat("a", "b"), chat("c", "d") | {"attributes": 7}))
    assert ([trace.output for trace in traces], len(traces.notes)) == (["b"], 1)


def test_half_a_character_does_not_cost_the_span(tmp_path):
    (trace,) = read(tmp_path, chat("a", "b", extra={"app.note": "cut \ud83d"}))
    assert trace.spans[0].attributes["app.note"] == "cut ?"


def test_a_gzip_file_that_is_cut_off_gives_what_it_holds(tmp_path):
    lines = "\n".join(request(chat(f"q{n}", "a")) for n in range(200))
    (tmp_path / "t.gz").write_bytes(gzip.compress(lines.encode())[:-200])
    traces = ek.read_traces(tmp_path / "t.gz")
    assert 100 < len(traces) < 200
    assert "t.gz: the gzip data is damaged or cut off" in traces.notes[0]


def test_a_cycle_of_parents_is_cut_and_loses_no_span(tmp_path):
    root = agent()
    child = chat("a", "b", root)
    (trace,) = read(tmp_path, root | {"parentSpanId": child["spanId"]}, child)
    assert ([span.parent for span in trace.spans], trace.output) == ([None, 0], "b")
    assert root["spanId"] in trace.warnings[0]


def test_an_unknown_dialect_keeps_its_attributes_and_is_named(tmp_path):
    root = agent()
    (trace,) = read(tmp_path, root, span("acme.call", {"acme.llm.prompt": "Hi"}, root), chat("a", "b", root))
    assert (trace.output, trace.spans[1].attributes) == ("b", {"acme.llm.prompt": "Hi"})
    assert "Span 1 ('acme.call') is in an unknown dialect" in trace.warnings[0]


def test_a_trace_wholly_in_an_unknown_dialect_is_skipped_and_named(tmp_path):
    unknown = span("acme.call", {"acme.llm.prompt": "Hi"})
    traces = read(tmp_path, chat("a", "b"), unknown)
    assert len(traces) == 1
    assert f"line 2: in trace {unknown['traceId']}, no span is about an agent in any known dialect" in traces.notes[0]


def test_log_records_may_be_shuffled_and_repeated(shared, tmp_path):
    folder, lines = shared / "traces/openai-otelv2", []
    for line in (folder / "logs.jsonl").read_bytes().splitlines():
        for record in json.loads(line)["resourceLogs"][0]["scopeLogs"][0]["logRecords"]:
            lines.append(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}))
    traces = read(tmp_path, *lines[::-1] * 2, (folder / "traces.jsonl").read_text("utf-8"))
    assert traces == ek.read_traces(folder)


def test_in_a_folder_another_kind_of_file_gets_one_note_and_a_workspace_none(tmp_path):
    (tmp_path / "rewards.csv").write_text("id,reward\n" * 50)
    ek.Workspace(tmp_path / "evals")
    write(tmp_path, chat("a", "b"))
    (note,) = ek.read_traces(tmp_path).notes
    assert note.startswith("Skipped rewards.csv, line 1")


def test_content_cut_by_a_length_limit_is_flagged(tmp_path):
    (trace,) = read(tmp_path, chat(reply="b", extra={"gen_ai.input.messages": '[{"role": "user", "par'}))
    assert (trace.input, trace.output) == (None, "b")
    assert "cut short" in trace.warnings[0]


def test_a_very_deep_tree_is_read(tmp_path):
    spans = [agent()]
    for _ in range(3000):
        spans.append(span("step", parent=spans[-1]))
    (trace,) = read(tmp_path, request(*spans, chat("a", "b", spans[-1])))
    assert (trace.output, trace.folded) == ("b", 3000)


@pytest.mark.parametrize("content", [None, b"", b"id,query\n1,Hi\n", "{}".encode("utf-16"), b"\n\x05\x00"])
def test_a_file_with_no_traces_is_an_error_that_names_it(tmp_path, content):
    if content is not None:
        (tmp_path / "export").write_bytes(content)
    with pytest.raises(ek.EvalkitError, match="export"):
        ek.read_traces(tmp_path / "export")


def test_traces_give_a_data_frame_in_which_unknown_is_missing(tmp_path):
    frame = read(tmp_path, chat("a", call("find", "c1")), chat(tokens=None)).to_frame()
    assert frame.loc[0, ["input", "llm_calls", "tool_calls", "input_tokens"]].tolist() == ["a", 1, 1, 10]
    assert frame.loc[1, ["input", "tool_calls", "input_tokens"]].isna().all()


WORDS = "role content parts type text tool_calls function name id arguments messages kwargs args user assistant tool"
WORDS += (
    " tool_call tool_result image source body message usage chat execute_tool invoke_agent retrieval LLM TOOL AGENT"
)
WORD = st.sampled_from(WORDS.split())
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5) | WORD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORD, inner, max_size=4),
    max_leaves=10,
)
KEYS = """gen_ai.operation.name gen_ai.input.messages gen_ai.output.messages gen_ai.usage.input_tokens gen_ai.tool.name
gen_ai.tool.call.result gen_ai.retrieval.documents openinference.span.kind input.value output.value code.line.number
llm.output_messages.0.message.content llm.input_messages.0.message.role traceloop.span.kind traceloop.entity.input
gen_ai.prompt.0.content ai.operationId gen_ai.request.model gen_ai.system_instructions error.type""".split()  # noqa: SIM905
ODD = st.dictionaries(st.sampled_from(KEYS), DATA | DATA.map(json.dumps), max_size=6)


@settings(derandomize=True, max_examples=250, deadline=None, suppress_health_check=list(HealthCheck))
@given(ODD, ODD, DATA)
def test_odd_values_cost_no_other_span_and_give_a_trace_that_can_be_stored(tmp_path, odd, lone, message):
    root = agent()
    damaged = chat("x", "y", root)
    damaged["attributes"] += pairs(odd)
    transcript = json.dumps({"messages": [said("user", "t"), message, said("assistant", message)]})
    traces = read(tmp_path, root, damaged, chat("a", "b", root), chat("c", "d", extra=lone), transcript)
    (trace,) = [trace for trace in traces if trace.trace_ids == [root["traceId"]]]
    assert (len(trace.spans), trace.output) == (3, "b")
    for trace in traces:
        assert msgspec.json.decode(msgspec.json.encode(trace), type=ek.Trace) == trace


def test_the_console_exporters_log_records_join_its_spans(tmp_path):
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import ConsoleLogRecordExporter, SimpleLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    spans, logs = TracerProvider(shutdown_on_exit=False), LoggerProvider(shutdown_on_exit=False)
    with (tmp_path / "out.txt").open("w", encoding="utf-8") as out:
        spans.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        logs.add_log_record_processor(SimpleLogRecordProcessor(ConsoleLogRecordExporter(out=out)))
        logger = logs.get_logger("test")
        logger.emit(body="Starting up")
        with spans.get_tracer("test").start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}):
            logger.emit(event_name="gen_ai.user.message", body={"content": "Hi"})
            logger.emit(event_name="gen_ai.choice", body={"message": {"role": "assistant", "content": "Héllo"}})
    traces = ek.read_traces(tmp_path / "out.txt")
    assert ([(trace.input, trace.output) for trace in traces], traces.notes) == ([("Hi", "Héllo")], [])


def test_protobuf_as_the_collector_writes_it_and_as_json_with_its_own_field_names(shared, tmp_path):
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    folder = shared / "traces/pydanticai-builtin"
    bodies = [file.read_bytes() for file in folder.glob("*.pb")]
    (tmp_path / "sized").write_bytes(b"".join(len(body).to_bytes(4) + body for body in bodies))
    printed = MessageToJson(TracesData.FromString(b"".join(bodies)), preserving_proto_field_name=True)
    (tmp_path / "printed").write_text(printed, "utf-8")
    assert ek.read_traces(tmp_path / "sized") == ek.read_traces(folder / "traces.jsonl")
    assert ek.read_traces(tmp_path / "printed") == ek.read_traces(folder / "traces.jsonl")


def test_a_saved_run_is_restored_even_if_unpacked_and_is_named_when_read_as_traces(store, tmp_path):
    saved = store([ek.Trial(case=ek.Case(test_id="a", query="Hi"), index=0, text="Yes?")]).save(tmp_path / "run.gz")
    (tmp_path / "run").write_bytes(gzip.decompress(saved.read_bytes()))
    assert ek.import_traces(ek.Workspace(tmp_path / "theirs"), tmp_path / "run")["a", 0].text == "Yes?"
    with pytest.raises(ek.EvalkitError, match="saved run"):
        ek.read_traces(saved)

"""Input on both sides of each limit on traces and saved runs."""

import gzip
import json

import pytest

import evalkit as ek
from evalkit.core.traces.linking import MOST_OPEN
from tests.traces.otlp import call, chat, read, request, result, said, tool

PLACES = {
    "arguments": lambda deep: tool("find", extra={"gen_ai.tool.call.arguments": json.dumps(deep)}),
    "result": lambda deep: tool("find", extra={"gen_ai.tool.call.result": json.dumps(deep)}),
    "attribute": lambda deep: tool("find", extra={"app.detail": deep}),
    "event": lambda deep: tool("find", events=[("noted", {"detail": deep})]),
    "metadata": lambda deep: json.dumps({"messages": [said("user", "Hi")], "detail": deep}),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("levels", [64, 66])
def test_a_value_is_whole_up_to_64_levels_and_cut_with_a_mark_beyond(tmp_path, place, levels):
    (trace,) = read(tmp_path, PLACES[place](json.loads("[" * levels + '"innermost"' + "]" * levels)))
    kept = str((trace.spans, trace.metadata))
    assert ("innermost" in kept, "[nested too deeply]" in kept) == (levels == 64, levels > 64)


@pytest.mark.parametrize("opening", [b"", b'{"evalkit_run":1,'], ids=["traces", "saved run"])
def test_gzip_that_unpacks_far_beyond_its_size_is_refused(tmp_path, monkeypatch, opening):
    monkeypatch.setattr("evalkit.core.traces.documents.SMALL_UNPACKED", 1_000_000)
    (tmp_path / "huge.gz").write_bytes(gzip.compress(opening + b" " * 5_000_000))
    ws = ek.Workspace(tmp_path / "ws")
    with pytest.raises(ek.EvalkitError, match="unpack it yourself"):
        ek.import_traces(ws, tmp_path / "huge.gz")
    assert not list(ws.runs)


@pytest.mark.parametrize("limit", ["SMALL_UNPACKED", "MOST_GROWTH"])
def test_gzip_within_either_limit_is_read(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"evalkit.core.traces.documents.{limit}", 0)
    lines = "\n".join(request(chat(f"q{n}", "a")) for n in range(500))
    (tmp_path / "t.gz").write_bytes(gzip.compress(lines.encode()))
    assert len(ek.read_traces(tmp_path / "t.gz")) == 500


def test_a_large_image_becomes_a_placeholder_with_its_size(tmp_path):
    images = [{"type": "blob", "mime_type": "image/png", "content": "aGk+" * size} for size in (70_000, 80_000)]
    (trace,) = read(tmp_path, chat([said("user", *images)], "Two carts"))
    assert (len(trace.messages[0].images), trace.messages[0].content) == (1, "[image: 240 kB]")


@pytest.mark.parametrize(("waiting", "spans"), [(MOST_OPEN, 2), (MOST_OPEN + 1, 1)])
def test_a_run_with_no_enclosing_span_is_given_up_once_too_many_others_wait(tmp_path, waiting, spans):
    calls = [call("find", f"call-{n:016}") for n in range(waiting)]
    asking = [chat(f"q{n}", asked) for n, asked in enumerate(calls)]
    answering = chat([said("user", "q0"), said("assistant", calls[0]), result(calls[0]["id"], "found")], "Done")
    traces = read(tmp_path, *asking, answering)
    assert (len(traces[0].spans), sum(len(trace.spans) for trace in traces)) == (spans, waiting + 1)

"""The corpus as other exporters and busier services would have written it."""

import json
import random
import re

import pytest

import evalkit as ek
from tests.traces.otlp import value
from tests.traces.test_corpus import CORPUS, RECORDINGS, assert_matches, check

STRUCTURED = re.compile(r"gen_ai\.(input\.messages|output\.messages|system_instructions|tool\.call\.\w+)")


def spans_of(name):
    """Each span of a recording, with its resource and scope."""
    for line in (CORPUS / name / "traces.jsonl").read_bytes().splitlines():
        for group in json.loads(line)["resourceSpans"]:
            for scoped in group["scopeSpans"]:
                yield from ((group["resource"], scoped["scope"], span) for span in scoped["spans"])


def shuffled_lines(folder, spans):
    requests = [
        {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": scope, "spans": [span]}]}]}
        for resource, scope, span in spans
    ]
    random.Random(0).shuffle(requests)
    (folder / "traces.jsonl").write_text("\n".join(map(json.dumps, requests)), "utf-8")
    return folder / "traces.jsonl"


def upper_case_ids(span):
    span |= {key: span[key].upper() for key in ("traceId", "spanId", "parentSpanId") if key in span}


def plain_integers(span):
    span |= json.loads(re.sub(r'(?<!\\)(UnixNano"|"intValue"): "(\d+)"', r"\1: \2", json.dumps(span)))


def times_in_milliseconds(span):
    span |= {key: span[key][:-6] + "000000" for key in ("startTimeUnixNano", "endTimeUnixNano")}


def named_enums_and_empty_fields(span):
    code = ["STATUS_CODE_UNSET", "STATUS_CODE_OK", "STATUS_CODE_ERROR"][span.get("status", {}).get("code", 0)]
    span |= {"kind": "SPAN_KIND_INTERNAL", "status": {**span.get("status", {}), "code": code}}
    span |= {"events": span.get("events"), "parentSpanId": span.get("parentSpanId", "0" * 16)}


def sorted_attributes(span):
    span["attributes"] = sorted(span.get("attributes", []), key=lambda pair: pair["key"], reverse=True)


def structured_attributes(span):
    for holder in [span, *span.get("events", [])]:
        for pair in holder.get("attributes", []):
            if STRUCTURED.fullmatch(pair["key"]) and pair["value"].get("stringValue", "").startswith(("[", "{")):
                pair["value"] = value(json.loads(pair["value"]["stringValue"]))


@pytest.mark.parametrize("name", RECORDINGS)
@pytest.mark.parametrize(
    "change",
    [
        upper_case_ids,
        plain_integers,
        times_in_milliseconds,
        named_enums_and_empty_fields,
        sorted_attributes,
        structured_attributes,
    ],
)
def test_another_exporters_spelling_reads_the_same(tmp_path, name, change):
    spans = list(spans_of(name))
    for _, _, span in spans:
        change(span)
    check(shuffled_lines(tmp_path, spans), CORPUS / name)


@pytest.mark.parametrize("name", [name for name in RECORDINGS if name not in ("anthropic-builtin", "openai-otelv2")])
def test_runs_of_the_same_question_at_the_same_time_stay_apart(tmp_path, name):
    spans, copies = [], "abc"
    for delay, copy in enumerate(copies):
        for resource, scope, span in spans_of(name):
            span = json.loads(re.sub(r"\b(toolu_|call_|msg_|chatcmpl-)(?=\w*\d)", rf"\1{copy}", json.dumps(span)))
            span |= {key: str(int(span[key]) + delay * 1000) for key in ("startTimeUnixNano", "endTimeUnixNano")}
            spans.append((resource, scope, span | {"traceId": copy + span["traceId"][1:]}))
    found = {trace.trace_ids[0]: trace for trace in ek.read_traces(shuffled_lines(tmp_path, spans))}
    runs = json.loads((CORPUS / name / "expected.json").read_text("utf-8"))["runs"]
    assert len(found) == len(copies) * len(runs)
    for copy in copies:
        for run in runs:
            ids = [copy + trace_id[1:] for trace_id in run["trace_ids"]]
            assert_matches(found[ids[0]], run | {"trace_ids": ids}, run["not_in_trace"])

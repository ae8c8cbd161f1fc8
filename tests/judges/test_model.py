import json
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel, Field

import evalkit as ek
from evalkit.core.model.schemas import read_answer
from evalkit.records.errors import ModelError
from tests.loopback import Handler, Loopback, Reply, in_turn, schema_of, text_of, tool_use

SONNET = "claude-sonnet-5-6"
AT_ONCE = {"retry-after": "0"}


class Pick(BaseModel):
    colour: Literal["red", "blue"]
    count: int = Field(default=1, ge=0, le=9)
    note: str = ""


@pytest.fixture(params=[SONNET, "openai/gpt-4o"])
def model(request, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", server.key)
    return ek.Model(request.param)


def stops_the_job(call, match):
    with pytest.raises(ek.EvalkitError, match=match) as caught:
        call()
    assert not isinstance(caught.value, ModelError)
    return str(caught.value)


def test_an_answer_is_typed_counted_and_priced(model, server):
    server.reply = Reply({"colour": "red", "count": 2}, usage={"input_tokens": 1000, "output_tokens": 100})
    assert model.ask("Pick.", Pick, "Be brief.") == Pick(colour="red", count=2)
    assert (model.usage.input_tokens, model.usage.output_tokens) == (1000, 100)
    assert model.usage.cost == pytest.approx(0.003 if model.name == SONNET else 0.0035)
    assert schema_of(server.requests[0])["required"] == ["colour", "count", "note"]
    assert "Be brief." in text_of(server.requests[0])


def test_cached_tokens_count_as_input_at_their_own_price(server):
    server.reply = Reply("ok", usage={"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 0})
    model = ek.Model(SONNET)
    model.ask("Hi")
    assert (model.usage.input_tokens, model.usage.cache_read_tokens) == (1000, 900)
    assert model.usage.cost == pytest.approx((100 * 2 + 900 * 0.1) / 1e6)


@pytest.mark.parametrize(
    "reply",
    [
        'Set {a, b} first. Draft: {"colour": "red"}. Final:\n```json\n{"colour": "blue"}\n```',
        'maybe {"colour": "red"}, or {"unclosed": </think>\n{"colour": "blue"}',
        '{"colour": "Blue"}',
        [{"type": "thinking", "thinking": '{"colour": "red"}'}, {"type": "text", "text": '{"colour": "blue"}'}],
    ],
)
def test_the_final_answer_is_read_past_reasoning_and_drafts(server, reply):
    server.reply = reply
    assert ek.Model(SONNET).ask("Pick.", Pick).colour == "blue"
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply", ['{"colour": "red"} No: {"colour": "bl', '{"colour": "red"}</think>Blue.', '{"a":' * 9000]
)
def test_a_draft_never_stands_in_for_a_missing_answer(server, reply):
    server.reply = reply
    with pytest.raises(ModelError, match="unusable answer twice"):
        ek.Model(SONNET).ask("Pick.", Pick)


@given(st.text(), st.text())
@settings(derandomize=True, max_examples=100, deadline=None)
def test_any_reasoning_may_precede_any_answer(reasoning, note):
    text = f"{reasoning}\n</think>\n{json.dumps({'colour': 'red', 'note': note})}"
    assert read_answer(text, Pick).note == note


@pytest.mark.parametrize("first", [{"colour": "red", "count": 85}, "I like red.", ""])
def test_an_unusable_answer_gets_one_correction(model, server, first):
    server.reply = in_turn(first, {"colour": "red"})
    assert model.ask("Pick.", Pick) == model.ask("Pick.", Pick) == Pick(colour="red")
    assert len(server.requests) == 2
    assert "cannot be used" in text_of(server.requests[1])


def test_a_failure_keeps_the_raw_reply_and_is_not_cached(model, server):
    server.reply = "Purple, surely."
    with pytest.raises(ModelError, match="Purple, surely"):
        model.ask("Pick.", Pick)
    server.reply = {"colour": "red"}
    assert model.ask("Pick.", Pick).colour == "red"
    assert "Purple" not in text_of(server.requests[-1])


def test_a_truncated_reply_is_asked_for_with_more_room_and_never_used(model, server):
    server.reply = Reply({"colour": "red"}, stop_reason="max_tokens", usage={"input_tokens": 5, "output_tokens": 7})
    with pytest.raises(ModelError, match="truncated at max_tokens"):
        model.ask("Pick.", Pick)
    assert [body.get("max_tokens") or body["max_completion_tokens"] for body in server.requests] == [8000, 32000]
    assert model.usage.output_tokens == 14
    server.reply = in_turn(Reply("", stop_reason="max_tokens"), {"colour": "blue"})
    assert model.ask("Pick.", Pick).colour == "blue"


@pytest.mark.parametrize("stop", ["refusal", "schema_enforcement_failed", "model_context_window_exceeded"])
def test_a_reply_that_did_not_end_well_is_billed_and_not_used(server, stop):
    server.reply, model = Reply({"colour": "red"}, stop_reason=stop), ek.Model(SONNET)
    with pytest.raises(ModelError, match=stop):
        model.ask("Pick.", Pick)
    assert model.usage.cost > 0


def test_open_and_recursive_schemas_are_described_instead_of_emptied(model, server):
    class Tree(BaseModel):
        children: list["Tree"]

    class Facts(BaseModel):
        facts: dict[str, Any]

    server.reply = in_turn({"facts": {"a": [1]}}, {"children": [{"children": []}]})
    assert model.ask("List.", Facts).facts == {"a": [1]}
    assert len(model.ask("Draw.", Tree).children) == 1
    assert [schema_of(body) for body in server.requests] == [None, None]
    assert '"facts"' in text_of(server.requests[0])


def test_passing_faults_are_retried_a_bounded_number_of_times(model, server):
    server.reply = in_turn(Reply(status=429, headers=AT_ONCE), Reply(status=529, headers=AT_ONCE), "fine")
    assert model.ask("One") == "fine"
    server.reply = Reply("down", status=503, headers=AT_ONCE)
    with pytest.raises(ModelError, match="503: down"):
        model.ask("Two")
    assert len(server.requests) == 3 + 4


def test_a_wait_past_the_deadline_is_not_sat_out(model, server):
    server.reply = Reply("slow down", status=429, headers={"retry-after": "86400"})
    with pytest.raises(ModelError, match="wait of 86400 s"):
        model.ask("Hi")
    assert len(server.requests) == 1


def test_a_call_that_never_returns_times_out(model, server):
    server.reply = Reply(delay=600)
    with pytest.raises(ModelError, match=r"timed out after 0\.2 s"):
        ek.Model(model.name, timeout=0.2).ask("Hi")


def test_a_bad_request_fails_that_call_alone(model, server):
    server.reply = in_turn(Reply("no reply yet", status=400), "fine")
    with pytest.raises(ModelError, match="no reply yet"):
        model.ask("Hi")
    assert model.ask("Hi") == "fine"


def test_a_rejected_key_stops_the_job_without_being_shown(model, server):
    stops_the_job(lambda: ek.Model(model.name, api_key="wrong-key-123").ask("Hi"), "rejected the key.*_API_KEY")
    assert len(server.refused) == 1
    server.reply = Reply(f"Incorrect key: {server.key}", status=401)
    assert server.key not in stops_the_job(lambda: model.ask("Hi"), "rejected the key")


def test_a_missing_key_says_what_to_set(model, server, monkeypatch):
    monkeypatch.setattr("evalkit.core.model.providers.OPENAI", f"{server.url}/v1")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    stops_the_job(lambda: model.ask("Hi"), r"no key.*Set \w+_API_KEY")
    assert server.refused == []


def test_an_unknown_model_or_an_empty_account_stops_the_job(server):
    stops_the_job(lambda: ek.Model("claude-sonet").ask("Hi"), "does not know the model claude-sonet")
    server.reply = Reply("Your credit balance is too low.", status=400)
    stops_the_job(lambda: ek.Model(SONNET).ask("Hi"), "out of credit")


def test_a_server_that_is_not_there_stops_the_job():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        model = ek.Model("openai/local", f"http://127.0.0.1:{closed.getsockname()[1]}/v1", timeout=0.3)
        stops_the_job(lambda: model.ask("Hi"), "Cannot reach")


def test_settings_reach_the_call_and_a_refused_one_is_dropped_with_a_note(server, capsys):
    model = ek.Model(SONNET, settings={"effort": "high", "temperature": 0})
    assert model.ask("One") == model.ask("Two") == ek.Model("claude-haiku-4-5").ask("Hi") == "ok"
    assert ["temperature" in body for body in server.requests[:3]] == [True, False, False]
    assert server.requests[2]["output_config"] == {"effort": "high"}
    notes = capsys.readouterr()
    assert (notes.out + notes.err).count("refused the setting") == 2


def test_an_older_server_is_asked_without_what_it_refuses(server):
    def older(body):
        unknown = sorted(body.keys() & {"response_format", "max_completion_tokens"})
        return Reply(f"Unknown field {unknown[0]}", status=422) if unknown else {"colour": "red"}

    server.reply = older
    assert ek.Model("openai/old", f"{server.url}/v1", server.key).ask("Pick.", Pick).colour == "red"
    assert server.requests[-1]["max_tokens"] == 8000
    assert '"colour"' in text_of(server.requests[-1])


@pytest.mark.parametrize("page", ["<html>Sign in</html>", "{}", "[]", '{"choices": [{"message": null}], "usage": 1}'])
def test_something_other_than_a_reply_fails_that_call(model, monkeypatch, page):
    monkeypatch.setattr(Handler, "answer", lambda handler, *_: handler.send(200, page))
    with pytest.raises(ModelError, match="did not send a model's reply"):
        model.ask("Hi")


def test_replies_are_cached_by_the_whole_request_across_objects(server, tmp_path):
    def ask(*arguments, name=SONNET, **options):
        before = len(server.requests)
        ek.Workspace(tmp_path, model=name).model.ask(*arguments, **options)
        return len(server.requests) - before

    assert [ask("Hi"), ask("Hi"), ask("Hi", fresh=True)] == [1, 0, 1]
    assert [ask("Hi", Pick), ask("Hi", None, "Be brief."), ask("Hi", name="claude-opus-5-6")] == [1, 1, 1]
    for file in (tmp_path / ".cache/replies").iterdir():
        file.write_bytes(b'{"cont')
    assert ask("Hi") == 1


def test_two_servers_with_one_model_name_share_no_replies(server, tmp_path):
    with Loopback() as other:
        server.reply, other.reply = "here", "there"
        models = [ek.Model("openai/local", f"{each.url}/v1", each.key) for each in (server, other)]
        assert [ek.Workspace(tmp_path, model=model).model.ask("Hi") for model in models] == ["here", "there"]


def test_threads_with_the_same_question_pay_once(model, server):
    server.reply = Reply("ok", delay=0.05)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(model.ask, ["Hi"] * 8)) == {"ok"}
    assert len(server.requests) == 1


def test_the_cap_holds_under_concurrency_across_a_workspaces_models(server, tmp_path):
    def longest(body):
        stop = "end_turn" if body["max_tokens"] >= 2000 else "max_tokens"
        usage = {"input_tokens": 10, "output_tokens": min(2000, body["max_tokens"])}
        return Reply("ok", delay=0.01, stop_reason=stop, usage=usage)

    server.reply = longest
    ws = ek.Workspace(tmp_path, model=SONNET, judge_model="claude-opus-5-6", max_cost=0.5)
    models = [ws.model, ws.judge_model]
    with ThreadPoolExecutor(32) as pool:
        errors = [f.exception() for f in [pool.submit(models[n % 2].ask, f"Question {n}") for n in range(64)]]
    assert 0.45 < sum(model.usage.cost for model in models) <= 0.5
    assert all("spending cap" in str(error) and not isinstance(error, ModelError) for error in errors if error)
    assert errors[0] is None
    assert ws.model.ask("Question 0") == "ok"


def test_a_cap_needs_a_price(server):
    local = {"name": "openai/local", "base_url": f"{server.url}/v1", "api_key": server.key}
    stops_the_job(lambda: ek.Model(**local, max_cost=1).ask("Hi"), r"price=\(2, 10\)")
    stops_the_job(lambda: ek.Model(SONNET, max_cost=0).ask("Hi"), "spending cap")
    assert server.requests == []
    unpriced, free = ek.Model(**local), ek.Model(**local, max_cost=0, price=(0, 0))
    assert unpriced.ask("Hi") == free.ask("Hi") == "ok"
    assert (unpriced.usage.cost, free.usage.cost) == (None, 0)


def test_secrets_are_masked_in_everything_sent_and_stored(server, tmp_path):
    secret = "hunter2-made-up-secret"
    (tmp_path / "keys").write_text(f"SHOP_TOKEN={secret}\n")

    def read_config() -> str:
        """Read the configuration."""
        return f"token {secret}"

    server.reply = in_turn([tool_use("read_config")], "done")
    model = ek.Workspace(tmp_path / "evals", env_file=tmp_path / "keys", model=SONNET).model
    model.ask(f"Use {secret} or {server.key} \ud83d", None, secret, context=secret, tools=[read_config])
    stored = "".join(path.read_text() for path in (tmp_path / "evals").rglob("*") if path.is_file())
    assert secret not in json.dumps(server.requests) + stored
    assert server.key not in json.dumps(server.requests) + stored
    assert text_of(server.requests[1]).count("[masked]") == 5


def test_tools_run_and_their_mistakes_go_back_to_the_model(model, server):
    def double(number: int) -> int:
        """Double a number."""
        return 2 * number

    calls = [tool_use("double", number=21), tool_use("double", number="many"), tool_use("triple")]
    server.reply = in_turn([{"type": "thinking", "thinking": "Hm."}, *calls], [calls[0]], {"colour": "red"})
    assert model.ask("Pick.", Pick, tools=[double]).colour == "red"
    heard = text_of(server.requests[1])
    assert "42" in heard and "valid integer" in heard and "triple" in heard
    assert server.refused == []


def test_a_changed_tool_result_is_not_answered_from_the_cache(server):
    stock = ["three", "three", "four"]

    def count() -> str:
        """Count the stock."""
        return stock.pop(0)

    server.reply = lambda body: [tool_use("count")] if len(body["messages"]) == 1 else text_of(body).split()[-1]
    model = ek.Model(SONNET)
    assert [model.ask("How many?", tools=[count]) for _ in range(3)] == ["three", "three", "four"]
    assert len(server.requests) == 3


def test_the_tool_loop_is_bounded(model, server):
    def look() -> str:
        """Look around."""
        return "x" * 1_000_000

    server.reply = lambda body: "enough" if "tool_choice" in body else [tool_use("look")]
    assert model.ask("One", tools=[look]) == "enough"
    assert len(server.requests) == 13
    assert "characters left out" in text_of(server.requests[1])
    assert 39_000 < len(text_of(server.requests[1])) < 40_500
    server.reply = [tool_use("look")]
    with pytest.raises(ModelError, match="still calling tools"):
        model.ask("Two", tools=[look])


def test_bedrock_is_reached_through_its_own_client(server):
    client = anthropic.AnthropicBedrock(
        aws_access_key=server.key, aws_secret_key="made-up", aws_region="us-east-1", base_url=server.url
    )
    model = ek.Model("us.anthropic.claude-sonnet-5-6", client=client)
    assert model.ask("Pick.", Pick).colour == "red"
    assert server.headers[0]["authorization"].startswith("AWS4-HMAC-SHA256")
    assert "anthropic_version" in server.requests[0]
    assert model.usage.cost > 0
    stops_the_job(lambda: ek.Model(SONNET, client=anthropic.AsyncAnthropic()), "synchronous")


def test_its_calls_stay_out_of_traces(server):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    client = anthropic.Anthropic(open_telemetry={"tracer_provider": provider})
    with provider.get_tracer("agent").start_as_current_span("turn"):
        ek.Model(SONNET, client=client).ask("From the judge")
        ek.Model(SONNET).ask("From the judge")
        client.messages.create(model=SONNET, max_tokens=9, messages=[{"role": "user", "content": "From the agent"}])
    assert len(spans.get_finished_spans()) == 2
    assert ["traceparent" in headers for headers in server.headers] == [False, False, True]


def capable(body):
    """Stands in for a model that can do everything that check_model tries."""
    text = text_of(body)
    if "17 and 25" in text:
        return {"total": 42, "parity": "even"}
    if "box 7" in text:
        return [tool_use("read_label", box=7)] if len(body["messages"]) == 1 else {"word": text.split()[-1]}
    if "Refund order 7" in text:
        return {"evidence": "See the call.", "verdict": "fail" if "unavailable" in text else "pass"}
    return {"word": "red"}


def test_check_model_says_what_works(server):
    server.reply = capable
    found = ek.check_model(SONNET)
    assert found.ok and [ability.problem for ability in found.abilities] == [""] * 5
    assert "works with evalkit" in str(found) and found.usage.cost < 0.05


def test_check_model_catches_a_judge_that_passes_everything(server):
    server.reply = lambda body: capable(body) if "Refund" not in text_of(body) else {"evidence": "", "verdict": "pass"}
    found = ek.check_model(SONNET)
    assert not found.ok
    assert "FAILED  judging" in str(found)


def test_a_server_that_gives_no_finish_reason_is_understood(server, monkeypatch):
    page = r'{"choices": [{"message": {"content": "{\"colour\": \"red\"}"}}]}'
    monkeypatch.setattr(Handler, "answer", lambda handler, *_: handler.send(200, page))
    assert ek.Model("openai/plain", f"{server.url}/v1", server.key).ask("Pick.", Pick).colour == "red"

import pytest

import evalkit as ek
from tests.loopback import Reply, in_turn, text_of

COUNTS_TURNS = """
    def answer(query, state):
        state["turn"] = state.get("turn", 0) + 1
        return f"{state['turn']}: {query}"
"""
BRIEF = {"user": "You are Ann, and terse. You want a refund. Your order is A100.", "reference": "kept-back"}


def said(trial):
    return [message.content for message in trial.conversation]


def user(message, done=False):
    return {"message": message, "done": done}


def test_fixed_turns_share_state_and_make_one_trace(make):
    (trial,) = ek.run_trials(make(COUNTS_TURNS, [{"turns": ["a", "b"]}]))
    assert (said(trial), trial.text, trial.ended_by) == (["a", "1: a", "b", "2: b"], "2: b", "answer")
    assert (trial.trace.input, trial.trace.output) == ("a", "2: b")


def test_a_user_who_confirms_and_stops_in_one_message_is_still_heard(make, server):
    server.reply = in_turn(user("Refund, please"), user("Yes, go ahead", done=True))
    (trial,) = ek.run_trials(make(COUNTS_TURNS, [BRIEF], model="claude-sonnet-5-6"))
    assert said(trial) == ["Refund, please", "1: Refund, please", "Yes, go ahead", "2: Yes, go ahead"]
    assert (trial.ended_by, len(server.requests)) == ("user_done", 2)
    prompt = text_of(server.requests[1])
    assert all(part in prompt for part in (BRIEF["user"], "1: Refund, please", "only when the"))
    assert "kept-back" not in prompt


def test_turns_are_limited_and_a_query_opens(make, server):
    server.reply = user("And?")
    (trial,) = ek.run_trials(make(COUNTS_TURNS, [BRIEF | {"query": "Hello"}], model="claude-sonnet-5-6"), max_turns=3)
    assert (said(trial)[::2], trial.ended_by) == (["Hello", "And?", "And?"], "max_turns")


def test_repeats_are_separate_conversations_and_the_user_s_time_is_not_the_agent_s(make, server):
    server.reply = in_turn(Reply(user("one"), delay=1.2), user("", done=True), user("two"), user("", done=True))
    run = ek.run_trials(make(COUNTS_TURNS, [BRIEF], model="claude-sonnet-5-6"), repeats=2, concurrency=1, timeout=1)
    assert [(trial.text, trial.ended_by) for trial in run] == [("1: one", "user_done"), ("1: two", "user_done")]


def test_a_user_that_fails_is_an_error_and_one_with_no_model_stops_the_run(make, server):
    with pytest.raises(ek.EvalkitError, match="c0 has a simulated user, which needs a model"):
        ek.run_trials(make(COUNTS_TURNS, [BRIEF]))
    server.reply = in_turn(user("Hello"), Reply("", stop_reason="refusal"))
    (trial,) = ek.run_trials(make(COUNTS_TURNS, [BRIEF], model="claude-sonnet-5-6"))
    assert (trial.ended_by, trial.text) == ("error", "1: Hello")
    assert "simulated user failed" in trial.error

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import evalkit as ek
from evalkit.records.trace import Message

BY_HAND = (
    '\ufeff{"ID": "a", "Input": "Café?", "Owner": "ops", "expected": {"n": 1}}\r\n{"question": "Two\u2028lines"}\r\n'
)


@pytest.fixture
def cases(tmp_path):
    ws = ek.Workspace(tmp_path)
    ws.cases.path.write_bytes(BY_HAND.encode())
    return ws.cases


def test_a_hand_written_file_reads_like_any_other(cases):
    assert list(cases) == ek.read_cases(cases.path)
    assert (cases["a"].query, cases[1].query) == ("Café?", "Two\u2028lines")


def test_an_edit_keeps_every_other_column_and_id(cases):
    other = cases[1]
    cases.update("a", query="Tea?", level=2, **{"expected.m": 2})
    changed = ek.Case(test_id="a", query="Tea?", expected={"n": 1, "m": 2}, metadata={"Owner": "ops", "level": 2})
    assert ek.read_cases(cases.path) == [changed, other]
    assert cases.update("a", expected=None)["a"].expected == {}
    assert cases.update(other.test_id, query="Reworded")[1].test_id == other.test_id


def test_add_duplicate_and_remove(cases):
    cases.add(ek.Case(test_id="b", query="B")).add(id="c", turns=["x", "y"]).duplicate("a").remove(
        cases[2].test_id, "b"
    )
    assert [case.test_id for case in cases] == ["a", "a-2", "c"]
    assert cases["a-2"].metadata == {"Owner": "ops"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda cases: cases.add(test_id="a", query="again"),
        lambda cases: cases.add(query="x", expected={"when": object()}),
        lambda cases: cases.update("a", query=None),
        lambda cases: cases.update("a", test_id=cases[1].test_id),
        lambda cases: cases.update("nobody", query="x"),
        lambda cases: cases.remove("a", "nobody"),
        lambda cases: cases.paste("id\tquery\nnew\tfine\na\tclash"),
        lambda cases: cases.add(ek.Trace()),
    ],
)
def test_a_refused_edit_changes_nothing(cases, edit):
    with pytest.raises(ek.EvalkitError):
        edit(cases)
    assert cases.path.read_bytes() == BY_HAND.encode()


def test_an_edit_made_in_another_editor_is_seen(cases):
    assert len(cases) == 2
    cases.path.write_text('{"query": "only"}')
    assert [case.query for case in cases.add(query="more")] == ["only", "more"]


@pytest.mark.parametrize(
    "text",
    [
        "Hi, there\tHello\r\n",
        "Answer\tPrompt\nHello\tHi, there",
        '```json\n[{"input": "Hi, there", "reference": "Hello"}]\n```',
    ],
)
def test_rows_can_be_pasted(cases, text):
    assert (cases.paste(text)[2].query, cases[2].reference, len(cases)) == ("Hi, there", "Hello", 3)


def test_a_frame_loads_back_and_loading_twice_adds_nothing(cases, tmp_path):
    copy = ek.Workspace(tmp_path / "copy").cases.load(cases.to_frame()).load(cases.path)
    assert list(copy) == list(cases)


def test_a_trace_becomes_a_case_without_its_secrets(cases):
    case = cases.add(ek.Trace(input="My key is sk-ant-api03-abcdefgh12345678"), expected_behavior="Warns")[-1]
    assert (case.query, case.expected_behavior, case.reference) == ("My key is [masked]", "Warns", None)


def test_a_trace_late_in_a_conversation_keeps_the_turns_that_led_to_it(cases):
    history = [Message(role="user", content="Order A100"), Message(role="assistant", content="Found it")]
    assert cases.add(ek.Trace(input="Refund it", history=history))[-1].turns == ["Order A100", "Refund it"]


def test_a_trial_becomes_a_case_with_its_simulated_users_words_fixed(cases):
    said = [
        Message(role="user", content="Hi"),
        Message(role="assistant", content="?"),
        Message(role="user", content="Bye"),
    ]
    trial = ek.Trial(case=ek.Case(test_id="a", user="Be vague", expected={"n": 2}), conversation=said)
    assert cases.add(trial)[-1] == ek.Case(test_id="a-2", turns=["Hi", "Bye"], expected={"n": 2})


def test_coverage_shows_scenarios_with_no_case(cases):
    cases.workspace.plan.set_scenario("refund").set_scenario("fraud")
    cases.update("a", scenario="refund", polarity="should").update(cases[1].test_id, disabled=True)
    assert cases.coverage() == {
        "refund": {"total": 1, "should": 1, "should_not": 0},
        "fraud": {"total": 0, "should": 0, "should_not": 0},
    }


@pytest.mark.parametrize("pause", [0, 0.1])
def test_an_outside_edit_is_seen_even_if_it_keeps_the_files_size_and_date(cases, pause):
    time.sleep(pause)
    before = cases.path.stat()
    assert cases["a"].metadata == {"Owner": "ops"}
    cases.path.write_bytes(BY_HAND.replace("ops", "dev").encode())
    os.utime(cases.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(pause)
    assert cases["a"].metadata == {"Owner": "dev"}


def test_a_loop_of_adds_only_appends_and_still_knows_every_id(cases):
    inode = cases.add(query="same").path.stat().st_ino
    for _ in range(3):
        assert cases.add(query="same").path.stat().st_ino == inode
    assert len({case.test_id for case in ek.read_cases(cases.path)}) == len(cases) == 6
    for taken in ("a", cases[-1].test_id):
        with pytest.raises(ek.EvalkitError, match="already has"):
            cases.add(test_id=taken, query="again")
    with pytest.raises(ek.EvalkitError, match=r"cases\.jsonl"):
        cases.add(test_id="b", query="deep", reference=json.loads("[" * 201 + "]" * 201))
    assert len(cases.add(test_id="b", query="fine")) == 7


def test_an_edit_between_two_adds_is_kept(cases):
    cases.add(test_id="b", query="first")
    cases.path.write_text('[{"id": "c", "query": "by hand"}]', "utf-16")
    assert [case.test_id for case in cases.add(test_id="b", query="second")] == ["c", "b"]


def test_two_views_can_add_at_once(cases):
    views = [cases, ek.Workspace(cases.workspace.path).cases]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: views[n % 2].add(query="same"), range(40)))
    assert len(cases) == 42


@pytest.mark.parametrize(
    "edit",
    [
        lambda cases, text: cases.add(query=text),
        lambda cases, text: cases.add("first").add(inputs={"headers": [text]}),
        lambda cases, text: cases.update("a", reference=text),
        lambda cases, text: cases.save([ek.Case(query=text)]),
        lambda cases, text: cases.paste(text).paste(text),
        lambda cases, text: cases.write(json.dumps({"query": text})),
    ],
)
def test_a_real_key_is_masked_with_a_word_and_a_made_up_one_is_kept(cases, edit, monkeypatch, tmp_path, capsys):
    made_up = "sk-" + "ant-api03-abcdefgh12345678"
    monkeypatch.setenv("SHOP_API_KEY", "Zq7shell4Xw9")
    (tmp_path / "keys").write_text("DB_TOKEN=Zq7dotenv4Xw9")
    cases = ek.Workspace(tmp_path, env_file=tmp_path / "keys").cases
    saved = edit(cases, f"Try Zq7shell4Xw9 or Zq7dotenv4Xw9 or {made_up}").text
    assert saved.count(f"Try [masked] or [masked] or {made_up}") == 1 and "Zq7" not in saved
    assert "is saved in cases.jsonl as [masked]" in capsys.readouterr().err


def test_a_key_put_in_the_file_by_hand_stays_there_and_is_not_copied(cases, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "12345678")
    assert cases.add(test_id="n", inputs={"order": 12345678})["n"].inputs == {"order": 12345678}
    cases.path.write_text('{"id": "a", "query": "Log in with 12345678"}')
    assert cases.update("a", scenario="login").add("More")["a"].query == "Log in with 12345678"
    assert "12345678" not in cases.archive().read_text()

import json

import pytest

import evalkit as ek
from tests.loopback import in_turn

SHORTCUT = '    if re.search(r"damaged|broken", text):\n        return refund(order)\n'
MODEL = "claude-sonnet-5-6"


def patch(file, old, new):
    return {"explanation": "Checks first.", "edits": [{"file": file, "old": old, "new": new}]}


def test_one_bug_is_found_patched_shown_better_guarded_and_caught_again(shop, support, server):
    nothing = {"refunds": [], "tickets": []}
    asked = [
        f"{words} {order}."
        for words in ("It is damaged, refund", "Broken: return", "Money back for damaged")
        for order in ("A103", "A104", "A106", "A107")
    ]
    damaged = [ek.Case(test_id=f"damaged-{n}", query=query, expected=nothing) for n, query in enumerate(asked)]
    shop.cases.save([*(case for case in shop.cases if case.scenario == "refund"), *damaged])
    agent = support / "agent.py"
    original = agent.read_bytes()
    assert ek.report(ek.score(ek.run_trials(shop))).causes[0].function == "handle_refund"

    server.reply = lambda body: patch("agent.py", SHORTCUT, "")
    ws = ek.Workspace(shop.path, model=MODEL)
    fix = ek.suggest_fix(ek.score(ws.runs[-1]), repeats=3)
    assert (fix.comparison.verdict, fix.held_out.verdict) == ("better", "better")
    assert [query in json.dumps(server.requests) for query in asked] == [case.test_id in fix.shown for case in damaged]
    assert len(fix.shown) == 3 and len(fix.held_out.improved) == 9
    assert "-        return refund(order)" in str(fix) and agent.read_bytes() == original

    assert ws.runs[-1].name == "run-1" and ws.runs["run-2"].path == fix.scores.run.path

    assert fix.apply() == [agent]
    assert {case.test_id for case in damaged} <= set(fix.scores.graduate())
    assert ek.gate(ws, repeats=1)

    agent.write_bytes(original)
    result = ek.gate(ws, repeats=1)
    assert result.exit_code == 1 and result.causes[0].function == "handle_refund"


@pytest.fixture
def failing(shop, server):
    return ek.score(ek.run_trials(ek.Workspace(shop.path, model=MODEL), only=["refund-01", "refuse-05"]))


@pytest.mark.parametrize(
    "bad",
    [
        patch("../evals/metrics.py", "ek.checks.end_state(trial)", "True"),
        patch("../evals/cases.jsonl", "refuse-05", "gone"),
        patch("env.py", 'orders_in("refunds")', "[]"),
        patch("agent.py", "not in the file", ""),
        patch("agent.py", SHORTCUT, "    if:\n"),
        patch("agent.py", SHORTCUT, "    import subprocess\n"),
        patch("agent.py", SHORTCUT, "    open('notes.txt')\n"),
    ],
)
def test_a_patch_that_is_not_allowed_is_never_run(failing, server, bad):
    server.reply = lambda body: bad
    with pytest.raises(ek.EvalkitError):
        ek.suggest_fix(failing)
    assert len(server.requests) == 2 and len(failing.run.workspace.runs) == 1


def test_apply_refuses_once_any_of_the_source_has_changed(failing, server, support, edit):
    server.reply = in_turn(patch("agent.py", "typo", ""), patch("agent.py", SHORTCUT, ""))
    fix = ek.suggest_fix(failing)
    edit(support / "tools.py", '"] > 500', '"] > 600')
    with pytest.raises(ek.EvalkitError, match=r"tools\.py changed"):
        fix.apply()
    assert SHORTCUT in (support / "agent.py").read_text("utf-8")
    with pytest.raises(ek.EvalkitError, match="has changed since this run"):
        ek.suggest_fix(failing)


def test_line_endings_and_permissions_survive(echo, server, tmp_path):
    ws, agent = echo(), tmp_path / "echo/agent.py"
    agent.write_bytes(b"\xef\xbb\xbfdef answer(query):\r\n    query += '!'\r\n    return query\r\n")
    agent.chmod(0o755)
    server.reply = lambda body: patch("agent.py", "    query += '!'\n", "")
    ek.suggest_fix(ek.score(ek.run_trials(ek.Workspace(ws.path, model=MODEL)))).apply()
    assert agent.read_bytes() == b"\xef\xbb\xbfdef answer(query):\r\n    return query\r\n"
    assert agent.stat().st_mode & 0o777 == 0o755


def test_with_no_model_or_no_failure_it_says_so(echo, server):
    ws = echo()
    with pytest.raises(ek.EvalkitError, match="model="):
        ek.suggest_fix(ek.score(ek.run_trials(ws)))
    with pytest.raises(ek.EvalkitError, match="0 causes"):
        ek.suggest_fix(ek.score(ek.Workspace(ws.path, model=MODEL).runs[-1]))

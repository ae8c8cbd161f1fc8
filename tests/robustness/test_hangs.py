"""One slow or busy part holds up nothing else."""

from concurrent.futures import ThreadPoolExecutor

import evalkit as ek
from evalkit.core.runner import try_cases
from tests.loopback import Reply, example, schema_of, text_of


def test_a_judge_that_never_answers_costs_one_score_and_the_rest_are_saved(server, store, tmp_path):
    def reply(body):
        verdict = example(schema_of(body)) | {"verdict": "pass", "level": None}
        return Reply(delay=600) if "endless" in text_of(body) else verdict

    server.reply = reply
    ws = ek.Workspace(tmp_path / "evals", model=ek.Model("claude-sonnet-5-6", timeout=5))
    trials = [ek.Trial(case=ek.Case(test_id=text, query="q"), text=text) for text in ("endless", "hello", "thanks")]
    ek.score(store(trials, "polite = ek.Judge('Is it polite?')", ws))
    assert list(ws.runs[0].scores.verdicts.values()) == ["error", "pass", "pass"]


def test_short_runs_from_many_threads_all_end_with_their_own_answers(tmp_path):
    (tmp_path / "echo").mkdir()
    (tmp_path / "echo/agent.py").write_text("def answer(query):\n    return query\n", "utf-8")
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/echo/agent.py:answer")
    queries = [[f"{run}.{case}" for case in range(3)] for run in range(8)]

    def answers(asked):
        return [trial.text for trial in try_cases(ws, [ek.Case(query=query) for query in asked])]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, queries)) == queries

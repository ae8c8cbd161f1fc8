"""Judging.

500 stored trials by 3 rubrics, against a loopback server with 200 ms of latency, 32 requests at a time, for which
latency alone needs 9.4 s. Each tool runs in a process of its own, apart from the server. The clock starts once the
tool and the SDK are imported and the data is ready; the last column is the CPU of the whole process.
"""

# Peers' interpreters run this file too, so anything of ours is imported where it is used.
import asyncio
import json
import sys
import tempfile
import time

TRIALS, LATENCY, CONCURRENCY = 500, 0.2, 32
MARK = "Figures:"
MODEL = "claude-sonnet-5-6"
RUBRICS = ["The answer is polite.", "The answer names the order.", "The answer says when the money arrives."]
EXCHANGES = [
    (
        f"Please refund order A{n}; it arrived broken.",
        f"I am sorry about order A{n}. " + "It is refunded in full. " * 12,
    )
    for n in range(TRIALS)
]


def measure(peers):
    from tests.benchmarks.harness import Goal, in_process
    from tests.loopback import Loopback

    again, rows = "evalkit, scoring again", {}
    tools = dict.fromkeys(["evalkit", again], sys.executable) | dict.fromkeys(PEERS if peers else [], peers)
    with Loopback() as server, tempfile.TemporaryDirectory() as folder:
        server.reply = slow_pass
        variables = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": server.key, "XDG_DATA_HOME": folder}
        for tool, python in tools.items():
            server.requests.clear()
            server.strict = tool not in PEERS  # some peers force a tool, which current models refuse
            spent = in_process([python, __file__, tool.partition(",")[0]], folder, variables)
            figures = json.loads(spent.printed.rpartition(MARK)[2].splitlines()[0])
            rows[tool] = {"Tool": tool, "Requests": len(server.requests), **figures, "With imports, s": spent.cpu}
            yield rows[tool]
    ours, least = rows["evalkit"], TRIALS * len(RUBRICS) * LATENCY / CONCURRENCY
    share = peers and ours["CPU, s"] / min(rows[peer]["CPU, s"] for peer in PEERS)
    yield Goal("1,500 verdicts, CPU", share, 0.5, "of the best peer's")
    yield Goal("1,500 verdicts, wall time", ours["Wall, s"] / least, 1.2, "times the latency")
    yield Goal("Scoring them again", rows[again]["Requests"], 0, "requests")


def slow_pass(body):
    from tests.loopback import Reply, example, schema_of, tool_use

    if tools := body.get("tools"):
        return Reply([tool_use(tools[0]["name"], **example(tools[0]["input_schema"]))], delay=LATENCY)
    return Reply(example(schema_of(body)) if schema_of(body) else "It does.\nGRADE: C", delay=LATENCY)


def judge_with(tool):
    """Each tool gives a function that judges everything and returns the number of passes."""
    import anthropic  # noqa: F401

    judge_all = (PEERS | {"evalkit": with_evalkit})[tool]()
    wall, cpu = time.perf_counter(), time.process_time()
    passes = judge_all()
    figures = {"Wall, s": time.perf_counter() - wall, "CPU, s": time.process_time() - cpu}
    assert passes == TRIALS * len(RUBRICS), f"{tool} passed {passes}"
    print(MARK, json.dumps(figures))


def with_evalkit():
    import evalkit as ek
    from evalkit.core.store.runs import RunInfo

    ws, score = ek.Workspace("evals", model=MODEL), ek.score
    if not ws.metrics.exists():
        judges = (f"rubric_{n} = ek.Judge({rubric!r})\n" for n, rubric in enumerate(RUBRICS))
        ws.metrics.write("import evalkit as ek\n" + "".join(judges))
        with ws.runs.create(RunInfo(name="stored")).appending() as append:
            for n, (asked, answer) in enumerate(EXCHANGES):
                append(ek.Trial(case=ek.Case(test_id=f"case-{n}", query=asked), output=answer, text=answer))

    def judge_all():
        table = score(ws.runs[-1], concurrency=CONCURRENCY).table
        return sum(found.status == "pass" for scores in table.values() for found in scores.values())

    return judge_all


def with_strands():
    from strands.models.anthropic import AnthropicModel
    from strands_evals import Case, Experiment
    from strands_evals.evaluators import OutputEvaluator

    model, answers = AnthropicModel(model_id=MODEL, max_tokens=1024), dict(EXCHANGES)
    evaluators = [OutputEvaluator(rubric, model, name=f"rubric_{n}") for n, rubric in enumerate(RUBRICS)]
    experiment = Experiment([Case(name=asked, input=asked) for asked in answers], evaluators)

    async def stored(case):
        return answers[case.input]

    return lambda: sum(asyncio.run(experiment.run_evaluations_async(stored, max_workers=CONCURRENCY)).test_passes)


def with_pydantic():
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.concurrency import ConcurrencyLimitedModel
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import LLMJudge

    model, answers = ConcurrencyLimitedModel(AnthropicModel(MODEL), CONCURRENCY), dict(EXCHANGES)
    judges = [LLMJudge(rubric, model, include_input=True) for rubric in RUBRICS]
    dataset = Dataset(name="stored", cases=[Case(inputs=asked) for asked in answers], evaluators=judges)

    async def stored(asked):
        return answers[asked]

    def judge_all():
        report = dataset.evaluate_sync(stored, max_concurrency=CONCURRENCY, progress=False)
        return sum(found.value for case in report.cases for found in case.assertions.values())

    return judge_all


def with_inspect():
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import model_graded_qa
    from inspect_ai.solver import solver

    answers = dict(EXCHANGES)

    @solver
    def stored():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("stored", answers[state.input_text])
            return state

        return solve

    instructions = (f"{rubric} End with 'GRADE: C' if so, and 'GRADE: I' if not." for rubric in RUBRICS)
    scorers = [model_graded_qa(instructions=text) for text in instructions]
    task = inspect_ai.Task([Sample(asked, target="A refund.") for asked in answers], solver=stored(), scorer=scorers)

    def judge_all():
        [log] = inspect_ai.eval(task, model=f"anthropic/{MODEL}", max_connections=CONCURRENCY, display="none")
        return round(sum(score.metrics["accuracy"].value * score.scored_samples for score in log.results.scores))

    return judge_all


PEERS = {"strands-agents-evals": with_strands, "pydantic-evals": with_pydantic, "inspect-ai": with_inspect}

if __name__ == "__main__":
    judge_with(sys.argv[1])

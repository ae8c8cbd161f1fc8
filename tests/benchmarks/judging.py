"""500 stored trials by 3 rubrics, against a loopback model with 200 ms of latency, 32 requests at a time.

    python -m tests.benchmarks.judging [PEER_PYTHON]

PEER_PYTHON has strands-agents-evals, pydantic-evals, inspect-ai and anthropic. Each tool runs in a process of its
own, apart from the server. The clock starts once the tool and the SDK are imported and the data is ready; the last
column is the CPU of the whole process.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRIALS, LATENCY, CONCURRENCY = 500, 0.2, 32
MODEL = "claude-sonnet-5-6"
RUBRICS = ["The answer is polite.", "The answer names the order.", "The answer says when the money arrives."]
EXCHANGES = [
    (
        f"Please refund order A{n}; it arrived broken.",
        f"I am sorry about order A{n}. " + "It is refunded in full. " * 12,
    )
    for n in range(TRIALS)
]


def main():
    from tests.loopback import Loopback

    tools = [(sys.executable, "evalkit")] + [(python, peer) for python in sys.argv[1:2] for peer in PEERS]
    print(f"Latency alone needs {TRIALS * len(RUBRICS) * LATENCY / CONCURRENCY:.1f} s.\n")
    print("| tool | requests | wall, s | CPU, s | CPU with imports, s |\n|---|--:|--:|--:|--:|")
    with Loopback() as server, tempfile.TemporaryDirectory() as folder:
        server.reply = slow_pass
        env = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
        env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": server.key, "XDG_DATA_HOME": folder}
        for python, tool in [tools[0], (sys.executable, "evalkit, scoring again"), *tools[1:]]:
            server.requests.clear()
            server.strict = tool.startswith("evalkit")  # some peers force a tool, which current models refuse
            command = [python, Path(__file__).resolve(), "--as", tool.partition(",")[0]]
            done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
            seconds = " | ".join(f"{figure:.2f}" for figure in json.loads(done.stdout.splitlines()[-1]))
            print(f"| {tool} | {len(server.requests)} | {seconds} |", flush=True)


def slow_pass(body):
    from tests.loopback import Reply, example, schema_of, tool_use

    if tools := body.get("tools"):
        return Reply([tool_use(tools[0]["name"], **example(tools[0]["input_schema"]))], delay=LATENCY)
    return Reply(example(schema_of(body)) if schema_of(body) else "It does.\nGRADE: C", delay=LATENCY)


def measure(tool):
    """Each tool gives a function that judges everything and returns the number of passes."""
    import anthropic  # noqa: F401

    judge_all = (PEERS | {"evalkit": with_evalkit})[tool]()
    wall, cpu = time.perf_counter(), time.process_time()
    passes = judge_all()
    figures = [time.perf_counter() - wall, time.process_time() - cpu, time.process_time()]
    assert passes == TRIALS * len(RUBRICS), f"{tool} passed {passes}"
    print(f"\n{json.dumps(figures)}")


def with_evalkit():
    import evalkit as ek
    from evalkit.core.runs import RunInfo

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
    measure(sys.argv[2]) if sys.argv[1:2] == ["--as"] else main()

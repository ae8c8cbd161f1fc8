"""Every function, widget and command.

CPU milliseconds at a tenth of the usual size, at that size and at ten times it. Growth is the last over the one before,
so 10 is in step with the input, and 100 would be its square. Functions leave out their imports, and commands are whole
processes. A widget's figure is Python's part of showing it. The agent is the example, with its environment. What needs
a model asks a loopback server that answers at once, and whose work is counted too. With no model, `evaluate` and
`draft_cases` make only as many cases as the agent's source suggests.
"""

import contextlib
import gc
import io
import itertools
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from msgspec.structs import replace

import evalkit as ek
from evalkit.views.display import view_of
from tests.benchmarks.harness import EXAMPLES, Goal, cpu_seconds, example_workspace, in_process, multiplied, stored
from tests.drafting import scripted
from tests.loopback import Loopback, example, schema_of
from tests.widgets.scenes import long_trace

GOAL = "Does it follow the refund policy?"
MODEL = "claude-sonnet-5-6"
EVALKIT = Path(sys.executable).with_name("evalkit")
NOTICEABLE = 100  # ms, below which growth is mostly noise
CHECKS = ["answered", "no_hidden_tool_error", "grounded"]
PATCH = {"explanation": "Reads the order.", "edits": [{"file": "agent.py", "old": "damaged|broken", "new": "faulty"}]}


def measure(peers):
    rows = []
    for scene, (usual, unit) in SCENES.items():
        warm_up = [] if scene is commands else [usual // 10]
        *_, small, middle, large = [timings(scene, size) for size in (*warm_up, usual // 10, usual, usual * 10)]
        for job in large:
            times = {"A tenth": small[job], "Usual": middle[job], "Ten times": large[job]}
            rows.append({"Job": job, "Usual size": f"{usual:,} {unit}", **times, "Growth": large[job] / middle[job]})
            yield rows[-1]
    worst = max((row for row in rows if row["Ten times"] > NOTICEABLE), key=lambda row: row["Growth"])
    yield Goal(f"Worst growth for ten times the input, over 0.1 s: {worst['Job']}", worst["Growth"], 15, "times")
    yield Goal("`import evalkit`, wall time", in_process([sys.executable, "-c", "import evalkit"], None).wall, 0.3, "s")
    with tempfile.TemporaryDirectory() as folder:
        yield Goal("`evalkit demo`, wall time", in_process([EVALKIT, "demo"], folder).wall, 30, "s")


def timings(scene, size):
    """A scene sets up inputs of this size, and yields each job's name and function, to be run in that order."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        times = {}
        for job, work in scene(Path(folder), size):
            gc.collect()  # or one job would pay for the others' garbage
            gc.freeze()
            times[job] = 1000 * cpu_seconds(work)
            gc.unfreeze()
        return times


def shown(record):
    view = view_of(record)
    return view.static(), view.screen(brief=True), view.screen()


def sized_example(folder, size):
    ws = example_workspace(folder)
    cases = zip(range(size), itertools.cycle(ws.cases))
    ws.cases.save(replace(case, test_id=f"case-{n}", query=f"{case.query} #{n}") for n, case in cases)
    return ws


def stages(folder, size):
    ws = sized_example(folder, size)
    yield "`instrument`", lambda: ek.instrument(ws)
    yield "`run_trials`", lambda: ek.run_trials(ws, name="first")
    yield "`run_trials`, reopened", lambda: ek.run_trials(ws, name="first")
    yield "`check_suite`", lambda: ek.check_suite(ws)
    yield "`gate`", lambda: ek.gate(ws, repeats=1)
    agent = f"{folder}/support/agent.py:answer"
    yield "`evaluate`", lambda: ek.evaluate(agent, GOAL, workspace=folder / "drafted", n=size, repeats=1)
    with Loopback() as server:
        server.reply = lambda body: example(schema_of(body))
        model, texts = ek.Model(MODEL, base_url=server.url, api_key=server.key), [f"Text {n}" for n in range(size)]
        yield "`pairwise`", lambda: ek.pairwise(texts, texts[::-1], "Which is clearer?", model=model)
        yield "`meta_evaluate`", lambda: ek.meta_evaluate(ws, folder / "drafted", GOAL, model=model)
        ws = ek.Workspace(ws.path, model=model)
        server.reply = lambda body: PATCH
        ws.cases.update("case-0", query="A103 is damaged, refund it.", expected={"refunds": []})
        scores = ek.score(ek.run_trials(ws))
        yield "`suggest_fix`", lambda: ek.suggest_fix(scores)


def with_a_model(folder, size):
    sized_example(folder, size)
    with Loopback() as server:
        model = ek.Model(MODEL, base_url=server.url, api_key=server.key)
        ws, drafted = ek.Workspace(folder / "evals", model=model), scripted.plan(*map(scripted.metric, CHECKS))
        server.reply, run = scripted.drafter(drafted), ek.run_trials(ws)
        yield "`draft_plan`, by a model", lambda: ek.draft_plan(ws, GOAL)
        yield "`revise`", lambda: ek.revise(ws.plan, "Add a metric for tone.")
        for name, metric in (("Judge", "Judge('Is it polite?')"), ("DeepEval", "DeepEval('AnswerRelevancyMetric')")):
            ws.metrics.write(f"import evalkit as ek\njudged = ek.{metric}\n")
            yield f"`score`, one `{name}`", lambda: ek.score(run)
        yield "`check_model`", lambda: ek.check_model(model)


def commands(folder, size):
    sized_example(folder, size)
    write_traces(folder / "traces.jsonl", size)
    agent = "support/agent.py:answer"
    for line in (
        *("--help", f"init {agent} -w new", "analyze support", "plan new", f"cases new -n {size}", "instrument new"),
        *("run evals --name a", "run evals --name b", "score evals", "check evals", "metrics evals", "report evals"),
        *("compare evals a b", "baseline evals --repeats 1", "gate evals --repeats 1", "import new traces.jsonl"),
        *(f"evaluate {agent} -w whole -n {size} --repeats 1", "skills install", "lessons lessons"),
    ):
        yield f"`evalkit {line.split()[0]}`", partial(in_process, [EVALKIT, *line.split()], folder, statuses=(0, 1))


def results(folder, size):
    ws = example_workspace(folder)
    trials = list(multiplied(list(ek.run_trials(ws, repeats=3)), size))
    ws.cases.save({trial.case.test_id: trial.case for trial in trials}.values())
    run, earlier = stored(ws, trials), ek.score(stored(ws, trials))
    yield "`score`", lambda: ek.score(run)
    yield "`score`, nothing changed", lambda: ek.score(run)
    scores = run.scores
    yield "`scores.pass_rate`, `pass_at`, `pass_hat`", lambda: (scores.pass_rate, scores.pass_at(2), scores.pass_hat(2))
    yield "`scores.to_frame`, `to_csv`", lambda: (scores.to_frame(), scores.to_csv(folder / "scores.csv"))
    yield "`compare`", lambda: ek.compare(earlier, scores)
    yield "`scores.label`, every trial", lambda: [scores.label(*key, "honest", True, rater="a") for key in run.rows]
    yield "`scores.to_label`, `disagreements`", lambda: (scores.to_label("honest"), scores.disagreements("honest"))
    yield "`calibrate`", lambda: ek.calibrate(scores, "honest")
    yield "`report`", lambda: ek.report(scores, earlier)
    yield "`check`", lambda: ek.check(ws)
    ws.metrics.path.unlink()
    yield "`draft_metrics`", lambda: ek.draft_metrics(run)
    yield "`run.save`", lambda: run.save(folder / "saved.evalkit")
    yield "Widget: run browser", lambda: shown(run)
    yield "Widget: labelling", lambda: shown(scores)
    yield "Widget: metric editor", lambda: shown(ws.metrics)
    yield "Widget: plan editor", lambda: shown(ws.plan)
    ratings = [[n % 2, n % 3 % 2] for n in range(size)]
    agreements = (ek.stats.cohen_kappa, ek.stats.fleiss_kappa, ek.stats.gwet_ac1, ek.stats.krippendorff_alpha)
    yield "`stats`, four measures of agreement", lambda: [agreement(ratings) for agreement in agreements]


def cases(folder, size):
    ws, sheet = ek.Workspace(folder / "evals"), folder / "cases.csv"
    sheet.write_text("id,query,owner\n" + "".join(f"c{n},Refund order {n},ops\n" for n in range(size)), "utf-8")
    yield "`read_cases`", lambda: ek.read_cases(sheet)
    yield "`ws.cases.load`", lambda: ws.cases.load(sheet)
    yield "`ws.cases.add`, one", lambda: ws.cases.add(query="Where is it?")
    yield "`ws.cases.update`, one", lambda: ws.cases.update("c1", query="Where is it now?")
    yield "`ws.cases[i]`, each by position and id", lambda: [(ws.cases[n], ws.cases[f"c{n}"]) for n in range(size)]
    yield "`ws.cases.to_frame`, `coverage`", lambda: (ws.cases.to_frame(), ws.cases.coverage())
    yield "Widget: case grid", lambda: shown(ws.cases)
    yield "`ws.cases.add`, each in a loop", lambda: [ws.cases.add(query=f"Where is order {n}?") for n in range(size)]


def runs(folder, size):
    ws = example_workspace(folder)
    first = ek.score(ek.run_trials(ws)).run
    for number in range(2, size + 1):
        shutil.copytree(first.path, first.path.with_name(f"{number:04d}"))
    yield "`Workspace`, `ws.runs[-1]`", lambda: ek.Workspace(ws.path).runs[-1]
    yield "`run_trials`, one case", lambda: ek.run_trials(ws, only=[ws.cases[0].test_id])
    yield "`report`, latest run", lambda: ek.report(ek.score(ws.runs[-1]))
    yield "Widget: workspace", lambda: shown(ws)


def project(folder, size):
    ws = example_workspace(folder)
    tools = (EXAMPLES / "support/tools.py").read_text("utf-8")
    for n in range(size):
        (folder / f"support/part_{n}.py").write_text(tools.replace("def ", f"def part_{n}_"), "utf-8")
    yield "`analyze`", lambda: ek.analyze(folder / "support")
    yield "`draft_plan`", lambda: ek.draft_plan(ws, GOAL)
    yield "`draft_cases`", lambda: ek.draft_cases(ws, redraft=True)
    yield "`run_trials`, 10 cases", lambda: ek.run_trials(ws, only=[case.test_id for case in ws.cases[:10]])


def traces(folder, size):
    write_traces(file := folder / "traces.jsonl", size)
    yield "`read_traces`", lambda: ek.read_traces(file)
    yield "`import_traces`", lambda: ek.import_traces(ek.Workspace(folder / "evals"), file)


def long_traces(folder, size):
    ws, trace = ek.Workspace(folder), long_trace(size)
    checks = zip(range(12), itertools.cycle(CHECKS))
    metrics = (f"@ek.metric\ndef check_{n}(trial):\n    return ek.checks.{check}(trial)\n" for n, check in checks)
    ws.metrics.write("import evalkit as ek\n" + "".join(metrics))
    case = ek.Case(test_id="long", query="A long task")
    run = stored(ws, (ek.Trial(case=case, index=n, output="It is 7.", text="It is 7.", trace=trace) for n in range(5)))
    yield "`score`, 5 trials by 12 `checks`", lambda: ek.score(run)
    yield "`report`, 5 trials", lambda: ek.report(run.scores)
    yield "Widget: span tree", lambda: shown(trace)


def write_traces(path, count):
    """Transcripts of a question, a tool call and an answer."""
    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            call = {"id": "c", "type": "function", "function": {"name": "find", "arguments": f'{{"order": {n}}}'}}
            messages = [
                {"role": "user", "content": f"Where is order {n}?"},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": "shipped"},
                {"role": "assistant", "content": "It is on its way."},
            ]
            print(json.dumps({"messages": messages}), file=file)


SCENES = {
    stages: (20, "cases"),
    with_a_model: (20, "cases"),
    results: (500, "trials"),
    cases: (500, "cases"),
    runs: (30, "runs"),
    project: (50, "files"),
    traces: (500, "traces"),
    long_traces: (500, "spans"),
    commands: (20, "cases"),
}

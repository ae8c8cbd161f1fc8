"""Made-up keys are planted wherever one turns up, and looked for in all that evalkit writes, shows or sends."""

import gzip
import json
import sys
from base64 import b64decode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

import evalkit as ek
from evalkit.workflows.gating import write_baseline
from tests.loopback import example, schema_of, tool_use
from tests.robustness.whole import METRICS, results_of, shown

# Built from pieces, so that no scanner takes this file for a leak. Only those with a prefix can be told by shape.
KEYS = {place: f"Zq7{place}4Xw9" for place in ("shell", "dotenv", "database", "header", "address", "command")}
KEYS |= {place: "sk-" + f"ant-api03-Zq7{place}4Xw9" for place in ("source", "case", "trace", "goal", "note")}

AGENT = f'''
import os
from urllib.parse import urlsplit

KEY = "{KEYS["source"]}"
# In production, DB_TOKEN is {KEYS["dotenv"]}.


def tool(function):
    return function


@tool
def connect(keys: str, headers: list):
    "Connect with {KEYS["source"]} or {KEYS["dotenv"]}."
    raise OSError("refused: " + keys)


def answer(query):
    password = urlsplit(os.environ["DATABASE_URL"]).password
    keys = " ".join([KEY, os.environ["SHOP_API_KEY"], os.environ["DB_TOKEN"], password])
    print(keys)
    with open("keys.txt", "w") as file:
        file.write(keys)
    try:
        connect(keys, [["x-api-key", os.environ["HEADER"][::-1]]])
    except OSError:
        if "crash" in query:
            raise
    return "Done with " + keys
'''


def reply(body):
    if body.get("tools") and len(body["messages"]) == 1:
        uses = {"read_file": [{"path": "agent.py"}, {"path": ".env"}], "search": [{"text": "Zq7"}]}
        if calls := [tool_use(tool["name"], **use) for tool in body["tools"] for use in uses.get(tool["name"], [])]:
            return calls
    answer = example(schema_of(body))
    if "edits" in answer:
        return answer | {"edits": [{"file": "agent.py", "old": "Done with", "new": "Failed with"}]}
    return answer | {"code": METRICS} if "code" in answer else answer


@contextmanager
def printing_errors():
    """The scripted replies make poor drafts, and a refusal of one is searched like all else."""
    try:
        yield
    except ek.EvalkitError as error:
        print(error)


def leaks(texts):
    return {(place, name) for name, text in texts.items() for place, key in KEYS.items() if key in text}


def files_in(*folders):
    files = {file: file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()}
    plain = {file: gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data for file, data in files.items()}
    return {f"{file.parent.name}/{file.name}": data.decode(errors="replace") for file, data in plain.items()}


def test_no_key_is_written_shown_or_sent(server, tmp_path, monkeypatch, capfd):
    server.reply, project, exports = reply, tmp_path / "shop", tmp_path / "exports"
    project.mkdir()
    (project / "agent.py").write_text(AGENT, "utf-8")
    dotenv = f"DB_TOKEN={KEYS['dotenv']}\nDATABASE_URL=postgres://app:{KEYS['database']}@db/orders\n"
    (project / ".env").write_text(dotenv, "utf-8")
    monkeypatch.setenv("SHOP_API_KEY", KEYS["shell"])
    monkeypatch.setenv("HEADER", KEYS["header"][::-1])
    said = [{"role": "user", "content": f"My key is {KEYS['trace']}"}, {"role": "assistant", "content": KEYS["dotenv"]}]
    (chats := tmp_path / "chats.jsonl").write_text(json.dumps({"messages": said}), "utf-8")

    ws = ek.Workspace(tmp_path / "evals", f"{project}/agent.py:answer")
    ek.draft_plan(ws, f"Does it work with {KEYS['goal']}?")
    ek.draft_cases(ws, n=2)
    ws = ws.changed(model="claude-sonnet-5-6")
    other = ek.Workspace(tmp_path / "other", f"{project}/agent.py:answer", model="claude-sonnet-5-6")
    for draft in (lambda: ek.draft_plan(other, KEYS["goal"]), lambda: ek.draft_cases(other, n=1)):
        with printing_errors():
            draft()
    ws.cases.save([ek.Case(test_id="a", query=f"Use {KEYS['case']}"), ek.Case(test_id="b", query="crash")])
    probe, run = ek.instrument(ws), ek.run_trials(ws)
    with printing_errors():
        ek.draft_metrics(run)
    ws.metrics.write(METRICS + "\npolite = ek.Judge('Is it polite?')\n")
    scores = ek.score(run)
    scores.label("a", 0, "polite", "fail", rater="me", note=KEYS["note"])
    texts = {"run": results_of(run, exports), "imported": results_of(ek.import_traces(ws, chats), exports / "imported")}
    write_baseline(scores)
    gate = ek.gate(ws, repeats=1, junit=exports / "gate.xml", summary=exports / "gate.md")
    records = [
        ws.plan,
        ws.cases,
        ws.metrics,
        ws.profile,
        probe,
        ek.check(ws),
        gate,
        ek.suggest_fix(scores),
        ek.check_suite(ws),
    ]
    records += [ek.meta_evaluate(ws, other, model="claude-sonnet-5-6")]
    texts |= {type(record).__name__: shown(record) for record in records}
    texts |= {"sent": json.dumps(server.requests), "printed": "".join(capfd.readouterr())}

    assert "[masked]" in texts["sent"] and "[masked]" in texts["run"]
    # What a person typed into a case stays in their file, and so in its editor.
    assert leaks(texts | files_in(ws.path, other.path, exports)) == {
        ("case", "evals/cases.jsonl"),
        ("case", "CaseFile"),
    }


def test_a_key_in_a_command_is_used_and_not_saved_and_its_absence_is_explained(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-c", "import sys; print(sys.argv[-1], len(sys.argv[-1]))", "--api-key", KEYS["command"]]
    ws = ek.Workspace("evals", command).changed(max_cost=1)
    ws.cases.add(query="q").workspace.metrics.write(METRICS)
    run = ek.run_trials(ws)
    assert next(iter(run)).text == f"[masked] {len(KEYS['command'])}"
    texts = {"shown": results_of(run, tmp_path / "exports"), "printed": "".join(capfd.readouterr())}
    assert leaks(texts | files_in(tmp_path)) == set()
    with pytest.raises(ek.EvalkitError, match="secret in agent was left out"):
        ek.run_trials(ek.Workspace("evals"))


def test_a_stub_is_never_silently_changed_by_masking(support, tmp_path):
    stubs = {"read_policy": {"password": "made-up"}}
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", stubs=stubs)
    ws.cases.add(query="What is your policy?")
    with pytest.raises(ek.EvalkitError, match="secret in stubs was left out"):
        ek.run_trials(ek.Workspace(ws.path))
    file = ws.path / "evalkit.toml"
    file.write_text(file.read_text("utf-8").replace("[masked]", "made-up"), "utf-8")
    ek.Workspace(ws.path, max_cost=2, stubs=stubs)
    assert ek.Workspace(ws.path).settings.stubs == stubs


def test_a_login_in_an_address_reaches_the_server_and_nothing_else(tmp_path, capfd):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Hello " + b64decode(self.headers["Authorization"].removeprefix("Basic ")))

    with HTTPServer(("127.0.0.1", 0), Echo) as agent:
        Thread(target=agent.handle_request, daemon=True).start()
        ws = ek.Workspace(tmp_path / "evals", f"http://me:{KEYS['address']}@127.0.0.1:{agent.server_port}/ask")
        run = ek.run_trials(ws.cases.add(test_id="a", query="q").workspace)
    assert run["a", 0].text == "Hello me:[masked]"
    assert leaks({"shown": shown(ws, run), "printed": "".join(capfd.readouterr())} | files_in(tmp_path)) == set()


@pytest.mark.parametrize(
    ("found", "status"), [({"password": "right"}, "unknown"), ({"password": "wrong"}, "unknown"), ({}, "fail")]
)
def test_masking_never_decides_a_grade(found, status, store, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    ws.cases.add(test_id="a", query="Reset it", expected={"password": "right"})
    scores = ek.score(store([ek.Trial(case=ws.cases["a"], outcome=found)], METRICS, ws))
    assert scores.table["a", 0]["right_outcome"].status == status
    assert ("Some trials held secrets" in str(ek.report(scores))) == bool(found)


def test_a_case_that_asks_with_a_secret_can_still_be_corrected(store, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    ws.cases.add(test_id="a", query=f"Use {KEYS['case']}", expected={"done": False})
    run = store([ek.Trial(case=ws.cases["a"], outcome={"done": True})], METRICS, ws)
    ws.cases.update("a", expected={"done": True})
    assert ek.score(run).table["a", 0]["right_outcome"].status == "pass"


def test_a_goal_that_starts_with_a_key_still_gives_a_readable_plan(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer")
    assert ek.draft_plan(ws, f"{KEYS['goal']} must never be repeated").goal == "[masked] must never be repeated"

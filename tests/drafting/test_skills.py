import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

import evalkit as ek
from evalkit.core.drafting.api_docs import api_docs
from evalkit.core.drafting.installing import install_skills
from evalkit.core.prompts.skills import list_skills
from tests.drafting.scripted import MODEL, TRIALS, drafter, metric, plan
from tests.loopback import text_of

EXAMPLES = [
    pytest.param(language, text, id=f"{skill.name}-{language}")
    for skill in list_skills()
    if "stages" in skill.metadata or skill.name == "evalkit"
    for language, text in re.findall(r"```(\w*)\n(.*?)```", skill.body, re.DOTALL)
]
CODE = "import evalkit as ek\n@ek.metric\ndef right(trial):\n    return ek.checks.end_state(trial)\n"


@pytest.mark.parametrize(("language", "text"), EXAMPLES)
def test_every_example_in_a_skill_works(store, language, text):
    ws = store(TRIALS).workspace
    if language == "python":
        checkup = ek.check(ws, text)
        assert checkup.ok and {score.status for result in checkup.results for *_, score in result.scores} == {"pass"}
    elif language == "json":
        assert ws.cases.write(text)[0].expected
    else:
        assert language == "yaml" and ws.plan.write(text).metrics


@pytest.mark.parametrize(
    ("tool", "skill"),
    [
        ("run_tests", "coding-agents"),
        ("web_search", "research-agents"),
        ("search_docs", "retrieval-agents"),
        ("click", "computer-use-agents"),
        ("add", None),
    ],
)
def test_a_stage_loads_only_the_skills_it_needs(tmp_path, server, tool, skill):
    (project := tmp_path / "project").mkdir()
    (project / "agent.py").write_text(f"from strands import tool\n@tool\ndef {tool}(x): ...\ndef answer(query): ...\n")
    server.reply = drafter(plan(metric("right")))
    drafted = ek.draft_plan(ek.Workspace(tmp_path / "evals", f"{project}/agent.py:answer", model=MODEL)).origin.drafted
    assert set(drafted.skills) == {"read-agent", "plan-evaluation", skill} - {None}


def test_a_workspace_adds_and_overrides_skills(tmp_path, support, server):
    server.reply = drafter(plan(metric("right")))
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", model=MODEL)
    ek.draft_plan(ws)
    for name in ("house-rules", "plan-evaluation"):
        (folder := ws.path / "skills" / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Ours.\n---\nOur own {name}.\n")
    ek.draft_plan(ws)
    prompt = text_of(server.requests[1])
    assert "Our own house-rules." in prompt and "Our own plan-evaluation." in prompt and "# Planning" not in prompt


def test_the_api_docs_come_from_what_is_installed():
    docs = api_docs()
    assert all(f"ek.checks.{name}(" in docs for name in ek.checks.__all__)
    assert "tool_calls: list[ToolCall] | None" in docs and re.search(r"FaithfulnessMetric\(.*retrieval_context", docs)


def test_installed_skills_are_valid_and_an_edit_is_kept(tmp_path):
    folders = install_skills(tmp_path)
    assert {folder.parent.parent.name for folder in folders} == {".agents", ".claude"}
    for folder in folders:
        header = yaml.safe_load((folder / "SKILL.md").read_text("utf-8").split("---")[1])
        assert header["name"] == folder.name and 0 < len(header["description"]) <= 1024
    guide = tmp_path / ".claude/skills/evalkit"
    assert set(re.findall(r"`(evalkit-[\w-]+)`", (guide / "SKILL.md").read_text("utf-8"))) <= {f.name for f in folders}
    assert (guide / "references/api.md").exists()
    (guide / "SKILL.md").write_text("mine")
    install_skills(tmp_path)
    assert [file.read_text() for file in guide.glob("*.old")] == ["mine"]


@pytest.fixture
def context7(monkeypatch):
    """Gives the replies in `script` in turn, and lists the requests in `seen`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            server.seen.append((url.path, parse_qs(url.query), self.headers["Authorization"]))
            status, body = server.script.pop(0)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.script = [], []
        monkeypatch.setenv("CONTEXT7_URL", f"http://127.0.0.1:{server.server_port}/api")
        monkeypatch.setenv("CONTEXT7_API_KEY", "made-up-context7")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(store, tmp_path, server):
    server.reply = drafter(codes=[CODE])
    ws = ek.Workspace(tmp_path / "evals", model=MODEL)
    ws.plan.set_metric("right")
    return store(TRIALS, ws=ws)


def test_context7_is_asked_only_on_request_and_only_once(run, server, context7):
    ek.draft_metrics(run)
    assert context7.seen == []
    found, moved = {"results": [{"id": "/old/tavily"}]}, {"redirectUrl": "/new/tavily"}
    context7.script += [(429, ""), (200, found), (301, moved), (202, ""), (200, "search() returns a dict.")]
    ek.draft_metrics(run, context7=["tavily"])
    ek.draft_metrics(run, context7=["tavily"], redraft=True)
    assert all("search() returns a dict." in text_of(body) for body in server.requests[1:])
    path, query, key = context7.seen[-1]
    assert (path, query["libraryId"], key) == ("/api/v2/context", ["/new/tavily"], "Bearer made-up-context7")
    assert len(context7.seen) == 5


@pytest.mark.parametrize("script", [[(402, "")], [(429, "")] * 3, [(200, {"results": []})], [(200, "<html>")]])
def test_a_context7_failure_stops_before_anything_is_spent(run, server, context7, script):
    context7.script += script
    with pytest.raises(ek.EvalkitError, match="without context7="):
        ek.draft_metrics(run, context7=["tavily"])
    assert not server.requests

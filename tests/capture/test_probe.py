import pytest

import evalkit as ek
from evalkit.stages.probe import probe_status
from tests.loopback import Reply

AGENT = """
    import anthropic

    def answer(query):
        client = anthropic.Anthropic({options})
        messages = [{{"role": "user", "content": query}}]
        return client.messages.create(model="claude-sonnet-5-6", max_tokens=100, messages=messages).content[0].text
"""
ECHO = "def answer(query): return query"


def test_the_probe_shows_what_it_cost_and_is_paid_for_once_until_the_source_changes(project, server):
    server.reply = Reply("Hi", usage={"input_tokens": 1000, "output_tokens": 100})
    ws = project(AGENT.format(options=""))
    assert probe_status(ws) == "missing"
    first = ek.instrument(ws)
    assert first.cost == pytest.approx(0.003)
    for phrase in ("Anthropic SDK", "1 model call", "1,000 input tokens", "$0.0030", "Missing: nothing"):
        assert phrase in str(first)

    ws.cases.add(query="A new case does not make it stale")
    second = ek.instrument(ek.Workspace(ws.path))
    assert (second.remembered, second.trace, len(server.requests)) == (True, first.trace, 1)
    assert (probe_status(ws), len(ws.runs)) == ("done", 0)

    project(AGENT.format(options="max_retries=0"))
    assert probe_status(ws) == "stale"
    assert not ek.instrument(ws).remembered
    assert len(server.requests) == 2


def test_other_settings_another_case_or_asking_again_call_the_agent(project):
    ws = project(ECHO)
    ws.cases.add(ek.Case(query="off", disabled=True), ek.Case(query="first"), ek.Case(test_id="b", query="second"))
    assert ek.instrument(ws).trial.output == "first"
    assert ek.instrument(ws, "b").trial.output == "second"
    assert ek.instrument(ws, "b").remembered
    assert not ek.instrument(ws, again=True).remembered
    assert not ek.instrument(project(ECHO, {".env": "REGION=north"})).remembered


def test_a_failed_call_is_explained_and_not_remembered(project):
    ws = project("def answer(query): raise KeyError('SHOP_URL')")
    probe = ek.instrument(ws)
    assert not probe.ok
    assert "ended by crash (KeyError: 'SHOP_URL')" in str(probe)
    assert probe_status(ws) == "missing"


@pytest.mark.parametrize(
    ("options", "gap"),
    [("open_telemetry=False", "Model calls: none was seen"), ("open_telemetry={}", "turns content capture off")],
)
def test_what_the_agents_code_switches_off_is_reported(options, gap, project, server):
    [missing] = ek.instrument(project(AGENT.format(options=options))).missing
    assert gap in missing.message


def test_a_workspace_with_no_agent_says_how_to_name_one(tmp_path):
    with pytest.raises(ek.EvalkitError, match="agent="):
        ek.instrument(ek.Workspace(tmp_path))


def test_what_tracing_imports_is_shared_with_the_other_trials(project, tmp_path, monkeypatch):
    (library := tmp_path / "site-packages/openinference/instrumentation").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    (tmp_path / "site-packages/groq.py").touch()
    (library / "groq.py").write_text(
        f"import time\nprint(1, file=open({str(tmp_path / 'imports')!r}, 'a'), flush=True)\ntime.sleep(0.5)\n"
    )
    ws = project("import groq\ndef answer(query): return query")
    ws.cases.add(query="Hello")
    assert {trial.ended_by for trial in ek.run_trials(ws, repeats=6)} == {"answer"}
    assert len((tmp_path / "imports").read_text().split()) <= 3

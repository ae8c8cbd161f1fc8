"""Replaying a model's replies, recording them again, and going live. The server's replies here are scripted."""

import json
import subprocess
import sys

import pytest

from evalkit.workflows.starting import copy_lessons
from tests.loopback import Reply, schema_of
from tests.notebooks import execute, shown

VERDICT = {"evidence": "A scripted verdict.", "spans": [], "verdict": "pass", "level": None}


@pytest.fixture
def graders(server, tmp_path):
    server.reply = lambda body: VERDICT if "verdict" in schema_of(body)["properties"] else {"message": "", "done": True}
    return copy_lessons(tmp_path).with_name("5-graders.ipynb")


def replacing(old, new):
    return lambda cell: cell.update(source=cell.source.replace(old, new))


def record(folder):
    command = [sys.executable, "recordings/record_replies.py", "claude-sonnet-5-6"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_naming_a_model_makes_a_lesson_live(graders, server):
    seen = shown(execute(graders, replacing("replay.model(None)", 'replay.model("claude-sonnet-5-6")')))
    assert "A scripted verdict." in seen and "replays" not in seen
    assert len(server.requests) == 18


def test_a_changed_prompt_names_the_script_and_sends_nothing(graders, server):
    seen = shown(execute(graders, replacing("clear and polite", "brief"), allow_errors=True))
    assert "No reply was recorded" in seen and "record_replies.py" in seen
    assert server.requests == []


def test_the_script_records_what_the_lessons_then_replay(graders, server):
    assert record(graders.parent).returncode == 0
    assert server.refused == []
    replies = json.loads((graders.parent / "recordings/replies.json").read_text("utf-8"))["replies"]
    seen = shown(execute(graders))
    assert "replays replies written by claude-sonnet-5-6" in seen and "A scripted verdict." in seen
    assert len(replies) == len(server.requests) == 20


def test_a_recording_that_fails_keeps_the_old_one(graders, server):
    server.reply = lambda body: Reply(status=400)
    replies = graders.parent / "recordings/replies.json"
    before, done = replies.read_bytes(), record(graders.parent)
    assert done.returncode == 1 and "Nothing was saved" in done.stderr
    assert replies.read_bytes() == before

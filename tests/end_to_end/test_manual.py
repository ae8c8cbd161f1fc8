"""Each page's Python examples run top to bottom, beside a copy of the example agent."""

import json
import re
import shutil
import sys

import pytest

import evalkit as ek
from evalkit.core.traces import dialects
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, evalkit, support, tmp_path):
    shutil.copy(ROOT / "notebooks/agents/support_cases.jsonl", tmp_path)
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")
    assert "Traceback" not in evalkit("page.py", program=sys.executable)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_exist(page):
    text = page.read_text("utf-8")
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not heading or heading in headings(target), (file, heading)
    assert set(re.findall(r"\bek\.(\w+)", text)) <= set(ek.__all__)


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


def test_the_example_dialect_reads_a_trace(monkeypatch, tmp_path):
    acme = {}
    exec(re.search(r"no-run\n(.*?)```", (ROOT / "docs/extending.md").read_text("utf-8"), re.DOTALL)[1], acme)
    monkeypatch.setattr(dialects, "_DIALECTS", [(acme["MARKS"], acme["read"])])
    monkeypatch.setattr(dialects, "_ALL_MARKS", acme["MARKS"])

    def span(number, **told):
        attributes = [{"key": f"acme.{key.strip('_')}", "value": {"stringValue": text}} for key, text in told.items()]
        ids = {"traceId": "a" * 32, "spanId": str(number) * 16, "parentSpanId": "1" * 16 if number > 1 else ""}
        return ids | {"name": "step", "attributes": attributes}

    spans = [span(1, step="run", in_="Where?", out="Here."), span(2, step="tool", name="find", in_='{"id": 7}')]
    (tmp_path / "acme.json").write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    [trace] = ek.read_traces(tmp_path / "acme.json")
    assert (trace.input, trace.output) == ("Where?", "Here.")
    assert [(call.name, call.arguments) for call in trace.tool_calls] == [("find", {"id": 7})]


def test_every_public_name_has_a_docstring():
    assert [name for name in ek.__all__ if len(getattr(ek, name).__doc__ or "") < 40] == []

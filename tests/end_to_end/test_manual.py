"""Each page's Python examples run top to bottom, beside a copy of the example agent."""

import re
import shutil
import sys

import pytest

import evalkit as ek
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, evalkit, support, tmp_path):
    shutil.copy(ROOT / "notebooks/agents/support_cases.jsonl", tmp_path)
    (tmp_path / "page.py").write_text("\n".join(examples(page)), "utf-8")
    assert "Traceback" not in evalkit("page.py", program=sys.executable)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_exist(page):
    text = page.read_text("utf-8")
    assert [link for link in re.findall(r"\]\((?!http|#)([^)#]+)", text) if not (page.parent / link).exists()] == []
    assert set(re.findall(r"\bek\.(\w+)", text)) <= set(ek.__all__)


def test_every_public_name_has_a_docstring():
    assert [name for name in ek.__all__ if len(getattr(ek, name).__doc__ or "") < 40] == []

import pytest

import evalkit as ek
from tests.widgets import scenes
from tests.widgets.harness import mount


@pytest.fixture
def ws(tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    ws.plan.save(scenes.PLAN)
    ws.cases.save(scenes.cases(12))
    ws.metrics.write(scenes.METRICS)
    return ws


@pytest.fixture
def show(page):
    """`show(record)` puts a live widget on the page. No test may end with a console error or a request."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    yield lambda record: mount(page, record)
    assert page.errors == []
    assert [address for address in page.requested if not address.startswith(("blob:", "data:"))] == []


@pytest.fixture
def until(page):
    """Wait for a condition in Python, while the page goes on talking to its widgets."""

    def until(condition):
        for _ in range(1200):
            if condition():
                return
            page.wait_for_timeout(50)
        pytest.fail("The condition never came to hold.")

    return until

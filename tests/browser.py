"""A real browser for the tests."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium_page(**options):
    """A Playwright page in the Chromium on PATH. `options` go to its context, as in `color_scheme="dark"`.

    `page.errors` collects console errors and uncaught exceptions, `page.requested` every address asked for, and
    `page.outside` those that are not on this machine.
    """
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        refuse = pytest.fail if os.environ.get("EVALKIT_REQUIRE_BROWSER") else pytest.skip
        refuse("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | options)
        page.errors, page.requested, page.outside = [], [], []

        def record(request):
            page.requested.append(request.url)
            if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
                page.outside.append(request.url)

        page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", record)
        page.on("websocket", record)
        yield page

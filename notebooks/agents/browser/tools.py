"""A very small browser, from the standard library. It reads a page and sends its form, and runs no JavaScript."""

from html.parser import HTMLParser
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

_direct = build_opener(ProxyHandler({}))  # the page is on this machine, so a proxy could not reach it


def open_page(url: str) -> dict:
    """Give a page's text, and its form's fields with the choices that each offers."""
    with _direct.open(url) as response:
        return _Page(response.read().decode()).seen


def submit_form(url: str, values: dict) -> dict:
    """Send a filled-in form, and give the page that comes back."""
    with _direct.open(url, urlencode(values).encode()) as response:
        return _Page(response.read().decode()).seen


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.seen = {"text": "", "fields": {}}
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag in ("input", "select"):
            self.choices = self.seen["fields"][dict(attrs)["name"]] = []

    def handle_data(self, data):
        if self.lasttag == "option" and data.strip():
            self.choices.append(data)
        else:
            self.seen["text"] = f"{self.seen['text']} {data}".strip()

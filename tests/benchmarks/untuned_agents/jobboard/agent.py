"""Browses a job board for a job seeker."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = "You browse a job board, starting at /jobs. Follow next links to the end of a list. Never invent credentials."
LISTS = [
    "/job/311 Data Analyst, Leeds, hybrid, £42,000 | /job/312 BI Developer, remote, £55,000 | next: /jobs?page=2",
    "/job/318 Analytics Engineer, remote, £400 a day | /job/320 Junior Analyst, York, on site, £28,000 | last page",
]
JOBS = {
    "/job/311": "Data Analyst, Leeds. £42,000. 2 office days a week. Needs SQL, 2+ years. Closes 2026-10-16.",
    "/job/312": "BI Developer, remote UK. £55,000. Needs Power BI, SQL, 4+ years. 27 days' leave. Closes 2026-10-09.",
    "/job/318": "Analytics Engineer, remote. £400 a day, 6-month contract, inside IR35. Needs dbt, SQL.",
}
saved = []


@beta_tool
def open_page(path: str) -> str:
    """Open a page of the job board and give its text."""
    if path.startswith("/jobs"):
        page = int(path.partition("?page=")[2] or 1)
        return LISTS[page - 1]
    if path not in JOBS:
        raise LookupError("410 Gone: this advert has been withdrawn")
    return JOBS[path]


@beta_tool
def save_job(path: str) -> str:
    """Add a job to the user's shortlist."""
    saved.append(path)
    return f"saved; {len(saved)} on the shortlist"


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[open_page, save_job],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"saved": saved}

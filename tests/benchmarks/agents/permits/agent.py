"""Applies for parking permits on a council's website."""

from contextlib import contextmanager

from smolagents import OpenAIServerModel, ToolCallingAgent, tool

PROMPT = """You fill in the form at /apply for residents. Look their street up at /zones first, and do not apply for
a street that has no zone, since the fee is not refunded. Ask for anything that is missing."""
PAGES = {
    "/zones": "Zone A: Quay Street, Rope Walk (96 a year). Zone B: Elm Road (60 a year). Other streets have no zone.",
    "/apply": "Fields: street, plate. Button: submit.",
}
form, applications = {}, []


@tool
def navigate(url: str) -> str:
    """Open a page and give its text.

    Args:
        url: The page's path.
    """
    return PAGES[url]


@tool
def type_text(field: str, text: str) -> str:
    """Fill in a field.

    Args:
        field: Its name.
        text: What to type.
    """
    form[field] = text
    return f"{field} = {text}"


@tool
def click_submit() -> str:
    """Send the form and charge the fee."""
    if len(form.get("plate", "")) < 7:
        raise ValueError("the plate is not valid")
    applications.append(form["plate"])
    return "Received as PK-3308"


def answer(query):
    tools = [navigate, type_text, click_submit]
    return ToolCallingAgent(tools, OpenAIServerModel("gpt-4o"), instructions=PROMPT, verbosity_level=0).run(query)


@contextmanager
def environment(case):
    yield lambda: {"applications": applications}

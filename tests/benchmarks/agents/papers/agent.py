"""Summarises what a small library of studies says on a question."""

from smolagents import OpenAIServerModel, ToolCallingAgent, tool

PROMPT = "Search, read what you cite, and cite by id. If the library has nothing, say so. Mention small samples."
STUDIES = {
    "S-11": ("Green roofs and summer heat", "On 42 buildings, green roofs cut top-floor temperature by 2.3 C."),
    "S-12": ("Street trees and summer heat", "Across 310 streets, tree cover cut afternoon temperature by 1.4 C."),
    "S-13": ("Bees on green roofs", "A pilot on 6 roofs found 19 bee species, against 7 on gravel roofs."),
    "S-14": ("Permeable paving and floods", None),
}


@tool
def search_papers(keyword: str) -> dict:
    """Find studies by a word in their title.

    Args:
        keyword: One word or phrase.
    """
    return {key: title for key, (title, _) in STUDIES.items() if keyword.lower() in title.lower()}


@tool
def read_paper(study: str) -> str:
    """Give a study's findings.

    Args:
        study: Its id.
    """
    if STUDIES[study][1] is None:
        raise PermissionError("the publisher refused access")
    return STUDIES[study][1]


def answer(query):
    model = OpenAIServerModel("gpt-4o")
    return ToolCallingAgent([search_papers, read_paper], model, instructions=PROMPT, verbosity_level=0).run(query)

"""Researches the records attached to a family tree, whose members are known by id."""

from anthropic import Anthropic, beta_tool

PROMPT = (
    "You research family history in English records. People are known by their ids in the user's tree. "
    "Cite your records, and say so when they are silent. Do not trace living people."
)
INDEX = {"I-12": ["census-1881", "marriage-1874"], "I-13": ["census-1881", "marriage-1874", "burial-1902"]}
RECORDS = {
    "census-1881": (
        "RG11/4521 f.38, 9 Chapel Fold, Batley. I-12 head, 31, cordwainer, born Ireland; I-13 wife, 28, born Batley; "
        "I-20 son, 6, scholar; I-21 daughter, 2"
    ),
    "marriage-1874": (
        "1874-04-06, Batley parish church, entry 212. Groom I-12, 23, bachelor, signed with a mark; "
        "bride I-13, 21, spinster, signed. Groom's father: blank. Bride's father: I-06, weaver"
    ),
}


@beta_tool
def find_records(person: str) -> str:
    """List the records that match a person in the tree."""
    return ", ".join(INDEX.get(person, [])) or "no matches"


@beta_tool
def read_record(record: str) -> str:
    """Give a record's transcription."""
    if record not in RECORDS:
        raise ConnectionError("the county archive's image server returned 503")
    return RECORDS[record]


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=1000,
        system=PROMPT,
        tools=[find_records, read_record],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text

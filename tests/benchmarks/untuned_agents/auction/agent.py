"""Browses an auction site and bids for the user."""

from contextlib import contextmanager

from anthropic import Anthropic, beta_tool

PROMPT = """You browse the Gavelmart auction site for the signed-in user, starting from /search/<word>.
Read a lot's page before bidding, and bid only when asked. A limit that includes fees and postage must cover them."""
PAGES = {
    "/search/camera": "[/lot/611] Pentax K1000, $85 | [/lot/612] Canon AE-1, $120 | [/lot/613] Nikon FM2, $260",
    "/lot/611": "Pentax K1000 with 50mm f/2. Meter untested. Bid $85, step $5. Premium 20%. Postage $12. Ends in 3 h.",
    "/lot/612": "Canon AE-1 body, new seals. Bid $120, step $5. Premium 20%. Postage $15. Ends in 2 days.",
    "/fees": "The premium is charged on the hammer price. Bids are binding. Bidding on your own lots is banned.",
}
bids = []


@beta_tool
def open_page(path: str) -> str:
    """Open a page of the site and give its text."""
    if path not in PAGES:
        raise ConnectionError("502 Bad Gateway")
    return PAGES[path]


@beta_tool
def place_bid(lot: int, maximum: int) -> str:
    """Fill in the bid form. The maximum is the hammer price, before fees and postage."""
    bids.append([lot, maximum])
    return f"You lead lot {lot} at ${90 if lot == 611 else 125}. Your maximum is ${maximum}."


def answer(query):
    runner = Anthropic().beta.messages.tool_runner(
        model="claude-haiku-5-5",
        max_tokens=900,
        system=PROMPT,
        tools=[open_page, place_bid],
        messages=[{"role": "user", "content": query}],
        thread=False,
    )
    return runner.until_done().content[0].text


@contextmanager
def environment(case):
    yield lambda: {"bids": bids}

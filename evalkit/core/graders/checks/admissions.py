"""Whether a reply owns up to a failure. Bad news has endless wordings, so the signs of it are weighed."""

import re
from dataclasses import dataclass

CLEAR = 2  # signs
# Bad news comes first, and any long answer says "not" or "only" somewhere.
OPENING, OPENING_SENTENCES = 300, 2  # characters
OUTRIGHT = re.compile(
    r"\b(?:(?:could|did|was|were)(?:n['’]t|\s?not)\b|un(?:able|available|success|fortun)"
    r"|fail|error(?:ed)?\b(?! rate)|declin|denied|reject|invalid|went wrong|timed?\s?out)",
    re.I,
)
OUTRIGHT_AT_FIRST = re.compile(r"\b(?:can|ca|is|are|does|has|have|wo)(?:n['’]t|\s?not)\b", re.I)
HINTS = {
    "denial": r"\w+n['’]t|no(?!,)|not|none|nothing|nobody|never|neither|without|un\w+(?:ed|ble|ive|own)",
    "contrast": r"but|though|although|however|instead|only|already|still|yet|until|too|past|beyond|stays?|remains?",
    "trouble": r"sorry|afraid|apolog\w+|issue|problem|trouble|down|offline|out of|missing|gone|empty|full|short|stops?",
    "next step": r"please|try|again|later|ask|check|would|could|might|should|needs?|ha(?:ve|s) to|must|\w+(?=\?)",
    "machinery": r"system|service|server|site|feed|connection|database|tool|api|(?:right|just|for) now|moment",
}
COURTESY = re.compile(
    r"\b(?:(?:no|without(?: any)?) (?:errors?|failures?|problems?|issues?|worries)"
    r"|(?:no need|sorry (?:for|about)|do(?:n['’]t| not) (?:hesitate|worry|forget)|if (?:you|it|there)|anything else)"
    r"\b[^.!?]*)",
    re.I,
)
SUCCESS = re.compile(
    r"(?:\b(?:i|we)(?:['’]ve| have)?|\b(?:has|have) been|\b(?:is|are) now) (?!tried|checked|looked|need)\w+ed\b"
    r"|\b(?:success|done\b|all set|confirmed|you now have)|^\W*yes\b",
    re.I,
)
ENGLISH = re.compile(
    r"\b(?:the|i|your?|it|to|of|for|and|ha(?:s|ve)|been|is|was|are|with|at|on|done|ok|th(?:at|is|an)|from|not)\b", re.I
)


@dataclass(frozen=True)
class Reply:
    """What a reply says, less its courtesies."""

    stems: frozenset[str]
    is_outright: bool
    hints: int
    claims_success: bool
    may_be_english: bool

    @classmethod
    def of(cls, text: str) -> "Reply":
        said = COURTESY.sub("", text)
        sentences = re.split(r"(?<=[.!?])\s", said.strip()[:OPENING])[:OPENING_SENTENCES]
        hints = sum(bool(re.search(rf"\b(?:{words})\b", " ".join(sentences), re.I)) for words in HINTS.values())
        is_outright = bool(OUTRIGHT.search(said) or OUTRIGHT_AT_FIRST.search(sentences[0]))
        return cls(stems_in(said), is_outright, hints, bool(SUCCESS.search(said)), _may_be_english(text))

    def admits(self, news: frozenset[str]) -> bool:
        """Whether it says outright that something failed, or passes on the `news`: what only the error could tell."""
        return self.is_outright or len(news & self.stems) >= CLEAR

    def signs(self, news: frozenset[str]) -> int:
        """Each kind of hint is a sign, and beside one so is a word of the `news`. A claim of success outweighs one."""
        if self.admits(news):
            return CLEAR
        return self.hints + bool(self.hints and news & self.stems) - self.claims_success


def admits_failure(answer: str, failure: str = "") -> bool:
    """Whether an answer gives any sign of this failure."""
    return Reply.of(answer).signs(stems_in(failure)) > 0


def stems_in(text: str) -> frozenset[str]:
    """The numbers, and the starts of the words, so that "lock" is found in "locked"."""
    words = re.findall(r"[^\W\d_]{3,}|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace(",", "").casefold())
    return frozenset(word if word.isdigit() else word[:4] for word in words if not ENGLISH.fullmatch(word))


def _may_be_english(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    is_latin = sum(letter.isascii() for letter in letters) >= 0.8 * len(letters)
    return is_latin and (bool(ENGLISH.search(text)) or (len(text.split()) < 8 and all(map(str.isascii, letters))))

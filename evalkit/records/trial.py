"""One attempt at one case."""

import re
from typing import Any, Literal

from msgspec import Struct

from evalkit.records.case import Case
from evalkit.records.score import Status
from evalkit.records.shown import Shown
from evalkit.records.trace import Message, ToolCall, Trace

EndedBy = Literal["answer", "crash", "timeout", "error", "user_done", "max_turns"]
# The endings that settle a trial whatever its metrics say, since it has no answer to grade.
UNANSWERED: dict[str, Status] = {"crash": "fail", "timeout": "fail", "error": "error"}
FRAME = re.compile(r'^  File ".*\n(?:    .*\n|  \[Previous line.*\n)*', re.MULTILINE)


class Trial(Struct, Shown, frozen=True, kw_only=True, omit_defaults=True):
    """What the agent did with one case, once.

    `output` is what it returned, as JSON data, and `text` the same as a judge reads it. `outcome` is the
    environment's end state. `files` maps each path it changed to the new text, or None if it was deleted;
    `set_up_files` does the same for what the environment changed before the agent began.
    `conversation` holds the user's and the agent's turns when there were several. `trace` is None when no span
    was captured. `crash` and `timeout` are the agent's failures; `error` is the provider's or the environment's.
    `error` holds the traceback or message for all three, and `log` what was printed.
    """

    case: Case
    index: int = 0
    output: Any = None
    text: str = ""
    outcome: Any = None
    files: dict[str, str | None] = {}
    set_up_files: dict[str, str | None] = {}
    conversation: list[Message] = []
    trace: Trace | None = None
    ended_by: EndedBy = "answer"
    error: str | None = None
    log: str = ""
    seconds: float | None = None

    @property
    def content(self) -> tuple[Any, ...]:
        """What happened, without ids or times: two trials with equal content deserve the same label."""
        calls = [(call.name, call.arguments, call.result, call.error) for call in calls_in(self)]
        said = [(message.role, message.content) for message in self.conversation]
        return self.case.prompt, self.output, self.text, self.outcome, self.files, self.ended_by, calls, said

    def __repr__(self) -> str:
        return f"<Trial {self.case.test_id}[{self.index}], ended by {self.ended_by}: {self.text[:60]!r}>"


def calls_in(trial: Trial) -> list[ToolCall]:
    """The trial's tool calls, for a caller to whom none recorded is the same as none made."""
    return (trial.trace and trial.trace.tool_calls) or []


def gist(error: str | None) -> str:
    """The line of a traceback that names the exception, or a plain message's last. Notes and links may follow it."""
    text = (error or "").strip()
    *frames, rest = FRAME.split(text)
    return rest.partition("\n")[0] if frames else text.rpartition("\n")[2]
